"""Linked worktrees."""

import os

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
