"""The index's tables, and how a record is kept in them."""

import collections
import json
import marshal
import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any

from gitkb.errors import BadInput
from gitkb.store.records import UNKNOWN_KIND, Loser, Record, class_of
from gitkb.text import globs
from gitkb.tuples import NamedTuple

VERSION = 6
LOCAL, TRACKING = 1, 2  # bits of files.sides: which tips hold the file


class Layout(NamedTuple):
    """Which fields the index keeps, as plain data that a worker process can be given."""

    columns: tuple[str, ...]  # the text fields that records can be selected by
    words: dict[str, int]  # each searchable field's column in the full-text index
    anchors: dict[str, str]  # for each kind, the field whose globs cover files, or ""


_TABLES = (
    "CREATE TABLE tips (side INTEGER PRIMARY KEY, oid TEXT)",
    "CREATE TABLE files (record TEXT, oid TEXT, path TEXT, sides INT, clock INT, problem TEXT)",
    "CREATE TABLE progress AS SELECT 0 AS row",
    "CREATE TABLE anchors (prefix TEXT, row INT, globs TEXT, created TEXT)",
    "CREATE TABLE vectors (row INTEGER PRIMARY KEY, model TEXT, data BLOB)",
    """CREATE VIRTUAL TABLE words USING fts5(
        title, body, labels, content='',
        tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'")""",
    "CREATE TABLE foreign_ids (name TEXT, row INT, PRIMARY KEY (name, row)) WITHOUT ROWID",
    "INSERT INTO words (words, rank) VALUES ('automerge', 16)",
    "INSERT INTO words (words, rank) VALUES ('hashsize', 33554432)",
)
_INDEXES = (
    "files_by_record ON files (record, oid)",
    "files_by_clock ON files (clock)",
    "files_adrift ON files (sides) WHERE sides = 0",
    f"files_unmerged ON files (sides) WHERE sides = {TRACKING}",
    "files_damaged ON files (problem) WHERE problem IS NOT NULL",
    "records_by_id ON records (id)",
    "records_by_kind ON records (kind, clock, id)",
    "records_conflicted ON records (clock) WHERE conflicted = 1",
    "records_by_number ON records (number, kind) WHERE number IS NOT NULL",
    "anchors_by_prefix ON anchors (prefix)",
    "anchors_by_age ON anchors (created)",
    "anchors_by_row ON anchors (row)",
)

_NUMBER = Record.number.name
_MAX_PARAMETERS = 30_000
_CRC_OF_INTACT = 0x2144DF1C  # of any data followed by its own CRC-32


def statements(layout: Layout) -> list[str]:
    """Return the SQL that makes an empty index."""
    columns = ", ".join(f"{column} TEXT" for column in layout.columns)
    records = f"""CREATE TABLE records (
        row INTEGER PRIMARY KEY, id TEXT, kind TEXT, clock INT, deleted INT, conflicted INT,
        number INT, updated TEXT, {columns}, data BLOB)"""
    by_column = (
        f"records_by_{column} ON records ({column}, kind, clock, id) WHERE {column} IS NOT NULL"
        for column in layout.columns
        if column != Record.project.name  # which only ever narrows another filter
    )
    indexes = (f"CREATE INDEX {index}" for index in (*_INDEXES, *by_column))
    return [*_TABLES, records, *indexes, "PRAGMA user_version = 1"]


def load(data: bytes) -> Record:
    """Decode a record, checking its CRC: SQLite has none, and damage must not read as text."""
    if type(data) is not bytes or zlib.crc32(data) != _CRC_OF_INTACT:
        raise sqlite3.DatabaseError("a record in the index is damaged")
    values = marshal.loads(data)  # which ignores what follows the value
    conflicts = values[-1]
    for field in conflicts:
        conflicts[field] = [Loser(*each) for each in conflicts[field]]
    return class_of(values[1])._make(values)


def _dump(record: Record) -> bytearray:
    """Encode a record with marshal, which is faster than JSON. The index never travels."""
    values: Any = record[:]
    if conflicts := values[-1]:
        lost = {field: list(map(tuple, losers)) for field, losers in conflicts.items()}
        values = (*values[:-1], lost)
    data = marshal.dumps(values, 4)
    crc = zlib.crc32(data).to_bytes(4, "little")
    return bytearray(data + crc)  # which Python binds faster than bytes


