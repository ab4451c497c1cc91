"""Linked worktrees."""

import os

from gitkb.git.process import GitError, Result, child_environment, run
from gitkb.git.repo import Repo


def _listing(repo: Repo) -> list[dict[str, str]]:
    blocks = repo.run("worktree", "list", "--porcelain", "-z").text.split("\0\0")
    rows = ([line.partition(" ") for line in block.split("\0")] for block in blocks if block)
    return [{key: value for key, _, value in row} for row in rows]


def by_branch(repo: Repo) -> dict[str, str]:
    """The folder in which each checked-out branch is."""
    return {
        entry["branch"].removeprefix("refs/heads/"): entry["worktree"]
        for entry in _listing(repo)
        if "branch" in entry and os.path.isdir(entry["worktree"])
    }


def main_folder(repo: Repo) -> str:
    """The main work tree, or the repository itself when it is bare."""
    if repo.worktree and repo.git_dir == repo.common_dir:
        return repo.worktree
    return _listing(repo)[0]["worktree"]


def add(repo: Repo, folder: str, branch: str, start: str) -> None:
    """Check a branch out in a new worktree. A branch that exists keeps its commits."""
    if repo.commit_of(f"refs/heads/{branch}"):
        # --force only lets us reuse the registration of a worktree whose folder was deleted.
        repo.run("worktree", "add", "--quiet", "--force", "--", folder, branch)
    else:
        repo.run("worktree", "add", "--quiet", "--no-track", "-b", branch, "--", folder, start)


def switch(repo: Repo, branch: str, start: str) -> None:
    """Check a branch out here. git refuses if that would overwrite uncommitted work."""
    is_new = not repo.commit_of(f"refs/heads/{branch}")
    repo.run("switch", "--quiet", *(("--no-track", "-c", branch, start) if is_new else (branch,)))


def _in(folder: str, *args: str) -> Result:
    return run(["git", "--no-optional-locks", *args], cwd=folder, env=child_environment())


def uncommitted(folder: str, untracked: str = "all") -> list[str]:
    status = _in(
        folder, "status", "--porcelain", "-z", "--no-renames", f"--untracked-files={untracked}"
    )
    if status.code:
        raise GitError("status", status.stderr)
    return [row[3:] for row in status.text.split("\0")[:-1]]


def has_moved(folder: str, commit: str) -> bool:
    return _in(folder, "rev-parse", "HEAD").text != commit or bool(uncommitted(folder, "no"))


def ignores(folder: str, path: str) -> bool:
    return _in(folder, "check-ignore", "--quiet", "--", path).code == 0


def remove(repo: Repo, folder: str, branch: str, commit: str) -> str | None:
    """Remove a clean worktree and its branch, if that is at `commit`. Returns why not."""
    result = repo.attempt("worktree", "remove", "--", folder)
    if result.code:
        return GitError("", result.stderr).cause
    repo.attempt("update-ref", "-d", f"refs/heads/{branch}", commit)
    return None
