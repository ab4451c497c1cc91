"""Which entries have gone stale, given the code and the cards that have landed."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitkb.cards.records import CardRecord
from gitkb.context import staleness
from gitkb.context.staleness import Staleness
from gitkb.knowledge.records import EntryRecord
from gitkb.project.kb import Kb

if TYPE_CHECKING:
    from gitkb.context.drift import Drift


def drifts(kb: Kb, found: Sequence[EntryRecord]) -> "dict[str, Drift]":
    """Say how the entries' code has changed. Git is asked only if some are anchored."""
    anchored = [entry for entry in found if entry.anchor is not None]
    if not (anchored and kb.code_if_any):
        return {}
    from gitkb.context.drift import Drifts

    measuring = Drifts(kb.code, kb.renames, kb.citations)
    measured = measuring.of(anchored)
    for entry in anchored:
        # What the entry's own card went on to change is part of what the entry is about.
        landed = entry.card and entry.id in measured and _landing_of(kb, entry.card)
        if landed and not measuring.since_commit(entry, landed):
            del measured[entry.id]
    return measured


def _landing_of(kb: Kb, card_id: str) -> str | None:
    cards = (store.get(card_id, CardRecord) for store in kb.stores)
    landed = next((card.landed for card in cards if card), "")
    return kb.code.commit_of(landed) if landed.isalnum() else None


def of(kb: Kb, found: Sequence[EntryRecord]) -> dict[str, Staleness]:
    """Say which of the entries are stale, and why."""
    return staleness.of(found, time.time(), drifts(kb, found))
