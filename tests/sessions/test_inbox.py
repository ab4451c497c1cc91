"""What needs a person, what has happened, and the command that hears of new items."""

# ruff: noqa: F811

import json
import shlex
from datetime import date, timedelta

import pytest

from gitkb.api import batches, happenings, last_look, notifying, queue, sessions
from gitkb.api.log import log
from gitkb.store import Change, random_id
from gitkb.text import times
from tests.cards.team import CHECK, dev, dev_offer, lead, solo, solo_offer, wait_for  # noqa: F401
from tests.web.served import Served

TEXT = "Which port should the proxy use?\nThe old one is taken."


def ask(clone, text=TEXT):
    return clone.api("agent-1").questions.ask(text, options=["80", "8080"])


def types(clone):
    return [item.type for item in clone.api().inbox()]


def test_the_most_urgent_comes_first_and_each_command_settles_its_item(solo, solo_offer):
    solo.api("agent-2").entries.decide("No globals")
    solo.take(solo.card("Stuck")).kb("lease", "block", "-m", "No disk")
    ask(solo)
    assert types(solo) == ["question", "blocked", "review", "proposal"]
    for item in solo.api().inbox():
        solo.kb(*shlex.split(item.command)[2:], *(["--yes"] if item.type == "review" else []))
    assert "Nothing needs you." in solo.kb("status").out


def test_status_shows_a_question_in_full_and_once(solo):
    asked = ask(solo)
    shown = solo.kb("status").out
    assert "1 thing needs you" in shown
    whole = "proxy use?\n    The old one is taken.\n    - 80\n    - 8080\n"
    assert f"{whole}    → git kb answer {asked.short_id} TEXT" in shown


def test_an_urgent_session_comes_before_an_older_question(solo):
    ask(solo)
    waits = {"status": "needs-input", "reason": "May I drop it?", "urgency": "high"}
    solo.call(sessions.set_status, None, waits, session="$(odd) name")
    first = solo.api().inbox()[0]
    assert (first.text, first.urgent) == ("May I drop it?", True)
    solo.kb(*first.command.split()[2:])
    assert [item.text for item in solo.api().inbox()] == [TEXT]


def test_a_colleague_answers_a_blocked_worker_and_leaves_it_the_lease(dev, lead):
    card, agent = dev.card(), dev.api("agent-1")
    lease = agent.leases.take(card)
    agent.leases.block(card, "No disk")
    lead.api().sync()
    [item] = lead.api().inbox()
    lead.kb(*item.command.replace("TEXT", "Cleared").split()[2:])
    assert types(lead) == []
    dev.api().sync()
    [item] = dev.api().inbox()
    assert item.text == "No disk\nClone LEAD answered: Cleared"
    assert "Cleared" in dev.kb("context", env={"GITKB_SESSION": "agent-1"}).out
    assert dev.api("agent-1").leases.recover(card).id == lease.id
    dev.api("agent-1").leases.block(card, "No disk")
    lead.api().sync()
    assert types(lead) == ["blocked"]


def test_a_cards_one_question_is_answered_by_the_cards_id(solo):
    card = solo.card()
    asked = solo.api("agent-1").questions.ask(TEXT, card=card)
    assert solo.api().questions.answer(card, "80").id == asked.id
    assert "waits for no answer" in solo.kb("answer", card, "80", code=1).err


def test_work_that_was_sent_back_needs_only_its_owner(dev, dev_offer, lead):
    lead.api().queue.sign_off(dev_offer[0], approve=False, message="Name it better")
    dev.api().sync()
    [item] = dev.api().inbox()
    assert (item.type, item.text) == ("sent-back", "Clone LEAD asked for changes: Name it better")
    assert types(lead) == []


def test_a_colleagues_thread_needs_the_owner_until_they_reply(dev, lead):
    card, _ = dev.offer({"pay.py": "TAX = 7\nFEE = 2\n"})
    first, second = (lead.api().threads.start(card, "Why?", f"pay.py:{n}") for n in (1, 2))
    dev.api().sync()
    (item,) = dev.api().inbox()
    assert item.text == "Started at pay.py:1: Why?\n1 more thread waits for a reply."
    assert (item.type, types(lead)) == ("thread", ["review"])
    dev.kb(*shlex.split(item.command)[2:])
    dev.api().threads.resolve(second.id)
    assert types(dev) == ["review"]
    lead.api().sync()
    lead.api().threads.reply(first.id, "That is no reason.")
    dev.api().sync()
    (again,) = dev.api().inbox()
    assert again.text.endswith("That is no reason.") and again.key != item.key


def test_a_second_refusal_reaches_an_owner_who_only_verified_again(solo):
    card, _ = solo.offer({"left": "x"})
    solo.commit({"right": "x"})
    solo.refusal(queue.merge_shown, card, accept_risk=False)
    assert solo.api().cards.verify(card).passed
    solo.refusal(queue.merge_shown, card, accept_risk=False)
    assert types(solo) == ["refused"]


def test_its_owner_hears_that_work_now_conflicts(solo, solo_offer):
    assert types(solo) == ["review"]
    solo.commit({"a.txt": "another"})
    shown = solo.kb("status").out
    assert "It conflicts with main in a.txt" in shown and "[ready]" not in shown


