"""What one ADR says about itself, wherever its team puts that."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Any

from gitkb.exchange.adr import badges, front_matter
from gitkb.exchange.adr.folders import COMPOUND, as_number
from gitkb.exchange.adr.labels import LONGEST_LINE, OPTIONS, Said, label_of, plain
from gitkb.exchange.adr.words import is_status
from gitkb.exchange.vocabulary import key
from gitkb.text import markdown
from gitkb.tuples import NamedTuple

_LABELLED = re.compile(r"([^:\uff1a]{1,40})[:\uff1a](.*)")
_WITHOUT_COLON = re.compile(
    r"(?:[-*+>] +)?(?:(?:\*\*|__)([\w ]{1,30})(?:\*\*|__) +|([\w ]{1,30}?) +[\u2013\u2014=-] +)(.+)"
)
# Several may share a line: `Status: accepted | Date: 2024-01-02`.
_BETWEEN_LABELS = re.compile(
    r"(?:[|·•]|<br ?/?>) ?(?=[*_]{0,2}[A-Z][\w ]{1,20}[*_]{0,2}:)"
    r"|[,;] (?=(?:Status|Date):)|(?<=[\w.)]) {1,4}(?=\*\*[A-Z][\w ]{1,20}(?::\*\*|\*\*:))"
)
_HTML_CELLS = re.compile(r"(?i)</t[dh]>\s*<t[dh]\b[^<>]{0,200}>")
_RST_HEADING = re.compile(r"(?m)^(\w.{3,200})\n(([#*~^+])\3{3,}) *$")
_NO_SUBJECT = re.compile(r"(?i)(adr|(architect\w+ )?decision( record)?( \(adr\))?)?")
_STATUS_IN_TITLE = re.compile(
    r"(?i)[\[(](super[sc]eded\b[^\])]{0,80}|deprecated|rejected|withdrawn|obsolete|draft|proposed"
    r"|accepted)[\])]"
)
_RULE = re.compile(r"[\s|:=+-]*")
_NUMBERED = re.compile(
    r"\[?(?:(?:[A-Za-z]{1,12}[-_])?[A-Za-z]{0,8}DR|AD|RFC|(?:Architect\w+ )?Decision(?: Record)?)"
    rf"[-_ #]{{0,3}}(?:\d{{4}}-\d\d-\d\d|({COMPOUND}|\d{{1,9}}))\b\]?[ .:\uff1a)\u2013\u2014|-]*"
    rf"|({COMPOUND}|\d{{1,9}})(?:[.:)] +| +[\u2013\u2014-] +)"
    r"|(0\d{1,8}(?:\.\d{1,4}){0,3}|\d{4}-0\d{2,4})[ -]+",
    re.IGNORECASE,
)
_METADATA = ("meta", "metadata", "header", "preamble", "rfc-metadata")
_SECTIONS = (
    *_METADATA,
    *("context", "decision", "context-and-problem-statement", "summary", "changelog", "abstract"),
    *("background", "introduction", "overview", "motivation", "consequences", "table-of-contents"),
    *map(key, ("contexto", "contexte", "kontext", "контекст", "背景", "コンテキスト", "배경")),
)
_NO_NAME = re.compile(r"(?i)n/?a|none|tbd|[(<\[].*|.*_.*")  # with `_`, it is an identifier
_ONLY_AT_THE_TOP = ("id", "title", "name", "tags", "stage", "data")
_DECIDING = re.compile(
    r"(\d+-)?(the-)?(decision|context|problem|consequences|considered-options)\b"
)


class AdrDocument(NamedTuple):
    title: str
    number: int | str | None  # by its heading or its metadata
    said: dict[str, list[Said]]  # label -> the lines of its value
    other: dict[str, Any]  # front matter that means nothing here
    lines: Sequence[str]  # without fences and comments
    decides: bool  # it has a section that a decision has
    status_key: str  # where nested front matter gave the status
    other_statuses: Sequence[list[Said]]  # what each further place gives as the status
    opening: Sequence[str]  # the lines above its first section, less the title
    sections: Mapping[int, str]  # each heading but the title, by its position in `lines`


def parse(text: str) -> AdrDocument:
    said, other, body = front_matter.read(text)
    lines = [""] * text.count("\n", 0, len(text) - len(body))
    parsed = markdown.parse([*lines, *_RST_HEADING.sub(_underlined, body).split("\n")])
    lines = [line[:LONGEST_LINE] for line in parsed.lines]
    headings = {at: (level, name[:LONGEST_LINE]) for at, (level, name) in parsed.headings.items()}
    subjects = _subjects(lines, headings)
    first = _title_position(lines, headings, subjects)
    title = "" if first is None else plain(headings[first][1])
    sections = {at: name for at, (_, name) in headings.items() if at != first}
    opening_ends = next((at for at in sections if key(sections[at]) not in _METADATA), len(lines))
    # What stands under the title comes first, then sections, then a label anywhere else.
    deciding = [at for at, (_, name) in headings.items() if _DECIDING.match(markdown.slug(name))]
    prose_starts = next((at for at in deciding if at >= opening_ends), len(lines))
    labelled = list(
        _labelled(["" if at in subjects else line for at, line in enumerate(lines)], prose_starts)
    )
    in_options = _options(headings, opening_ends, len(lines))
    opening = [each for each in labelled if each[1][0].line <= opening_ends]
    later = [
        (label, values)
        for label, values in labelled
        # Further down, `Status: 404` or a sample badge is more likely to be about something else.
        if label not in _ONLY_AT_THE_TOP and not _is_aside(label, values[0], lines)
        if values[0].line not in in_options
    ]
    prominent = [*opening, *_sections(lines, headings, subjects)]
    for label, values in (*prominent, *later):
        said.setdefault(label, values)
    status_key = ""
    for path, label, values in front_matter.nested(other):
        status_key = path if label == "status" and label not in said else status_key
        said.setdefault(label, values)
    if "stage" in said:
        said.setdefault("status", said["stage"])
    stating = [v for label, v in prominent if label == "status" and v != said["status"]]
    if not (title or "title" in said):  # plain text has no headings
        opener = plain(next(filter(str.strip, lines), ""))
        title = opener if _NUMBERED.match(opener) else ""
    named = plain(said["title"][0].text) if "title" in said else ""
    if not named and "name" in said and not _NO_NAME.fullmatch(plain(said["name"][0].text)):
        named = plain(said["name"][0].text)
    if tagged := _STATUS_IN_TITLE.search(title or named):
        stating.append([Said(tagged[1], (first or 0) + 1)])
        said.setdefault("status", stating[-1])
        title, named = (" ".join(each.replace(tagged[0], "").split()) for each in (title, named))
    number, title = _split_number(title)
    stated, named = _split_number(named)
    if first is not None and _NO_SUBJECT.fullmatch(title):
        beneath = plain(headings[opening_ends][1]) if opening_ends in headings else ""
        is_subject = not is_section(beneath)
        title = beneath if is_subject and not named else ""
    if number is None and "id" in said:
        number = _split_number(f"ADR {said['id'][0].text}".replace("ADR ADR", "ADR"))[0]
    number = stated if number is None else number
    above = [line for at, line in enumerate(lines[:opening_ends]) if at not in headings]
    return AdrDocument(
        *(title or named, number, said, other, lines, bool(deciding)),
        *(status_key, stating, above, sections),
    )


def _title_position(
    lines: Sequence[str], headings: dict[int, tuple[int, str]], subjects: set[int]
) -> int | None:
    """Find the heading that is the title. Where sections have the top level, none is."""
    tops = [at for at, (level, _) in headings.items() if level == 1]
    for at, (level, name) in headings.items():
        if at != min(headings) and re.match(r"\s*#\S", lines[at]) and level == 1:
            continue  # a line of prose that starts with an issue's number
        if at in subjects or not _is_heading_of_a_part(name):
            if level == 1:
                return at if at == tops[0] or len(tops) <= 2 else None
            # Beneath an RFC's list of fields, it heads the first section.
            labels = {label_of(line.partition(":")[0]) for line in lines[:at]}
            return at if at == min(headings) and not labels & {"name", "created"} else None
    return None


def _subjects(lines: Sequence[str], headings: dict[int, tuple[int, str]]) -> set[int]:
    """Find headings that start with a label's word but name a subject: `# State: of the union`."""
    found = set()
    tops = [at for at, (level, _) in headings.items() if level == 1]
    for at, (_, name) in headings.items():
        word, *rest = re.split(r"[:\uff1a]| [\u2013\u2014-] ", plain(name), maxsplit=1)
        label, value = label_of(word), "".join(rest).strip()
        if label in (None, "id", "title", "name"):
            continue
        is_title = at == min(headings) and (tops == [at] or (at in tops and bool(value)))
        if not (is_title or markdown.slug(word) == "state"):
            continue
        below = plain(next((x for x in lines[at + 1 : at + 5] if not _RULE.fullmatch(x)), ""))
        if not (value or is_title) and re.fullmatch(r"\S+( \S+)?(?<!\.)", below):
            continue  # a word or two beneath `State` is a status, even an unknown one
        value = value or below
        if not (is_status(value) if label == "status" else re.search(r"\d{4}|ADR.?\d", value)):
            found.add(at)
    return found


