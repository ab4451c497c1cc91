"""The tasks of a Markdown checklist: their ids, boxes, text and nesting."""

import re
import textwrap
from dataclasses import dataclass, field

from gitkb.text import markdown
from gitkb.text.structured import split_front_matter

NAMED_ID = r"(?:T-?\d{1,5}(?:\.\d+)*[a-z]?|(?i:task)-\d+)(?:-[a-zA-Z](?![a-zA-Z\d]))?"
_BULLET = r"(?:[-*+•]|\d{1,9}[.)])"
_BOX = (
    r"\\?\[( *|.\ufe0f?| [xX] ?|[xX] )\\?\](?![(\[]\S*[/.#])(\\?\*(?!\*)(?= ))?|([☐☑☒✅⬜])\ufe0f?"
)
_BOXED = re.compile(rf"(?:{_BULLET} *|(?=\[[ xX]\]|[☐☑☒]))(?:\*\*(?=\[))?(?:{_BOX}) *(.*)")
_ID = re.compile(
    rf"[*_`\[]*(?:({NAMED_ID}|[A-Z]{{1,8}}-\d+(?=[*\]]*:))|(?i:task) (\d+(?:\.\d+)*)"
    r"|(\d{1,3}(?:\.\d{1,3})+[a-z]?|\d{1,3}[a-z]?(?=\\?[.):])))"
    r"\\?[.):]?[*_`\]]*(?:[:\uff1a] *| +(?:[-\u2013\u2014] )?|$)"
)
_LABEL = re.compile(r"[*`]*\[([A-Z][A-Za-z\d,/+ -]{0,20})\](?!\()[*`]* *")
_TICKS = "xX✓✔✅☑☒\u0445\u0425"
OPEN, TICKED = "[ ]", "[x]"


@dataclass(slots=True, eq=False)
class Task:
    line: int
    box: str  # as in "[x]", or empty for a heading that has none
    id: str
    text: str
    labels: list[str]
    is_optional: bool
    headings: tuple[tuple[int, str], ...]  # those above it, each with its line
    parent: "Task | None" = None
    body: list[str] = field(default_factory=list)
    needs: "list[Task]" = field(default_factory=list)

    @property
    def details(self) -> str:
        return textwrap.dedent("\n".join(self.body)).strip()


@dataclass(slots=True)
class Checklist:
    tasks: list[Task] = field(default_factory=list)
    prose: list[tuple[int, str]] = field(default_factory=list)  # lines outside tasks and code


def read(text: str) -> Checklist:
    """Find the tasks in a file's text, in its order."""
    body = split_front_matter(text)[1]
    lines = [""] * (text.count("\n") - body.count("\n")) + body.split("\n")
    lines = [line.replace("\xa0", " ").replace("\u3000", "  ").expandtabs(4) for line in lines]
    written = [at for at, line in enumerate(lines) if line.strip()]
    if written and re.fullmatch(r"`{3,} ?(markdown|md)?", lines[written[0]].strip()):
        lines[written[0]] = ""  # the whole file was pasted in a fence
        if not lines[written[-1]].strip("` "):
            lines[written[-1]] = ""
    shown, code, headings = markdown.parse(lines)
    shown = [re.sub(r"^(> ?)+(?= *[-*+] \[)", "", line.rstrip()) for line in shown]
    headings = {at: each for at, each in headings.items() if not shown[at].lstrip().startswith("=")}
    parser = _Parser(_list_items(lines, markdown.Document(shown, code, headings)))
    for position, line in enumerate(shown):
        parser.move_to(position)
        if position in code:
            parser.code(lines[position])
        elif position in headings:
            parser.heading(position + 1, *headings[position])
        else:
            parser.line(position + 1, line)
    _keep_a_lone_number(parser.found.tasks)
    _nest_by_number(parser.found.tasks)
    return parser.found


def _list_items(lines: list[str], document: markdown.Document) -> dict[int, range]:
    """Map the first line of each list item to all of its lines. A box needs no bullet to be one."""
    fences = {at for at in document.code if lines[at].lstrip().startswith(("```", "~~~"))}
    respelled = []
    for at, line in enumerate(document.lines):
        if at in document.headings:
            line = "heading"
        elif _BOXED.fullmatch(line.strip()):
            line = " " * markdown.indent_of(line) + "- task"
        else:  # one space puts details under a task, but before another task it is a slip
            line = " " + (lines[at] if at in fences else line)
        respelled.append(line)
    spans = markdown.list_items(respelled, apart={*fences, *document.headings})
    return {span.start: span for span in spans}


