"""Bringing records in."""

import click

from gitkb.cli import input as text_input
from gitkb.cli.call import Call, command
from gitkb.errors import BadInput
from gitkb.exchange import importing, jsonl

_SHOWN = 20


@command("import")
@click.argument("source", metavar="FORMAT", type=click.Choice([jsonl.FORMAT], case_sensitive=False))
@click.argument("path")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
def import_records(call: Call, source: str, path: str, dry_run: bool) -> int:
    """Import records in one commit. Repeating it changes nothing.

    FORMAT is jsonl: one record a line, as in {"kind":"fact","area":"net","text":"..."}.
    Exits 1 if any line was skipped.
    """
    store, text = call.kb.home, text_input.read_file(path)
    if text.lstrip().startswith("[") or text.lstrip().partition("\n")[0].strip() == "{":
        raise BadInput(
            f"'{path}' is a JSON document, not one record a line",
            "convert a list of records with \"jq -c '.[]'\"",
        )
    result = importing.run(store, jsonl.read(store, text), dry_run=dry_run)
    problems = {
        name: [{"file": path, **problem._asdict()} for problem in found]
        for name, found in (("skipped", result.skipped), ("notes", result.notes))
    }
    summary = (
        f"{'Would import' if dry_run else 'Imported'}: {result.created} created, {result.updated}"
        f" updated, {result.unchanged} unchanged, {len(result.skipped)} skipped"
    )
    call.out.result(result._asdict() | problems, [summary])
    for found in (result.skipped, result.notes):
        call.out.warn(*(f"{path}:{line}: {cause}" for line, cause in found[:_SHOWN]))
        if len(found) > _SHOWN:
            call.out.warn(f"and {len(found) - _SHOWN} more; --json lists them all")
    return int(bool(result.skipped))


@command()
def export(call: Call) -> None:
    """Write records out."""
