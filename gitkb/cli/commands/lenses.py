"""Lenses and their checks."""

import click

from gitkb.app import checking, targets
from gitkb.cli.call import Call, Group, command
from gitkb.cli.render import checks as render
from gitkb.lenses.engine import Request

lens = Group("lens", help="Review perspectives, and which of them a change calls for.")


@command()
@click.option("--staged", is_flag=True)
def check(call: Call, staged: bool) -> int:
    """Check what a change introduces."""
    report = checking.check(call.kb, targets.staged(call.kb.code), Request())
    call.out.result(report.as_json(), render.full(report))
    return report.exit_code
