"""Splitting a rule file's text into rules that can each stand alone."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from gitkb.exchange.items import as_line
from gitkb.text import blocks, markdown
from gitkb.text.structured import split_front_matter
from gitkb.tuples import NamedTuple

# Under such a heading, an item says the opposite of what it would say alone.
# Ids depend on the first of these, so new words go in the second.
_FORBIDDING_IN_IDS = re.compile(
    r"(?i)\b(don.?ts?|do not|never|avoid|forbidden|prohibited|not to|anti.?patterns?)\b"
)
_FORBIDDING = re.compile(
    _FORBIDDING_IN_IDS.pattern
    + r"|\b(bad|wrong|incorrect|banned|disallowed|deprecated|discouraged|not allowed|must not"
    r"|mistakes|pitfalls|red flags|prohibi\w+|proibi\w+|evit\w+|évit\w+|nunca|no hacer|não"
    r"|interdi\w+|jamais|ne pas|verbot\w*|vermeid\w+|niemals|nicht|vietat\w+|non fare|verboden"
    r"|zakaz\w*|unikaj|yasak\w*|cấm|tránh|dilarang|jangan|antipatr\w+|anti-?padr\w+"
    r"|запре\w+|нельзя|избега\w+|никогда|не|заборон\w+|антипаттерн\w*)\b"
    r"|禁止|禁用|严禁|嚴禁|不要|避免|反模式|避け|いけない|しない|悪い|アンチパターン|非推奨"
    r"|금지|하지 ?마|하지 ?말|지양|피해야|안티|[❌🚫⛔✗]"
)
_APPROVING = re.compile(
    r"(?i)^\W*(do|good|correct|right|instead|prefer\w*|better|fix|solution)\b(?! not)"
    r"|[✅✓✔]|良い|正しい|正确|推荐|올바른|좋은"
)
_BOTH_WAYS = re.compile(r"(?i)\bdo.?s? ?(and|&|/|vs\.?) ?don")
_ONLY_BOLD = re.compile(r"(?:\*\*|__)([^*_\n.]{1,60})(?:\*\*|__)")


class Rule(NamedTuple):
    line: int
    heading: str
    text: str
    key: str  # what its id comes from: its text as the first release worded it


def _own_lines(text: str) -> list[str]:
    """Return the lines, with front matter and the blocks that gitkb manages blanked."""
    body = split_front_matter(text)[1]
    lines = [""] * text.count("\n", 0, len(text) - len(body)) + body.split("\n")
    quoted, start = markdown.fenced(lines), None
    for position, line in enumerate(lines):
        if position not in quoted and (marker := blocks.MARKER.fullmatch(line)):
            if marker[2] == "end" and start is not None:
                lines[start:position] = [""] * (position - start)
            start = position if marker[2] == "begin" else None
    return lines


def _passages(lines: Sequence[str]) -> list[tuple[int, str, list[str]]]:
    """List each heading, list item and paragraph: its line, which of them it is, and its lines.

    What is nested in one, and the code that follows it, stay with it. A heading's text starts with
    its level.
    """
    shown, code, headings = markdown.parse(lines)
    headings = {at: each for at, each in headings.items() if not shown[at].startswith("=")}
    said = [lines[at] if at in code else _unless_a_rule(line) for at, line in enumerate(shown)]
    starts = dict.fromkeys(headings, "heading")
    in_items: set[int] = set()
    for span in markdown.list_items(_as_first_nested(said, code, headings), apart=headings):
        if span.start not in in_items and (item := markdown.ITEM.fullmatch(said[span.start])):
            starts[span.start], said[span.start] = "item", item[3]
            in_items.update(span)
    what, passages = "heading", []
    for at, line in enumerate(said):
        is_new = what == "heading" or not (at in in_items or at in code or said[at - 1])
        if begins := starts.get(at, "text" if line and is_new else ""):
            what = begins
            passages.append((at + 1, what, list[str]()))
        if passages:
            passages[-1][2].append("{} {}".format(*headings[at]) if at in headings else line)
    return passages


def _unless_a_rule(line: str) -> str:
    return "" if re.fullmatch(r"[\s*_=-]*", line) else line


def _as_first_nested(lines: Sequence[str], code: set[int], headings: Container[int]) -> list[str]:
    """Indent lines so that they nest as in the first release, on which the rules' ids depend.

    One space nests a line, code never ends an item, and a heading always does.
    """
    indented = [" " * markdown.indent_of(line) + line for line in lines]
    filler = " " * markdown.DEEPEST_INDENT + "code"
    return [
        "heading" if at in headings else filler if at in code else line
        for at, line in enumerate(indented)
    ]


def rules(text: str) -> Iterator[Rule]:
    """Yield each paragraph and list item, worded so that it can stand alone."""
    passages = [
        (at, what, "\n".join(held).strip()) for at, what, held in _passages(_own_lines(text))
    ]
    heading = lead_in = ""
    above: dict[int, str] = {}  # level -> heading
    for (line, what, said), following in zip(passages, [*passages[1:], (0, "", "")], strict=False):
        if what == "heading":
            level, _, heading = said.partition(" ")
            above = {n: h for n, h in above.items() if n < int(level)} | {int(level): heading}
            lead_in = ""
        elif what == "text" and following[1] == "item" and _is_caption(said):
            lead_in = f"{said.strip('*_')}: "
        elif what == "text" and following[1] == "item" and said.rstrip("*_").endswith(":"):
            lead_in = f"{as_line(said)} "
        elif what == "item":
            key = (lead_in or _forbidding(_nearest_first(above), _FORBIDDING_IN_IDS)) + said
            forbids = "" if _FORBIDDING.search(lead_in) else _caution(above, lead_in)
            yield Rule(line, heading, forbids + lead_in + said, as_line(key).lower())
        elif said:
            caption, lead_in = _caution(above, ""), ""
            # Code alone does not say whether it is to be copied or avoided.
            if heading and said.startswith(("```", "~~~")):
                own = f"{heading.rstrip(':')}: "
                caption = (own if caption == own else caption + own).rstrip() + "\n"
            yield Rule(line, heading, caption + said, as_line(said).lower())


def _is_caption(text: str) -> bool:
    return bool(_ONLY_BOLD.fullmatch(text)) and ":" not in text


def _nearest_first(above: Mapping[int, str]) -> list[str]:
    """List the headings above a passage, without the file's title, which is too broad."""
    return [h for level, h in sorted(above.items(), reverse=True) if level > 1 or len(above) == 1]


def _caution(above: Mapping[int, str], lead_in: str) -> str:
    """Return as a lead-in the heading that forbids a passage, unless a nearer one approves it."""
    nearest = [lead_in, *_nearest_first(above)]
    in_effect = takewhile(lambda h: _FORBIDDING.search(h) or not _APPROVING.search(h), nearest)
    return _forbidding(list(in_effect)[1:], _FORBIDDING)


def _forbidding(headings: Iterable[str], words: re.Pattern[str]) -> str:
    found = (h for h in headings if words.search(h) and not _BOTH_WAYS.search(h))
    return next((f"{heading.rstrip(':')}: " for heading in found), "")
