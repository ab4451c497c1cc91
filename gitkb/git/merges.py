"""Merging without a work tree, and moving a branch that may be checked out."""

import contextlib
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitkb import locks
from gitkb.errors import Refused
from gitkb.git import attributes, worktrees
from gitkb.git.process import GitError, remedy_for, run
from gitkb.git.repo import DURABLE, NO_HOOKS, Repo

_SCRATCH = "gitkb-checkout-"


class Trial(NamedTuple):
    tree: str
    conflicts: list[str]


def trial(repo: Repo, ours: str, theirs: str, *, attributes_of: str | None = None) -> Trial:
    """Merge two commits in memory, and return the tree and the paths that conflict.

    Attributes such as `merge=union` are those of `ours`, whatever is checked out, unless
    `attributes_of` names another commit.
    """
    found, merged_by_line = _merge_tree(repo, ours, theirs)
    with attributes.stand_in(repo, attributes_of or ours, merged_by_line) as other:
        return _merge_tree(other, ours, theirs)[0] if other else found


def _merge_tree(repo: Repo, ours: str, theirs: str) -> tuple[Trial, list[str]]:
    """Return a trial, and the files whose contents had to be merged."""
    options = ("--write-tree", "--name-only", "--messages", "-z")
    result = repo.attempt("merge-tree", *options, ours, theirs, config=DURABLE)
    if "unrelated histories" in result.stderr:
        return Trial("", ["(no common history)"]), []
    if result.code not in (0, 1) or not result.stdout:
        raise GitError("merge-tree", result.stderr)
    outcome, _, messages = result.text.partition("\0\0")
    tree, *paths = filter(None, outcome.split("\0"))
    fields = itertools.pairwise(messages.split("\0"))
    merged = [path for path, kind in fields if kind == "Auto-merging"]
    return Trial(tree, ["(several files)"] if result.code and not paths else paths), merged


def tree_of(repo: Repo, commit: str) -> str:
    return repo.run("rev-parse", f"{commit}^{{tree}}").text


def commit(
    repo: Repo, tree: str, parents: Sequence[str], message: str, author_of: str | None = None
) -> str:
    env = {}
    if author_of:
        shown = repo.run(
            "rev-list", "--no-commit-header", "-1", "--format=%an%x00%ae", author_of
        ).text
        env = dict(zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"), shown.split("\0"), strict=True))
    options = [word for parent in parents for word in ("-p", parent)]
    if repo.flag("commit.gpgsign"):
        options.append("-S")
    return repo.run(
        "commit-tree", *options, tree, stdin=message.encode(), config=DURABLE, env=env
    ).text


@contextlib.contextmanager
def scratch_checkout(repo: Repo, oid: str) -> Iterator[str]:
    """Yield a temporary worktree at a commit, first removing any that a killed process left."""
    for folder in abandoned_scratch(repo):
        remove_scratch(repo, folder)
    parent = tempfile.mkdtemp(prefix=_SCRATCH)
    folder = os.path.join(parent, os.path.basename(parent))
    with locks.held(_in_use_mark(repo, folder)):
        try:
            worktrees.command(repo, "add", "--quiet", "--detach", folder, oid, config=NO_HOOKS)
            yield folder
        finally:
            remove_scratch(repo, folder)


def _in_use_mark(repo: Repo, folder: str) -> str:
    return os.path.join(repo.own_folder("checkouts"), os.path.basename(folder))


def abandoned_scratch(repo: Repo) -> list[str]:
    """List the temporary worktrees whose process has died, and so freed its lock."""
    folders = (entry["worktree"] for entry in worktrees.listing(repo))
    ours = (folder for folder in folders if os.path.basename(folder).startswith(_SCRATCH))
    return [folder for folder in ours if locks.is_free(_in_use_mark(repo, folder))]


def remove_scratch(repo: Repo, folder: str) -> None:
    repo.attempt("worktree", "remove", "--force", "--force", "--", folder)
    if os.path.basename(parent := os.path.dirname(folder)) == os.path.basename(folder):
        shutil.rmtree(parent, ignore_errors=True)
    with contextlib.suppress(OSError):
        os.unlink(_in_use_mark(repo, folder))


def rebased(repo: Repo, oid: str, onto: str, tree: str) -> str:
    """Replay commits onto another and return the last, which must have the given tree."""
    with scratch_checkout(repo, oid) as folder:
        scratch = Repo.discover(folder)
        settings = {
            **DURABLE,
            **NO_HOOKS,
            "rebase.updateRefs": "false",
            "rebase.autoSquash": "false",
        }
        failed = scratch.attempt("rebase", "--quiet", onto, config=settings).code
        if failed or tree_of(scratch, "HEAD") != tree:
            raise Refused(
                "its commits conflict, or give another result, when rebased",
                "rebase the card's branch, then verify it again",
            )
        return scratch.run("rev-parse", "HEAD").text


def require_room_for(repo: Repo, branch: str, oid: str) -> None:
    """Refuse if uncommitted work stands in the way of moving a checked-out branch."""
    if folder := worktrees.folder_of(repo, branch):
        checkout = Repo.discover(folder)
        checkout.attempt("update-index", "-q", "--refresh")
        dry_run = checkout.attempt("read-tree", "-n", "-m", "-u", "HEAD", oid)
        if dry_run.code and remedy_for(dry_run.stderr):  # a lock or a full disk, and no change
            raise GitError("read-tree", dry_run.stderr)
        if dry_run.code or os.path.exists(os.path.join(checkout.git_dir, "MERGE_HEAD")):
            cause = GitError("", dry_run.stderr).cause or "a merge"
            raise Refused(
                f"local changes in '{folder}' are in the way: {cause}",
                "commit or stash them, then run the command again",
            )


def fast_forward(repo: Repo, branch: str, old: str, new: str) -> None:
    folder = worktrees.folder_of(repo, branch)
    where = Repo.discover(folder) if folder else repo
    only = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
    command = ["merge", "--quiet", *only, new]
    if folder is None:
        command = ["update-ref", "-m", "gitkb: merge", f"refs/heads/{branch}", new, old]
    # Detached, so that Ctrl-C cannot leave half of the files updated.
    result = run(where.argv(command, DURABLE), cwd=where.folder, env=where.env, detached=True)
    if result.code:
        raise GitError(command[0], result.stderr)
