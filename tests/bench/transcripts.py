"""The memory that scoring a 100 MB transcript takes, with a judge on loopback."""

import itertools
import json
import sys

from tests.bench.measure import peak_megabytes
from tests.learn.lab import claude_entries, use_judge, verdict
from tests.scripted_model import ScriptedModel

_SIZE = 100 << 20
_OUTPUT = "tests/test_parser.py::test_case PASSED\n" * 100


def _claude(number):
    return claude_entries("claude", 1.7e9 + number, result=_OUTPUT)


def _huge_lines(number):
    return claude_entries("huge", 1.7e9, result="é" + _OUTPUT * (1900 if number % 2 else 9000))


def _codex(number):
    call = {"type": "function_call", "name": "exec_command", "arguments": '{"cmd": "pytest"}'}
    items = (call, {"type": "function_call_output", "output": _OUTPUT})
    return [{"type": "response_item", "payload": {"call_id": str(number), **i}} for i in items]


def _pi(number):
    """Short entries, with a fork every hundred."""
    message = {"role": "user", "content": [{"type": "text", "text": "Go on. " * 20}]}
    parent = str(number - (2 if number % 100 == 0 else 1))
    return [{"type": "message", "id": str(number), "parentId": parent, "message": message}]


def _gemini(number):
    return [{"id": f"{number:036}", "type": "gemini", "content": "Working on it. " * 15}]


def _opencode(number):
    state = {"status": "completed", "input": {"command": "pytest"}, "output": _OUTPUT}
    return [{"info": {"role": "assistant"}, "parts": [{"type": "tool", "state": state}]}]


_SHAPES = {
    "Claude Code": ("", _claude, "\n"),
    "Claude Code, lines of 7 and 35 MB": ("", _huge_lines, "\n"),
    "Codex": ('{"type": "session_meta", "payload": {"id": "codex"}}\n', _codex, "\n"),
    "Pi": ('{"type": "session", "id": "pi"}\n', _pi, "\n"),
    "Gemini": ('{"sessionId": "gemini", "projectHash": "p"}\n', _gemini, "\n"),
    "opencode's export": ('{"info": {"id": "opencode"}, "messages": [', _opencode, ","),
}


def _write(path, opening, entries, between):
    with path.open("w") as file:
        size = file.write(opening)
        numbers = itertools.count()
        while size < _SIZE:
            size += sum(file.write(json.dumps(each) + between) for each in entries(next(numbers)))
        file.write("{}]}" * (between == ","))


def run(world, results):
    results.heading("Judging a 100 MB transcript")
    repo, path = world.repo("transcripts"), world.root / "transcript.jsonl"
    repo.kb("init")
    repo.write({".gitkb/config.yaml": "learn: {store: project, detail_level: thorough}"})
    with ScriptedModel([verdict(0.8)]) as model:
        use_judge(repo, model)
        for number, (name, shape) in enumerate(_SHAPES.items(), 1):
            _write(path, *shape)
            command = [sys.executable, "-m", "gitkb", "learn", "score", "--transcript", path]
            peak = peak_megabytes(repo, command)
            assert len(model.requests) == number, name
            results.add(name, peak, 150, "MB")
    path.unlink()
