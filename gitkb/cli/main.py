"""The `git kb` command tree."""

import importlib

import click

from gitkb import __version__
from gitkb.cli.call import Call, Group
from gitkb.errors import BadInput, KbError

# Heading -> module -> its commands. A module is imported only when one of them is used.
_COMMANDS: dict[str, dict[str, tuple[str, ...]]] = {
    "Set up and share": {
        "setup": ("init", "status", "sync", "hooks", "setup", "trust", "demo"),
        "upkeep": ("doctor", "deinit"),
        "manual": ("help", "completion"),
        "exchange": ("import", "export"),
        "tracker": ("tracker",),
    },
    "Remember": {"knowledge": ("add", "decide", "confirm", "promote", "area")},
    "Find": {"finding": ("search", "why", "recall", "list", "load", "stale")},
    "Work": {
        "work": ("work",),
        "documents": ("doc",),
        "cards": ("card", "board"),
        "leases": ("lease",),
    },
    "Agents": {"agents": ("agent", "context", "session", "mcp"), "learn": ("learn",)},
    "Review and land": {
        "reviewing": ("review",),
        "review": ("queue", "merge", "signoff", "revoke"),
        "web": ("web", "modes"),
    },
    "Check": {"lenses": ("lens",), "checks": ("check", "gate", "waive")},
    "Any record": {
        "records": ("show", "edit", "rm", "restore", "log", "undo"),
        "settling": ("conflicts", "accept", "reject"),
        "redacting": ("redact",),
    },
}
_MODULES = {
    name: module
    for modules in _COMMANDS.values()
    for module, names in modules.items()
    for name in names
}


class Root(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(importlib.import_module(f"gitkb.cli.commands.{_MODULES[cmd_name]}"))
        commands = (each for each in members.values() if isinstance(each, click.Command))
        return next(each for each in commands if each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, modules in _COMMANDS.items():
            found = (self.get_command(ctx, name) for names in modules.values() for name in names)
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:<9}", c.get_short_help_str(66)) for c in found if c])


root = Root(
    "git kb",
    help="The memory, work board and review gate of a team, kept in its git repository.",
    epilog="Start with 'git kb init', or watch 'git kb demo'. Every command takes -h.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(__version__, message="gitkb %(version)s")(root)


def run(arguments: list[str]) -> int:
    call, code = Call(), 3
    try:
        with root.make_context("git kb", list(arguments), obj=call) as context:
            code = root.invoke(context) or 0
    except click.exceptions.Exit as stop:
        code = stop.exit_code
    except click.Abort:
        code = 130
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "git kb"
        if type(error).__name__ == "NoArgsIsHelpError":
            call.out.raw(error.format_message() + "\n")
            code = 0
        else:
            message = " ".join(error.format_message().split()).rstrip(".")
            code = call.out.fail(BadInput(message[:1].lower() + message[1:], f"see '{path} -h'"))
    except KbError as error:
        code = call.out.fail(error)
    finally:
        call.finish(succeeded=code == 0)
    return code
