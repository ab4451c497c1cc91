"""Sessions to learn from: transcripts that we write, hooks that we call, and a scripted judge."""

import json
import time

from gitkb.api import learning
from gitkb.learn.scorecards import DIMENSIONS
from gitkb.text import times

NO_TESTS = ("Did not run the tests", "Run `make test` before you say that work is done.")
LONG_REPLIES = ("Replies buried the result in padding", "Open each reply with the result.")


def verdict(score, *weaknesses, forbid=""):
    return {
        "scores": dict.fromkeys(DIMENSIONS, score),
        "strengths": ["Read the code first"],
        "weaknesses": [
            {"description": what, "fix": fix, "forbid": forbid, "language": forbid and "python"}
            for what, fix in weaknesses
        ],
    }


def use_judge(clone, model):
    for key, value in {"runner": "openai", "url": model.url, "name": "m", "retries": "0"}.items():
        clone.git("config", f"kb.model.{key}", value)


def lines(path, entries):
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    return path


def claude_entries(session, at, prompt="Fix the parser", result="ok", **more):
    def entry(role, content):
        common = {"sessionId": session, "timestamp": times.stamp(at), **more}
        return {"type": role, "message": {"role": role, "content": content}, **common}

    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "cat notes.txt"}}
    return [
        entry("user", prompt),
        entry("assistant", [call]),
        entry("user", [{"type": "tool_result", "tool_use_id": "t", "content": result}]),
        entry("assistant", [{"type": "text", "text": "All fixed."}]),
    ]


def transcript(clone, session, days_ago=0, **options):
    entries = claude_entries(session, time.time() - days_ago * 86400, **options)
    return lines(clone.world.root / f"{session}.jsonl", entries)


def hook(clone, name, session, harness="claude", **more):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(clone.path), **more}
    env = {"GITKB_DEBUG": "1"}
    return clone.run("gitkb", "agent", "hook", harness, stdin=json.dumps(event), env=env).out


def judged(clone, model, session, answer, **options):
    model.play([answer])
    (card,) = clone.call(learning.score, transcript=transcript(clone, session, **options))
    return card


def seed(clone, cards, harness="codex", agent=None):
    """Score cards written straight to the project's store: (days ago, score, weakness…)."""
    from gitkb.learn import scorecards

    def creation(days_ago, score, *weaknesses):
        moment = times.stamp(time.time() - days_ago * 86400)
        values = {"scored_session": f"s{time.time_ns()}", "score": score, "evaluator": "script"}
        values |= {"harness": harness, "agent": agent, "started": moment, "ended": moment}
        found = [{"source": "judge", "description": what, "fix": fix} for what, fix in weaknesses]
        return scorecards.creation(values | {"weaknesses": found})

    clone.store().write([creation(*card) for card in cards])


def proposed(clone, *weaknesses, **options):
    """The ids of the proposals that two low sessions with these weaknesses give."""
    seed(clone, [(1, 0.3, *weaknesses), (2, 0.3, *weaknesses)], **options)
    by_title = {each.title: each.id for each in clone.call(learning.suggest)}
    return [by_title[what] for what, _ in weaknesses]
