"""The manual."""

from gitkb.cli.call import Call, command


@command("help")
def show_help(call: Call) -> None:
    """Show the manual."""


@command()
def completion(call: Call) -> None:
    """Print shell completion."""
