"""show, edit, rm, log, undo and conflicts."""

import pytest

from gitkb.api import edits, proposals, records, status
from gitkb.api.log import log as log_of
from gitkb.api.sync import sync_for_user
from gitkb.knowledge import entries
from tests.world import aws_key


def sync(*clones):
    for clone in clones:
        clone.call(sync_for_user)


def test_edit_changes_only_what_is_given(repo):
    fact = repo.fact("text", "--tags", "a,b", "--source", "wiki")
    edited = repo.json("edit", fact[:6], "--tags", "b,c", "--unset", "source")
    assert (edited["text"], edited["tags"], edited["source"]) == ("text", ["b", "c"], None)
    tip = repo.tip()
    assert "Unchanged" in repo.kb("edit", fact, "--tags", "b,c").out and repo.tip() == tip
    assert "no field 'risk'" in repo.kb("edit", fact, "--risk", "low", code=2).err
    assert "needs its text" in repo.kb("edit", fact, "--unset", "text", code=2).err


def test_the_editor_is_used_and_refused_text_is_kept(repo):
    fact = repo.fact("before")
    repo.kb("edit", fact, env={"GIT_EDITOR": "sed -i s/before/after/"})
    assert repo.texts() == ["after"]
    refused = repo.kb("edit", fact, env={"GIT_EDITOR": f"sed -i s/after/{aws_key()}/"}, code=1)
    with open(refused.err.split("kept in ")[1].strip()) as draft:
        assert aws_key() in draft.read()
    assert "-m TEXT" in repo.kb("edit", fact, code=2).err


def test_a_write_made_while_the_editor_is_open_is_not_overwritten_silently(repo):
    fact = repo.fact("before")
    repo.kb("edit", fact, env={"GIT_EDITOR": f"gitkb edit {fact} -m meanwhile && echo slow >"})
    (conflict,) = repo.call(records.conflicts)
    assert (conflict["value"], conflict["losers"][0]["value"]) == ("slow", "meanwhile")


def test_log_says_who_changed_what_and_when(repo):
    fact = repo.fact("one")
    repo.fact("unrelated")
    repo.api("agent-1").entries.edit(fact, text="two")
    repo.call(edits.delete, fact)
    log = repo.call(log_of, fact)
    assert [(e["action"], e["session"]) for e in log] == [
        ("delete", None),
        ("edit", "agent-1"),
        ("create", None),
    ]
    assert log[1]["set"] == {"text": "two"} and log[1]["author"] == "Clone SOLO <solo@example.com>"
    assert len(repo.api().records.log()) == 4 and repo.json("log", "-n", "1") == log[:1]
    assert repo.call(edits.restore, fact).text == "two"


def test_show_at_an_event_a_commit_or_a_date(repo):
    old = repo.store(skew=-10 * 86400)
    fact = repo.fact("one")
    first = repo.tip()
    repo.api().entries.edit(fact, text="two")
    second = repo.call(log_of, fact)[0]["id"]
    repo.call(edits.delete, fact)
    assert repo.json("show", fact, "--at", first)["text"] == "one"
    assert repo.json("show", fact, "--at", second[:8])["text"] == "two"
    assert repo.json("show", fact, "--at", "refs/kb/main~1")["deleted"] is False
    assert "did not exist" in repo.kb("show", fact, "--at", "2001-01-01", code=1).err
    assert (
        "not an event, a commit or a date" in repo.kb("show", fact, "--at", "whenever", code=2).err
    )

    aged = entries.add(old, "fact", {"area": "net", "text": "then"}).id
    repo.api().entries.edit(aged, text="now")
    assert repo.json("show", aged, "--at", "3 days ago")["text"] == "then"


def test_undo_walks_back_through_my_writes_with_new_events(repo):
    fact = repo.api().entries.add("fact", "net", "one", tags=["a"]).id
    repo.kb("edit", fact, "-m", "two", "--tags", "b", "--source", "s")
    repo.call(edits.delete, fact)
    repo.api("agent-1").entries.add("fact", "net", "the agent's")
    repo.call(edits.undo)
    assert repo.call(records.get, fact).to_json()["text"] == "two"
    (reverted,) = repo.call(edits.undo)
    assert (reverted.text, reverted.tags, reverted.source) == ("one", ("a",), None)
    repo.call(edits.undo)
    assert repo.texts() == ["the agent's"] and len(repo.call(log_of, fact)) == 6
    assert "no write to undo" in repo.refusal(edits.undo)


def test_undo_spares_other_peoples_later_edits(a, b):
    fact = a.fact("one")
    a.api().entries.edit(fact, text="two")
    sync(a, b)
    b.api().entries.edit(fact, source="theirs")
    sync(b, a)
    (reverted,) = a.json("undo")
    assert (reverted["text"], reverted["source"]) == ("one", "theirs")
    assert "has changed since" in a.refusal(edits.undo)


