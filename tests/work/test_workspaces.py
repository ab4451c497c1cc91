import pytest


@pytest.fixture
def app(repo):
    repo.kb(
        "work", "create", "app", "The app", "--areas", "net,db", "--jira", "APP-1", "--repos", "r,s"
    )
    repo.kb("work", "start", "app")
    return repo


def test_a_workspace_has_every_field(app):
    shown = app.json("work", "edit", "--objective", "Ship it", "--wiki", "https://wiki.example/app")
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
    app.kb(
        "work",
        "state",
        "--phase",
        "build",
        "--active",
        "api",
        "--blocked",
        "review",
        "--next",
        "ui",
    )
    state = app.json("work", "state", "--active", "db", "--blocked", "", "--unset", "next")["state"]
    assert state == {"phase": "build", "active": "db", "blocked": None, "next": None}
    assert app.json("work", "state")["state"] == state
    assert "phase: build; active: db" in app.kb("work", "list").out


def test_start_prints_what_is_needed_to_carry_on(app):
    app.kb("work", "state", "--phase", "build")
    app.kb("work", "handoff", "old note")
    app.kb("work", "handoff", "-", stdin="Pick up at the API")
    app.kb("doc", "write", "plans/v1.md", "-m", "---\ndescription: The plan\n---\n")
    app.kb("work", "journal", "Did a thing")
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
        app.kb("work", "journal", f"entry {number}")

    def shown(*count):
        return [entry["text"][-1] for entry in app.json("work", "journal", "--show", *count)]

    assert (shown(), shown("2"), len(shown("99"))) == (list("23456"), list("56"), 7)
    app.kb("work", "journal", "--show", "many", code=2)
    app.kb("work", "journal", "  ", code=2)


def test_areas_are_linked_and_unlinked(app):
    app.kb("work", "link", "not-yet")
    assert app.json("work", "unlink", "net")["areas"] == ["db", "not-yet"]


def test_the_active_workspace_is_per_worktree(app):
    app.git("worktree", "add", "-q", "../second")
    second = app.at("../second")
    assert "git kb work start ID" in second.kb("work", "journal", "x", code=1).err
    second.kb("work", "create", "ops", "Ops")
    second.kb("work", "start", "ops")
    assert [clone.json("work", "show")["id"] for clone in (app, second)] == ["app", "ops"]
    assert app.json("work", "journal", "x", "-w", "ops")["workspace"] == "ops"
    app.kb("work", "stop")
    assert app.json("status")["workspace"] is None


def test_unknown_duplicate_and_malformed_ids_say_what_to_do(app):
    unknown = app.kb("work", "start", "apps", code=1).err
    assert "did you mean 'app'" in unknown and "git kb work list" in unknown
    assert "already exists" in app.kb("work", "create", "APP", "Again", code=1).err
    assert "'my-app'" in app.kb("work", "create", "../My App", "Name", code=2).err


def test_archiving_hides_and_can_be_reversed(app):
    app.kb("work", "journal", "kept")
    app.kb("work", "archive", "app")
    assert app.json("work", "list") == [] and app.json("work", "list", "--all")[0]["archived"]
    assert "unarchive" in app.kb("work", "start", "app", code=1).err
    app.kb("work", "journal", "x", "-w", "app", code=1)
    app.kb("work", "unarchive", "app")
    assert app.json("work", "start", "app")["journal"][0]["text"] == "kept"


def test_a_deleted_slug_starts_afresh(app):
    app.kb("rm", "app")
    again = app.json("work", "create", "app", "New", "--areas", "x")
    assert (again["areas"], again["links"]["jira"]) == (["x"], None)
