"""Claude Code and Gemini need accounts, so programs that take their documented flags stand in."""

import json
import os
import sys
import tomllib
from types import SimpleNamespace

import pytest

from tests.models.verdicts import LARGE, PASS, SCHEMA, ask, failure

SWITCHES = {
    "claude": ["-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"],
    "gemini": [],
}
OPTIONS = {
    "claude": "--model --output-format --tools --system-prompt-file --add-dir --json-schema",
    "gemini": "--model --output-format --approval-mode --policy --extensions --prompt "
    "--allowed-mcp-server-names --include-directories",
}
PROGRAM = """#!{python}
import argparse, json, os, pathlib, sys
parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in {switches}:
    parser.add_argument(flag, action="store_true")
for flag in {options}:
    parser.add_argument(flag)
seen = vars(parser.parse_args())
for name in ("system_prompt_file", "policy"):
    if seen.get(name):
        seen[name] = open(seen[name]).read()
files = {{str(path): path.read_text() for path in pathlib.Path().rglob("*") if path.is_file()}}
seen.update(stdin=sys.stdin.read(), env=dict(os.environ), files=files)
pathlib.Path(__file__ + ".seen").write_text(json.dumps(seen))
print({output!r}, file=sys.{stream})
sys.exit({code})
"""
RESULT = {"type": "result", "subtype": "success", "is_error": False}


@pytest.fixture
def stand_in(world, project, monkeypatch):
    folder = world.root / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    project.write({".gemini/settings.json": "planted", ".claude/settings.json": "planted"})

    def install(name, output, code=0, stream="stdout"):
        flags = {"switches": SWITCHES[name], "options": OPTIONS[name].split()}
        text = output if isinstance(output, str) else json.dumps(output, indent=2)
        (folder / name).write_text(
            PROGRAM.format(python=sys.executable, output=text, code=code, stream=stream, **flags)
        )
        (folder / name).chmod(0o755)
        return lambda: SimpleNamespace(**json.loads((folder / f"{name}.seen").read_text()))

    return install


def test_claude_runs_with_read_tools_alone(stand_in, choose, project, monkeypatch):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 7}
    seen = stand_in("claude", RESULT | {"result": "", "structured_output": PASS, "usage": usage})
    monkeypatch.setenv("CLAUDECODE", "1")
    runner = choose(runner="claude", name="sonnet")

    assert ask(runner, LARGE, LARGE, folder=project.path) == (PASS, (95, 7), "claude:sonnet", 1)

    run = seen()
    assert run.p and run.safe_mode and run.strict_mcp_config and run.no_session_persistence
    assert (run.tools, run.add_dir, run.model) == ("Read,Grep,Glob", str(project.path), "sonnet")
    assert LARGE in run.stdin and LARGE in run.system_prompt_file
    assert json.loads(run.json_schema) == SCHEMA
    assert run.files == {} and run.env["GITKB_JUDGE"] == "1" and "CLAUDECODE" not in run.env


def test_claude_may_answer_in_text_and_list_every_message(stand_in, choose):
    seen = stand_in("claude", [{"type": "system"}, RESULT | {"result": f"So {json.dumps(PASS)}"}])
    assert ask(choose(runner="claude"), schema=SCHEMA | {"description": LARGE}).data == PASS
    assert (seen().tools, seen().json_schema) == ("", None)


def test_gemini_runs_under_a_policy_that_only_reads(stand_in, choose, project):
    used = {"pro": {"tokens": {"prompt": 90, "candidates": 5, "thoughts": 2}}}
    used["flash"] = {"tokens": {"prompt": 5}}
    result = {"response": f"```json\n{json.dumps(PASS)}\n```", "stats": {"models": used}}
    seen = stand_in("gemini", f"Loaded cached credentials.\n{json.dumps(result, indent=2)}")

    answer = ask(choose(runner="gemini"), LARGE, folder=project.path)

    assert answer == (PASS, (95, 7), "gemini", 1)
    run = seen()
    deny, allow = tomllib.loads(run.policy)["rule"]
    assert (deny["toolName"], deny["decision"]) == ("*", "deny")
    assert allow["priority"] > deny["priority"] and "read_file" in allow["toolName"]
    assert (run.approval_mode, run.include_directories) == ("default", str(project.path))
    assert run.files == {".gemini/settings.json": '{"hooksConfig": {"enabled": false}}'}
    assert LARGE in run.stdin and "You judge changes." in run.stdin


@pytest.mark.parametrize(
    ("name", "output", "code", "stream", "said"),
    [
        ("claude", RESULT | {"is_error": True, "result": "Not logged in"}, 0, "stdout", "Not log"),
        ("claude", RESULT | {"subtype": "error_max_turns"}, 1, "stdout", "error_max_turns"),
        ("claude", "error: unknown option", 1, "stderr", "error: unknown option"),
        ("claude", PASS, 0, "stdout", "{"),
        ("gemini", {"error": {"message": "Quota exceeded"}}, 1, "stderr", "Quota exceeded"),
        ("gemini", "", 42, "stdout", "it gave no reason"),
    ],
)
def test_a_failure_is_quoted(stand_in, choose, name, output, code, stream, said):
    stand_in(name, output, code, stream)
    assert failure(choose(runner=name)).message.startswith(f"model '{name}' failed: {said}")


def test_a_missing_program_is_named(choose, world, monkeypatch):
    runner = choose(runner="claude")
    monkeypatch.setenv("PATH", str(world.root))
    assert "'claude', which is not on PATH" in failure(runner).message
