"""Reports: immutable results about a commit."""

from collections.abc import Mapping
from typing import Any

from gitkb.errors import Refused
from gitkb.store import Change, Record, Store, random_id
from gitkb.store.kinds import Kind

_A_PERSONS = {"signoff": "sign off a card", "resolution": "resolve an escalation"}


def _guard(store: Store, before: Record | None, change: Change) -> None:
    if before is not None:
        raise Refused(
            "a report cannot be changed or deleted",
            "make a new one with 'git kb card verify', 'review' or 'signoff'",
        )
    of_type = str(change.set.get("type"))
    if of_type in _A_PERSONS:
        store.actor.require_person(_A_PERSONS[of_type])
    if change.origin and of_type in ("review", "readiness"):  # it could name any reviewer
        store.actor.require_person("import a review")


REPORT = Kind("report", (), guard=_guard)


def creation(of_type: str, card: str, commit: str, values: Mapping[str, Any]) -> Change:
    return Change(
        "report", random_id(), "create", {"type": of_type, "card": card, "commit": commit, **values}
    )


def latest(store: Store, of_type: str, card: str, commit: str | None = None) -> Record | None:
    """The newest report on that commit or, failing that, on any of the card's."""
    found = [each for each in store.select("report", card=card) if each.text("type") == of_type]
    found = [each for each in found if each.text("commit") == commit] or found
    return found[-1] if found else None
