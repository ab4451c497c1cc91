import json
import subprocess

import pytest

from gitkb.api import sessions
from gitkb.hooks import payloads
from tests.agents.talk import Talk, with_workspace


def faults(clone):
    return (clone.path / ".git/kb/hook-faults.log").read_text().splitlines()


def test_bad_input_and_a_damaged_store_exit_0_and_are_logged(repo, world):
    for harness, given in (("claude", b""), ("claude", b"\xff["), ("claude", b"[]"), ("vi", b"{}")):
        assert repo.run("gitkb", "agent", "hook", harness, stdin=given).out == ""
    assert len(faults(repo)) == 4
    odd = {"hook_event_name": "PostToolUse", "session_id": "../\ud800", "tool_input": {"path": 3}}
    assert "kb-context" in repo.run("gitkb", "agent", "hook", "codex", stdin=json.dumps(odd)).out
    repo.tamper({"format": "99\n"})
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    assert repo.run("gitkb", "agent", "hook", "claude", stdin=start).out == ""
    assert "upgrade gitkb" in faults(repo)[-1]
    plain = world.repo("plain")
    assert Talk(plain).start() == Talk(world.here).start() == ""
    assert not (plain.path / ".git/kb/hook-faults.log").exists()
    assert Talk(repo, GITKB_JUDGE="1").start() == ""


@pytest.mark.long
def test_a_held_lock_does_not_hold_the_agent(repo):
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})
    with repo.store().writer.locked():
        assert "kb-context" in repo.run("gitkb", "agent", "hook", "claude", stdin=start).out
    assert "it took over 8 s" in faults(repo)[0]


def test_hooks_fired_at_once_deliver_once(repo):
    with_workspace(repo)
    for name in ("SessionStart", "UserPromptSubmit"):
        repo.api().workspaces.write_journal(f"before {name}")
        event = json.dumps({"hook_event_name": name, "session_id": "s"}).encode()
        argv = ("gitkb", "agent", "hook", "claude")
        twins = [repo.start(*argv, stdin=subprocess.PIPE) for _ in range(3)]
        for twin in twins:
            twin.stdin.write(event)
            twin.stdin.close()
        said = [twin.stdout.read() for twin in twins]
        assert [twin.wait() for twin in twins] == [0, 0, 0]
        assert sum(f"before {name}".encode() in each for each in said) == 1
    assert len(repo.api().records.log("s")) == 1


def test_gemini_is_told_everything_again_after_compression(repo):
    talk = Talk(with_workspace(repo), harness="gemini")
    assert "Keep it up" in talk.start()
    assert talk.send("BeforeAgent", prompt="hello") == talk.send("PreCompress") == ""
    assert "Keep it up" in talk.send("BeforeAgent", prompt="hello")


def test_cursor_hears_at_the_next_tool_and_not_twice_through_claudes_hooks(repo):
    repo.api().entries.add("fact", "billing", "The billing export runs at midnight")
    cursor, claude = Talk(with_workspace(repo), None, "cursor"), Talk(repo, None)
    own = {"conversation_id": "c1", "cursor_version": "3", "workspace_roots": [str(repo.path)]}
    own["cwd"] = None
    assert "Keep it up" in json.loads(cursor.raw("sessionStart", **own))["additional_context"]
    assert claude.raw("SessionStart", **own) == ""
    assert cursor.raw("beforeSubmitPrompt", prompt="the billing export", **own) == ""
    assert "midnight" in json.loads(cursor.raw("postToolUse", **own))["additional_context"]
    assert [(s.id, s.harness) for s in repo.call(sessions.list_sessions)] == [("c1", "cursor")]


def test_a_subagent_is_a_session_with_its_parents_workspaces(repo):
    repo.api().workspaces.create("net", "Net", objective="Keep it up")
    repo.call(sessions.set_bound, "s1", "net", True)
    talk, child = Talk(repo), {"agent_id": "a1", "agent_type": "explorer"}
    talk.start()
    assert "Keep it up" in talk.send("SubagentStart", **child)
    assert talk.send("SubagentStop", **child) == ""
    (root,) = repo.json("session", "tree")
    assert root["status"] == "working"
    assert [(c["id"], c["agent"], c["status"]) for c in root["children"]] == [
        ("a1", "explorer", "done")
    ]


def test_a_shell_that_names_no_session_is_matched_by_its_harness(repo):
    Talk(repo, "g1", "gemini").start()  # this test's process stands for the harness
    added = repo.json("add", "fact", "net", "x", env={"GEMINI_CLI": "1"})
    assert added["session"] == "g1"


def test_files_are_found_in_patches_and_commands(tmp_path):
    (tmp_path / "a.py").touch()

    def touched(command):
        event = {"cwd": str(tmp_path), "tool_input": {"command": command}}
        found = payloads.touched_files(payloads.parse("codex", json.dumps(event).encode()))
        return [path.rpartition("/")[2] for path in found]

    assert touched("*** Begin Patch\n*** Add File: new one.py\n+a.py\n") == ["new one.py"]
    assert touched("sed -n 1p 'a.py' | grep missing.py") == ["a.py"]
