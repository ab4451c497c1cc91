"""Checking a change with what the store knows about its files."""

from collections.abc import Sequence
from typing import Any

from gitkb.app.kb import Kb
from gitkb.knowledge import entries
from gitkb.lenses import policy
from gitkb.lenses.engine import Engine, Request, Target
from gitkb.lenses.findings import Report
from gitkb.store import Store


def covering(stores: Sequence[Store], paths: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "id": decision.id,
            "alias": store.alias(decision),
            "title": decision.title,
            "text": decision.text("text"),
            "paths": sorted(matched),
        }
        for store in stores
        for decision, matched in entries.decisions_covering(store, paths)
    ]


def check(kb: Kb, target: Target, request: Request) -> Report:
    engine = Engine(kb.code, policy.in_worktree(kb.code), target, request, [])
    return engine.check()._replace(decisions=covering(kb.shared_stores(), engine.diff.paths))
