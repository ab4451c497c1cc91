"""A script is held to what it was shown, as a person at a terminal is."""

import pytest

from gitkb.api import leases, queue
from gitkb.errors import Refused


def test_a_merge_accepts_only_the_risks_that_it_names(dev, lead, dev_offer):
    card, _ = dev_offer
    lead.call(queue.sign_off, card, approve=False, message="Rename it")
    shown = dev.call(queue.get, card).warns
    lead.call(queue.sign_off, card, approve=False, message="It deletes the backups")
    with pytest.raises(Refused) as refusal:
        dev.call(queue.merge, card, accept_risks=shown)
    (unseen,) = refusal.value.details
    assert "It deletes the backups" in unseen
    assert dev.call(queue.merge, card, accept_risks=[*shown, unseen]).status == "complete"


def test_having_seen_a_risk_does_not_accept_it(solo, solo_offer):
    card, work = solo_offer
    work.commit({"b.txt": "b"})
    assert solo.call(queue.get, card).warns
    with pytest.raises(Refused, match="was not merged"):
        solo.call(queue.merge, card)


@pytest.mark.parametrize(
    ("operation", "options"), [(queue.merge, {}), (queue.sign_off, {"approve": True})]
)
def test_a_commit_made_since_the_look_is_refused(solo, solo_offer, operation, options):
    card, work = solo_offer
    assert solo.call(queue.get, card).verification.passed
    work.commit({"b.txt": "b"})
    with pytest.raises(Refused, match="has moved"):
        solo.call(operation, card, **options)


def test_a_revoke_does_not_hit_a_lease_that_this_clone_never_saw(dev, lead, dev_offer):
    card, _ = dev_offer
    lead.api().sync()
    dev.call(leases.release, card)
    dev.call(leases.take, card, session="agent-1")
    with pytest.raises(Refused, match="changed hands"):
        lead.call(queue.revoke, card)


@pytest.mark.parametrize(
    ("operation", "options"),
    [(queue.merge, {}), (queue.revoke, {}), (queue.sign_off, {"approve": True})],
)
def test_only_a_person_answers(solo, solo_offer, operation, options):
    with pytest.raises(Refused, match="only a person"):
        solo.call(operation, solo_offer[0], session="agent-1", **options)
