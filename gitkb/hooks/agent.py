"""`git kb agent hook`, without click. Whatever goes wrong, it exits 0 and the agent goes on."""

import _thread
import contextlib
import json
import os
import sys
import time
from typing import TYPE_CHECKING

from gitkb import harnesses
from gitkb.errors import explain
from gitkb.git.process import forbid_prompts
from gitkb.harnesses.protocol import JUDGE_VARIABLE, START
from gitkb.hooks import payloads
from gitkb.places import ask_git_early
from gitkb.text import printable

if TYPE_CHECKING:
    from gitkb.project.kb import Kb

_PATIENCE_SECONDS = 8  # harnesses are told to wait for ten
_INVITATION = (
    "This project keeps a team memory in gitkb, which this clone has not joined:"
    " 'git kb init' joins it."
)


def _log(harness: str, fault: str) -> None:
    """Report a fault on stderr, and keep it for `doctor`."""
    with contextlib.suppress(Exception):
        from gitkb.git import Repo
        from gitkb.setup import hook_faults

        print(printable(f"gitkb: no context was added: {fault}"), file=sys.stderr, flush=True)
        hook_faults.log(Repo.discover(), harness, fault)


def _give_up_in_time(harness: str) -> None:
    """End the process if a lock or an endless input holds it up. Every write is safe to kill."""
    time.sleep(_PATIENCE_SECONDS)
    _log(harness, f"it took over {_PATIENCE_SECONDS} s; 'git kb status' builds the index")
    os._exit(0)


def _has_our_hooks(root: str, harness: str) -> bool:
    try:
        with open(os.path.join(root, harnesses.load(harness).hooks_file), "rb") as file:
            return b"gitkb" in file.read()
    except OSError:
        return False


def _has_yet_to_join(kb: "Kb", harness: str) -> bool:
    """Tell whether this clone has no store, though the project's own settings run this hook."""
    if kb.code_if_any is None or kb.team.exists():
        return False
    return _has_our_hooks(kb.code.folder, harness)


def _run(harness: str, payload: bytes) -> None:
    event = payloads.parse(harness, payload)
    if event.moment is None:
        return
    running = event.harness
    replying = harnesses.load(harness) if running.reads_others_replies else running
    if replying.name != harness:
        # Of two replies to a prompt it keeps only the last, so its own hook alone answers.
        root = payloads.repository_top(event.folder)
        if root and _has_our_hooks(root, running.name):
            return
    os.chdir(event.folder)
    ask_git_early()
    # git answers its first questions while these load.
    from gitkb.api.opening import open_kb
    from gitkb.git.repo import NotARepository
    from gitkb.hooks.agent_events import Hook, acting_session
    from gitkb.store.tips import NoStore

    def deliver(context: str) -> None:
        if context:
            print(json.dumps(replying.hook_reply(event.name, context)), flush=True)

    forbid_prompts()
    kb = open_kb(session=acting_session(event))
    # Hooks in a user's own settings also run in projects that have no store.
    with contextlib.closing(kb), contextlib.suppress(NoStore, NotARepository):
        if event.moment == START and _has_yet_to_join(kb, harness):
            deliver(_INVITATION)
            return
        if kb.stores:
            Hook(kb, event).run(deliver)


def run_agent_hook(harness: str) -> int:
    if os.environ.get(JUDGE_VARIABLE):  # a model that we ourselves asked
        return 0
    _thread.start_new_thread(_give_up_in_time, (harness,))
    try:
        is_typed = sys.stdin.isatty()
        _run(harness, b"" if is_typed else sys.stdin.buffer.read(payloads.MAX_INPUT_BYTES + 1))
    except Exception as exception:
        if os.environ.get("GITKB_DEBUG"):
            raise
        error = explain(exception)
        _log(harness, "; ".join(filter(None, (error.message, error.hint))))
    return 0
