"""Review: the queue, one item's evidence, and a person's answer. Only this module can land work."""

import contextlib
import re
from collections.abc import Iterator

from gitkb.api import batches, board, cards, evidence, questions, queue, workers
from gitkb.api.evidence import Evidence
from gitkb.api.value import View
from gitkb.api.values import Decision
from gitkb.errors import BadInput, Refused
from gitkb.text import counted
from gitkb.web import diffs, modes, threads
from gitkb.web.request import Request, linked

_NEEDS_WORK = {
    "conflict",
    "verification-failed",
    "review-failed",
    "unfinished",
    "fails-with-target",
}


def show(request: Request) -> View:
    card = request.text("card")
    is_deleted = bool(card) and board.is_deleted(request.kb, card)
    found = evidence.overview(request.kb, "" if is_deleted else card)
    shown = None if is_deleted else found.evidence
    return {
        "mode": modes.REVIEW,
        "buckets": {name: list(map(_guided, items)) for name, items in found.buckets.items()},
        "unfetched": found.unfetched,
        "item": _opened(shown, request) if shown else None,
        "deleted_card": card if is_deleted else None,
    }


def _guided(item: View) -> View:
    """Add the mode that can act on an item."""
    if item["bucket"] in evidence.ENDED:
        recommended = modes.PLANNING
    else:
        recommended = modes.EXECUTION if _NEEDS_WORK & set(item["flags"]) else modes.REVIEW
    return item | modes.guidance(modes.REVIEW, recommended)


def _opened(found: Evidence, request: Request) -> View:
    """Add the whole diff and the one since the last look, with the threads in that to be shown."""
    file, since = request.text("file"), found.item["since"]
    whole = shown = diffs.parse(found.patch, found.findings, file)
    if since and since["diff"] is not None:
        since = since | {"diff": diffs.parse(since["diff"], found.findings, file)}
        shown = whole if request.switch("whole") else since["diff"]
    asked = questions.list_questions(request.kb, card=found.item["card"])
    return _guided(found.item) | {
        "questions": [each.to_json() for each in asked],
        "agent": workers.agent_to_restart(request.kb, found.item["card"]),
        "diff": whole,
        "since": since,
        "whole": shown is whole,
        "threads": threads.place(found.item["threads"], shown, is_whole=shown is whole),
    }


def _shown_commit(request: Request) -> str:
    return _full_id(request.required("commit"))


def _full_id(commit: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
        raise BadInput(f"'{commit}' is not a full commit id", "give the one that was displayed")
    return commit


@contextlib.contextmanager
def _shown_risks(request: Request) -> Iterator[list[str] | None]:
    """Yield the flags that the dialog listed, and word the refusal of any others for a dialog."""
    if "risks" not in request.given:
        yield None
        return
    shown = request.items("risks")
    try:
        yield shown
    except queue.Unaccepted as error:
        if not set(error.details) <= set(shown):
            error.hint = "close this dialog and look again"
        raise


def merge(request: Request) -> View:
    with _shown_risks(request) as shown:
        merged = queue.merge_shown(
            request.kb,
            request.required("card"),
            commit=_shown_commit(request),
            accept_risk=request.flag("accept_risk"),
            shown=shown,
        )
    return linked(merged.card)


def merge_all(request: Request) -> View:
    cards, commits = request.items("cards"), request.items("commits")
    if not cards or len(cards) != len(commits):
        raise BadInput("a batch needs cards, and a commit for each", "give those that were shown")
    shown = dict(zip(cards, map(_full_id, commits), strict=True))
    batch = batches.merge_all(request.kb, commits=shown)
    left = [
        f"“{each.title}” was {'sent back' if each.sent_back else 'left out'}: {each.reasons[0]}"
        for each in batch.left
    ]
    if left and not batch.landed:
        raise Refused("nothing was merged", "close this dialog and look again", tuple(left))
    landed = f"{len(batch.landed)} of {counted(len(cards), 'card')} landed."
    return batch.to_json() | {"notices": [landed, *left] if left else []}


def revoke(request: Request) -> View:
    card, reason = request.required("card"), request.text("reason").strip() or None
    queue.revoke_shown(request.kb, card, reason=reason, shown=request.hold())
    return linked(cards.get(request.kb, card))


def signoff(request: Request) -> View:
    approves = queue.is_approval(request.kb, request.text("verdict"))
    restarts = request.flag("run") and not approves
    with _shown_risks(request) as shown:
        card = queue.sign_off_shown(
            request.kb,
            request.required("card"),
            approve=approves,
            message=request.text("message"),
            remember=request.choice("remember"),
            commit=_shown_commit(request),
            plan=request.text("plan") or None,
            shown=shown,
        )
    view = {key: each for key, each in linked(card).items() if key not in ("report", "children")}
    notices = [_outcome(card.decision)] if request.text("message").strip() else []
    if restarts:
        notices += request.workers.restart(request.kb, card.id)
    return view | {"notices": notices}


def _outcome(decision: Decision | None) -> str:
    """Say what became of a sign-off's message."""
    if decision is None:
        return "Your message stays on the card. It was not remembered as a decision."
    if decision.status == "proposed":
        return f"“{decision.title}” was proposed as a decision. It waits under Proposals."
    return f"“{decision.title}” was remembered as decision {decision.alias}."


def preview(request: Request) -> View:
    """Say what would be remembered of a sign-off's message by default. Nothing is written."""
    return queue.preview_decision(request.kb, request.text("message"))._asdict()
