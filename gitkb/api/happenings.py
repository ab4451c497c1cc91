"""What happened, in sentences: what landed, and what was decided, learnt or planned."""

from collections.abc import Collection, Iterator, Sequence

from gitkb.api.value import Value, View
from gitkb.cards.records import LAND, CardRecord
from gitkb.knowledge import entries
from gitkb.knowledge.records import DecisionRecord, EntryRecord
from gitkb.project.kb import Kb
from gitkb.sessions.questions import QuestionRecord
from gitkb.store import Record, Store, arrivals
from gitkb.store.events import Event
from gitkb.text import first_line, times

_KINDS = (*entries.KINDS, "card", "question")
_BATCH = 200  # records
_SAID = 200  # characters of a title or a text


class Happening(Value):
    """One thing that happened. Its `type` is landed, decided, learnt, answered or planned."""

    type: str
    sentence: str
    id: str
    time: str
    author: str | None
    session: str | None


def since(kb: Kb, when: str) -> list[Happening]:
    """Tell what happened since a date, a time or words such as '3 days ago', the oldest first."""
    start = times.parse_start(when)
    found = [each for store in kb.stores for each in after(kb, store, start)]
    return [Happening._of(each) for each in sorted(found, key=lambda each: each["time"])]


def latest(kb: Kb, when: str, most: int) -> list[Happening]:
    """Tell the last few things that happened since a time, the latest first."""
    start = times.parse_start(when)
    found = [each for store in kb.stores for each in after(kb, store, start, most)]
    found.sort(key=lambda each: each["time"])
    return [Happening._of(each) for each in found[::-1][:most]]


def after(kb: Kb, store: Store, start: str, enough: int | None = None) -> list[View]:
    """List what happened in a store from a time on. With `enough`, older things may be left out."""
    changed = store.updated_since(_KINDS, start)
    found: list[View] = []
    while changed:  # histories are slow to read, so those of the latest records come first
        size = max(enough, _BATCH) if enough else len(changed)
        changed, ids = changed[:-size], [record_id for _, record_id in changed[-size:]]
        batch = sorted(store.select(id=ids), key=lambda record: record.updated or "")
        found[:0] = [each for each in _told(kb, store, batch, None) if each["time"] >= start]
        unread = changed[-1][0] if changed else ""
        if enough and sum(each["time"] >= unread for each in found) >= enough:
            break
    return found


def arrived(kb: Kb, store: Store, tips: Sequence[str | None]) -> list[View] | None:
    """List what a store has learnt of since it had these tips, or None if they are gone."""
    names = arrivals.since(store, tips)
    if names is None:
        return None
    changed = store.select(id={name.record for name in names if name.kind in _KINDS})
    return list(_told(kb, store, changed, {name.id for name in names}))


def _told(
    kb: Kb, store: Store, records: Sequence[Record], among: Collection[str] | None
) -> Iterator[View]:
    histories = store.histories([record.id for record in records]) if records else {}
    found = []
    for record in records:
        # An import only repeats what happened elsewhere, and at another time.
        events = [each for each in histories[record.id] if each.revision is None and each.time]
        latest: dict[str, tuple[Event, str]] = {}
        for event in events:
            if deed := _deed(kb, store, record, event):
                latest[deed[0]] = event, deed[1]
        found += [(type_, record, *pair) for type_, pair in latest.items()]
    for type_, record, event, sentence in sorted(found, key=lambda each: each[2].clock):
        if among is None or event.id in among:
            yield {
                "type": type_,
                "sentence": sentence if sentence.endswith((".", "?", "!", "…")) else f"{sentence}.",
                "id": record.id,
                "time": event.time,
                "author": event.author,
                "session": event.session,
            }


def _deed(kb: Kb, store: Store, record: Record, event: Event) -> tuple[str, str] | None:
    """Return an event's type of happening and its sentence, unless it is minor or was undone."""
    status, is_new = event.set.get(Record.status.name), event.action == "create"
    # A proposal is news once it is accepted, which may be long after it was written.
    is_accepted = event.action == "accept"
    title = first_line(record.headline, _SAID)
    who = (event.author or "Someone").partition(" <")[0] + ("'s agent" if event.session else "")
    if isinstance(record, CardRecord):
        if status == record.status == "complete":
            if (
                event.action == LAND
            ):  # whoever noticed the merge wrote this, and may not have made it
                return "landed", f"Card {record.name} landed as {record.landed[:8]}: {title}"
            return "landed", f"{who} completed card {record.name}: {title}"
        is_planned = not record.is_closed and record.status not in ("proposed", "rejected")
        if is_planned and (is_new or is_accepted):
            return (
                "planned",
                f"{who} {'planned' if is_new else 'accepted'} card {record.name}: {title}",
            )
    elif isinstance(record, QuestionRecord) and event.set.get(QuestionRecord.answer.name):
        return "answered", f"{who} answered “{title}”: {first_line(record.answer, _SAID)}"
    elif isinstance(record, DecisionRecord):
        name = store.alias(record) or record.name
        if status == record.status == "rejected":
            return "decided", f"{who} rejected {name}: {title}"
        is_taken = status == "accepted" or (is_new and not status)
        if is_taken and kb.statuses.status(store, record) in ("accepted", "superseded"):
            return "decided", f"{who} {'decided' if is_new else 'accepted'} {name}: {title}"
    elif isinstance(record, EntryRecord) and (is_new or is_accepted):
        about = f" about {record.area}" if record.area else ""
        verb = "recorded" if is_new else "accepted"
        if kb.statuses.is_in_force(store, record):
            return "learnt", f"{who} {verb} {record.kind} {record.name}{about}: {title}"
    return None
