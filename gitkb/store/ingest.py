"""Bringing the index from one pair of tips to another, by the difference between their trees."""

import contextlib
import gc
import itertools
from collections.abc import Generator, Iterator, Mapping, Sequence

from gitkb.git import GitError, Repo
from gitkb.git.objects import REGULAR, TreeEntry, diff_trees, read_blobs
from gitkb.lean import sqlite3
from gitkb.store import tables
from gitkb.store.events import (
    FORMAT_PATH,
    MAX_EVENT_BYTES,
    Damaged,
    Event,
    decode,
)
from gitkb.store.fold import advance, fold, follows
from gitkb.store.index import Incomplete
from gitkb.store.records import Record
from gitkb.store.redactions import is_redaction, surviving
from gitkb.store.tables import LOCAL, TRACKING, Rows
from gitkb.store.union import format_version, require_known_format

_BATCH = 2000
_BATCHES_AHEAD = 8


def read_events(repo: Repo, entries: Sequence[TreeEntry]) -> Generator[Event | Damaged, None, None]:
    """What each file holds, in order."""
    oids = [entry.oid for entry in entries if entry.mode == REGULAR]
    with contextlib.closing(read_blobs(repo, oids, keep=MAX_EVENT_BYTES + 1)) as contents:
        for path, _, mode in entries:
            data = next(contents) if mode == REGULAR else b""
            if data is None:
                raise Incomplete
            try:
                yield decode(path, data)
            except Damaged as damage:
                yield damage


def stored_events(repo: Repo, rows: Sequence[tuple[str, str]]) -> list[Event]:
    """The events behind (path, oid) rows of the index."""
    events = read_events(repo, [TreeEntry(*row) for row in rows])
    return list(surviving([event for event in events if isinstance(event, Event)]))


def _record_of(entry: TreeEntry) -> str:
    # Only a grouping key: whether the name is well formed is settled when the file is read.
    key = entry.path.rpartition(".")[0][-20:]
    return key if key.isascii() else ""


def _storable(path: str) -> str:
    return path if path.isascii() else ascii(path)[1:-1]


