"""The check of what any importer found, before it is written.

Each sign of a misread either stops the import or is a warning, and names the option that settles
it. A record whose status could not be read is never in force or ready.
"""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from gitkb.errors import BadInput
from gitkb.exchange import files, vocabulary
from gitkb.exchange.items import (
    ColumnMapping,
    ImportItem,
    ImportRequest,
    Note,
    SourceLocation,
    warning,
)
from gitkb.exchange.vocabulary import as_option, status_key
from gitkb.git import work_files
from gitkb.knowledge.records import DecisionRecord
from gitkb.store.events import DELETE
from gitkb.text import first_line, globs, times

_CLOCKS_DIFFER = 2 * 86400  # seconds: a time with no zone can be a day ahead, and so can a clock
_MANY_ALIKE = 3
_ROWS_TO_A_TITLE = 4  # on average, in a column that holds types or the like


def horizon(request: ImportRequest) -> int:
    """Return the time, in seconds, after which nothing can have happened yet."""
    return int(request.store.now()) + _CLOCKS_DIFFER


class ItemCheck:
    """Takes from each item what it must not be trusted with, and collects the warnings."""

    def __init__(self, request: ImportRequest, notes: list[Note]) -> None:
        self._notes, self._horizon = notes, horizon(request)
        self._latest_time = times.stamp(self._horizon)

    def __call__(self, item: ImportItem) -> ImportItem:
        if item.unread_status is not None:
            item = self._without_authority(item, item.unread_status)
        origin = item.change.origin
        if origin and (origin.revision > self._horizon or (origin.time or "") > self._latest_time):
            item = self._undated(item)
        return item

    def _without_authority(self, item: ImportItem, word: str) -> ImportItem:
        change = item.change
        is_card = change.kind == "card"
        outcome = "the card is in the backlog" if is_card else f"the {change.kind} is proposed"
        if word:  # with no word, the importer says why it found none
            shown = first_line(word, 60)
            option = as_option("--status", f"{word if shown == word else 'THEIRS'}=OURS")
            cause = f"unknown status '{shown}' is kept in source_status; {outcome}"
            self._notes.append(warning(item.place, f"{cause} unless you give {option}"))
        values = {**change.set, "status": "backlog" if is_card else "proposed"}
        return item._replace(change=change._replace(set=values))

    def _undated(self, item: ImportItem) -> ImportItem:
        """Keep a time in the future from outranking every later version of its record."""
        origin = item.change.origin
        assert origin
        is_update = origin.revision > self._horizon
        day = (times.stamp(origin.revision) if is_update else origin.time or "")[:10]
        advice = "correct it, or give --date-order, and import again"
        self._notes.append(warning(item.place, f"the date {day} is in the future; {advice}"))
        origin = origin._replace(revision=0 if is_update else origin.revision)
        return item._replace(change=item.change._replace(origin=origin))


def about_all(
    request: ImportRequest, found: Collection[ImportItem], mapping: ColumnMapping | None
) -> Iterator[Note]:
    """Yield a warning for each sign that shows only across records. Raise for the surest."""
    records = [i for i in found if i.part_of is None and i.change.action != DELETE]
    yield from _repeated_titles(request, records, mapping)
    yield from _no_known_status(records, mapping)
    yield from _unused_choices(request, records)
    yield from _anchored_to_themselves(request, records)


def about_numbers(request: ImportRequest, created: Iterable[ImportItem]) -> Iterator[Note]:
    """Warn of each new decision that brings the number of one that was written here."""
    numbered = {i.change.set.get("number"): i for i in created if i.change.kind == "decision"}
    for ours in request.store.select(DecisionRecord) if numbered else ():
        if ours.number in numbered and ours.number is not None and not ours.source_id:
            yield warning(
                numbered[ours.number].place,
                f"ADR-{ours.number} is also '{first_line(ours.headline, 60)}' here;"
                " if that is not published yet, the next sync gives it a new number",
            )