@pytest.mark.parametrize("take", [False, True])
def test_a_conflict_is_shown_on_both_sides_and_settled_once(a, b, take):
    fact = a.fact("base")
    sync(a, b)
    a.api().entries.edit(fact, text="from a", source="only a")
    b.api().entries.edit(fact, text="from b", tags=["only-b"])
    sync(a)
    assert "changed on both sides" in b.kb("sync").err
    sync(a)
    (conflict,) = a.call(records.conflicts)
    (loser,) = conflict["losers"]
    assert b.call(records.conflicts) == a.call(status.status)["conflicts"] == [conflict]
    assert {conflict["value"], loser["value"]} == {"from a", "from b"}
    assert "from a" in a.kb("conflicts").out and "from b" in a.kb("conflicts").out
    a.kb("conflicts", "resolve", fact, *["--take", loser["event"][:8]] * take)
    sync(a, b)
    settled = b.call(records.get, fact).to_json()
    assert settled["text"] == (loser if take else conflict)["value"]
    assert (settled["source"], settled["tags"], b.call(records.conflicts)) == (
        "only a",
        ["only-b"],
        [],
    )


@pytest.mark.parametrize("take", [False, True])
def test_an_edit_that_met_a_deletion_can_be_rescued(a, b, take):
    fact = a.fact("base")
    sync(a, b)
    a.call(edits.delete, fact)
    b.api().entries.edit(fact, text="worth keeping")
    sync(a, b)
    (conflict,) = b.call(records.conflicts)
    b.kb("conflicts", "resolve", fact, *["--take", conflict["losers"][0]["event"]] * take)
    assert b.texts() == ["worth keeping"] * take and b.call(records.conflicts) == []


def test_an_agent_proposes_and_no_command_gets_round_that(repo):
    proposed = repo.api("agent-1").entries.decide("Mine")
    accepted = repo.api().entries.decide("Theirs").id
    card = repo.card("Scoped", "--files", "src/**", "--risk", "high")
    assert proposed.status == "proposed"
    for command in (
        ["accept", proposed.id],
        ["edit", proposed.id, "--status", "accepted"],
        ["edit", proposed.id, "--unset", "status"],
        ["edit", accepted, "--files", "nothing/**"],
        ["rm", accepted],
        ["edit", card, "--unset", "files"],
        ["edit", card, "--risk", "low"],
        ["edit", card, "--status", "complete"],
        ["trust", "--yes"],
    ):
        assert "only a person" in repo.as_agent(*command, code=1).err
    repo.api("agent-1").entries.edit(proposed.id, text="better reasons")
    repo.call(proposals.accept, proposed.id)
    repo.refusal(edits.undo, session="agent-1")
    repo.kb("rm", accepted, env={"CLAUDE_CODE_CHILD_SESSION": "1"}, code=1)


def test_areas_exist_from_first_use_and_can_be_described(repo):
    repo.fact("x")
    assert [(area["id"], area["entries"]) for area in repo.json("area", "list")] == [("net", 1)]
    assert repo.call(records.get, "net").to_json()["kind"] == "area"
    repo.kb("area", "edit", "net", "--summary", "Networking", "--owner", "ops")
    assert repo.json("area", "show", "net")["summary"] == "Networking"
    repo.refusal(edits.delete, "net")


@pytest.mark.parametrize("stale", [["edit", "--title", "Skip review", "--files", "**"], ["rm"]])
def test_accepting_covers_what_was_seen_and_not_an_agents_crossing_edit(a, b, stale):
    decision = a.api("agent-1").entries.decide("Use tabs", files=["src/**"]).id
    sync(a, b)
    b.call(proposals.accept, decision)
    a.fact("so that the agent's clock is ahead")
    a.as_agent(stale[0], decision, *stale[1:])
    sync(a, b)
    shown = b.call(records.get, decision).to_json()
    assert (shown["status"], shown["title"], shown["files"]) == ("accepted", "Use tabs", ["src/**"])
    assert ("Skip review" in b.kb("conflicts").out) == (stale[0] == "edit")


def test_an_agent_may_narrow_a_scope_but_not_widen_it_by_negation_or_import(repo):
    card = repo.card(
        "Scoped", "--files", "src/**", "--files", "!src/auth/**", "--exclude", "*.lock"
    )
    for flags in (
        ["--files", "src/**"],
        ["--files", "!src/auth/**", "--files", "src/**"],
        ["--exclude", "*.lock", "--exclude", "!a.lock"],
    ):
        repo.as_agent("edit", card, *flags, code=1)
    repo.as_agent(
        "edit", card, "--files", "src/**", "--files", "!src/auth/**", "--files", "!src/db/**"
    )
    assert "itself" in repo.kb("edit", card, "--needs", card, code=2).err
    line = '{"kind":"card","id":"c","title":"T"%s}'
    repo.kb("import", "jsonl", "-", stdin=line % ',"risk":"critical"')
    assert "only a person" in repo.as_agent("import", "jsonl", "-", stdin=line % "", code=1).err


def test_undo_leaves_a_workspace_that_a_colleague_also_created(a, b):
    for clone in (a, b):
        clone.api().workspaces.create("same", "Same")
    sync(a, b, a)
    assert "Clone B" in a.refusal(edits.undo)
