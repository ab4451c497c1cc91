"""The events themselves, and whether the index says what they say."""

import contextlib
import itertools
import os
import sqlite3

from gitkb.errors import Failed
from gitkb.git.objects import diff_trees
from gitkb.setup.doctor.outcomes import Problem, Seen
from gitkb.store import Store, redactions, tables
from gitkb.store.events import PERSONAL, Damaged, Event, Incomplete
from gitkb.store.index import index_path
from gitkb.store.ingest import Ingest
from gitkb.store.loading import read_events
from gitkb.store.upstream import REF
from gitkb.text import counted

_SHOWN = 5
_UNREADABLE = Failed("the store cannot be read", "see the check of refs")
_COMPARED = (
    "SELECT id, kind, clock, deleted, conflicted, number, updated, {columns}, data FROM records"
    " ORDER BY id",
    "SELECT record, oid, path, sides, clock, problem FROM files ORDER BY 1, 2, 3",
    "SELECT id, prefix, globs, created FROM anchors JOIN records USING (row) ORDER BY 1, 2",
)


def events(store: Store) -> Seen:
    """Read every event. A damaged one stays for good and harms nothing, so it is only a note."""
    repo = store.repo
    tip = repo.commit_of(REF)
    if tip is None:
        raise _UNREADABLE
    files = [entry for entry in diff_trees(repo, None, tip)[1] if entry.path.startswith("events/")]
    (markers,) = redactions.at(repo, tip)
    of_redacted: dict[str, list[Event]] = {marker.record: [] for marker in sorted(markers)}
    notes = []
    try:
        for entry, found in zip(files, read_events(repo, files), strict=True):
            if isinstance(found, Damaged):
                notes.append(f"{entry.path}: {found}")
            elif found.record in of_redacted:
                of_redacted[found.record].append(found)
    except Incomplete:
        raise _UNREADABLE from None
    summary = counted(len(files) - len(notes), "event")
    if notes:
        summary += f"; {counted(len(notes), 'damaged event')} set aside"
    if len(notes) > _SHOWN:
        notes[_SHOWN:] = ["'git kb status --json' lists the rest"]
    flag = " --personal" if store.label == PERSONAL else ""
    problems = [
        Problem(
            f"the redacted text of {held[0].kind} {record[:8]} is back in the store's history",
            f"run 'git kb redact {record}{flag}' again, which erases every version of it",
        )
        for record, held in of_redacted.items()
        if len(redactions.surviving(held)) < len(held)  # as after a merge made with plain git
    ]
    return Seen(summary, problems, notes)


def index(store: Store) -> Seen:
    store.refresh()  # which rebuilds an index that is absent or plainly broken
    problems = []
    if not store.complete:
        message = "this partial clone lacks some fetched records"
        problems.append(Problem(message, "run 'git kb sync'"))
    if fault := _fault(store):
        problems.append(Problem(f"the index {fault}", "rebuild it", store.discard_index))
    return Seen("it agrees with the events", problems)


def _fault(store: Store) -> str | None:
    """Compare the index with one built afresh, in a nameless file that SQLite then deletes."""
    path = index_path(store.repo)
    if not os.access(path, os.W_OK):
        raise Failed("the index cannot be written", "reads work from memory, more slowly")
    with (
        contextlib.closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as kept,
        contextlib.closing(sqlite3.connect("", check_same_thread=False)) as fresh,
    ):
        try:
            kept.execute("BEGIN")  # one snapshot, whatever others write meanwhile
            if kept.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return "is damaged"
            for statement in tables.statements(store.schema.layout):
                fresh.execute(statement)
            tips = {tables.LOCAL: None, tables.TRACKING: None}
            Ingest(store.repo, fresh, store.schema.layout).move_to(
                tips | dict(kept.execute("SELECT * FROM tips"))
            )
            columns = ", ".join(store.schema.layout.columns)
            if not all(_agree(kept, fresh, query.format(columns=columns)) for query in _COMPARED):
                return "differs from the events"
        except Incomplete:
            raise _UNREADABLE from None
        except (sqlite3.DatabaseError, UnicodeError):
            return "is damaged"
    return None


def _agree(kept: sqlite3.Connection, fresh: sqlite3.Connection, query: str) -> bool:
    def loaded(row: tuple[object, ...] | None) -> list[object]:
        return [tables.load(value) if type(value) is bytes else value for value in row or ()]

    pairs = itertools.zip_longest(kept.execute(query), fresh.execute(query))
    return all(one == other or loaded(one) == loaded(other) for one, other in pairs)