def _repeated_titles(
    request: ImportRequest, records: Sequence[ImportItem], mapping: ColumnMapping | None
) -> Iterator[Note]:
    foreign = [item for item in records if item.change.origin and not item.only_new]
    for kind in vocabulary.OUR_STATUSES:
        titled = [i for i in foreign if i.change.kind == kind and "title" in i.change.set]
        uses = Counter(str(item.change.set["title"]) for item in titled)
        repeated = sum(n for n in uses.values() if n >= max(2, min(_MANY_ALIKE, len(titled))))
        # A board has recurring chores, but no team makes one decision three times.
        if not repeated or (kind == "card" and repeated * 3 < len(titled)):
            continue
        title, count = uses.most_common(1)[0]
        cause = f"{count:,} of {len(titled):,} {kind}s are titled '{first_line(title, 60)}'"
        column = mapping and mapping.header_of("title")
        if not column or "title" in request.columns:
            advice = "if that is not their subject, give each its own title and import again"
        elif len(uses) > 1 and len(uses) * _ROWS_TO_A_TITLE <= len(titled):
            raise BadInput(
                f"{cause}, so the column '{column}' does not seem to hold titles",
                "name the one that does with --column title=HEADER; if it is this one, give "
                + as_option("--column", f"title={column}"),
            )
        else:
            advice = f"if the column '{column}' holds no titles, give --column title=HEADER"
        place = next(item.place for item in titled if item.change.set["title"] == title)
        yield warning(place, f"{cause}; {advice}")


def _no_known_status(
    records: Sequence[ImportItem], mapping: ColumnMapping | None
) -> Iterator[Note]:
    column = mapping and mapping.header_of("status")
    if not (mapping and column and any(item.unread_status for item in records)):
        return
    if not any(i.unread_status is None and "source_status" in i.change.set for i in records):
        cause = f"no value in the column '{column}' is a status that we know"
        advice = "map each with --status THEIRS=OURS, or give --column status=HEADER"
        yield warning(mapping.place, f"{cause}; {advice}")


def _unused_choices(request: ImportRequest, records: Sequence[ImportItem]) -> Iterator[Note]:
    for theirs, ours in request.statuses.items():
        given = (i.change.set for i in records if i.change.set.get("status") == ours)
        words = (str(values.get("source_status") or ours) for values in given)
        is_unstated = theirs == vocabulary.NO_STATUS
        if not any(is_unstated or f"-{theirs}-" in f"-{status_key(word)}-" for word in words):
            cause = f"{as_option('--status', f'{theirs}={ours}')} applies to no record"
            advice = "check their word, and that ours suits the kind of record"
            yield warning(SourceLocation(request.path, 0), f"{cause}; {advice}")


def _anchored_to_themselves(
    request: ImportRequest, records: Sequence[ImportItem]
) -> Iterator[Note]:
    """Warn of globs that cover the file that they came from, and none of the project's code."""
    anchored = {
        (item.place.file, tuple(map(str, item.change.set["files"]))): item
        for item in reversed(records)
        if isinstance(item.change.set.get("files"), list)
    }
    paths = {file: files.in_repository(request.code, file) for file, _ in anchored}
    project: list[str] = []
    for (file, patterns), item in anchored.items():
        if not (request.code and (path := paths[file]) and _is_rooted_at(patterns, path)):
            continue
        project = project or work_files.not_ignored(request.code, ())
        compiled = globs.compile_globs(patterns)
        others = (each for each in project if not _is_alike(each, path))
        if not any(globs.matching(compiled, each) for each in others):
            cause = f"'{', '.join(patterns)}' covers only the file that it came from"
            advice = "state the code's globs in the file, or use 'git kb edit ID --files GLOB'"
            yield warning(item.place, f"{cause}, so no change to code brings it up; {advice}")


def _is_rooted_at(patterns: Sequence[str], path: str) -> bool:
    """Tell whether every glob names this file, or a folder above it."""
    above = globs.prefixes(path)[1:]
    return bool(patterns) and all(globs.fixed_prefix(each) in above for each in patterns)


def _is_alike(other: str, path: str) -> bool:
    """Tell whether a file is this one, or another document in the same hidden folder."""
    folder = posixpath.dirname(path)
    is_hidden = "/." in f"/{folder}"
    is_document = other.endswith((".md", posixpath.splitext(path)[1] or ".md"))
    return other == path or (is_hidden and is_document and other.startswith(f"{folder}/"))
