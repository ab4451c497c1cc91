"""Reading a file that a person saved, when its text will be kept: exactly, or not at all."""

import math
import re

from gitkb.errors import BadInput
from gitkb.text import encoding_of, is_binary, is_utf_8, read_as_windows_1252
from gitkb.tuples import NamedTuple

# The library's default limit refuses Finnish, and a line with a few symbols.
_MOST_CHAOS = 1.0
_ACCENTED = re.compile(rb"[\xc0-\xff]")
_WHOLLY_ACCENTED_WORD = re.compile(rb"(?<![A-Za-z\xc0-\xff])[\xc0-\xff]{2,}+(?![A-Za-z])")


class Decoded(NamedTuple):
    mark: bytes  # the byte order mark, if there is one
    encoding: str
    text: str | None  # None if the bytes are damaged, or in an encoding that we do not read


def decoded(data: bytes) -> Decoded:
    """Decode Unicode or Windows-1252 with charset-normalizer."""
    mark, form = encoding_of(data)
    content = data[len(mark) :]
    if form == "utf-8" and is_utf_8(content):  # spares writes and hooks an import of 30 ms
        return Decoded(mark, form, content.decode())
    from charset_normalizer import from_bytes

    # Offered UTF-16 for every file, the library takes a short Western one for Chinese.
    is_stated = bool(mark) or form != "utf-8"
    match = from_bytes(
        content,
        cp_isolation=[form] if is_stated else [form, "cp1252"],
        threshold=math.inf if is_stated else _MOST_CHAOS,
        preemptive_behaviour=False,
    ).best()
    if match is None or (match.encoding == "cp1252" and _is_misread(content)):
        return Decoded(mark, form, None)
    return Decoded(mark, form if is_stated else match.encoding, str(match))


def _is_misread(data: bytes) -> bool:
    """Tell damaged UTF-8, and Cyrillic or Greek words, which the library takes for Windows-1252."""
    valid = data.decode(errors="ignore")
    utf_8_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    stray_bytes = len(data) - len(valid.encode())
    in_whole_words = sum(map(len, _WHOLLY_ACCENTED_WORD.findall(data)))
    return utf_8_characters * 10 > stray_bytes or in_whole_words * 2 > len(_ACCENTED.findall(data))


def read_text(data: bytes, source: str) -> str:
    """Return the text with LF line ends, or refuse the file that is named `source`."""
    if is_binary(data):
        raise BadInput(f"'{source}' is not a text file", "save it as plain text")
    _, encoding, text = decoded(data)
    if text is None:
        raise BadInput(
            f"'{source}' has a mixed or unsupported encoding: "
            f"line {_first_bad_line(data, encoding)} is not valid {encoding.upper()}",
            "open it in an editor, check that line, and save it as UTF-8",
        )
    if encoding == "cp1252":
        read_as_windows_1252.add(source)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _first_bad_line(data: bytes, encoding: str) -> int:
    """Return the line to name when a file is refused. No text is taken from this reading."""
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        return data[: error.start].decode(encoding).count("\n") + 1
    return 1
