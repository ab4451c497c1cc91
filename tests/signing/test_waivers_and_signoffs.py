"""The gate and `merge` honour only signed waivers and sign-offs."""

import pytest

from gitkb.api import edits, queue
from tests.signing.keys import gate, listed, push_branch, require

long = pytest.mark.long


def fingerprint(team, head="breaking"):
    return gate(team.ci, head, code=1)["findings"][0]["fingerprint"]


def test_a_waiver_counts_once_it_is_signed(team):
    waived = team.dev.kb("waive", fingerprint(team), "-m", "Only a test", "--json")
    assert "stored but will not count" in waived.err
    assert "its waiver is not signed" in gate(team.ci, code=1)["findings"][0]["message"]
    team.lead.api().sync()
    team.lead.kb("sign", waived.json["id"], "--yes")
    assert gate(team.ci, code=0)["waivers"][0]["signed_by"] == ["lead@example.com"]


@long
def test_a_signed_waiver_cannot_be_extended_or_brought_back(team):
    waiver = team.lead.json("waive", fingerprint(team), "-m", "For now", "--until", "2999-01-01")
    assert waiver["signed_by"] == ["lead@example.com"]
    team.sync()
    assert "will not count" in team.dev.kb("edit", waiver["id"], "--unset", "until").err
    team.sync()
    gate(team.ci, code=1)
    team.dev.call(edits.undo)
    team.sync()
    gate(team.ci, code=0)
    team.lead.api().records.delete(waiver["id"])
    team.sync()
    team.dev.api().records.restore(waiver["id"])
    team.sync()
    gate(team.ci, code=1)


@long
def test_a_comment_waives_nothing(team):
    push_branch(team.dev, "inline", {"src/load.txt": "pickle  # kb-waive ADR-1: trust me\n"})
    assert "its waiver is not signed" in gate(team.ci, "inline", code=1)["findings"][0]["message"]


@long
def test_with_only_rules_signed_other_findings_take_any_waiver(team):
    require(team.lead, listed(team.lead), ["rules"])
    team.dev.git("pull", "-q")
    team.dev.api().entries.decide("No eval", files=["src/**"], forbid_regex="eval")
    team.dev.api().sync()
    push_branch(team.dev, "eval", {"src/run.txt": "eval\n"})
    for head, code in (("eval", 0), ("breaking", 1)):
        found = gate(team.dev, head, code=1)["findings"][0]["fingerprint"]
        assert ("will not count" in team.dev.kb("waive", found, "-m", "Fine").err) == bool(code)
        gate(team.ci, head, code=code)


@pytest.fixture
def card(team):
    require(team.lead, listed(team.lead), review={"before_merge": ["signoff"]})
    team.dev.git("pull", "-q")
    team.lead.trust()
    return team.dev.offer({"a.txt": "a"})[0]


def test_merge_takes_only_a_signed_sign_off(team, card):
    assert "stored but will not count" in team.dev.kb("signoff", card, "--approve").err
    assert "its sign-off is not signed" in team.dev.kb("merge", card, "--yes", code=1).err
    team.lead.api().queue.sign_off(card, approve=True)
    assert "signed by lead@example.com" in team.dev.kb("queue", card).out
    team.dev.api().queue.merge(card)


@long
def test_an_unsigned_approval_answers_no_request_for_changes(team, card, routes):
    team.lead.api().queue.sign_off(card, approve=False, message="Add a test")
    team.dev.api().queue.sign_off(card, approve=True)
    assert "asked for changes" in team.dev.kb("merge", card, "--yes", code=1).err
    team.lead.api().queue.sign_off(card, approve=True)
    team.dev.call(queue.merge_shown, card, accept_risk=True)
    page = routes(team.dev).http.get(f"/records/{card}").text
    assert "(signed by lead@example.com)" in page
    assert "(not signed, so it does not count)" in page


@long
def test_redacting_a_signed_request_does_not_revive_the_approval_before_it(team, card):
    team.lead.api().queue.sign_off(card, approve=True)
    team.lead.api().queue.sign_off(card, approve=False, message="On second thoughts, no")
    team.dev.api().sync()
    team.dev.redact(team.dev.queue()[card]["signoff"]["id"])
    assert "signoff-unsigned" in team.dev.queue()[card]["flags"]
    team.dev.refusal(queue.merge_shown, card, accept_risk=True)


@long
def test_merge_goes_by_the_signed_rule(team):
    team.dev.api().records.delete("ADR-1")
    work = team.dev.take(team.dev.card())
    work.commit({"src/load.txt": "pickle\n"})
    assert "goes against ADR-1" in work.kb("card", "verify", code=1).all
