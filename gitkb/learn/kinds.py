"""The records that learning keeps. Score cards are reports, so only improvements are here."""

from gitkb.errors import Refused
from gitkb.store import Change, Record, Store
from gitkb.store.events import DELETE
from gitkb.store.kinds import Field, Kind

PROPOSED, APPLIED, REJECTED = "proposed", "applied", "rejected"
ROLLED_BACK, EXPIRED = "rolled-back", "expired"
_STATUSES = (PROPOSED, APPLIED, REJECTED, ROLLED_BACK, EXPIRED)
ADD, REMOVE = "add", "remove"


def _guard(store: Store, before: Record | None, change: Change) -> None:
    if before is None:
        if change.set.get("status") != PROPOSED:
            store.actor.require_person("apply an improvement")
        return
    store.actor.require_person("change an improvement")
    was = before.text("status")
    # These change only the record, which would then disagree with the file.
    is_bare = change.action in (DELETE, "edit", "undo")
    now = store.preview(before, change).text("status")
    if (is_bare and APPLIED in (was, now)) or now not in _STATUSES:
        command = "learn rollback" if was == APPLIED else "accept"
        raise Refused(
            f"improvement '{before.name}' goes with an edit to {before.text('target')}",
            f"run 'git kb {command} {before.name}'",
        )


IMPROVEMENT = Kind("improvement", (Field("text", required=True),), guard=_guard)
KINDS: tuple[Kind, ...] = (IMPROVEMENT,)
