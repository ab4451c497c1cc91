"""What the code's history says about a path."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence

from gitkb.git import diffs, process
from gitkb.git.diffs import FileChange
from gitkb.git.repo import OFFLINE, Repo
from gitkb.tuples import NamedTuple

_LOG = ("log", "--no-ext-diff", "--no-textconv")
_FORMAT = "--format=%H%x00%aI%x00%an%x00%s%x00%B%x01"


class Commit(NamedTuple):
    id: str
    time: str
    author: str
    subject: str
    message: str


def _commits(listing: str) -> list[Commit]:
    rows = (row.strip("\n").split("\0") for row in listing.split("\x01"))
    return [Commit(*row) for row in rows if len(row) == len(Commit._fields)]


@contextlib.contextmanager
def touching(
    repo: Repo, path: str, most: int, *, is_folder: bool
) -> Iterator[Callable[[], list[Commit]]]:
    """Start listing the newest commits that changed a file, across its renames, or a folder.

    Yield a function that waits for the list.
    """
    follow = "--no-follow" if is_folder or repo.is_partial else "--follow"
    command = ("--literal-pathspecs", *_LOG, _FORMAT, follow, f"-{most}", "HEAD", "--", path or ".")
    with process.start(repo.argv(command), cwd=repo.folder, env=repo.env | OFFLINE) as child:
        try:
            yield lambda: _commits(os.fsdecode(child.communicate()[0]))
        finally:
            child.kill()


def commit(repo: Repo, oid: str) -> Commit:
    return _commits(repo.run(*_LOG, _FORMAT, "-1", oid, "--", env=OFFLINE).text)[0]


def last_change(repo: Repo, head: str, path: str) -> str | None:
    """Return the newest commit that changed a file or folder, or that removed it."""
    return repo.attempt("--literal-pathspecs", "rev-list", "-1", head, "--", path).text or None


def committed_at(repo: Repo, commit: str) -> int | None:
    """Return a commit's time in seconds, or None if this clone no longer has it."""
    seconds = repo.attempt("rev-list", "-1", "--timestamp", commit, "--", env=OFFLINE).text
    return int(seconds.split()[0]) if seconds else None


def renames(repo: Repo, head: str, scanned: Sequence[str], since: float) -> list[FileChange]:
    """List every rename in the commits that `scanned` do not reach."""
    walk = ("rev-list", "--no-merges", "--ignore-missing", f"--max-age={int(since)}")
    commits = repo.run(*walk, head, "--not", *scanned, env=OFFLINE).stdout
    if not commits:
        return []
    # Finding an inexact rename needs file contents, which a partial clone would have to fetch.
    similar = "-M100%" if repo.is_partial else "-M"
    options = ("--stdin", "-r", *diffs.RAW, similar, "--diff-filter=ADR")
    listing = repo.attempt("diff-tree", *options, stdin=commits, env=OFFLINE).text
    changes = diffs.paired(repo, listing, offline=repo.is_partial)
    return [change for change in changes if change.earlier and not change.is_deleted]
