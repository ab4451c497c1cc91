"""Redaction."""

from gitkb.cli.call import Call, command


@command()
def redact(call: Call) -> None:
    """Erase a record."""