def _underlined(heading: re.Match[str]) -> str:
    """Rewrite a reStructuredText heading, which any character may underline, as Markdown's."""
    return f"{heading[1]}\n---" if len(heading[2]) >= len(heading[1].rstrip()) else heading[0]


def _options(headings: dict[int, tuple[int, str]], start: int, end: int) -> set[int]:
    """Find the lines about the options weighed, each of which may have a status of its own."""
    found: set[int] = set()
    within = 0  # the level of their heading
    for at, following in pairwise([*(at for at in headings if at >= start), end]):
        level, name = headings[at]
        if not within or level <= within:
            within = level if OPTIONS.search(name) else 0
        found.update(range(at + 1, following + 1) if within else ())
    return found


def _is_aside(label: str, said: Said, lines: Sequence[str]) -> bool:
    line = lines[said.line - 1]
    return badges.has_picture(line) or (
        label == "status" and not re.match(r"\W*[^\W\d]", said.text)
    )


def _is_heading_of_a_part(name: str) -> bool:
    label = label_of(name.partition(":")[0])
    return label not in (None, "id", "name", "stage", "data") or key(name) in _SECTIONS


def is_section(name: str) -> bool:
    """Tell whether a heading is one that any ADR might have."""
    return _is_heading_of_a_part(name) or bool(_DECIDING.match(markdown.slug(name)))


