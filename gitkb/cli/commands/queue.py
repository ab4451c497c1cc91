"""Review: the queue, and a person's answer to what is in it."""

from typing import Any

import click

from gitkb.api import batches, cards, questions
from gitkb.api import queue as api
from gitkb.api.leases import Hold, has_worktree
from gitkb.cli import fields
from gitkb.cli.call import Call, command
from gitkb.cli.commands.cards import named_or_leased, this_card
from gitkb.cli.commands.leases import run_again
from gitkb.cli.render import leases
from gitkb.cli.render import queue as render
from gitkb.cli.render.cards import answer
from gitkb.errors import BadInput
from gitkb.text import counted

_yes = click.option("-y", "--yes", is_flag=True, help="Do not ask.")


def _unconfirmed(deed: str) -> BadInput:
    return BadInput("nothing was done", f"add --yes to {deed}")


@command()
@this_card
@click.option("--whole", is_flag=True, help="Show all of its diff, not only what is new to you.")
def queue(call: Call, name: str | None, whole: bool) -> None:
    """List work that could land, in the order to merge it; with CARD, its preflight.

    If you have looked at an earlier commit of the card, the diff shows what has changed since.
    """
    if name:
        item, next_step = api.preflight(call.kb, name)
        card = cards.get(call.kb, item.card)
        asked = questions.list_questions(call.kb, card=item.card)
        call.out.result(item, render.preflight(item, card, asked, next_step, whole=whole))
        return
    items = api.list_queue(call.kb)
    call.out.result(items, render.listing(items))
    landable = [x for x in items if x.bucket == "ready" and not (x.blocks or x.warns)]
    if len(landable) > 1:
        call.out.hint(f"'git kb merge --all --yes' lands the {len(landable)} that have no warning")
    if api.target_branch(call.kb).remote:
        call.out.hint("this is as last fetched; 'git kb sync' brings it up to date")


def _confirm_merge(call: Call, name: str, accept_risk: bool, commit: str | None) -> api.QueueItem:
    """Show what a merge would land and accept, ask, and return what was shown."""
    if not call.can_ask:
        raise _unconfirmed(f"merge card {name}")
    item = api.preview_merge(call.kb, name, accept_risk=accept_risk, commit=commit)
    call.out.tell(
        [
            f"{item.card[:8]} {item.title}",
            *(f"  risk: {each}" for each in api.condensed(item.warns)),
        ]
    )
    accepting = f", accepting {counted(len(item.warns), 'risk')}" if item.warns else ""
    target = api.target_branch(call.kb, name).name
    if not call.confirm(f"Merge {(item.commit or '')[:8]} into {target}{accepting}?"):
        raise _unconfirmed(f"merge card {name}")
    return item


def _merge_all(call: Call, *, yes: bool, accept_risk: bool) -> int:
    """Land a batch. The answer is no if a card was sent back, or all were left out."""
    api.require_person(call.kb, "merge cards")
    if not (yes or call.can_ask):
        raise _unconfirmed("merge the cards that are ready")
    plan = batches.plan(call.kb, accept_risk=accept_risk, will_show=not yes)
    if plan.picks and not yes:
        call.out.tell(render.batch_plan(plan))
        target = api.target_branch(call.kb).name
        if not call.confirm(f"Merge {counted(len(plan.picks), 'card')} into {target}?"):
            raise _unconfirmed("merge the cards that are ready")
    batch = batches.run(call.kb, plan)
    call.out.result(batch, render.batch(batch))
    if not all(each.sent_back for each in batch.left):
        call.out.hint("'git kb queue CARD' shows a card that was left out, and how to land it")
    elif has_worktree(call.kb, batch.landed):
        call.out.hint("'git kb lease prune' removes merged worktrees")
    return int(any(each.sent_back or not batch.landed for each in batch.left))


