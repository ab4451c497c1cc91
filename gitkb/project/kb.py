"""The records that one command sees, those of included stores too, and what a name means."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, overload

from gitkb.actor import current_actor
from gitkb.context.statuses import EntryStatuses
from gitkb.errors import BadInput, KbError, NotFound
from gitkb.git.repo import Repo
from gitkb.knowledge import areas
from gitkb.knowledge.records import EntryRecord
from gitkb.project.acting import Acting
from gitkb.project.rules import ProjectRules
from gitkb.project.signing import Signing
from gitkb.sessions import membership
from gitkb.store import Record, Store, resolve
from gitkb.store.kinds import Schema
from gitkb.store.records import R
from gitkb.text import decode
from gitkb.work import workspaces
from gitkb.work.records import WorkspaceRecord

if TYPE_CHECKING:
    from gitkb.context.citing import Citations
    from gitkb.context.renames import Renames
    from gitkb.includes.listing import Includes
    from gitkb.includes.store import IncludedStore

_SETTINGS_BYTES = 1 << 20


class Kb(Acting):
    """What every operation is given. Each part is looked up on first use."""

    def __init__(
        self,
        schema: Schema,
        *,
        personal: bool = False,
        everywhere: bool = False,
        session: str | None = None,
        folder: str | None = None,
    ) -> None:
        """Act as `session` from `folder`; by default, the environment's and the process's."""
        super().__init__(folder, session, personal=personal, everywhere=everywhere)
        self.schema = schema
        self.signing = Signing(self, lambda: self.included)
        # The core never prints. A front end sets these to show progress, and to stop long work.
        self.notify: Callable[[str], None] = lambda note: None
        self.is_stopping: Callable[[], bool] = lambda: False

    def reopened(self) -> "Kb":
        """Open the same stores again, for another thread or to read the settings afresh."""
        return Kb(
            self.schema,
            personal=self.wants_personal,
            everywhere=self._everywhere,
            session=self._session,
            folder=self.folder,
        )

    def _store_in(self, repo: Repo, label: str) -> Store:
        actor = current_actor(self.code_if_any or repo)._replace(session=self.session)
        rules = ProjectRules(self._lease_here, self.require_joinable, self.signing)
        store = Store(repo, actor, self.schema, rules, label=label)
        if actor.is_agent:
            store.scope = lambda: [m.workspace.name for m in self.members if m.store is store]
        return store

    @functools.cached_property
    def statuses(self) -> EntryStatuses:
        return EntryStatuses(self.card_of_branch)

    @functools.cached_property
    def renames(self) -> "Renames":
        from gitkb.context.renames import Renames

        return Renames(self.code, self.with_included)

    @functools.cached_property
    def citations(self) -> "Citations":
        from gitkb.context.citing import Citations

        return Citations(self.code, self.renames)

    @property
    def included_folder(self) -> str:
        return os.path.join(self.code.common_dir, "kb", "included")

    @property
    def may_include(self) -> bool:
        """Tell from the bare text of the settings whether they might list an include."""
        if self.wants_personal or not self.code_if_any:
            return False
        path = os.path.join(self.code.folder, ".gitkb", "config.yaml")
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return "include" in decode(file.read(_SETTINGS_BYTES)).lower()
        return os.path.isdir(self.included_folder)  # the settings may not be checked out

    @functools.cached_property
    def includes(self) -> "Includes":
        from gitkb.includes.listing import Includes  # most repositories include nothing

        return Includes(self.code, self.included_folder, self.schema, self.actor)

    @functools.cached_property
    def included(self) -> Sequence[Store]:
        """The stores that the work tree's settings include, less any that is not fetched."""
        if self.wants_personal or not (self.code_if_any and os.path.isdir(self.included_folder)):
            return []
        try:
            return self.includes.open_all(self.includes.listed)[0]
        except KbError as error:
            self.warnings.append(f"included stores were left out: {error.message}; {error.hint}")
            return []

    @property
    def with_included(self) -> list[Store]:
        """Every store whose entries apply here, our own first."""
        return [*self.stores, *self.included]

    def close_included(self) -> None:
        if "includes" in vars(self):
            self.includes.close()
            self.__dict__.pop("included", None)

    def close(self) -> None:
        self.close_included()
        super().close()

    def _included_named(self, name: str) -> "IncludedStore | None":
        may_be = "/" in name and self.code_if_any and not self.wants_personal
        return self.includes.named_in(name) if may_be else None

    def recallable(self, area: str | None) -> list[tuple[Store, EntryRecord]]:
        """List the entries that hold or are proposed, in one area or in all."""
        found = ((s, each) for s in self.with_included for each in s.select(EntryRecord, area=area))
        return [pair for pair in found if self.statuses.is_recallable(*pair)]

    @overload
    def find(self, name: str, kinds: type[R], *, deleted: bool = False) -> tuple[Store, R]: ...
    @overload
    def find(
        self, name: str, kinds: Sequence[str] | None = None, *, deleted: bool = False
    ) -> tuple[Store, Record]: ...
    def find(
        self, name: str, kinds: type[Record] | Sequence[str] | None = None, *, deleted: bool = False
    ) -> tuple[Store, Record]:
        """Find a record by its slug, its numbered alias or the start of its id.

        An included entry is refused, so that no operation can change one by oversight.
        """
        kinds = kinds.KINDS if isinstance(kinds, type) else kinds
        if not name.strip():
            raise BadInput("the id is empty", "give an id from 'git kb list'")
        slug = name.strip().lower().removeprefix("area:")
        try:
            found = resolve(self.stores, name, kinds, deleted=deleted)
            if found[1].slug == slug or len(slug) >= 8:
                return found
            failure: Exception | None = None
        except (NotFound, BadInput) as error:
            failure = error
            if included := self._included_named(name):
                entry = included.find(name, kinds)
                raise included.read_only(included.alias(entry) or entry.name) from None
        # An area that nobody has described has no record, but its slug still beats a short prefix.
        if kinds is None or "area" in kinds:
            for store in self.stores:
                if (area := areas.find(store, slug)) and not area.heads:
                    return store, area
        if failure and self.session and (kinds is None or "workspace" in kinds):
            for store in self.stores:
                membership.require_own(store, [slug.removeprefix("workspace:")])
        if failure:
            raise failure
        return found

    @overload
    def find_to_read(
        self, name: str, kinds: type[R], *, deleted: bool = False
    ) -> tuple[Store, R]: ...
    @overload
    def find_to_read(
        self, name: str, kinds: Sequence[str] | None = None, *, deleted: bool = False
    ) -> tuple[Store, Record]: ...
    def find_to_read(
        self, name: str, kinds: type[Record] | Sequence[str] | None = None, *, deleted: bool = False
    ) -> tuple[Store, Record]:
        """Find a record as `find` does, or an entry of an included store."""
        kinds = kinds.KINDS if isinstance(kinds, type) else kinds
        if store := self._included_named(name):
            return store, store.find(name, kinds)
        return self.find(name, kinds, deleted=deleted)

    def any_workspace(self, name: str) -> tuple[Store, WorkspaceRecord]:
        """Find a workspace even if this session is not a member. Use it only to join one."""
        with contextlib.ExitStack() as unscoped:
            for store in self.stores:
                unscoped.enter_context(store.unscoped())
            return resolve(self.stores, name, WorkspaceRecord)

    def workspace_if_any(self, name: str | None = None) -> tuple[Store, WorkspaceRecord] | None:
        """Find the workspace that is named, or else the current one if there is one."""
        if name is not None:
            return self.find(name, WorkspaceRecord)
        found = self.current_workspaces()
        if len(found) > 1:
            raise BadInput(
                "this session belongs to several workspaces: "
                + ", ".join(workspace.name for _, workspace in found),
                "say which with -w ID",
            )
        return found[0] if found else None

    def workspace(self, name: str | None = None) -> tuple[Store, WorkspaceRecord]:
        """Find the workspace that is named, or else the current one."""
        if found := self.workspace_if_any(name):
            return found
        if self.session:
            raise NotFound(
                f"session '{self.session}' belongs to no workspace",
                f"a person can run 'git kb session bind {self.session} WORKSPACE'",
            )
        flag = " --personal" if self.wants_personal else ""
        slugs = sorted(slug for store in self.stores for slug in store.tally("slug", "workspace"))
        hint = f"create one with 'git kb work create ID NAME{flag}'"
        if slugs:
            known = ", ".join(slugs[:12])
            hint = f"run 'git kb work start ID{flag}' or pass -w ID, with one of: {known}"
        raise NotFound("no workspace is active here", hint)

    def open_workspace(self, name: str | None = None) -> tuple[Store, WorkspaceRecord]:
        """Find a workspace to write in, refusing one that is archived or only proposed."""
        store, workspace = self.workspace(name)
        return store, workspaces.require_open(workspace)
