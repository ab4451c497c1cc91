"""The queue: what could land, what stands in its way, and in which order to take it."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gitkb import reports
from gitkb.cache import Cache
from gitkb.cards import dependencies, holding, planning, states, target
from gitkb.git import merges, worktrees
from gitkb.landing import verification
from gitkb.landing.work import Desk, Work, paths_of
from gitkb.store import Record
from gitkb.text import counted

READY, CONFLICTED, MERGED, ABANDONED = BUCKETS = ("ready", "conflicted", "merged", "abandoned")
BLOCKS, WARNS, NOTES = "blocks", "warns", "notes"
_LOOKED_BACK = 30


class Flag(NamedTuple):
    name: str
    effect: str  # on a merge: it blocks it, warns and needs --accept-risk, or is only noted
    message: str


class Item(NamedTuple):
    work: Work
    bucket: str
    files: list[str]
    flags: list[Flag]
    report: Record | None
    landed: str | None = None


class Queue:
    def __init__(self, desk: Desk, tip: str) -> None:
        self._desk = desk
        self.tip = tip
        self._cache = Cache(desk.code, "merges")

    def _remembered(self, key: str, work_out: Callable[[], Any]) -> Any:
        """An answer about two commits never changes."""
        if key not in (known := self._cache.get([key])):
            self._cache.put(known := {key: work_out()})
        return known[key]

    def conflicts(self, ours: str, theirs: str) -> list[str]:
        return list(
            self._remembered(
                f"conflicts {ours} {theirs}",
                lambda: merges.trial(self._desk.code, ours, theirs).conflicts,
            )
        )

    def files(self, commit: str) -> list[str]:
        return list(
            self._remembered(
                f"files {self.tip} {commit}", lambda: paths_of(self._desk.changes(self.tip, commit))
            )
        )

    def landed_at(self, commit: str) -> str | None:
        """The target's commit that brought this work in, by merge, squash or rebase."""
        found: str | None = self._remembered(
            f"landed {self.tip} {commit}", lambda: self._find_landing(commit)
        )
        return found

    def _find_landing(self, commit: str) -> str | None:
        code, since = self._desk.code, f"{commit}..{self.tip}"
        if code.is_ancestor(commit, self.tip):
            line = code.run("rev-list", "--first-parent", "--parents", since).text.split("\n")
            holding_it = (row.split() for row in reversed(line) if row)
            first = next((row for row in holding_it if code.is_ancestor(commit, row[0])), None)
            return first[0] if first and first[1] != commit else commit
        if not (files := self.files(commit)):
            return None
        walk = (
            "--literal-pathspecs",
            "rev-list",
            "--first-parent",
            "--reverse",
            since,
            "--",
            *files[:100],
        )
        for candidate in code.run(*walk).text.split()[:_LOOKED_BACK]:
            if merges.trial(code, candidate, commit) == (merges.tree_of(code, candidate), []):
                return candidate
        return None

    def item(self, work: Work) -> Item | None:
        """None for work that has produced nothing yet."""
        card, lease, commit = work.card, work.lease, work.commit
        report = reports.latest(self._desk.store, verification.TYPE, card.id, commit)
        if card.text("status") == "complete":
            return Item(work, MERGED, [], [], report, card.text("landed") or None)
        is_offered = commit and work.offered
        if is_offered and (landed := self.landed_at(commit or "")):
            return Item(work, MERGED, [], [], report, landed)
        files = self.files(commit) if commit else []
        dirty = worktrees.uncommitted(work.worktree) if work.worktree else []
        flags = [
            Flag(
                "dirty-worktree", NOTES, f"{counted(len(dirty), 'uncommitted file')} would not land"
            )
        ] * bool(dirty)
        is_over = not holding.is_open(lease) if lease else not planning.is_external(card)
        if is_over or card.text("status") == "dropped":
            how = states.of(lease) if lease and is_over else "dropped"
            return Item(
                work, ABANDONED, files, [Flag(how, BLOCKS, f"the work was {how}"), *flags], report
            )
        if not (commit and files):
            return None
        flags += self._flags(work, files, report)
        if conflicts := self.conflicts(self.tip, commit):
            flags.insert(
                0,
                Flag(
                    "conflict",
                    BLOCKS,
                    f"it conflicts with {self._desk.target} in {', '.join(conflicts[:5])}",
                ),
            )
        return Item(work, CONFLICTED if conflicts else READY, files, flags, report)

    def _flags(self, work: Work, files: Sequence[str], report: Record | None) -> list[Flag]:
        store, flags = self._desk.store, []
        if report is None:
            flags.append(Flag("verification-missing", WARNS, "it has not been verified"))
        elif report.fields.get("passed") is not True:
            flags.append(
                Flag(
                    "verification-failed",
                    BLOCKS,
                    f"verification failed: {'; '.join(report.items('problems')[:2])}",
                )
            )
        elif report.text("commit") != work.commit:
            flags.append(
                Flag("verification-outdated", WARNS, "it has commits that were not verified")
            )
        if report and (waivers := report.items("waivers")):
            flags.append(
                Flag("new-waivers", NOTES, f"it adds inline waivers: {'; '.join(waivers[:3])}")
            )
        if len(files) >= self._desk.leases.config.merge_large_change:
            flags.append(Flag("large-change", WARNS, f"it changes {len(files)} files"))
        if waiting := dependencies.waiting_for(store, work.card):
            flags.append(
                Flag("dependencies", BLOCKS, f"it waits for {', '.join(x.name for x in waiting)}")
            )
        if work.lease and holding.has_expired(work.lease, store.now()):
            flags.append(Flag("stale-worker", NOTES, "its lease has expired"))
        if work.lease and work.lease.text("reason"):
            flags.append(
                Flag(
                    "unfinished",
                    WARNS,
                    f"it is {states.of(work.lease)}: {work.lease.text('reason')}",
                )
            )
        return flags

    def items(self, works: Sequence[Work]) -> list[Item]:
        """By bucket, and within one in the order to merge: clean, urgent and small ones first."""
        items = [item for work in works if (item := self.item(work))]
        live = [(item, set(item.files)) for item in items if item.bucket in (READY, CONFLICTED)]
        for (one, ours), (other, theirs) in itertools.combinations(live, 2):
            if shared := sorted(ours & theirs):
                clash = self.conflicts(*sorted((one.work.commit or "", other.work.commit or "")))
                for item, rival in ((one, other), (other, one)):
                    verb = "would conflict with" if clash else "overlaps"
                    item.flags.append(
                        Flag(
                            "overlap",
                            WARNS,
                            f"it {verb} card {rival.work.card.name} in {(clash or shared)[0]}",
                        )
                    )

        def order(item: Item) -> tuple[int, ...]:
            effects = [flag.effect for flag in item.flags]
            weights = (
                BLOCKS in effects,
                effects.count(WARNS),
                planning.urgency(item.work.card),
                len(item.files),
            )
            return BUCKETS.index(item.bucket), *weights

        return sorted(items, key=order)


def fetch_missing(desk: Desk) -> list[Work]:
    """All the work, having fetched the branches that others offered and this clone lacks."""
    works = desk.all_work()
    lacking = [
        w.branch for w in works if w.offered and not w.commit and not planning.is_closed(w.card)
    ]
    if lacking and desk.remote:
        target.fetch_branches(desk.code, desk.remote, lacking)
        desk.forget_refs()
        return desk.all_work()
    return works
