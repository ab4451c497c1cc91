"""A workspace's documents folder, wherever this clone keeps it."""

import os

from gitkb.app.kb import Kb
from gitkb.local import LocalState
from gitkb.store import Record, Store
from gitkb.work.folder import Folder, FolderSync


def sync(kb: Kb, store: Store, workspace: Record, *, record_edits: bool) -> FolderSync:
    path, is_default = kb.documents_folder(store, workspace)
    repo = kb.code_if_any or store.repo
    # Exit status 1 means a path in the work tree that is not ignored.
    versioned = not is_default and repo.attempt("check-ignore", "-q", f"{path}/a.md").code == 1
    local = LocalState.of_clone(store.repo)
    folder = Folder(store, workspace, path, local, ignored=is_default, versioned=versioned)
    return folder.sync(record_edits=record_edits)


def sync_if_present(kb: Kb, store: Store, workspace: Record, *, record_edits: bool) -> None:
    if os.path.isdir(kb.documents_folder(store, workspace)[0]):
        sync(kb, store, workspace, record_edits=record_edits)


def drop_redacted(kb: Kb, store: Store) -> None:
    """A folder otherwise keeps its copy of a redacted document until its next sync."""
    if any(each.fields.get("redacted") for each in store.select(["document"], deleted=True)):
        for workspace in store.select("workspace"):
            sync_if_present(kb, store, workspace, record_edits=False)
