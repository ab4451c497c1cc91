"""Which store a record goes to."""

import pytest

from gitkb.api import edits, setup, workspaces
from gitkb.errors import Failed
from gitkb.git import Repo


def test_personal_records_are_labelled_and_never_published(world, a):
    note = a.fact("my own note", "--personal")
    a.api().entries.edit(note, text="my own note, edited")
    a.fact("the team's")
    a.git("push", "--mirror")
    assert {e.text: e.store for e in a.api().entries.list()} == {
        "the team's": "project",
        "my own note, edited": "personal",
    }
    assert "[personal]" in a.kb("list").out
    for repo in (a, world.remote):
        assert "my own" not in repo.git("cat-file", "--batch-all-objects", "--batch")
    a.kb("init", "--personal", "--remote", world.remote.path, code=1)
    a.kb("sync", "--personal", "--to", world.remote.path, code=1)


def test_personal_records_belong_to_their_project_unless_global(world, a, b, repo):
    a.fact("this project", "--personal")
    a.fact("everywhere", "--global")
    repo.fact("the other project", "--personal")
    repo.git("remote", "add", "origin", world.root / "new.git")
    assert a.texts() == b.texts() == ["everywhere", "this project"]
    assert repo.texts() == ["everywhere", "the other project"]
    assert world.here.texts() == ["everywhere"]
    assert "this project" not in repo.kb("log", "--personal").out


def test_one_personal_slug_in_two_projects_is_two_workspaces(a, repo):
    for clone in (a, repo):
        clone.kb("work", "create", "notes", clone.path.name, "--personal")
        clone.call(workspaces.start, "notes")
        clone.api().workspaces.write_journal(f"in {clone.path.name}")
    assert [entry["text"] for entry in a.json("work", "journal", "--show")] == ["in a"]
    assert repo.json("work", "show")["name"] == "solo" and a.event_paths() == []


def test_a_personal_write_never_falls_into_the_projects_workspace(repo):
    repo.api().workspaces.create("team", "Team")
    repo.call(workspaces.start, "team")
    repo.kb("work", "journal", "private thought", "--personal", code=1)


def test_the_personal_store_works_outside_any_repository_and_syncs_on_its_own(world):
    here, backup = world.here, world.repo("backup.git", "--bare")
    assert "--personal" in here.kb("add", "fact", "net", "x", code=3).err
    here.kb("--personal", "work", "create", "life", "Life")
    here.kb("work", "start", "life")
    here.kb("work", "journal", "entry")
    here.kb("doc", "write", "plan", "text")
    here.kb("doc", "sync")
    here.kb("init", "--personal", "--remote", backup.path)
    assert here.json("sync", "--personal")["published"] == 3
    assert backup.json("work", "show", "life")["journal"][0]["text"] == "entry"


def test_new_records_follow_the_order_of_stores_and_edits_follow_the_record(world, repo):
    own = repo.fact("own")
    repo.git("config", "kb.dir", "../configured")
    assert "git kb init" in repo.kb("add", "fact", "net", "x", code=1).err
    repo.call(setup.init)
    repo.fact("configured")
    env = {"GITKB_DIR": str(world.root / "from-env")}
    repo.kb("init", env=env)
    repo.kb("add", "fact", "net", "environment", env=env)
    repo.kb("add", "fact", "net", "personal", "--personal", env=env)
    repo.kb("edit", own, "-m", "own, edited", env=env)
    assert world.here.at("configured").texts() == ["configured"]
    assert world.here.at("from-env").texts() == ["environment"]
    assert len(repo.event_paths()) == 2


def test_undo_takes_back_the_last_write_whichever_store_has_it(repo):
    repo.fact("team")
    repo.fact("mine", "--personal")
    repo.call(edits.undo)
    assert repo.texts() == ["team"]


def test_the_personal_store_refuses_a_projects_repository_however_it_is_named(world, a):
    a.fact("private", "--personal")
    world.here.kb("sync", "--personal", "--to", world.remote.path, code=1)
    records = world.repo("records.git", "--bare")
    a.kb("sync", "--to", records.path)
    assert "never merged" in world.here.kb("sync", "--personal", "--to", records.path, code=1).err
    assert world.remote.texts() == records.texts() == []


def test_a_repository_that_moves_under_a_running_process_is_not_blamed_on_git(repo):
    opened = Repo.discover(str(repo.path))
    repo.path.rename(repo.path.with_name("moved"))

    with pytest.raises(Failed, match="is gone"):
        opened.refs("refs/kb")
