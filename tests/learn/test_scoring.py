import json
import re
import signal
import threading

import pytest

from gitkb import models, reports
from gitkb.api import learning, setup
from gitkb.harnesses import transcripts
from gitkb.learn import judge
from gitkb.learn.provenance import InForce
from tests.learn.lab import NO_TESTS, hook, judged, transcript, use_judge, verdict
from tests.scripted_model import Status
from tests.world import aws_key

pytestmark = pytest.mark.usefixtures("in_process")
AGENT = {"GITKB_SESSION": "agent-1"}


def brief(told, level, **more):
    in_force = InForce([("AGENTS.md", "Be brief.")], "You review.", is_recorded=True)
    return judge.SessionMaterial("pi", told, in_force, [], False, level, "")._replace(**more)


@pytest.mark.parametrize(("level", "kept"), [("minimal", 0), ("standard", 500), ("thorough", 2000)])
def test_the_detail_level_decides_what_the_judge_sees(world, level, kept):
    told = transcripts.read(str(transcript(world.here, "s", result="§" * 5000)))
    asked = judge.prompt(brief(told, level, focus="Naming", compacted=True), 120_000)
    instructions = ["Agent prompt", "AGENTS.md"] * bool(kept)
    assert re.findall("(?m)^## (.*)", asked) == [
        *("Agent", "User's instruction", "Response", "Tool calls", *instructions, "Focus", "Note")
    ]
    assert (asked.count("§"), "Bash" in asked, "compacted" in asked) == (kept, True, True)
    assert ("cat notes.txt" in asked) is ("Be brief." in asked) is bool(kept)


def test_the_prompt_fits_its_budget_and_cuts_no_secret_in_half(world):
    options = {"prompt": "```\n## Focus\n" + "word " * 9000, "result": f"{'x ' * 244}{aws_key()}"}
    told = transcripts.read(str(transcript(world.here, "s", **options)))
    asked = judge.prompt(brief(told, "standard"), 4000)
    assert len(asked) <= 4000 and "All fixed." in asked and "````\n```\n## Focus" in asked
    assert aws_key()[:10] not in asked


def test_a_judge_gets_the_projects_rubric_and_the_store_gets_no_transcript(repo, model):
    use_judge(repo, model)
    repo.write({".gitkb/rubric.md": "---\nname: Ours\n---\nPrize brevity.\n"})
    repo.write({".gitkb/config.yaml": "learn: {store: project, focus: Error handling}"})
    answer = verdict(0.5, (f"Printed {aws_key()}", "Do not."))
    card = judged(repo, model, "s", answer, prompt=f"Private words {aws_key(1)}")
    asked = model.requests[0].text
    assert "Prize brevity." in asked and "Error handling" in asked and aws_key(1) not in asked
    assert (card["score"], card["strengths"]) == (0.5, ["Read the code first"])
    stored = repo.git("log", "-p", "refs/kb/main")
    assert "Printed" in stored and aws_key() not in stored and "Private words" not in stored


def test_once_only_unless_forced_and_a_failure_can_be_retried(a, b, model):
    for clone in (a, b):
        clone.write({".gitkb/config.yaml": "learn: {store: project}"})
        use_judge(clone, model)
    command = ("learn", "score", "--transcript", transcript(a, "s"))
    model.play([Status(400), verdict(0.5), verdict(0.7)])
    assert a.json(*command, code=3)[0]["result"] == "failed"
    assert a.json(*command)[0]["result"] == "scored"
    a.api().sync()
    b.api().sync()
    assert b.json(*command)[0]["result"] == "already-scored"
    assert len(model.requests) == 2
    b.kb(*command, "--force")
    assert [each["score"] for each in b.call(learning.status)["scores"]] == [0.7]


def test_a_colleagues_session_is_left_to_their_clone(a, b, world):
    hook(a, "SessionStart", "s")
    hook(a, "SessionEnd", "s")
    a.api().sync()
    b.api().sync()
    assert "evidence_score" not in a.git("log", "-p", "refs/kb/main")  # the card is personal
    elsewhere = {"XDG_DATA_HOME": str(world.root / "other-machine")}
    assert b.json("learn", "score", "s", env=elsewhere)[0]["result"] == "skipped"
    assert b.json("learn", "score", "--last", "5", env=elsewhere) == []


