"""Search, decisions, proposals, workspaces, and the address of every record."""

import re

import pytest

from gitkb.api import workspaces
from gitkb.web.prose import markdown


def test_decisions_come_in_chains_with_their_staleness(web, solo):
    solo.commit({"src/db.py": "x = 1\n"})
    old = solo.api().entries.decide("Use SQLite", "Small.").id
    solo.api().entries.decide("Use Postgres", "Shared.", supersedes=[old], files=["src/db.py"])
    solo.commit({"src/db.py": "x = 2\n"})
    (chain,) = web.get("decisions")["chains"]
    assert [(d["alias"], d["status"], d["stale"]) for d in chain] == [
        ("ADR-2", "accepted", True),
        ("ADR-1", "superseded", False),
    ]
    assert "Stale: " in web.http.get("/decisions").text
    assert "Use Postgres" in web.http.get("/records/ADR-1").text
    assert web.get("search", q="shared")["results"][0]["href"] == chain[0]["href"]
    assert "<mark>Shared</mark>" in web.http.get("/search?q=shared").text

    solo.api().records.delete(old)
    gone = web.http.get(f"/records/{old}")
    assert gone.status_code == 200 and "Deleted" in gone.text


def test_a_proposal_is_settled_only_as_it_was_read(web, solo):
    kept, dropped = (solo.api("agent-1").entries.decide(name, "Why.").id for name in "AB")
    critical = solo.card("Drop the table", "--risk", "critical")
    seen = {each["id"]: each["seen"] for each in web.get("proposals")["proposals"]}
    assert list(seen) == [kept, dropped, critical]
    assert f"git kb accept {kept[:8]}" in web.http.get("/proposals").text

    solo.api("agent-1").entries.edit(kept, text="Something else.")
    refusal = web.post("proposals/accept", 409, id=kept, seen=seen[kept])
    assert web.post("proposals/accept", id=kept, seen=refusal["seen"])["status"] == "accepted"
    assert web.post("proposals/reject", id=dropped, seen=seen[dropped])["status"] == "rejected"
    web.post("proposals/accept", id=critical, seen=seen[critical])
    assert web.get("proposals")["total"] == 0
    solo.take(critical)


def test_a_workspace_is_edited_and_shows_its_journal_and_documents(web, solo):
    solo.api().workspaces.create("pay", "Payments")
    solo.api().documents.write("plan.md", "# The plan", workspace="pay")
    seen = web.get("workspaces")["workspaces"][0]["seen"]
    web.post("workspaces/edit", workspace="pay", seen=seen, objective="Get paid", phase="build")
    web.post("workspaces/edit", 409, workspace="pay", seen=seen, phase="ship")
    web.post("workspaces/journal", workspace="pay", text="Chose *cards*")
    shown = solo.call(workspaces.overview, "pay").to_json()
    assert (shown["objective"], shown["state"]["phase"]) == ("Get paid", "build")
    assert "Chose <em>cards</em>" in web.http.get("/records/workspace:pay").text
    (document,) = web.get("records/pay")["documents"]
    assert ">The plan</h3>" in web.http.get(document["href"]).text


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <a href=x>",
        "[a](javascript:alert(1)) [b](JaVaScRiPt:alert(1)) [c](java&#115;cript:alert(1))",
        "<javascript:alert(1)> [a](data:text/html,x) [b](//example.com) [c](/api/review/merge)",
        "[a][r]\n\n[r]: vbscript:x",
        "![a](data:image/png;base64,AAAA)",
    ],
)
def test_markdown_makes_no_tag_or_link_of_what_is_unsafe(text):
    assert set(re.findall(r"<(\w+)", markdown(text))) == {"p"}


def test_markdown_keeps_web_links_and_loads_no_image():
    assert str(markdown("![a](https://example.com/a.png)")) == (
        '<p>!<a href="https://example.com/a.png">a</a></p>\n'
    )
    assert "style" not in markdown("| a |\n|--:|\n| b |")
