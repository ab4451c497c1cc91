"""Leases: an exclusive, expiring hold on a card, with its worktree."""

import threading
from collections.abc import Sequence

from gitkb.api import notifying, values
from gitkb.api.collisions import Collision
from gitkb.api.values import Card, Lease
from gitkb.cards import external, holders, holds, states
from gitkb.cards.holds import Hold
from gitkb.cards.records import CardRecord, LeaseRecord
from gitkb.errors import BadInput, KbError, Refused
from gitkb.git import Repo, worktrees
from gitkb.landing import briefs, dispatch, pruning
from gitkb.landing.briefs import Brief
from gitkb.landing.views import WorkerViews
from gitkb.landing.work import Workflow
from gitkb.landing.worker_programs import WorkerProgram, usual_agent
from gitkb.landing.worker_runs import Run, WorkerRunner
from gitkb.project import awaiting
from gitkb.project.kb import Kb
from gitkb.project.views import Views
from gitkb.setup.hook_files import HookFiles
from gitkb.store import publication
from gitkb.tuples import NamedTuple

__all__ = ["Brief", "Hold", "Run"]


class Worker(Lease):
    """A lease, with what its holder has changed and when.

    Work that was started without a lease is not `managed`, and has no expiry. `cannot_land` says
    why a merge of the work that it offers was refused.
    """

    managed: bool
    changed_files: tuple[str, ...]
    collisions: tuple[Collision, ...]
    fault: str | None
    cannot_land: str | None
    last_activity: str | None


class ExternalCard(Card):
    """A card that was started without a lease, with the prompt for whatever tool works on it."""

    branch: str
    prompt: str


class Recovery(NamedTuple):
    """What recovering a card would replace, and what someone would lose by it."""

    card: str
    hold: Hold | None
    cost: str | None


def take(
    kb: Kb,
    card: str | None = None,
    *,
    workspace: str | None = None,
    here: bool = False,
    offline: bool = False,
    avoid_overlap: bool = False,
) -> Lease:
    """Lease a card, and check its `branch` out in a `worktree` of its own or, if asked, `here`.

    With no card, take the most urgent that is ready, in `workspace` if one is named. The remote
    decides who gets a card. `offline` leaves it out, and the lease is then provisional.
    `avoid_overlap` prefers, among cards of equal priority, one that is clear of the work in flight.
    """
    _require_a_choice(card, avoid_overlap)
    slug = _slug(kb, workspace)
    workflow = Workflow.for_card(kb, card)
    choose = dispatch.chooser(workflow, slug) if avoid_overlap else None
    lease = workflow.leases.take(card, workspace=slug, here=here, offline=offline, choose=choose)
    return _with_warnings(workflow, lease)


def _require_a_choice(card: str | None, avoid_overlap: bool | None) -> None:
    if card and avoid_overlap:
        raise BadInput(
            "avoiding overlap chooses the card, and one was named",
            "leave the card out, as in 'git kb lease take --next --avoid-overlap'",
        )


def _slug(kb: Kb, workspace: str | None) -> str | None:
    return kb.workspace(workspace)[1].name if workspace else None


def _with_warnings(workflow: Workflow, record: LeaseRecord) -> Lease:
    """Return a lease on which work is about to start, and warn of what may surprise its holder."""
    lease = values.of(workflow.kb, Lease, workflow.store, record)
    if lease.provisional and not publication.denied_since(workflow.store):
        workflow.warn("this lease is provisional: the remote has not accepted it")
    has_hooks = HookFiles(workflow.code).are_active()
    if has_hooks and lease.worktree and not HookFiles(Repo.discover(lease.worktree)).are_active():
        workflow.warn("hooks will not run in that worktree until its hooks folder is set up")
    return lease


def brief(kb: Kb, card: str, *, is_for_the_model: bool = False) -> Brief:
    """Return what someone needs to know before starting a card.

    For an agent, the text leaves out what it has been told, and its hooks will not repeat the rest.
    """
    return briefs.give(kb, *kb.find(card, CardRecord), is_for_the_model=is_for_the_model)


def start_external(kb: Kb, card: str, *, branch: str | None = None) -> ExternalCard:
    """Claim a card for work on a branch, with no lease or worktree."""
    workflow = Workflow.for_card(kb, card)
    started = external.start(workflow.leases, card, branch)
    text = briefs.give(kb, workflow.store, started).text
    prompt = f"Work on the branch {started.branch}.\n\n{text}"
    return values.of(kb, ExternalCard, workflow.store, started)._with(prompt=prompt)


def list_leases(kb: Kb) -> list[Worker]:
    """List who is working on which card, as last fetched."""
    views, found = Views(kb), []
    for store in kb.stores:
        workflow = Workflow(kb, store)
        workers = WorkerViews(views, workflow)
        found += [Worker._of(workers.of(work)) for work in workflow.all_work() if work.is_live]
    return found