@command()
@this_card
@click.option("--all", "is_batch", is_flag=True, help="Land the ready cards together.")
@_yes
@click.option(
    "--accept-risk",
    is_flag=True,
    help="Accept the warnings that you were shown; they are recorded.",
)
@click.option("--commit", metavar="ID", help="Merge only if the branch is still at this commit.")
def merge(
    call: Call, name: str | None, is_batch: bool, yes: bool, accept_risk: bool, commit: str | None
) -> int:
    """Land a card on the target branch. Only a person may.

    With --all, the ready cards that have no unaccepted flag land at the commits that you were
    shown. Their combined result is verified once; if it fails, the card at fault is sent back and
    the rest land.
    """
    if is_batch and (name or commit):
        raise BadInput("--all takes no card and no --commit", "leave those out, or else --all")
    if is_batch:
        return _merge_all(call, yes=yes, accept_risk=accept_risk)
    if not name:
        raise BadInput("no card was named", "give one from 'git kb queue', or pass --all")
    api.require_person(call.kb, f"merge card {name}")
    shown = None
    if not yes:
        item = _confirm_merge(call, name, accept_risk, commit)
        commit, shown = item.commit, item.warns
    merged = api.merge_shown(call.kb, name, accept_risk=accept_risk, commit=commit, shown=shown)
    lines = [f"  {merged.target} has it at {merged.commit[:8]}"]
    lines += [f"  accepted: {risk}" for risk in api.condensed(merged.accepted_risks)]
    call.report("Merged", merged.card, lines)
    if merged.is_checked_out:
        call.out.hint(f"you are still on the card's branch; run 'git switch {merged.target}'")
    elif has_worktree(call.kb, [merged.card]):
        call.out.hint("'git kb lease prune' removes merged worktrees")
    return 0


def _confirm_revoke(call: Call, name: str) -> Hold:
    """Ask whether to end the card's present hold, and return that hold."""
    if not call.can_ask:
        raise _unconfirmed(f"revoke card {name}")
    card, hold, holder = api.preview_revoke(call.kb, name)
    if not call.confirm(f"Revoke card {card} ({hold.status}) from {holder}?"):
        raise _unconfirmed(f"revoke card {name}")
    return hold


@command()
@click.argument("name", metavar="CARD")
@_yes
@click.option("-m", "--reason", metavar="TEXT", help="Why.")
def revoke(call: Call, name: str, yes: bool, reason: str | None) -> None:
    """End someone's lease. Their work is kept. Only a person may."""
    api.require_person(call.kb, f"revoke card {name}")
    shown = None if yes else _confirm_revoke(call, name)
    worker = api.revoke_shown(call.kb, name, reason=reason, shown=shown)
    call.out.result(worker, leases.listing([worker.to_json()]))
    if files := worker.changed_files:
        kept = worker.worktree or worker.branch
        call.out.warn(
            f"{counted(len(files), 'changed file')} not merged, kept in {kept}: "
            + ", ".join(files[:5])
        )


@command()
@this_card
@click.option("--approve", is_flag=True, help="Approve its commit.")
@click.option("--changes", is_flag=True, help="Send it back for more work.")
@click.option("-m", "--message", default="", metavar="TEXT", help="Why, or what must change.")
@click.option("--commit", metavar="ID", help="Only if the branch is still at this commit.")
@click.option("--run", is_flag=True, help="With --changes: start its worker again, in this clone.")
@fields.remember
def signoff(
    call: Call, /, name: str | None, approve: bool, changes: bool, run: bool, **said: Any
) -> int:
    """Approve a card's work, or request changes. Only a person may.

    A rule or a reasoned statement about the code becomes a decision, which the next card on those
    files gets in its brief. The rest of the message stays on the card.
    """
    if approve == changes:
        raise BadInput("give one answer", "pass --approve, or --changes -m TEXT")
    if run and approve:
        raise BadInput("--run goes with --changes", "leave it out to approve")
    card = api.sign_off_shown(call.kb, named_or_leased(call, name), approve=approve, **said)
    call.report("Signed off" if approve else "Sent back", card, answer(card))
    if approve:
        call.out.hint(f"land it with 'git kb merge {card.short_id} --yes'")
    return run_again(call, card.id) if run else 0
