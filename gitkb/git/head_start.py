"""The three questions that nearly every command asks git, asked while Python still imports.

An answer is used once, only just after the start, and only if no other program has been run since.
Anything unusual, a failure included, is asked again in the ordinary way. A command that changes
nothing can also `keep` questions of its own, whose answers last.
"""

import os
import sys
import time
from collections.abc import Mapping, Sequence

PLACES = ("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel")
SETTINGS = ("config", "--list", "-z")
STORE_REFS = (
    "for-each-ref",
    "--format=%(refname) %(objectname)",
    "refs/kb/main",
    "refs/kb-remotes/",
    "refs/kb-sync/seen",
)
# A partial clone would otherwise fetch each missing object; the second stops older gits doing so.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_FRESH_SECONDS = 1

# A bare repository's folder, or "" for the one around us, and a question -> the process, the pipe
# from it, and when its answer is too old
_asked: dict[tuple[str, tuple[str, ...]], tuple[int, int, float]] = {}
_kept: dict[tuple[str, ...], tuple[int, int]] = {}  # a name -> the process and its pipe


def begin() -> None:
    _ask("", (PLACES, SETTINGS, STORE_REFS), os.environ)


def begin_in(bare: str, env: Mapping[str, str]) -> None:
    was_synced = os.path.isdir(os.path.join(bare, "refs", "kb-sync"))  # or settings are not read
    _ask(bare, (STORE_REFS, SETTINGS) if was_synced else (STORE_REFS,), {**env, "GIT_DIR": bare})


def keep(name: tuple[str, ...], question: Sequence[str]) -> None:
    """Ask git something from the process's folder, for `kept` to answer."""
    if child := _spawn(question, os.environ):
        _kept[name] = child


def _ask(where: str, questions: Sequence[tuple[str, ...]], given: Mapping[str, str]) -> None:
    for question in questions:
        if child := _spawn(question, given):
            _asked[where, question] = (*child, time.monotonic() + _FRESH_SECONDS)


def _spawn(question: Sequence[str], given: Mapping[str, str]) -> tuple[int, int] | None:
    """Start git, and return its process and the pipe from it."""
    if sys.platform == "win32" or not hasattr(os, "posix_spawnp"):
        return None
    env = {**given, **OFFLINE, "LC_ALL": "C"}
    reading, writing = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writing, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    try:
        return os.posix_spawnp("git", ["git", *question], env, file_actions=streams), reading
    except OSError:
        os.close(reading)
        return None
    finally:
        os.close(writing)


def _output(pid: int, reading: int) -> bytes | None:
    """Wait for a process, and return what it said unless it failed."""
    with open(reading, "rb") as pipe:
        said = pipe.read()
    try:
        return None if os.waitpid(pid, 0)[1] else said
    except ChildProcessError:  # whoever started us ignores SIGCHLD
        return None


def answer(where: str, question: tuple[str, ...]) -> str | None:
    if (where, question) not in _asked:
        return None
    pid, reading, too_old = _asked.pop((where, question))
    said = _output(pid, reading)
    is_usable = said is not None and time.monotonic() <= too_old
    return os.fsdecode(said or b"").removesuffix("\n") if is_usable else None


def kept(name: tuple[str, ...]) -> bytes | None:
    """Return the answer that was kept under a name, once, unless git failed."""
    return _output(*_kept.pop(name)) if name in _kept else None


def at_once(question: Sequence[str], env: Mapping[str, str]) -> bytes | None:
    """Return git's answer, or None if it failed. This spares a hook the import of `subprocess`."""
    child = _spawn(question, env)
    return _output(*child) if child else None


def discard() -> None:
    for key in list(_asked):
        answer(*key)
