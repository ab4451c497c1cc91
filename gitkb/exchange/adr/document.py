"""What one ADR says about itself, wherever its team puts that."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitkb.exchange.items import as_line, as_list
from gitkb.text import markdown
from gitkb.text.structured import loose_fields, split_front_matter

_LONGEST_LINE = 2000  # of metadata; prose may be longer
_LABELS = {
    "status": "status state decision-status adr-status current-status statut estado",
    "date": "date decision-date date-decided decided decided-on datum fecha",
    "created": "created created-on created-at date-created creation-date",
    "updated": "last-updated updated last-modified",
    "deciders": "deciders decision-makers decided-by authors author",
    "consulted": "consulted",
    "informed": "informed",
    "tags": "tags labels",
    "supersedes": "supersedes supercedes replaces obsoletes",
    "superseded_by": "superseded-by superceded-by supersededby replaced-by obsoleted-by",
    "title": "title",
    "id": "id number adr",
}
_LABEL_OF = {word: label for label, words in _LABELS.items() for word in words.split()}
_LABELLED = re.compile(r"([^:\uff1a]{1,40})[:\uff1a](.*)")
_RULE = re.compile(r"[\s|:=+-]*")
_NUMBERED = re.compile(
    r"\[?(?:[A-Za-z]{0,8}(?:ADR|DR)|AD|Decision|RFC)[-_ #]{0,3}(\d{1,9})\b\]?[ .:)\u2013\u2014|-]*"
    r"|(\d{1,9})(?:[.:)] +| +[\u2013\u2014-] +)|(0\d{1,8})[ -]+",
    re.IGNORECASE,
)
_DECIDING = re.compile(
    r"(\d+-)?(the-)?(decision|context|problem|consequences|considered-options)\b"
)
LINK = re.compile(r"\[([^\[\]]{0,300})\]\(<?([^()<>]{0,500})>?\)")


class Said(NamedTuple):
    text: str
    line: int


class Document(NamedTuple):
    title: str
    number: int | None  # by its heading or its metadata
    said: dict[str, list[Said]]  # label -> the lines of its value
    other: dict[str, Any]  # front matter that means nothing here
    lines: Sequence[str]  # without fences and comments
    decides: bool  # it has a section that a decision has


def plain(text: str) -> str:
    """Without emphasis, tags, links' addresses or anything struck out."""
    text = re.sub(r"~~[^~]*~~|</?\w[^<>]{0,200}>", " ", text[:_LONGEST_LINE])
    text = LINK.sub(r"\1", text)
    return " ".join(re.sub(r"\*+|`|(?<!\w)_+|_+(?!\w)", "", text).split())


def _label(text: str) -> str | None:
    return _LABEL_OF.get(markdown.slug(re.sub(r"^\W*\d+\. ", "", plain(text[:80]))))


def parse(text: str) -> Document:
    front, body, _ = split_front_matter(text)
    if front is None and (toml := re.match(r"\+\+\+\n(.*?)\n\+\+\+\n", text, re.DOTALL)):
        front, body = re.sub(r"(?m)^([\w-]+) *=", r"\1:", toml[1]), text[toml.end() :]
    lines = [""] * text.count("\n", 0, len(text) - len(body)) + markdown.visible(body)
    lines = [line[:_LONGEST_LINE] for line in lines]
    headings = {at: found for at in range(len(lines)) if (found := markdown.heading(lines, at))}
    said: dict[str, list[Said]] = {}
    other = {}
    for key, value in loose_fields(front).items() if front else ():
        texts = [Said(as_line(each)[:_LONGEST_LINE], 1) for each in as_list(value) if as_line(each)]
        if (label := _label(key)) and texts:
            said.setdefault(label, texts)
        else:
            other[key] = value
    first = next((at for at, (_, name) in headings.items() if not _is_section(name)), None)
    is_title = first is not None and (headings[first][0] == 1 or first == min(headings))
    title = plain(headings[first][1]) if first is not None and is_title else ""
    opening_ends = next((at for at in headings if at != first or not is_title), len(lines))
    # What stands under the title comes first, then sections, then a label anywhere else.
    labelled = list(_labelled(lines))
    opening = [each for each in labelled if each[1][0].line <= opening_ends]
    later = [
        (label, values)
        for label, values in labelled
        # Further down, `Status: 404` or a sample badge is more likely to be about something else.
        if label not in ("id", "title", "tags") and not _is_aside(label, values[0], lines)
    ]
    for label, values in (*opening, *_sections(lines, headings), *later):
        said.setdefault(label, values)
    named = plain(said["title"][0].text) if "title" in said else ""
    number, title = _split_number(title)
    stated, named = _split_number(named)
    if number is None and "id" in said:
        number = _split_number(f"ADR {said['id'][0].text}".replace("ADR ADR", "ADR"))[0]
    decides = any(_DECIDING.match(markdown.slug(name)) for _, name in headings.values())
    number = stated if number is None else number
    return Document(title or named, number, said, other, lines, decides)


