"""Pick the patterns that could match a text, far more cheaply than running them.

A hook or a single write scans a few kilobytes, where importing re2 and compiling would be most
of the cost, so literal hints decide. Once a process has scanned enough to repay compiling them
all, one combined pass decides instead. Either way only patterns that find nothing are left out.
"""

from collections.abc import Callable, Sequence
from functools import cache

from . import assignments, engine, names, private_keys, urls
from .paths import FileKind
from .providers import starts_word
from .randomness import has_random_part
from .shapes import EMBEDDED_SHAPES, NAMED_SHAPES, PREFIXED_SHAPES, SHAPES, Shape

BULK_BYTES = 200_000

_LONG_WORD = b"x" * assignments.MIN_LENGTH
_TOKEN_LENGTH = 20
# How far after a keyword its value can be.
_REACH = 160
_PRINTABLE_TO_X = b" " * 33 + b"x" * 223
_QUOTES_TO_SPACES = bytes.maketrans(b"\"'`", b"   ")

_bytes_screened = 0


class Suspects:
    """The detectors worth running."""

    __slots__ = ("assignment", "private_key", "shapes", "url")

    def __init__(
        self, shapes: Sequence[Shape], *, private_key: bool, url: bool, assignment: bool
    ) -> None:
        self.shapes = shapes
        self.private_key = private_key
        self.url = url
        self.assignment = assignment


def has_long_word(data: bytes) -> bool:
    """Every secret needs one, and most prose has none."""
    return data.translate(_PRINTABLE_TO_X).find(_LONG_WORD) >= 0


def suspects(data: bytes, kind: FileKind) -> Suspects:
    global _bytes_screened
    _bytes_screened += len(data)
    if _bytes_screened < BULK_BYTES:
        return _by_hints(data, kind)
    return _by_combined_pass(data, kind)


def _by_hints(data: bytes, kind: FileKind) -> Suspects:
    shapes = _marked_shapes(data)
    lowered = data.decode().lower()
    has_value = _has_random_word_after_keyword(data, lowered)
    if has_value:
        shapes += [s for s in NAMED_SHAPES if any(marker in lowered for marker in s.markers)]
    return Suspects(
        shapes,
        private_key=any(marker in data for marker in private_keys.MARKERS),
        url=urls.is_hinted(data),
        assignment=has_value and not kind.is_generated,
    )


def _marked_shapes(data: bytes) -> list[Shape]:
    words = b" ".join([word for word in data.split() if len(word) >= _TOKEN_LENGTH])
    if not words:
        return []
    text = words.decode()
    prefixed = [
        shape
        for shape in PREFIXED_SHAPES
        if any(marker in text and _begins_token(marker, words) for marker in shape.markers)
    ]
    return prefixed + [s for s in EMBEDDED_SHAPES if any(marker in text for marker in s.markers)]


def _begins_token(prefix: str, words: bytes) -> bool:
    """Short prefixes are common in identifiers, so ask for a word start and a random tail."""
    needle = prefix.encode()
    index = words.find(needle)
    while index >= 0:
        tail = words[index : index + 100].partition(b" ")[0]
        if starts_word(words, index) and len(tail) >= _TOKEN_LENGTH and has_random_part(tail):
            return True
        index = words.find(needle, index + 1)
    return False


def _has_random_word_after_keyword(data: bytes, lowered: str) -> bool:
    seen: set[bytes] = set()
    for keyword in (*names.KEYWORDS, "akia"):
        index = lowered.find(keyword)
        while index >= 0:
            for word in data[index : index + _REACH].split():
                if len(word) >= assignments.MIN_LENGTH and word not in seen:
                    if has_random_part(word):
                        return True
                    seen.add(word)
            index = lowered.find(keyword, index + 1)
    return False


def _by_combined_pass(data: bytes, kind: FileKind) -> Suspects:
    is_source = kind.is_source
    matched = _combined(is_source)(data) or ()
    private_key, url, assignment = range(len(SHAPES), len(SHAPES) + 3)
    return Suspects(
        [SHAPES[index] for index in sorted(matched) if index < len(SHAPES)],
        private_key=private_key in matched,
        url=url in matched,
        assignment=assignment in matched and not kind.is_generated,
    )


@cache
def _combined(is_source: bool) -> Callable[[bytes], list[int] | None]:
    assignment = assignments.SOURCE_PATTERN if is_source else assignments.TEXT_PATTERN
    patterns = [shape.pattern for shape in SHAPES]
    return engine.compile_set([*patterns, private_keys.SCREEN, urls.PATTERN, assignment])