class Ingest:
    def __init__(self, repo: Repo, database: sqlite3.Connection) -> None:
        self._repo = repo
        self._db = database

    def move_to(self, tips: Mapping[int, str | None]) -> bool:
        """Update the tables; False if the tracking tip was left out as incomplete."""
        collecting = gc.isenabled()
        gc.disable()  # nothing here is cyclic, and collection passes take a third of a cold build
        try:
            return self._move_both(tips)
        finally:
            if collecting:
                gc.enable()

    def _move_both(self, tips: Mapping[int, str | None]) -> bool:
        # The tips mostly agree, so a first load takes the local one for both, then corrects it.
        is_first = all(tips.values()) and not self._db.execute("SELECT 1 FROM tips").fetchone()
        self._move(LOCAL | TRACKING if is_first else LOCAL, tips[LOCAL])
        self._db.execute("SAVEPOINT tracking")
        complete = True
        try:
            self._move(TRACKING, tips[TRACKING])
        except Incomplete:
            self._db.execute("ROLLBACK TO tracking")
            complete = False
            if is_first:
                self._move(TRACKING, None)
        adrift = self._db.execute("SELECT DISTINCT record FROM files WHERE sides = 0").fetchall()
        self._db.execute("DELETE FROM files WHERE sides = 0")
        self._refold([record for (record,) in adrift])
        return complete

    def _move(self, side: int, new: str | None) -> None:
        known = dict(self._db.execute("SELECT side, oid FROM tips"))
        old, other = known.get(side), known.get(LOCAL + TRACKING - side)
        if old == new:
            return
        moved = [(each, new) for each in (LOCAL, TRACKING) if each & side]
        self._db.executemany("REPLACE INTO tips VALUES (?, ?)", moved)
        if new is None:
            self._db.execute("UPDATE files SET sides = sides & ~?", (side,))
            return
        if old is None and other is not None:
            # The tips mostly agree, so starting from the other one saves listing the whole tree.
            self._db.execute("UPDATE files SET sides = ? WHERE sides > 0", (LOCAL | TRACKING,))
            old = other
        try:
            removed, added = diff_trees(self._repo, old, new)
        except GitError:
            if old and not self._repo.commit_of(old):
                raise sqlite3.DatabaseError("the indexed commit is gone") from None
            raise Incomplete from None
        self._check_format(added)
        empty = not self._db.execute("SELECT 1 FROM files LIMIT 1").fetchone()
        for entry in removed:
            self._mark(entry, "sides & ~?", side)
        added = [entry for entry in added if entry.path.startswith("events/")]
        fresh = added if empty else [e for e in added if not self._mark(e, "sides | ?", side)]
        self._add(fresh, side, empty)

    def _check_format(self, added: Sequence[TreeEntry]) -> None:
        oids = [e.oid for e in added if e.path == FORMAT_PATH and e.mode == REGULAR]
        for data in read_blobs(self._repo, oids, keep=64):
            require_known_format(format_version(data))

    def _mark(self, entry: TreeEntry, sides: str, side: int) -> bool:
        statement = f"UPDATE files SET sides = {sides} WHERE record = ? AND oid = ? AND path = ?"
        key = (_record_of(entry), _key_oid(entry), _storable(entry.path))
        return self._db.execute(statement, (side, *key)).rowcount > 0

    def _add(self, entries: list[TreeEntry], side: int, empty: bool) -> None:
        if not (empty and len(entries) > _BATCH):
            tangled: list[str] = []
            for rows in self._batches(entries, side, None if empty else tangled):
                rows.insert(self._db)
            self._refold(tangled)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        # A first load only inserts, so SQLite can store one batch while we read the next.
        with ThreadPoolExecutor(1) as storing:
            waiting: list[Future[None]] = []
            for rows in self._batches(entries, side, None):
                waiting.append(storing.submit(rows.insert, self._db))
                if len(waiting) > _BATCHES_AHEAD:
                    waiting.pop(0).result()
            for stored in waiting:
                stored.result()

    def _batches(
        self, entries: list[TreeEntry], side: int, tangled: list[str] | None
    ) -> Iterator[Rows]:
        """Read files record by record, so that memory does not grow with what they hold.

        Records that need a full fold go into `tangled`, which is None if the index is empty.
        """
        keys = list(map(_record_of, entries))
        order = sorted(range(len(keys)), key=keys.__getitem__)  # also that of two large indexes
        read = read_events(self._repo, [entries[at] for at in order])
        rows = Rows.following(self._db, side)
        for count, (record_id, group) in enumerate(itertools.groupby(order, keys.__getitem__), 1):
            events = []
            for at in group:
                entry, event = entries[at], next(read)
                if isinstance(event, Event):
                    events.append(event)
                    rows.events += (record_id, entry.oid, entry.path, event.clock)
                else:
                    rows.damaged += (record_id, _key_oid(entry), _storable(entry.path), str(event))
            if tangled is not None and events and (stored := tables.find(self._db, record_id)):
                if record := _advanced(stored[1], events):
                    tables.discard(self._db, *stored)
                    rows.add(record)
                else:
                    tangled.append(record_id)
            elif len(events) == 1:
                rows.add(advance(None, events[0]))
            elif events:
                rows.add(fold(surviving(events)))
            if count % _BATCH == 0:
                yield rows
                rows = Rows(rows.last_row, side)
        read.close()
        yield rows

    def _refold(self, record_ids: Sequence[str]) -> None:
        query = "SELECT path, oid FROM files WHERE record = ? AND problem IS NULL"
        for start in range(0, len(record_ids), _BATCH):
            rows = []
            for record_id in record_ids[start : start + _BATCH]:
                rows += self._db.execute(query, (record_id,)).fetchall()
                if stored := tables.find(self._db, record_id):
                    tables.discard(self._db, *stored)
            groups = itertools.groupby(stored_events(self._repo, rows), lambda event: event.record)
            folded = Rows.following(self._db)
            for _, events in groups:
                folded.add(fold(list(events)))
            folded.insert(self._db)


def _key_oid(entry: TreeEntry) -> str:
    """A blob under an odd mode is another file, and a damaged one."""
    return entry.oid if entry.mode == REGULAR else f"{entry.oid} {entry.mode}"


def _advanced(record: Record, events: list[Event]) -> Record | None:
    """The record after events that simply continue its history; None if it needs a full fold."""
    for event in sorted(events, key=lambda event: event.clock):
        if not follows(record, event) or is_redaction(event):
            return None
        record = advance(record, event)
    return record
