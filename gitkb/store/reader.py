"""The queries that read a store's records and events."""

import contextlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, overload

from gitkb.git import Repo
from gitkb.store import tables
from gitkb.store.events import Event
from gitkb.store.kinds import Schema
from gitkb.store.records import R, Record
from gitkb.store.tips import AtTips
from gitkb.text import globs

Filter = str | int | Collection[str] | None
_CANDIDATES = 10
_NUMBER = r"[- ]?(\d{1,15})([a-z]*)"


class Reader(AtTips):
    is_included = False  # it is another repository's, and this one only reads it

    def __init__(self, repo: Repo, schema: Schema) -> None:
        super().__init__(repo, schema)
        # If set, records that belong to any other project are out of sight.
        self.projects: Sequence[str] | None = None
        # The values of `Kind.scope` that are in sight, or None for all of them.
        self.scope: Callable[[], Collection[str] | None] = lambda: None

    @contextlib.contextmanager
    def unscoped(self) -> Iterator[None]:
        """See every record for a while. It is for guards, whose findings are not shown."""
        scope, self.scope = self.scope, lambda: None
        try:
            yield
        finally:
            self.scope = scope

    def where(self, filters: dict[str, Filter]) -> tuple[str, list[Any]]:
        """Return SQL that selects from `records` by column; a filter of None matches everything."""
        clauses: list[str] = ["1"]
        values: list[Any] = []
        given = {column: value for column, value in filters.items() if value is not None}
        for column, value in given.items():
            # Any other filter is narrower than kind; the + keeps SQLite off kind's index.
            name = "+kind" if column == "kind" and given.keys() - {"kind", "deleted"} else column
            if isinstance(value, int):
                clauses.append(f"{column} = {value:d}")
            elif isinstance(value, str):
                clauses.append(f"{column} = ?")
                values.append(value)
            else:
                clauses.append(f"{name} IN (SELECT value FROM json_each(?))")
                values.append(json.dumps(list(value)))
        if self.projects is not None:
            clauses.append("(project IS NULL OR project IN (SELECT value FROM json_each(?)))")
            values.append(json.dumps(list(self.projects)))
        scopes = self.schema.scopes
        if _may_be_any(given.get("kind") or given.get("+kind"), scopes) and (
            (slugs := self.scope()) is not None
        ):
            home = " ".join(f"WHEN '{kind}' THEN {field}" for kind, field in scopes.items())
            own = f"CASE kind {home} END IN (SELECT value FROM json_each(?))"
            clauses.append(f"(+kind NOT IN ({', '.join(map(repr, scopes))}) OR {own})")
            values.append(json.dumps(list(slugs)))
        return " AND ".join(clauses), values

    @overload
    def select(
        self,
        kind: type[R],
        *,
        last: int | None = None,
        deleted: bool | None = False,
        **filters: Filter,
    ) -> list[R]: ...
    @overload
    def select(
        self,
        kind: Filter = None,
        *,
        last: int | None = None,
        deleted: bool | None = False,
        **filters: Filter,
    ) -> list[Record]: ...
    def select(
        self,
        kind: type[Record] | Filter = None,
        *,
        last: int | None = None,
        deleted: bool | None = False,
        **filters: Filter,
    ) -> list[Any]:
        """Return records in the order they were made; with `last`, that many of the newest."""
        if isinstance(kind, type):
            # With an exact filter on a column, one kind makes the best use of that column's index.
            is_exact = all(
                type(value) is str and name != "id"
                for name, value in filters.items()
                if value is not None
            )
            kind = kind.KINDS[0] if is_exact and len(kind.KINDS) == 1 else kind.KINDS
        if last is not None and not isinstance(kind, str | int | None):
            # One indexed query for each kind beats sorting all of them.
            each = (self.select(one, last=last, deleted=deleted, **filters) for one in kind)
            merged = sorted((r for found in each for r in found), key=lambda r: (r.clock, r.id))
            return merged[max(0, len(merged) - last) :]
        where, values = self.where({"kind": kind, "deleted": deleted, **filters})
        order = "ORDER BY clock DESC, id DESC LIMIT ?"
        limit = -1 if last is None else min(last, 2**62)
        query = f"SELECT data FROM records WHERE {where} {order}"
        return self.rows(query, [*values, limit], _record)[::-1]

    @overload
    def get(self, record_id: str, kind: type[R], *, deleted: bool | None = False) -> R | None: ...
    @overload
    def get(self, record_id: str, *, deleted: bool | None = False) -> Record | None: ...
    def get(
        self, record_id: str, kind: type[Record] = Record, *, deleted: bool | None = False
    ) -> Record | None:
        found = self.select(id=record_id, deleted=deleted)
        return found[0] if found and isinstance(found[0], kind) else None

    def mentioning(self, kind: type[R], word: str, **filters: Filter) -> list[R]:
        """Return the live records that have a word in a field's name or value, and a few more.

        SQLite passes over the others without decoding them. The caller checks what it gets.
        """
        where, values = self.where({"kind": kind.KINDS, "deleted": False, **filters})
        query = f"SELECT data FROM records WHERE {where} AND instr(data, ?) ORDER BY clock, id"
        return self.rows(query, [*values, word.encode()], _record)

    def updated_since(self, kinds: Filter, start: str) -> list[tuple[str, str]]:
        """List the time and id of the live records changed from a time on, the latest last."""
        where, values = self.where({"kind": kinds, "deleted": False})
        query = f"SELECT updated, id FROM records WHERE {where} AND updated >= ?"
        return self.rows(f"{query} ORDER BY updated, clock, id", [*values, start])

    def many(self, record_ids: Collection[str]) -> dict[str, Record]:
        """Return the records with these ids, even deleted ones and those out of scope."""
        with self.unscoped():
            return {record.id: record for record in self.select(id=record_ids, deleted=None)}

    def at_rows(
        self, rows: Sequence[int], of: type[R], kind: Filter = None, **filters: Filter
    ) -> dict[int, R]:
        """Return live records by their rows in the index, as `words` and `vectors` name them."""
        where, values = self.where(
            {"+kind": kind, "deleted": False} | {f"+{k}": v for k, v in filters.items()}
        )
        query = "SELECT row, data FROM records WHERE row IN (SELECT value FROM json_each(?))"
        values = [json.dumps(rows), *values]
        found = dict(self.rows(f"{query} AND {where}", values, lambda row: (row[0], _record(row))))
        return {row: found[row] for row in rows if isinstance(found.get(row), of)}

    def anchored(self, of: type[R]) -> list[R]:
        """Return the live records that have globs."""
        rows = self.rows("SELECT DISTINCT row FROM anchors")
        return list(self.at_rows([row for (row,) in rows], of).values())

    def oldest_anchored(self) -> str | None:
        """Return when the first anchored record was made: None if there is none, "" if unknown."""
        found = self.rows("SELECT created FROM anchors ORDER BY created LIMIT 1")
        return str(found[0][0]) if found else None

    def tally(self, column: str, kind: Filter = None, **filters: Filter) -> dict[str, int]:
        """Count the live records that have each value of a column."""
        where, values = self.where({"kind": kind, "deleted": False, **filters})
        grouped = f"FROM records WHERE {column} IS NOT NULL AND {where} GROUP BY {column}"
        return dict(self.rows(f"SELECT {column}, count(*) {grouped}", values))

    def distinct(self, column: str, most: int) -> list[str]:
        """Return the first values of an indexed column, without reading every row."""
        where, values = self.where({"deleted": False})
        following = (
            f"SELECT {column} FROM records WHERE {column} > ? AND {where} ORDER BY 1 LIMIT 1"
        )
        found = [""]
        while len(found) <= most and (rows := self.rows(following, [found[-1], *values])):
            found.append(rows[0][0])
        return found[1:]

    def highest_clock(self) -> int:
        return int(self.rows("SELECT coalesce(max(clock), 0) FROM files")[0][0])

    def highest_number(self, kind: str) -> int:
        """Return a kind's highest number. Deleted records count, so that none is given twice."""
        where, values = self.where({"+kind": kind})
        numbered = f"SELECT number FROM records WHERE number IS NOT NULL AND {where}"
        found = self.rows(f"{numbered} ORDER BY number DESC LIMIT 1", values)
        return int(found[0][0]) if found else 0

    def alias(self, record: Record) -> str | None:
        """Return a name such as ADR-12. Later records that share the number are 12b, 12c."""
        number = record.number
        if number is None or record.kind not in self.schema.aliases:
            return None
        sharing = [other.id for other in self._numbered(record.kind, number)]
        rank = sharing.index(record.id) if record.id in sharing else 0
        return f"{self.schema.aliases[record.kind]}-{number}{_suffix(rank)}"

    def _numbered(self, kind: str, number: int) -> list[Record]:
        return self.select([kind], number=number, deleted=None)

    def named(self, name: str, kinds: Collection[str] | None = None) -> list[list[Record]]:
        """List what a name can mean, best first: a slug, a numbered alias, the start of an id."""
        name = name.strip().lower()
        kind, colon, rest = name.partition(":")
        if colon and (kinds is None or kind in kinds):
            return self.named(rest, [kind])
        by_number, by_prefix = [], []
        for kind, word in self.schema.aliases.items():
            is_meant = name.startswith(word.lower()) and (kinds is None or kind in kinds)
            if is_meant and (alias := re.fullmatch(_NUMBER, name[len(word) :])):
                sharing = enumerate(self._numbered(kind, int(alias[1])))
                by_number += [each for rank, each in sharing if _suffix(rank) == alias[2]]
        if name and not name.strip("0123456789abcdef"):
            by_prefix = self._starting_with(name, kinds)
        return [self.select(kinds, slug=name, deleted=None), by_number, by_prefix]

    def _starting_with(self, start: str, kinds: Collection[str] | None) -> list[Record]:
        where, values = self.where({"+kind": kinds})
        query = f"SELECT data FROM records WHERE id >= ? AND id < ? AND {where} LIMIT ?"
        return self.rows(query, [start, start + "g", *values, _CANDIDATES], _record)

    def covering(
        self, paths: Iterable[str], of: type[R], kinds: Collection[str]
    ) -> list[tuple[list[R], dict[str, str]]]:
        """Return the records that cover any of the paths, with the glob that took each path.

        Records that have the same globs come together, since those are matched only once.
        """
        beneath: dict[str, list[str]] = {}
        for path in paths:
            for prefix in globs.prefixes(path):
                beneath.setdefault(prefix, []).append(path)
        wanted = json.dumps(list(beneath))
        query = "SELECT prefix, row, globs FROM anchors WHERE prefix IN"
        alike: dict[str, tuple[set[str], set[int]]] = {}
        for prefix, row, stored in self.rows(f"{query} (SELECT value FROM json_each(?))", [wanted]):
            prefixes, rows = alike.setdefault(stored, (set(), set()))
            prefixes.add(prefix)
            rows.add(row)
        matched = []
        for stored, (prefixes, rows) in alike.items():
            compiled = [globs.Glob(*glob) for glob in json.loads(stored)]
            taken = {
                path: glob.pattern
                for prefix in sorted(prefixes)
                for path in beneath[prefix]
                if (glob := globs.matching(compiled, path))
            }
            if taken:
                matched.append((rows, taken))
        found = self.at_rows([row for rows, _ in matched for row in rows], of, kinds)
        groups = (([found[row] for row in rows if row in found], taken) for rows, taken in matched)
        return [(records, taken) for records, taken in groups if records]

    def require_history(self) -> None:
        """Refuse if the events behind this store's records are not for showing here."""

    def histories(self, record_ids: Collection[str]) -> dict[str, list[Event]]:
        """Return each record's events, in the order they are folded."""
        from gitkb.store.fold import in_order  # most reads need no events
        from gitkb.store.ingest import stored_events

        query = "SELECT path, oid FROM files WHERE record IN (SELECT value FROM json_each(?))"
        rows = self.rows(f"{query} AND +problem IS NULL", [json.dumps(list(record_ids))])
        found: dict[str, list[Event]] = {record_id: [] for record_id in record_ids}
        for event in stored_events(self.repo, rows):
            found[event.record].append(event)
        return {record_id: in_order(events) for record_id, events in found.items()}

    def events(self, record_id: str | None = None, last: int | None = None) -> list[Event]:
        """Return one record's events, or the whole store's, oldest first."""
        from gitkb.store.ingest import stored_events  # most reads need no events

        if record_id:
            events = self.histories([record_id])[record_id]
            return events if last is None else events[max(0, len(events) - last) :]
        where, values = self.where({})
        visible = f"EXISTS (SELECT 1 FROM records WHERE id = record AND {where})"
        query = f"SELECT path, oid FROM files WHERE clock IS NOT NULL AND {visible}"
        limit = -1 if last is None else min(last, 2**62)
        rows = self.rows(f"{query} ORDER BY clock DESC, path DESC LIMIT ?", [*values, limit])
        return list({event.id: event for event in stored_events(self.repo, rows[::-1])}.values())

    def damaged(self) -> list[tuple[str, str]]:
        """List the files that were set aside, each with the reason."""
        return sorted(self.rows("SELECT path, problem FROM files WHERE problem IS NOT NULL"))


def _record(row: Sequence[Any]) -> Record:
    return tables.load(row[-1])


def _may_be_any(kinds: Filter, among: Collection[str]) -> bool:
    if isinstance(kinds, str):
        return kinds in among
    return not isinstance(kinds, Collection) or any(kind in among for kind in kinds)


def _suffix(rank: int) -> str:
    letters = ""
    while rank:
        rank, letter = divmod(rank, 26)
        letters = chr(ord("a") + letter) + letters
    return letters
