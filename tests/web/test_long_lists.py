"""A history says what changed, and a list that is cut says so and offers the rest."""

from tests.web.memory import words


def test_history_gives_each_changed_field_before_and_after(web, solo):
    card = solo.card("Old", "--tags", "a")
    solo.api().cards.edit(card, title="New", tags=["b"])
    edit, creation = web.get(f"records/{card}")["history"]
    assert {each["field"]: (each["before"], each["after"]) for each in edit["changes"]} == {
        "title": ("Old", "New"),
        "tags": (["a"], ["b"]),
    }
    assert creation["changes"] == []
    assert "Title Old New" in words(web, f"/records/{card}")


def test_a_cut_history_offers_more(web, solo):
    card = solo.card("Old")
    solo.api().cards.edit(card, title="New")
    assert "?events=2" in web.http.get(f"/records/{card}?events=1").text
    assert "Show older" not in words(web, f"/records/{card}?events=2")


def test_cut_comments_offer_more(web, solo):
    card, api = solo.card(), solo.api()
    for number in range(11):
        api.cards.comment(card, f"Note {number}.")
    assert "Show older comments" in words(web, f"/?mode=planning&card={card}")
    assert "Show older comments" in words(web, f"/records/{card}?listed=10")
    assert "Show older comments" not in words(web, f"/records/{card}?listed=11")


def test_cut_search_results_and_entries_offer_more(web, solo):
    for text in ("Retries stop", "Retries wait"):
        solo.api().entries.add("fact", "net", text)
    for address in ("/search?q=retries&", "/entries?"):
        assert "Show more" in words(web, f"{address}limit=1")
        assert "Show more" not in words(web, f"{address}limit=2")
