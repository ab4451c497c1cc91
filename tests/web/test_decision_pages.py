"""Decisions and documents as a reader sees them: chains, imported files, dates and links."""

import pytest

from gitkb.web.prose import gist, markdown
from tests.web.memory import AGENT, import_adrs, words


def chains(web):
    return [[each["title"] for each in chain] for chain in web.get("decisions")["chains"]]


def test_the_decision_in_force_heads_its_proposed_and_rejected_successors(web, solo):
    solo.api().entries.decide("Oldest")
    solo.api().entries.decide("Standing", "Its reason.", supersedes=["ADR-1"])
    for title in ("Waiting", "Refused"):
        solo.api("agent-1").entries.decide(title, supersedes=["ADR-2"])
    solo.api().proposals.reject("ADR-4")
    assert chains(web) == [["Standing", "Waiting", "Oldest", "Refused"]]
    assert "Its reason." in words(web, "/decisions")
    assert "Waiting" in words(web, "/records/ADR-2")


def test_a_proposal_to_replace_two_decisions_hides_neither(web, solo):
    solo.api().entries.decide("One")
    solo.api().entries.decide("Two")
    solo.api("agent-1").entries.decide("Both", supersedes=["ADR-1", "ADR-2"])
    assert chains(web) == [["One", "Both"], ["Two", "Both"]]


def test_an_imported_decision_shows_what_was_decided_its_date_and_its_links(web, solo):
    import_adrs(solo)
    said = words(web, "/decisions")
    assert "Keep lists in files Accepted Each list is one file . Imported · 2017-02-21" in said
    assert "#" not in said and "never" not in said
    link = f'href="{web.get("records/ADR-1")["href"]}#heading-decision"'
    assert link in web.http.get("/decisions").text
    assert link in web.http.get("/records/ADR-2").text
    assert 'id="heading-decision"' in web.http.get("/records/ADR-1").text
    assert "Import from doc/adr/0001-keep-lists-in-files.md" in words(web, "/records/ADR-1")


def test_a_documents_front_matter_is_listed_and_its_links_lead_to_its_neighbours(web, solo):
    solo.kb("work", "create", "pay", "Payments")
    other = solo.json("doc", "write", "the plan.md", "-m", "Plan", "-w", "pay")["id"]
    text = "---\nowner: billing\n---\nSee [the plan](../the%20plan.md)."
    notes = solo.json("doc", "write", "notes/a.md", "-m", text, "-w", "pay")["id"]
    assert f'<a href="/records/{other}">the plan</a>' in web.http.get(f"/records/{notes}").text
    said = words(web, f"/records/{notes}")
    assert "Owner billing" in said and "owner:" not in said


@pytest.mark.parametrize(
    "text",
    [
        "# T\n\n## Context\n\nWhy.\n\n## 3. Decision\n\n### First\n\nThis.\n\n## Consequences\n\nX",
        "# T\n\n* Status: accepted\n* Date: 2020-01-01\n\nThis.\n\n## More\n\nX",
        "# T\n\n## Status\n\nAccepted\n\n## Entscheidung\n\n<!-- fill in -->\nThis.",
        "---\nstatus: accepted\n---\n# T\n\n## Motivation\n\nWhy.\n\n## Summary\n\nThis.",
    ],
)
def test_the_gist_of_an_adr_is_what_it_decided(text):
    assert gist(text, "a.md") == "<p>This.</p>\n"


def test_a_link_with_no_page_is_spelt_out_and_a_bare_address_is_linked():
    assert markdown("[code](src/a.py), https://example.com/a.") == (
        '<p>code (src/a.py), <a href="https://example.com/a">https://example.com/a</a>.</p>\n'
    )


def test_a_proposed_successor_says_what_it_retires_and_shows_its_source(web, solo):
    solo.api().entries.decide("No prints", "Old.", files=["*.py"], forbid_regex="print")
    successor = ("Log freely", "-m", "New.", "--supersedes", "ADR-1", "--source", "commits 1a2b3c4")
    solo.kb("decide", *successor, **AGENT)
    said = words(web, "/proposals")
    assert "retires ADR-1 No prints , whose rule is then no longer enforced" in said
    assert "Text Old. New." in said
    assert "Source: commits 1a2b3c4" in said


def test_a_forks_edit_is_a_diff_that_names_who_asks(routes, lead, dev, world):
    fact = lead.api().entries.add("fact", "net", "Retries stop\nafter three tries").id
    lead.api().sync()
    dev.api().sync()
    dev.api().entries.edit(fact, text="Retries stop\nafter five tries")
    fork = world.root / "fork.git"
    dev.git("init", "-q", "--bare", fork)
    dev.git("remote", "add", "fork", fork)
    dev.kb("sync", "--to", "fork")
    lead.kb("sync", "--from", fork)
    web = routes(lead)
    (effect,) = web.get("proposals")["proposals"][0]["effects"]
    assert [each["after"] for each in effect["changes"]] == ["Retries stop\nafter five tries"]
    said = words(web, "/proposals")
    assert "Accepting it edits the fact" in said
    assert "after three tries after five tries Asked by Clone DEV" in said
