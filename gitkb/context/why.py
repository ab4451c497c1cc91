"""Why is this like this? The entries that cover a path, and the cards that changed it."""

import contextlib
import re
from collections.abc import Sequence

from gitkb.cards.records import CardRecord
from gitkb.context import nearest
from gitkb.context.covering import ONE_FILE
from gitkb.context.recall import Recalled
from gitkb.context.renames import Renames
from gitkb.context.statuses import EntryStatuses
from gitkb.errors import BadInput
from gitkb.git import GitError, Repo, blame, history
from gitkb.git.history import Commit
from gitkb.knowledge.records import DecisionRecord
from gitkb.store import Store
from gitkb.tuples import NamedTuple

_LEADING_CARDS = 3  # of a file; older ones must not bury the rules of its folder
_MOST_COMMITS = 100
# A squash indents the messages that it joins, and a host's merge names only the branch.
_CARD = r"(?im)^\W*Card:\s*([0-9a-f]{8,20})\s*$|joyzoning/card-([0-9a-f]{20})"


class Explanation(NamedTuple):
    entries: list[Recalled]
    cards: list[tuple[Store, CardRecord, list[Commit]]]
    order: list[str]  # the ids of all of those, the most specific first
    commit: Commit | None  # that last changed the line
    last: blame.Blame | None  # the line as that commit had it
    is_traced: bool  # a line was asked about, and this clone has what it takes to trace it


def _cards(
    stores: Sequence[Store], commits: Sequence[Commit]
) -> list[tuple[Store, CardRecord, list[Commit]]]:
    found: dict[str, tuple[Store, CardRecord, list[Commit]]] = {}
    for commit in (each for each in commits if "card" in each.message.lower()):
        for name in dict.fromkeys("".join(each) for each in re.findall(_CARD, commit.message)):
            for store in stores:
                for card in store.named(name, ["card"])[2][:1]:
                    assert isinstance(card, CardRecord)
                    found.setdefault(card.id, (store, card, []))[2].append(commit)
    return list(found.values())


def _of_card(store: Store, card: CardRecord, statuses: EntryStatuses) -> list[Recalled]:
    written = [
        *store.select(DecisionRecord, card=card.id),
        *store.select(DecisionRecord, id=card.links),
    ]
    reason = f"decided for card {card.name}"
    return [
        Recalled(store, each, 0, [reason], [], nearest.DECIDED_FOR_LINES)
        for each in written
        if statuses.is_recallable(store, each)
    ]


def explain(
    code: Repo,
    stores: Sequence[Store],
    statuses: EntryStatuses,
    renames: Renames,
    path: str,
    files: Sequence[str],
    lines: range | None,
) -> Explanation:
    """Find what is behind a path. `files` are the path itself or, for a folder, those in it."""
    line, spots = (lines.start, [lines]) if lines else (None, [])
    is_folder = list(files) != [path]
    needs_log = line is None and any(store.select(CardRecord, last=1) for store in stores)
    log = history.touching(code, path, _MOST_COMMITS, is_folder=is_folder)
    with log if needs_log else contextlib.nullcontext(list) as listed:
        recalled = nearest.about(stores, statuses, renames, files, spots)  # while git lists
        cards = _cards(stores, listed())
    commit, last, is_traced = None, None, False
    if line is not None:
        try:
            last, is_traced = blame.of_line(code, path, line), True
        except blame.NotFetched:
            pass
        except GitError as error:
            raise BadInput(
                f"cannot trace line {line}: {error.cause}", f"try 'git kb why {path}'"
            ) from None
        if last and last.commit in code.shallow_commits():  # git blames it for every older line
            last, is_traced = None, False
        commit = history.commit(code, last.commit) if last else None
        cards = _cards(stores, [commit] if commit else [])
        decided = [each for store, card, _ in cards for each in _of_card(store, card, statuses)]
        recalled = nearest.in_order([*recalled, *decided])
    card_ids = [card.id for _, card, _ in cards]
    if is_folder:
        order = [*(each.entry.id for each in recalled), *card_ids]
    else:
        order = _order(recalled, card_ids, ONE_FILE if line is None else nearest.CITES_LINES)
    return Explanation(recalled, cards, order, commit, last, is_traced)


def _order(entries: Sequence[Recalled], card_ids: Sequence[str], least: float) -> list[str]:
    """List ids, with the latest cards right after the entries whose specificity reaches `least`."""
    close = [each.entry.id for each in entries if each.specificity >= least]
    broad = [each.entry.id for each in entries if each.specificity < least]
    return [*close, *card_ids[:_LEADING_CARDS], *broad, *card_ids[_LEADING_CARDS:]]
