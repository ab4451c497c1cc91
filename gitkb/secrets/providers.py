"""Find tokens in the formats that providers issue."""

from collections.abc import Iterator

from . import engine
from .finding import Hit
from .placeholders import is_placeholder
from .shapes import Shape


def detect(shape: Shape, data: bytes) -> Iterator[Hit]:
    for match in engine.matches(shape.pattern, data):
        start, end = match.span(1)
        if starts_word(data, start) and _ends_word(data, end) and not is_placeholder(match[2]):
            yield shape.rule, shape.label, shape.severity, start, end


def starts_word(data: bytes, index: int) -> bool:
    """Whether a word starts at index, given that escapes such as \\n and %20 end one too."""
    before = data[max(0, index - 6) : index]
    return (
        not before[-1:].isalnum()
        or before[-2:-1] == b"\\"
        or before[-3:-2] == b"%"
        or before.startswith(b"\\u00")
        or (before.endswith(b"m") and b"\x1b[" in before)
    )


def _ends_word(data: bytes, index: int) -> bool:
    return not data[index : index + 1].isalnum()
