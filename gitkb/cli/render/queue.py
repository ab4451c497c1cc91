"""Verification reports, the queue and the preflight."""

from collections.abc import Iterable, Iterator, Sequence

from gitkb.api.batches import Batch, LeftCard, Plan, left_card
from gitkb.api.cards import Verification
from gitkb.api.questions import Question
from gitkb.api.queue import QueueItem, condensed
from gitkb.api.values import Card
from gitkb.cli.render import records, review, threads
from gitkb.cli.render.records import section
from gitkb.text import counted
from gitkb.text.terminal import Line, Span, block

_BUCKETS = {
    "ready": "Ready, in the order to merge",
    "unfinished": "Blocked, or back with its worker",
    "conflicted": "Conflicted",
    "merged": "Merged",
    "abandoned": "Revoked or abandoned",
}
_MERGED_SHOWN = 5


def verification(report: Verification) -> Iterator[Line]:
    verdict = Span("passed", "green") if report.passed else Span("failed", "red")
    yield [
        f"Verification of {(report.commit or '')[:8]} ",
        verdict,
        f": {counted(report.changed_count, 'file')}",
    ]
    yield from _results(report)


def _results(report: Verification) -> Iterator[Line]:
    for each in report.commands:
        yield f"  {'failed' if each.exit else 'ok':<7}{each.command} ({each.seconds} s)"
        if each.exit and each.output:
            yield from block("\n".join(each.output.split("\n")[-20:]), "         ")
    labelled = {
        "problem": report.problems,
        "advice": report.advice,
        "waiver": report.waivers,
        "risk": report.risks,
        "question": report.questions,
        "decision": report.decisions,
    }
    for label, texts in labelled.items():
        yield from (f"  {label}: {text}" for text in texts[:20])


def _flags(item: QueueItem, indent: str) -> Iterator[Line]:
    effects = (
        ("block", "red", item.blocks),
        ("warn", "yellow", item.warns),
        ("note", "dim", item.notes),
    )
    for effect, color, messages in effects:
        for message in condensed(messages):
            yield [indent, Span(f"{effect}: ", color), message]


def _card(card: str, title: str, remark: str = "") -> Line:
    return ["  ", Span(card[:8], "yellow"), f" {title}", Span(remark, "dim")]


def _left(cards: Iterable[LeftCard]) -> Iterator[Line]:
    for each in cards:
        yield _card(each.card, each.title)
        yield from (f"    {reason}" for reason in condensed(each.reasons))
        yield from (Span(f"      {line}", "dim") for line in each.output)


def batch_plan(plan: Plan) -> Iterator[Line]:
    yield Span("To merge, in this order", "bold")
    for card, commit, risks in plan.picks:
        yield _card(card.id, card.headline, f" at {(commit or '')[:8]}")
        yield from (f"    risk: {each}" for each in condensed(risks))
    yield from section("Left out", _left(map(left_card, plan.left)))


def batch(done: Batch) -> Iterator[Line]:
    runs = f", after {counted(done.test_runs, 'test run')}" if done.test_runs else ""
    if done.landed:
        yield f"Merged {counted(len(done.landed), 'card')} into {done.target}{runs}"
    else:
        yield f"Nothing was merged{runs}." if done.left else "No card is ready to merge."
    for card in done.landed:
        yield _card(card.id, card.headline, f" at {(card.landed or '')[:8]}")
        yield from (f"    accepted: {risk}" for risk in condensed(card.accepted_risks))
    yield from section("Sent back", _left(each for each in done.left if each.sent_back))
    yield from section("Left out", _left(each for each in done.left if not each.sent_back))


def _section_of(item: QueueItem) -> str:
    has_failed = "fails-with-target" in item.flags and item.blocks
    is_held_up = item.bucket == "ready" and (has_failed or "unfinished" in item.flags)
    return "unfinished" if is_held_up else item.bucket


def listing(items: Sequence[QueueItem]) -> list[Line]:
    below_a_blank_line = list(_buckets(items))
    return below_a_blank_line[1:] or ["The queue is empty."]


def _buckets(items: Sequence[QueueItem]) -> Iterator[Line]:
    for bucket, name in _BUCKETS.items():
        found = [item for item in items if _section_of(item) == bucket]
        lines: list[Line] = []
        for item in found[-_MERGED_SHOWN:] if bucket == "merged" else found:
            at = item.landed or item.commit
            extent = "" if item.landed else f" ({counted(len(item.files), 'file')})"
            extent += f" at {at[:8]}" if at else ""
            lines += [
                _card(item.card, item.title, extent),
                *_flags(item, "    "),
            ]
            if item.worktree and bucket in ("merged", "abandoned"):
                lines.append(Span(f"    {item.worktree}", "dim"))
        yield from section(name, lines)


def _patch(text: str | None) -> Iterator[Line]:
    colors = {"+": "green", "-": "red", "@": "cyan"}
    return (Span(line, colors.get(line[:1], "")) for line in (text or "").splitlines())


def _diff(item: QueueItem, *, whole: bool) -> Iterator[Line]:
    """Show what is new to this reviewer, or else all of the work."""
    since, commit = None if whole else item.since, (item.commit or "")[:8]
    if since is None or since.diff is None:
        yield from section(f"Diff of {item.branch} at {commit}", _patch(item.diff))
        if since:
            yield f"This is all of it: you last looked at {since.commit[:8]}, which is not here."
        return
    lines = list(_patch(since.diff)) or ["  Nothing in the work has changed."]
    if since.rebased:
        lines.append("It now rests on a later commit of the target, whose changes are left out.")
    if since.conflicts:
        lines.append(f"This shows how it resolved conflicts in {', '.join(since.conflicts[:5])}.")
    lines.append(f"For the whole diff: git kb queue {item.card[:8]} --whole")
    yield from section(f"Changed since you last looked, from {since.commit[:8]} to {commit}", lines)


def _questions(asked: Sequence[Question]) -> Iterator[Line]:
    for each in asked:
        yield from block(each.text, "  ")
        yield Span(f"    → git kb answer {each.short_id} TEXT", "dim")


def preflight(
    item: QueueItem, card: Card, asked: Sequence[Question], next_step: str | None, *, whole: bool
) -> Iterator[Line]:
    yield from records.record(card.to_json())
    yield from section(
        "Evidence", verification(item.verification) if item.verification else ["  none"]
    )
    if item.review:
        yield from ("", *review.stored_review(item.review.to_json()))
    if item.failed_merge:
        yield from section("Together with the target", _results(item.failed_merge))
    signoffs = dict.fromkeys([*item.requests, *filter(None, [item.signoff])])
    yield from section("Sign-off", (x for each in signoffs for x in review.signoff(each.to_json())))
    yield from threads.listing(item.threads)
    yield from _diff(item, whole=whole)
    yield from review.touched(item.to_json().get("touched", ()))
    yield from section("Open questions", _questions(asked))
    yield from section("Before it lands", _flags(item, "  "))
    if next_step:
        yield from ("", next_step)
