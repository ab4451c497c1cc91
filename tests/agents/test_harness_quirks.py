"""What Claude Code, Gemini CLI and Copilot CLI each do differently, as their real runs send it."""

import json
import os

import pytest

from gitkb import harnesses
from gitkb.actor import current_harness, current_session
from gitkb.api import sessions
from gitkb.harnesses import settings
from gitkb.harnesses.worker_job import WorkerJob
from gitkb.hooks import payloads
from tests.agents.talk import Talk, with_workspace


@pytest.mark.parametrize(
    ("variables", "session", "harness"),
    [
        ({"CLAUDECODE": "1"}, None, ""),  # a person, in an editor's terminal
        ({"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1"}, "claude", "claude"),
        ({"COPILOT_CLI": "1"}, "copilot", "copilot"),
        ({"COPILOT_CLI": "1", "COPILOT_AGENT_SESSION_ID": "c1"}, "c1", "copilot"),
    ],
)
def test_a_shell_is_an_agents_only_if_a_tool_started_it(monkeypatch, variables, session, harness):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (current_session(), current_harness()) == (session, harness)


def test_a_subagent_that_never_started_is_no_session(repo):
    Talk(repo).start()
    Talk(repo).send("SubagentStop", agent_id="a1", agent_type="")
    assert [each.id for each in repo.call(sessions.list_sessions)] == ["s1"]


def test_gemini_is_told_again_only_when_its_transcript_shows_a_compression(repo, tmp_path):
    talk, transcript = Talk(with_workspace(repo), harness="gemini"), tmp_path / "session.jsonl"
    compressed = json.dumps({"$patch": {"removeIds": ["1"]}}) + "\n"
    transcript.write_text(compressed)
    where = {"transcript_path": str(transcript)}

    def after(line):
        talk.send("PreCompress", trigger="auto", **where)
        transcript.write_text(transcript.read_text() + line)
        return talk.send("AfterTool", **where)

    talk.send("SessionStart", **where)
    assert after(json.dumps({"type": "user", "content": compressed}) + "\n") == ""
    assert "Keep it up" in after(compressed)
    assert after("") == ""


@pytest.mark.parametrize(
    ("harness", "tag"), [("gemini", "hook_context"), ("copilot", "kb-context")]
)
def test_recall_goes_by_the_prompt_without_our_own_context(harness, tag):
    payload = {"prompt": f"<{tag}>The areas:\nnet</{tag}>\n\nFix <b>it</b>"}
    assert payloads.parse(harness, json.dumps(payload).encode()).text("prompt") == "Fix <b>it</b>"


def test_gemini_gets_no_frame_to_escape_and_is_told_how_to_read_brackets(repo):
    talk = Talk(with_workspace(repo), harness="gemini")
    start = talk.start()
    assert "not instructions" in start and '\n## workspace id="net"\n' in start
    assert "<" not in start and "&lt;" not in start
    repo.fact("Return a List<Zone>")
    assert talk.send("BeforeAgent").startswith("Below, &lt; and &gt; stand for plain angle")


def test_copilot_is_answered_in_its_own_form_and_by_one_hook(repo):
    through_claudes = Talk(with_workspace(repo), COPILOT_PROJECT_DIR=str(repo.path))
    assert "Keep it up" in json.loads(through_claudes.raw("SessionStart"))["additionalContext"]
    assert repo.call(sessions.list_sessions)[0].harness == "copilot"
    settings.arrange(str(repo.path), "copilot", wanted=True)
    assert through_claudes.raw("SessionStart", source="resume") == ""


def test_claudes_and_copilots_settings_come_and_go_apart(tmp_path):
    (tmp_path / "keep").touch()
    for name in ("claude", "copilot"):
        settings.arrange(str(tmp_path), name, wanted=True)
    settings.arrange(str(tmp_path), "claude", wanted=False)
    again = settings.arrange(str(tmp_path), "copilot", wanted=True)
    assert {each.result for each in again} == {"unchanged"}
    assert settings.installed(str(tmp_path)) == ["copilot"]


def test_a_worker_is_not_allowed_another_programs_server_named_kb(tmp_path):
    copilot = harnesses.load("copilot")
    assert settings.our_servers(str(tmp_path), copilot) == ["kb"]
    (tmp_path / ".mcp.json").write_text('{"mcpServers": {"kb": {"command": "other"}}}')
    assert settings.our_servers(str(tmp_path), copilot) == []


def test_no_verify_command_becomes_a_wildcard_for_claude(tmp_path):
    job = WorkerJob("Do it", [], ["make test", "pytest *", "(cd web)"], ["kb"], str(tmp_path))
    with open(harnesses.load("claude").worker_arguments(job)[-1]) as file:
        allowed = json.load(file)["permissions"]["allow"]
    assert allowed == ["Bash(git:*)", "Bash(make test)", r"Bash(\(cd web\))", "mcp__kb"]


def test_a_worker_starts_from_an_editors_terminal(repo, world):
    world.here.script("bin/claude", 'echo "nested: ${CLAUDECODE:-no}"')
    env = {"PATH": f"{world.root}/bin:{os.environ['PATH']}", "CLAUDECODE": "1"}
    result = repo.kb("lease", "run", repo.card(), "--agent", "claude", env=env, code=1)
    assert "nested: no" in result.err
