"""Settling conflicts and proposals."""

import contextlib
from collections.abc import Iterator

import click

from gitkb.api import edits, records
from gitkb.cli import fields
from gitkb.cli.call import Call, Group, command
from gitkb.cli.render import records as render
from gitkb.errors import BadInput


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def conflicts(context: click.Context) -> None:
    """List fields that were changed concurrently, and settle them."""
    if context.invoked_subcommand:
        return
    call: Call = context.obj
    found = records.conflicts(call.kb)
    call.out.result(found, render.conflicts(found) if found else ["No conflicts."])
    if found:
        call.out.hint(
            "'git kb conflicts resolve ID' keeps what is now; add '--take EVENT' for the other"
        )


@conflicts.command()
@click.argument("name", metavar="ID")
@click.option("--field", help="Settle only this field.")
@click.option("--take", metavar="EVENT", help="Use what this losing event wrote.")
def resolve(call: Call, name: str, field: str | None, take: str | None) -> None:
    """Keep the current values, or take a losing one. Editing the field also settles it."""
    call.report("Resolved", edits.resolve(call.kb, name, field=field, take=take))


@contextlib.contextmanager
def _changes_in_full() -> Iterator[None]:
    """Print a changed text line by line, where an error's detail would escape its line breaks."""
    try:
        yield
    except edits.Stale as error:
        indented = (change.replace("\n", "\n  ") for change in error.details)
        error.details = tuple(line for change in indented for line in change.split("\n"))
        raise


@command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option("-m", "--message", metavar="TEXT", help="Why this plan, to keep as a decision.")
@fields.remember
def accept(
    call: Call, name: str | None, dry_run: bool, message: str | None, remember: bool | None
) -> None:
    """Accept a proposal, or approve a card's plan. Only a person may.

    With no ID, go through all that wait, with one key to accept, reject, skip or edit each.
    """
    if name is not None:
        _accept(call, name, dry_run=dry_run, message=message, remember=remember)
    elif dry_run or message is not None or remember is not None:
        raise BadInput("these options need an ID", "give one, or run 'git kb accept' alone")
    else:
        from gitkb.cli import proposal_walk

        proposal_walk.run(call, lambda each: _accept(call, each), lambda each: _reject(call, each))


def _accept(
    call: Call,
    name: str,
    *,
    dry_run: bool = False,
    message: str | None = None,
    remember: bool | None = None,
) -> None:
    from gitkb.api import proposals
    from gitkb.api.cards import AnsweredCard
    from gitkb.cli.render import cards

    with _changes_in_full():
        record = proposals.answer(
            call.kb, name, accept=True, reason=message, remember=remember, dry_run=dry_run
        )
    if record.kind == "improvement":
        from gitkb.api.learning import Improvement
        from gitkb.cli.commands.learn import report_applied

        assert isinstance(record, Improvement)
        report_applied(call, record, dry_run)
    elif isinstance(record, AnsweredCard):
        call.report("Accepted", record, cards.answer(record))
    else:
        call.report(
            "Would accept" if dry_run else "Accepted", record, render.tried(record.to_json())
        )
        if record.to_json().get("status") == "pending":
            call.out.hint("it was written for a card, and holds for everyone once that lands")


@command()
@click.argument("name", metavar="ID")
@click.option("-m", "--reason", metavar="TEXT", help="Why.")
def reject(call: Call, name: str, reason: str | None) -> None:
    """Reject a proposal. Only a person may."""
    _reject(call, name, reason)


def _reject(call: Call, name: str, reason: str | None = None) -> None:
    from gitkb.api import proposals

    with _changes_in_full():
        call.report("Rejected", proposals.reject(call.kb, name, reason=reason))
