"""Lens review."""

from gitkb.cli.call import Call, command


@command()
def review(call: Call) -> None:
    """Review a card, a spec or a diff."""
