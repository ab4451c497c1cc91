"""Learning by itself: noting a session's start and end, and scoring a few that have finished."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gitkb.agents import protocol
from gitkb.agents.protocol import Event
from gitkb.app.kb import Kb
from gitkb.errors import Failed, KbError, explain
from gitkb.learn import provenance, trail
from gitkb.learn.trail import Trail

if TYPE_CHECKING:
    from gitkb.context.budget import Item

_AT_A_TIME = 3
_LARGEST_TRANSCRIPT = 16 << 20  # a harness is waiting
_WEAKNESSES_TOLD = 3


def _opencode_database() -> str:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(data, "opencode", "opencode.db")


def _note(kb: Kb, log: Trail, event: Event, key: str, parent: str, agent: str) -> None:
    seen = provenance.snapshot(log, event.harness, agent, kb.code.folder, os.getcwd())
    if event.moment in (protocol.END, protocol.SUBAGENT_END):
        log.note(key, trail.END, **seen)
        return
    if whole := event.text("system_prompt"):
        seen["system_prompt"] = log.keep_text(whole)
    if event.harness == "opencode":
        seen["database"] = _opencode_database()
    seen["harness_session"] = event.subagent or event.session
    log.note(key, trail.START, harness=event.harness, agent=agent, parent=parent, **seen)


def at_start_or_end(kb: Kb, event: Event, key: str, parent: str, agent: str) -> None:
    """It runs after the context has gone out, and a fault here costs the session nothing."""
    if kb.code_if_any is None or kb.code.worktree is None:
        return
    try:
        log = Trail(kb.code)
        first = next((note for note in log.of(key) if note["type"] == trail.START), None)
        _note(kb, log, event, key, parent, first["agent"] if first else agent)
        is_due = event.moment == protocol.END or (
            event.moment == protocol.START and log.has_abandoned()
        )
        if is_due and kb.code.flag("kb.learn.autoscore", True):
            _catch_up(kb)
            log.forget_old()
    except Exception as exception:
        if os.environ.get("GITKB_DEBUG"):
            raise
        from gitkb.app import hook_faults

        hook_faults.log(kb.code, event.harness, f"learning: {explain(exception).message}")


def _catch_up(kb: Kb) -> None:
    """From evidence alone: a hook never asks a model."""
    from gitkb.app import improving, learning, proposing, scoring

    shelves = learning.Shelves(kb)
    scorer = scoring.Scorer(shelves, scoring.Options(largest_transcript=_LARGEST_TRANSCRIPT))
    settled = [r for r in scorer.runs.waiting() if r.has_finished and not r.awaits_review]
    outcomes = [scorer.score(run) for run in reversed(settled[-_AT_A_TIME:])]
    if outcomes:
        proposing.propose_unasked(shelves)
        if not kb.card_of_branch:  # an edit there would be outside the card's work
            improving.apply_if_opted_in(shelves)
    for outcome in (each for each in outcomes if each.result == scoring.FAILED):
        raise Failed(f"session '{outcome.session}' was not scored: {outcome.reason}")


def weaknesses_of(kb: Kb, harness: str, agent: str, is_subagent: bool) -> Sequence["Item"]:
    """For an agent whose context was compacted: what its kind keeps getting wrong."""
    try:
        return list(_weaknesses(kb, harness, agent, is_subagent))
    except KbError:  # 'git kb learn status' will say why; the rest of the context matters more
        return []


def _weaknesses(kb: Kb, harness: str, agent: str, is_subagent: bool) -> Iterator["Item"]:
    from gitkb.app.learning import Shelves
    from gitkb.context import budget
    from gitkb.learn.kinds import REJECTED
    from gitkb.learn.scorecards import agent_label, observations_in
    from gitkb.text import counted

    shelves, label = Shelves(kb), agent_label(harness, agent, is_subagent)
    cards = [card for card in shelves.cards().values() if card.agent == label]
    refused = (r for _, r in shelves.improvements() if r.text("status") == REJECTED)
    rejected = [each for record in refused for each in observations_in(record)]
    current = [w for w in shelves.weaknesses(cards) if not (w.is_faded or w.is_among(rejected))]
    for rank, weakness in enumerate(current[:_WEAKNESSES_TOLD]):
        sessions, latest = counted(len(weakness.sightings), "earlier session"), weakness.latest
        text = budget.clipped(f"{latest.description} (in {sessions}). {latest.fix}", 600)
        why = f"a top weakness of {label}, told after compaction"
        section = budget.Section("weaknesses", label)
        yield budget.Item(
            f"weakness:{rank}", budget.version_of(text), section, budget.RULE, text, why
        )