def _split_number(title: str) -> tuple[int | str | None, str]:
    found = _NUMBERED.match(title)
    if not found:
        return None, title
    digits = found[1] or found[2] or found[3]
    return as_number(digits) if digits else None, title[found.end() :]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def _labelled(lines: Sequence[str], prose_starts: int) -> Iterator[tuple[str, list[Said]]]:
    """Yield labels with their values, from `Status: x` in any line and from tables.

    The looser forms count only above the prose, where `**State** lives in Redis` is no status.
    """
    below = [*lines[1:], "", "", ""]
    for at, line in enumerate(lines):
        line = _HTML_CELLS.sub("|", line)
        cells = _cells(line) if "|" in line and ":" not in line.partition("|")[0] else []
        if cells and label_of(cells[0].partition(":")[0]) and plain(cells[0]).partition(":")[2]:
            cells = []  # each cell has a label and its value
        is_loose = at < prose_starts
        is_header = "-" in below[at] and _RULE.fullmatch(below[at])
        if (
            cells
            and is_header
            and "|" in below[at + 1]
            and "|" not in below[at + 2]
            and not OPTIONS.search(cells[0])
            and (len(cells) != 2 or all(map(label_of, cells)))
        ):
            for name, value in zip(cells, _cells(below[at + 1]), strict=False):
                if (label := label_of(name)) and value:
                    yield label, [Said(value, at + 3)]
        elif is_header and len(cells) > 2 and _is_history(cells):
            if stated := list(_history(cells, lines, at + 2)):
                yield "status", stated
        elif len(cells) == 2 or (len(cells) > 2 and is_loose and not is_header):
            label = label_of(cells[0])
            is_caption = label_of(cells[1]) or (is_header and label == "name")
            if label and cells[1] and not is_caption:
                yield label, [Said(cells[1], at + 1)]
        elif not cells:
            yield from _in_line(lines, at, is_loose)


