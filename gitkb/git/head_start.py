"""The three questions that nearly every command asks git, asked while Python still imports.

An answer is used once, only just after the start, and only if no other program has been run since.
Anything unusual, a failure included, is asked again in the ordinary way.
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


def begin() -> None:
    _ask("", (PLACES, SETTINGS, STORE_REFS), os.environ)


def begin_in(bare: str, env: Mapping[str, str]) -> None:
    was_synced = os.path.isdir(os.path.join(bare, "refs", "kb-sync"))  # or settings are not read
    _ask(bare, (STORE_REFS, SETTINGS) if was_synced else (STORE_REFS,), {**env, "GIT_DIR": bare})


def _ask(where: str, questions: Sequence[tuple[str, ...]], given: Mapping[str, str]) -> None:
    if sys.platform == "win32" or not hasattr(os, "posix_spawnp"):
        return
    env = {**given, **OFFLINE, "LC_ALL": "C"}
    for question in questions:
        reading, writing = os.pipe()
        streams = [
            (os.POSIX_SPAWN_DUP2, writing, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        try:
            pid = os.posix_spawnp("git", ["git", *question], env, file_actions=streams)
        except OSError:
            os.close(reading)
        else:
            _asked[where, question] = (pid, reading, time.monotonic() + _FRESH_SECONDS)
        os.close(writing)


def answer(where: str, question: tuple[str, ...]) -> str | None:
    if (where, question) not in _asked:
        return None
    pid, reading, too_old = _asked.pop((where, question))
    with open(reading, "rb") as pipe:
        said = pipe.read()
    try:
        failed = os.waitpid(pid, 0)[1]
    except ChildProcessError:  # whoever started us ignores SIGCHLD
        return None
    return None if failed or time.monotonic() > too_old else os.fsdecode(said).removesuffix("\n")


def discard() -> None:
    for key in list(_asked):
        answer(*key)
