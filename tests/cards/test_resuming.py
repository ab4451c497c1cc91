"""A worker starts again in its worktree: after a crash, an answer, a review or a conflict."""

import pytest

from gitkb.api import leases
from tests.cards.scripted_workers import COMMIT, run

OTHER = {"env": {"GITKB_SESSION": "other"}}
ASK = "gitkb ask 'Which port?'"


def test_a_crashed_worker_goes_on_under_the_same_lease(solo, agent):
    card = solo.card()
    run(solo, card, script="touch half; exit 1", code=1)
    (before,) = solo.api().leases.list()
    assert solo.api().leases.run(card).status == "ready"
    (after,) = solo.api().leases.list()
    assert after.id == before.id and "half" in after.changed_files


@pytest.mark.long
def test_a_worker_that_asks_is_not_verified_and_the_answer_starts_it_again(solo, agent):
    card = solo.card()
    agent.does(f"{COMMIT}; {ASK}")
    asked = solo.api().leases.run(card)
    assert (asked.status, asked.problems) == ("running", ("it waits for an answer: Which port?",))
    agent.does(COMMIT)
    assert solo.json("answer", asked.question, "Use 8080", "--run")["answer"] == "Use 8080"
    assert "Use 8080" in agent.brief and solo.status(card) == "in-review"


@pytest.mark.long
def test_an_answer_takes_back_work_that_was_offered_meanwhile(solo, agent):
    card = solo.card()
    agent.does(f"{COMMIT}; {ASK}; gitkb card verify")
    assert solo.api().leases.run(card).status == "ready"
    agent.does(COMMIT)
    solo.kb("answer", solo.api().questions.list()[0].id, "Use 8080", "--run")
    assert "Use 8080" in agent.brief


def test_sending_back_starts_it_again_with_the_request(solo, solo_offer, agent):
    card, work = solo_offer
    solo.kb("signoff", card, "--changes", "-m", "Name it better", "--run")
    assert "Name it better" in agent.brief and (work.path / f"{card}.txt").exists()
    assert solo.status(card) == "in-review"


def test_from_another_clone_it_is_sent_back_but_not_started(dev_offer, lead, agent):
    card, _ = dev_offer
    lead.api().sync()
    refusal = lead.kb("signoff", card, "--changes", "-m", "No", "--run", code=1).err
    assert "cannot start the worker again" in refusal and lead.status(card) == "in-progress"


def test_without_an_agent_the_error_says_how_to_choose_one(solo, solo_offer):
    refusal = solo.kb("signoff", solo_offer[0], "--changes", "-m", "No", "--run", code=2).err
    assert "git config kb.agent" in refusal


def test_the_harness_that_last_ran_a_card_is_its_default(solo, agent):
    solo.git("config", "--global", "--unset", "kb.agent")
    card = solo.card()
    agent.does("exit 1")
    solo.api().leases.run(card, agent="pi")
    agent.does(COMMIT)
    assert solo.api().leases.run(card).status == "ready"


def test_work_in_review_with_nothing_to_do_is_left_alone(solo, solo_offer, agent):
    assert "nothing is asked" in solo.kb("lease", "run", solo_offer[0], code=1).err
    assert solo.status(solo_offer[0]) == "in-review"


def test_a_card_that_another_agent_is_working_on_is_refused(solo, agent):
    card = solo.card()
    solo.take(card, **OTHER)
    assert "is leased by" in solo.kb("lease", "run", card, code=1).err


@pytest.mark.long
def test_a_conflicted_card_goes_back_to_its_agent_and_then_lands(dev, lead, agent):
    dev.kb("hooks", "install")
    card = dev.card("Mine", "--files", "a.txt")
    run(dev, card, script="echo mine > a.txt; git add .; git commit -qm Mine")
    lead.commit({"a.txt": "theirs\n", "outside.txt": "theirs\n"})
    lead.git("push", "-q", "origin", "main")
    merge = f"""$(grep -o "git merge [0-9a-f]*" {dev.world.root}/brief)"""
    agent.does(f"{merge}; echo both > a.txt; git commit -qam Resolve")
    assert dev.api().leases.run(card).status == "ready"
    assert "conflicts with main in a.txt" in agent.brief
    dev.kb("merge", card, "--yes")
    assert dev.world.remote.git("show", "main:a.txt") == "both"


def test_a_conflict_that_the_agent_leaves_is_a_failure(solo, solo_offer, agent):
    solo.commit({"a.txt": "theirs\n"})
    ended = solo.api().leases.run(solo_offer[0])
    assert (ended.status, ended.problems) == ("blocked", ("it still conflicts with main in a.txt",))


@pytest.mark.long
def test_the_next_worker_hears_why_the_last_one_stopped(solo, agent):
    solo.configure(verify=["printf 'no %s' luck; test -e mended"])
    card, run_once = solo.card(), solo.api().leases.run
    agent.does("touch stray.txt")
    run_once(card)
    agent.does(COMMIT)
    run_once(card)
    assert "has uncommitted changes: stray.txt" in agent.brief
    solo.call(leases.block, card, "Wrong approach")
    agent.does(f"touch mended; {COMMIT}")
    assert run_once(card).status == "ready"
    assert "Wrong approach" in agent.brief and "no luck" in agent.brief


@pytest.mark.long
def test_a_card_that_a_batch_sent_back_is_not_ready_until_it_has_the_target(solo, agent):
    _, right = (solo.offer({name: ""})[0] for name in ("left", "right"))
    solo.kb("merge", "--all", "--yes", code=1)
    agent.does("true")
    assert solo.api().leases.run(right).problems == ("it still fails together with main",)
    merge = f"""$(grep -o "git merge [0-9a-f]*" {solo.world.root}/brief)"""
    agent.does(f"{merge}; git mv right mended; git commit -qm Mend")
    assert solo.api().leases.run(right).status == "ready"
    assert len(solo.json("merge", "--all", "--yes")["landed"]) == 1
