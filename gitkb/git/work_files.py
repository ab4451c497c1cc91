"""The files of a work tree: which there are, which have changed, and when each was committed."""

import os
from collections.abc import Sequence

from gitkb.git import head_start
from gitkb.git.process import GitError, Result, child_environment, run
from gitkb.git.repo import Repo

_STATUS = ("status", "--porcelain", "-z", "--no-renames")


def run_in(folder: str, *args: str) -> Result:
    """Run git in a checkout, without letting it refresh the index."""
    return run(["git", "--no-optional-locks", *args], cwd=folder, env=child_environment())


def uncommitted(folder: str, untracked: str = "all") -> list[str]:
    status = run_in(folder, *_STATUS, f"--untracked-files={untracked}")
    if status.code:
        raise GitError("status", status.stderr)
    return _paths(status.stdout)


def uncommitted_for_hook(folder: str) -> list[str]:
    """Return what `uncommitted` does, for a hook that may start no other process."""
    question = ("-C", folder, "--no-optional-locks", *_STATUS, "--untracked-files=all")
    said = head_start.at_once(question, child_environment())
    return uncommitted(folder) if said is None else _paths(said)


def _paths(status: bytes) -> list[str]:
    return [row[3:] for row in os.fsdecode(status).split("\0")[:-1]]


def not_ignored(repo: Repo, pathspecs: Sequence[str]) -> list[str]:
    """List the files that match, whether tracked or new, but not those that git ignores."""
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return repo.attempt("ls-files", *options, "--", *pathspecs).text.split("\0")[:-1]


def commit_times(repo: Repo, folder: str) -> dict[str, int]:
    """Return when each file beneath a folder was last committed, unless it was edited since."""
    options = ("-z", "--no-renames", "--", folder or ".")
    log = repo.attempt("--literal-pathspecs", "log", "--name-only", "--format=/%ct", *options)
    found: dict[str, int] = {}
    seconds = 0
    for word in log.text.split("\0"):
        if word.startswith("/"):  # which no path does
            seconds = int(word[1:] or 0)
        else:
            found.setdefault(word.lstrip("\n"), seconds)
    status = ("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain")
    for row in repo.attempt(*status, *options).text.split("\0"):
        found.pop(row[3:], None)
    return found