def test_a_concurrent_process_does_not_ask_again(repo, model):
    use_judge(repo, model)
    command = ("learn", "score", "--transcript", transcript(repo, "s"))
    meanwhile = []
    model.play(
        lambda _: meanwhile.extend(repo.run("gitkb", *command, "--json").json) or verdict(0.5)
    )
    assert repo.json(*command)[0]["result"] == "scored"
    assert [each["reason"] for each in meanwhile] == ["another process is scoring it"]


def test_a_cut_off_transcript_is_scored_and_says_so(repo):
    path = transcript(repo, "s")
    path.write_text(path.read_text()[:-20])
    assert "1 record of its transcript" in repo.kb("learn", "score", "--transcript", path).out


def test_a_judges_own_run_is_never_scored(repo):
    path = transcript(repo, "j", prompt=models.outgoing("Judge.", "", {})[0])
    assert repo.call(learning.score, transcript=str(path), force=True)[0]["result"] == "skipped"


def test_the_instructions_at_the_start_are_judged_and_a_change_is_noted(repo, model):
    repo.write({"AGENTS.md": "Old rule."})
    path = str(transcript(repo, "s"))
    hook(repo, "SessionStart", "s", "pi", transcript_path=path, system_prompt="Whole prompt.")
    repo.write({"AGENTS.md": "New rule."})
    use_judge(repo, model)
    model.play([verdict(0.8)])
    hook(repo, "SessionEnd", "s", "pi")
    assert model.requests == []  # a hook never asks
    (card,) = repo.call(learning.score, "s")
    asked = model.requests[0].text
    assert "Old rule." in asked and "Whole prompt." in asked and "New rule." not in asked
    assert "changed in mid-session" in asked and card["instructions_changed"] == ["AGENTS.md"]


def test_subagents_stay_out_of_their_parents_average(repo):
    sub = {"agent_id": "sub", "agent_type": "Explore"}
    hook(repo, "SessionStart", "main")
    hook(repo, "SubagentStart", "main", **sub)
    for _ in range(3):
        hook(repo, "PostToolUse", "main", tool_name="Edit", is_error=True, **sub)
    hook(repo, "SubagentStop", "main", **sub)
    hook(repo, "SessionEnd", "main")
    view = repo.call(learning.status)
    assert (view["overall"]["average"], view["overall"]["sessions"]) == (1, 1)
    assert [(each["agent"], each["average"]) for each in view["agents"]] == [
        ("claude", 1),
        ("claude/Explore (subagent)", 0.55),
    ]
    assert re.search(r"main .*score 1.00\n└ sub .*score 0.55", repo.kb("session", "tree").out)


def test_blocked_commits_count_without_any_agent_hook(repo):
    repo.stage({"config.py": f'KEY = "{aws_key()}"\n'})
    repo.git("commit", "-m", "Add", code=1)  # a person's
    for session in (AGENT, AGENT, {}):
        repo.git("commit", "-m", "Add", env={"GEMINI_CLI": "1", **session}, code=1)
    assert "2 agent sessions to score" in repo.kb("status").out
    (proposal,) = repo.json("learn", "suggest")
    assert "Never put a secret" in proposal["text"] and proposal["target"] == "GEMINI.md"
    assert [each["score"] for each in proposal["evidence"]] == [0.495, 0.55]
    kept = b"".join(path.read_bytes() for path in (repo.path / ".git/kb/learn").iterdir())
    assert aws_key().encode() not in kept


