"""What an agent is told of its collisions, and what would have to change for that to be stale."""

import os
import time
from collections.abc import Iterator, Sequence

from gitkb.cards import holders
from gitkb.cards.records import CardRecord
from gitkb.context import budget, collision_watch
from gitkb.context.collision_watch import Notice, Watch
from gitkb.landing.collisions import Collision, Survey, place
from gitkb.landing.work import Workflow
from gitkb.project import told
from gitkb.project.kb import Kb
from gitkb.store import Store

_MOST_FILES, _MOST_PLACES, _TITLE_BYTES = 5, 10, 120


def watch(kb: Kb, store: Store, card: CardRecord) -> Watch:
    """Look for a card's collisions now, and return the notices with what they depend on."""
    began, workflow = time.time_ns(), Workflow(kb, store)
    with Survey(workflow) as survey:
        collisions = survey.of(card.id)
        notices = [each for found in collisions for each in _notices(card, found)]
        everyone = survey.in_flight
        own = everyone.get(card.id)
        others = [each for each in everyone.values() if each is not own]
        busy = {path for each in others for path in each.paths}
        busy.update(survey.moved_under(own) if own else ())
        are_all_named = all(len(each.conflicts) <= _MOST_FILES for each in collisions)
        neighbours = survey.neighbours(own, collisions) if own and are_all_named else {}
    # A commit in another worktree changes none of its files, so only these branches matter.
    branches = [
        each.work.branch for each in everyone.values() if each is own or not each.work.worktree
    ]
    return collision_watch.start(
        store,
        began,
        notices=notices,
        folder=own.work.worktree if own else None,
        paths=own.paths if own else (),
        busy=busy,
        folders=[each.work.worktree for each in others if each.work.worktree],
        ref_files=_ref_files(workflow, branches) if own else [],
        tip=survey.tip,
        neighbours=neighbours,
    )


def untold(kb: Kb, store: Store, card: CardRecord) -> list[str]:
    """Return the notices that the acting agent has not had, which from now on count as told."""
    known = told.so_far(kb)
    new = {key: text for key, text in watch(kb, store, card)["notices"] if key not in known}
    told.note(kb, dict.fromkeys(new, 0), is_for_the_model=True)
    return list(new.values())


def _ref_files(workflow: Workflow, branches: Sequence[str]) -> list[str]:
    """List the files of which one changes with the target, some branches or the worktrees."""
    names = ["packed-refs", "reftable/tables.list", "worktrees"]
    names.append(f"{holders.FETCHED_TARGETS}/{workflow.remote}/{workflow.target}")
    for branch in (workflow.target, *branches):
        names += [f"refs/heads/{branch}", f"refs/remotes/{workflow.remote}/{branch}"]
    return [os.path.join(workflow.code.common_dir, name) for name in names]


def _notices(card: CardRecord, collision: Collision) -> Iterator[Notice]:
    """Word a collision file by file, so that a further file is news and a shifted line is not."""
    if other := collision.card:
        whom = f'card {other.name} "{budget.clipped(other.headline, _TITLE_BYTES)}"'
        advice = "Keep your change there small, or agree on it in a comment on that card."
    else:
        whom, advice = f"the target, {collision.target},", "Merge it into your branch."
    key = f"collision:{card.id}:{other and other.id}"
    for path, lines in list(collision.conflicts.items())[:_MOST_FILES]:
        text = f"Card {card.name} conflicts with {whom} at {place(path, lines[:_MOST_PLACES])}."
        yield f"{key}:certain:{path}", f"{text} {advice}".rstrip()
        advice = ""
    for path in collision.unseen[:_MOST_FILES]:
        text = f"Card {card.name} may conflict with {whom} in {path}, which both change."
        yield f"{key}:possible:{path}", text
    if max(len(collision.conflicts), len(collision.unseen)) > _MOST_FILES:
        yield (
            f"{key}:more",
            f"'git kb lease list' has more files that it shares with {whom.rstrip(',')}.",
        )
