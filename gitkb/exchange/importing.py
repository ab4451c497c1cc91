"""What every importer shares: one commit, the same ids in every clone, and no rolling back."""

from collections.abc import Iterable
from typing import NamedTuple

from gitkb import secrets
from gitkb.errors import Refused
from gitkb.knowledge import entries
from gitkb.store import Change, Record, Store
from gitkb.store.events import Event
from gitkb.store.store import secret_in

_MARKS = ("project", "lease", "card")  # from where a record was imported, not from the file


class Item(NamedTuple):
    line: int
    change: Change


class Problem(NamedTuple):
    line: int
    cause: str


class Imported(NamedTuple):
    created: int
    updated: int
    unchanged: int
    skipped: list[Problem]
    notes: list[Problem]


def run(store: Store, read: Iterable[Item | Problem], *, dry_run: bool = False) -> Imported:
    items: dict[str, Item] = {}
    skipped: list[Problem] = []
    notes: list[Problem] = []
    repeats = 0
    for entry in read:
        if isinstance(entry, Problem):
            skipped.append(entry)
            continue
        if found := secret_in(entry.change):
            notes.append(Problem(entry.line, f"masked a secret ({found})"))
            entry = entry._replace(
                change=entry.change._replace(set=secrets.mask_within(entry.change.set))
            )
        repeats += entry.change.record in items
        items[entry.change.record] = entry  # the last line about a record is the one that counts
    result = Imported(0, 0, 0, skipped, notes)

    def plan() -> list[Change]:
        nonlocal result
        known = store.many(items)
        histories = store.histories(known)
        changes, refused, updated = [], [], 0
        for line, change in items.values():
            before = known.get(change.record)
            revised = _revised(change, before, histories.get(change.record, ()))
            if before and not revised and not _agrees(before, change):
                notes.append(
                    Problem(
                        line,
                        f"{before.kind} {before.name} has changed since, and was kept as it is",
                    )
                )
            try:
                if revised:
                    store.rules.check(store, before, revised)
                    changes.append(revised)
                    updated += before is not None
            except Refused as error:
                refused.append(Problem(line, error.message))
        unchanged = len(items) + repeats - len(changes) - len(refused)
        result = Imported(
            len(changes) - updated, updated, unchanged, sorted(skipped + refused), notes
        )
        return [] if dry_run else [*changes, *entries.numbering(store, changes)]

    if dry_run:
        plan()
    else:
        store.write(plan)
    return result


def _agrees(record: Record, change: Change) -> bool:
    return not record.deleted and all(record.fields.get(k) == v for k, v in change.set.items())


def _revised(change: Change, before: Record | None, history: Iterable[Event]) -> Change | None:
    """The change, outranking earlier imports; None if it is one of them or older than they are."""
    assert change.origin
    if before is None:
        return change
    earlier = [event for event in history if event.revision is not None]
    contents = ({k: v for k, v in event.set.items() if k not in _MARKS} for event in earlier)
    if before.deleted or any(change.set == content for content in contents):
        return None
    latest = max((event.revision or 0 for event in earlier), default=-1)
    if 0 < change.origin.revision < latest:
        return None
    origin = change.origin._replace(revision=max(change.origin.revision, latest + 1))
    marks = {name: before.text(name) for name in _MARKS if before.text(name)}
    return change._replace(origin=origin, set={**change.set, **marks})
