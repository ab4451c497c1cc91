"""Nothing of an included store reaches our remote or our files, and nothing of ours reaches it."""

import pytest

from gitkb.api import learning, lenses, setup
from tests.includes.company import BAD, MARKS, REASON, marks_in
from tests.learn.lab import verdict
from tests.review.reviewers import finding, planned

long = pytest.mark.long


@pytest.mark.parametrize("flag", ["--mirror", "--all"])
def test_no_push_can_send_it(world, app, flag):
    app.git("push", "-q", flag, "origin")
    assert marks_in(app) == marks_in(world.remote) == []


def test_the_search_for_its_words_finds_them_where_they_are(org):
    assert marks_in(org) == list(MARKS)


@long
def test_a_fetch_sends_it_nothing_of_ours(world, app, org):
    org.api().entries.add("fact", "security", "Something new")
    before = org.git("for-each-ref"), org.git("count-objects")
    app.fact("Ours")
    app.git("remote", "remove", "origin")
    app.kb("sync", env={"GIT_TRACE_PACKET": str(world.root / "packets")})
    packets = (world.root / "packets").read_text()
    assert f"want {org.tip()}" in packets
    assert [commit for commit in app.git("rev-list", "--all").split() if commit in packets] == []
    assert (org.git("for-each-ref"), org.git("count-objects")) == before


@long
def test_no_export_or_pinned_file_holds_it(world, app):
    for name in ("adr", "agents-md", "claude", "copilot", "cursor", "gemini", "markdown"):
        app.kb("export", name)
    for name in ("csv", "jsonl"):
        app.kb("export", name, f"records.{name}")
    app.call(lenses.pin)
    app.kb("sync", "--to", str(world.repo("fork.git", "--bare").path))
    app.git("add", ".")
    assert "Serve from one port" in app.git("diff", "--cached")
    assert marks_in(app) == marks_in(world.here.at("fork.git")) == []


@long
def test_a_verification_names_its_rule_and_quotes_nothing(app):
    card = app.card()
    work = app.take(card)
    work.commit(BAD)
    report = work.json("card", "verify", code=1)
    assert "goes against acme/ADR-1; see 'git kb show acme/ADR-1'" in str(report)
    assert marks_in(app) == []


@long
def test_a_reviewer_is_given_it_and_the_stored_review_only_names_it(app, reviewer):
    card = planned(app)
    app.take(card).commit(BAD)
    place = {"path": "src/load.py", "line": 1, "quote": "pickle.loads(body)"}
    reviewer.faults = {"acceptance": [finding(**place, decision="acme/ADR-1")]}
    report = app.json("review", card, code=1)
    assert any(REASON in request.text for request in reviewer.model.requests)
    assert {each["name"] for each in report["decision_conflicts"]} == {"acme/ADR-1"}
    assert marks_in(app) == []


@long
def test_a_score_card_names_the_rule_that_blocked_an_agent(app, model, reviewer):
    app.write({".gitkb/config.yaml": "include: {acme: ../org}\nlearn: {store: project}\n"})
    app.call(setup.install_hooks)
    app.stage(BAD)
    app.run("git", "commit", "-m", "Load", env={"GITKB_SESSION": "one"}, code=1)
    model.play([verdict(0.3)])
    assert "acme/ADR-1" in str(app.call(learning.score, "one"))
    assert app.json("list", "--kind", "report") and marks_in(app) == []
