"""The queue: what could land, what stands in its way, and in which order to take it."""

import functools
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gitkb import reports
from gitkb.cache import Cache
from gitkb.cards import dependencies, states
from gitkb.cards.records import CardRecord
from gitkb.config import Config
from gitkb.git import merges, ranges
from gitkb.git.attributes import UnionFiles
from gitkb.landing import attempts
from gitkb.landing.flags import (
    BLOCKS,
    FAILS_WITH_TARGET,
    NOTES,
    SENT_BACK,
    WARNS,
    MergeFlag,
    of_review,
    of_thread,
)
from gitkb.landing.work import Inspection, Work, Workflow
from gitkb.reports import ReportRecord
from gitkb.review import threads
from gitkb.text import counted
from gitkb.tuples import NamedTuple

READY, CONFLICTED, MERGED, ABANDONED = BUCKETS = ("ready", "conflicted", "merged", "abandoned")
_LOOKED_BACK = 30
_SUBJECTS = 8


class QueuedWork(NamedTuple):
    """One card's work in the queue. `report` is its latest verification."""

    work: Work
    bucket: str
    files: list[str]
    flags: list[MergeFlag]
    report: ReportRecord | None
    landed: str | None = None


class _Overlap(NamedTuple):
    card: CardRecord  # the other one
    path: str
    is_conflict: bool


