"""Find random-looking values given to secret-like names, in any language or config format."""

from collections.abc import Iterator

from . import engine, names
from .finding import HIGH, MEDIUM, Hit
from .paths import FileKind
from .placeholders import is_placeholder, is_template
from .randomness import looks_random

MIN_LENGTH = 12
_MIN_BLOCKING_LENGTH = 32
_MAX_NAME_LENGTH = 64
# In a line this long, such as a bundle's, nobody chose the names.
_MINIFIED_LINE_LENGTH = 2000

_NAME_END = rf"(?i:{'|'.join(names.KEYWORDS)})[\w-]*"
_CLOSING = r"""(?:\\?["'`]\]?)?"""
_TYPE = r"(?:: ?[&\w][\w\[\]|.?' ]{0,24}| [Ss]tring|\[\])"
_OPERATOR = rf"(?:{_TYPE}?[ \t]*(?:=|:=|\?=|\|\|=?)|[ \t]*(?::|=>))"
_SCHEME = "(?:(?:Bearer|Basic|[Tt]oken) )?"
_WRAPPER = r"(?:\(\s*|\[\]byte\(|Secret\w*\()?"
_QUOTED = "|".join(rf"{quote}{_SCHEME}([^\s{quote}]{{{MIN_LENGTH},}}){quote}" for quote in "\"'`")
# After an operator; as a second argument or attribute; or after a space, as in #define.
_BEFORE_QUOTED = (
    rf"""(?:{_CLOSING}{_OPERATOR}\s*{_WRAPPER}|["'](?:, ?| value=|\)? (?:or|\|\||\?\?) )|\(| +)"""
    r"[bru@]?\\?"
)
_TOKEN = rf"[\w+/.~-]{{{MIN_LENGTH},}}=*"
# The rest of `NAME=value` inside a string, a comment or a query.
_INLINE = r"(?:=|: (?:Bearer|Basic) )([A-Za-z0-9+/]{20,}[\w+/.~-]*=*)"
_BARE = (
    rf"{_CLOSING}(?:[ \t]*(?:[:?]?=|:)[ \t]*|:[ \t]*[>|]-?\s+){_SCHEME}"
    rf"""([^\s"'`]{{{MIN_LENGTH},}})|>({_TOKEN})</|(?: is:?)? +`?({_TOKEN})"""
)

SOURCE_PATTERN = rf"({_NAME_END})(?:{_BEFORE_QUOTED}(?:{_QUOTED})|{_INLINE})"
TEXT_PATTERN = rf"({_NAME_END})(?:{_BEFORE_QUOTED}(?:{_QUOTED})|{_BARE})"

_NAME_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
_TOKEN_CHARACTERS = _NAME_CHARACTERS + b"+/.~=%"
_HEX_DIGITS = b"0123456789abcdefABCDEF"
# Hashes, ciphertexts, references to a secret kept elsewhere, and keys meant to be published.
_HARMLESS_PREFIXES = tuple(
    b"$2a$ $2b$ $2y$ $1$ $5$ $6$ $y$ $apr1$ $argon2 $pbkdf2 $scrypt pbkdf2_ pbkdf2: scrypt: argon2$"
    b" md5: sha1: sha1- sha256: sha256- sha384- sha512: sha512- {SHA} {SSHA} SCRAM-SHA"
    b" ENC[ ENC( {cipher} encrypted: vault: arn: urn: data: iVBORw0KGg /9j/4 R0lGOD"
    b" pk_live_ pk_test_ pk.eyJ phc_ sb_publishable_".split()
)


def detect(data: bytes, kind: FileKind) -> Iterator[Hit]:
    for match in engine.matches(SOURCE_PATTERN if kind.is_source else TEXT_PATTERN, data):
        name_start, name_end = match.span(1)
        start, end = match.span(match.lastindex)
        ceiling = names.ceiling(_whole_name(data, name_start, name_end))
        if ceiling is None:
            continue
        value = _trimmed(data[start:end], is_quoted=data[start - 1] in b"\"'`")
        if not _is_secret(value):
            continue
        certain = (
            len(value) >= _MIN_BLOCKING_LENGTH
            and not kind.is_illustrative
            and not _is_in_example(data, name_start)
        )
        if not (kind.is_source and _is_in_minified_line(data, start)):
            severity = ceiling if certain else MEDIUM
            label = "hard-coded secret" if severity == HIGH else "possible hard-coded secret"
            yield "high-entropy-assignment", label, severity, start, start + len(value)


def _whole_name(data: bytes, start: int, end: int) -> str:
    """Extend a name leftwards from its keyword, where the pattern starts."""
    before = data[max(0, start - _MAX_NAME_LENGTH) : start]
    head = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    return (head + data[start:end])[-_MAX_NAME_LENGTH:].decode()


def _trimmed(value: bytes, *, is_quoted: bool) -> bytes:
    """Drop what follows a value: an escape, punctuation, or the next field of a query."""
    if is_quoted:
        return value.removesuffix(b"\\")
    rest = value.lstrip(_TOKEN_CHARACTERS)
    token = value[: len(value) - len(rest)]
    field, equals, _ = rest[1:].partition(b"=")
    next_field = rest[:1] in b"&;," and equals and field.replace(b"_", b"").isalpha()
    if next_field or rest.startswith((b"\\n", b"</")) or not rest.strip(b",;)]}>.\\"):
        return token.rstrip(b".")
    return value


def _is_secret(value: bytes) -> bool:
    return (
        len(value) >= MIN_LENGTH
        and not value.startswith(_HARMLESS_PREFIXES)
        and b"://" not in value
        and not _contains_uuid(value)
        and not _is_address(value)
        and looks_random(value)
        and not is_template(value)
        and not is_placeholder(value)
    )


def _contains_uuid(value: bytes) -> bool:
    return b"----" in value.translate(None, _HEX_DIGITS) and b"-" * 36 in value.translate(
        bytes.maketrans(_HEX_DIGITS, b"-" * len(_HEX_DIGITS))
    )


def _is_address(value: bytes) -> bool:
    """Whether this is an Ethereum address, which is what `token` often means there."""
    return len(value) == 42 and value.startswith(b"0x")


def _is_in_example(data: bytes, index: int) -> bool:
    """Whether the line is a doctest or offers the value as an example."""
    line = data[max(0, index - 120) : index].rpartition(b"\n")[2].lstrip()
    return line.startswith((b">>> ", b"... ")) or b"e.g." in line


def _is_in_minified_line(data: bytes, index: int) -> bool:
    around = data[max(0, index - _MINIFIED_LINE_LENGTH) : index + _MINIFIED_LINE_LENGTH]
    return (
        len(around) >= _MINIFIED_LINE_LENGTH
        and b"\n" not in around.strip()
        and around.count(b" ") < len(around) // 20
        and around.count(b"(") > len(around) // 100
    )
