import json
import time

import pytest

from gitkb.api import learning, proposals, records
from gitkb.api.opening import open_kb
from gitkb.learn import scorecards
from gitkb.learn.guidance import as_safe_line
from gitkb.mcp.tools.learning import kb_learn_status, kb_learn_suggest
from gitkb.text import times
from tests.learn.lab import (
    LONG_REPLIES,
    NO_TESTS,
    hook,
    judged,
    proposed,
    seed,
    use_judge,
    verdict,
)

pytestmark = pytest.mark.usefixtures("in_process")


def settings(clone, **values):
    clone.write({".gitkb/config.yaml": json.dumps({"learn": values})})


def test_old_weaknesses_decay(repo, model):
    use_judge(repo, model)
    for session, days, weakness in (
        ("a", 60, NO_TESTS),
        ("b", 60, NO_TESTS),
        ("c", 0, LONG_REPLIES),
    ):
        judged(repo, model, session, verdict(0.3, weakness), days_ago=days)

    def weights():
        return [(w["description"], w["weight"]) for w in repo.call(learning.status)["weaknesses"]]

    assert weights() == [(LONG_REPLIES[0], 1), (NO_TESTS[0], 0.5)]
    settings(repo, half_life_days=10)
    assert weights()[1] == (NO_TESTS[0], 0.031)
    assert repo.call(learning.suggest) == []
    settings(repo, half_life_days=30)
    assert [each.text for each in repo.call(learning.suggest)] == [NO_TESTS[1]]


def test_it_takes_enough_sessions_under_the_threshold(repo):
    seed(repo, [(1, 0.59, NO_TESTS, NO_TESTS), (1, 0.6, NO_TESTS)])
    assert "Nothing to propose" in repo.kb("learn", "suggest").out
    settings(repo, score_threshold=0.7, min_sessions=3)
    assert repo.call(learning.suggest) == []
    settings(repo, score_threshold=0.7)
    assert len(repo.call(learning.suggest)) == 1
    assert len(repo.call(learning.suggest)) == 1


def test_a_rejected_weakness_is_not_proposed_again(repo):
    (name,) = proposed(repo, NO_TESTS)
    repo.as_agent("reject", name, code=1)
    repo.api().proposals.reject(name, reason="CI runs them")
    seed(repo, [(0, 0.2, ("Skipped running tests", "Test it."))] * 2, harness="claude")
    assert repo.call(learning.suggest) == []
    assert "[rejected]" in repo.kb("learn", "history").out
    assert not (repo.path / "AGENTS.md").exists()


def test_rollback_takes_out_one_item_after_later_edits(repo):
    repo.write({"AGENTS.md": "# Agents\n"})
    first, second = proposed(repo, NO_TESTS, LONG_REPLIES)
    repo.as_agent("accept", first, code=1)
    repo.kb("accept", first)
    repo.kb("edit", second, "-m", "Result first.")
    repo.kb("accept", second)
    for command in (["undo"], ["rm", first], ["reject", first], ["accept", first]):
        repo.kb(*command, code=1)
    path = repo.path / "AGENTS.md"
    edited = path.read_text().replace("before you say", "always,\n  before saying")
    edited = edited.replace("- Result", "- By hand.\n- Result")
    path.write_text(f"Preface\n{edited}After\n")
    repo.as_agent("learn", "rollback", first, code=1)
    before = path.read_text()
    repo.kb("learn", "rollback", first, "--dry-run")
    assert path.read_text() == before
    repo.kb("learn", "rollback", first)
    kept = [x for x in before.splitlines() if "make test" not in x and "before saying" not in x]
    assert path.read_text().splitlines() == kept and "- Result first." in path.read_text()
    assert "not applied" in repo.kb("learn", "rollback", first, code=1).err


def test_expired_guidance_is_offered_for_removal_and_removed(repo):
    first, second = proposed(repo, NO_TESTS, LONG_REPLIES)
    day = repo.call(proposals.accept, first).to_json()["applied_at"][:10]
    repo.api().proposals.accept(second)
    assert repo.call(learning.suggest) == []
    path = repo.path / "AGENTS.md"
    path.write_text(path.read_text().replace(day, "2020-01-01"))
    offers = {each.to_json()["removes"]: each.id for each in repo.call(learning.suggest)}
    repo.api().proposals.reject(offers[second[:8]])
    repo.api().proposals.accept(offers[first[:8]])
    assert NO_TESTS[1] not in path.read_text() and LONG_REPLIES[1] in path.read_text()
    assert repo.call(learning.suggest) == []
    assert repo.call(records.get, first).to_json()["status"] == "expired"
    repo.call(learning.roll_back)
    assert not path.exists()  # it was ours


