"""Upkeep."""

from gitkb.cli.call import Call, command


@command()
def doctor(call: Call) -> None:
    """Check the set-up."""


@command()
def deinit(call: Call) -> None:
    """Remove hooks and config."""
