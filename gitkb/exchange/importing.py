"""What every importer shares: one commit, the same ids in every clone, and a full account."""

import functools
import gc
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from gitkb import secrets
from gitkb.errors import BadInput, Failed, KbError
from gitkb.exchange import doubts, files, lossless, overview, revising
from gitkb.exchange.importers import IMPORTERS
from gitkb.exchange.items import (
    ColumnMapping,
    History,
    ImportItem,
    ImportRequest,
    Note,
    SkippedItem,
    as_line,
)
from gitkb.knowledge import entries
from gitkb.store import Change, Record, events, verbatim
from gitkb.store.events import DELETE, MAX_EVENT_BYTES, Event
from gitkb.store.store import secret_in

RESULTS = CREATED, UPDATED, UNCHANGED = "created", "updated", "unchanged"
_BATCH = 200
_ROOM_FOR_HEADER = 4096
_SURELY_FITS = MAX_EVENT_BYTES // 8  # characters, which JSON may spell with six bytes each

Progress = Callable[[str, int], None]


class ImportSummary:
    def __init__(self, skipped: Iterable[SkippedItem] = (), notes: Iterable[Note] = ()) -> None:
        self.counts: Counter[str] = Counter()
        self.kinds: Counter[str] = Counter()  # what was written, comments too
        self.skipped = list(skipped)
        self.notes = list(notes)
        self.overview = overview.Overview()
        self.judged: dict[str, str] = {}  # the status here of records that the file only proposes


def run(request: ImportRequest, progress: Progress = lambda stage, count: None) -> ImportSummary:
    """Import a file or folder in one commit or, in a dry run, only work out what would happen."""
    request.store.refresh()
    collecting = gc.isenabled()
    gc.disable()  # nothing here is cyclic, and collection passes slow a large import by a third
    try:
        gathered = _Gathered(request, progress)
        gathered.notes += doubts.about_all(request, gathered.items.values(), gathered.mapping)
        summary = ImportSummary()

        def plan() -> tuple[list[Change], list[tuple[str, bytes]]]:
            nonlocal summary
            planned = _Plan(request, gathered)
            summary = planned.summary
            progress("Writing", len(planned.changes) + len(planned.files))
            return planned.changes, planned.files

        if request.dry_run:
            plan()
        else:
            verbatim.write(request.store, plan)
        summary.overview = overview.of(
            gathered.items.values(), gathered.histories, gathered.mapping, summary.judged
        )
    finally:
        if collecting:
            gc.enable()
    # A cause may quote the file.
    summary.skipped = sorted(s._replace(cause=secrets.mask(s.cause)) for s in summary.skipped)
    summary.notes = sorted(n._replace(cause=secrets.mask(n.cause)) for n in summary.notes)
    return summary


class _Gathered:
    """All that a reader found, with one item a record, and with its secrets masked."""

    def __init__(self, request: ImportRequest, progress: Progress) -> None:
        self.items: dict[str, ImportItem] = {}
        self.histories: list[History] = []
        self.skipped: list[SkippedItem] = []
        self.notes: list[Note] = []
        self.mapping: ColumnMapping | None = None
        self.repeats = 0
        check = doubts.ItemCheck(request, self.notes)
        said, batch = set(), []
        for count, found in enumerate(IMPORTERS[request.format].read(request), 1):
            if isinstance(found, ImportItem):
                batch.append(check(found))
            elif isinstance(found, History):
                self.histories.append(found)
            elif isinstance(found, SkippedItem):
                self.skipped.append(found)
            elif isinstance(found, ColumnMapping):
                self.mapping = found
            elif not (found.once and found.cause in said):
                said.add(found.cause)
                self.notes.append(found)
            if count % _BATCH == 0:
                self._take(batch)
                batch = []
                progress("Reading", len(self.items) + len(self.histories))
            if len(self.items) + len(self.histories) + len(self.skipped) > files.MAX_RECORDS:
                raise BadInput(
                    f"an import may hold {files.MAX_RECORDS:,} records", "split it into parts"
                )
        self._take(batch)

    def _take(self, batch: Sequence[ImportItem]) -> None:
        # One look at a whole batch costs far less than one at each item, and mostly settles it.
        joined = "\n".join([text for item in batch for text in _texts(item.change)])
        is_plain = len(joined) < _SURELY_FITS and not secrets.find(joined)
        for item in batch:
            if checked := item if is_plain else self._screened(item):
                self._add(checked)

    def _screened(self, item: ImportItem) -> ImportItem | None:
        change = item.change
        if found := secret_in(change):
            self.notes.append(Note(item.place, f"masked a secret ({found})"))
            values, added = (secrets.mask_within(dict(part)) for part in (change.set, change.add))
            change = change._replace(set=values, add=added)
            if secret_in(change):
                self.skipped.append(
                    SkippedItem(item.place, "it holds a secret that cannot be masked")
                )
                return None
        if change.origin and change.origin.author:
            author = secrets.mask(change.origin.author)
            change = change._replace(origin=change.origin._replace(author=author))
        stamp = change.origin._asdict() if change.origin else {}
        if len(events.encode(change, stamp)[1]) + _ROOM_FOR_HEADER > MAX_EVENT_BYTES:
            cause = f"a record may hold {MAX_EVENT_BYTES >> 20} MB at most"
            self.skipped.append(SkippedItem(item.place, cause))
            return None
        return item._replace(change=change)

    def _add(self, item: ImportItem) -> None:
        """Keep the later of two versions in one file: by their times, else by their places."""
        other = self.items.setdefault(item.change.record, item)
        if other is item:
            return
        loser, winner = (item, other) if 0 < _time(item) < _time(other) else (other, item)
        self.items[item.change.record] = winner
        differing = {k for k in {*item.change.set, *other.change.set} if k not in item.incidental}
        if any(item.change.set.get(k) != other.change.set.get(k) for k in differing):
            cause = f"{winner.place.file}:{winner.place.line} has a later version of it"
            self.skipped.append(SkippedItem(loser.place, cause, expected=True))
        elif item.part_of is None:
            self.repeats += 1