def test_its_owner_hears_that_work_fails_together_with_the_target(solo):
    card, _ = solo.offer({"left": "x"})
    solo.commit({"right": "x"})
    solo.refusal(queue.merge_shown, card, accept_risk=False)
    [item] = solo.api().inbox()
    assert item.type == "refused" and "fails together with main" in item.text


@pytest.mark.long
def test_its_owner_gets_the_output_when_a_batch_sends_work_back(solo):
    solo.configure(verify=[f"{CHECK} || {{ printf 'they %s' clash; exit 1; }}"])
    solo.offer({"left": "x"})
    solo.offer({"right": "x"})
    solo.call(batches.merge_all)
    [item] = solo.api().inbox()
    assert item.type == "refused" and item.text.endswith("they clash")


def test_since_tells_what_landed_and_what_was_decided_and_learnt(solo, solo_offer):
    solo.api().queue.merge(solo_offer[0])
    solo.api().entries.decide("No globals")
    solo.api("agent-1").entries.decide("Only proposed")
    fact = solo.fact("Ports are forwarded")
    shown = solo.kb("status", "--since", "2h").out.partition("need")[0]
    assert f"Card {solo_offer[0][:8]} landed as {solo.tip('main')[:8]}: Build it." in shown
    assert "Clone SOLO decided ADR-1: No globals." in shown
    assert f"Clone SOLO recorded fact {fact[:8]} about net: Ports are forwarded." in shown
    assert "Only proposed" not in shown
    assert solo.api().since("2999-01-01") == []


def test_the_latest_happenings_are_found_behind_records_that_were_only_edited(solo, monkeypatch):
    monkeypatch.setattr(happenings, "_BATCH", 1)
    facts = [solo.kb("add", "fact", "net", f"Fact {n}", "--json", later=n * 9) for n in range(5)]
    for fact in facts[:2]:
        solo.kb("edit", fact.json["id"], "--tags", "old", later=99)
    told = solo.call(happenings.latest, "2h", 2)
    assert [each.sentence[-7:] for each in told] == ["Fact 4.", "Fact 3."]


def test_a_proposal_is_news_when_it_is_accepted(dev, lead):
    fact = random_id()
    fields = {"text": "Ports are forwarded", "status": "proposed"}
    dev.store().write([Change("fact", fact, "create", fields)])
    dev.api().sync()
    lead.api().sync()
    lead.call(last_look.take)
    dev.api().proposals.accept(fact)
    lead.api().sync()
    assert lead.call(last_look.take)["learnt"] == 1
    (told,) = lead.api().since("2h")
    assert told.sentence.startswith("Clone DEV accepted fact")


@pytest.mark.parametrize("days", [1, 6, 7])
def test_a_weekday_is_the_latest_one_before_today(days):
    day = date.today() - timedelta(days)
    assert times.parse_start(day.strftime("%A")) == times.parse_start(day.isoformat())


def test_what_others_did_is_new_until_it_has_been_looked_at(dev, lead):
    lead.kb("status")
    dev.api().entries.decide("No globals")
    lead.fact("My own")
    dev.api().sync()
    lead.api().sync()
    lead.call(last_look.take, session="agent-1")
    assert "New since you last looked: 1 decision; see" in lead.kb("status").out
    assert "New" not in lead.kb("status").out


def test_log_filters_by_author_and_date_before_it_limits(solo):
    solo.api("agent-1").entries.decide("No globals")
    solo.fact("Ports are forwarded")
    assert [each["kind"] for each in solo.json("log", "--author", "AGENT-1", "-n1")] == ["decision"]
    [change] = solo.api().records.log(author="agent-1", since="1h", limit=1)
    assert (change.kind, change.set["status"]) == ("decision", "proposed")
    assert solo.call(log, since="today", until="now") == solo.call(log)
    assert solo.call(log, until="2001-01-01") == solo.call(log, since="2999-01-01") == []


@pytest.fixture
def heard(solo):
    """Set kb.notify, and return a function that lists the texts which it has been given."""
    path = solo.world.root / "heard"
    path.touch()
    solo.git("config", "kb.notify", f"cat >> {shlex.quote(str(path))}")
    return lambda: [json.loads(line)["text"] for line in path.read_text().splitlines()]


def test_sync_notifies_once_for_each_new_item(solo, heard):
    ask(solo)
    solo.api().sync()
    ask(solo, "Which host?")
    solo.api().sync()
    solo.api().sync()
    assert heard() == [TEXT, "Which host?"]


def test_lease_run_notifies_of_its_workers_question(solo, heard):
    solo.kb("lease", "run", solo.card(), "--", "gitkb", "ask", TEXT, code=None)
    assert TEXT in heard()


@pytest.mark.long
def test_the_web_shell_notifies_with_no_page_open(solo, heard):
    server = Served(solo, "--quiet")
    try:
        ask(solo)
        wait_for(heard)
    finally:
        server.close()
    assert heard() == [TEXT]


@pytest.mark.parametrize(("command", "warning"), [("exit 7", "code 7"), ("sleep 600", "stopped")])
def test_a_failing_or_hanging_command_is_only_a_warning(solo, monkeypatch, command, warning):
    monkeypatch.setattr(notifying, "_COMMAND_SECONDS", 0.5 if "sleep" in command else 60)
    solo.git("config", "kb.notify", command)
    ask(solo)
    assert warning in solo.kb("sync").err