class _Parser:
    def __init__(self, spans: dict[int, range]) -> None:
        self.found = Checklist()
        self._spans = spans
        self._headings: list[tuple[int, int, str, Task | None]] = []  # level, line, text, task
        self._items: list[Task] = []  # the open ones
        self._continues = False  # the next line may be the rest of the last task's sentence

    def move_to(self, position: int) -> None:
        while self._items and position not in self._spans[self._items[-1].line - 1]:
            self._items.pop()

    def heading(self, number: int, level: int, text: str) -> None:
        self._continues = False
        self._headings = [each for each in self._headings if each[0] < level]
        task = self._boxed(number, text) or self._boxed(number, f"- {text}")
        named = _ID.match(text)
        if not task and level > 1 and named and not named[3]:
            task = self._task(number, "", text, False)
        if task:
            self._add(task)
        else:
            self.found.prose.append((number, f"# {text}"))
        self._headings.append((level, number, text, task))

    def code(self, line: str) -> None:
        self._continues = False
        if owner := self._owner():
            owner.body.append(line)

    def line(self, number: int, line: str) -> None:
        text, is_item = line.strip(), number - 1 in self._spans
        is_wrapped = self._continues and not is_item and text and text[0] not in "_>|#"
        if task := self._boxed(number, text):
            self._add(task)
            self._items.append(task)
        elif is_wrapped and not re.match(r"\*\*|---|[\w ]{1,25}: ", text):
            self._items[-1].text += f" {text}"
            return
        elif owner := self._owner():
            owner.body.append(line if text.strip("-") else "")
        elif text:
            self.found.prose.append((number, text))
        self._continues = bool(task)

    def _owner(self) -> Task | None:
        if self._items:
            return self._items[-1]
        return next((task for *_, task in reversed(self._headings) if task), None)

    def _add(self, task: Task) -> None:
        task.parent = self._owner()
        self.found.tasks.append(task)

    def _boxed(self, number: int, text: str) -> Task | None:
        if not (boxed := _BOXED.fullmatch(text)):
            return None
        mark = (boxed[1] or boxed[3] or "").strip(" \ufe0f☐⬜")
        box = OPEN if not mark else TICKED if mark in _TICKS else f"[{mark}]"
        task = self._task(number, box, boxed[4], bool(boxed[2]))
        # A plain list may start its items with "[P]", "[1]" or an emoji.
        is_doubtful = (mark.isalnum() and box != TICKED) or boxed[3] in ("✅", "⬜")
        is_known = task.id and any(task.id == each.id for each in self.found.tasks[:1000])
        return None if is_doubtful and (is_known or not task.id) else task

    def _task(self, number: int, box: str, text: str, is_optional: bool) -> Task:
        if text.startswith("~~") and text.count("~~") > 1:
            box, text = box if box == TICKED else "struck out", text.replace("~~", "", 2)
        own_id, labels = "", list[str]()
        while True:
            if not own_id and (named := _ID.match(text)):
                own_id, text = named[1] or named[2] or named[3], text[named.end() :]
            elif label := _LABEL.match(text):
                labels += re.split(r" *[,/+] *", label[1])
                text = text[label.end() :]
            else:
                break
        if text.count("**") % 2:  # the bold began before the id
            text = text.replace("**", "", 1)
        headings = tuple((line, name) for _, line, name, _ in self._headings)
        return Task(number, box, own_id, text.strip(), labels, is_optional, headings)


def _keep_a_lone_number(tasks: list[Task]) -> None:
    """Give back to its text the only number in a list, as in "1.5 GB is the limit"."""
    numbered = [task for task in tasks if task.id]
    if len(numbered) == 1 and re.fullmatch(r"\d+\.[\d.]+", numbered[0].id):
        numbered[0].text, numbered[0].id = f"{numbered[0].id} {numbered[0].text}", ""


def _nest_by_number(tasks: list[Task]) -> None:
    """Put 2.1 under 2 where it is not indented, as Kiro often writes it."""
    latest: dict[str, Task] = {}
    for task in tasks:
        if "." in task.id and (above := latest.get(task.id.rpartition(".")[0])):
            task.parent = task.parent if task.parent and task.parent.line > above.line else above
        latest[task.id] = task
