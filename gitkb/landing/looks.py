"""Which commit of a card a reviewer looked at before, and what has changed since."""

import contextlib

from gitkb.cache import Cache
from gitkb.cards import planning
from gitkb.cards.records import CommentRecord
from gitkb.errors import KbError
from gitkb.git import rounds
from gitkb.landing.work import Work, Workflow
from gitkb.local import LocalState
from gitkb.reports import ReportRecord
from gitkb.review import review_state
from gitkb.store.kinds import View
from gitkb.text import times

_LARGEST_CACHED = 20_000  # characters; the cache keeps a copy for each commit of the target


def _noted(workflow: Workflow, card_id: str) -> list[list[str]]:
    """Return the time and commit of the last two looks from this clone, the older first."""
    return list(LocalState.of_clone(workflow.code).get(f"looks:{card_id}") or ())


def note(workflow: Workflow, card_id: str, commit: str | None) -> None:
    """Remember that a person has looked at a commit."""
    if commit and not workflow.store.actor.is_agent:
        with contextlib.suppress(KbError, OSError):
            others = [look for look in _noted(workflow, card_id) if look[1] != commit]
            looks = [*others[-1:], [times.stamp(workflow.store.now()), commit]]
            LocalState.of_clone(workflow.code).set(f"looks:{card_id}", looks)


def earlier_commit(workflow: Workflow, work: Work) -> str | None:
    """Return the last commit but the present one that this person looked at.

    Their sign-offs and threads count too, since those may be from another of their clones.
    """
    store, card_id = workflow.store, work.card.id
    if store.actor.is_agent:
        return None
    reports = store.select(ReportRecord, card=card_id)
    said: list[ReportRecord | CommentRecord] = [
        *(each for each in reports if each.type == review_state.SIGNOFF),
        *planning.comments(store, card_id),
    ]
    person = (str(store.actor.identity), None)
    looks = [[x.created or "", x.commit] for x in said if (x.author, x.session) == person]
    looks = sorted([*looks, *_noted(workflow, card_id)], key=lambda look: look[0])
    others = (commit for _, commit in reversed(looks) if commit not in ("", work.commit))
    return next(others, None)


def since(workflow: Workflow, work: Work, tip: str | None) -> View | None:
    """Describe what has changed since this person's look at an earlier commit, if they had one.

    `diff` is None if this clone lacks that commit.
    """
    earlier, code = earlier_commit(workflow, work), workflow.code
    if not (earlier and tip and work.commit and work.is_live):
        return None
    cache, key = Cache(code, "rounds"), f"{tip} {earlier} {work.commit}"
    if known := cache.get([key]):
        return dict(known[key])
    if not (earlier.isalnum() and code.commit_of(earlier)):
        return {"commit": earlier, "diff": None, "rebased": False, "conflicts": []}
    if work.card.landed and code.is_ancestor(earlier, tip):
        return None  # the card was reopened, and that look was at the work which landed
    patch, is_rebased, conflicts = rounds.between(code, tip, earlier, work.commit)
    found: View = {"commit": earlier, "diff": patch, "rebased": is_rebased, "conflicts": conflicts}
    if len(patch) < _LARGEST_CACHED:
        cache.put({key: found})
    return found
