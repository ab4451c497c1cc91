"""Open threads and refused merges reach the agent that holds the card, once."""

import pytest

from gitkb.api import leases, queue
from tests.agents.talk import Talk
from tests.cards.team import solo  # noqa: F401
from tests.world import Clone

AGENT = {"GITKB_SESSION": "s1"}


@pytest.fixture
def working(solo):  # noqa: F811
    """A person's API, a card with one commit, and the started session that holds it."""
    card = solo.card()
    work = solo.take(card, env=AGENT)
    work.commit({"pay.py": "".join(f"RATE_{n} = {n}\n" for n in range(1, 100))})
    talk = Talk(Clone(solo.world, work.path))
    talk.start()
    return solo.api(), card, talk


def test_a_thread_and_each_later_word_on_it_arrive_once(working):
    kb, card, talk = working
    thread = kb.threads.start(card, "Why this rate?", "pay.py:2")
    told = talk.prompt()
    assert f"{thread.short_id} at pay.py:2" in told
    assert (told.count("Why this rate?"), told.count("> RATE_2 = 2")) == (1, 1)
    talk.kb("card", "comment", "It is the law.", "--reply", thread.id)
    talk.clone.commit({"pay.py": "RATE = 2\n"})
    assert talk.prompt() == ""
    kb.threads.reply(thread.id, "Which law?")
    told = talk.prompt()
    assert ("Which law?" in told, "Why this rate?" in told) == (True, False)
    kb.threads.resolve(thread.id)
    assert "was resolved" in talk.prompt()
    assert talk.prompt() == ""


def test_a_brief_has_the_open_threads_with_their_code(solo, working):  # noqa: F811
    kb, card, talk = working
    kb.threads.start(card, "Why this rate?", "pay.py:2")
    kb.threads.resolve(kb.threads.start(card, "A typo", "pay.py:50").id)
    text = solo.call(leases.brief, card, session="s1").text
    assert (text.count("Why this rate?"), text.count("> RATE_2 = 2")) == (1, 1)
    assert "A typo" not in text
    assert talk.prompt() == ""


@pytest.mark.long
def test_more_threads_than_fit_a_turn_all_arrive(working):
    kb, card, talk = working
    ids = [kb.threads.start(card, "No. " * 60, f"pay.py:{n}").short_id for n in range(1, 91)]
    told = "".join(talk.prompt() for _ in range(8))
    assert [told.count(f"thread {each} at") for each in ids] == [1] * 90


def test_a_conflict_that_stopped_a_merge_reaches_the_agent(solo, working):  # noqa: F811
    _, card, talk = working
    solo.commit({"pay.py": "OTHER = 1\n"})
    solo.refusal(queue.merge_shown, card, accept_risk=False)
    assert "A merge was refused: it conflicts with main in pay.py" in talk.prompt()
