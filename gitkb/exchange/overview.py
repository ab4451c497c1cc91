"""What an import understood, in a form that a person can compare with the file."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from gitkb import secrets
from gitkb.exchange.items import ColumnMapping, History, ImportItem, SourceLocation
from gitkb.knowledge.records import DecisionRecord
from gitkb.store import Record
from gitkb.store.events import DELETE
from gitkb.store.fold import changed, fold
from gitkb.text import first_line
from gitkb.tuples import NamedTuple

_T = TypeVar("_T")
_SAMPLES = 3
_UNSTATED = {"card": "planned", "decision": "accepted"}


class StatusCount(NamedTuple):
    kind: str
    status: str
    records: int
    theirs: list[str]  # the source's words for it, the commonest first


class Sample(NamedTuple):
    file: str
    line: int
    kind: str
    source_id: str
    title: str
    status: str
    date: str
    files: list[str]


class Overview(NamedTuple):
    columns: Sequence[tuple[str, str]] = ()  # each field, with the header that fills it
    statuses: Sequence[StatusCount] = ()
    samples: Sequence[Sample] = ()


def of(
    found: Collection[ImportItem],
    histories: Sequence[History],
    mapping: ColumnMapping | None,
    judged: Mapping[str, str],
) -> Overview:
    """Sum up the records as the file has them, but with the status of each proposal `judged`."""
    # With no origin, a change holds only what differs from the record here.
    whole = [
        _with_status(item, judged[item.change.record]) if item.change.record in judged else item
        for item in found
        if item.change.origin and not item.part_of and item.change.action != DELETE
    ]
    words = Counter(
        (change.kind, str(change.set.get("status", "")), str(change.set.get("source_status", "")))
        for _, change, *_ in whole
    )
    living = []
    for history in histories:
        record = _folded(history)
        if not record.deleted:
            words[record.kind, record.status, ""] += 1
            living += [history] if record.headline else []
    samples = [_sample(item.place, _as_record(item)) for item in _spread(whole)]
    samples += [_sample(each.place, _folded(each)) for each in _spread(living)]
    columns = [(field, secrets.mask(name)) for field, name in (mapping.columns if mapping else ())]
    return Overview(columns, _by_status(words), samples[:_SAMPLES])


def _with_status(item: ImportItem, status: str) -> ImportItem:
    values = {**item.change.set, "status": status, "source_status": ""}
    return item._replace(change=item.change._replace(set=values))


def _folded(history: History) -> Record:
    return fold([event for event, _ in history.events])


def _as_record(item: ImportItem) -> Record:
    origin = item.change.origin
    return changed(None, item.change)._replace(created=origin.time if origin else None)


def _spread(found: Sequence[_T]) -> list[_T]:
    """Return the first, the middle and the last."""
    positions = sorted({0, len(found) // 2, len(found) - 1}) if found else []
    return [found[at] for at in positions]


def _sample(place: SourceLocation, record: Record) -> Sample:
    source_id = record.text_of(DecisionRecord.source_id.name)
    if record.kind == "decision":  # its id in the source is a path
        source_id = f"ADR-{record.number}" if record.number is not None else ""
    return Sample(
        *place,
        record.kind,
        first_line(secrets.mask(source_id), 40),
        secrets.mask(record.headline),
        record.status or _UNSTATED.get(record.kind, ""),
        record.text_of(DecisionRecord.date.name) or (record.created or "")[:10],
        [secrets.mask(glob) for glob in record.items_of(DecisionRecord.files.name)],
    )


def _by_status(words: Counter[tuple[str, str, str]]) -> list[StatusCount]:
    counts: Counter[tuple[str, str]] = Counter()
    theirs: dict[tuple[str, str], dict[str, None]] = {}
    for (kind, stated, word), count in words.most_common():
        if status := stated or _UNSTATED.get(kind):
            counts[kind, status] += count
            theirs.setdefault((kind, status), {})[first_line(word, 40)] = None
    return [
        StatusCount(*group, count, list(filter(None, theirs[group])))
        for group, count in counts.most_common()
    ]
