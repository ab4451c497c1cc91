"""The queue of work that could land, and a person's answer to what is in it."""

from collections.abc import Sequence

from gitkb.api import cards, threads, values
from gitkb.api.cards import AnsweredCard, Verification
from gitkb.api.leases import Worker
from gitkb.api.threads import Thread
from gitkb.api.value import Value
from gitkb.api.values import Card, Report
from gitkb.cards import holds, target
from gitkb.cards.holds import Hold
from gitkb.errors import NotFound
from gitkb.landing import batch_plans, merging, queue, revoking, risks, signoffs, submitting, views
from gitkb.landing.flags import BLOCKS, FAILS_WITH_TARGET, WARNS, condensed
from gitkb.landing.risks import Unaccepted
from gitkb.landing.submitting import Submitted
from gitkb.landing.work import Workflow
from gitkb.project.kb import Kb
from gitkb.project.views import Views
from gitkb.review import remarks, review_state
from gitkb.store import publication
from gitkb.store.kinds import one_of
from gitkb.tuples import NamedTuple

__all__ = ["Unaccepted", "condensed"]


class Since(Value):
    """What has changed since this reviewer looked at `commit`, apart from what the target brought.

    `diff` is None if this clone lacks that commit. If the work was `rebased` with `conflicts`, it
    shows how those files were resolved.
    """

    commit: str
    diff: str | None
    rebased: bool
    conflicts: tuple[str, ...]


class QueueItem(Value):
    """A card's work, and what stands between it and the target.

    `bucket` is ready, conflicted, merged or abandoned. Whatever is in `blocks` stops a merge, and
    `warns` lists the risks that a merge must accept. Only `get` fills in `diff`, which is the
    whole change, and the fields after it. `requests` are the sign-offs that still ask for changes.
    """

    card: str
    title: str
    bucket: str
    branch: str
    commit: str | None
    worktree: str | None
    landed: str | None
    files: tuple[str, ...]
    flags: tuple[str, ...]
    blocks: tuple[str, ...]
    warns: tuple[str, ...]
    notes: tuple[str, ...]
    verification: Verification | None
    review: Report | None
    signoff: Report | None
    diff: str | None
    since: Since | None
    requests: tuple[Report, ...]
    threads: tuple[Thread, ...]
    failed_merge: Verification | None
    accepted_risks: tuple[str, ...]


class TargetBranch(NamedTuple):
    """Where work lands."""

    name: str
    remote: str | None
    can_push: bool


class Merge(NamedTuple):
    """A card that has landed on the branch `target`, as `commit`."""

    card: Card
    target: str
    commit: str
    accepted_risks: Sequence[str]
    is_checked_out: bool  # the main worktree, where this ran, is still on the card's branch


class DecisionPreview(NamedTuple):
    """The decision that a message makes: 'accepted', 'proposed' or None, and its text."""

    status: str | None
    text: str


def target_branch(kb: Kb, card: str | None = None) -> TargetBranch:
    """Say where a card's work lands."""
    workflow = Workflow.for_card(kb, card)
    can_push = not publication.denied_since(workflow.store)
    return TargetBranch(workflow.target, workflow.remote, can_push)


def require_person(kb: Kb, deed: str) -> None:
    """Refuse an agent, before a front end asks for a confirmation that it could not use."""
    kb.home.actor.require_person(deed)


def _value(record_views: Views, workflow: Workflow, item: queue.QueuedWork) -> QueueItem:
    return QueueItem._of(views.of_item(record_views, workflow.store, item))


def list_queue(kb: Kb) -> list[QueueItem]:
    """List the work on all cards as last fetched: by bucket, and in the order to merge it.

    `merge_all` then lands only these commits, as after `git kb queue`.
    """
    workflow, record_views = Workflow(kb, kb.home), Views(kb)
    workflow.store.refresh()
    with target.fresh_tip(kb.code, workflow.target, offline=True) as tip:
        items = queue.Queue(workflow, tip).items(workflow.all_work(fetching=True))
    batch_plans.note_listed(workflow, items)
    return [_value(record_views, workflow, item) for item in items]


