"""Which files a change touches. Plumbing only, so the user's diff settings play no part."""

import os
from collections.abc import Iterator, Sequence

from gitkb.git import head_start, tracked
from gitkb.git.process import GitError
from gitkb.git.repo import NotARepository, Repo
from gitkb.tuples import NamedTuple

_RENAME_LIMIT = 1000  # git compares at most its square in pairs of files, and `paired` goes on
RAW = ("--raw", "-z", "--no-abbrev", f"-l{_RENAME_LIMIT}")
_RAW = (*RAW, "-M", "--ignore-submodules=none", "-O" + os.devnull)
_INDEX_AGAINST = ("diff-index", "--cached", "--ita-invisible-in-index", *_RAW)
ABSENT = "000000"


class Version(NamedTuple):
    path: str
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class FileChange(NamedTuple):
    now: Version  # its mode is ABSENT where the file was deleted
    earlier: tuple[Version, ...]  # one for each parent that has the file
    commit: str | None = None
    unmerged: bool = False

    @property
    def path(self) -> str:
        return self.now.path

    @property
    def is_deleted(self) -> bool:
        return self.now.mode == ABSENT and not self.unmerged


def parse_raw(raw: str) -> Iterator[FileChange]:
    fields, commit = iter(raw.split("\0")[:-1]), None
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        parents = len(field) - len(field.lstrip(":"))
        *words, status = field.lstrip(":").split(" ")
        modes, oids = words[: parents + 1], words[parents + 1 :]
        count = parents + 1 if parents > 1 or status[0] in "RC" else 1
        paths = [next(fields) for _ in range(count)]
        if count == 1:  # it has the same path in every parent
            paths *= parents + 1
        *earlier, now = map(Version, paths, modes, oids)
        kept = tuple(version for version in earlier if version.mode != ABSENT)
        yield FileChange(now, kept, commit, status == "U")


def paired(repo: Repo, raw: str, *, offline: bool = False) -> list[FileChange]:
    """Parse a diff, and find the renames that git had too many files, or no contents, to find."""
    by_commit: dict[str | None, list[FileChange]] = {}
    for change in parse_raw(raw):
        by_commit.setdefault(change.commit, []).append(change)
    return [each for changes in by_commit.values() for each in _with_moves(repo, changes, offline)]


def _with_moves(repo: Repo, changes: list[FileChange], offline: bool) -> list[FileChange]:
    deleted = {c.path: c.earlier[0] for c in changes if c.is_deleted and len(c.earlier) == 1}
    added = {c.path: c.now for c in changes if not c.earlier and not c.unmerged}
    most_compared = 0 if offline else _RENAME_LIMIT**2
    if len(deleted) * len(added) <= most_compared:
        return changes
    from gitkb.git import moves  # only a very large change needs it

    old, new = ({p: v.oid for p, v in side.items() if v.is_file} for side in (deleted, added))
    found = moves.find(repo, old, new, offline=offline) if old and new else {}
    moved = set(found.values())
    return [
        change._replace(earlier=(deleted[found[change.path]],)) if change.path in found else change
        for change in changes
        if change.path not in moved
    ]


def _against_all(repo: Repo, diffs: Sequence[str]) -> list[FileChange]:
    """Keep what differs from every parent, as a merge did not introduce what one side brought."""
    first, *others = ({change.path: change for change in paired(repo, raw)} for raw in diffs)
    return [
        change._replace(earlier=change.earlier + tuple(v for o in others for v in o[path].earlier))
        for path, change in first.items()
        if all(path in other for other in others)
    ]


def index_environment(repo: Repo) -> dict[str, str]:
    """Return the variable that names a temporary index, which `commit -a` gives to its hooks."""
    if "GIT_INDEX_FILE" in repo.env:  # a scratch index
        return {}
    index = os.environ.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if index and _is_current(repo) else {}


def _is_current(repo: Repo) -> bool:
    """Tell whether git would use this repository from the process's folder and environment."""
    try:
        return os.path.samefile(".", repo.folder) or Repo.discover().git_dir == repo.git_dir
    except NotARepository:
        return False


def begin_staged() -> None:
    """Give `staged` a head start, if this folder is the top of a work tree."""
    if os.path.exists(".git"):
        head_start.keep(("staged", os.getcwd(), "HEAD"), (*_INDEX_AGAINST, "HEAD", "--"))


def _index_against(repo: Repo, base: str) -> str:
    is_scratch = "GIT_INDEX_FILE" in repo.env
    if not is_scratch and (early := head_start.kept(("staged", repo.folder, base))) is not None:
        return os.fsdecode(early)
    return repo.run(*_INDEX_AGAINST, base, "--", env=index_environment(repo)).text


def staged(repo: Repo) -> list[FileChange]:
    try:
        diffs = [_index_against(repo, "HEAD")]
    except GitError:
        if repo.commit_of("HEAD") or repo.branch is None or repo.refs(f"refs/heads/{repo.branch}"):
            raise
        diffs = [_index_against(repo, repo.empty_tree)]
    merging = os.path.join(repo.git_dir, "MERGE_HEAD")
    if os.path.exists(merging):
        with open(merging) as file:
            diffs += [_index_against(repo, parent) for parent in file.read().split()]
    return _against_all(repo, diffs)


def may_lack_files(repo: Repo) -> bool:
    """Tell whether a file of HEAD is gone from the disk or the index. In doubt, say yes."""
    return repo.attempt("diff-index", "--quiet", "--diff-filter=D", "HEAD", "--").code != 0


def everything(repo: Repo) -> list[FileChange]:
    """List every tracked file as if it were new."""
    if not tracked.has_checkout(repo):
        return between(repo, [], "HEAD")
    return list(parse_raw(_index_against(repo, repo.empty_tree)))


def between(repo: Repo, bases: Sequence[str], head: str) -> list[FileChange]:
    compare = ("diff-tree", "-r", *_RAW)
    return _against_all(
        repo, [repo.run(*compare, b, head, "--").text for b in bases or [repo.empty_tree]]
    )


def in_commits(repo: Repo, commits: Sequence[str]) -> list[FileChange]:
    """List what each commit changed; for a merge, what differs from all of its parents."""
    if not commits:
        return []
    options = ("--stdin", "-r", "--root", "-c", "--combined-all-paths", *_RAW)
    listing = repo.run("diff-tree", *options, stdin="\n".join([*commits, ""]).encode())
    return paired(repo, listing.text)


def commits_and_bases(repo: Repo, revisions: Sequence[str]) -> tuple[list[str], list[str]]:
    """List the commits that `git rev-list` selects, oldest first, and those that they rest on."""
    listing = repo.run("rev-list", "--boundary", "--topo-order", "--reverse", *revisions, "--")
    commits = [name for name in listing.text.split() if not name.startswith("-")]
    bases = [name[1:] for name in listing.text.split() if name.startswith("-")]
    if len(bases) > 1:
        bases = repo.run("merge-base", "--independent", *bases[-200:]).text.split()
    return commits, bases


def line_author(repo: Repo, revision: str, path: str, line: int) -> str | None:
    blame = repo.attempt(
        "blame",
        "--porcelain",
        "--no-ignore-revs-file",
        "--no-textconv",
        f"-L{line},{line}",
        revision,
        "--",
        path,
    )
    facts = dict(row.partition(" ")[::2] for row in blame.text.split("\n"))
    return f"{facts['author']} {facts['author-mail']}" if "author-mail" in facts else None
