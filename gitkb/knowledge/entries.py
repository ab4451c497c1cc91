"""Entries: facts, decisions, gotchas, patterns, links and flows."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitkb.errors import BadInput, Refused
from gitkb.store import Change, Record, Store, random_id
from gitkb.store.events import EventName
from gitkb.store.fold import changed
from gitkb.store.kinds import Field, Kind, as_glob, as_slug, as_text, one_of, reference

STATUSES = ("proposed", "accepted", "rejected", "deprecated", "superseded")

_COMMON = (
    Field("tags", many=True),
    Field("files", as_glob, many=True),
    Field("source"),
    Field("status", one_of("status", STATUSES)),
)
_NOTE = (Field("text", as_text, required=True), Field("area", as_slug, required=True), *_COMMON)


def _guard_decision(store: Store, before: Record | None, change: Change) -> None:
    if change.action == "number":
        return
    after = changed(before, change)
    if after.fields.get("rule") and not after.items("files") and not change.origin:
        raise BadInput(
            "a decision with a rule needs its files", "give --files, or --unset rule too"
        )
    if before and status(before) != "proposed":
        store.actor.require_person(f"change a decision that is {status(before)}")
    elif change.set.get("status", before and "proposed") != "proposed":
        store.actor.require_person("accept a decision")


DECISION = Kind(
    "decision",
    (
        Field("title", required=True),
        Field("text", as_text),
        Field("area", as_slug),
        *_COMMON,
        Field("supersedes", reference("decision"), many=True),
        Field("rule", structured=True),
    ),
    guard=_guard_decision,
)
KINDS = {
    kind.name: kind
    for kind in (
        Kind("fact", _NOTE),
        DECISION,
        Kind("gotcha", _NOTE),
        Kind("pattern", _NOTE),
        Kind("link", _NOTE),
        Kind("flow", _NOTE),
    )
}


def status(entry: Record) -> str:
    return entry.text("status") or "accepted"


def is_in_force(entry: Record) -> bool:
    return not entry.deleted and status(entry) == "accepted"


def reason(decision: Record) -> str:
    """A decision's text without its headings."""
    return " ".join(line for line in decision.text("text").split("\n") if line[:1] != "#").strip()


def supersessions(store: Store, before: Record | None, change: Change) -> list[Change]:
    """What a change does to the decisions that it replaces; a proposal does nothing yet."""
    after = changed(before, change)
    if after.kind != DECISION.name or not is_in_force(after):
        return []
    done = before.items("supersedes") if before and is_in_force(before) else []
    changes = []
    for old in store.select(id=[each for each in after.items("supersedes") if each not in done]):
        if old.id == after.id or status(old) == "superseded":
            successor = store.get(old.text("superseded_by"))
            raise Refused(
                f"{store.alias(old)} is already superseded, or is this decision itself",
                f"supersede {store.alias(successor)} instead" if successor else "name another",
            )
        changes.append(old.change("supersede", {"status": "superseded", "superseded_by": after.id}))
    return changes


def creation(store: Store, kind: str, record_id: str, values: Mapping[str, Any]) -> Change:
    if kind == DECISION.name and not values.get("title"):
        title, _, rest = (values.get("text") or "").strip().partition("\n")
        values = {**values, "title": title.lstrip("# "), "text": rest}
    if kind == DECISION.name and not values.get("status"):
        values = {**values, "status": "proposed" if store.actor.is_agent else "accepted"}
    return KINDS[kind].creation(store, record_id, values)


def add(store: Store, kind: str, values: Mapping[str, Any]) -> Record:
    change = creation(store, kind, random_id(), values)

    def plan() -> list[Change]:
        if kind != DECISION.name:
            return [change]
        numbered = change._replace(set={**change.set, "number": store.highest_number(kind) + 1})
        return [numbered, *supersessions(store, None, change)]

    store.write(plan)
    return store.require(change.record)


def numbering(store: Store, changes: Sequence[Change]) -> list[Change]:
    """Numbers for new decisions that an import brings without one."""
    decisions = [change for change in changes if change.kind == DECISION.name]
    given = [number for c in decisions if type(number := c.set.get("number")) is int]
    known = store.many([change.record for change in decisions])
    wanting = [c for c in decisions if c.record not in known and "number" not in c.set]
    first = max([store.highest_number(DECISION.name), *given]) + 1
    return [Change(c.kind, c.record, "number", {"number": n}) for n, c in enumerate(wanting, first)]


def settle_numbers(store: Store, unpublished: Sequence[EventName]) -> None:
    """A number is provisional until published: one that the remote gave away meanwhile moves on."""
    pending = {name.id: name.record for name in unpublished if name.kind == DECISION.name}
    if not pending:
        return
    published = {
        record_id: [e.set["number"] for e in events if e.set.get("number") and e.id not in pending]
        for record_id, events in store.histories(set(pending.values())).items()
    }
    highest, changes, kept = store.highest_number(DECISION.name), [], set()
    for decision in store.select(id=list(published)):
        number = decision.number("number")
        if number is None:
            continue
        if published[decision.id]:
            if "number" in decision.conflicts:  # two clones numbered one imported decision
                changes.append(decision.change("number", {"number": published[decision.id][-1]}))
            continue
        holders = store.select([DECISION.name], number=number, deleted=None)
        if number in kept or any(published.get(other.id, True) for other in holders):
            highest += 1
            changes.append(decision.change("number", {"number": highest}))
        kept.add(number)
    store.write(changes, "number")


def decisions_covering(store: Store, paths: Sequence[str]) -> list[tuple[Record, dict[str, str]]]:
    found = store.covering(paths, [DECISION.name])
    return [(record, matched) for record, matched in found if is_in_force(record)]
