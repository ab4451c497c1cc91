"""Every card in a few words, for sorting and counting a board of any size."""

import functools
import json
from collections.abc import Sequence
from typing import cast

from gitkb.cards import holders, planning
from gitkb.cards.dependencies import Waits
from gitkb.cards.records import CLOSED, CardRecord, LeaseRecord
from gitkb.store import Store, tables
from gitkb.tuples import NamedTuple

# The + keeps SQLite on the indexes of card and status, which answer this without reading a record.
_LEASED_AND_OPEN = """
    SELECT card FROM records WHERE card IS NOT NULL AND +kind = 'lease' EXCEPT
    SELECT id FROM records WHERE status IN (SELECT value FROM json_each(?)) AND +kind = 'card'
    ORDER BY 1"""


class Summary(NamedTuple):
    """What the board needs of a card. Summaries sort in the order in which to take cards."""

    urgency: int
    rank: float
    id: str
    status: str
    title: str
    words: str
    workspace: str
    tags: Sequence[str]
    needs: Sequence[str]
    parent: str
    defer: str
    updated: str
    is_vague: bool
    needs_approval: bool


class Board:
    """The summaries of all the cards in some stores."""

    def __init__(self, stores: Sequence[Store]) -> None:
        self._stores = stores
        self.cards: dict[str, Summary] = {}
        for store in stores:
            self.cards |= _summaries(store)
        self.waits = Waits.among(self.cards)
        self.now = stores[0].now()

    def is_ready(self, card: Summary) -> bool:
        is_waiting = self.waits.is_waiting(card, self.now)
        return planning.is_ready(
            card.status, needs_approval=card.needs_approval, is_waiting=is_waiting
        )

    def cycle(self) -> list[str]:
        """Return the ids of cards that wait for each other, as edits made apart can leave them."""
        return self.waits.cycle(card for card in self.cards.values() if card.needs or card.parent)


def leases_of_open_cards(store: Store) -> dict[str, LeaseRecord]:
    """Return the current lease of each card that is not closed, by card."""
    return holders.by_card(store, _leased_and_open(store, *store.tips))


@functools.lru_cache(maxsize=1)
def _leased_and_open(store: Store, *tips: str | None) -> Sequence[str]:
    """List the open cards that ever had a lease. It is asked often, and only tips change it."""
    return [card for (card,) in store.rows(_LEASED_AND_OPEN, [json.dumps(CLOSED)])]


def _summaries(store: Store) -> dict[str, Summary]:
    where, values = store.where({"kind": "card", "deleted": False})
    rows = store.rows(f"SELECT data FROM records WHERE {where}", values)
    found = {each.id: each for each in (_summary(row) for (row,) in rows)}
    leases = leases_of_open_cards(store)
    for card in store.select(CardRecord, id=list(leases)):
        if card.id in found:  # another process may have added it to the index just now
            status = planning.status(card, leases[card.id], store.now())
            found[card.id] = found[card.id]._replace(status=status)
    return found


@functools.lru_cache(maxsize=50_000)
def _summary(row: bytes) -> Summary:
    """Summarise a row of the index. The whole row is the cache's key, so no answer goes stale."""
    card = cast(CardRecord, tables.load(row))
    words = (card.id, card.headline, card.type, card.assignee, *card.tags)
    return Summary(
        *card.order,
        planning.status(card, lease=None, now=0),
        card.headline,
        " ".join(words).casefold(),
        card.workspace,
        tuple(card.tags),
        tuple(card.needs),
        card.parent,
        card.defer,
        card.updated or "",
        not (card.criteria or card.description),
        card.needs_approval,
    )
