"""Judge from a variable's name whether it holds a secret."""

from .finding import HIGH, MEDIUM


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every name that `ceiling` accepts contains one of these.
KEYWORDS = ("key", "secret", "token", "pass", "pwd", "credential", "auth")

_SECRET_ENDINGS = ("password", "passwd", "passphrase", "secret", "token", "apikey", "secretkey")
_SECRET_WORDS = _words(
    "pass pwd credential credentials authorization accesskey privatekey authkey appkey"
)
_SECRET_KEY_KINDS = _words(
    "access account admin api app auth client encryption hmac jwt master private secret service"
    " session signing subscription"
)
_HARMLESS_KEY_KINDS = _words(
    "anon cache foreign gpg hash host idempotency object partition pgp primary pub row site"
    " sort ssh"
)
_HARMLESS_TOKEN_KINDS = _words(
    "cancel cancellation change continuation csrf cursor idempotency key next page pagination"
    " request starting sync verification xsrf"
)
# Anywhere in a name, these say the value is public, protected or made up.
_HARMLESS_WORDS = _words("dummy encrypted example fake hashed mock public publishable sample")
# These may follow the word that matters: SECRET_KEY_BASE, API_TOKEN_PROD.
_QUALIFIERS = _words("b base bytes dev hex live new old prod production staging str string v value")


def ceiling(name: str) -> str | None:
    """Return the highest severity that a value under this name can have, if any."""
    words = _split(name)
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    if not words or not _HARMLESS_WORDS.isdisjoint(words):
        return None
    *modifiers, noun = words
    if noun == "token" and modifiers and modifiers[-1] in _HARMLESS_TOKEN_KINDS:
        return None
    most = MEDIUM if "test" in modifiers else HIGH
    if noun.endswith(_SECRET_ENDINGS) or noun in _SECRET_WORDS:
        return most
    if noun == "key" and modifiers and modifiers[-1] not in _HARMLESS_KEY_KINDS:
        return most if modifiers[-1] in _SECRET_KEY_KINDS else MEDIUM
    return MEDIUM if noun == "auth" else None


def _split(name: str) -> list[str]:
    """Split snake_case, kebab-case and camelCase into lowercase words, dropping digits."""
    letters = []
    for index, char in enumerate(name):
        follows_lower = name[index - 1 : index].islower()
        precedes_lower = name[index + 1 : index + 2].islower()
        if char.isupper() and (follows_lower or precedes_lower):
            letters.append(" ")
        letters.append(char if char.isalpha() else " ")
    return "".join(letters).lower().split()