def _is_aside(label: str, said: Said, lines: Sequence[str]) -> bool:
    line = lines[said.line - 1]
    return "shields.io" in line or (label == "status" and not re.match(r"\W*[^\W\d]", said.text))


def _is_section(name: str) -> bool:
    words = ("context", "decision", "context-and-problem-statement", "summary", "metadata")
    label = _label(name.partition(":")[0])
    return label not in (None, "id") or markdown.slug(name) in words


def _split_number(title: str) -> tuple[int | None, str]:
    found = _NUMBERED.match(title)
    if not found:
        return None, title
    return int(found[1] or found[2] or found[3]), title[found.end() :]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def _labelled(lines: Sequence[str]) -> Iterator[tuple[str, list[Said]]]:
    """`Status: x` in a line, a bullet, a quotation or a heading; and tables of either direction."""
    below = [*lines[1:], "", "", ""]
    for at, line in enumerate(lines):
        cells = _cells(line) if "|" in line and ":" not in line.partition("|")[0] else []
        is_header = "-" in below[at] and _RULE.fullmatch(below[at])
        if (
            cells
            and is_header
            and "|" in below[at + 1]
            and "|" not in below[at + 2]
            and (len(cells) != 2 or all(map(_label, cells)))
        ):
            for name, value in zip(cells, _cells(below[at + 1]), strict=False):
                if (label := _label(name)) and value:
                    yield label, [Said(value, at + 3)]
        elif len(cells) == 2:
            if (label := _label(cells[0])) and cells[1] and not _label(cells[1]):
                yield label, [Said(cells[1], at + 1)]
        elif not cells:
            yield from _in_line(lines, at)


def _in_line(lines: Sequence[str], at: int) -> Iterator[tuple[str, list[Said]]]:
    line = lines[at].strip()
    if badge := re.search(r"shields\.io/badge/status-([a-z_]+)", line, re.IGNORECASE):
        yield "status", [Said(badge[1], at + 1)]
    # Several may share a line: `Status: accepted | Date: 2024-01-02`.
    for part in re.split(r"(?:[|·•]|<br ?/?>) ?(?=[*_]{0,2}[A-Z][\w ]{1,20}[*_]{0,2}:)", line):
        found = _LABELLED.fullmatch(part.lstrip(":"))
        is_bold = part.startswith(("**", "__")) and not found
        if label := _label(found[1] if found else part if is_bold else ""):
            value = found[2].strip(" \t*_\\") if found else ""
            values = [Said(value, at + 1)] if value else _following(lines, at)
            if values:
                yield label, values


def _following(lines: Sequence[str], at: int) -> list[Said]:
    """The value of a label that stands alone: the paragraph or list beneath it."""
    found: list[Said] = []
    for position in range(at + 1, min(at + 12, len(lines))):
        line = lines[position].strip()
        is_other = line.startswith("#") or (line.startswith("**") and line.endswith("**") and found)
        if is_other or (found and not line) or _label(line.partition(":")[0]):
            break
        found += [Said(line, position + 1)] * bool(line)
    return found


def _sections(
    lines: Sequence[str], headings: dict[int, tuple[int, str]]
) -> Iterator[tuple[str, list[Said]]]:
    starts = list(headings)
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if (label := _label(headings[start][1])) and label != "id":
            within = (Said(lines[at].strip(), at + 1) for at in range(start + 1, end))
            if values := [each for each in within if not _RULE.fullmatch(each.text)]:
                yield label, values