def heartbeat(kb: Kb, card: str) -> Lease:
    """Say that work on a card goes on, which renews its lease once half of its time is gone."""
    workflow = Workflow.for_card(kb, card)
    return values.of(kb, Lease, workflow.store, workflow.leases.heartbeat(card))


def block(kb: Kb, card: str, reason: str) -> Lease:
    """Say why work on a card cannot go on. `recover` reopens its lease."""
    return block_shown(kb, card, reason, shown=None)


def block_shown(kb: Kb, card: str, reason: str, *, shown: Hold | None) -> Lease:
    """Block a card's lease, unless it is no longer the one that was shown."""
    if not reason.strip():
        raise BadInput("blocking needs a reason", "say what is in the way")
    workflow = Workflow.for_card(kb, card)
    lease = workflow.leases.move(card, "block", shown=shown, reason=reason.strip())
    awaiting.begin(kb)
    return values.of(kb, Lease, workflow.store, lease)


def release(kb: Kb, card: str, *, reason: str | None = None) -> Lease:
    """Give a card back. Its worktree and branch are kept."""
    workflow = Workflow.for_card(kb, card)
    lease = workflow.leases.move(card, "release", reason=(reason or "").strip() or None)
    return values.of(kb, Lease, workflow.store, lease)


def held_here(kb: Kb, *, only_blocked: bool) -> list[str]:
    """List the cards that the actor could release in this clone, apart from those in review."""
    found = (
        lease
        for store in kb.stores
        for lease in holders.taken_here(store, kb.code)
        if not kb.session or lease.session == kb.session
    )
    if only_blocked:
        return [lease.card for lease in found if lease.state == states.BLOCKED]
    return [lease.card for lease in found if lease.state != states.READY]


def recover(kb: Kb, card: str) -> Lease:
    """Reopen a blocked or expired lease, and mend its worktree.

    Someone else's lease is replaced by a new one if it has expired or, for a person, is blocked.
    """
    return recover_shown(kb, card, shown=None)[1]


def preview_recovery(kb: Kb, card: str) -> Recovery:
    """Say what a person should know before recovering a card. An agent is asked nothing."""
    workflow = Workflow.for_card(kb, card)
    if workflow.store.actor.is_agent:
        return Recovery(card, None, None)
    record = workflow.latest(card)
    lease, hold = holders.current(workflow.store, record.id), holds.on(workflow.store, record)
    cost = workflow.leases.cost_of_recovery(lease) if lease and hold else None
    return Recovery(record.name, hold, cost)


def recover_shown(kb: Kb, card: str, *, shown: Hold | None) -> tuple[str, Lease]:
    """Recover a card if it is still held as shown. Return a verb for what was done, and a lease."""
    workflow = Workflow.for_card(kb, card)
    verb, lease = workflow.leases.recover(card, shown)
    return verb, _with_warnings(workflow, lease)


def commit(kb: Kb, message: str) -> tuple[str | None, str]:
    """Commit all changes on a card's branch. Return the commit, if made, and what git said."""
    if kb.leased_card() is None:
        raise Refused("this commits only on a card's branch", "take a card with kb_lease_take")
    result = worktrees.commit_all(kb.code, message)
    made = None if result.code else kb.code.commit_of("HEAD")
    return made, (result.text + result.stderr).strip()


def has_worktree(kb: Kb, cards: Sequence[Card]) -> bool:
    """Tell whether this clone has a worktree on the branch of any of these cards."""
    here = {holders.card_of_branch(branch) for branch in worktrees.by_branch(kb.code)}
    return any(card.id in here for card in cards)


def prune(kb: Kb) -> tuple[list[str], dict[str, str]]:
    """Remove merged cards' clean worktrees. Return their folders, and why the others are kept."""
    return pruning.prune(Workflow(kb, kb.home))


def run(
    kb: Kb,
    card: str | None,
    *,
    command: Sequence[str],
    agent: str | None,
    workspace: str | None,
    jobs: int | None,
    stopping: threading.Event,
    avoid_overlap: bool | None = None,
    echoes: bool = False,
) -> tuple[list[Run], KbError | None]:
    """Take a card, or the next, run a command or an agent in its worktree, and verify the work.

    With `jobs`, go on until no card is ready. Return the runs, and any error that ended them.
    `avoid_overlap` is the default for more than one job. `echoes` copies the output to stderr.
    """
    _require_a_choice(card, avoid_overlap)
    slug = _slug(kb, workspace)
    if agent:
        agent = agent.strip().lower()
    elif not command:
        agent = usual_agent(kb.code, card and Workflow.for_card(kb, card).latest(card).id)
    runner = WorkerRunner(kb, WorkerProgram(agent, command, echoes=echoes), stopping)
    runner.avoids_overlap = (jobs or 1) > 1 if avoid_overlap is None else avoid_overlap
    with notifying.watching(kb):
        runner.work(card, slug, jobs)
    # Running out of cards, or into a cap, is how working through the queue ends.
    errors = (each for each in runner.errors if not (runner.runs and isinstance(each, Refused)))
    return runner.runs, next(errors, None)
