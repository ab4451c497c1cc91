"""Approval, sign-off and escalation: a person's alone, and void once their subject changes."""

import json

import pytest

from gitkb import reports
from gitkb.api import queue
from gitkb.errors import Refused
from gitkb.store.events import Origin
from tests.cards.team import unreachable
from tests.review.reviewers import BAD, GOOD, answer, planned, reviewed

AGENT = {"GITKB_SESSION": "agent-1"}


def flags(member, card):
    return member.json("queue", card)["flags"]


def decisions(member):
    return member.json("list", "--kind", "decision")


def fail(work, rounds):
    for number in rounds:
        work.commit({"src/cart.py": f"{BAD}# try {number}\n"})
        report = reviewed(work, code=1, session="agent-1")
    return report


@pytest.fixture
def escalated(solo, reviewer):
    solo.configure(review={"fix_rounds": 1, "before_merge": ["review"]})
    card = planned(solo)
    work = solo.take(card, env=AGENT)
    assert fail(work, range(2))["escalation"]
    return card, work


def test_approval_is_void_once_the_plan_changes(solo):
    solo.configure(review={"before_lease": ["approval"]})
    solo.write({".gitkb/config.yaml": "{}"})  # the target's policy is what counts
    card = planned(solo)
    for start in (("lease", "take", card), ("card", "start", card, "--external")):
        assert "not approved" in solo.kb(*start, code=1).err
    solo.as_agent("accept", card, code=1)

    assert solo.json("accept", card)["decision"] is None
    solo.kb("accept", card, code=1)
    assert solo.api("agent-1").cards.edit(card, priority="high").approved_by
    assert not solo.api("agent-1").cards.edit(card, description="Do more.").approved_by
    solo.as_agent("undo", code=1)
    solo.kb("lease", "take", "--next", code=1)

    solo.api().proposals.accept(card)
    store = solo.store()
    store.put(store.get(card).change("edit", {"criteria": ["As another program might"]}))
    solo.kb("lease", "take", card, code=1)
    solo.api().proposals.accept(card)
    solo.api().leases.take(card)


def test_two_failed_fix_rounds_escalate_and_a_retry_allows_two_more(solo, reviewer):
    card = planned(solo)
    work = solo.take(card, env=AGENT)

    assert not fail(work, range(2))["escalation"]
    assert not work.json("review", "--fresh", code=1, env=AGENT)["escalation"]
    assert "2 fix rounds" in fail(work, [2])["escalation"]

    assert solo.status(card) == "blocked"
    for words in (("review",), ("card", "verify"), ("card", "submit")):
        assert "waits for a person" in work.as_agent(*words, code=1).err
    solo.kb("signoff", card, "--approve", "-m", "It will do for today", code=1)
    assert solo.json("card", "resolve", card, "--retry", "-m", "Try the slice")["decision"] is None
    assert not fail(work, [3])["escalation"]
    assert fail(work, [4])["escalation"]


def test_no_route_lets_an_agent_approve_sign_off_or_clear_an_escalation(solo, escalated):
    card, work = escalated
    before = solo.tip()

    for words in (
        ("card", "resolve", card, "--skip"),
        ("signoff", card, "--approve"),
        ("accept", card),
        ("reject", card),
        ("rm", card),
        ("undo",),
        ("edit", card, "--unset", "escalation"),
        ("edit", card, "--status", "dropped"),
    ):
        assert work.as_agent(*words, code=None).code in (1, 2)
    store = solo.store()
    store.actor, record = store.actor._replace(session="agent-1"), store.get(card)
    plan, imported = record.plan_digest, Origin(*[0] * len(Origin._fields))
    for change in (
        record.change("edit", {"escalation": None}),
        record.change("delete"),
        record.change("edit", {"approved_by": "Someone", "approved_plan": plan}),
        record.change("create", {"approved_plan": plan})._replace(record="cd" * 10),
        reports.creation("signoff", card, "", {"verdict": "approve"}),
        reports.creation("resolution", card, "", {"choice": "skip"}),
        reports.creation("review", card, "", {})._replace(origin=imported),
    ):
        with pytest.raises(Refused, match="only a person"):
            store.put(change)
    assert solo.tip() == before

    work.as_agent("lease", "release")
    assert "waits for a person" in solo.as_agent("lease", "take", card, code=1).err


