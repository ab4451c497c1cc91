"""The records that tracker sync keeps."""

from gitkb.errors import Refused
from gitkb.store import Change, Record, Store
from gitkb.store.events import DELETE
from gitkb.store.kinds import Kind


def _guard(store: Store, before: Record | None, change: Change) -> None:
    if change.action == DELETE:
        raise Refused(
            f"a {change.kind} record cannot be deleted: it keeps tracker sync from duplicating",
            "delete the card instead, or stop syncing with 'git config --unset kb.tracker.url'",
        )


TRACKER = Kind("tracker", (), guard=_guard)
LINK = Kind("tracker-link", (), guard=_guard)
KINDS = (TRACKER, LINK)