def _time(item: ImportItem) -> int:
    return item.change.origin.revision if item.change.origin else 0


def _texts(change: Change) -> list[str]:
    """Return all that a change would store, as text."""
    values = [
        *change.set,
        *change.set.values(),
        *change.add.values(),
        change.origin and change.origin.author,
    ]
    return [value if type(value) is str else _flat(value) for value in values if value]


def _flat(value: object) -> str:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return "\n".join(map(_flat, value)) if isinstance(value, list) else str(value)


class _Plan:
    """What the import would write to the store as it is now."""

    def __init__(self, request: ImportRequest, gathered: _Gathered) -> None:
        self._request, self._store = request, request.store
        self.summary = ImportSummary(gathered.skipped, gathered.notes)
        self.changes: list[Change] = []
        self.files: list[tuple[str, bytes]] = []
        self._results: dict[str, str] = {}
        known = self._store.many(gathered.items)
        pasts = self._store.histories(known)
        _require_one_source(request, gathered.items, pasts)
        for item in sorted(gathered.items.values(), key=lambda item: item.part_of is not None):
            record = item.change.record
            owner = known.get(item.part_of or "")
            is_orphan = owner and owner.deleted and self._results.get(owner.id) == UNCHANGED
            if item.part_of is None or (item.part_of in self._results and not is_orphan):
                self._item(item, known.get(record), pasts.get(record, ()))
        for history, lacking in lossless.missing(self._store, gathered.histories):
            self._history(history, lacking)
        living = [change for change in self.changes if change.action != DELETE]
        self.changes += entries.numbering(self._store, living)
        created = (gathered.items[key] for key, how in self._results.items() if how == CREATED)
        self.summary.notes += doubts.about_numbers(request, created)
        self.summary.counts.update(self._results.values())
        self.summary.counts[UNCHANGED] += gathered.repeats

    def _item(self, item: ImportItem, before: Record | None, past: Sequence[Event]) -> None:
        kind, record = item.change[:2]
        try:
            if before and before.kind != kind:
                raise BadInput(f"its id is that of a {before.kind} here")
            changes, remark = revising.outcome(self._request, item, before, past)
            for change in changes:
                self._store.rules.check(self._store, before, self._in_effect(before, change))
        except Failed:
            raise
        except KbError as error:
            self.summary.skipped.append(SkippedItem(item.place, error.message))
            return
        self.changes += changes
        if before and item.change.set.get("status") == "proposed":
            after = functools.reduce(self._store.preview, changes, before)
            if after.status != "proposed":
                self.summary.judged[record] = after.status
        if before and remark:
            self.summary.notes.append(Note(item.place, f"{kind} {before.name} {remark}"))
        if item.change.action == DELETE and (before is None or before.deleted):
            self.summary.skipped.append(
                SkippedItem(item.place, "it is deleted in the source", True)
            )
            return
        if changes:
            self.summary.kinds[kind] += 1
        if item.part_of is None:
            self._results[record] = CREATED if not before else UPDATED if changes else UNCHANGED
        elif changes and self._results[item.part_of] == UNCHANGED:
            self._results[item.part_of] = UPDATED

    def _in_effect(self, before: Record | None, change: Change) -> Change:
        """Add the fields that a change drops by replacing an earlier import, for the guards."""
        if before is None or change.origin is None:
            return change
        after = self._store.preview(before, change)
        return change._replace(unset=[name for name in before.fields if name not in after.fields])

    def _history(self, history: History, lacking: lossless.Lacking | SkippedItem) -> None:
        if isinstance(lacking, SkippedItem):
            self.summary.skipped.append(lacking)
            return
        first = history.events[0][0]
        self.files += lacking.files
        result = CREATED if lacking.is_new else UPDATED if lacking.files else UNCHANGED
        self.summary.counts[result] += 1
        if lacking.files:
            self.summary.kinds[first.kind] += 1
        if lacking.secret:
            self.summary.notes.append(Note(history.place, f"masked a secret ({lacking.secret})"))


def _has_title(versions: Iterable[Mapping[str, object]], title: str) -> bool:
    """Tell whether a card ever had a title, even in a column that was not read as that."""
    for values in versions:
        kept = values.get("source_fields")
        others = kept.values() if isinstance(kept, dict) else ()
        if title in map(as_line, (values.get("title"), values.get("description"), *others)):
            return True
    return False


def _require_one_source(
    request: ImportRequest, items: Mapping[str, ImportItem], pasts: Mapping[str, Sequence[Event]]
) -> None:
    """Two spreadsheets both have a row 1. Refuse to take the second for an update of the first."""
    if request.source or not IMPORTERS[request.format].has_local_ids:
        return
    pairs = [
        (values["title"], [event.set for event in past])
        for record, past in pasts.items()
        if items[record].change.kind == "card" and "title" in (values := items[record].change.set)
        if values.get("source_id")
    ]
    if len(pairs) > 1 and not any(_has_title(earlier, title) for title, earlier in pairs):
        raise BadInput(
            f"{len(pairs):,} ids in '{request.path}' were imported before, all with other titles",
            "if these are other cards add --source NAME; if they are the same, --source default",
        )
