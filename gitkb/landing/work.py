"""A card's work: its branch and commit, whether under a lease or external."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from gitkb import config as configuration
from gitkb.cards import holding, planning, target
from gitkb.cards.leases import Leases
from gitkb.errors import NotFound
from gitkb.git import Repo, diffs, worktrees
from gitkb.lenses.findings import Report
from gitkb.local import LocalState
from gitkb.store import Record

# Runs the routed lenses' checks on a commit, under the policy of the target's tip: (tip, commit).
Checker = Callable[[str, str], Report]


class Work(NamedTuple):
    card: Record
    lease: Record | None  # None for external work
    branch: str
    commit: str | None  # None until this clone has it
    worktree: str | None

    @property
    def offered(self) -> str:
        """The commit that was last put up for review."""
        return (self.lease or self.card).text("commit")


class Desk:
    """What verification, the queue and merging all work with."""

    def __init__(self, leases: Leases, check: Checker) -> None:
        self.leases = leases
        self.store = leases.store
        self.code: Repo = leases.code
        self.warn = leases.warn
        self.check = check

    @functools.cached_property
    def target(self) -> str:
        return target.branch(self.code, self.leases.config)

    @property
    def remote(self) -> str | None:
        return target.remote_of(self.code, self.target)

    def config_at(self, commit: str) -> configuration.Config:
        return configuration.at_commit(self.code, commit)

    @functools.cached_property
    def _tips(self) -> dict[str, str]:
        return self.code.refs("refs/heads/", "refs/remotes/")

    @functools.cached_property
    def _checkouts(self) -> dict[str, str]:
        return worktrees.by_branch(self.code)

    @functools.cached_property
    def _clone(self) -> str | None:
        clone: str | None = LocalState.of_clone(self.code).get("clone")
        return clone

    def forget_refs(self) -> None:
        for name in ("_tips", "_checkouts"):
            self.__dict__.pop(name, None)

    def work_on(self, card: Record, lease: Record | None) -> Work | None:
        if card.text("branch") and (planning.is_external(card) or lease is None):
            lease = None
        elif lease is None:
            return None
        holder = lease or card
        branch, offered = holder.text("branch"), holder.text("commit")
        local = self._tips.get(f"refs/heads/{branch}")
        commit = local
        if local is None or holder.text("clone") != self._clone:
            # Someone else's: what they offered, or what they have pushed on top of it since.
            pushed = self._tips.get(f"refs/remotes/{self.remote}/{branch}")
            known = self.code.commit_of(offered) if offered and offered != pushed else pushed
            is_newer = pushed and known and pushed != known and self.code.is_ancestor(known, pushed)
            commit = pushed if is_newer else known or (None if offered else local)
        return Work(
            card, lease, branch, commit, self._checkouts.get(branch) if commit == local else None
        )

    def require_work(self, card: Record) -> Work:
        self.forget_refs()
        lease = holding.current(self.store, card.id)
        work = self.work_on(card, lease)
        if work is None:
            raise NotFound(
                f"no work has started on card '{card.name}'", f"run 'git kb lease take {card.name}'"
            )
        if self.remote and (work.commit is None or (lease or card).text("clone") != self._clone):
            target.fetch_branches(self.code, self.remote, [work.branch])
            self.forget_refs()
            work = self.work_on(card, lease) or work
        if work.commit is None:
            raise NotFound(
                f"the branch '{work.branch}' has not been published",
                "its holder publishes it with 'git kb card verify'",
            )
        return work

    def all_work(self) -> list[Work]:
        leases = holding.by_card(self.store)
        found = (self.work_on(card, leases.get(card.id)) for card in self.store.select("card"))
        return [work for work in found if work]

    def changes(self, tip: str, commit: str) -> list[diffs.FileChange]:
        base = self.code.merge_base(tip, commit)
        return diffs.between(self.code, [base] if base else [], commit)


def paths_of(changes: list[diffs.FileChange]) -> list[str]:
    return sorted({version.path for change in changes for version in (change.now, *change.earlier)})
