"""What hooks import, since that is most of their time."""

import json
import pickle
from collections.abc import Sequence

import pytest

from gitkb import lean

HEAVY = {"typing", "datetime", "click", "yaml", "pathspec", "hashlib", "dataclasses", "inspect"}


def imported(clone, *words, stdin=""):
    """By a second run, which finds the index and the caches current."""
    clone.run("gitkb", *words, stdin=stdin)
    report = clone.run("gitkb", *words, stdin=stdin, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    names = [line.rpartition("|")[2].strip() for line in report.splitlines()]
    return set(names[names.index("gitkb") :])


@pytest.mark.parametrize(
    "event",
    [
        {"hook_event_name": "UserPromptSubmit", "prompt": "how are the zones forwarded?"},
        {"hook_event_name": "PostToolUse", "tool_input": {"path": "README.md"}},
    ],
)
def test_an_idle_agent_hook_imports_nothing_heavy(repo, event):
    repo.fact("Zones are forwarded", "--files", "src/**")
    given = json.dumps(event | {"session_id": "one"})
    names = imported(repo, "agent", "hook", "claude", stdin=given)
    assert "gitkb.context.builder" in names
    assert not names & {*HEAVY, "subprocess"}


def test_a_clean_commit_imports_nothing_heavy(repo):
    repo.fact("Zones are forwarded", "--files", "src/**")
    repo.stage({"src/zones.py": "ZONES = 2\n"})
    names = imported(repo, "hooks", "run", "pre-commit")
    assert "gitkb.lenses.engine" in names
    assert not names & HEAVY


class Point(lean.NamedTuple):
    """A place."""

    x: int
    tags: Sequence[lean.Any] | None = ()

    @property
    def is_origin(self):
        return self.x == 0


def test_the_lean_named_tuple_is_a_named_tuple():
    point = Point(0)
    assert (point, point._fields, point.is_origin) == ((0, ()), ("x", "tags"), True)
    assert point._replace(x=2)._asdict() == {"x": 2, "tags": ()}
    assert (Point.__doc__, repr(point)) == ("A place.", "Point(x=0, tags=())")
    assert pickle.loads(pickle.dumps(point)) == point
    with pytest.raises(AttributeError):
        point.y = 1
