"""Everything that reaches the terminal goes through here, and is escaped on the way."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TextIO

from gitkb.errors import explain
from gitkb.text import printable
from gitkb.tuples import NamedTuple

_STYLES = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "cyan": "36",
    "highlight": "1;31",
}


class Span(NamedTuple):
    text: str
    style: str


Line = str | Span | list[str | Span]


def block(text: str, indent: str = "") -> Iterator[Line]:
    """Yield the lines of a text whose line breaks are meant."""
    for line in text.rstrip().replace("\r\n", "\n").split("\n"):
        yield (indent + line).rstrip()


def labelled(label: str, value: str, width: int = 12) -> Iterator[Line]:
    for number, line in enumerate(value.split("\n")):
        yield [Span(f"  {'' if number else label:<{width - 1}} ", "dim"), line]


def table(rows: Iterable[Sequence[str | Span]], indent: str = "") -> Iterator[Line]:
    """Align columns. The last is not padded, and one that is empty throughout is left out."""
    cells = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
    widths = [max([len(text) for text, _ in column]) for column in zip(*cells, strict=True)]
    for row in cells:
        line: list[str | Span] = []
        for (text, style), width in zip(reversed(row), reversed(widths), strict=True):
            if shown := text.ljust(width + 2) if line and width else text:
                line.append(Span(shown, style) if style else shown)
        yield [indent, *reversed(line)]


def _as_json(value: Any) -> Any:
    """Give `json` the content of one of the API's values."""
    return value._json


class Output:
    def __init__(self) -> None:
        self.json = False
        self.quiet = False
        self.color: str | None = None
        self.pager = True
        self.answer = ""  # the result that was printed
        self.setting: Callable[[str], str | None] = lambda key: None  # reads git's config
        self.pager_command: Callable[[], Sequence[str] | None] = lambda: None

    def _is_colored(self, stream: TextIO) -> bool:
        if self.color in ("always", "never"):
            return self.color == "always"
        if not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
            return False
        return self.setting("color.ui") not in ("false", "never", "off", "no")

    def plain(self, lines: Iterable[Line]) -> str:
        return self._text(lines, None)

    def _text(self, lines: Iterable[Line], stream: TextIO | None) -> str:
        colored = stream is not None and self._is_colored(stream)

        def painted(part: str | Span) -> str:
            if isinstance(part, str):
                return printable(part)
            text = printable(part.text)
            return f"\x1b[{_STYLES[part.style]}m{text}\x1b[m" if colored and part.style else text

        rows = (map(painted, line if isinstance(line, list) else [line]) for line in lines)
        return "".join(f"{''.join(row)}\n" for row in rows)

    def result(self, data: Any, lines: Iterable[Line]) -> None:
        """Print a command's answer: `data` with --json, and otherwise `lines`."""
        if self.json:
            indent = 2 if sys.stdout.isatty() else None
            self.answer = json.dumps(data, indent=indent, default=_as_json) + "\n"
            self.raw(self.answer)
        else:
            self.answer = self._text(lines, sys.stdout)
            self.page(self.answer)

    def raw(self, text: str, stream: TextIO | None = None, encoding: str = "") -> None:
        stream = stream or sys.stdout
        stream.buffer.write(text.encode(encoding or stream.encoding, "backslashreplace"))
        stream.buffer.flush()

    def page(self, text: str) -> None:
        is_shown = self.pager and sys.stdout.isatty()
        is_long = is_shown and text.count("\n") >= (os.get_terminal_size().lines or 24) - 1
        if not (is_long and (command := self.pager_command())):
            return self.raw(text)
        import subprocess

        env = {"LESS": "FRX", **os.environ}
        shown = subprocess.run(command, input=text.encode(errors="replace"), env=env)
        return self.raw(text) if shown.returncode == 127 else None

    def tell(self, lines: Iterable[Line]) -> None:
        self.raw(self._text(lines, sys.stderr), sys.stderr)

    def warn(self, *warnings: str) -> None:
        self.tell([Span("warning: ", "yellow"), warning] for warning in warnings)

    def hint(self, text: str) -> None:
        silenced = self.quiet or self.json or os.environ.get("GIT_ADVICE") in ("0", "false")
        if not silenced and self.setting("kb.hints") not in ("false", "off", "no", "0"):
            self.tell([Span(f"hint: {text}", "dim")])

    def fail(self, exception: BaseException) -> int:
        error = explain(exception)
        lines: list[Line] = [[Span("error: ", "red"), error.message]]
        lines += [f"  {detail}" for detail in error.details]
        if error.hint:
            lines.append(f"hint: {error.hint}")
        self.tell(lines)
        return error.exit_code
