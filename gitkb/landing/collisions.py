"""Finding where the work in flight will conflict, with other work or with the target.

Two pieces of work are merged on trial only if they change a file in common, and each answer is
cached under the contents that gave it.
"""

import contextlib
import copy
import functools
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

from gitkb.cache import Cache
from gitkb.cards import states
from gitkb.cards.records import CardRecord
from gitkb.errors import KbError
from gitkb.git import Repo, ranges, rehearsals, stretches, tree_files, worktrees
from gitkb.git.attributes import UnionFiles
from gitkb.git.rehearsals import Lines
from gitkb.git.repo import OFFLINE
from gitkb.git.stretches import Stretches
from gitkb.landing import under_way
from gitkb.landing.work import Work, Workflow
from gitkb.store.kinds import View
from gitkb.tuples import NamedTuple

_LARGEST = 8 << 20  # an uncommitted file above this size is compared by its name alone
_MOST_SCREENED = 5  # with more files in common, one trial is cheaper than a look at each

T = TypeVar("T")


class Collision(NamedTuple):
    """Where one card's work meets another's or, with no card, the target."""

    card: CardRecord | None
    target: str | None
    conflicts: dict[str, Lines]  # what a trial merge showed
    unseen: list[str]  # files that both change, in which no merge could be tried

    @property
    def view(self) -> View:
        return {
            "card": self.card and self.card.id,
            "title": self.card and self.card.headline,
            "target": self.target,
            "paths": sorted(self.conflicts or self.unseen),
            "certain": bool(self.conflicts),
            "places": [place(*pair) for pair in self.conflicts.items()] or self.unseen,
        }


def place(path: str, lines: Lines) -> str:
    """Name a file with its lines, as in `app.py:3,10-12`."""
    spans = (str(first) if first == last else f"{first}-{last}" for first, last in lines)
    return f"{path}:{','.join(spans)}" if lines else path


class Changes(NamedTuple):
    """What one piece of work has changed, as far as this clone can tell."""

    work: Work
    uncommitted: list[str]
    visible: frozenset[str]
    unseen: frozenset[str]  # known only by name

    @property
    def paths(self) -> frozenset[str]:
        return self.visible | self.unseen


