"""Who is acting on the open stores: their session, their lease and their workspaces."""

import functools
import os
from collections.abc import Sequence

from gitkb.actor import Actor, current_actor, current_session, is_unnamed
from gitkb.cards import holders
from gitkb.cards.records import CardRecord, LeaseRecord
from gitkb.errors import BadInput, NotFound
from gitkb.git.repo import Repo
from gitkb.local import LocalState
from gitkb.project.stores import OpenStores
from gitkb.sessions import membership
from gitkb.sessions import records as sessions
from gitkb.sessions.membership import Member, SessionLocation
from gitkb.sessions.memory import Memory, Notes
from gitkb.store import Store
from gitkb.work.records import WorkspaceRecord

_ACTIVE = "active-workspace"


def launched_with() -> list[str]:
    """List the workspaces that GITKB_WORKSPACE names."""
    return os.environ.get("GITKB_WORKSPACE", "").lower().replace(",", " ").split()


class Acting(OpenStores):
    """The open stores, with who is acting and where. Each part is looked up on first use."""

    @functools.cached_property
    def session(self) -> str | None:
        key = self._session or current_session()
        if is_unnamed(key) and self.code_if_any:
            return self.memory.above_this_process() or key
        return key

    @functools.cached_property
    def actor(self) -> Actor:
        return current_actor(self.repo)._replace(session=self.session)

    def session_key(self, name: str | None) -> tuple[str, bool]:
        """Return the session that a name means, and whether it is known. It may be yet to start."""
        if not (name or self.session):
            raise BadInput("no session was named", "name one from 'git kb session list'")
        if name is None or name == self.session:
            return self.session or "", True
        if not name.strip() or not name.isprintable():
            raise BadInput(f"'{name}' cannot name a session", "see 'git kb session list'")
        try:
            return sessions.find(self.stores, name).key, True
        except NotFound:
            return name.strip(), bool(self.memory.read(name))

    def known_session(self, name: str | None) -> str:
        """Return the session that a name means, refusing one that has never been seen."""
        key, is_known = self.session_key(name)
        if not is_known:
            raise NotFound(f"there is no session '{key}'", "see 'git kb session list --all'")
        return key

    @functools.cached_property
    def memory(self) -> Memory:
        return Memory(self.repo)

    @functools.cached_property
    def session_notes(self) -> Notes:
        return self.memory.read(self.session) if self.session else {}

    @functools.cached_property
    def card_of_branch(self) -> str | None:
        return holders.card_worked_on(self.code, self.code.branch) if self.code_if_any else None

    def leased_card(self) -> tuple[Store, CardRecord] | None:
        """Return the card whose worktree this is."""
        card_id = self.card_of_branch
        cards = (
            ((store, store.get(card_id, CardRecord)) for store in self.stores) if card_id else ()
        )
        return next(((store, card) for store, card in cards if card), None)

    @functools.cached_property
    def _leases_here(self) -> dict[Store, LeaseRecord | None]:
        return {}

    def _lease_here(self, store: Store) -> LeaseRecord | None:
        """Return the lease that this worktree was given, even if it was since lost or revoked."""
        if store not in self._leases_here:
            leased = self.leased_card()
            leases = (
                store.select(LeaseRecord, card=leased[1].id)
                if leased and leased[0] is store
                else []
            )
            clone = LocalState.of_clone(self.code).get("clone") if leases else None
            own = [lease for lease in leases if lease.clone == clone]
            is_landed = leased and leased[1].status == "complete"
            self._leases_here[store] = own[-1] if own and not is_landed else None
        return self._leases_here[store]

    @functools.cached_property
    def members(self) -> list[Member]:
        """The acting session's workspaces; for a person, those of one that started here now.

        What its hooks saw outranks this process's variables and folder, which an agent can change.
        """
        notes = self.session_notes
        home = notes.get("git_dir")
        where = SessionLocation(
            self.session,
            notes.get("launched_with", launched_with()),
            notes.get("root") or self.repo.folder,
            notes.get("folder") or os.path.realpath(self.folder or "."),
            self.card_of_branch,
            (LocalState(self.stores[0].repo, home) if home else self.local).get(_ACTIVE),
        )
        return membership.members(self.stores, where)

    def members_of(self, notes: Notes) -> list[Member]:
        """List another session's workspaces, from what its hooks last saw."""
        git_dir = notes.get("git_dir", "")
        repo = Repo(git_dir, git_dir, None) if os.path.isdir(git_dir) else None
        where = SessionLocation(
            notes.get("acts_as"),
            notes.get("launched_with", ()),
            notes.get("root", ""),
            notes.get("folder", ""),
            holders.card_of_branch(repo.branch) if repo else None,
            LocalState.of_worktree(repo).get(_ACTIVE) if repo else None,
        )
        return membership.members(self.stores, where)

    def forget_members(self) -> None:
        self.__dict__.pop("members", None)

    def require_joinable(self, store: Store, slugs: Sequence[str]) -> None:
        """Refuse to let an agent join others' workspaces, unless the project allows that."""
        with store.unscoped():
            wanted = store.select(WorkspaceRecord, slug=slugs) if slugs else []
        others = [each.name for each in wanted if each.session != self.session]
        if others and self.session and not self.config.sessions_self_bind:
            membership.require_own(store, others)

    def activate(self, store: Store, workspace: WorkspaceRecord | None) -> None:
        """Make a workspace this worktree's active one, or leave it with none."""
        if workspace:  # the worktree's sessions join it
            self.require_joinable(store, [workspace.name])
        self.local.set(_ACTIVE, workspace and [store.label, workspace.name])
        self.forget_members()

    def active_workspace(self) -> tuple[Store, WorkspaceRecord] | None:
        label, slug = self.local.get(_ACTIVE) or (None, None)
        for store in self.stores:
            if store.label == label:
                for workspace in store.select(WorkspaceRecord, slug=slug):
                    return store, workspace
        return None

    def current_workspaces(self) -> list[tuple[Store, WorkspaceRecord]]:
        """List a session's workspaces; for a person, the leased card's or else the active one."""
        if self.session:
            return [(member.store, member.workspace) for member in self.members]
        if leased := self.leased_card():
            store, card = leased
            for workspace in store.select(WorkspaceRecord, slug=card.workspace):
                return [(store, workspace)]
        return [active] if (active := self.active_workspace()) else []
