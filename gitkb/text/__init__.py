"""Decoding what people save, and escaping what reaches their terminal."""

import codecs
from collections.abc import Iterable

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SNIFFED_BYTES = 8000  # as much as git reads to tell text from binary
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}
_CONTROLS.update({0x09: "\t", 0x0A: "\\n", 0x0D: "\\r"})
# Line separators and direction overrides can disguise what a line says.
_CONTROLS.update({c: f"\\u{c:04x}" for c in (*range(0x2028, 0x202F), *range(0x2066, 0x206A))})
_CONTROLS.update({0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)})


def _declared_encoding(data: bytes) -> tuple[bytes, str] | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return mark, encoding
    head = data[:_SNIFFED_BYTES]
    if b"\0" in head:
        # UTF-16 without a mark: mostly ASCII, so one byte of nearly every pair is zero.
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > len(head) * 0.35 and min(even, odd) < len(head) * 0.02:
            return b"", "utf-16-be" if even > odd else "utf-16-le"
    return None


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:_SNIFFED_BYTES] and _declared_encoding(data) is None


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, which may be empty, and the encoding of what follows it."""
    if declared := _declared_encoding(data):
        return declared
    try:
        data.decode()
    except UnicodeDecodeError:
        return b"", "cp1252"
    return b"", "utf-8"


def decode(data: bytes) -> str:
    """Text in UTF-8, UTF-16, UTF-32 or Windows-1252, with CRLF turned into LF."""
    mark, encoding = encoding_of(data)
    text = data[len(mark) :].decode(encoding, "replace")
    return text.replace("\r\n", "\n") if "\r" in text else text


def decode_document(data: bytes) -> str:
    """Like `decode`, for files that we parse: a lone CR also ends a line there."""
    return decode(data).replace("\r", "\n")


def printable(text: str) -> str:
    """One line that cannot move the cursor, recolour the screen or start another line."""
    return text if text.isprintable() else text.translate(_CONTROLS)


def first_line(text: str, width: int = 100) -> str:
    line = text.strip().partition("\n")[0].strip()
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suffix for an error message, empty when nothing is close."""
    import difflib

    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f" (did you mean '{close[0]}'?)" if close else ""
