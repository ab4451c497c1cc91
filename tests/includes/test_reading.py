"""What an included store brings to reads and to agents, and that it cannot be changed here."""

import json

import pytest

from gitkb import Refused
from gitkb.api import context, imports, setup, status
from tests.agents.talk import Talk
from tests.cards.team import Member
from tests.cli.test_start_up import FOR_REMOTES, FOR_WRITES, HEAVY, imported
from tests.includes.company import ACME, GOTCHA, REASON, TITLE, fetch, forbid, publish, settings
from tests.mcp.client import connect

long = pytest.mark.long


def headlines(found):
    return sorted(each.headline for each in found)


def test_its_entries_are_searched_recalled_and_listed_offline(world, app, org):
    org.path.rename(world.root / "away")
    kb = app.api()
    assert headlines(kb.search("cookies")) == [GOTCHA]
    assert headlines(kb.recall("cookies")) == [GOTCHA]
    assert headlines(kb.why("src/load.py").entries) == [TITLE, "Serve from one port"]
    assert [each.store for each in app.api().entries.list()] == ["acme", "acme", "project"]
    assert GOTCHA in app.kb("load", "security").out


def test_plain_names_stay_ours(app):
    kb = app.api()
    theirs = kb.entries.get("acme/ADR-1")
    assert (theirs.alias, theirs.title, theirs.store) == ("acme/ADR-1", TITLE, "acme")
    assert (
        kb.entries.get(theirs.id)
        == kb.entries.get(theirs.short_id)
        == kb.entries.get(" ACME/adr 01")
        == theirs
    )
    assert kb.entries.get("ADR-1").title == "Serve from one port"
    assert headlines(kb.search("ADR-1")) == ["Serve from one port"]
    assert headlines(kb.search("acme/ADR-1")) == [TITLE]


def test_new_records_stay_here_with_numbers_of_their_own(app, org):
    before = org.tip()
    made = app.api().entries.decide("Log little", area="security")
    fetch(app)
    assert (made.alias, made.store, org.tip()) == ("ADR-2", "project", before)


def test_only_accepted_entries_come_along(app, org):
    org.api("one").entries.decide("Propose cookies", area="security")
    org.api().entries.edit(
        org.api().entries.add("fact", "security", "Old cookies").id, zone="archive"
    )
    org.api().records.delete(org.api().entries.add("fact", "security", "Gone cookies").id)
    org.api().workspaces.create("jar", "Cookies")
    org.card("Bake cookies")
    publish(app, acme={"remote": "../org"})
    assert headlines(app.api().search("cookies")) == [GOTCHA, "Indent cookies with tabs"]
    assert app.json("card", "list") == app.json("work", "list") == app.json("session", "list") == []
    assert app.call(status.status)["inbox"] == []
    assert "does not apply here" in app.kb("show", "acme/ADR-3", code=1).err


def test_an_entry_of_another_area_is_explained(app):
    assert "in these areas: security" in app.kb("show", "acme/ADR-2", code=1).err
    assert "there is no entry 'acme/ADR-9'" in app.kb("show", "acme/ADR-9", code=1).err


def test_no_command_changes_an_included_entry(app):
    before = app.tip()
    for command in ("edit X -m Mine", "rm X", "confirm X", "reject X", "promote X", "redact X -y"):
        said = app.kb(*command.replace("X", "acme/ADR-1").split(), code=1).err
        assert "acme/ADR-1 belongs to the included store 'acme', which is read-only" in said
    said = app.kb("decide", "Pickle is fine", "--supersedes", "acme/ADR-1", code=1).err
    assert "cannot be linked or superseded" in said
    assert "does not come along" in app.kb("log", "acme/ADR-1", code=1).err
    with pytest.raises(Refused, match="read-only"):
        app.call(lambda kb: kb.included[0].write([]))
    assert app.tip() == before


def test_our_files_never_make_an_included_entry_stale(app, org):
    app.commit({"src/web.py": "SECURE = True\nSAME_SITE = 'lax'\n"})
    app.api().entries.add("fact", "net", "Ours", files=["src/web.py:1-2"])
    app.commit({"src/web.py": "SECURE = False\n"})
    assert [each.text for each in app.api().entries.stale()] == ["Ours"]
    (theirs,) = app.api().search("bilby")
    assert (theirs.to_json()["stale"], theirs.to_json()["citations"]) == (False, [])


def test_includes_are_not_transitive(world, app, org):
    parent = Member(world, world.repo("parent").path)
    parent.call(setup.init, hooks=False)
    parent.api().entries.add("fact", "security", "Dingo cookies")
    org.commit(settings(parent="../parent"))
    org.trust()
    fetch(org)
    assert headlines(org.api().search("dingo")) == ["Dingo cookies"]
    assert [each.name for each in app.api().sync().included] == ["acme"]
    assert app.api().search("dingo") == []


@long
def test_an_entry_waits_for_its_own_card_to_land(app, org):
    org.configure()
    card = org.card()
    work = org.take(card)
    work.api().entries.add("fact", "security", "Dingo tokens expire")
    work.commit({"a.txt": "a"})
    assert work.verify().passed
    fetch(app)
    assert app.api().search("dingo") == []
    org.api().queue.merge(card)
    fetch(app)
    (found,) = app.api().entries.list(kind="fact")
    assert (found.status, found.card) == ("accepted", None)