class Queue:
    """A store's work, judged against one commit of the target."""

    def __init__(self, workflow: Workflow, tip: str) -> None:
        self._workflow = workflow
        self.tip = tip
        self._cache = Cache(workflow.code, "merges")
        self._known: dict[str, Any] = {}
        self._unions = UnionFiles(workflow.code)

    @functools.cached_property
    def _policy(self) -> Config:
        return self._workflow.config_at(self.tip)

    def _remembered(self, key: str, work_out: Callable[[], Any]) -> Any:
        """Work an answer out once, since an answer about two commits never changes."""
        if key not in self._known:
            self._known |= self._cache.get([key])
        if key not in self._known:
            self._known[key] = work_out()
            self._cache.put({key: self._known[key]})
        return self._known[key]

    def conflicts(self, ours: str, theirs: str) -> list[str]:
        def work_out() -> list[str]:
            return merges.trial(self._workflow.code, ours, theirs).conflicts

        return list(self._remembered(f"conflicting {ours} {theirs}", work_out))

    def _clash(self, one: str, other: str) -> list[str]:
        """List the conflicts of two cards, which may be older than the target's attributes."""
        pair, code = sorted((one, other)), self._workflow.code

        def work_out() -> list[str]:
            return merges.trial(code, *pair, attributes_of=self.tip).conflicts

        key = " ".join(["clash", self.tip, *pair])
        return self.conflicts(*pair) and list(self._remembered(key, work_out))

    def files(self, commit: str) -> list[str]:
        key = f"files {self.tip} {commit}"
        return list(self._remembered(key, lambda: self._workflow.changed_paths(self.tip, commit)))

    def landing_of(self, work: Work) -> str | None:
        """Find the target's commit that brought offered work in, by merge, squash or rebase."""
        code, commit = self._workflow.code, work.commit
        if not work.awaits_landing:
            return None
        if commit is None:
            # The host deleted the branch before this clone fetched it; the trailer is left.
            earlier = code.commit_of(work.card.landed) if work.card.landed else None
            return ranges.last_mention(code, f"Card: {work.card.id}", self.tip, after=earlier)
        if not (self.files(commit) or code.is_ancestor(work.offered, commit)):
            # A branch that was reset to the target is on it, but its work may not be.
            commit = code.commit_of(work.offered)
            if commit is None:
                return None
        return self.landing_of_commit(commit)

    def landing_of_commit(self, commit: str) -> str | None:
        key = f"landed {self.tip} {commit}"
        found: str | None = self._remembered(key, lambda: self._find_landing(commit))
        return found

    def _find_landing(self, commit: str) -> str | None:
        code, files = self._workflow.code, self.files(commit)
        if not files:
            is_merged = code.is_ancestor(commit, self.tip)
            return ranges.merge_of(code, commit, self.tip) if is_merged else None
        # Squashed or rebased: merging it into such a commit would change nothing.
        for each in ranges.mainline_touching(code, commit, self.tip, files[:100])[:_LOOKED_BACK]:
            if merges.trial(code, each, commit) == (merges.tree_of(code, each), []):
                return each
        return None

    def subjects(self, commit: str) -> list[tuple[int, str]]:
        """List the time and subject of the latest few commits that the target lacks."""

        def work_out() -> list[tuple[int, str]]:
            return ranges.subjects(self._workflow.code, self.tip, commit, _SUBJECTS)

        return list(self._remembered(f"subjects {self.tip} {commit}", work_out))

    def _item(self, work: Work, checkout: Inspection) -> QueuedWork | None:
        """Judge one card's work, or return None if it has produced nothing yet."""
        card, commit = work.card, work.commit
        report = reports.latest(self._workflow.store, reports.VERIFICATION, card.id, commit)
        if work.has_landed:
            return QueuedWork(work, MERGED, [], [], report, card.landed or None)
        if landed := self.landing_of(work):
            return QueuedWork(work, MERGED, [], [], report, landed)
        files, flags = self.files(commit) if commit else [], []
        if checkout.fault:
            flags.append(MergeFlag("broken-worktree", NOTES, str(checkout.fault)))
        if checkout.uncommitted:
            message = f"{counted(len(checkout.uncommitted), 'uncommitted file')} would not land"
            flags.append(MergeFlag("dirty-worktree", NOTES, message))
        if not work.is_live:
            return QueuedWork(work, ABANDONED, files, [_ending(work), *flags], report)
        if not (commit and files):
            return None
        if conflicts := self.conflicts(self.tip, commit):
            message = f"it conflicts with {self._workflow.target} in {', '.join(conflicts[:5])}"
            flags.append(MergeFlag("conflict", BLOCKS, message))
        flags += [*_evidence_flags(report, commit), *self._other_flags(work, files)]
        return QueuedWork(work, CONFLICTED if conflicts else READY, files, flags, report)

    def _inspect(self, work: Work) -> Inspection:
        return Inspection([], None) if work.has_landed else self._workflow.inspect(work)

    def _other_flags(self, work: Work, files: Sequence[str]) -> Iterator[MergeFlag]:
        store, lease = self._workflow.store, work.lease
        counted = self._workflow.counted_at(self.tip) if self._policy.signed else list
        yield from of_review(store, work.card, work.commit, self._policy, counted)
        attempt = attempts.latest(store, work.card.id, work.commit)
        if attempt and not attempt.conflicts_in:
            if attempt.base == self.tip:
                yield MergeFlag(FAILS_WITH_TARGET, BLOCKS, attempts.summary(attempt))
            else:
                message = f"at {attempt.base[:8]}, {attempts.summary(attempt)}"
                yield MergeFlag(FAILS_WITH_TARGET, WARNS, message)
        code = self._workflow.code
        for thread in threads.of_card(store, code, work.card.id, work.commit, only_open=True):
            yield of_thread(store, thread)
        if len(files) >= self._workflow.leases.config.merge_large_change:
            yield MergeFlag("large-change", WARNS, f"it changes {len(files)} files")
        if waiting := dependencies.waiting_for(store, work.card):
            yield MergeFlag(
                "dependencies", BLOCKS, f"it waits for {', '.join(x.name for x in waiting)}"
            )
        if lease and lease.has_expired(store.now()):
            yield MergeFlag("stale-worker", NOTES, "its lease has expired")
        if lease and lease.reason:
            how = "blocked" if lease.state == states.BLOCKED else "back at work"
            # A request for changes has a flag of its own.
            why = "" if lease.reason.startswith(SENT_BACK) else f": {lease.reason}"
            yield MergeFlag("unfinished", WARNS, f"it is {how}{why}", is_objection=True)
        if self.unverifiable and not code.is_ancestor(self.tip, work.commit or ""):
            yield self.unverifiable

    @property
    def unverifiable(self) -> MergeFlag | None:
        """The risk of merging into a target that has moved, if no command can verify that."""
        if self._policy.verify or self._policy.verify_none:
            return None
        name = self._workflow.target
        message = f"{name} has moved, and no configured command can verify the result"
        return MergeFlag("result-unverified", WARNS, message)

    def items(self, works: Sequence[Work], *, inspects: bool = True) -> list[QueuedWork]:
        """List items by bucket, in the order to merge: clean, urgent and small ones first.

        Without `inspects`, no worktree is looked at, so none is flagged as dirty or broken.
        """
        usual = ("files", "landed", "conflicting")  # one look in the cache costs as much as many
        self._known |= self._cache.get([f"{x} {self.tip} {w.commit}" for x in usual for w in works])
        inspect = self._inspect if inspects else lambda _: Inspection([], None)
        with ThreadPoolExecutor(4) as pool:  # looking through a large worktree is the slow part
            found = map(self._item, works, pool.map(inspect, works))
            items = [item for item in found if item]
        live = sorted((item for item in items if item.bucket in (READY, CONFLICTED)), key=_order)
        ahead: set[str] = set()  # the cards so far that can all land
        for item in live:
            overlaps = self._overlaps(item, [(other.work, other.files) for other in live])
            item.flags.extend(_overlap_flag(each, ahead) for each in overlaps)
            if not any(each.is_conflict and each.card.id in ahead for each in overlaps):
                ahead.add(item.work.card.id)
        return sorted(items, key=_order)

    def item_among(self, work: Work, others: Sequence[Work]) -> QueuedWork | None:
        """Judge one card's work, looking at other work only as far as it overlaps."""
        item = self._item(work, self._inspect(work))
        if not (item and item.bucket in (READY, CONFLICTED)):
            return item
        live = [work if w.card.id == work.card.id else w for w in others if w.is_live and w.commit]
        overlaps = self._overlaps(item, [(w, self.files(w.commit or "")) for w in live])
        if any(each.is_conflict for each in overlaps):  # then its place in the order matters
            return next((each for each in self.items(live) if each.work is work), item)
        item.flags.extend(_overlap_flag(each, ()) for each in overlaps)
        return item

    def _overlaps(
        self, item: QueuedWork, rivals: Sequence[tuple[Work, Sequence[str]]]
    ) -> list[_Overlap]:
        own, found = set(item.files), []
        for rival, files in rivals:
            shared = own.intersection(files)
            if shared and rival.card.id != item.work.card.id and not self.landing_of(rival):
                clash = self._clash(item.work.commit or "", rival.commit or "")
                if paths := clash or sorted(shared - self._unions.among(shared)):
                    found.append(_Overlap(rival.card, paths[0], bool(clash)))
        return found


