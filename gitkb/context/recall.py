"""The one ranking of entries for a moment of work: its files, its tags and its words."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from gitkb.context.statuses import EntryStatuses
from gitkb.knowledge import entries
from gitkb.knowledge.records import EntryRecord
from gitkb.store import Store
from gitkb.tuples import NamedTuple

if TYPE_CHECKING:
    from gitkb.context.covering import Cover
    from gitkb.context.renames import Renames

_LINKED_AREA, _ESTABLISHED, _PROPOSED = 1.3, 1.1, 0.8
_TAG, _TEXT = 1.0, 1.5


class Cue(NamedTuple):
    paths: Collection[str] = ()
    tags: Collection[str] = ()
    text: str = ""
    areas: Collection[str] = ()  # linked to the workspace
    kinds: Collection[str] = tuple(entries.KINDS)


class Recalled(NamedTuple):
    store: Store
    entry: EntryRecord
    score: float
    reasons: list[str]
    paths: list[str]  # those of the cue that it covers
    specificity: float = 0  # of the narrowest glob or citation that takes one of them
    is_cited: bool = False  # it cites code in one of them


def _by_files(cover: "Cover") -> tuple[float, str]:
    path = cover.closest
    named = f"{cover.former[path]}, now {path}" if path in cover.former else path
    glob = cover.globs[path]
    is_the_file = glob.lstrip("/") == cover.former.get(path, path)
    return cover.specificity, f"about {named}" if is_the_file else f"'{glob}' covers {named}"


def _by_tags(store: Store, cue: Cue) -> Iterator[tuple[EntryRecord, float, str]]:
    from gitkb.context.query import words_of

    wanted = {tag.lower() for tag in cue.tags}
    any_of = " OR ".join(f'"{" ".join(words)}"' for tag in wanted if (words := words_of(tag)))
    labelled = "SELECT rowid FROM words(?) ORDER BY rowid DESC LIMIT 2000"
    rows = store.word_rows(labelled, [f"labels: ({any_of})"]) if any_of else []
    for entry in store.at_rows([row for (row,) in rows], EntryRecord, cue.kinds).values():
        if shared := [tag for tag in entry.tags if tag.lower() in wanted]:
            yield entry, _TAG * len(shared) ** 0.5, f"tagged {', '.join(shared)}"


def _by_text(
    stores: Sequence[Store], cue: Cue
) -> Iterator[tuple[Store, tuple[EntryRecord, float, str]]]:
    """Score the entries that share a text's words, on one scale for all the stores."""
    from gitkb.context import query
    from gitkb.context.ranking import Ranker

    parsed = query.parse(cue.text) if query.content_words(cue.text) else None
    if parsed is None:
        return
    terms = sum(term.is_content for term in parsed.terms)
    # Nobody asked for these, so a stray shared word is not enough: a longer text needs more.
    enough = 1 if terms <= 2 else 2 if terms <= 10 else 3
    rankers = {store: Ranker(store, {"+kind": cue.kinds}, among=len(stores)) for store in stores}
    related = [
        (store, row, match)
        for store, ranker in rankers.items()
        for row, match in ranker.rank(parsed, guess=False).matches.items()
        if len(match.terms) - match.guessed >= enough
    ]
    leading = sorted(related, key=lambda each: -each[2].score)[:50]
    for store in dict.fromkeys(store for store, _, _ in leading):
        matches = {row: match for its, row, match in leading if its is store}
        for row, entry in store.at_rows(list(matches), EntryRecord).items():
            share = matches[row].score / leading[0][2].score
            share *= 1.25 if entry.kind in parsed.kinds else 1
            yield store, (entry, _TEXT * share, f"mentions {', '.join(matches[row].terms[:4])}")


def recall(
    stores: Sequence[Store],
    cue: Cue,
    statuses: EntryStatuses,
    renames: "Renames | None" = None,
    limit: int | None = 5,
) -> list[Recalled]:
    """Rank the entries that matter for a cue, the most relevant first."""
    found = []
    by_text = list(_by_text(stores, cue)) if cue.text else []
    for store in stores:
        covers = {}
        if cue.paths:
            from gitkb.context.covering import covering

            covers = {c.entry.id: c for c in covering(store, cue.paths, cue.kinds, renames)}
        signals = [(cover.entry, *_by_files(cover)) for cover in covers.values()]
        signals += _by_tags(store, cue) if cue.tags else ()
        signals += (signal for its, signal in by_text if its is store)
        merged: dict[str, Recalled] = {}
        for entry, score, reason in signals:
            so_far = merged.get(entry.id) or Recalled(store, entry, 0, [], [])
            if cover := covers.get(entry.id):
                so_far = so_far._replace(paths=cover.paths, specificity=cover.specificity)
            merged[entry.id] = so_far._replace(
                score=so_far.score + score, reasons=[*so_far.reasons, reason]
            )
        found += [
            _weighed(each, cue)
            for each in merged.values()
            if statuses.is_recallable(store, each.entry)
        ]
    return sorted(found, key=lambda each: (-each.score, -each.entry.clock, each.entry.id))[:limit]


def _weighed(recalled: Recalled, cue: Cue) -> Recalled:
    entry, score, reasons = recalled.entry, recalled.score, recalled.reasons
    if entry.area in cue.areas:
        score, reasons = score * _LINKED_AREA, [*reasons, f"in linked area {entry.area}"]
    score *= _ESTABLISHED if entries.zone(entry) == "established" else 1
    score *= _PROPOSED if entries.status(entry) == "proposed" else 1
    return recalled._replace(score=score, reasons=reasons)
