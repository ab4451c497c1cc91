"""What a page sends meets what was written after the page was shown."""

import json
import time

import pytest
from playwright.sync_api import expect

from tests.web.browsing import press, visit
from tests.web.memory import AGENT
from tests.web.served import CHROMIUM

TEXT = "First part.\n\nSecond part."
in_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


def imported(clone, **item):
    clone.write({"items.jsonl": json.dumps({"id": "one", **item}) + "\n"})
    clone.kb("import", "jsonl", "items.jsonl")
    return clone.api().records.log()[0].record


def test_an_edit_merges_with_one_made_since_the_form_was_opened(web, solo):
    card = solo.card("Old", "-m", TEXT, "--tags", "old,gone", "--criterion", "Old")
    seen = web.seen(card)
    theirs = ("--tags", "old,gone,theirs", "--criterion", "Old", "--criterion", "Theirs")
    solo.kb("card", "edit", card, "-m", f"{TEXT}\n\nTheirs.", *theirs)
    ours = {"description": f"Ours.\n\n{TEXT}", "tags": ["old", "ours"], "criteria": ["Old", "Ours"]}
    saved = web.post("planning/edit", card=card, seen=seen, **ours)
    assert saved["description"] == f"Ours.\n\n{TEXT}\n\nTheirs."
    assert sorted(saved["tags"]) == ["old", "ours", "theirs"]
    assert saved["criteria"] == ["Old", "Theirs", "Ours"]


def test_a_workspaces_objective_merges_too(web, solo):
    solo.kb("work", "create", "pay", "Payments")
    solo.kb("edit", "pay", "-m", TEXT)
    seen = web.seen("pay")
    solo.kb("edit", "pay", "-m", f"{TEXT}\n\nTheirs.")
    saved = web.post("workspaces/edit", workspace="pay", seen=seen, objective=f"Ours.\n\n{TEXT}")
    assert saved["objective"] == f"Ours.\n\n{TEXT}\n\nTheirs."


@in_browser
def test_saving_twice_keeps_paragraphs_that_were_added_in_the_same_place(page, solo):
    card = solo.card("Old", "-m", TEXT, "--criterion", "Old")
    visit(page, f"/?mode=planning&card={card}")
    press(page, "Edit")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Description").fill(f"{TEXT}\n\nOurs.")
    dialog.get_by_label("Acceptance criteria").fill("Old\nOurs")
    theirs = ("--title", "New", "--criterion", "Old", "--criterion", "Theirs")
    solo.kb("card", "edit", card, "-m", f"{TEXT}\n\nTheirs.", *theirs)
    press(dialog, "Save")
    expect(dialog.locator(".problem pre")).to_have_text([f"{TEXT}\n\nTheirs.", f"{TEXT}\n\nOurs."])
    press(dialog, "Save")
    expect(dialog).to_be_hidden()
    saved = solo.json("show", card)
    assert saved["description"] == f"{TEXT}\n\nTheirs.\n\nOurs."
    assert (saved["title"], saved["criteria"]) == ("New", ["Old", "Theirs", "Ours"])


@pytest.mark.parametrize(
    ("item", "route", "values"),
    [
        ({"kind": "card", "title": "A"}, "planning/edit", {"title": "B"}),
        ({"kind": "card", "title": "A"}, "planning/move", {"status": "backlog"}),
        ({"kind": "workspace", "name": "A"}, "workspaces/edit", {"phase": "build"}),
        ({"kind": "decision", "title": "A", "status": "proposed"}, "proposals/accept", {}),
        ({"kind": "decision", "title": "A", "status": "proposed"}, "proposals/reject", {}),
    ],
)
def test_an_imported_record_can_be_changed(web, solo, item, route, values):
    record = imported(solo, **item)
    name = "id" if item["kind"] == "decision" else item["kind"]
    web.post(route, seen=web.seen(record), **{name: record}, **values)
    assert solo.api().records.log(record)[0].action == route.partition("/")[2]


def test_a_proposal_that_was_imported_again_is_not_accepted_unseen(web, solo):
    item = {"kind": "decision", "title": "A", "status": "proposed"}
    record = imported(solo, **item, text="Old.", updated="2024-01-01")
    seen = web.seen(record)
    imported(solo, **item, text="New.", updated="2024-02-01")
    assert "New." in web.post("proposals/accept", 409, id=record, seen=seen)["details"][0]


def test_a_proposal_that_another_clone_rejected_is_not_accepted(routes, a, b):
    decision = a.api("agent-1").entries.decide("Use a queue", "Why.").id
    a.api().sync()
    b.api().sync()
    web = routes(a)
    seen = web.seen(decision)
    b.api().proposals.reject(decision, reason="Too slow")
    refusal = web.post("proposals/accept", 409, id=decision, seen=seen)
    assert "Too slow" in " ".join(refusal["details"])


@in_browser
def test_a_second_click_does_not_accept_the_proposal_that_slid_under_it(page, solo):
    first, second = (solo.json("decide", name, "-m", "Why.", **AGENT)["id"] for name in "AB")
    page.clock.install()
    visit(page, "/proposals")
    page.clock.pause_at(time.time() + 600)
    box = page.locator(f"#proposal-{first}").get_by_role("button", name="Accept").bounding_box()
    point = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.click(*point)
    expect(page.locator(f"#proposal-{first}")).to_have_count(0)
    page.mouse.click(*point)
    page.clock.resume()
    following = page.locator(f"#proposal-{second}").get_by_role("button", name="Accept")
    expect(following).to_be_enabled(timeout=10_000)
    assert following.bounding_box() == box
    assert solo.json("show", second)["status"] == "proposed"
