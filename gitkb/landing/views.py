"""Workers and the queue's items as programs see them."""

import functools
from collections.abc import Sequence

from gitkb import reports
from gitkb.cards import leases, states
from gitkb.context.renames import Renames
from gitkb.git import diffs
from gitkb.landing import attempts, looks
from gitkb.landing.collisions import Survey
from gitkb.landing.queue import MERGED, Queue, QueuedWork
from gitkb.landing.work import Inspection, Work, Workflow
from gitkb.project.views import View, Views
from gitkb.review import review_state
from gitkb.review.touched import Touched
from gitkb.store import Store
from gitkb.text import times


class WorkerViews:
    """Builds the views of one store's workers, looking the target up only once."""

    def __init__(self, views: Views, workflow: Workflow) -> None:
        self._views = views
        self._workflow = workflow
        self._inspections: dict[str, Inspection] = {}

    def _inspect(self, work: Work) -> Inspection:
        if work.card.id not in self._inspections:
            self._inspections[work.card.id] = self._workflow.inspect(work)
        return self._inspections[work.card.id]

    @functools.cached_property
    def _collisions(self) -> dict[str, list[View]]:
        with Survey(self._workflow, lambda work: self._inspect(work).uncommitted) as survey:
            return {card: [each.view for each in survey.of(card)] for card in survey.in_flight}

    @functools.cached_property
    def _queue(self) -> Queue | None:
        tip = self._workflow.known_tip
        return Queue(self._workflow, tip) if tip else None

    def commits(self, work: Work) -> list[tuple[str, str]]:
        """List the time and subject of the latest commits that the target lacks, oldest first."""
        if not (self._queue and work.commit) or work.commit == self._queue.tip:
            return []
        return [(times.stamp(time), subject) for time, subject in self._queue.subjects(work.commit)]

    def _reported(self, work: Work) -> Sequence[str]:
        """List the paths that another clone's unfinished lease has reported as changed."""
        lease = work.lease
        if not lease or lease.state == states.READY or self._workflow.is_own(work):
            return ()
        return lease.changed

    def _refusal(self, work: Work) -> str | None:
        """Say why a merge of offered work was refused, unless it has been verified since."""
        state = work.lease.state if work.lease else work.card.status
        if state not in (states.READY, "in-review") or not work.commit:
            return None
        refusal = reports.standing_refusal(self._workflow.store, work.card.id, work.commit)
        return refusal and f"Its merge was refused: {attempts.summary(refusal)}"

    def of(self, work: Work) -> View:
        """Return the view of a lease or of external work, with what it has changed and when."""
        workflow, lease = self._workflow, work.lease
        moments = [(lease or work.card).updated, *(time for time, _ in self.commits(work))]
        if lease:
            moments.append(leases.last_heartbeat(workflow.code, lease))
        uncommitted, fault = self._inspect(work)
        committed = self._queue.files(work.commit) if self._queue and work.commit else []
        return (self._views.of(workflow.store, lease) if lease else _external(work)) | {
            "managed": bool(lease),
            "changed_files": sorted({*committed, *uncommitted, *self._reported(work)}),
            "collisions": self._collisions.get(work.card.id, []) if work.is_live else [],
            "fault": str(fault) if fault else None,
            "cannot_land": self._refusal(work),
            "last_activity": max(filter(None, moments), default=None),
        }


def _external(work: Work) -> View:
    """Give work that has no lease the fields of one."""
    card = work.card
    return {
        "id": card.id,
        "kind": "external",
        "card": card.id,
        "title": card.headline,
        "status": card.status,
        "holder": card.worker,
        "branch": work.branch,
        "worktree": work.worktree,
        "expires": None,
        "provisional": False,
        "reason": None,
    }


def touched_by(workflow: Workflow, item: QueuedWork, ends: tuple[str, str] | None) -> list[View]:
    """Describe the records whose cited code some work would change, if it has yet to land."""
    kb, code = workflow.kb, workflow.code
    base = ends and item.bucket != MERGED and code.merge_base(*ends)
    if not (ends and base):
        return []
    stores, commit = kb.shared_stores(), ends[1]
    changes = diffs.between(code, [base], commit)
    return Touched(changes, stores, kb.statuses, Renames(code, stores, commit)).records()


def compared(workflow: Workflow, item: QueuedWork, tip: str | None) -> tuple[str, str] | None:
    """Return the commit to compare some work with, and the work's own, if this clone has both."""
    code = workflow.code
    commit = item.work.commit and code.commit_of(item.work.commit)
    if item.bucket != MERGED:
        return (tip, commit) if tip and commit else None
    landed = item.landed and code.commit_of(item.landed)
    before = landed and code.commit_of(f"{landed}^")
    if not commit or (before and commit != landed):  # it was merged, squashed or rebased
        end = commit or landed
        return (before, end) if before and end else None
    base = (item.report and code.commit_of(item.report.base)) or before
    return (base, commit) if base else None


def of_round(views: Views, workflow: Workflow, item: QueuedWork, tip: str | None) -> View:
    """Describe what earlier rounds of review left: requests, a refused merge, and a last look."""
    store, work = workflow.store, item.work
    is_merged = item.bucket == MERGED
    attempt = None if is_merged else attempts.latest(store, work.card.id, work.commit)
    requests = [] if is_merged else review_state.requests_for_changes(store, work.card)
    return {
        "requests": views.of_all(store, requests),
        "failed_merge": views.of(store, attempt) if attempt and not attempt.conflicts_in else None,
        "since": None if is_merged else looks.since(workflow, work, tip),
        "accepted_risks": work.card.accepted_risks if is_merged else [],
    }


def of_item(views: Views, store: Store, item: QueuedWork) -> View:
    """Return the view of an item in the queue, with its reports."""
    work = item.work
    now = review_state.of(store, work.card, work.commit)
    return {
        "id": work.card.id,
        "kind": "card",
        "card": work.card.id,
        "title": work.card.headline,
        "bucket": item.bucket,
        "branch": work.branch,
        "commit": work.commit,
        "worktree": work.worktree,
        "landed": item.landed,
        "files": item.files,
        "flags": [flag.name for flag in item.flags],
        **{
            effect: [f.message for f in item.flags if f.effect == effect]
            for effect in ("blocks", "warns", "notes")
        },
        "verification": item.report and views.of(store, item.report),
        "review": now.review and views.of(store, now.review),
        "signoff": now.signoff and views.of(store, now.signoff),
    }
