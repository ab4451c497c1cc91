"""Records as programs see them: the JSON that every front end returns."""

import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from gitkb.cards import holders, planning
from gitkb.cards.records import CardRecord, LeaseRecord
from gitkb.context.staleness import Staleness
from gitkb.knowledge import entries
from gitkb.knowledge.records import EntryRecord
from gitkb.project import staleness
from gitkb.project.kb import Kb
from gitkb.store import Record, Store
from gitkb.store.events import Event
from gitkb.store.kinds import View
from gitkb.store.records import EXISTENCE
from gitkb.work.records import WorkspaceRecord

if TYPE_CHECKING:
    from gitkb.context.places import Place
    from gitkb.knowledge.citations import Citation

__all__ = ["View", "Views", "of_conflicts", "of_events"]


class Views:
    """Builds views for one command, looking up what many records share only once."""

    def __init__(self, kb: Kb) -> None:
        self._kb = kb
        self._code = kb.code_if_any
        self._staleness: dict[str, Staleness | None] = {}
        self._citations: dict[str, list[View]] = {}
        self._leases: dict[tuple[Store, str], LeaseRecord | None] = {}  # each is used once
        self._progress: dict[Store, dict[str, View]] = {}

    def _measure(self, pairs: Iterable[tuple[Store, Record]]) -> None:
        """Work out the entries' staleness, except for those that are retired or pending."""
        new = [
            (s, r) for s, r in pairs if isinstance(r, EntryRecord) and r.id not in self._staleness
        ]
        statuses = self._kb.statuses
        holding_now = [
            record
            for store, record in new
            if statuses.status(store, record) not in entries.RETIRED
            and not statuses.is_pending(store, record)
        ]
        if new:
            self._staleness |= dict.fromkeys(r.id for _, r in new)
            self._staleness |= staleness.of(self._kb, holding_now)
        anchored = [record for _, record in new if record.anchor is not None]
        if anchored and self._code:
            for entry_id, now in self._kb.citations.at_head(anchored).items():
                self._citations[entry_id] = [_of_citation(*pair) for pair in now]

    def of_pairs(self, pairs: Sequence[tuple[Store, Record]]) -> list[View]:
        self._measure(pairs)
        for store in {store for store, record in pairs if isinstance(record, CardRecord)}:
            cards = [
                record.id
                for its, record in pairs
                if its is store and isinstance(record, CardRecord)
            ]
            leases = holders.by_card(store, cards)
            self._leases |= {(store, card): leases.get(card) for card in cards}
            if len(cards) > 1:
                self._progress[store] = planning.progress(store)
        return [self.of(*pair) for pair in pairs]

    @functools.cached_property
    def _worktrees(self) -> dict[str, str]:
        from gitkb.git import worktrees  # only a lease's view needs it

        return worktrees.by_branch(self._code) if self._code else {}

    def of_all(self, store: Store, records: Iterable[Record]) -> list[View]:
        return self.of_pairs([(store, record) for record in records])

    def of_documents(self, store: Store, records: Iterable[Record]) -> list[View]:
        """Return the JSON of documents without their text."""
        return [
            {k: v for k, v in view.items() if k != "text"} for view in self.of_all(store, records)
        ]

    def of(self, store: Store, record: Record) -> View:
        """Return the JSON that its kind gives a record, with the fields that all records have."""
        view = store.schema.kind_of(record).view(store, record, self)
        updated = view.pop("updated") if isinstance(record, WorkspaceRecord) else record.updated
        if not isinstance(record, EntryRecord):  # a decision's are checked when it is shown alone
            view |= self._kb.signing.view(store, record)
        return view | {
            "author": record.author,
            "session": record.session,
            "created": record.created,
            "updated": updated,
            "store": store.label,
            "deleted": record.deleted,
            "conflicts": sorted(record.conflicts),
        }

    # The kinds' own views call these.

    def status_of(self, store: Store, entry: EntryRecord) -> str:
        return self._kb.statuses.status(store, entry)

    def staleness_of(self, store: Store, entry: EntryRecord) -> View | None:
        self._measure([(store, entry)])
        stale = self._staleness[entry.id]
        return stale._asdict() if stale else None

    def citations_of(self, store: Store, entry: EntryRecord) -> list[View]:
        self._measure([(store, entry)])
        return self._citations.get(entry.id, [])

    def lease_of(self, store: Store, card: CardRecord) -> LeaseRecord | None:
        key = (store, card.id)
        return self._leases.pop(key) if key in self._leases else holders.current(store, card.id)

    def progress_of(self, store: Store, card: CardRecord) -> View | None:
        counted = self._progress.get(store)
        return (planning.progress(store, card.id) if counted is None else counted).get(card.id)

    def worktree_of(self, branch: str) -> str | None:
        return self._worktrees.get(branch)


def _of_citation(citation: "Citation", place: "Place | None") -> View:
    """Return a citation's JSON, which says where its code is now, or else where it was."""
    is_awaited = citation.committed is not None and not (place and place.is_intact)
    where = place if place and not is_awaited else citation
    return {
        "label": where.label,
        "path": where.path,
        "symbol": where.symbol or None,
        "start": where.first,
        "end": where.last,
        "automatic": citation.automatic,
    }


def of_events(store: Store, events: list[Event]) -> list[View]:
    """Return the JSON of events, as `log` prints it."""
    from gitkb.store.fold import is_proposal, void_events  # most reads never need it

    records = store.many({event.record for event in events})
    by_agents = {event.record for event in events if event.session or is_proposal(event)}
    pasts = store.histories(by_agents) if by_agents else {}
    void = {name for past in pasts.values() for name in void_events(past)}
    return [
        {
            "id": event.id,
            "kind": event.kind,
            "record": records[event.record].slug or event.record,
            "title": records[event.record].headline,
            "action": event.action,
            "author": event.author,
            "session": event.session,
            "time": event.time,
            "clock": event.clock,
            "set": dict(event.set),
            "unset": list(event.unset),
            "add": dict(event.add),
            "remove": dict(event.remove),
            "void": event.id in void,
            "store": store.label,
        }
        for event in events
    ]


def of_conflicts(store: Store) -> list[View]:
    return [
        {
            "id": record.slug or record.id,
            "kind": record.kind,
            "title": record.headline,
            "field": field,
            "value": record.deleted if field == EXISTENCE else record.fields.get(field),
            "losers": [loser._asdict() for loser in losers],
            "store": store.label,
        }
        for record in store.select(conflicted=1, deleted=None)
        for field, losers in record.conflicts.items()
        if field == EXISTENCE or not record.deleted
    ]


def of_new_conflicts(store: Store, before: Record | None, after: Record) -> list[View]:
    """List what a write could not merge with another that landed meanwhile."""
    fields = after.conflicts.keys() - (before.conflicts if before else ())
    found = of_conflicts(store) if fields else []
    name = after.slug or after.id
    return [each for each in found if each["id"] == name and each["field"] in fields]
