"""Learning from finished work."""

from gitkb.cli.call import Call, Group
from gitkb.store import Record, Store

learn = Group("learn", help="Score sessions, and improve the agents' instructions.")


def settle(
    call: Call, store: Store, record: Record, *, accept: bool, reason: str | None, dry_run: bool
) -> None:
    """`accept` and `reject` of an improvement."""
