"""The queue as this clone last saw it, and the evidence on one item. It never uses the network."""

import re
from collections.abc import Iterator, Sequence

from gitkb.api import threads
from gitkb.api.value import View
from gitkb.cards import holds
from gitkb.cards.records import CardRecord
from gitkb.context.covering import covering
from gitkb.landing import under_way
from gitkb.landing.queue import ABANDONED, BUCKETS, CONFLICTED, MERGED, READY, QueuedWork
from gitkb.landing.views import compared, of_item, of_round, touched_by
from gitkb.landing.work import Work, Workflow
from gitkb.project.kb import Kb
from gitkb.project.views import Views
from gitkb.reports import ReportRecord
from gitkb.review import review_state
from gitkb.tuples import NamedTuple

ENDED = (MERGED, ABANDONED)  # the buckets of work that is over
_MOST_ENDED = 8
_LOCATED = re.compile(r"(.+?):(\d{1,9}): (.*?)(?: \[[0-9a-f]{16}\])?", re.DOTALL)
_FINDING_KEYS = ("path", "line", "message", "blocking", "severity", "lens", "scenario", "fix")
_TOO_LARGE_TO_LIST = ("files", "verification", "review", "signoff")


class Evidence(NamedTuple):
    item: View  # with its card's criteria, its reports and the decisions that cover it
    patch: str
    findings: list[View]


class QueueOverview(NamedTuple):
    buckets: dict[str, list[View]]
    unfetched: list[View]  # cards whose offered commit this clone lacks
    evidence: Evidence | None


def overview(kb: Kb, card: str = "") -> QueueOverview:
    """Return the queue, with the evidence on a card, or else on the first one that waits."""
    wanted = kb.find(card, CardRecord)[1].id if card else None
    found: list[tuple[Workflow, QueuedWork]] = []
    unfetched = []
    for workflow in under_way.workflows_of(kb):
        works = _works(workflow, wanted)
        unfetched += [w.card for w in works if w.is_live and w.awaits_landing and not w.commit]
        found += [(workflow, item) for item in under_way.queue_items(workflow, works)]
    views, evidence = Views(kb), None
    buckets: dict[str, list[View]] = {bucket: [] for bucket in BUCKETS}
    for workflow, item in found:
        buckets[item.bucket].append(_listed(views, workflow, item))
        is_wanted = item.work.card.id == wanted if wanted else item.bucket in (READY, CONFLICTED)
        if is_wanted and not evidence:
            evidence = _evidence(kb, views, workflow, item)
    return QueueOverview(buckets, [{"id": x.id, "title": x.headline} for x in unfetched], evidence)


def _works(workflow: Workflow, wanted: str | None) -> list[Work]:
    """Return all live work, the latest that has ended, and that on the wanted card."""
    unfinished = under_way.unfinished(workflow)
    works = [
        *(work for work in unfinished if work.is_live),
        *under_way.lately_ended(workflow, _MOST_ENDED),
        *[work for work in unfinished if not work.is_live][-_MOST_ENDED:],
    ]
    if wanted and (work := under_way.on_card(workflow, wanted)):
        works.append(work)
    return list({work.card.id: work for work in works}.values())


def _listed(views: Views, workflow: Workflow, item: QueuedWork) -> View:
    view, report = of_item(views, workflow.store, item), _verification_of_commit(item)
    return {name: value for name, value in view.items() if name not in _TOO_LARGE_TO_LIST} | {
        "file_count": len(item.files),
        "verified": bool(report and report.passed),
    }


def _verification_of_commit(item: QueuedWork) -> ReportRecord | None:
    return item.report if item.report and item.report.commit == item.work.commit else None


def _evidence(kb: Kb, views: Views, workflow: Workflow, item: QueuedWork) -> Evidence:
    card, lease, tip = item.work.card, item.work.lease, workflow.known_tip
    ends = compared(workflow, item, tip)
    files = workflow.changed_paths(*ends) if ends and item.bucket == MERGED else item.files
    hold = holds.on(workflow.store, card)
    state = review_state.of(workflow.store, card, item.work.commit)
    view = _listed(views, workflow, item) | {
        "target": workflow.target,
        "tip": tip,
        "live": item.work.is_live,
        "lease": lease and lease.id,
        "reason": lease.reason or None if lease else None,
        "hold": hold and hold._asdict(),
        "plan": card.plan_digest,
        "worker": (lease.session or lease.author) if lease else card.worker,
        "criteria": card.criteria,
        "touched": touched_by(workflow, item, ends),
        "advice": _advice_without_a_line(item.report),
        "verification": item.report and views.of(workflow.store, item.report),
        "review": state.review and views.of(workflow.store, state.review),
        "signoff": state.signoff and views.of(workflow.store, state.signoff),
        "decisions": _decisions(kb, views, item, files),
        "threads": [each.to_json() for each in threads.at_commit(workflow, card, item.work.commit)],
        **of_round(views, workflow, item, tip),
    }
    findings = _findings(_verification_of_commit(item), state.review)
    return Evidence(view, workflow.code.patch(*ends) if ends else "", findings)


def _findings(verification: ReportRecord | None, review: ReportRecord | None) -> list[View]:
    """Return the findings that name a line. One that both reports have is listed once."""
    found = [
        {name: row.get(name) for name in _FINDING_KEYS}
        for row in (review.findings if review else ())
        if isinstance(row.get("path"), str) and isinstance(row.get("line"), int)
    ]
    known = {(each["path"], each["line"], str(each["message"])) for each in found}
    for each in _verification_findings(verification) if verification else ():
        if (each["path"], each["line"], each["message"]) not in known:
            found.append(dict.fromkeys(_FINDING_KEYS) | each)
    return found


def _advice_without_a_line(report: ReportRecord | None) -> list[str]:
    return [each for each in (report.advice if report else ()) if not _LOCATED.fullmatch(each)]


def _verification_findings(report: ReportRecord) -> Iterator[View]:
    """Read the findings that a verification keeps as 'path:line: message'."""
    for sentences, is_blocking in ((report.problems, True), (report.advice, False)):
        for match in filter(None, map(_LOCATED.fullmatch, sentences)):
            path, line, message = match.groups()
            yield {"path": path, "line": int(line), "message": message, "blocking": is_blocking}


def _decisions(kb: Kb, views: Views, item: QueuedWork, files: Sequence[str]) -> list[View]:
    """List the decisions in force over some work or, once it is merged, those that it met."""
    found = [
        (store, cover.entry)
        for store in kb.with_included
        for cover in covering(store, files, ["decision"], kb.renames)
    ]
    if item.bucket == MERGED and item.report:
        met = {each.partition(" ")[0] for each in item.report.decisions}
        return [each for each in views.of_pairs(found) if each["alias"] in met]
    return views.of_pairs([pair for pair in found if kb.statuses.is_in_force(*pair)])
