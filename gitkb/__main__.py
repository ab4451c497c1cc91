"""The entry point. Hooks are dispatched before click is imported, since start-up is their cost."""

import contextlib
import gc
import os
import sys

from gitkb import finder


def _forbid_prompts_for_agents() -> None:
    from gitkb.actor import current_session
    from gitkb.git.process import forbid_prompts

    if current_session():
        forbid_prompts()


def _dispatch(arguments: list[str]) -> int:
    if arguments[:2] == ["agent", "hook"] and not {"-h", "--help"} & set(arguments):
        from gitkb.hooks.agent import run_agent_hook

        return run_agent_hook("".join(arguments[2:3]).lower())
    if arguments[:2] == ["hooks", "run"] and arguments[2:] and not arguments[2].startswith("-"):
        from gitkb.git import head_start

        head_start.begin()
        _forbid_prompts_for_agents()
        from gitkb.hooks.git import run_hook

        return run_hook(arguments[2], arguments[3:])
    from gitkb.places import ask_git_early

    ask_git_early()
    _forbid_prompts_for_agents()
    from gitkb.cli import light_click

    light_click.load()
    from gitkb.cli.main import run

    return run(arguments)


def _run(arguments: list[str]) -> int:
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        return 141  # what a shell reports for a program that SIGPIPE ended
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("GITKB_DEBUG"):
            raise
        from gitkb.text.terminal import Output

        return Output().fail(error)


def main() -> None:
    # Imports make many objects and no garbage, and a command is over in a moment.
    gc.set_threshold(200_000, 20, 100)
    finder.install()
    if sys.argv[1:2] == ["why"] and sys.argv[2:]:
        from gitkb.git import blame, diffs

        blame.begin(sys.argv[2])
        diffs.begin_staged()
    code = _run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(code)  # everything is closed; tearing the interpreter down would only cost time


if __name__ == "__main__":
    main()
