"""Cards and comments as kinds of record: their fields, their status, and when a card is ready."""

import functools
from collections.abc import Sequence

from gitkb.cards import holders, states
from gitkb.cards.records import (
    PRIORITIES,
    RISKS,
    CardRecord,
    CommentRecord,
    LeaseRecord,
    TurnRecord,
)
from gitkb.errors import BadInput
from gitkb.store import Change, Store, random_id, reference
from gitkb.store.kinds import (
    Field,
    Kind,
    View,
    as_glob,
    as_slug,
    as_text,
    one_of,
    stored_view,
)
from gitkb.text import times
from gitkb.work.workspaces import as_workspace

STATUSES = ("backlog", "planned", "in-progress", "blocked", "in-review", "complete", "dropped")
_FROM_LEASE = {states.READY: "in-review", states.BLOCKED: "blocked"}


def _as_priority(store: Store, value: str) -> str:
    """Read a priority: a word, or 0 to 4 with or without a P, 0 being the most urgent."""
    digit = value.strip().lower().removeprefix("p")
    if digit in ("0", "1", "2", "3", "4"):
        return PRIORITIES[int(digit)]
    return str(one_of("priority", PRIORITIES)(store, value))


def _as_deferral(store: Store, value: str) -> str:
    """Read the time until which a card is deferred. A date means the start of that day, here."""
    try:
        return times.parse(value, end_of_day=False)
    except BadInput as error:
        raise BadInput(error.message, "write it as 2026-03-31 or 2026-03-31T14:00") from None


def progress(store: Store, card_id: str | None = None) -> dict[str, View]:
    """Count the children of one card, or of every parent, without reading them."""
    where, values = store.where({"kind": "card", "deleted": False, "parent": card_id})
    counts = f"""SELECT parent, count(*), sum(status IS 'complete') FROM records
        INDEXED BY records_by_parent WHERE parent IS NOT NULL
        AND {where} AND coalesce(status, '') NOT IN ('dropped', 'proposed', 'rejected')
        GROUP BY parent"""
    rows = store.rows(counts, values)
    return {parent: {"done": done, "total": total} for parent, total, done in rows}


def is_ready(status: str, *, needs_approval: bool, is_waiting: bool) -> bool:
    """Tell whether a card can be taken: it is planned, and waits for no person, card or date."""
    return status == "planned" and not (needs_approval or is_waiting)


def ready(store: Store, workspace: str | None = None) -> list[CardRecord]:
    """List the cards that are ready, in the order in which to take them."""
    from gitkb.cards.dependencies import Waits  # a plain list of cards does not need it

    cards, leases, now = store.select(CardRecord), holders.by_card(store), store.now()
    waits = Waits.among({card.id: card for card in cards})
    found = [
        card
        for card in cards
        if workspace in (None, card.workspace)
        and is_ready(
            status(card, leases.get(card.id), now),
            needs_approval=card.needs_approval,
            is_waiting=not card.is_closed and waits.is_waiting(card, now),
        )
    ]
    return sorted(found, key=lambda card: card.order)


def worker(store: Store, card: CardRecord) -> str | None:
    """Name the person or session whose work the card's status follows, if there is one."""
    if card.is_external:
        return card.worker or "someone"
    lease = None if card.is_closed else holders.current(store, card.id)
    return lease.session or lease.author if lease and lease.is_open else None


def status(card: CardRecord, lease: LeaseRecord | None, now: float) -> str:
    """Return a card's status as shown, which follows its lease while it has one."""
    own = card.status or "planned"
    if card.escalation and not card.is_closed:
        return "blocked"
    if lease is None or card.is_closed or not lease.is_open:
        return own
    if lease.has_expired(now):
        return "blocked"
    return _FROM_LEASE.get(lease.state, "in-progress")


def _guard(store: Store, before: CardRecord | None, change: Change) -> None:
    from gitkb.cards import guards  # every command loads this module, and few write a card

    guards.check(store, before, change)


def _view(store: Store, card: CardRecord, lookups: holders.CardLookups) -> View:
    lease = lookups.lease_of(store, card)
    return (
        stored_view(store, card, lookups)
        | CARD.declared_view(card)
        | {
            "landed": card.landed or None,
            "branch": card.branch or None,
            "approved_by": card.approved_by if card.is_approved else None,
            "priority": PRIORITIES[card.urgency],
            "risk": card.risk_level,
            "status": status(card, lease, store.now()),
            "progress": lookups.progress_of(store, card),
            "lease": lookups.of(store, lease) if lease and lease.is_open else None,
        }
    )


CARD = Kind(
    "card",
    CardRecord,
    (
        Field(CardRecord.title, required=True),
        Field(CardRecord.description, as_text),
        Field(CardRecord.criteria),
        Field(CardRecord.priority, _as_priority),
        Field(CardRecord.risk, one_of("risk", RISKS)),
        Field(CardRecord.type, as_slug),
        Field(CardRecord.tags),
        Field(CardRecord.assignee),
        Field(CardRecord.workspace, as_workspace),
        Field(CardRecord.parent, reference("card")),
        Field(CardRecord.needs, reference("card")),
        Field(CardRecord.defer, _as_deferral),
        Field(CardRecord.files, as_glob),
        Field(CardRecord.exclude, as_glob),
        Field(CardRecord.status, one_of("status", STATUSES)),
    ),
    body="description",
    guard=_guard,
    view=_view,
    listing="card list",
)


def _guard_comment(store: Store, before: CommentRecord | None, change: Change) -> None:
    from gitkb.cards import guards

    guards.check_comment(store, before, change)


def _comment_view(store: Store, comment: CommentRecord, lookups: object) -> View:
    """Leave out the fields that serve only to find a thread's line again."""
    view = stored_view(store, comment, lookups)
    return {name: view[name] for name in view if name not in ("around", "position", "copies")}


COMMENT = Kind(
    "comment",
    CommentRecord,
    (Field(CommentRecord.text, as_text, required=True),),
    body="text",
    guard=_guard_comment,
    view=_comment_view,
    listing="card show CARD",
)


TURN = Kind("turn", TurnRecord)


def comments(store: Store, card_id: str) -> Sequence[CommentRecord]:
    """List a card's comments, the oldest first."""
    return _comments(store, card_id, *store.tips)


@functools.lru_cache(maxsize=32)
def _comments(store: Store, card_id: str, *tips: str | None) -> Sequence[CommentRecord]:
    """Read them once for each state of the store: a review asks often, and has hundreds."""
    return store.select(CommentRecord, card=card_id)


def latest_comments(store: Store, card_id: str, most: int) -> list[CommentRecord]:
    """List the last few comments on a card that are in no review thread."""
    return [each for each in comments(store, card_id) if not each.is_in_thread][-most:]


def commenting(store: Store, card: CardRecord, text: str) -> Change:
    """Return the change that adds a comment to a card."""
    change = COMMENT.creation(store, random_id(), {"text": text})
    return change._replace(set={**change.set, "card": card.id})