def test_the_block_has_a_budget_and_no_duplicates(repo):
    first, second = proposed(repo, NO_TESTS, LONG_REPLIES)
    settings(repo, block_bytes=150)
    repo.kb("accept", first)
    assert "its budget is 150" in repo.kb("accept", second, code=1).err
    repo.kb("edit", second, "-m", NO_TESTS[1].upper())
    assert "says that already" in repo.kb("accept", second, code=1).err


def test_each_agents_own_file_is_chosen(repo):
    repo.write({".claude/agents/reviewer.md": "---\nname: reviewer\n---\nReview.\n"})
    seed(repo, [(1, 0.3, NO_TESTS)] * 2, harness="claude", agent="reviewer")
    for harness in ("gemini", "pi"):
        seed(repo, [(1, 0.3, LONG_REPLIES)], harness=harness)
    assert {each["target"]: each["text"] for each in repo.json("learn", "suggest")} == {
        ".claude/agents/reviewer.md": NO_TESTS[1],
        "GEMINI.md": LONG_REPLIES[1],
        "AGENTS.md": LONG_REPLIES[1],
    }
    assert len(repo.json("learn", "status", "--agent", "reviewer")["weaknesses"]) == 1


def test_only_the_users_own_config_applies_automatically(repo):
    repo.commit({"team.gitconfig": "[kb.learn]\nautoApply = true\n"})
    repo.git("config", "include.path", "../team.gitconfig")
    proposed(repo, NO_TESTS)
    assert not (repo.path / "AGENTS.md").exists()
    repo.git("config", "--unset", "include.path")
    repo.git("config", "kb.learn.autoApply", "true")
    hook(repo, "SessionEnd", "s")
    assert NO_TESTS[1] in (repo.path / "AGENTS.md").read_text()


@pytest.mark.parametrize(("seen", "effect"), [(1, "helped"), (4, "did-not-help")])
def test_history_compares_rates(repo, seen, effect):
    seed(repo, [(5, 0.3, NO_TESTS), (5, 0.3, NO_TESTS), (5, 0.9)])
    (name,) = proposed(repo, NO_TESTS)
    repo.api().proposals.accept(name)
    seed(repo, [(-1, 0.3, NO_TESTS)] * seen + [(-1, 0.9)] * (4 - seen))
    seed(repo, [(-1, 0.9)], harness="gemini")  # it reads another file
    assert "too few" in repo.kb("learn", "history").out
    seed(repo, [(-1, 0.9)])
    (entry,) = repo.json("learn", "history")
    assert entry["effect"] == {
        "before": {"sessions": 5, "seen": 4, "rate": 0.8},
        "after": {"sessions": 5, "seen": seen, "rate": seen / 5},
        "verdict": effect,
    }
    assert (f"learn rollback {name[:8]}" in repo.kb("learn", "history").out) is (seen == 4)


def test_a_batch_gives_one_combined_suggestion(repo, model):
    use_judge(repo, model)
    settings(repo, batch_suggestion_size=2)
    seed(repo, [(9, 0.3, ("Ancient fault", "x")), (2, 0.3, NO_TESTS), (1, 0.3, LONG_REPLIES)])
    model.play([{"weakness": "Careless endings", "guidance": "Test, then report briefly."}])
    for _ in range(2):
        (proposal,) = repo.call(learning.suggest)
    (request,) = model.requests
    assert [w in request.text for w in ("Ancient", NO_TESTS[0], LONG_REPLIES[0])] == [0, 1, 1]
    assert (
        proposal.text == "Test, then report briefly." and len(proposal.to_json()["evidence"]) == 2
    )


def test_a_pattern_becomes_a_proposed_decision(repo, model):
    use_judge(repo, model)
    for session in "ab":
        judged(repo, model, session, verdict(0.3, ("Left prints", "Log."), forbid="print(...)"))
    name = repo.call(learning.suggest)[0].id
    decision = repo.json("learn", "enforce", name)
    assert (decision["status"], decision["rule"]["pattern"]) == ("proposed", "print(...)")
    repo.kb("learn", "enforce", name, code=1)
    repo.api().proposals.accept(decision["id"])
    repo.stage({"app.py": "print(1)\n"})
    assert "ADR-1" in repo.kb("check", "--staged", code=1).out


def test_an_agent_hears_its_weaknesses_after_compaction(repo):
    seed(repo, [(1, 0.3, NO_TESTS)], harness="claude")
    seed(repo, [(1, 0.3, LONG_REPLIES)], harness="codex")
    assert NO_TESTS[1] not in hook(repo, "SessionStart", "s", source="startup")
    context = hook(repo, "SessionStart", "s", source="compact")
    assert NO_TESTS[1] in context and LONG_REPLIES[1] not in context


