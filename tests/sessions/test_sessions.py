from gitkb.api import documents, sessions, status, workspaces
from tests.agents.talk import Talk


def test_statuses_reasons_and_the_order_of_attention(repo):
    card = repo.card()
    assert "needs a reason" in repo.as_agent("session", "status", "blocked", code=2).err
    repo.as_agent("session", "status", "working", "--card", card[:6], session="Busy")
    repo.call(sessions.set_status, None, {"status": "review", "reason": "look"}, session="calm")
    repo.as_agent("session", "status", "blocked", "-m", "now", "--urgency", "high", session="loud")
    tip = repo.tip()
    repo.call(sessions.set_status, None, {"status": "working"}, session="Busy")
    assert repo.tip() == tip
    listed = repo.call(sessions.list_sessions)
    assert [each.id for each in listed] == ["loud", "calm", "Busy"]
    assert listed[2].card == card and repo.api().leases.list() == []
    assert [each["id"] for each in repo.call(status.status)["sessions"]] == ["loud", "calm"]
    for words in (("session", "status", "loud", "done"), ("rm", "loud")):
        assert "only a person" in repo.as_agent(*words, session="calm", code=1).err
    done = repo.json("session", "status", "lo", "done")
    assert (done["reason"], done["overridden_by"]) == (None, "Clone SOLO <solo@example.com>")
    assert "no session" in repo.kb("session", "status", "nobody", "done", code=1).err


def test_the_tree_is_bounded_even_round_a_cycle():
    chain = [{"id": str(n), "parent": str(n - 1)} for n in range(5000)]
    loop = [{"id": "a", "parent": "b"}, {"id": "b", "parent": "a"}]
    first, second = sessions.tree([*loop, *chain], 2)
    assert (first["id"], first["children"][0]["hidden"]) == ("0", 4998)
    assert (second["id"], second["children"][0]["id"]) == ("a", "b")


def test_every_source_of_membership(repo):
    repo.write({"src/deep/a": "", "docs/deep/a": ""})
    repo.kb("work", "create", "tree", "Tree", "--folder", "src")
    repo.kb("work", "create", "flat", "Flat", "--flat-folder", "docs")
    for slug in ("bound", "launch", "card", "active", "none"):
        repo.call(workspaces.create, slug, slug)

    def belongs(folder="."):
        return {each.id for each in repo.at(folder).call(workspaces.list_workspaces, session="s1")}

    assert belongs() == belongs("docs/deep") == set()
    assert (belongs("src/deep"), belongs("docs")) == ({"tree"}, {"flat"})
    repo.call(sessions.set_bound, "s1", "bound", True)
    repo.call(workspaces.write_journal, "no workspace named", session="s1")
    repo.api("s1").leases.take(repo.card("Do", "-w", "card"))
    repo.call(workspaces.start, "active")
    launched = repo.json("work", "list", env={"GITKB_SESSION": "s1", "GITKB_WORKSPACE": "launch"})
    assert {each["id"] for each in launched} == {"bound", "launch", "card", "active"}
    said = repo.as_agent("work", "journal", "which?", session="s1", code=2).err
    assert "bound, card, active" in said and "-w" in said
    repo.call(workspaces.write_journal, "this", workspace="card", session="s1")
    repo.kb("session", "unbind", "s1", "bound")
    repo.call(workspaces.set_archived, "card", True)
    assert belongs() == {"active"}


def test_a_session_reaches_no_other_workspace_through_any_command(repo):
    repo.kb("work", "create", "theirs", "Theirs", "-m", "hush objective", "--folder", "secret")
    repo.call(workspaces.edit, "theirs", phase="hush phase")
    journal = repo.call(workspaces.write_journal, "hush journal", workspace="theirs").id
    document = repo.call(documents.write, "plan", "hush document", workspace="theirs").id
    repo.call(workspaces.create, "mine", "Mine")
    card = repo.card("Mine", "-w", "mine")
    repo.write({"secret/a": "", "in.jsonl": '{"kind":"journal","workspace":"theirs","text":"x"}'})
    talk = Talk(repo, GITKB_WORKSPACE="mine")
    assert "hush" not in talk.start() + talk.prompt("hush journal document")
    talk.kb("work", "journal", "hushed, but mine")
    tip, theirs = repo.tip(), ("-w", "theirs")
    for words in (
        *(("work", "show", "theirs"), ("work", "start", "theirs"), ("work", "archive", "theirs")),
        *(("work", "state", *theirs, "--next", "x"), ("work", "journal", *theirs, "x")),
        *(("doc", "show", *theirs, "plan"), ("doc", "sync", *theirs), ("context", *theirs)),
        *(("show", journal), ("log", document), ("rm", journal), ("edit", document, "-m", "x")),
        *(("session", "bind", "s1", "theirs"), ("work", "create", "theirs", "Again")),
        *(("card", "edit", card, *theirs), ("import", "jsonl", "in.jsonl")),
    ):
        assert "hush" not in talk.kb(*words, code=1).all
    assert repo.tip() == tip
    for words in (
        *(("search", "hush"), ("list", "--kind", "journal,document,workspace"), ("log",)),
        *(("work", "list", "--all"), ("status",), ("context", "--prompt", "hush")),
    ):
        assert "hush " not in talk.kb(*words, "--json").out
    for style, place in (("jsonl", "out/all.jsonl"), ("markdown", "out/pages")):
        repo.write({"out/keep": ""})
        talk.kb("export", style, place)
    exported = "".join(p.read_text() for p in (repo.path / "out").rglob("*") if p.is_file())
    assert "hushed, but mine" in exported and "hush " not in exported
    assert "hushed, but mine" in talk.kb("search", "hushed").out
    sly = {"GITKB_SESSION": "s1", "GITKB_WORKSPACE": "theirs"}
    repo.at("secret").kb("work", "show", "theirs", env=sly, code=1)
    repo.write({".gitkb/config.yaml": "sessions:\n  self_bind: true\n"})
    talk.kb("session", "bind", "s1", "theirs")
    assert "hush journal" in talk.kb("search", "hush").out


def test_a_session_belongs_to_what_it_makes_and_personal_names_stay_home(repo):
    repo.call(workspaces.create, "fresh", "Fresh", session="agent-1")
    repo.call(workspaces.write_journal, "mine", session="agent-1")
    repo.kb("work", "create", "diary", "Diary", "--personal")
    repo.call(sessions.set_bound, "agent-1", "diary", True)
    Talk(repo, "agent-1").start()
    assert [each["workspaces"] for each in repo.json("session", "list")] == [["diary", "fresh"]]
    assert repo.git("grep", "diary", "refs/kb/main", code=1) == ""


def test_personas_give_prompts_and_change_no_routing(repo):
    before = repo.json("lens", "route", "a.py")
    repo.git("config", "kb.persona", "Product Manager")
    assert "Which cards should we pull next" in repo.kb("status").out
    assert repo.json("lens", "route", "a.py") == before
    repo.git("config", "kb.persona", "sre")
    assert "not a persona" in repo.kb("status").err
    repo.write({".gitkb/config.yaml": "personas:\n  sre: [What is paging?]\n"})
    assert repo.call(status.status)["persona"] == {"name": "sre", "prompts": ["What is paging?"]}
