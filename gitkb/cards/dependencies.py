"""Which cards wait for which, and which are ready to be worked on."""

import graphlib
from collections.abc import Iterable

from gitkb.store import Record, Store

CLOSED = ("complete", "dropped")


def waiting_for(store: Store, card: Record) -> list[Record]:
    needed = store.select("card", id=card.items("needs")) if card.items("needs") else []
    return [other for other in needed if other.text("status") not in CLOSED]


def _links(card: Record, field: str) -> list[str]:
    return [card.text(field)] if card.text(field) else card.items(field)


def cycle(cards: Iterable[Record], field: str = "needs") -> list[str]:
    """The ids along one cycle, the first repeated at the end; empty if there is none."""
    try:
        graphlib.TopologicalSorter({card.id: _links(card, field) for card in cards}).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def leads_back(store: Store, card: Record, field: str) -> bool:
    """Whether following a field from a card, as it is about to be, reaches that card again."""
    seen: set[str] = set()
    frontier = set(_links(card, field))
    while frontier and card.id not in frontier:
        seen |= frontier
        found = store.select(["card"], id=frontier)
        frontier = {link for other in found for link in _links(other, field)} - seen
    return bool(frontier)
