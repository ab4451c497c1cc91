"""Cards: pieces of work to do."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitkb.cards import holding
from gitkb.errors import Refused
from gitkb.store import Change, Record, Store, random_id
from gitkb.store.events import DELETE
from gitkb.store.kinds import Field, Kind, as_glob, as_slug, as_text, one_of, reference
from gitkb.work.workspaces import as_workspace

RISKS = ("low", "medium", "high", "critical")
PRIORITIES = ("critical", "high", "medium", "low", "lowest")
STATUSES = ("backlog", "planned", "in-progress", "blocked", "in-review", "complete", "dropped")
CLOSED = ("complete", "dropped")


def _as_priority(store: Store, value: str) -> str:
    """A word, or 0 to 4 with or without a P, 0 being the most urgent."""
    digit = value.strip().lower().removeprefix("p")
    if digit in ("0", "1", "2", "3", "4"):
        return PRIORITIES[int(digit)]
    return str(one_of("priority", PRIORITIES)(store, value))


def risk(card: Record) -> str:
    return card.text("risk") if card.text("risk") in RISKS else "medium"


def status(card: Record, lease: Record | None, now: float) -> str:
    """While a card is leased, its status follows the lease."""
    own = card.text("status") or "planned"
    if own in CLOSED or lease is None or not holding.is_open(lease):
        return own
    return "blocked" if holding.has_expired(lease, now) else "in-progress"


def _selects_no_more(globs: Sequence[str], others: Sequence[str]) -> bool:
    """Judged by their text alone: no new glob, no negation gone, and the order kept."""
    shared = [glob for glob in globs if glob in others]
    return (
        all(glob in others for glob in globs if glob[:1] != "!")
        and all(glob in globs for glob in others if glob[:1] == "!" and globs)
        and (
            shared == [glob for glob in others if glob in globs]
            or all(g[:1] != "!" for g in shared)
        )
    )


def _guard(store: Store, before: Record | None, change: Change) -> None:
    if before is None:
        return
    after = store.preview(before, change)
    if change.action == DELETE:
        lease = holding.current(store, before.id)
        if lease and holding.is_open(lease) and not holding.has_expired(lease, store.now()):
            raise Refused(
                f"card '{before.name}' is leased by {lease.author}",
                f"have them run 'git kb lease release {before.name}' first",
            )
    allowed, now_allowed = before.items("files") or ["**"], after.items("files") or ["**"]
    is_within = allowed == ["**"] or _selects_no_more(now_allowed, allowed)
    if not (is_within and _selects_no_more(before.items("exclude"), after.items("exclude"))):
        store.actor.require_person("widen a card's scope")
    if RISKS.index(risk(after)) < RISKS.index(risk(before)):
        store.actor.require_person("lower a card's risk")
    if after.text("status") == "complete" != before.text("status"):
        store.actor.require_person("complete a card")


CARD = Kind(
    "card",
    (
        Field("title", required=True),
        Field("description", as_text),
        Field("criteria", many=True),
        Field("priority", _as_priority),
        Field("risk", one_of("risk", RISKS)),
        Field("type", as_slug),
        Field("tags", many=True),
        Field("assignee"),
        Field("workspace", as_workspace),
        Field("parent", reference("card")),
        Field("needs", reference("card"), many=True),
        Field("files", as_glob, many=True),
        Field("exclude", as_glob, many=True),
        Field("status", one_of("status", STATUSES)),
    ),
    body="description",
    guard=_guard,
)


def create(store: Store, values: Mapping[str, Any]) -> Record:
    return store.put(CARD.creation(store, random_id(), values))
