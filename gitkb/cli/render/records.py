"""Any record, its history and its conflicts."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gitkb.cli.output import Line, Span, block, labelled, table
from gitkb.knowledge.entries import SECTIONS
from gitkb.store.records import EXISTENCE, SHORT_ID
from gitkb.text import counted, first_line, times

View = dict[str, Any]
_BY_SLUG = ("workspace", "area", "session")
_BODY = ("text", "description", "objective", "summary")
_NOT_DETAILS = {
    *("id", "kind", "title", "name", "alias", "number", "store", "conflicts", "deleted", "slug"),
    *("author", "session", "created", "updated", "archived", "project", "events", "clone", "after"),
    *(
        "proposed_status",
        "approved_plan",
        "rank",
        "stale",
        "staleness",
        "verified",
        "verified_by",
        "chain",
        "comments",
    ),
}


def short(view: View, key: str = "id") -> str:
    return str(view[key] if view["kind"] in _BY_SLUG else view[key][:SHORT_ID])


def title(view: View, width: int = 90) -> str:
    texts = (
        view.get(field)
        for field in ("title", "name", "text", "reason", "path")
        if view["kind"] != "document" or field == "path"
    )
    return next((first_line(text, width) for text in texts if text and isinstance(text, str)), "")


def marks(view: View) -> str:
    """What a reader must know before relying on a record."""
    found = [view["store"]] if view["store"] != "project" else []
    if view.get("status") in (
        "proposed",
        "rejected",
        "deprecated",
        "superseded",
        "archived",
        "pending",
    ):
        found.append(view["status"])
    found += ["archived"] * (view.get("zone") == "archive") + ["stale"] * (
        view.get("stale") is True
    )
    found += ["deleted"] * view["deleted"] + ["conflict"] * bool(view["conflicts"])
    return "".join(f" [{mark}]" for mark in found)


def heading(view: View) -> list[str | Span]:
    alias = f" {view['alias']}" if view.get("alias") else ""
    named = f": {title(view)}" if title(view) not in ("", short(view)) else ""
    return [
        f"{view['kind']} ",
        Span(short(view) + alias, "yellow"),
        named,
        Span(marks(view), "cyan"),
    ]


def outcome(verb: str, view: View) -> Line:
    return [f"{verb} ", *heading({**view, "deleted": False})]


def existing(matches: Sequence[tuple[str, int]]) -> Iterator[Line]:
    """The places that break a new rule already."""
    verb = "matches" if len(matches) == 1 else "match"
    yield f"  {counted(len(matches), 'existing place')} {verb}; only new ones are blocked"
    yield from (f"    {path}:{line}" for path, line in matches[:5])


def shown_value(value: Any, width: int | None = None) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return first_line(" ".join(text.split()), width) if width else text


def by_whom(view: View, when: str) -> str:
    agent = f" (agent {view['session']})" if view.get("session") else ""
    return f"{times.local(view[when])} by {view['author'] or 'an import'}{agent}"


def details(view: View, leave_out: Iterable[str] = ()) -> Iterator[Line]:
    hidden = {*_NOT_DETAILS, *leave_out}
    for field, value in view.items():
        if field in hidden or value in (None, "", [], False):
            continue
        if field in ("state", "links") and isinstance(value, dict):
            yield from details(value)
        elif field == "lease" and isinstance(value, dict):
            until = f" until {times.local(value['expires'])}" * (value["status"] != "ready")
            yield from labelled("leased by", value["holder"] + until)
        elif field in ("verified_at", "expires", "until") and isinstance(value, str):
            who = f" by {view.get('verified_by')}" * (field == "verified_at")
            yield from labelled(field.removesuffix("_at"), times.local(value) + who)
        elif field == "stale_reasons":
            yield from labelled("stale", shown_value(value))
        elif field == "criteria" and isinstance(value, list):
            yield from labelled(field, "\n".join(f"- {item}" for item in value))
        else:
            yield from labelled(field.replace("_", " "), shown_value(value))


def body(view: View, indent: str = "") -> Iterator[Line]:
    """A record's prose, where there is more of it than its heading shows."""
    sections = {name: view[field] for field, name in SECTIONS.items() if view.get(field)}
    if view["kind"] == "decision" and list(sections) != ["Decision"]:
        for name, text in sections.items():
            yield Span(indent + name, "bold")
            yield from block(text, indent + "  ")
        return
    text = next((view[field] for field in _BODY if isinstance(view.get(field), str)), "")
    yield from block(text, indent) if text not in ("", title(view)) else ()
    if view["kind"] == "flow":
        yield from (f"{indent}{number}. {step}" for number, step in enumerate(view["steps"], 1))
    if view["kind"] == "gotcha" and view["resolution"]:
        yield from block(f"Resolution: {view['resolution']}", indent)