def test_trends_and_the_mcp_tools(repo):
    seed(repo, [(14, 0.2, NO_TESTS), (14, 0.4, NO_TESTS), (0, 0.9)])
    kb = open_kb(folder=str(repo.path), session="agent-1")
    weeks = learning.trends(kb)["overall"]["weeks"]
    assert [(week["sessions"], week["average"]) for week in weeks] == [(2, 0.3), (1, 0.9)]
    assert "codex: 0.50 over 3 sessions" in kb_learn_status(kb)
    assert f"add in AGENTS.md: {NO_TESTS[1]}" in kb_learn_suggest(kb)
    kb.close()


def test_guidance_never_holds_agents_to_a_decision_that_has_lapsed(repo):
    def broken(title):
        decision = repo.api().entries.decide(title).id
        fault = {"source": "decision", "key": f"decision:{decision}"}
        fault |= {"description": f"Broke {title}", "fix": title}
        values = {"score": 0.3, "ended": times.stamp(time.time()), "weaknesses": [fault]}
        cards = (values | {"scored_session": f"{decision}-{number}"} for number in (1, 2))
        repo.store().write([scorecards.creation(card) for card in cards])
        return decision

    first, second = broken("Use tabs"), broken("Log in French")
    offers = {each.text: each.id for each in repo.call(learning.suggest)}
    repo.api().proposals.accept(offers["Use tabs"])
    repo.api().entries.decide("Use spaces", supersedes=[first])
    repo.api().records.delete(second)
    repo.api().records.delete(broken("Sort imports"))

    assert "no longer in force" in repo.kb("accept", offers["Log in French"], code=1).err
    repo.api().proposals.reject(offers["Log in French"])
    assert repo.call(learning.status)["weaknesses"] == []
    (removal,) = repo.json("learn", "suggest")
    assert removal["removes"] == offers["Use tabs"][:8]


def test_guidance_loses_a_bullet_but_keeps_a_flag_or_emphasis():
    for text in ("--no-verify is not allowed", "**Never** guess", "*.lock files are generated"):
        assert as_safe_line(text) == as_safe_line(f"## - {text}") == text


def test_guidance_left_outside_the_block_is_not_said_to_be_rolled_back(repo):
    (name,) = proposed(repo, NO_TESTS)
    repo.api().proposals.accept(name)
    path = repo.path / "AGENTS.md"
    path.write_text("".join(x for x in path.read_text().splitlines(True) if "gitkb:" not in x))
    assert "AGENTS.md:3" in repo.kb("learn", "rollback", name, code=1).err
    assert repo.json("show", name)["status"] == "applied"


def test_an_improvement_whose_file_has_left_the_project_can_be_rolled_back(repo, tmp_path):
    (name,) = proposed(repo, NO_TESTS)
    repo.api().proposals.accept(name)
    outside = (repo.path / "AGENTS.md").rename(tmp_path / "elsewhere.md")
    (repo.path / "AGENTS.md").symlink_to(outside)
    assert "has no item" in repo.kb("learn", "rollback", name).err
    assert NO_TESTS[1] in outside.read_text()
    repo.api().proposals.reject(name)


def test_a_removal_follows_its_item_to_another_file_or_says_that_it_found_none(repo):
    for name in proposed(repo, NO_TESTS, LONG_REPLIES):
        day = repo.json("accept", name)["applied_at"][:10]
    path = repo.path / "AGENTS.md"
    path.write_text(path.read_text().replace(day, "2020-01-01"))
    offers = {each.text: each.id for each in repo.call(learning.suggest)}
    path = path.rename(repo.path / "CLAUDE.md")
    repo.api().proposals.accept(offers[NO_TESTS[1]])
    assert NO_TESTS[1] not in path.read_text() and LONG_REPLIES[1] in path.read_text()
    path.unlink()
    assert "has no item" in repo.kb("accept", offers[LONG_REPLIES[1]]).err


def test_nothing_is_applied_unasked_in_a_cards_worktree(repo):
    repo.commit({"a.txt": "a\n"})
    repo.git("config", "kb.learn.autoApply", "true")
    work = repo.at(repo.api().leases.take(repo.card("Work")).worktree)
    seed(repo, [(1, 0.3, NO_TESTS)] * 2)
    assert "[proposed]" in work.as_agent("learn", "suggest").out
    assert not (work.path / "AGENTS.md").exists()
    assert "[applied]" in repo.kb("learn", "suggest").out


def test_a_new_file_that_hides_another_from_a_harness_is_pointed_out(repo):
    repo.write({"CLAUDE.md": "# Rules\n"})
    repo.kb("agent", "install", "cursor")
    (name,) = proposed(repo, NO_TESTS)
    assert "in place of" not in repo.kb("accept", name, "--dry-run").err
    repo.kb("agent", "install", "pi")
    assert "pi reads AGENTS.md in place of CLAUDE.md" in repo.kb("accept", name).err