def _is_history(header: Sequence[str]) -> bool:
    """Tell whether a table's rows are this decision's versions, not other decisions or options."""
    labels = {label_of(cell) for cell in header}
    is_first = label_of(header[0]) in ("status", "date") or "version" in header[0].lower()
    return is_first and {"status", "date"} <= labels and not {"id", "title"} & labels


def _history(header: Sequence[str], lines: Sequence[str], start: int) -> Iterator[Said]:
    rows = takewhile(lambda row: "|" in row, lines[start : start + 50])
    for line, row in enumerate(rows, start + 1):
        cells = dict(zip(map(label_of, header), _cells(row), strict=False))
        if cells.get("status"):
            yield Said(f"{cells['status']} {cells.get('date', '')}".strip(), line)


def _in_line(lines: Sequence[str], at: int, is_loose: bool) -> Iterator[tuple[str, list[Said]]]:
    line = lines[at].strip(" \t|")
    if badge := badges.status_in(line):
        yield "status", [Said(badge, at + 1)]
    is_term = at + 1 < len(lines) and lines[at + 1].startswith(": ")  # of a definition list
    for part in _BETWEEN_LABELS.split(line):
        found = _LABELLED.fullmatch(part.lstrip(":"))
        is_alone = (is_term or part.startswith(("**", "__", "<td", "<th", "<dt"))) and not found
        if label := label_of(found[1] if found else part if is_alone else ""):
            value = found[2].strip(" \t*_\\") if found else ""
            values = [Said(value, at + 1)] if value else _following(lines, at)
            if values:
                yield label, values
        elif is_loose and (loose := _WITHOUT_COLON.fullmatch(part)):
            label = label_of(loose[1] or loose[2])
            if label in ("status", "date", "supersedes", "superseded_by"):
                yield label, [Said(loose[3].lstrip("\u2013\u2014- "), at + 1)]


def _following(lines: Sequence[str], at: int) -> list[Said]:
    """Return the value of a label that stands alone: the paragraph or list beneath it."""
    found: list[Said] = []
    for position in range(at + 1, min(at + 12, len(lines))):
        line = lines[position].strip()
        is_other = line.startswith("#") or (line.startswith("**") and line.endswith("**") and found)
        if is_other or (found and not line) or label_of(line.partition(":")[0]):
            break
        if line:
            found.append(Said(line.removeprefix(": "), position + 1))
    return found


def _sections(
    lines: Sequence[str], headings: dict[int, tuple[int, str]], subjects: set[int]
) -> Iterator[tuple[str, list[Said]]]:
    starts = list(headings)
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        label = label_of(headings[start][1])
        if label and label not in ("id", "stage", "name") and start not in subjects:
            within = (Said(lines[at].strip(), at + 1) for at in range(start + 1, end))
            if values := [each for each in within if not _RULE.fullmatch(each.text)]:
                yield label, values