class Survey(contextlib.ExitStack):
    """One look at a store's work in flight. It changes no worktree, and never fetches."""

    def __init__(
        self, workflow: Workflow, uncommitted: Callable[[Work], Sequence[str]] | None = None
    ) -> None:
        super().__init__()
        self._workflow = workflow
        self._code = copy.copy(workflow.code)
        self._code.env = workflow.code.env | OFFLINE
        self._uncommitted = uncommitted or _uncommitted
        self._cache = Cache(workflow.code, "collisions")
        self._unions = UnionFiles(self._code)
        self._answers: dict[str, Any] = {}
        self._contents: dict[str, str | None] = {}
        self._whole: dict[str, bool] = {}
        self._snapshots: dict[str, str] = {}
        self._rebased: dict[str, str] = {}

    @functools.cached_property
    def tip(self) -> str:
        """The target's commit, or nothing in a repository that has none."""
        return self._workflow.known_tip or ""

    @functools.cached_property
    def in_flight(self) -> dict[str, Changes]:
        """Map each card that is being worked on, or waits for review, to its changes."""
        works = under_way.live(self._workflow)
        works = works if works and self.tip else []
        with ThreadPoolExecutor(4) as pool:  # git looks through each worktree
            listed = pool.map(
                lambda x: self._uncommitted(x) if x.worktree and x.commit else (), works
            )
            return {each.work.card.id: each for each in map(self._changes, works, listed)}

    def _changes(self, work: Work, listed: Sequence[str]) -> Changes:
        names = [name for name in listed if not name.endswith("/")]  # another repository
        unseen = {name for name in names if _size(work, name) > _LARGEST}
        names = [name for name in names if name not in unseen]
        if (lease := work.lease) and not self._workflow.is_own(work):
            is_all_here = lease.state == states.READY or lease.changed_at == work.commit
            unseen.update(() if work.commit and is_all_here else lease.changed)
        visible = frozenset([*names, *self._changed(self.tip, work.commit)])
        return Changes(work, names, visible, frozenset(unseen))

    def _changed(self, base: str | None, commit: str | None) -> list[str]:
        if not (base and commit) or base == commit:
            return []
        try:
            return self._cached(
                f"paths {base} {commit}", lambda: ranges.changed_paths(self._code, base, commit)
            )
        except KbError:  # a partial clone lacks its trees
            return []

    def moved_under(self, own: Changes) -> list[str]:
        """List what the target has changed since some work parted from it."""
        return self._changed(own.work.commit, self.tip)

    def of(self, card_id: str) -> list[Collision]:
        """List the collisions of one card's work, the certain ones first."""
        own = self.in_flight.get(card_id)
        found = self._collisions(own) if own and own.paths else ()
        real = (each for each in found if each.conflicts or each.unseen)
        return sorted(real, key=lambda each: not each.conflicts)

    def neighbours(self, own: Changes, found: Sequence[Collision]) -> dict[str, list[Stretches]]:
        """Map shared files to the edits, by other work or the target, that are no conflict so far.

        A file is left out if staying far from those would not be enough to merge.
        """
        conflicts = {each.card and each.card.id: each.conflicts for each in found}
        others = [each for each in self.in_flight.values() if each is not own]
        moved = self.moved_under(own)
        shared = own.visible & {*moved, *(path for each in others for path in each.visible)}
        shared = shared.difference(*(each.unseen for each in (own, *others)))
        neighbours: dict[str, list[Stretches]] = {}
        with contextlib.suppress(KbError, OSError):  # as in a trial
            for path in shared if len(shared) <= _MOST_SCREENED else ():
                edits = [
                    self._edited(each, path)
                    for each in others
                    if path in each.visible and path not in conflicts.get(each.work.card.id, ())
                ]
                if path in moved and path not in conflicts.get(None, ()):
                    edits.append(self._stretches(path, own.work.commit, self.tip))
                if not self._merges_whole(path):
                    neighbours[path] = edits
        return neighbours

    def _collisions(self, own: Changes) -> Iterator[Collision]:
        shared = own.paths.intersection(self.moved_under(own))
        yield Collision(None, self._workflow.target, *self._compare(own, None, shared))
        for other in self.in_flight.values():
            if other is not own:
                shared = own.paths & other.paths
                yield Collision(other.work.card, None, *self._compare(own, other, shared))

    def _compare(
        self, own: Changes, other: Changes | None, shared: frozenset[str]
    ) -> tuple[dict[str, Lines], list[str]]:
        """Return the conflicts with other work or the target, and the files that are in doubt."""
        unseen = shared & (own.unseen | other.unseen if other else own.unseen)
        conflicts: dict[str, Lines] = {}
        if visible := shared & own.visible & (other.visible if other else shared):
            try:
                conflicts = (
                    {} if self._are_far_apart(own, other, visible) else self._trial(own, other)
                )
            except (KbError, OSError):  # a file went as we read it, or this clone lacks one
                unseen = shared
        return conflicts, sorted(unseen.difference(conflicts, self._unions.among(unseen)))

    def _are_far_apart(self, own: Changes, other: Changes | None, paths: frozenset[str]) -> bool:
        """Tell, for less than a trial costs, whether the edits to each file are sure to merge."""
        if len(paths) > _MOST_SCREENED or any(map(self._merges_whole, paths)):
            return False
        return all(
            self._edited(own, path).is_far_from(
                self._edited(other, path)
                if other
                else self._stretches(path, own.work.commit, self.tip)
            )
            for path in paths
        )

    def _merges_whole(self, path: str) -> bool:
        if path not in self._whole:
            self._whole[path] = bool(
                tree_files.marked(self._code, [path], ["merge"], ["unset", "binary"])
            )
        return self._whole[path]

    def _edited(self, changes: Changes, path: str) -> Stretches:
        on_disk = changes.work if path in changes.uncommitted else None
        return self._stretches(path, self.tip, changes.work.commit, on_disk)

    def _stretches(
        self, path: str, tip: str | None, commit: str | None, on_disk: Work | None = None
    ) -> Stretches:
        def work_out() -> Stretches:
            if on_disk:
                return stretches.edited(Repo.discover(on_disk.worktree), path, tip or "", None)
            return stretches.edited(self._code, path, tip or "", commit)

        content = on_disk and self._content(on_disk, path)
        return Stretches(
            *self._cached(f"stretches {tip} {commit} {bool(on_disk)} {content} {path}", work_out)
        )

    def _cached(self, key: str, work_out: Callable[[], T]) -> T:
        if key not in self._answers:
            self._answers |= self._cache.get([key])
        if key not in self._answers:
            self._answers[key] = work_out()
            self._cache.put({key: self._answers[key]})
        return cast(T, self._answers[key])

    def _content(self, work: Work, name: str) -> str | None:
        path = os.path.join(work.worktree or "", name)
        if path not in self._contents:
            self._contents[path] = _digest_of_file(path)
        return self._contents[path]

    def _trial(self, own: Changes, other: Changes | None) -> dict[str, Lines]:
        def work_out() -> dict[str, Lines]:
            snapshot = self._snapshot(own)
            if other is None:
                return self._rehearsal.conflicts(self.tip, snapshot, own=snapshot)
            # Both go on top of the target first, or one's conflict with it would seem the other's.
            return self._rehearsal.conflicts(
                self._on_target(own), self._on_target(other), own=snapshot
            )

        return self._cached(
            f"trial {self.tip} {self._digest(own)} {other and self._digest(other)}", work_out
        )

    @functools.cached_property
    def _rehearsal(self) -> rehearsals.Rehearsal:
        return self.enter_context(rehearsals.opened(self._code))

    def _digest(self, changes: Changes) -> str:
        contents = [(name, self._content(changes.work, name)) for name in changes.uncommitted]
        return hashlib.sha256(ascii([changes.work.commit, contents]).encode()).hexdigest()

    def _snapshot(self, changes: Changes) -> str:
        work = changes.work
        assert work.commit  # or it would have no visible change
        if work.worktree and changes.uncommitted and work.card.id not in self._snapshots:
            made = self._rehearsal.snapshot(work.worktree, work.commit, changes.uncommitted)
            self._snapshots[work.card.id] = made
        return self._snapshots.get(work.card.id, work.commit)

    def _on_target(self, changes: Changes) -> str:
        commit = self._snapshot(changes)
        if self.moved_under(changes) and commit not in self._rebased:
            self._rebased[commit] = self._rehearsal.on_top_of(self.tip, commit)
        return self._rebased.get(commit, commit)


def _uncommitted(work: Work) -> list[str]:
    with contextlib.suppress(KbError):  # `lease list` reports a broken worktree
        return worktrees.uncommitted(work.worktree) if work.worktree else []
    return []


def _size(work: Work, name: str) -> int:
    with contextlib.suppress(OSError):
        return os.lstat(os.path.join(work.worktree or "", name)).st_size
    return 0


def _digest_of_file(path: str) -> str | None:
    """Digest a file or a link, or return None if there is none."""
    if os.path.islink(path):
        return os.readlink(path)
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