def get(kb: Kb, card: str) -> QueueItem:
    """Fetch a card's work, and return it with its diff.

    This counts as a look at it from this clone, as `git kb queue CARD` does.
    """
    return preflight(kb, card)[0]


def preflight(kb: Kb, card: str) -> tuple[QueueItem, str | None]:
    """Return what `get` does, and a sentence that says how to land the work, if it can be."""
    workflow = Workflow.for_card(kb, card)
    workflow.store.refresh()
    record = workflow.latest(card)
    with target.fresh_tip(kb.code, workflow.target) as tip:
        item = merging.preflight(workflow, record, tip)
        ends = views.compared(workflow, item, tip)
        diff = kb.code.patch(*ends) if ends else ""
        touched = views.touched_by(workflow, item, ends)
        earlier = views.of_round(Views(kb), workflow, item, tip)
    said = [each.to_json() for each in threads.at_commit(workflow, record, item.work.commit)]
    value = _value(Views(kb), workflow, item)
    value = value._with(diff=diff, touched=touched, threads=said, **earlier)
    risks.note_reviewed(workflow, item.work)
    risks.note_shown(workflow, item.work, [*value.blocks, *value.warns])
    return value, _next_step(workflow, item)


def _next_step(workflow: Workflow, item: queue.QueuedWork) -> str | None:
    card, effects = item.work.card, {flag.effect for flag in item.flags}
    if item.bucket == queue.CONFLICTED:
        return f"To settle the conflict, {workflow.how_to_update}."
    if [flag.name for flag in item.flags if flag.effect == BLOCKS] == [FAILS_WITH_TARGET]:
        return f"To mend it, {workflow.how_to_update}. If it failed by chance, merge it again."
    if item.bucket != queue.READY or BLOCKS in effects:
        return None
    if card.request:
        return f"To land it, merge its request: {card.request}"
    if publication.denied_since(workflow.store):
        is_own = workflow.is_own(item.work)
        return f"To offer it: git kb card submit {card.name}" if is_own else None
    risk = " --accept-risk" if WARNS in effects else ""
    step = f"To land it: git kb merge {card.name} --yes{risk}"
    if any(flag.name == "changes-requested" for flag in item.flags):
        return f"{step}; or first settle the request: git kb signoff {card.name} --approve"
    return step


def merge(
    kb: Kb, card: str, *, commit: str | None = None, accept_risks: Sequence[str] = ()
) -> Card:
    """Land a card's work on the target branch, and complete the card. Only a person may.

    Pass the item's `commit`, so that later work is refused; without it, the commit that was last
    looked at in this clone counts. It is also refused unless `accept_risks` holds each of the
    item's `warns`, as they are once the merge has fetched. The error's `details` lists the others.
    """
    try:
        return merge_shown(
            kb, card, accept_risk=bool(accept_risks), commit=commit, shown=list(accept_risks)
        ).card
    except Unaccepted as error:
        error.hint = "settle the risks in this error's details, or add them to accept_risks"
        raise


def preview_merge(kb: Kb, card: str, *, accept_risk: bool, commit: str | None) -> QueueItem:
    """Return what a merge would land now, or refuse as that merge would."""
    workflow = Workflow.for_card(kb, card)
    workflow.leases.catch_up()
    with target.fresh_tip(kb.code, workflow.target, strict=True) as tip:
        item = merging.preflight(workflow, workflow.leases.card(card), tip)
    value = _value(Views(kb), workflow, item)
    if item.bucket != queue.MERGED:
        merging.require_landable(
            workflow, item, tip, accept_risk=accept_risk, commit=commit, shown=value.warns
        )
    return value


