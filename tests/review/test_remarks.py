"""Which of a person's words on a card become a decision."""

import pytest

from gitkb.api import proposals, queue
from gitkb.review import remarks
from gitkb.setup.doctor import decisions as doctor
from gitkb.store import Change, random_id
from tests.bench import signoffs
from tests.review.reviewers import GOOD, planned

RULE = "Retries must be idempotent, since the queue delivers at least once."
DOUBTFUL = "Totals belong to the billing service"


@pytest.mark.parametrize("split", ["tune", "test"])
def test_at_most_one_remark_in_a_hundred_is_accepted(split):
    assert signoffs.share(split, "accepted", decisions=False) <= 1


@pytest.mark.parametrize("split", ["tune", "test"])
def test_most_real_decisions_are_kept(split):
    assert signoffs.share(split, "accepted", decisions=True) >= 50
    assert signoffs.share(split, "accepted", "proposed", decisions=True) >= 75


@pytest.mark.parametrize(
    "message",
    [
        "thanks, nice and small",
        "Approved, I ran it locally",
        "a.py:3 use 'is None' instead",
        "cart.py:9: never compare floats, because they drift",
        "Always run the tests first, because the database job is slow.",
        "Migrations should always be reviewed by two people.",
        "This function should never return None, because callers index it.",
        f"> {RULE}\nNot sure about that.",
        f"```\n{RULE}\n```",
        "Must tokens never be logged, because of the audit?",
    ],
)
def test_a_remark_makes_no_decision(message):
    assert remarks.judge(message).status is None


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (f"Thanks, nice and small. {RULE} Rename tmp on line 3.", RULE),
        (f"LGTM, but {RULE}", RULE),
        (f"Two things:\n- a.py:3 typo\n- {RULE}", RULE),
        (RULE.replace(" since", "\nsince"), RULE),
        ("Good. Never log tokens. They reach a vendor.", "Never log tokens. They reach a vendor."),
    ],
)
def test_only_the_rule_in_a_mixed_message_is_kept(message, kept):
    assert remarks.judge(message)[:2] == ("accepted", kept)


@pytest.mark.parametrize(
    "message",
    [
        "Use f-strings instead of concatenation because they are shorter",
        "Connections are never closed because close() is not called",
        "Variables should have longer names because x is opaque",
        "The server must be restarted because the config changed",
        "Never mind the timeout, it is configurable",
        "No surprises in the config, since it is generated",
        "Keep the index, since the query needs it",
        "The cache is always empty because nothing writes to it",
    ],
)
def test_a_complaint_or_request_in_the_form_of_a_rule_is_not_accepted(message):
    assert remarks.judge(message).status != "accepted"


@pytest.mark.parametrize(
    "message",
    [
        "content_type must never guess a charset, because clients corrupt downloads",
        "Keep the parser free of I/O so that it can be fuzzed",
        "Sessions expire after 15 minutes because the auditors require it",
        "No global state in this package, because tests run in parallel",
        "Always close responses in a finally block, or the pool leaks connections",
    ],
)
def test_a_plain_rule_with_its_reason_is_accepted(message):
    assert remarks.judge(message).status == "accepted"


def test_a_rule_in_another_language_is_only_proposed():
    assert remarks.judge("Preise sind immer netto, weil die Steuer wechselt.").status == "proposed"


def test_the_command_says_what_became_of_the_message(solo):
    card, _ = solo.offer({"src/cart.py": GOOD})

    def said(message):
        return solo.kb("signoff", card, "--approve", "-m", message).out

    assert "stays on the card" in said("Approved, I ran it locally")
    assert "Proposed decision" in said(DOUBTFUL)
    assert "Remembered decision" in said(f"Thanks! {RULE}")
    kept = [(each["status"], each["text"]) for each in solo.json("list", "--kind", "decision")]
    assert kept == [("proposed", DOUBTFUL), ("accepted", RULE)]


def test_remembering_a_proposal_accepts_it_and_makes_no_second(solo):
    card, _ = solo.offer({"src/cart.py": GOOD})
    first, again, chosen = (
        solo.call(queue.sign_off, card, approve=True, message=DOUBTFUL, remember=choice).decision
        for choice in (None, None, True)
    )
    assert first.id == again.id == chosen.id
    assert (again.status, chosen.status) == ("proposed", "accepted")


def test_a_rule_is_not_kept_against_the_persons_choice(solo):
    card, _ = solo.offer({"src/cart.py": GOOD})
    assert not solo.call(queue.sign_off, card, approve=True, message=RULE, remember=False).decision


def test_a_preview_writes_nothing(solo):
    before = solo.tip()
    assert solo.call(queue.preview_decision, f"Thanks! {RULE}") == ("accepted", RULE)
    assert solo.tip() == before


def test_a_plans_approval_keeps_its_whole_message_on_the_card(solo):
    card, message = planned(solo), f"Go ahead. {RULE}"
    assert solo.call(proposals.answer, card, accept=True, reason=message).decision.text == RULE
    assert [each.text for each in solo.store().select("comment", card=card)] == [message]


def captured_earlier(member, card, text):
    fields = {"title": text, "text": text, "status": "accepted", "source": "sign-off", "card": card}
    record = random_id()
    member.store().put(Change("decision", record, "create", fields))
    return record


def test_doctor_lists_earlier_remarks_and_deletes_nothing(solo):
    card = planned(solo)
    remark = captured_earlier(solo, card, "Approved, I ran it locally")
    rule = captured_earlier(solo, card, RULE)
    before = solo.tip()

    printed = solo.kb("doctor", "--fix", code=None).out

    assert remark[:8] in printed and rule[:8] not in printed
    assert solo.tip() == before


def test_doctor_leaves_out_what_a_person_chose_to_keep(solo):
    card, _ = solo.offer({"src/cart.py": GOOD})
    solo.call(queue.sign_off, card, approve=True, message="A header comes first", remember=True)
    solo.api().entries.confirm(captured_earlier(solo, card, "The footer comes last"))
    assert not solo.call(doctor.check).notes
