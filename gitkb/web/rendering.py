"""Turning values into HTML. Text from the store or the code reaches a page only as text."""

import functools
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import pygments
from jinja2.filters import do_truncate
from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from gitkb.api import agents, cards, constants, queue
from gitkb.text import counted, is_included, printable, short_id, times
from gitkb.text.outline import outline
from gitkb.web import diffs, prose
from gitkb.web.chart import chart
from gitkb.web.modes import MODES
from gitkb.web.wording import without_flags

_COLOURS = (
    (Token.Comment, "c"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.String, "s"),
    (Token.Number, "n"),
    (Token.Name.Function, "f"),
    (Token.Name.Class, "f"),
    (Token.Name.Tag, "f"),
    (Token.Name.Decorator, "n"),
    (Token.Name.Builtin, "n"),
)
_AGES = ((86400, "d"), (3600, "h"), (60, "min"))
_DATED_AFTER = 30 * 86400


@functools.lru_cache(maxsize=512)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


@functools.cache
def _colour(kind: Any) -> str:
    return next((colour for family, colour in _COLOURS if kind in family), "")


@functools.lru_cache(maxsize=256)
def _coloured(name: str, text: str) -> list[Markup]:
    lexer, lines = _lexer(name), [""]
    for kind, value in pygments.lex(text + "\n", lexer) if lexer else [(Token.Text, text)]:
        colour = _colour(kind)
        for number, part in enumerate(value.split("\n")):
            if number:
                lines.append("")
            safe = str(escape(part))
            lines[-1] += f'<b class="{colour}">{safe}</b>' if colour and part else safe
    return [Markup(line) for line in lines]


def highlighted(file: Mapping[str, Any]) -> Iterator[tuple[Mapping[str, Any], Markup]]:
    """Colour a diff's lines. Each side is read whole, for strings that span lines."""
    name = os.path.basename(file["path"])

    def side(number: str) -> Iterator[Markup]:
        # Control characters and direction overrides are spelled out: they can disguise code.
        lines = (printable(x["text"].removesuffix("\r")) for x in file["lines"] if x[number])
        return iter(_coloured(name, "\n".join(lines)))

    old, new = side("old"), side("new")
    for line in file["lines"]:
        before, after = (next(old) if line["old"] else None), (next(new) if line["new"] else None)
        yield line, after or before or escape(printable(line["text"].removesuffix("\r")))


def marked(text: str, spans: Sequence[tuple[int, int]]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        parts += [escape(text[done:start]), Markup("<mark>%s</mark>") % text[start:end]]
        done = end
    return Markup().join([*parts, text[done:]])


def ago(stamp: object) -> Markup:
    if not (isinstance(stamp, str) and (then := times.seconds(stamp))):
        return Markup("never" if stamp is None else "undated")
    age = time.time() - then
    span = next((f"{abs(age) // size:.0f} {unit}" for size, unit in _AGES if abs(age) >= size), "")
    words = "just now" if not span else f"{span} ago" if age > 0 else f"in {span}"
    if abs(age) > _DATED_AFTER:
        # An imported day is stored as its midnight in UTC, and is that day everywhere.
        words = (stamp if stamp.endswith("T00:00:00Z") else times.local(stamp))[:10]
    return _time(stamp, words)


@functools.lru_cache(maxsize=2000)  # a page with hundreds of comments is redrawn at every change
def _time(stamp: str, words: str) -> Markup:
    return Markup('<time datetime="%s" title="%s">%s</time>') % (stamp, times.local(stamp), words)


def byline(record: Mapping[str, Any]) -> Markup:
    """Say who wrote a record, and when. A page can have hundreds, for which a macro is too slow."""
    who = _person(record.get("author")) or "Imported"
    if session := record.get("session"):
        who += f" (agent {do_truncate(_ENVIRONMENT, session, 24, True, '…')})"
    is_dated = record.get("source_id") and record.get("date")
    when = f"{record['date']}T00:00:00Z" if is_dated else record.get("created")
    return Markup(f"{escape(who)} · {ago(when)}") if when else escape(who)


def _person(author: object) -> str:
    return str(author or "").partition(" <")[0]


def day(stamp: object) -> str:
    """Return the local date of a stored time, or nothing if it is not one."""
    return times.local(stamp)[:10] if isinstance(stamp, str) and times.seconds(stamp) else ""


def threaded(notes: Sequence[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
    """Group comments, so that each reply follows the one that started its thread."""
    groups: dict[str, list[Mapping[str, Any]]] = {}
    for note in notes:
        thread = str(note.get("thread"))
        groups.setdefault(thread if thread in groups else note["id"], []).append(note)
    return list(groups.values())


@jinja2.pass_context
def _here(context: jinja2.runtime.Context, **changes: object) -> str:
    """Return this page's address with some parameters changed; None drops one."""
    return "?" + urlencode(
        {k: v for k, v in (context["query"] | changes).items() if v}, errors="replace"
    )


_DICT_ATTRIBUTES = frozenset(dir(dict))


class _Environment(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Read a view's field at once. Jinja would first try an attribute, and catch the error."""
        if type(obj) is dict and attribute in obj and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute]
        return super().getattr(obj, attribute)


_ENVIRONMENT = _Environment(
    loader=jinja2.PackageLoader("gitkb.web"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)
_ENVIRONMENT.filters |= {
    "ago": ago,
    "byline": byline,
    "day": day,
    "chart": chart,
    "plain": outline,
    "counted": counted,
    "condensed": queue.condensed,
    "highlighted": highlighted,
    "markdown": prose.markdown,
    "gist": prose.gist,
    "front_matter": prose.front_matter,
    "compared": diffs.compared,
    "patch_lines": diffs.lines_of,
    "without_flags": without_flags,
    "marked": marked,
    "threaded": threaded,
    "printable": lambda text: printable(str(text or "")),
    "short": lambda name: short_id(str(name or "")),
    "person": _person,
    "label": lambda word: str(word or "").replace("-", " ").replace("_", " ").capitalize(),
    "segment": lambda text: quote(str(text), safe=":", errors="replace"),
}
_ENVIRONMENT.tests["included"] = is_included
_ENVIRONMENT.tests["safe_link"] = prose.is_safe_link
_ENVIRONMENT.globals |= {
    "here": _here,
    "MODES": MODES,
    "PRIORITIES": cards.PRIORITIES,
    "RISKS": cards.RISKS,
    "STATUSES": cards.STATUSES,
    "ENTRY_KINDS": constants.ENTRY_KINDS,
    "ZONES": constants.ZONES,
    "SECTIONS": constants.SECTIONS,
    "SESSION_STATUSES": constants.SESSION_STATUSES,
    "HARNESSES": agents.HARNESSES,
}


def page(name: str, **values: Any) -> str:
    is_workspace = name == "record" and values["data"]["kind"] == "workspace"
    template = _ENVIRONMENT.get_template(f"{'workspace' if is_workspace else name}.html")
    return template.render(page=name, **values)