def merge_shown(
    kb: Kb,
    card: str,
    *,
    accept_risk: bool,
    commit: str | None = None,
    shown: Sequence[str] | None = None,
) -> Merge:
    """Land a card. `commit` and its risks, `shown`, default to what this clone last showed."""
    workflow, code = Workflow.for_card(kb, card), kb.code
    with merging.once_at_a_time(workflow, card):
        landed = merging.merge(workflow, card, accept_risk=accept_risk, commit=commit, shown=shown)
    value = values.of(kb, Card, workflow.store, landed.card)
    is_checked_out = kb.card_of_branch == value.id and code.git_dir == code.common_dir
    return Merge(value, workflow.target, landed.commit, landed.accepted_risks, is_checked_out)


def submit(kb: Kb, card: str) -> Submitted:
    """Push a verified card's branch, and open a pull request or return the link that does."""
    workflow = Workflow.for_card(kb, card)
    return submitting.submit(workflow, workflow.leases.card(card))


def sign_off(
    kb: Kb,
    card: str,
    *,
    approve: bool,
    message: str = "",
    commit: str | None = None,
    remember: bool | None = None,
) -> AnsweredCard:
    """Approve a card's commit, or send it back with a `message`. Only a person may.

    It is refused if the work is no longer at `commit`, which defaults to the one that was last
    looked at in this clone. An approval is also refused if someone has objected since that look.
    A lasting statement about the code in `message` becomes the result's `decision`. With
    `remember`, the whole message does if it is True, and none of it if it is False.
    """
    return sign_off_shown(
        kb, card, approve=approve, message=message, commit=commit, remember=remember
    )


def preview_decision(kb: Kb, message: str) -> DecisionPreview:
    """Say what a person's message on a card would become, unless they choose otherwise."""
    verdict = remarks.judge(message)
    return DecisionPreview(verdict.status, verdict.text)


def sign_off_shown(
    kb: Kb,
    card: str,
    *,
    approve: bool,
    message: str = "",
    remember: bool | None = None,
    commit: str | None = None,
    plan: str | None = None,
    shown: Sequence[str] | None = None,
) -> AnsweredCard:
    """Sign a card off, unless the `commit`, `plan` or flags that were `shown` are out of date."""
    decided = signoffs.sign_off(
        kb,
        card,
        approve=approve,
        message=message,
        remember=remember,
        commit=commit,
        plan=plan,
        shown=shown,
    )
    return cards.answered(kb, decided)


def is_approval(kb: Kb, verdict: str) -> bool:
    """Read a sign-off's verdict, which is 'approve' or 'changes'."""
    verdicts = (review_state.APPROVE, signoffs.CHANGES)
    return bool(one_of("verdict", verdicts)(kb.home, verdict) == review_state.APPROVE)


def resolve_escalation(
    kb: Kb, card: str, choice: str, message: str = "", *, remember: bool | None = None
) -> AnsweredCard:
    """Answer a card that keeps failing review, with 'retry', 'skip' or 'abort'."""
    decided = signoffs.resolve_escalation(kb, card, choice, message, remember=remember)
    return cards.answered(kb, decided)


def revoke(kb: Kb, card: str, *, reason: str | None = None) -> Worker:
    """End the lease on a card, whoever holds it. Their work is kept. Only a person may.

    It is refused if the card has changed hands since this clone last fetched.
    """
    return revoke_shown(kb, card, reason=reason, shown=None)


def preview_revoke(kb: Kb, card: str) -> tuple[str, Hold, str]:
    """Fetch, and return a card's name, the hold that revoking it would end, and whose that is."""
    workflow = Workflow.for_card(kb, card)
    workflow.leases.catch_up()
    record = revoking.find(workflow, card)
    hold = holds.on(workflow.store, record)
    if hold is None:
        raise NotFound(f"nobody holds card '{record.name}'", "see 'git kb lease list'")
    return record.name, hold, holds.holder(workflow.store, record)


def revoke_shown(kb: Kb, card: str, *, reason: str | None, shown: Hold | None) -> Worker:
    """Revoke a card, unless it is no longer held as shown."""
    workflow = Workflow.for_card(kb, card)
    work = revoking.revoke(workflow, card, (reason or "").strip() or None, shown)
    return Worker._of(views.WorkerViews(Views(kb), workflow).of(work))
