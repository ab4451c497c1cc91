"""What stays in view after work is sent back, refused by its target, or merged."""

import pytest

from gitkb.api import evidence, queue


def test_a_request_for_changes_outlasts_an_unrelated_commit(solo, solo_offer):
    card, work = solo_offer
    kb = solo.api()
    kb.queue.sign_off(card, approve=False, message="Handle an empty file")
    work.commit({"unrelated.txt": "x"})
    assert work.verify().passed
    assert "Handle an empty file" in solo.kb("merge", card, "--yes", code=1).err
    assert len(kb.queue.get(card).requests) == 1
    kb.queue.sign_off(card, approve=True)
    assert kb.queue.get(card).warns == ()


def test_approving_the_commit_that_was_sent_back_returns_it_to_review(solo, solo_offer):
    kb, card = solo.api(), solo_offer[0]
    kb.queue.sign_off(card, approve=False, message="Handle an empty file")
    kb.queue.sign_off(card, approve=True)
    assert (kb.queue.get(card).warns, kb.cards.get(card).status) == ((), "in-review")


@pytest.mark.parametrize(("more", "status"), [({}, "in-review"), ({"b": "b"}, "in-progress")])
def test_recovered_work_returns_to_review_unless_it_has_moved_on(solo, solo_offer, more, status):
    kb, (card, work) = solo.api(), solo_offer
    kb.leases.block(card, "Wait")
    if more:
        work.commit(more)
    kb.leases.recover(card)
    assert kb.cards.get(card).status == status


@pytest.mark.long
def test_both_sides_see_a_failure_with_the_target_and_its_output(dev, lead):
    dev.configure(verify=["test ! -e left || test ! -e right || ! echo left meets $((6 * 7))"])
    card, _ = dev.offer({"left": "l"})
    lead.git("pull", "-q")
    lead.kb("trust", "--yes")
    lead.commit({"right": "r"})
    lead.git("push", "-q", "origin", "main")
    assert "left meets 42" in lead.kb("merge", card, "--yes", code=1).err
    item = lead.call(evidence.overview, card).evidence.item
    assert item["blocks"][0].startswith("it fails together with main")
    assert "left meets 42" in item["failed_merge"]["commands"][0]["output"]
    assert "left meets 42" in dev.kb("queue", card).out
    lead.git("rm", "-q", "right")
    lead.commit()
    lead.git("push", "-q", "origin", "main")
    lead.kb("merge", card, "--yes")


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_merged_card_shows_what_it_was_merged_with(solo, method):
    solo.configure(merge={"method": method})
    kb, card = solo.api(), solo.card()
    decision = kb.entries.decide("Keep it short", files=["a.txt"])
    solo.take(card).commit({"a.txt": "a\n"})
    solo.call(queue.merge_shown, card, accept_risk=True)
    item, patch, _ = solo.call(evidence.overview, card).evidence
    assert [each["id"] for each in item["decisions"]] == [decision.id]
    assert item["accepted_risks"] == ["it has not been verified"]
    assert "+a" in patch
    assert "  risks       accepted: it has not been verified\n" in solo.kb("queue", card).out
    assert "accepted risk: it has not been verified" in solo.kb("review", card, code=1).err