@long
def test_a_record_that_both_stores_imported_is_two_records(app, org):
    for clone, decided in ((org, "Dingo is theirs."), (app, "Dingo is ours.")):
        adr = f"# 7. Keep one\n\n## Status\n\nAccepted\n\n## Decision\n\n{decided}\n"
        clone.commit({"docs/adr/0007-keep-one.md": adr})
        clone.call(imports.run, "adr", "docs/adr")
    publish(app, acme="../org")
    ours, theirs = (app.api().entries.get(name) for name in ("ADR-7", "acme/ADR-7"))
    assert theirs.id == f"acme/{ours.id}"
    told = app.call(context.preview, prompt="dingo")["text"]
    assert "Dingo is theirs." in told and "Dingo is ours." in told


@long
def test_a_limit_keeps_the_newest_of_all_stores(app, org):
    app.kb("add", "fact", "net", "Ours is newest", later=60)
    assert [each.text for each in app.api().entries.list(limit=1)] == ["Ours is newest"]
    org.kb("add", "fact", "security", "Theirs is newer", later=120)
    fetch(app)
    assert [each.text for each in app.api().entries.list(limit=1)] == ["Theirs is newer"]


@long
def test_a_weak_match_in_another_store_ranks_below_our_better_ones(app):
    for text in ("Secure cookies flag proxy header", "The proxy header carries secure cookies"):
        app.api().entries.add("fact", "net", text)
    assert app.api().recall("secure cookies proxy header")[-1].text == GOTCHA


@long
def test_an_agent_hears_of_entries_once_and_of_their_changes(app, org):
    talk = Talk(app)
    assert "security" in talk.start()
    assert "decision acme/ADR-1 [enforced]" in talk.touch("src/web.py")
    assert talk.prompt("unpickle quokkas") == ""
    forbid(org, "Never eval", r"eval\(", "--supersedes", "ADR-1")
    fetch(app)
    news = talk.prompt()
    assert "decision acme/ADR-1 no longer applies here." in news
    assert "decision acme/ADR-3 [enforced]" in news
    assert talk.prompt() == ""
    app.write(settings())
    assert "decision acme/ADR-3 no longer applies here." in talk.prompt()


@long
def test_what_an_agent_has_looked_up_is_not_told_again(app):
    talk = Talk(app)
    talk.start()
    talk.kb("show", "acme/ADR-1")
    assert talk.prompt("unpickle quokkas") == ""


@long
def test_a_cards_brief_has_the_rules_that_cover_its_files(app):
    card = app.card("Load it", "--files", "src/**")
    assert f"decision acme/ADR-1: {TITLE}" in app.kb("lease", "take", card).out


@long
def test_the_mcp_tools_read_it_and_cannot_change_it(app):
    with connect(app, GITKB_SESSION="one") as kb:
        assert GOTCHA in kb.call("kb_search", query="cookies")
        assert REASON in kb.call("kb_show", id="acme/ADR-1")
        assert "acme/ADR-1" in kb.call("kb_why", path="src/web.py")
        assert "acme/ADR-1" in kb.call("kb_load", area="security")
        assert "read-only" in kb.call("kb_confirm", id="acme/ADR-1", fails=True)


@long
def test_the_web_shell_shows_it_without_forms(app, routes):
    web, entry = routes(app), app.api().entries.get("acme/ADR-1")
    for page in ("/decisions", "/entries", "/search?q=quokkas", "/records/area:security"):
        assert f'href="/records/{entry.id}"' in web.http.get(page).text, page
    theirs, ours = (web.http.get(f"/records/{name}").text for name in (entry.id, "ADR-1"))
    assert REASON in theirs and "Included from acme, read-only" in theirs
    assert "entries/edit" in ours and "entries/edit" not in theirs
    given = {"entry": entry.id, "seen": web.seen(entry.id)}
    for route, more in (("edit", {"text": "Mine"}), ("confirm", {}), ("retire", {})):
        assert "read-only" in json.dumps(web.post(f"entries/{route}", 409, **given, **more))


@long
def test_broken_settings_leave_our_own_records_readable(app):
    app.write({".gitkb/config.yaml": "include: [\n"})
    listed = app.kb("list")
    assert "Serve from one port" in listed.out
    assert "included stores were left out" in listed.err


@long
def test_each_worktree_goes_by_its_own_settings(app):
    app.git("worktree", "add", "-q", "../other")
    other = app.at("../other")
    other.write(settings(acme=ACME | {"areas": ["style"]}))
    assert headlines(other.api().search("cookies")) == ["Indent cookies with tabs"]
    assert headlines(app.api().search("cookies")) == [GOTCHA]


@long
def test_an_idle_hook_loads_nothing_heavy_for_includes(app):
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "go", "session_id": "one"})
    names = imported(app, "agent", "hook", "claude", stdin=event)
    assert "gitkb.includes.store" in names
    assert names & {*HEAVY, *FOR_REMOTES, *FOR_WRITES, "subprocess"} == set()


@long
def test_a_misspelt_word_is_found_in_both_stores_or_in_theirs_alone(app):
    assert headlines(app.api().search("cokies")) == [GOTCHA]
    app.fact("Our cookies")
    assert headlines(app.api().search("cokies")) == [GOTCHA, "Our cookies"]


@long
@pytest.mark.parametrize("command", ["list", "search cookies", "status", "hooks run pre-commit"])
def test_a_read_loads_nothing_heavy_for_includes_and_nothing_at_all_without(app, repo, command):
    repo.commit({".gitkb/config.yaml": "verify: none\n"})
    for clone in (app, repo):
        clone.stage({"src/new.py": "NEW = 1\n"})
    including, plain = (imported(clone, *command.split()) for clone in (app, repo))
    assert "gitkb.includes.store" in including
    assert (including - plain) & {*HEAVY, *FOR_REMOTES, *FOR_WRITES} == set()
    assert [name for name in plain if name.startswith("gitkb.includes")] == []
