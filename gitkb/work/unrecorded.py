"""Telling a hand edit from a file that is only behind the store."""

from gitkb.local import LocalState
from gitkb.store import Record, Store
from gitkb.work.folder import Folder, _digest


class SyncedFolder(Folder):
    """A documents folder as its last sync left it."""

    def __init__(self, store: Store, workspace: Record, path: str) -> None:
        local = LocalState.of_clone(store.repo)
        super().__init__(store, workspace, path, local, ignored=False, versioned=False)
        self._baseline = local.get(self._key) or {}

    def held(self, path: str, content: str) -> bool:
        return self._baseline.get(path, [None])[0] == _digest(content)