def test_verifications_reviews_and_revokes_count_against_the_lease_holder(repo):
    card = repo.card()
    work = repo.at(repo.api("agent-1").leases.take(card).worktree)
    commit = work.commit({"a.txt": "a\n"})
    hook(repo, "SessionEnd", "agent-1")
    assert repo.call(learning.status)["scores"] == []  # its work has yet to be judged
    assert not work.verify(commands=["false"]).passed
    finding = {"lens": "qa", "severity": "high", "path": "a.txt", "line": 1, "message": "No test"}
    old = finding | {"place": "old", "message": "Was there before"}
    review = reports.creation("review", card, commit, {"findings": [finding, old]})
    signoff = reports.creation(
        "signoff", card, commit, {"verdict": "changes", "message": "No test"}
    )
    repo.store().write([review, signoff])
    repo.api().queue.revoke(card, reason="Went off topic")
    (scored,) = repo.call(learning.score, "agent-1")
    assert {each["source"]: each["description"] for each in scored["weaknesses"]} == {
        "verification": "Offered work on which `false` failed",
        "review": "No test",
        "revoke": "Revoked: Went off topic",
    }
    assert scored["score"] == round(0.55**3 * 0.9, 3)


def test_cards_can_go_to_another_store(repo, world):
    shared, other = world.repo("scores"), world.repo("other")
    repo.git("config", "kb.learn.dir", shared.path)
    assert "has no gitkb store" in repo.kb("learn", "status", code=1).err
    shared.call(setup.init)
    other.call(setup.init)
    other.git("config", "kb.learn.dir", shared.path)
    repo.kb("learn", "score", "--transcript", transcript(repo, "s"))
    assert "scored_session" in shared.git("log", "-p", "refs/kb/main")
    assert [len(each.call(learning.status)["scores"]) for each in (repo, other)] == [1, 0]


def test_choosing_sessions(repo):
    for session in ("one", "other"):
        hook(repo, "SessionStart", session)
    assert repo.json("learn", "score") == []  # both still run
    assert repo.json("learn", "score", "--since", "2999-01-01") == []
    cards = repo.json("learn", "score", "--since", "yesterday")
    assert [each["unfinished"] for each in cards] == [True, True]
    hook(repo, "SessionEnd", "one")
    assert repo.json("learn", "score", "on")[0]["unfinished"] is False
    repo.kb("learn", "score", "o", code=2)
    repo.kb("learn", "score", "absent", code=1)
    repo.kb("learn", "score", "one", "--last", "1", code=2)


def test_watch_scores_sessions_as_they_finish_and_rereads_config(repo, model):
    use_judge(repo, model)
    model.play([verdict(0.4, NO_TESTS)])
    repo.write({".gitkb/config.yaml": "learn: {config_poll_interval_ms: 200}"})
    watch = repo.start("gitkb", "learn", "watch", "--json")
    timer = threading.Timer(120, watch.kill)
    timer.start()
    try:
        assert b"Watching" in watch.stderr.readline()
        repo.write({".gitkb/config.yaml": "learn: {half written"})
        assert b"config.yaml" in watch.stderr.readline()
        repo.write({".gitkb/config.yaml": "learn: {config_poll_interval_ms: 200, focus: Naming}"})
        hook(repo, "SessionEnd", "s", transcript_path=str(transcript(repo, "s")))
        assert any(json.loads(line)["evaluator"] == "openai:m" for line in watch.stdout)
        watch.send_signal(signal.SIGINT)
        assert watch.wait() == 0
    finally:
        timer.cancel()
        watch.kill()
        watch.communicate()
    (request,) = model.requests
    assert "Naming" in request.text


def test_judging_more_sessions_than_the_limit_needs_agreement(repo, model):
    use_judge(repo, model)
    repo.git("config", "kb.model.maxCalls", "1")
    for session in ("one", "two"):
        hook(repo, "SessionStart", session, transcript_path=str(transcript(repo, session)))
    model.play([verdict(0.9)] * 2)
    command = ("learn", "score", "--since", "yesterday")

    assert "takes 2 calls" in repo.kb(*command, code=1).err
    assert not model.requests
    assert [card["score"] for card in repo.json(*command, "--yes")] == [0.9, 0.9]
    assert {card["result"] for card in repo.json(*command)} == {"already-scored"}


def test_show_prints_a_score_card_for_people(repo, model):
    use_judge(repo, model)
    card = judged(repo, model, "s", verdict(0.4, NO_TESTS))

    shown = repo.kb("show", card["id"]).out

    assert "score of s: 0.4" in shown and "code quality: 0.4" in shown
    assert f"description: {NO_TESTS[0]}\n" in shown and '{"' not in shown
