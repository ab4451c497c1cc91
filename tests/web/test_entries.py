"""Creating, editing, confirming and retiring entries, and what their pages say about the code."""

import pytest

from tests.web.memory import CHANGED, CODE, words

OWN_FIELDS = {
    "fact": {},
    "decision": {"title": "Retry", "alternatives": "Give up"},
    "gotcha": {"resolution": "Wait"},
    "pattern": {},
    "link": {"url": "https://example.com/retries"},
    "flow": {"steps": ["Fail", "Wait"]},
}


def shown(entry):
    return {"entry": entry["id"], "seen": entry["seen"]}


@pytest.fixture
def fact(web, solo):
    solo.commit({"net.py": CODE})
    text = "`retry_delay` doubles each time"
    return web.post("entries/create", kind="fact", area="net", text=text, files=["net.py"])


@pytest.mark.parametrize("kind", OWN_FIELDS)
def test_every_kind_is_created_edited_confirmed_and_retired(web, solo, kind):
    entry = web.post("entries/create", kind=kind, area="net", text="Old", **OWN_FIELDS[kind])
    assert "Confirm Edit Retire…" in words(web, entry["href"])
    entry = web.post("entries/edit", text="New", **shown(entry))
    entry = web.post("entries/confirm", **shown(entry))
    web.post("entries/retire", **shown(entry))
    wanted = OWN_FIELDS[kind] | {"text": "New", "verified": True, "status": "deprecated"}
    assert wanted.items() <= solo.json("show", entry["id"]).items()


def test_a_field_of_another_kind_is_refused(web):
    refusal = web.post("entries/create", 400, kind="fact", area="net", text="T", steps=["a"])
    assert "no field 'steps'" in refusal["error"]


def test_the_page_says_what_was_cited_automatically(web, fact):
    assert "net.py::retry_delay lines 1-2 Cited automatically" in words(web, fact["href"])


def test_a_stale_entry_shows_the_commit_and_the_change_until_it_is_confirmed(web, solo, fact):
    commit = solo.commit({"net.py": CHANGED}, "Wait longer")
    for address in (fact["href"], "/entries?stale=on"):
        said = words(web, address)
        assert f"{commit[:8]} Wait longer" in said
        assert "return 2 ** tries return 3 ** tries" in said
    web.post("entries/confirm", **shown(fact))
    assert web.get("entries", stale="on")["entries"] == []


def test_an_edit_cites_code_and_the_form_spells_the_citation_out(web, fact):
    edited = web.post("entries/edit", files=["net.py::host"], **shown(fact))
    assert edited["files"] == ["net.py"]
    assert "net.py::host" in [each["label"] for each in edited["citations"]]
    assert ">net.py::host</textarea>" in web.http.get(fact["href"]).text


@pytest.mark.parametrize("action", ["confirm", "retire"])
def test_an_entry_that_changed_since_it_was_shown_is_left_alone(web, solo, fact, action):
    solo.api("agent-1").entries.edit(fact["id"], text="Something else")
    before = solo.json("show", fact["id"])
    refusal = web.post(f"entries/{action}", 409, **shown(fact))
    assert "Something else" in refusal["details"][0]
    assert solo.json("show", fact["id"]) == before


def test_crossing_edits_merge_or_clash(web, solo, fact):
    solo.api().entries.edit(fact["id"], text="Theirs")
    assert web.post("entries/edit", tags=["slow"], **shown(fact))["text"] == "Theirs"
    assert web.post("entries/edit", 409, text="Mine", **shown(fact))["clashes"] == ["text"]


def test_a_citation_added_meanwhile_outlives_an_edit_of_the_files(web, solo, fact):
    solo.commit({"other.py": "x = 1\n"})
    solo.api().entries.edit(fact["id"], files=["net.py::host"])
    web.post("entries/edit", files=["net.py", "other.py"], **shown(fact))
    assert sorted(web.get(f"records/{fact['id']}")["typed_files"]) == ["net.py::host", "other.py"]


def test_a_review_mentions_the_records_that_cite_the_changed_code(web, solo, fact):
    card = solo.card()
    solo.take(card).commit({"net.py": CHANGED})
    said = words(web, f"/?mode=review&card={card}")
    assert "Records that cite the changed code `retry_delay` doubles each time" in said
