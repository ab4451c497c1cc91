"""The operator shell."""

from gitkb.cli.call import Call, command


@command()
def web(call: Call) -> None:
    """Open the operator shell in a browser."""


@command()
def modes(call: Call) -> None:
    """List the shell's modes."""
