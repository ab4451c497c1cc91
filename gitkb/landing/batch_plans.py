"""Which cards a batch takes: those that a person was shown, and that have no unaccepted flag."""

import contextlib
from collections.abc import Mapping, Sequence

from gitkb.cards import target
from gitkb.cards.records import CardRecord
from gitkb.errors import KbError, Refused
from gitkb.landing import merging, risks
from gitkb.landing.flags import BLOCKS, WARNS
from gitkb.landing.queue import CONFLICTED, MERGED, READY, Queue, QueuedWork
from gitkb.landing.work import Workflow
from gitkb.local import LocalState
from gitkb.tuples import NamedTuple

_LISTED = "listed"


class Shown(NamedTuple):
    """What a person saw of a card's work."""

    commit: str | None
    risks: Sequence[str] | None  # None stands for what this clone last showed, as in one merge


class Pick(NamedTuple):
    """A card to land, at this commit and with no risks but these."""

    card: CardRecord
    commit: str | None
    risks: Sequence[str]


class Left(NamedTuple):
    """A card that a batch does not land, and why."""

    card: CardRecord
    reasons: Sequence[str]
    is_sent_back: bool = False
    output: Sequence[str] = ()


class Plan(NamedTuple):
    picks: list[Pick]
    left: list[Left]


def left_by(card: CardRecord, refusal: KbError) -> Left:
    """Describe a card that a guard refused."""
    return Left(card, refusal.details or [refusal.message])


def _warnings(item: QueuedWork) -> list[str]:
    return [flag.message for flag in item.flags if flag.effect == WARNS]


def note_listed(workflow: Workflow, items: Sequence[QueuedWork]) -> None:
    """Remember the queue as a person saw it, so that a batch lands nothing else."""
    if not workflow.store.actor.is_agent:
        waiting = (item for item in items if item.bucket in (READY, CONFLICTED))
        listed = {item.work.card.id: Shown(item.work.commit, _warnings(item)) for item in waiting}
        with contextlib.suppress(KbError, OSError):
            LocalState.of_clone(workflow.code).set(_LISTED, listed)


def _last_shown(workflow: Workflow, items: Sequence[QueuedWork]) -> dict[str, Shown]:
    """Return what this clone has shown of each card.

    If it has listed none of these cards, as in a script, all count as shown as they are.
    """
    listed = LocalState.of_clone(workflow.code).get(_LISTED) or {}
    was_listed = any(item.work.card.id in listed for item in items)
    found = {}
    for work in (item.work for item in items):
        commit, listed_risks = listed.get(work.card.id, (None, []))
        reviewed, flags = risks.last_reviewed(workflow, work), risks.last_shown(workflow, work)
        if not was_listed:
            # Nobody accepts, unseen, the half-done work of a worker that is still running.
            is_offered = work.commit == work.offered
            found[work.card.id] = Shown(reviewed, None if is_offered else flags or [])
        elif reviewed or commit:
            seen = [*(listed_risks if commit == work.commit else ()), *(flags or ())]
            found[work.card.id] = Shown(reviewed or commit, seen)
    return found


def _pick(workflow: Workflow, item: QueuedWork, shown: Shown | None, *, accept_risk: bool) -> Pick:
    """Take a card into the batch, or refuse and say why not."""
    work = item.work
    if blocks := tuple(flag.message for flag in item.flags if flag.effect == BLOCKS):
        raise Refused("it is blocked", "", blocks)
    if shown is None:
        raise Refused("it is new since you last listed the queue; see 'git kb queue'", "")
    risks.require_reviewed(workflow, work, shown.commit)
    accepted = risks.require_accepted(workflow, item, accept=accept_risk, shown=shown.risks)
    return Pick(work.card, work.commit, accepted)


def plan(
    workflow: Workflow,
    *,
    accept_risk: bool,
    commits: Mapping[str, str] | None = None,
    accepted: Sequence[str] | None = None,
    will_show: bool = False,
) -> Plan:
    """Fetch, and choose from the queue in its order.

    `commits`, by card, and the `accepted` risks are what the person saw. With `will_show` they are
    about to see the plan itself. Otherwise it goes by what this clone last showed.
    """
    workflow.store.actor.require_person("merge cards")
    workflow.leases.catch_up()
    workflow.forget_refs()
    chosen = Plan([], [])
    with target.fresh_tip(workflow.code, workflow.target, strict=True) as tip:
        queue = Queue(workflow, tip)
        items = queue.items([work for work in workflow.all_work(fetching=True) if work.is_live])
        if commits is not None:
            shown = {workflow.leases.card(name).id: Shown(at, ()) for name, at in commits.items()}
            items = [item for item in items if item.work.card.id in shown]
        elif will_show:
            coming = [queue.unverifiable.message] if queue.unverifiable else []
            shown = {each.work.card.id: Shown(None, _warnings(each) + coming) for each in items}
        else:
            shown = _last_shown(workflow, items)
        if accepted is not None:
            shown = {card: seen._replace(risks=accepted) for card, seen in shown.items()}
        for item in items:
            card = item.work.card
            if item.bucket == MERGED or merging.begun(workflow, card, tip):
                chosen.picks.append(Pick(card, item.work.commit, ()))  # it is only to be completed
                continue
            if chosen.picks and queue.unverifiable and queue.unverifiable not in item.flags:
                item.flags.append(queue.unverifiable)  # the cards before it will move the target
            try:
                seen = shown.get(card.id)
                chosen.picks.append(_pick(workflow, item, seen, accept_risk=accept_risk))
            except Refused as refusal:
                chosen.left.append(left_by(card, refusal))
    queued = {item.work.card.id for item in items}
    for card in (workflow.leases.card(each) for each in shown if each not in queued):
        if card.status != "complete":
            chosen.left.append(Left(card, ["it has no work that waits to land"]))
    return chosen
