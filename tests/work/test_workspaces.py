import pytest

from gitkb.api import documents, edits, workspaces
from gitkb.errors import BadInput, NotFound, Refused


@pytest.fixture
def app(repo):
    fields = {"name": "The app", "areas": ["net", "db"], "jira": "APP-1"}
    repo.call(workspaces.create_from, "app", fields)
    repo.call(workspaces.start, "app")
    return repo


def test_a_workspace_has_every_field(repo):
    flags = ("--areas", "net,db", "--jira", "APP-1", "--repos", "r,s")
    repo.kb("work", "create", "app", "The app", *flags)
    repo.call(workspaces.start, "app")
    shown = repo.json(
        "work", "edit", "--objective", "Ship it", "--wiki", "https://wiki.example/app"
    )
    assert (shown["id"], shown["name"], shown["objective"], shown["areas"]) == (
        "app",
        "The app",
        "Ship it",
        ["net", "db"],
    )
    assert shown["links"] == {
        "jira": "APP-1",
        "wiki": "https://wiki.example/app",
        "repos": ["r", "s"],
    }
    assert shown["state"] == dict.fromkeys(["phase", "active", "blocked", "next"])
    assert shown["created"] <= shown["updated"]


def test_state_changes_only_the_fields_given_and_can_be_cleared(app):
    app.call(workspaces.edit, phase="build", active="api", blocked="review", next="ui")
    state = app.json("work", "state", "--active", "db", "--blocked", "", "--unset", "next")["state"]
    assert state == {"phase": "build", "active": "db", "blocked": None, "next": None}
    assert app.json("work", "state")["state"] == state
    assert "phase: build; active: db" in app.kb("work", "list").out


def test_start_prints_what_is_needed_to_carry_on(app):
    app.call(workspaces.edit, phase="build", handoff="old note")
    app.kb("work", "handoff", "-", stdin="Pick up at the API")
    app.call(documents.write, "plans/v1.md", "---\ndescription: The plan\n---\n")
    app.call(workspaces.write_journal, "Did a thing")
    shown = app.kb("work", "start", "app").out
    for expected in (
        "build",
        "net, db",
        "APP-1",
        "plans/v1.md",
        "The plan",
        "Did a thing",
        "Pick up",
    ):
        assert expected in shown
    assert "old note" not in shown and app.kb("work", "handoff").out == "Pick up at the API\n"
    assert app.json("work", "handoff", "--clear")["handoff"] is None


def test_the_journal_shows_five_by_default_in_order(app):
    for number in range(7):
        app.call(workspaces.write_journal, f"entry {number}")

    def shown(*count):
        return [entry["text"][-1] for entry in app.json("work", "journal", "--show", *count)]

    assert (shown(), shown("2")) == (list("23456"), list("56"))
    assert len(app.call(workspaces.journal, limit=99)) == 7
    app.kb("work", "journal", "--show", "many", code=2)
    app.refusal(workspaces.write_journal, "  ", error=BadInput)


def test_areas_are_linked_and_unlinked(app):
    app.kb("work", "link", "not-yet")
    assert app.json("work", "unlink", "net")["areas"] == ["db", "not-yet"]


def test_the_active_workspace_is_per_worktree(app):
    app.git("worktree", "add", "-q", "../second")
    second = app.at("../second")
    with pytest.raises(NotFound) as refusal:
        second.call(workspaces.write_journal, "x")
    assert "git kb work start ID" in refusal.value.hint
    second.call(workspaces.create, "ops", "Ops")
    second.call(workspaces.start, "ops")
    assert [clone.call(workspaces.get).id for clone in (app, second)] == ["app", "ops"]
    assert app.json("work", "journal", "x", "-w", "ops")["workspace"] == "ops"
    app.kb("work", "stop")
    assert app.json("status")["workspace"] is None


def test_unknown_duplicate_and_malformed_ids_say_what_to_do(app):
    unknown = app.kb("work", "start", "apps", code=1).err
    assert "did you mean 'app'" in unknown and "git kb work list" in unknown
    with pytest.raises(Refused, match="already exists"):
        app.call(workspaces.create, "APP", "Again")
    with pytest.raises(BadInput) as refusal:
        app.call(workspaces.create, "../My App", "Name")
    assert "'my-app'" in refusal.value.hint


def test_archiving_hides_and_can_be_reversed(app):
    app.call(workspaces.write_journal, "kept")
    app.call(workspaces.set_archived, "app", True)
    assert app.call(workspaces.list_workspaces) == []
    assert app.json("work", "list", "--all")[0]["archived"]
    assert "unarchive" in app.kb("work", "start", "app", code=1).err
    with pytest.raises(Refused, match="is archived"):
        app.call(workspaces.write_journal, "x", workspace="app")
    app.kb("work", "unarchive", "app")
    assert app.call(workspaces.start, "app").to_json()["journal"][0]["text"] == "kept"


def test_a_deleted_slug_starts_afresh(app):
    app.call(edits.delete, "app")
    again = app.call(workspaces.create, "app", "New", areas=["x"]).to_json()
    assert (again["areas"], again["links"]["jira"]) == (["x"], None)


def test_a_folder_is_meant_from_the_folder_that_was_opened(repo):
    repo.write({"src/api/a.py": ""})
    made = repo.at("src").call(workspaces.create_from, "api", {"name": "API", "folders": ["api"]})
    assert made.to_json()["folders"] == ["src/api"]
