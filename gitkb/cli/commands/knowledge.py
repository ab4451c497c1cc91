"""Entries and areas."""

from typing import Any

import click

from gitkb.api import areas, entries
from gitkb.cli import fields
from gitkb.cli import input as text_input
from gitkb.cli.call import Call, Group, command, options
from gitkb.cli.render import records as render
from gitkb.text import counted
from gitkb.text.terminal import Line, Span, table


def _add(call: Call, added: entries.Added) -> None:
    entry, matches, twin = added
    more = [*render.citing(entry.to_json()), *render.tried(entry.to_json(), matches)]
    verb = "would supersede" if entry.status == "proposed" else "supersedes"
    for old in (entries.get(call.kb, each) for each in entry.to_json().get("supersedes", ())):
        more.append(f"  {verb} {old.to_json()['alias'] or old.short_id}: {old.headline}")
    if twin:
        more.insert(0, f"  {twin.kind} {twin.short_id} says nearly the same: {twin.headline}")
    call.report("Added", entry, more)
    if twin:
        call.out.hint(f"to keep just one, run 'git kb undo', then 'git kb edit {twin.short_id}'")
    if entry.status == "proposed":
        landing = " and this card lands" if entry.card else ""
        accepting = f"a person runs 'git kb accept {entry.short_id}'"
        call.out.hint(f"it takes effect when {accepting}{landing}")
    elif entry.card:
        call.out.hint("others see it as pending until this card lands")


@command()
@click.argument("kind")
@click.argument("area")
@click.argument("text", required=False)
@options(text_input.file_option, fields.entry, fields.note)
@click.option("--verified", is_flag=True, help="You have checked that it is true.")
def add(
    call: Call, /, kind: str, text: str | None, file: str | None, verified: bool, **values: Any
) -> None:
    """Record a fact, decision, gotcha, pattern, link or flow.

    AREA is any short name, such as 'net'; it exists from its first use. Without TEXT or -F, the
    text comes from stdin or your editor.
    """
    kind = entries.as_kind(call.kb, kind)  # before the editor opens
    values["text"] = text_input.required(call, text, file)
    _add(call, entries.create(call.kb, kind, values, verified=verified))


@command()
@click.argument("title")
@options(text_input.message_options, fields.area, fields.entry, fields.decision)
@click.option("--dry-run", is_flag=True, help="Try its rules, and store nothing.")
@click.option(
    "--history", type=int, metavar="N", help="Try its rules on the last N commits; 100 by default."
)
def decide(
    call: Call,
    /,
    message: str | None,
    file: str | None,
    dry_run: bool,
    history: int | None,
    **values: Any,
) -> None:
    """Record a decision, and the files that it covers.

    A person's decision is accepted at once; an agent's is proposed. With a rule, hooks and the
    gate block new code that breaks it.
    """
    values["text"] = text_input.given(message, file)
    values = fields.with_rule_file(values)
    if not dry_run:
        _add(call, entries.create(call.kb, "decision", values, history=history))
        return
    from gitkb.api import replay
    from gitkb.cli.render.replay import trial_lines

    trial = replay.dry_run(call.kb, values, history=history)
    call.out.result(trial, trial_lines(trial))
    call.out.hint("nothing was stored; leave out --dry-run to record it")


@command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@fields.expires
def confirm(call: Call, names: tuple[str, ...], expires: str | None) -> None:
    """Say that entries still hold, with their code as it is now.

    With --json, one ID prints an object and several print an array.
    """
    confirmed = entries.confirm_all(call.kb, names, expires=expires)
    lines: list[Line] = []
    for view in render.as_views(confirmed):
        lines += [render.outcome("Confirmed", view), *render.citing(view)]
    call.out.result(confirmed[0] if len(names) == 1 else confirmed, lines)


@command()
@click.argument("name", metavar="ID")
def promote(call: Call, name: str) -> None:
    """Move a personal entry to the team's store."""
    call.report("Shared", entries.promote(call.kb, name))


area = Group("area", help="List and describe the areas that entries are filed under.")


@area.command("list")
def list_areas(call: Call) -> None:
    """List areas."""
    found = areas.list_areas(call.kb)
    rows = (
        (
            Span(each.id, "yellow"),
            counted(each.entries, "entry", "entries"),
            render.shown_value(each.summary or "", 80) + render.marks(each.to_json()),
        )
        for each in found
    )
    call.out.result(found, table(rows))


@area.command("show")
@click.argument("name", metavar="ID")
def show_area(call: Call, name: str) -> None:
    """Show an area."""
    from gitkb.cli.commands.records import show_record

    show_record(call, name, ["area"], None)


@area.command("edit")
@click.argument("record", metavar="ID")
@options(fields.name, fields.area_details, fields.tags, text_input.message_options, fields.unset)
def edit_area(call: Call, /, record: str, **values: Any) -> None:
    """Describe an area."""
    from gitkb.cli.commands.edits import edit_record

    edit_record(call, record, ["area"], values)
