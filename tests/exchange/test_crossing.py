"""An agent's import, in a clone that has not heard how a person settled the decision."""

import pytest

from gitkb.app import editing
from gitkb.exchange.adr import madr
from gitkb.knowledge import entries
from gitkb.store.fold import fold

PATH = "adr/0001-a.md"


def adr(text, status="Accepted"):
    return f"# A\n\nStatus: {status}\n\n{text}\n"


def hears(desk, other):
    """Gives the decision that `desk` has once it holds the events of both."""
    desk.clone.git("fetch", "-q", other.path, "refs/kb/main")
    desk.store.absorb(other.clone.tip())
    decision = desk.one()
    assert decision == fold(desk.store.events(decision.id))
    return decision


def said(decision):
    return decision.text("status"), decision.text("text")


def agent_of(desk):
    store = desk.clone.store()
    store.actor = store.actor._replace(session="agent-1")
    return store


@pytest.mark.parametrize(
    ("by_agent", "stated", "answer", "is_shared"),
    [
        (True, "Accepted", "accepted", True),
        (True, "Accepted", "rejected", False),
        (False, "Proposed", "accepted", True),
        (False, "Accepted", None, False),
    ],
)
def test_it_does_not_replace_what_the_person_saw(
    desk, new_desk, by_agent, stated, answer, is_shared
):
    other = new_desk()
    desk.bring("adr", PATH, adr("Seen", stated), agent=by_agent)
    if is_shared:
        hears(other, desk)
    if answer:
        editing.settle(desk.store, desk.one(), accept=answer == "accepted")
    other.clone.commit({PATH: adr("Unseen", stated)})  # a commit makes it the newer version
    assert not other.bring("adr", PATH, agent=True).skipped
    assert said(hears(desk, other)) == (answer or "accepted", adr("Seen", stated))
    assert desk.bring("adr", PATH, adr("Unseen", stated)).counts == (0, 1, 0, 0)
    assert said(desk.one()) == (answer or "accepted", adr("Unseen", stated))


def test_what_it_did_to_its_own_proposal_falls_with_that(desk, new_desk):
    other = new_desk()
    desk.bring("adr", PATH, adr("Seen"))
    other.bring("adr", PATH, adr("Seen"), agent=True)
    agent = agent_of(other)
    editing.delete(agent, editing.edit(agent, other.one(), {"text": "Mine"}))
    decision = hears(desk, other)
    assert said(decision) == ("accepted", adr("Seen"))
    assert [loser.value for loser in decision.conflicts["text"]] == ["Mine"]
    desk.edit(decision, status="deprecated")
    assert said(fold(desk.store.events(decision.id))) == ("deprecated", adr("Seen"))


def test_it_deletes_nothing(desk, new_desk):
    other, row = new_desk(), {"kind": "decision", "id": "1", "title": "A", "text": "Seen"}
    desk.bring("jsonl", "a.jsonl", [row])
    other.bring("jsonl", "a.jsonl", [row | {"deleted": True}], agent=True)
    assert said(hears(desk, other)) == ("accepted", "Seen")


def test_it_adds_nothing_beneath_a_decision_that_was_written_here(desk, new_desk):
    other, decision = new_desk(), entries.add(desk.store, "decision", {"title": "A", "text": "x"})
    exported = madr.render(desk.store, decision) + "\n### Consequences\n\nUnseen\n"
    assert other.bring("adr", PATH, exported, agent=True).counts == (1, 0, 0, 0)
    assert hears(desk, other).fields == decision.fields


def test_the_version_that_was_accepted_stays_and_a_reopened_one_is_a_persons_to_import(desk):
    desk.bring("adr", PATH, adr("First"), agent=True)
    editing.edit(agent_of(desk), desk.one(), {"title": "B"})
    desk.bring("adr", PATH, adr("Second"), agent=True)
    decision = editing.edit(desk.store, desk.one(), {"status": "accepted"})
    assert (decision.title, *said(decision)) == ("B", "accepted", adr("Second"))
    editing.edit(desk.store, desk.one(), {"status": "proposed"})
    result = desk.bring("adr", PATH, adr("Third"), agent=True)
    assert result.counts == (0, 0, 1, 0) and "only a person's import" in result.notes
