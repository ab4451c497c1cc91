"""What the code's history says about a path."""

import os
from collections.abc import Iterator, Sequence

from gitkb.git.diffs import FileChange, parse_raw
from gitkb.git.repo import OFFLINE, Repo
from gitkb.lean import NamedTuple

_LOG = ("log", "--no-ext-diff", "--no-textconv")
_FORMAT = "--format=%H%x00%aI%x00%an%x00%s%x00%B%x01"
_MOST_COMMITS = 20_000


class Commit(NamedTuple):
    id: str
    time: str
    author: str
    subject: str
    message: str


def _commits(listing: str) -> list[Commit]:
    rows = (row.strip("\n").split("\0") for row in listing.split("\x01"))
    return [Commit(*row) for row in rows if len(row) == len(Commit._fields)]


def touching(repo: Repo, path: str, most: int) -> list[Commit]:
    """The newest commits that changed a file, across its renames, or a folder."""
    is_folder = os.path.isdir(os.path.join(repo.folder, path))
    follow = "--no-follow" if is_folder or repo.is_partial else "--follow"
    command = ("--literal-pathspecs", *_LOG, _FORMAT, follow, f"-{most}", "HEAD", "--", path or ".")
    return _commits(repo.attempt(*command, env=OFFLINE).text)


def blamed(repo: Repo, path: str, line: int) -> Commit | None:
    """The commit that last changed a line; None if that is not committed yet."""
    options = ("--porcelain", "-w", f"-L{line},{line}", "--", path)
    # A global blame.ignoreRevsFile often names a file that this repository lacks, which is fatal.
    found = (
        repo.attempt("blame", *options).text
        or repo.run("blame", "--no-ignore-revs-file", *options).text
    )
    oid = found.partition(" ")[0]
    return _commits(repo.run(*_LOG, _FORMAT, "-1", oid, "--").text)[0] if oid.strip("0") else None


def renames(repo: Repo, head: str, scanned: Sequence[str], since: float) -> Iterator[FileChange]:
    """Every rename in the commits that `scanned` do not reach."""
    walk = ("rev-list", "--no-merges", "--ignore-missing", f"-{_MOST_COMMITS}")
    commits = repo.run(
        *walk, f"--max-age={int(since)}", head, "--not", *scanned, env=OFFLINE
    ).stdout
    # Finding an inexact rename needs file contents, which a partial clone would have to fetch.
    similar = "-M100%" if repo.is_partial else "-M"
    options = ("--stdin", "-r", "--raw", "-z", "--no-abbrev", similar, "-l1000", "--diff-filter=R")
    return parse_raw(
        repo.attempt("diff-tree", *options, stdin=commits, env=OFFLINE).text if commits else ""
    )
