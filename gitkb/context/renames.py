"""Following files and folders through renames, so that an anchor outlives `git mv`."""

import collections
import functools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from gitkb.cache import Cache
from gitkb.git import Repo, content, diffs, history
from gitkb.git.diffs import FileChange
from gitkb.store import Store
from gitkb.text import globs, times

_MARGIN = 90 * 86400  # for skewed clocks, and branches that were merged late
_MOST_STEPS = 20
_SCANNED = "scanned"


def _folder_moves(old: str, new: str) -> Iterator[tuple[str, str]]:
    """src/todo/a.py to pkg/todo/a.py suggests src/todo to pkg/todo, and src to pkg."""
    first = True
    while "/" in old and "/" in new:
        (old, _, old_name), (new, _, new_name) = old.rpartition("/"), new.rpartition("/")
        if old == new or (old_name != new_name and not first):
            return
        first = False
        yield old, new


class Renames:
    """`head` is the commit to look back from; None means the index, on top of HEAD."""

    def __init__(
        self,
        code: Repo,
        stores: Sequence[Store],
        head: str | None = None,
        staged: Sequence[FileChange] | None = None,
    ) -> None:
        self._code = code
        self._stores = stores
        self._head = head or (None if code.worktree else "HEAD")
        self._staged = staged
        self._cache = Cache(code, "renames")

    def _moves(self, changes: Iterable[FileChange]) -> set[tuple[str, str]]:
        moves = set()
        votes: dict[tuple[str | None, str], collections.Counter[str]] = {}
        for change in changes:
            for old in (version.path for version in change.earlier if version.path != change.path):
                moves.add((old, change.path))
                for before, after in _folder_moves(old, change.path):
                    votes.setdefault((change.commit, before), collections.Counter())[after] += 1
        # A folder moved to where most of its files went, if that is new and not merely joined.
        folders = {
            (f"{f'{commit}^' if commit else 'HEAD'}:{after}", before, after)
            for (commit, before), counted in votes.items()
            for after, _ in counted.most_common(1)
        }
        existed = content.look_up(self._code, [name for name, _, _ in folders])
        return moves | {(before, after) for name, before, after in folders if name not in existed}

    @functools.cached_property
    def _unrecorded(self) -> set[tuple[str, str]]:
        """Bring the cache up to date, and return the moves that are only staged."""
        head = self._code.commit_of(self._head or "HEAD")
        if head is None:
            return set()
        self._scan(head)
        if self._head:
            return set()
        return self._moves(diffs.staged(self._code) if self._staged is None else self._staged)

    def _scan(self, head: str) -> None:
        """Only history since the oldest anchored record matters, and each commit is read once."""
        since, tips = self._cache.get([_SCANNED]).get(_SCANNED, (None, []))
        dates = (store.oldest_anchored() for store in self._stores)
        oldest = min((date for date in dates if date is not None), default="")
        if since is None or (since and oldest < times.stamp(since + _MARGIN)):
            since, tips = max(0.0, times.seconds(oldest) - _MARGIN), []
        if head in tips:
            return
        links: dict[str, set[str]] = {}
        for old, new in self._moves(history.renames(self._code, head, tips, since)):
            links.setdefault(f"<{new}", set()).add(old)
            links.setdefault(f">{old}", set()).add(new)
        known = self._cache.get(links)
        merged = {key: sorted({*names, *known.get(key, ())}) for key, names in links.items()}
        self._cache.put({**merged, _SCANNED: (since, [*tips[-20:], head])})

    def _names(self, paths: Collection[str], direction: str) -> dict[str, list[str]]:
        """Every other name that each path has had (<) or gone on to have (>), nearest first."""
        staged: dict[str, list[str]] = {}
        for old, new in self._unrecorded:
            staged.setdefault(new if direction == "<" else old, []).append(
                old if direction == "<" else new
            )
        found: dict[str, list[str]] = {}
        frontier = [(path, path) for path in paths]
        for _ in range(_MOST_STEPS):
            starts = {start for _, name in frontier for start in globs.prefixes(name)[1:]}
            recorded = self._cache.get([direction + start for start in starts])
            steps = [
                (path, other + name[len(start) :])
                for path, name in (frontier if recorded or staged else ())
                for start in reversed(globs.prefixes(name)[1:])
                for other in (*staged.get(start, ()), *recorded.get(direction + start, ()))
            ]
            frontier = []
            for path, name in steps:
                if (
                    name != path
                    and name not in found.setdefault(path, [])
                    and len(found[path]) < 50
                ):
                    found[path].append(name)
                    frontier.append((path, name))
            if not frontier:
                break
        return found

    def former(self, paths: Collection[str]) -> dict[str, list[str]]:
        return self._names(paths, "<")

    def later(self, paths: Collection[str]) -> dict[str, list[str]]:
        return self._names(paths, ">")

    def vanished(self, paths: Collection[str]) -> set[str]:
        if self._head is None:
            return set(paths) - content.in_index(self._code, sorted(paths))
        there = content.look_up(self._code, [f"{self._head}:{path}" for path in paths])
        return {path for path in paths if f"{self._head}:{path}" not in there}

    def updated(self, patterns: Sequence[str]) -> list[str]:
        """The globs as they would be written today."""
        roots = {p: globs.fixed_prefix(p) or p.strip("/") for p in self.followable(patterns)}
        later = self.later(set(roots.values()))
        gone = self.vanished({name for names in later.values() for name in names})
        renamed = {
            pattern: pattern.replace(root, re.sub(r"[*?[\\]", r"\\\g<0>", name), 1)
            for pattern, root in roots.items()
            for name in reversed(later.get(root, ()))
            if name not in gone
        }
        return [renamed.get(pattern, pattern) for pattern in patterns]

    def followable(self, patterns: Collection[str]) -> set[str]:
        """The globs that go with a renamed file: those whose own file or folder is gone.

        A file that leaves a folder which is still there has left what the glob was about.
        """
        roots = {p: globs.fixed_prefix(p) or p.strip("/") for p in patterns}
        named = {p: root for p, root in roots.items() if not any(c in root for c in "*?[")}
        gone = self.vanished(set(named.values()))
        return {pattern for pattern, root in named.items() if root in gone}
