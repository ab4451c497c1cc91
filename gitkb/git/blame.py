"""Which commit last changed a line, and who its authors are today. Nothing here fetches."""

import os
import re
from collections.abc import Sequence

from gitkb.git import head_start, tracked
from gitkb.git.patches import unquoted
from gitkb.git.process import GitError
from gitkb.git.repo import OFFLINE, Repo
from gitkb.tuples import NamedTuple

_BLAME = ("blame", "--porcelain", "--encoding=UTF-8", "--no-textconv", "-w")
_MISSING_OBJECT = "promisor remote|lazy fetch|transport '.*' not allowed|(?:Cannot|unable to) read"


class NotFetched(GitError):
    """A partial clone lacks the older contents that the answer needs."""


class Blame(NamedTuple):
    """A line as the commit that last changed it had it."""

    commit: str
    path: str
    line: int
    text: bytes


def begin(place: str) -> None:
    """Give `of_line` a head start, if a place is a file's path from this folder and a line."""
    path, _, line = place.rpartition(":")
    if line.isdecimal() and os.path.isfile(path):
        question = (*_BLAME, f"-L{line},{line}", "--", path)
        head_start.keep(("blame", os.path.abspath(path), line), question)


def of_line(repo: Repo, path: str, line: int, revision: str | None = None) -> Blame | None:
    """Trace a line of a revision or else of the work tree. None means that it is not committed."""
    file = os.path.join(repo.folder, path)
    if revision is None and not (tracked.has_checkout(repo) and os.path.lexists(file)):
        revision = "HEAD"
    early = None if revision else head_start.kept(("blame", file, str(line)))
    facts, _, text = (early or _blame(repo, path, line, revision)).partition(b"\n\t")
    commit, number = facts.split(b" ", 2)[:2]
    name = unquoted(facts.rpartition(b"\nfilename ")[2])
    return Blame(commit.decode(), name, int(number), text[:-1]) if commit.strip(b"0") else None


def _blame(repo: Repo, path: str, line: int, revision: str | None) -> bytes:
    where = (f"-L{line},{line}", *([revision] if revision else []), "--", path)
    # A global blame.ignoreRevsFile often names a file that this repository lacks, which is fatal.
    found = repo.attempt(*_BLAME, *where, env=OFFLINE)
    if found.code:
        found = repo.attempt(*_BLAME, "--no-ignore-revs-file", *where, env=OFFLINE)
    if found.code:
        is_missing = repo.is_partial and re.search(_MISSING_OBJECT, found.stderr)
        raise (NotFetched if is_missing else GitError)("blame", found.stderr)
    return found.stdout


def mapped_authors(repo: Repo, authors: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return names and addresses as the project's .mailmap spells them."""
    request = "".join(f"{name} <{email}>\n" for name, email in authors).encode()
    rows = repo.attempt("check-mailmap", "--stdin", stdin=request, env=OFFLINE).text.split("\n")
    mapped = [row.removesuffix(">").rpartition("<") for row in rows]
    if len(mapped) != len(authors):
        return list(authors)
    return [(name.strip(), email) for name, _, email in mapped]