def _overlap_flag(overlap: _Overlap, ahead: Container[str]) -> MergeFlag:
    """Word an overlap. It is a risk only if landing would push aside a card that comes first."""
    verb = "would conflict with" if overlap.is_conflict else "overlaps"
    effect = WARNS if overlap.is_conflict and overlap.card.id in ahead else NOTES
    return MergeFlag("overlap", effect, f"it {verb} card {overlap.card.name} in {overlap.path}")


def _ending(work: Work) -> MergeFlag:
    if work.card.is_closed:
        return MergeFlag("closed", BLOCKS, f"the card is {work.card.status}, with no merge")
    how = work.lease.state if work.lease else states.REVOKED
    return MergeFlag(how, BLOCKS, f"the work was {how}")


def _evidence_flags(report: ReportRecord | None, commit: str) -> Iterator[MergeFlag]:
    if report is None:
        yield MergeFlag("verification-missing", WARNS, "it has not been verified")
        return
    if not report.passed:
        problems = "; ".join(report.problems[:2])
        yield MergeFlag("verification-failed", BLOCKS, f"verification failed: {problems}")
    elif report.commit != commit:
        yield MergeFlag("verification-outdated", WARNS, "it has commits that were not verified")
    if waivers := report.waivers:
        yield MergeFlag("new-waivers", NOTES, f"it adds inline waivers: {'; '.join(waivers[:3])}")


def _order(item: QueuedWork) -> tuple[int, ...]:
    effects = [flag.effect for flag in item.flags]
    if item.bucket in (MERGED, ABANDONED):
        return (BUCKETS.index(item.bucket),)
    return (
        BUCKETS.index(item.bucket),
        BLOCKS in effects,
        effects.count(WARNS),
        item.work.card.urgency,
        len(item.files),
    )