def test_skipping_lets_that_commit_land_and_keeps_the_reason(solo, escalated):
    card, work = escalated
    solo.kb("merge", card, "--yes", "--accept-risk", code=1)

    said = "The first entry of a cart is its header."
    decision = solo.json("card", "resolve", card, "--skip", "-m", said, "--remember")["decision"]

    assert (decision["files"], decision["lens"]) == (["src/cart.py"], "code-quality")
    assert (decision["card"], decision["status"], decision["text"]) == (card, "accepted", said)
    work.as_agent("card", "verify")
    solo.kb("merge", card, "--yes")


def test_the_reason_for_skipping_is_at_least_proposed(solo, escalated):
    said = "The first entry is a header"
    decision = solo.call(queue.resolve_escalation, escalated[0], "skip", message=said).decision
    assert (decision.status, decision.text) == ("proposed", said)


def test_aborting_drops_the_card_and_keeps_its_work(solo, escalated):
    _, work = escalated

    said = "Totals belong to the billing service, because it knows the tax rates"
    done = work.json("card", "resolve", "--abort", "-m", said)

    assert (done["status"], done["lease"]) == ("dropped", None)
    assert [each["status"] for each in decisions(solo)] == ["accepted"]
    assert (work.path / "src/cart.py").exists()


def test_a_signoff_is_void_once_the_commit_or_the_plan_changes(solo):
    solo.configure(review={"before_merge": ["signoff"]})
    card, work = solo.offer({"src/cart.py": GOOD})
    assert flags(solo, card) == ["signoff-missing"]
    solo.kb("signoff", card, code=2)
    solo.kb("signoff", card, "--changes", code=2)

    solo.api().queue.sign_off(card, approve=True, message="LGTM, thanks")
    assert flags(solo, card) == [] and decisions(solo) == []
    solo.api("agent-1").cards.edit(card, criteria=["Something new"])
    assert flags(solo, card) == ["signoff-outdated"]
    solo.api().queue.sign_off(card, approve=True)
    work.commit({"src/cart.py": BAD})
    assert "has moved" in solo.kb("signoff", card, "--approve", code=1).err
    assert "signoff-outdated" in flags(solo, card)
    solo.api().queue.sign_off(card, approve=True)
    solo.api().queue.sign_off(card, approve=False, message="Add a test")

    assert "asked for changes" in solo.kb("merge", card, "--yes", "--accept-risk", code=1).err
    assert decisions(solo) == []


def test_overruling_a_review_needs_a_reason(solo, reviewer):
    card, _ = solo.offer({"src/cart.py": BAD})
    solo.kb("review", card, code=1)
    assert "asks for changes" in solo.kb("merge", card, "--yes", code=1).err

    assert "say why" in solo.kb("signoff", card, "--approve", code=1).err
    solo.kb("signoff", card, "--approve", "-m", "A header comes first", "--no-remember")

    assert decisions(solo) == []
    solo.api().queue.merge(card)


def test_what_a_required_review_must_be(solo, reviewer):
    solo.configure(review={"before_merge": ["done"], "submitted": "people"})
    card, _ = solo.offer({"src/cart.py": GOOD}, "--criterion", "It adds up")

    def blocks():
        return " ".join(solo.json("queue", card)["blocks"])

    assert "not been reviewed" in blocks()
    reviewed(solo, card, only="security")
    assert "left lenses out" in blocks()
    reviewer.checklists["testability"] = ["unmet"]
    reviewed(solo, card)
    assert "not shown to be done" in blocks()
    packet = solo.json("review", card, "--fresh", env={"GITKB_MODEL_RUNNER": "none"})["packet"]
    answer(packet)
    solo.as_agent("review", "--submit", packet["path"])
    assert "review.submitted does not accept" in blocks()
    solo.kb("review", "--submit", packet["path"])
    assert blocks() == ""


def test_an_agent_cannot_quietly_replace_a_failed_review(solo, reviewer):
    card, _ = solo.offer({"src/cart.py": BAD})
    solo.kb("review", card, code=1)
    solo.as_agent("review", card, "--only", "security")
    assert flags(solo, card) == ["review-failed"]

    reviewer.faults = {}
    solo.as_agent("review", card, "--fresh")

    assert "earlier review" in solo.kb("merge", card, "--yes", code=1).err


