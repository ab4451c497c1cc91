"""Finding records: by filters and by words.

Each operation loads the part of `gitkb.context` that only it needs, since all of them are timed.
"""

import heapq
import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from gitkb.api import values
from gitkb.api.values import AnyRecord
from gitkb.cards import planning
from gitkb.context import filters
from gitkb.context.filters import Filters
from gitkb.knowledge import entries
from gitkb.knowledge.records import EntryRecord
from gitkb.project.kb import Kb
from gitkb.store import Record
from gitkb.store.kinds import one_of
from gitkb.text import times
from gitkb.tuples import NamedTuple

if TYPE_CHECKING:
    from gitkb.context.search import Similarities
    from gitkb.history.reader import History

KINDS = (*entries.KINDS, "journal", "document", "card")
SORTS: dict[str, Callable[[Record], Any]] = {
    "created": lambda record: record.clock,
    "updated": lambda record: record.updated or "",
    "title": lambda record: record.headline.casefold(),
    "area": lambda record: record.area if isinstance(record, EntryRecord) else "",
    "kind": lambda record: record.kind,
    "number": lambda record: record.number or 0,
}
_STATUSES = (*entries.STATUSES, "pending", *planning.STATUSES, "archived")


class Hit(AnyRecord):
    """A record that a search found. `highlights` are the spans of `snippet` that matched."""

    title: str | None
    text: str | None
    status: str | None
    area: str | None
    workspace: str | None
    path: str | None
    score: float
    snippet: str
    highlights: tuple[tuple[int, int], ...]


class FoundCommits(NamedTuple):
    hits: list[Hit]
    limits: list[str]  # what this clone or its index lacks


class Only(NamedTuple):
    """What narrows a listing or a search, as someone typed it."""

    kinds: Sequence[str] | None = None
    area: str | None = None
    tags: Sequence[str] | None = None
    status: str | None = None
    workspace: str | None = None
    zone: str | None = None
    author: str | None = None
    since: str | None = None
    until: str | None = None
    archived: bool = False  # include archived and pending entries


def search(
    kb: Kb,
    query: str,
    *,
    kind: str | None = None,
    area: str | None = None,
    tags: Sequence[str] = (),
    limit: int = 10,
    history: bool = False,
) -> list[Hit]:
    """Search entries, journals, documents and cards in plain words, the best match first.

    With `history`, up to `limit` of the code's commits follow, each of the kind "commit".
    """
    kinds = [one_of("kind", KINDS)(kb.stores[0], kind)] if kind else None
    only = Only(kinds, area, tags)
    hits = find(kb, query, only, limit=limit)
    return hits + find_commits(kb, query, only, limit=limit).hits if history else hits


def find_commits(kb: Kb, query: str, only: Only, *, limit: int) -> FoundCommits:
    """Search the code's commits. A filter that only records can pass leaves them all out."""
    from gitkb.api.history import ask_if_possible
    from gitkb.context import commit_search

    if any((only.kinds, only.area, only.tags, only.status, only.workspace, only.zone)):
        return FoundCommits([], [])
    wanted = _filters(kb, only, ())

    def question(history: "History") -> FoundCommits:
        matches = commit_search.search(history, query, wanted, limit)
        return FoundCommits([Hit._of(commit_search.view(each)) for each in matches], history.limits)

    return ask_if_possible(kb, question) or FoundCommits([], [])


def find(kb: Kb, query: str, only: Only, *, limit: int, by_meaning: bool = False) -> list[Hit]:
    """Search with any filter. `by_meaning` adds the embedding model, where one is installed."""
    from gitkb.context.search import search
    from gitkb.context.snippets import snippet

    wanted = _filters(kb, only, KINDS)
    # With no records, as on the first day, a model would be downloaded to compare nothing.
    needs_model = by_meaning and any(store.select(KINDS, last=1) for store in kb.with_included)
    similarities = _similarities(kb) if needs_model else None
    results = search(kb.with_included, query, wanted, kb.statuses, limit, similarities)
    hits = []
    found = values.of_all(kb, Hit, ((each.store, each.record) for each in results))
    for hit, result in zip(found, results, strict=True):
        text, spans = snippet(result.matched, result.spellings)
        hits.append(hit._with(score=round(result.score, 4), snippet=text, highlights=spans))
    return hits


def list_records(
    kb: Kb, only: Only, *, limit: int | None = None, sort: str | None = None, reverse: bool = False
) -> list[AnyRecord]:
    """List entries, or records of the kinds asked for, oldest first or in one of `SORTS`.

    `limit` keeps the newest or, with `sort`, the first in that order.
    """
    wanted, last = _filters(kb, only, list(entries.KINDS)), None if sort else limit
    found = [(s, each) for s in kb.stores for each in filters.select(s, wanted, kb.statuses, last)]
    for store in kb.included:
        theirs = [(store, each) for each in filters.select(store, wanted, kb.statuses, last)]
        found = list(heapq.merge(theirs, found, key=lambda pair: pair[1].created or ""))
        found = found[-last:] if last else found
    if sort:
        found.sort(key=lambda pair: SORTS[sort](pair[1]))
    if reverse:
        found.reverse()
    return values.of_all(kb, AnyRecord, found[:limit])


def _filters(kb: Kb, only: Only, default_kinds: Collection[str]) -> Filters:
    store = kb.stores[0]

    def kind(name: str) -> str:
        if name in kb.schema.kinds or any(each.select(name, last=1) for each in kb.stores):
            return name
        singular = "document" if name in ("doc", "docs") else name.removesuffix("s")
        return str(one_of("kind", list(kb.schema.kinds))(store, singular))

    return Filters(
        kinds=[kind(name) for name in only.kinds] if only.kinds else default_kinds,
        area=(only.area or "").strip().lower() or None,
        workspace=only.workspace and kb.workspace(only.workspace)[1].name,
        tags=only.tags or (),
        status=only.status and one_of("status", _STATUSES)(store, only.status),
        zone=only.zone,
        author=only.author,
        since=only.since and times.parse(only.since, end_of_day=False),
        until=only.until and times.parse(only.until),
        archived=only.archived,
    )


def _similarities(kb: Kb) -> "Similarities | None":
    """Load the embedding model, if the extra is installed and it is not switched off."""
    chosen = kb.repo.setting("kb.embeddings")
    if chosen is not None and chosen.lower() in ("", "off", "false", "no", "none"):
        return None
    from gitkb.context import semantic

    if not (chosen or semantic.is_installed()):
        return None
    try:
        model = os.path.expanduser(chosen or semantic.DEFAULT_MODEL)
        return semantic.Embedder(model, kb.notify).similarities
    except Exception as error:  # a missing package, no network, a folder that is no model
        cause = str(error).partition("\n")[0]
        kb.warnings.append(
            f"searching by words only: {cause}; 'git config kb.embeddings off' ends this notice"
        )
        return None
