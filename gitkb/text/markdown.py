"""The structure of people's Markdown files, as markdown-it reads it.

People's files are not CommonMark, so lines are respelled for the parser, and what it finds is given
by position in the lines as they were. An imported rule's id comes from its text, so every version
has to split a file in the same way.
"""

import functools
import re
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from gitkb.text import printable
from gitkb.tuples import NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

ITEM = re.compile(r"([ \t]*)(?:[-*+•]|\d{1,9}[.)])[ \t\xa0]+(?:\[([ \xa0xX])\][ \t\xa0]+)?(.*)")
DEEPEST_INDENT = 200  # a deeper one counts as this, since the parser recurses for each list
_HEADING_MARK = re.compile(r"^(?:#+(?=[^#])|=+(?= \w))")  # the second is AsciiDoc's


class Heading(NamedTuple):
    level: int
    text: str


class Document(NamedTuple):
    lines: list[str]  # with code and comments blanked, so that each keeps its position
    code: set[int]  # the positions of the lines of code fences
    headings: dict[int, Heading]  # by position


def parse(lines: Sequence[str]) -> Document:
    """Find the code and the headings of a file."""
    code = fenced(lines)
    shown = _without(code, lines)
    return Document(shown, code, _headings(shown))


@functools.cache
def _parser(*rules: str) -> "MarkdownIt":
    """Return a parser of paragraphs and these blocks, which leaves their text as it is."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"maxNesting": 2 * DEEPEST_INDENT})
    return parser.enable(rules).disable(["normalize", "inline", "text_join"])


def has_fence_mark(text: str) -> bool:
    """Tell whether a text may have a code fence, without loading the parser, which is slow."""
    return "```" in text or "~~~" in text


def fenced(lines: Sequence[str]) -> set[int]:
    """Return the positions of the lines of code fences. One that is never closed hides nothing."""
    # Without its indent, a fence counts at any depth of a list.
    text = "".join(line.lstrip(" \t").rstrip() + "\n" for line in lines)
    inside: set[int] = set()
    if has_fence_mark(text):
        for token in _parser("fence").parse(text):
            span = range(*token.map) if token.type == "fence" and token.map else ()
            if len(span) == token.content.count("\n") + 2:  # it has its closing line too
                inside.update(span)
    return inside


def _headings(lines: Sequence[str]) -> dict[int, Heading]:
    """Find headings at any indent, also those written `#Title`, `##Title##` and `= Title`."""
    respelled = [_HEADING_MARK.sub(lambda mark: "#" * len(mark[0]) + " ", x.strip()) for x in lines]
    tokens = _parser("heading", "lheading").parse("\n".join(respelled))
    found = {}
    for opening, inline in pairwise(tokens):
        if opening.type != "heading_open" or not inline.map:
            continue
        at, text = inline.map[1] - 1, inline.content.rpartition("\n")[2].strip()
        if opening.markup.startswith("#"):
            text = text.rstrip("#").strip() if text.endswith("##") else text
        elif not _is_underlined_title(lines, at):
            continue
        if lines[at].strip().strip("#"):
            found[at] = Heading(int(opening.tag[1]), text)
    return found


def _is_underlined_title(lines: Sequence[str], at: int) -> bool:
    """Tell a title from the last of several lines, such as `Status: x`, above a rule of `---`."""
    is_alone = at == 0 or not any(map(str.isalnum, lines[at - 1]))
    return is_alone and lines[at].lstrip()[:1].isalnum() and len(lines[at + 1].strip()) >= 3


def list_items(lines: Sequence[str], apart: Container[int] = ()) -> list[range]:
    """Return the lines that each list item spans, with those nested in it, in the file's order.

    Two spaces nest under any marker. A line in `apart` never continues the sentence above it.
    """
    respelled: list[tuple[int, str]] = []
    for at, line in enumerate(lines):
        indent = " " * min(indent_of(line), DEEPEST_INDENT)
        if ITEM.fullmatch(line):  # after a blank line, it starts a list at any indent
            respelled += [(at, ""), (at, f"{indent}- item")]
        elif not line.strip():
            respelled.append((at, ""))
        elif at in apart or at == 0 or not lines[at - 1].strip():  # the rest continue a paragraph
            respelled += [(at, ""), (at, f"{indent}text")]
    positions = [*(at for at, _ in respelled), len(lines)]
    tokens = _parser("list").parse("".join(f"{line}\n" for _, line in respelled))
    spans = (token.map for token in tokens if token.type == "list_item_open" and token.map)
    return [range(positions[start], positions[end]) for start, end in spans]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def visible(text: str) -> list[str]:
    """Return the lines, with code fences and comments blanked so that each keeps its position."""
    lines = text.split("\n")
    return _without(fenced(lines), lines)


def _without(code: set[int], lines: Sequence[str]) -> list[str]:
    shown = "\n".join("" if at in code else line for at, line in enumerate(lines))
    return without_comments(shown).split("\n")


def without_comments(text: str) -> str:
    """Remove comments but not their line breaks. One that is unclosed or in a code span stays."""
    kept, position = [], 0
    for opening in re.finditer(r"(?<!`)<!--", text):
        if opening.start() < position:
            continue
        if (end := text.find("-->", opening.end())) < 0:
            break
        kept += [text[position : opening.start()], "\n" * text.count("\n", opening.start(), end)]
        position = end + len("-->")
    return "".join([*kept, text[position:]])


def escaped(text: str) -> str:
    """Escape text as one line that shows as it is in a link, a heading or a table."""
    line = " ".join(text.replace("\0", "\ufffd").split())
    return printable(re.sub(r"([\\`*\[\]<>|])", r"\\\1", line))


def slug(text: str, longest: int = 60) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")[:longest].strip("-")
