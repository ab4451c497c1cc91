"""The many ways in which ADRs state a status, and which decision replaced which."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitkb.exchange.adr.document import Document, Said, plain
from gitkb.text import first_line, markdown

# In the order of a decision's life, so that the furthest of a status history wins.
_WORDS = {
    "proposed": "proposed proposal draft pending in-review under-review review open wip rfc"
    " in-progress under-discussion",
    "accepted": "accepted approved adopted decided agreed active implemented final done amended",
    "rejected": "rejected declined withdrawn abandoned not-accepted",
    "deprecated": "deprecated obsolete retired reverted outdated",
    "superseded": "superseded superceded replaced obsoleted",
}
_RELATION = re.compile(
    r"\b(?:(?P<part>part(?:ial)?ly )?(?:(?P<superseded_by>(?:super[sc]eded|replaced|obsoleted)"
    r"(?: on [^ ]+| in part)? (?:by|with))|(?P<supersedes>super[sc]edes|replaces|obsoletes))"
    r"|(?P<links>amends|amended by|extends|extended by|clarifies|clarified by|refines|refined by"
    r"|relate[sd] to))\b",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"[\W\d_]*((this|it)( adr| decision| record)?( is| was| has been)? )?", re.I)


class Status(NamedTuple):
    ours: str
    theirs: str = ""  # where it is not simply ours
    remark: str = ""
    line: int = 1


def _known(text: str) -> tuple[str, str] | None:
    """Our status and their word for it, from the words that a line starts with."""
    lead_in = _LEAD_IN.match(text)
    words = markdown.slug(text[lead_in.end() if lead_in else 0 :]).removeprefix("status-") + "-"
    found = [
        (s, w) for s, each in _WORDS.items() for w in each.split() if words.startswith(f"{w}-")
    ]
    if found and re.match(r"\W*\w+ ?[|/] ?\w+ ?[|/]", text):
        return None  # a template's list of choices
    return found[0] if found else None


def status(document: Document) -> Status:
    stated = []
    for text, line in document.said.get("status", ()):
        item = markdown.ITEM.fullmatch(text)
        if not (item and item[2] == " ") and (shown := plain(item[3] if item else text)):
            stated.append(Said(shown, line))
    if not stated:
        return Status("accepted", remark="it states no status, and is taken as accepted")
    known = [(found, said) for said in stated if (found := _known(said.text))]
    if known:
        (ours, word), said = max(known, key=lambda each: list(_WORDS).index(each[0][0]))
        if word == ours or word == "superceded":
            return Status(ours, line=said.line)
        shown = first_line(said.text, 60)
        return Status(ours, shown, f"status '{word}' is taken as {ours}", said.line)
    shown, line = first_line(stated[0].text, 60), stated[0].line
    is_partial = re.match(r"\W*part(ial)?ly (super[sc]eded|replaced|deprecated)", shown, re.I)
    ours = "accepted" if is_partial else "proposed"  # what is left of it still holds
    cause = f"unknown status '{shown}' is kept in source_status, and taken as {ours}"
    return Status(ours, shown, cause, line)


def relations(document: Document) -> Iterator[tuple[str, Said]]:
    """`supersedes`, `superseded_by` or `links`, each with the text that names the others."""
    for field in ("supersedes", "superseded_by"):
        yield from ((field, said) for said in document.said.get(field, ()))
    in_status = {said.line: said.text for said in document.said.get("status", ())}
    for line, text in sorted((dict(enumerate(document.lines, 1)) | in_status).items()):
        found = list(_RELATION.finditer(text))
        # Elsewhere than in the status, a line must start with it: prose tells of others' links.
        if not found or (
            line not in in_status and not _LEAD_IN.fullmatch(text[: found[0].start()])
        ):
            continue
        for each, following in zip(found, [*found[1:], None], strict=True):
            is_partial = each["part"] or "in part" in each[0].lower()
            field = "links" if is_partial else each.lastgroup or ""
            named = text[each.end() : following.start() if following else None]
            if not named.strip(" :*_") and line < len(document.lines):
                named = document.lines[line]  # the link is on the next line
            yield field, Said(named, line)
