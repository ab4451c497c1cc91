"""Settling conflicts and proposals."""

import click

from gitkb.app import editing, views
from gitkb.cli.call import Call, Group, command
from gitkb.cli.render import records as render


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def conflicts(context: click.Context) -> None:
    """List fields that were changed concurrently, and settle them."""
    if context.invoked_subcommand:
        return
    call: Call = context.obj
    found = [each for store in call.kb.stores for each in views.of_conflicts(store)]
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
    store, record = call.kb.find(name, deleted=True)
    call.done("Resolved", store, editing.resolve_conflict(store, record, field, take))


def _settle(
    call: Call, name: str, *, accept: bool, reason: str | None = None, dry_run: bool = False
) -> None:
    from gitkb.app.publishing import publish

    store, record = call.kb.find(name)
    if record.kind == "improvement":
        from gitkb.cli.commands import learn

        learn.settle(call, store, record, accept=accept, reason=reason, dry_run=dry_run)
        return
    if dry_run:
        call.done("Would accept", store, record)
        return
    settled = editing.settle(store, record, accept=accept, reason=reason)
    if store.upstream:  # someone is waiting for the answer
        call.out.warn(*publish(store))
    call.done("Accepted" if accept else "Rejected", store, store.require(settled.id))


@command()
@click.argument("name", metavar="ID")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
def accept(call: Call, name: str, dry_run: bool) -> None:
    """Accept a proposal. Only a person may."""
    _settle(call, name, accept=True, dry_run=dry_run)


@command()
@click.argument("name", metavar="ID")
@click.option("-m", "--reason", metavar="TEXT", help="Why.")
def reject(call: Call, name: str, reason: str | None) -> None:
    """Reject a proposal. Only a person may."""
    _settle(call, name, accept=False, reason=reason)
