"""Bringing the index from one pair of tips to another, by the difference between their trees."""

import gc
import hashlib
import itertools
import sqlite3
from collections.abc import Iterator, Mapping, Sequence

from gitkb.git import GitError, Repo
from gitkb.git.objects import REGULAR, TreeEntry, diff_trees, read_blobs
from gitkb.store import tables
from gitkb.store.events import (
    FORMAT_PATH,
    MAX_EVENT_BYTES,
    Damaged,
    Event,
    decode,
    parse_path,
)
from gitkb.store.fold import advance, fold, follows
from gitkb.store.index import Incomplete
from gitkb.store.records import Record
from gitkb.store.tables import LOCAL, TRACKING
from gitkb.store.union import format_version, require_known_format

_BATCH = 2000


def read_events(repo: Repo, entries: Sequence[TreeEntry]) -> Iterator[Event | Damaged]:
    """What each file holds, in order."""
    oids = [entry.oid for entry in entries if entry.mode == REGULAR]
    contents = read_blobs(repo, oids, keep=MAX_EVENT_BYTES + 1)
    try:
        for entry in entries:
            data = next(contents) if entry.mode == REGULAR else b""
            if data is None:
                raise Incomplete
            name = parse_path(entry.path)
            try:
                if name is None or entry.mode != REGULAR:
                    raise Damaged("it is not named or stored as an event")
                yield decode(name, data, hashlib.sha256(data).hexdigest())
            except Damaged as damage:
                yield damage
    finally:
        contents.close()


def stored_events(repo: Repo, rows: Sequence[tuple[str, str]]) -> list[Event]:
    """The events behind (path, oid) rows of the index."""
    events = read_events(repo, [TreeEntry(*row) for row in rows])
    return [event for event in events if isinstance(event, Event)]


def _record_of(entry: TreeEntry) -> str:
    # Only a grouping key: whether the name is well formed is settled when the file is read.
    parts = entry.path.split(".", 3)
    return parts[2] if len(parts) == 4 and parts[2].isascii() else ""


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
        self._move(LOCAL, tips[LOCAL])
        self._db.execute("SAVEPOINT tracking")
        complete = True
        try:
            self._move(TRACKING, tips[TRACKING])
        except Incomplete:
            self._db.execute("ROLLBACK TO tracking")
            complete = False
        self._add_indexes()
        adrift = self._db.execute("SELECT DISTINCT record FROM files WHERE sides = 0").fetchall()
        self._db.execute("DELETE FROM files WHERE sides = 0")
        self._refold([record for (record,) in adrift])
        return complete

    def _add_indexes(self) -> None:
        if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name='files_adrift'").fetchone():
            for definition in tables.INDEXES:
                self._db.execute(f"CREATE INDEX {definition}")

    def _move(self, side: int, new: str | None) -> None:
        known = dict(self._db.execute("SELECT side, oid FROM tips"))
        old, other = known.get(side), known.get(LOCAL + TRACKING - side)
        if old == new:
            return
        self._db.execute("REPLACE INTO tips VALUES (?, ?)", (side, new))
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
        self._add_indexes()

    def _check_format(self, added: Sequence[TreeEntry]) -> None:
        oids = [e.oid for e in added if e.path == FORMAT_PATH and e.mode == REGULAR]
        for data in read_blobs(self._repo, oids, keep=64):
            require_known_format(format_version(data))

    def _mark(self, entry: TreeEntry, sides: str, side: int) -> bool:
        statement = f"UPDATE files SET sides = {sides} WHERE record = ? AND oid = ? AND path = ?"
        key = (_record_of(entry), _key_oid(entry), _storable(entry.path))
        return self._db.execute(statement, (side, *key)).rowcount > 0

    def _add(self, entries: list[TreeEntry], side: int, empty: bool) -> None:
        """Read files record by record, so that memory does not grow with what they hold."""
        keyed = sorted((_record_of(entry), entry) for entry in entries)
        read = zip(keyed, read_events(self._repo, [entry for _, entry in keyed]), strict=True)
        files: list[tuple[object, ...]] = []
        records: list[Record] = []
        tangled: list[str] = []
        for record_id, group in itertools.groupby(read, lambda pair: pair[0][0]):
            events = []
            for (_, entry), event in group:
                if isinstance(event, Event):
                    events.append(event)
                    files.append((record_id, entry.oid, entry.path, side, event.clock, None))
                else:
                    path = _storable(entry.path)
                    files.append((record_id, _key_oid(entry), path, side, None, str(event)))
            if not events:
                continue
            stored = None if empty else tables.find(self._db, record_id)
            if stored is None:
                records.append(fold(events))
            elif record := _advanced(stored[1], events):
                tables.discard(self._db, *stored)
                records.append(record)
            else:
                tangled.append(record_id)
            if len(files) >= _BATCH:
                self._flush(files, records)
        self._flush(files, records)
        self._refold(tangled)

    def _flush(self, files: list[tuple[object, ...]], records: list[Record]) -> None:
        self._db.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", files)
        tables.insert(self._db, records)
        files.clear()
        records.clear()

    def _refold(self, record_ids: Sequence[str]) -> None:
        query = "SELECT path, oid FROM files WHERE record = ? AND problem IS NULL"
        for start in range(0, len(record_ids), _BATCH):
            rows = []
            for record_id in record_ids[start : start + _BATCH]:
                rows += self._db.execute(query, (record_id,)).fetchall()
                if stored := tables.find(self._db, record_id):
                    tables.discard(self._db, *stored)
            groups = itertools.groupby(stored_events(self._repo, rows), lambda event: event.record)
            tables.insert(self._db, [fold(list(events)) for _, events in groups])


def _key_oid(entry: TreeEntry) -> str:
    """A blob under an odd mode is another file, and a damaged one."""
    return entry.oid if entry.mode == REGULAR else f"{entry.oid} {entry.mode}"


def _advanced(record: Record, events: list[Event]) -> Record | None:
    """The record after events that simply continue its history; None if it needs a full fold."""
    for event in sorted(events, key=lambda event: event.clock):
        if not follows(record, event):
            return None
        record = advance(record, event)
    return record
