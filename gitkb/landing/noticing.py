"""Completing cards whose work git shows to be on the target, however it got there."""

from collections.abc import Sequence

from gitkb.cards import holding, planning, states, target
from gitkb.landing.queue import Queue
from gitkb.landing.work import Desk, Work
from gitkb.store import Change, Record


def completion(desk: Desk, work: Work, landed: str, risks: Sequence[str] = ()) -> list[Change]:
    """Git says that the work is on the target, so anyone may record it."""
    card, lease = desk.store.require(work.card.id), holding.current(desk.store, work.card.id)
    if card.text("status") == "complete" or card.deleted:
        return []
    values = {"status": "complete", "landed": landed, "accepted_risks": list(risks) or None}
    changes = [card.change(planning.LAND, values)]
    if lease and holding.is_open(lease):
        if work.lease and work.lease.id == lease.id:
            ending = {"ended": states.MERGED, "commit": work.commit or work.offered, "reason": None}
            changes.append(lease.change("merge", ending))
        else:
            ending = {"ended": states.RELEASED, "reason": "earlier work on the card has landed"}
            changes.append(lease.change("release", ending))
    return changes


def complete_landed(desk: Desk, *, offline: bool = False) -> list[Record]:
    """For work that did not land through `merge`, such as a pull request."""
    if not any(work.awaits_landing for work in desk.all_work()):
        return []
    with target.fresh_tip(desk.code, desk.target, offline=offline) as tip:
        queue = Queue(desk, tip)
        waiting = [work for work in desk.all_work(fetching=True) if work.awaits_landing]
        found = [(work, at) for work in waiting if (at := queue.landing_of(work))]
    if found:
        desk.leases.claim(lambda _: [c for work, at in found for c in completion(desk, work, at)])
    return [work.card for work, _ in found]
