"""Context that is easily lost, repeated or misattributed."""

from gitkb.api import sessions
from tests.agents.talk import Talk, with_workspace


def test_it_hears_when_its_own_writes_are_taken_back(repo):
    with_workspace(repo).api().workspaces.edit(active="first")
    talk = Talk(repo)
    talk.start()
    talk.kb("work", "state", "--active", "mine", "--next", "mine too")
    talk.kb("decide", "Use a pool")
    fact = talk.kb("add", "fact", "unlinked", "A guess", "--json").json["id"]
    repo.api().workspaces.edit(active="first", next="")
    repo.api().proposals.reject("ADR-1")
    repo.api().records.delete(fact)
    told = talk.prompt()
    for part in ("active: first", "next: (cleared)", "ADR-1 [rejected]", "was deleted: A guess"):
        assert part in told
    assert talk.prompt() == ""


def test_an_override_is_told_once_and_to_its_own_session(repo):
    repo.api().workspaces.create("net", "Net")
    talk, child = Talk(repo), {"agent_id": "a1"}
    talk.start()
    repo.call(sessions.set_status, "s1", {"status": "working"})
    assert "status to working" in talk.prompt()
    assert "status to" not in talk.send("SubagentStart", **child)
    repo.call(sessions.set_bound, "s1", "net", True)
    repo.call(sessions.set_status, "a1", {"status": "blocked", "reason": "hold on"})
    assert "status to" not in talk.prompt()
    assert "hold on" in talk.send("PostToolUse", **child)
    talk.kb("session", "status", "blocked", "-m", "stuck")
    repo.call(sessions.set_status, "s1", {"status": "working"})
    assert "status to working" in talk.prompt()
    talk.end()
    assert [each.status for each in repo.call(sessions.list_sessions)] == ["done", "done"]


def test_a_folder_that_is_behind_is_no_hand_edit_and_an_edit_is_told_once(a, b):
    with_workspace(a).api().documents.write("plan", "old line\n")
    folder = a.at(a.api().documents.sync().folder)
    a.api().sync()
    b.git("pull", "-q")
    b.api().documents.write("plan", "new line\n", workspace="net")
    b.api().sync()
    a.git("pull", "-q")
    talk = Talk(a)
    assert "by hand" not in talk.start()
    folder.write({"notes.md": "by a person\n", "mine.md": "by the agent\n"})
    told = talk.touch(folder.path / "mine.md", "Write")
    assert "by a person" in told and "by the agent" not in told
    a.api().documents.sync()
    assert talk.prompt() == ""


def test_files_count_in_every_worktree_of_the_project_and_in_no_other(repo, world):
    repo.commit({"web/a.js": "a\n", "db/b.sql": "b\n"})
    repo.api().entries.add("gotcha", "web", "The bundler chokes", files=["web/**"])
    repo.kb("add", "gotcha", "db", "Locks time out", "--files", "db/**", "--personal")
    for folder in ("../beside", "nested/inside"):
        repo.git("worktree", "add", "-q", "--detach", folder)
    talk = Talk(repo)
    talk.start()
    assert talk.touch(world.repo("other").path / "web/a.js") == ""
    assert "bundler" in talk.touch(repo.path.parent / "beside/web/a.js")
    assert "[personal] (db" in talk.touch(repo.path / "nested/inside/db/b.sql")


def test_rules_that_did_not_fit_come_later_and_what_never_fits_is_named_once(repo):
    with_workspace(repo).git("config", "kb.context.tokens", "300")
    for word in ("first", "second"):
        repo.api().entries.add("gotcha", "db", f"{word} " * 80, files=["db/**"])
    talk = Talk(repo)
    talk.start()
    told = talk.touch("db/a.sql") + talk.prompt()
    assert "first first" in told and "second second" in told
    repo.api().workspaces.edit(active="long " * 250)
    assert "1 more item did not fit (git kb show net)" in talk.prompt()
    assert talk.prompt() == ""


def test_what_a_card_of_another_workspace_decided_is_news_when_it_lands(repo):
    repo.commit({"a.txt": "a\n"})
    card = repo.card("Someone else's work")
    repo.kb("decide", "Any client", "--area", "net")
    work = repo.at(repo.json("lease", "take", card)["worktree"])
    work.kb("decide", "Shared client", "--supersedes", "ADR-1")
    talk = Talk(with_workspace(repo))
    assert "Any client" in talk.start()
    repo.kb("card", "done", card)
    told = talk.prompt()
    assert "Shared client" in told and "ADR-1 [superseded]" in told and "Someone" not in told


def test_a_session_stays_its_projects_when_its_shell_strays(repo):
    repo.commit({"vendor/README": "a\n"})
    repo.kb("add", "gotcha", "deps", "It is patched", "--files", "vendor/**")
    repo.git("init", "-q", "vendor/lib")
    talk = Talk(with_workspace(repo), CLAUDE_PROJECT_DIR=str(repo.path))
    talk.start()
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.c"}}
    assert "patched" in talk.send("PostToolUse", cwd=str(repo.path / "vendor/lib"), **read)
    talk.send("SessionEnd", cwd=str(repo.path / "since-removed"))
    assert repo.json("session", "list")[0]["status"] == "done"
