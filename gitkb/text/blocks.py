"""One named, managed block in someone else's Markdown file. The rest is kept byte for byte.

<!-- gitkb:NAME:begin -->
...
<!-- gitkb:NAME:end -->
"""

import re

from gitkb.errors import BadInput
from gitkb.text import markdown, saved
from gitkb.tuples import NamedTuple

MARKER = re.compile(r"[ \t\ufeff]*<!-- *gitkb:([\w-]+):(begin|end) *-->\s*")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_TEXT = re.compile(r"[^\udc80-\udcff]+")


class _File(NamedTuple):
    mark: bytes
    encoding: str
    lines: list[str]  # each with its own line end
    is_ascii_only: bool  # its encoding is unknown, so nothing else can be written safely

    @classmethod
    def of(cls, data: bytes, source: str) -> "_File":
        mark, encoding, text = saved.decoded(data)
        if text is not None:
            return cls(mark, encoding, _LINE.findall(text), False)
        if encoding != "utf-8":
            raise BadInput(f"'{source}' is damaged {encoding} text", "save it as UTF-8")
        # The markers are ASCII, and the bytes around them need only be written back.
        kept = data[len(mark) :].decode(encoding, _errors(encoding))
        return cls(mark, encoding, _LINE.findall(kept), True)

    @property
    def newline(self) -> str:
        return (_ending(self.lines[0]) if self.lines else "") or "\n"

    def storable(self, content: str) -> str:
        """Return the content with a character reference for whatever the file cannot hold."""
        encoding = "ascii" if self.is_ascii_only else self.encoding
        # Bytes that were read from the block, and are no text, go back as they were.
        return _TEXT.sub(
            lambda run: run[0].encode(encoding, "xmlcharrefreplace").decode(encoding), content
        )

    def with_lines(self, lines: list[str]) -> bytes:
        return self.mark + "".join(lines).encode(self.encoding, _errors(self.encoding))


def _errors(encoding: str) -> str:
    """Return the error handler under which whatever was read is written back the same."""
    return "surrogateescape" if encoding in ("utf-8", "cp1252") else "surrogatepass"


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _span(lines: list[str], name: str, source: str) -> tuple[int, int] | None:
    """Find the lines of the two markers. Those that a code fence merely quotes do not count."""
    found = [
        (position, marker[2])
        for position, line in enumerate(lines)
        if (marker := MARKER.fullmatch(line)) and marker[1] == name
    ]
    # Hooks read blocks, so they are spared the parser unless a fence could close below a marker.
    if found and markdown.has_fence_mark("".join(lines[found[0][0] :])):
        quoted = markdown.fenced(lines)
        found = [(position, edge) for position, edge in found if position not in quoted]
    if not found:
        return None
    if [edge for _, edge in found] != ["begin", "end"]:
        raise BadInput(
            f"{source}:{found[-1][0] + 1}: the 'gitkb:{name}' markers do not pair up",
            "delete those markers and the lines between them, then run the command again",
        )
    return found[0][0], found[1][0]


def find(data: bytes, name: str, source: str = "the file") -> str | None:
    """Return what the block holds, with LF line ends and no final one, or None if it is absent."""
    lines = _File.of(data, source).lines
    span = _span(lines, name, source)
    return span and "\n".join(line.rstrip("\r\n") for line in lines[span[0] + 1 : span[1]])


def replace(data: bytes, name: str, content: str, source: str = "the file") -> bytes:
    """Return the file with `content` in the block, which is added at the end if it is absent."""
    file = _File.of(data, source)
    lines, newline = file.lines, file.newline
    inner = [
        (line.replace("<", "&lt;") if MARKER.fullmatch(line) else line).rstrip("\r\n") + newline
        for line in _LINE.findall(file.storable(content))
    ]
    if span := _span(lines, name, source):
        return file.with_lines([*lines[: span[0] + 1], *inner, *lines[span[1] :]])
    block = [f"<!-- gitkb:{name}:begin -->{newline}", *inner, f"<!-- gitkb:{name}:end -->"]
    if lines and not _ending(lines[-1]):  # it still ends without one, which `remove` goes by
        return file.with_lines([*lines, newline, newline, *block])
    return file.with_lines([*lines, newline if lines else "", *block, newline])


def remove(data: bytes, name: str, source: str = "the file") -> bytes:
    """Return the file without the block, and without the blank line that was added with it."""
    file = _File.of(data, source)
    if not (span := _span(file.lines, name, source)):
        return data
    before, after = file.lines[: span[0]], file.lines[span[1] + 1 :]
    if not after or after[0].isspace():
        if before and before[-1] == file.newline:
            before.pop()
        elif not before:
            after = after[1:]
    if before and not _ending(file.lines[span[1]]):
        before[-1] = before[-1].rstrip("\r\n")
    return file.with_lines([*before, *after])
