"""What the board and the other modes say about a card, and what their forms take."""

import re

import pytest

from gitkb.api import sessions
from gitkb.store import Change, random_id
from gitkb.web import diffs
from gitkb.web.chart import chart
from gitkb.web.wording import without_flags
from tests.web.memory import AGENT, words


def test_a_card_that_is_deleted_while_open_leaves_the_page_working(web, solo):
    gone, _ = solo.card("Gone"), solo.card("Stays")
    solo.api().records.delete(gone)
    assert "has been deleted" in words(web, f"/?mode=review&card={gone}")
    board = words(web, f"/?mode=planning&card={gone}")
    assert "has been deleted" in board and "Stays" in board


def test_needs_and_a_parent_may_be_named_by_title(web, solo):
    first = solo.card("Lay the floor")
    made = web.post("planning/create", title="T", needs=["lay the floor"])
    assert made["needs"] == [first]
    assert web.post("planning/create", title="U", parent="Lay the floor")["parent"] == first
    solo.card("Lay the floor")
    refusal = web.post("planning/create", 400, title="V", needs=["Lay the floor"])
    assert "several cards" in refusal["error"]


def test_a_deleted_need_does_not_stop_an_edit_of_the_needs(web, solo):
    gone, added = solo.card("Gone"), solo.card("Added")
    card = solo.card("T", "--needs", gone)
    solo.api().records.delete(gone)
    saved = web.post("planning/edit", card=card, seen=web.seen(card), needs=[gone, added])
    assert saved["needs"] == [added]


def test_the_drawer_has_the_assignee_type_and_parent(web, solo):
    card = solo.card("T", "--parent", solo.card("Whole"), "--type", "bug", "--assignee", "ops")
    assert "Type bug Assignee ops Part of Whole" in words(web, f"/?mode=planning&card={card}")


def test_a_hint_names_no_flag(web, solo):
    solo.kb("session", "status", "working", **AGENT)
    (session,) = web.get("execution")["sessions"]
    shown = {"session": session["id"], "seen": session["seen"]}
    refusal = web.post("execution/override", 400, status="blocked", **shown)
    assert refusal["hint"] == "say what for in the reason"


@pytest.mark.parametrize(
    ("hint", "worded"),
    [
        ("say what must change with -m", "say what must change in the message"),
        ("change --files or --lang", "change the files or the language"),
        ("run 'git kb edit 1a2b --files a'", "run 'git kb edit 1a2b --files a'"),
    ],
)
def test_flags_become_fields_but_a_whole_command_stays(hint, worded):
    assert without_flags(hint) == worded


def test_a_signoffs_verdict_and_a_revokes_reason_are_shown(web, solo):
    card = solo.card()
    work = solo.take(card)
    work.commit({"a.txt": "a\n"})
    assert work.verify().passed
    solo.api().queue.sign_off(card, approve=False, message="Not yet")
    assert "Changes requested: Not yet" in words(web, "/?mode=execution")
    assert "Changes requested by Clone SOLO: Not yet" in words(web, f"/records/{card}")
    web.post("review/revoke", card=card, reason="Replanned")
    assert "The reason given: Replanned" in words(web, f"/?mode=review&card={card}")


def test_advice_that_names_no_line_is_shown_with_the_verification(web, solo):
    card = solo.card()
    work = solo.take(card)
    work.commit({"a.txt": "a\n"})
    report, store = work.json("card", "verify")["id"], solo.store()
    fields = {**store.require(report).fields, "advice": ["a.txt usually changes with b.txt"]}
    store.put(Change("report", random_id(), "create", fields))
    said = words(web, f"/?mode=review&card={card}")
    assert "Advice: a.txt usually changes with b.txt" in said


def test_a_new_card_is_offered_no_personal_workspace(web, solo):
    solo.api().workspaces.create("shared", "Shared")
    solo.kb("--personal", "work", "create", "mine", "Mine")
    form = re.search(
        r'(?s)<template id="new-card".*?</template>', web.http.get("/?mode=planning").text
    )
    assert "mine" in web.get("planning")["workspaces"]
    assert '"shared"' in form[0] and '"mine"' not in form[0]


def test_an_empty_area_has_a_page(web):
    assert "No entry is filed under this area yet." in words(web, "/records/area:billing")


def test_unbind_offers_only_the_sessions_own_workspaces(web, solo):
    for slug in ("first", "second"):
        solo.api().workspaces.create(slug, slug)
    solo.call(sessions.set_status, None, {"status": "working"}, session="agent-1")
    web.post("execution/bind", session="agent-1", workspace="second")
    page = web.http.get("/?mode=execution").text
    form = re.search(r'(?s)<template id="unbind-.*?</template>', page)[0]
    assert re.findall(r'<option value="(\w+)"', form) == ["second"]


def test_a_symbolic_link_is_marked_in_a_diff(solo):
    (solo.path / "link").symlink_to("elsewhere")
    solo.git("add", "link")
    (file,) = diffs.parse(solo.git("diff", "--cached"), [])["files"]
    assert file["notes"] == ["new", "symbolic link"]


def test_equal_scores_stand_apart_in_the_chart():
    week = {"week": "2024-03-04", "average": 0.5, "sessions": 1}
    score = {"ended": "2024-03-05T00:00:00Z", "score": 0.5, "session": "s"}
    agents = [{"agent": name, "sessions": 1, "weeks": [week]} for name in "ab"]
    lines = chart({"agents": agents, "scores": [score | {"agent": name} for name in "ab"]})["lines"]
    assert len({mark[:2] for line in lines for mark in line["weeks"] + line["sessions"]}) == 4


def test_a_reply_stands_beneath_its_thread_and_is_labelled_in_the_timeline(web, solo):
    card, _ = solo.offer({"pay.py": "TAX = 7\nFEE = 2\n"})
    threads = solo.api().threads
    first = threads.start(card, "Why 7?", "pay.py:1")
    threads.start(card, "Why 2?", "pay.py:2")
    threads.reply(first.id, "The law.")
    shown = words(web, f"/records/{card}")
    assert re.findall(r"Why \d|The law", shown) == ["Why 7", "The law", "Why 2"]
    timeline = [each["text"] for each in web.get("execution")["workers"][0]["timeline"]]
    assert timeline[:2] == ["Reply: The law.", "New thread: Why 2?"]