def find(database: sqlite3.Connection, record_id: str) -> tuple[int, Record] | None:
    found = database.execute("SELECT row, data FROM records WHERE id = ?", (record_id,)).fetchone()
    return (found[0], load(found[1])) if found else None


def words_up_to(database: sqlite3.Connection) -> int:
    """Return the last row whose words are indexed. A changed record gets a later row."""
    (row,) = database.execute("SELECT max(row) FROM progress").fetchone()
    if type(row) is not int:  # a row this small can be zeroed and still look well formed
        raise sqlite3.DatabaseError("the index is damaged")
    return row


def words_are_behind(database: sqlite3.Connection) -> bool:
    newer = "SELECT 1 FROM records WHERE row > ? LIMIT 1"
    return database.execute(newer, (words_up_to(database),)).fetchone() is not None


def forget_words(database: sqlite3.Connection) -> None:
    database.execute("INSERT INTO words (words) VALUES ('delete-all')")
    database.execute("DELETE FROM foreign_ids")
    database.execute("UPDATE progress SET row = 0")


def insert_rows(
    database: sqlite3.Connection, table: str, row: str, values: Sequence[object]
) -> None:
    """Insert many rows a statement, which costs less than one each."""
    width = row.count("?")
    step = _MAX_PARAMETERS // width * width
    for start in range(0, len(values), step):
        some = values if len(values) <= step else values[start : start + step]
        marks = ",".join([f"({row})"] * (len(some) // width))
        database.execute(f"INSERT OR FAIL INTO {table} VALUES {marks}", some)


class Rows:
    """Rows on their way into the tables, as flat lists.

    Binding a value is slow, so those that many rows share are put in the statement.
    """

    def __init__(self, layout: Layout, last_row: int, side: int) -> None:
        self._selectable = frozenset({_NUMBER, *layout.columns})
        self._anchor_fields = layout.anchors
        self.last_row = last_row
        self._side = side
        self.events: list[object] = []  # record, oid, path, clock
        self.damaged: list[object] = []  # record, oid, path, problem
        self._records: dict[tuple[Any, ...], list[object]] = collections.defaultdict(list)
        self._anchors: list[object] = []

    @classmethod
    def following(cls, database: sqlite3.Connection, layout: Layout, side: int = 0) -> "Rows":
        (last,) = database.execute("SELECT coalesce(max(row), 0) FROM records").fetchone()
        return cls(layout, max(last, words_up_to(database)), side)

    def add(self, record: Record) -> None:
        self.last_row = row = self.last_row + 1
        record_id, kind, fields, _, _, _, updated, clock, _, deleted, conflicts = record
        shape: tuple[Any, ...] = (deleted, bool(conflicts))  # and the columns that are not NULL
        values = [row, record_id, kind, clock, _dump(record)]
        if updated:
            shape += ("updated",)
            values.append(updated)
        for name in fields:
            if name in self._selectable:
                value = fields[name]
                is_text = type(value) is str and value != ""
                if is_text if name != _NUMBER else record.number is not None:
                    shape += (name,)
                    values.append(value)
        self._records[shape] += values
        anchoring = self._anchor_fields.get(kind, self._anchor_fields[UNKNOWN_KIND])
        if anchoring and anchoring in fields and not deleted:
            self._anchors += _anchors(row, record, anchoring)

    def insert(self, database: sqlite3.Connection) -> None:
        insert_rows(database, "files", f"?, ?, ?, {self._side}, ?, NULL", self.events)
        insert_rows(database, "files", f"?, ?, ?, {self._side}, NULL, ?", self.damaged)
        for (deleted, conflicted, *filled), values in self._records.items():
            names = ", ".join(("deleted, conflicted, row, id, kind, clock, data", *filled))
            row = f"{deleted:d}, {conflicted:d}" + ", ?" * (5 + len(filled))
            insert_rows(database, f"records ({names})", row, values)
        insert_rows(database, "anchors", "?, ?, ?, ?", self._anchors)


def _anchors(row: int, record: Record, field: str) -> list[object]:
    compiled = []
    for pattern in record.items_of(field):
        try:
            compiled.append(globs.translate(pattern))
        except BadInput:
            continue  # written by another program; it covers nothing
    prefixes = {globs.fixed_prefix(glob.pattern) for glob in compiled if not glob.negated}
    stored = json.dumps(compiled)
    return [
        value
        for prefix in sorted(prefixes)
        for value in (prefix, row, stored, record.created or "")
    ]
