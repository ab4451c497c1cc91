"""Scoring sessions as they finish, with settings that are read again each round."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitkb import models
from gitkb.app import improving, proposing, scoring
from gitkb.app.finished import Run
from gitkb.app.kb import Kb
from gitkb.app.learning import Shelves
from gitkb.app.views import View, Views
from gitkb.config import Config
from gitkb.errors import KbError, explain

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 30, 3600


class Round(NamedTuple):
    scores: list[View]
    improvements: list[View]
    warnings: list[str]


class Watch:
    def __init__(self, open_kb: Callable[[], Kb], options: scoring.Options) -> None:
        self._open_kb = open_kb
        self._options = options
        self._since = time.time()
        self._retries: dict[str, tuple[float, float]] = {}  # when, and the wait before that
        self._warned: list[str] = []
        self.interval = Config().learn_config_poll_interval_ms / 1000

    def round(self) -> Round:
        """A fault, such as a half-edited config, is told once and waited out."""
        found = Round([], [], [])
        with contextlib.closing(kb := self._open_kb()):
            try:
                self.interval = kb.config.learn_config_poll_interval_ms / 1000
                self._score(Shelves(kb), found)
            except (KbError, OSError) as exception:
                error = explain(exception)
                kb.warnings.append(f"{error.message}; {error.hint}")
        found.warnings.extend(each for each in kb.warnings if each not in self._warned)
        self._warned = kb.warnings
        return found

    def _due(self, scorer: scoring.Scorer) -> Iterator[Run]:
        """Older sessions that hooks have scored are not sent to a model unasked."""
        memory = scorer.shelves.kb.memory.all(within=time.time() - self._since)
        keys = [*scorer.runs.trail.sessions(waiting=True), *self._retries]
        for run in map(scorer.runs.get, dict.fromkeys([*keys, *(n["key"] for n in memory)])):
            is_resting = time.time() < self._retries.get(run.key, (0, 0))[0]
            if run.has_finished and scorer.is_due(run) and not is_resting:
                yield run

    def _score(self, shelves: Shelves, found: Round) -> None:
        kb, runner = shelves.kb, models.choose(shelves.kb.code)
        scorer = scoring.Scorer(shelves, self._options._replace(runner=runner))
        for run in self._due(scorer):
            outcome = scorer.score(run)
            waited = self._retries.pop(run.key, (0, _FIRST_RETRY_SECONDS / 2))[1]
            if scorer.is_due(run):  # it failed, or there is nothing for a model to read
                wait = min(waited * 2, _LONGEST_RETRY_SECONDS)
                self._retries[run.key] = (time.time() + wait, wait)
            if outcome.result in (scoring.SCORED, scoring.FAILED):
                found.scores.append(scoring.view(outcome))
        if any(each["result"] == scoring.SCORED for each in found.scores):
            proposer = proposing.Proposer(shelves)
            changed = {record.id: record for record in proposer.propose(runner)}
            edits = improving.apply_if_opted_in(shelves)
            changed |= {edit.record.id: edit.record for edit in edits if edit.record}
            kb.warnings.extend(proposer.notes)
            for record in changed.values():
                found.improvements.append(improving.view(Views(kb), shelves.holder(record), record))