def _chain(view: View) -> Iterator[Line]:
    chain = view["chain"] if view["kind"] == "decision" else []
    steps = (
        f"{each['alias'] or each['id'][:SHORT_ID]} {each['title']} [{each['status']}]"
        + " (this one)" * (each["id"] == view["id"])
        for each in chain
    )
    return labelled("chain", "\n".join(steps)) if len(chain) > 1 else iter(())


def record(view: View, linked: Sequence[View] = ()) -> Iterator[Line]:
    shown_below = [*_BODY, *SECTIONS, "steps", "resolution", "supersedes", "superseded_by", "links"]
    yield heading(view)
    yield from details(view, [*shown_below, *["zone"] * (view.get("zone") == "active")])
    if linked:
        yield from labelled(
            "links", "\n".join(f"{x['kind']} {short(x)}: {title(x)}" for x in linked)
        )
    yield from _chain(view)
    if view["created"] or view["author"]:
        yield from labelled("created", by_whom(view, "created"))
    if view["updated"] != view["created"]:
        yield from labelled("updated", times.local(view["updated"]))
    if view["conflicts"]:
        yield from labelled("conflict", f"{', '.join(view['conflicts'])}; see 'git kb conflicts'")
    if prose := list(body(view)):
        yield ""
        yield from prose
    for comment in view["comments"] if view["kind"] == "card" and "comments" in view else ():
        yield from ("", Span(f"comment {short(comment)}, {by_whom(comment, 'created')}", "dim"))
        yield from block(str(comment.get("text")), "  ")


def listing(views: Sequence[View], indent: str = "") -> Iterator[Line]:
    rows = (
        (
            Span(short(view), "yellow"),
            view.get("alias") or view["kind"],
            Span(shown_value(view.get("area") or ""), "cyan"),
            title(view) + marks(view),
        )
        for view in views
    )
    return table(rows, indent)


def _changes(event: View) -> Iterator[Line]:
    for field, value in event["set"].items():
        if (
            field not in ("clone", "after", "project", "events", "slug", "anchor")
            and value is not None
        ):
            yield f"    {field}: {shown_value(value, 90)}"
    for field in event["unset"]:
        yield f"    {field} cleared"
    for sign, part in (("+", event["add"]), ("-", event["remove"])):
        for field, items in part.items():
            yield f"    {field}: {' '.join(sign + item for item in items)}"


def log(events: Sequence[View]) -> Iterator[Line]:
    for event in events:
        what = f" {event['action']} {event['kind']} {short(event, 'record')}"
        where = " [personal]" if event["store"] == "personal" else ""
        yield [
            Span(event["id"][:SHORT_ID], "yellow"),
            what,
            Span(f"  {by_whom(event, 'time')}{where}", "dim"),
        ]
        yield from _changes(event)


def conflicts(found: Sequence[View]) -> Iterator[Line]:
    for conflict in found:
        yield [f"{conflict['kind']} ", Span(short(conflict), "yellow"), f": {conflict['title']}"]
        if conflict["field"] == EXISTENCE:
            yield "  it was deleted while someone else edited it"
        else:
            yield from _side(f"{conflict['field']} is now", conflict["value"])
        for loser in conflict["losers"]:
            label = f"event {loser['event'][:SHORT_ID]}, {by_whom(loser, 'time')},"
            if conflict["field"] == EXISTENCE:
                yield f"  {label} keeps it"
            else:
                yield from _side(f"{label} had", loser["value"])


def _side(label: str, value: Any) -> Iterator[Line]:
    yield Span(f"  {label}:", "dim")
    yield from block("(cleared)" if value is None else shown_value(value), "    ")