def test_a_review_in_another_form_does_not_break_the_preflight(solo):
    card, work = solo.offer({"src/cart.py": GOOD})
    store = solo.store()
    odd = {"of": "work", "plan": store.get(card).plan_digest, "findings": [7], "lenses": 1}
    store.put(reports.creation("review", card, work.tip("HEAD"), odd))

    assert "not in a form known here" in solo.kb("queue", card).out
    assert json.loads(solo.kb("queue", "--json").out)[0]["flags"] == ["review-incomplete"]


def test_an_escalation_is_resolved_from_another_clone(dev, lead, reviewer):
    dev.configure(review={"fix_rounds": 1})
    card = planned(dev)
    work = dev.take(card, env=AGENT)
    fail(work, range(2))

    lead.call(queue.resolve_escalation, card, "retry", message="Never slice a cart")

    assert work.verify(session="agent-1").passed
    assert [each["files"] for each in decisions(dev)] == [["src/cart.py"]]


def test_a_sign_off_takes_any_name_for_its_commit(solo):
    card = planned(solo)
    work = solo.take(card)
    work.commit({"src/cart.py": GOOD})

    assert "has moved" in work.kb("signoff", "--approve", "--commit", "HEAD~", code=1).err
    signed = work.json("signoff", "--approve", "--commit", "HEAD")

    assert signed["report"]["commit"] == work.git("rev-parse", "HEAD").strip()


def test_editing_the_plan_does_not_answer_a_request_for_changes(solo):
    card, work = solo.offer({"src/cart.py": GOOD})
    solo.api().queue.sign_off(card, approve=False, message="Add a test")

    work.api("agent-1").cards.edit(card, criteria=["It has a test"])
    assert work.verify(session="agent-1").passed

    assert flags(solo, card) == ["changes-requested"]
    solo.api().queue.sign_off(card, approve=True)
    assert flags(solo, card) == []


def test_an_approval_overrules_only_the_requests_that_its_clone_had(world, dev, lead):
    card, _ = dev.offer({"src/cart.py": GOOD})
    lead.api().sync()
    lead.kb("queue", card)
    dev.api().queue.sign_off(card, approve=False, message="Add a test")
    with unreachable(world):
        for number in range(5):  # so that the approval comes last in the log
            lead.fact(f"Fact {number}")
        lead.api().queue.sign_off(card, approve=True)
    lead.api().sync()

    assert lead.json("queue", card)["signoff"]["message"] == "Add a test"
    warning = lead.kb("signoff", card, "--approve").err
    assert "overrules Clone DEV <dev@example.com>, who asked for changes: Add a test" in warning
    assert lead.json("queue", card)["signoff"]["verdict"] == "approve"


def test_rewording_a_commit_does_not_hide_that_its_review_failed(solo, reviewer):
    card, work = solo.offer({"src/cart.py": BAD})
    reviewed(solo, card, code=1)
    work.git("commit", "--amend", "-qm", "Reworded")
    reviewer.faults = {}

    reviewed(work, fresh=True, session="agent-1")
    assert "review-overturned" in flags(solo, card)

    work.commit({"src/cart.py": GOOD})
    reviewed(work, session="agent-1")
    assert "review-overturned" not in flags(solo, card)


def test_following_the_hints_signs_off_and_lands_only_the_commit_that_was_seen(solo, reviewer):
    card, work = solo.offer({"src/cart.py": GOOD})
    hinted = solo.kb("review", card).err.split("'git kb ")[1].split("'")[0].split()
    solo.kb(*hinted)

    work.commit({"src/cart.py": BAD})
    assert work.verify(session="agent-1").passed

    assert "has moved" in solo.kb("merge", card, "--yes", code=1).err
    assert "has moved" in solo.kb(*hinted, code=1).err
    work.as_agent("review", code=1)
    said = solo.kb("signoff", card, "--approve", "--commit", work.tip("HEAD"), "-m", "LGTM").err
    assert "overrules its review" in said and "first price" in said


def test_a_reason_that_is_given_again_is_kept_once(solo):
    card, work = solo.offer({"src/cart.py": BAD})
    approval = {"approve": True, "message": "Prices stay in cents, because floats drift."}
    first = solo.call(queue.sign_off, card, **approval).decision
    work.commit({"src/cart.py": GOOD})
    assert work.verify().passed

    again = solo.call(queue.sign_off, card, **approval, commit=work.tip("HEAD")).decision
    assert again.id == first.id

    solo.api().queue.merge(card)
    assert len(decisions(solo)) == 1 and solo.api().entries.stale() == []
