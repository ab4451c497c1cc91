"""A person accepts or rejects the proposal that they were shown."""

import pytest

from gitkb.api import edits, proposals, records, sync
from gitkb.api.log import log as log_of


@pytest.fixture
def proposal(a, b):
    decision = a.as_agent("decide", "Use a queue", "-m", "It is simple.", "--json").json["id"]
    a.call(sync.sync)
    b.call(sync.sync)
    return decision


@pytest.mark.parametrize("verb", ["accept", "reject"])
def test_a_proposal_that_another_clone_edited_is_refused_with_the_new_text(a, b, proposal, verb):
    b.as_agent("edit", proposal, "-m", "It is simple.\n\nAlso drop the backups.")
    b.kb("sync")
    assert "\n    Also drop the backups." in a.kb(verb, proposal, code=1).err
    assert a.json("show", proposal)["status"] == "proposed"
    a.kb(verb, proposal)


@pytest.mark.parametrize(("theirs", "ours"), [("reject", "accept"), ("accept", "reject")])
def test_a_proposal_that_another_clone_answered_is_refused(a, b, proposal, theirs, ours):
    b.kb(theirs, proposal)
    assert f"status is now “{theirs}ed”, by Clone B" in a.kb(ours, proposal, code=1).err
    assert a.call(records.conflicts) == []


def test_a_proposal_that_another_clone_deleted_is_refused(a, b, proposal):
    b.call(edits.delete, proposal)
    b.call(sync.sync)
    assert "deleted" in a.refusal(proposals.accept, proposal)


def test_a_plan_that_another_clone_changed_is_not_approved(a, b):
    card = a.card("Tidy up", "--risk", "critical")
    a.call(sync.sync)
    b.call(sync.sync)
    b.as_agent("card", "edit", card, "-m", "Drop every table.")
    b.call(sync.sync)
    assert "Drop every table." in a.refusal(proposals.accept, card)
    assert a.call(records.get, card).to_json()["approved_by"] is None


def test_an_agents_edit_after_show_is_refused_once(a, proposal):
    a.kb("show", proposal)
    a.as_agent("edit", proposal, "-m", "Something else.")
    assert "Something else." in a.refusal(proposals.accept, proposal)
    assert a.call(proposals.accept, proposal).status == "accepted"


def test_ones_own_edit_after_show_is_no_obstacle(a, proposal):
    a.call(records.show, proposal)
    a.api().entries.edit(proposal, text="Better words.")
    assert a.call(proposals.accept, proposal).text == "Better words."


def test_a_proposal_is_answered_offline_with_a_warning(world, a, proposal):
    a.git("remote", "set-url", "origin", world.root / "gone.git")
    assert "not published" in a.kb("accept", proposal).err
    assert a.call(records.get, proposal).to_json()["status"] == "accepted"


def test_rejecting_a_critical_card_is_logged_as_a_rejection_with_its_reason(repo):
    card = repo.as_agent("card", "create", "Drop it", "--risk", "critical", "--json").json["id"]
    repo.call(proposals.reject, card, reason="We still need it")
    latest = repo.call(log_of, card)[0]
    assert (latest["action"], latest["set"].get("reason")) == ("reject", "We still need it")
    assert "We still need it" in repo.kb("show", card).out
