"""Every transition, legal or not, for a person and for an agent."""

import itertools

import pytest

from gitkb.actor import Actor
from gitkb.cards import states
from gitkb.cards.records import LeaseRecord
from gitkb.errors import Refused

STATES = ["leased", "running", "verifying", "ready", "blocked", "merged", "released", "revoked"]
# Where each action leads from each of those states; "-" where it is illegal.
TABLE = """
start    running    -          -          -          -         - - -
verify   verifying  verifying  verifying  verifying  -         - - -
ready    -          -          ready      -          -         - - -
fail     -          -          running    -          -         - - -
rework   -          -          -          running    -         - - -
block    blocked    blocked    blocked    blocked    blocked   - - -
recover  running    running    running    -          running   - - -
release  released   released   released   released   released  - - -
revoke   revoked    revoked    revoked    revoked    revoked   - - -
merge    merged     merged     merged     merged     merged    - - -
"""
ROWS = {action: results for action, *results in map(str.split, TABLE.strip().splitlines())}


def lease(fields):
    return LeaseRecord("1", "lease", fields, None, None, None, None, 1, [], False, {})


@pytest.mark.parametrize("session", [None, "agent-1"])
@pytest.mark.parametrize("action", states.TRANSITIONS)
def test_every_transition(action, session):
    for state, expected in zip(STATES, ROWS[action], strict=True):
        before = {"status": "running", "ended": state} if state in STATES[5:] else {"status": state}
        if session and action in ("rework", "revoke", "merge"):
            with pytest.raises(Refused, match="only a person"):
                lease(before).transition(action, Actor(None, session))
        elif expected == "-":
            with pytest.raises(Refused, match=f"that is {state} cannot become"):
                lease(before).transition(action, Actor(None, session))
        else:
            change = lease(before).transition(action, Actor(None, session))
            assert lease(before | change.set).state == expected


def test_an_ending_outlasts_any_concurrent_state():
    for state, ending in itertools.product(STATES[:5], STATES[5:]):
        assert lease({"status": state, "ended": ending}).state == ending


def test_the_card_follows_its_lease_and_an_illegal_step_lists_the_legal_ones(solo):
    card = solo.card()

    def after(*command, code=0):
        said = work.as_agent(*command, code=code).err
        shown = solo.api().cards.get(card)
        return shown.status, shown.lease.status, said

    work = solo.take(card, env={"GITKB_SESSION": "agent-1"})
    work.commit({"a.txt": "a"})
    assert after("card", "done", card, code=1)[:2] == ("in-progress", "leased")
    assert after("lease", "heartbeat")[:2] == ("in-progress", "running")
    assert after("lease", "block", "-m", "No test data")[:2] == ("blocked", "blocked")
    assert "No test data" in solo.kb("lease", "list").out
    assert "running: 'git kb lease recover'" in after("card", "verify", code=1)[2]
    assert after("lease", "recover")[:2] == ("in-progress", "running")
    assert after("card", "verify")[:2] == ("in-review", "ready")
    for status in ("complete", "dropped", "backlog"):
        assert after("card", "edit", card, "--status", status, code=1)[0] == "in-review"
    solo.api().cards.done(card)
    assert solo.status(card) == "complete" and solo.api().leases.list() == []
