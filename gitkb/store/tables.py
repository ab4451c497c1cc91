"""The index's tables, and how a record is kept in them."""

import json
import sqlite3
from collections.abc import Sequence

from gitkb.errors import BadInput
from gitkb.store import terms
from gitkb.store.records import Loser, Record
from gitkb.text import globs

VERSION = 1
LOCAL, TRACKING = 1, 2  # bits of files.sides: which tips hold the file

# Fields that mean the same in every kind, and so can be selected on.
COLUMNS = ("slug", "workspace", "area", "card", "status", "project")

TABLES = (
    "CREATE TABLE tips (side INTEGER PRIMARY KEY, oid TEXT)",
    "CREATE TABLE files (record TEXT, oid TEXT, path TEXT, sides INT, clock INT, problem TEXT)",
    f"""CREATE TABLE records (
        row INTEGER PRIMARY KEY, id TEXT, kind TEXT, clock INT, deleted INT, conflicted INT,
        number INT, {", ".join(f"{column} TEXT" for column in COLUMNS)}, data TEXT)""",
    "CREATE TABLE anchors (prefix TEXT, row INT, globs TEXT)",
    """CREATE VIRTUAL TABLE words USING fts5(
        title, body, labels, content='', tokenize='porter unicode61 remove_diacritics 2')""",
)
# Made after the first load, which is faster than keeping them up to date during it.
INDEXES = (
    "files_by_record ON files (record, oid)",
    "files_by_clock ON files (clock)",
    "files_adrift ON files (sides) WHERE sides = 0",
    f"files_unmerged ON files (sides) WHERE sides = {TRACKING}",
    "files_damaged ON files (problem) WHERE problem IS NOT NULL",
    "records_by_id ON records (id)",
    "records_by_kind ON records (kind, clock, id)",
    "records_conflicted ON records (clock) WHERE conflicted = 1",
    "records_by_number ON records (number, kind) WHERE number IS NOT NULL",
    *(
        f"records_by_{column} ON records ({column}, kind, clock, id) WHERE {column} IS NOT NULL"
        for column in COLUMNS
        if column != "project"
    ),
    "anchors_by_prefix ON anchors (prefix)",
    "anchors_by_row ON anchors (row)",
)

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def load(data: str) -> Record:
    values = json.loads(data)
    if values[-1]:
        values[-1] = {field: [Loser(*each) for each in lost] for field, lost in values[-1].items()}
    return Record._make(values)


def find(database: sqlite3.Connection, record_id: str) -> tuple[int, Record] | None:
    found = database.execute("SELECT row, data FROM records WHERE id = ?", (record_id,)).fetchone()
    return (found[0], load(found[1])) if found else None


def discard(database: sqlite3.Connection, row: int, record: Record) -> None:
    database.execute("DELETE FROM records WHERE row = ?", (row,))
    database.execute("DELETE FROM anchors WHERE row = ?", (row,))
    if words := terms.searchable(record):
        database.execute(
            "INSERT INTO words (words, rowid, title, body, labels) VALUES ('delete', ?, ?, ?, ?)",
            (row, *words),
        )


def insert(database: sqlite3.Connection, records: Sequence[Record]) -> None:
    (last,) = database.execute("SELECT coalesce(max(row), 0) FROM records").fetchone()
    rows, words, anchors = [], [], []
    for row, record in enumerate(records, last + 1):
        fields = record.fields
        named = [value if type(value) is str else None for value in map(fields.get, COLUMNS)]
        number = record.number("number") if "number" in fields else None
        state = (record.clock, int(record.deleted), int(bool(record.conflicts)), number)
        rows.append((row, record.id, record.kind, *state, *named, _encode(record)))
        if found := terms.searchable(record):
            words.append((row, *found))
        if "files" in fields and not record.deleted:
            anchors += _anchors(row, record)
    database.executemany(f"INSERT INTO records VALUES (?{', ?' * (7 + len(COLUMNS))})", rows)
    database.executemany("INSERT INTO words (rowid, title, body, labels) VALUES (?,?,?,?)", words)
    database.executemany("INSERT INTO anchors VALUES (?, ?, ?)", anchors)


def _anchors(row: int, record: Record) -> list[tuple[str, int, str]]:
    compiled = []
    for pattern in record.items("files"):
        try:
            compiled.append(globs.translate(pattern))
        except BadInput:
            continue  # written by another program; it covers nothing
    prefixes = {globs.fixed_prefix(glob.pattern) for glob in compiled if not glob.negated}
    return [(prefix, row, _encode(compiled)) for prefix in sorted(prefixes)]
