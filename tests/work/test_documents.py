import shutil

import pytest

from gitkb.api import documents, records, sync, workspaces
from gitkb.errors import BadInput
from tests.world import aws_key, foreign_event

FOLDER = ".gitkb/docs/app"


@pytest.fixture
def app(a):
    a.call(workspaces.create, "app", "App")
    a.call(workspaces.start, "app")
    a.call(documents.write, "plan.md", "# Plan\n")
    a.call(documents.sync)
    return a


def index(clone):
    return {doc.path: doc.description for doc in clone.call(documents.list_documents)}


def on_disk(clone):
    return sorted(path.read_text() for path in (clone.path / FOLDER).rglob("*.md"))


def test_documents_are_written_read_listed_and_deleted(app):
    text = "---\ndescription: 'How: and why'\n---\n\n\tbody  \n\n"
    app.kb("doc", "write", "deep/er/design", stdin=text)
    assert app.kb("doc", "show", "deep/er/design.md").out == text
    listed = {doc["path"]: doc["description"] for doc in app.json("doc", "list")}
    assert listed == {"deep/er/design.md": "How: and why", "plan.md": None}
    app.kb("doc", "rm", "plan.md")
    assert list(index(app)) == ["deep/er/design.md"] and on_disk(app) == [text]
    assert "no document" in app.kb("doc", "show", "plan.md", code=1).err


def test_a_path_cannot_leave_the_folder(app):
    leading_out = ("../x.md", "/etc/x.md", "a/../../x.md", "a\\..\\x.md")
    for path in (*leading_out, ".git/x.md", "c:x.md", "a\nb.md", ""):
        with pytest.raises(BadInput, match="cannot be a document's path"):
            app.call(documents.write, path, "text")


def test_neither_a_peers_path_nor_a_link_leads_outside(world, app):
    outside = world.root / "outside"
    outside.mkdir()
    (outside / "private.md").write_text("not a document")
    (app.path / FOLDER / "link").symlink_to(outside)
    (app.path / FOLDER / "file.md").symlink_to(outside / "private.md")
    app.tamper(
        foreign_event(
            "document", set={"workspace": "app", "path": "../../../../outside/x.md", "text": "x"}
        )
    )
    app.call(documents.write, "link/y.md", "y")
    app.call(documents.write, "file.md", "z")
    assert len(app.call(documents.sync).skipped) == 3
    assert {path.name: path.read_text() for path in outside.iterdir()} == {
        "private.md": "not a document"
    }
    assert "link/y.md" in index(app)


def test_sync_records_edits_additions_and_deletions_and_git_ignores_the_folder(app):
    app.call(documents.write, "old.md", "old")
    saved = "---\r\nDescription: Café\r\n---\r\n".encode("utf-16")
    app.write(
        {
            f"{FOLDER}/plan.md": "# Better\n",
            f"{FOLDER}/notes/new.md": saved,
            f"{FOLDER}/photo.png": b"\0",
        }
    )
    (app.path / FOLDER / "old.md").unlink()
    report = app.call(documents.sync).to_json()
    assert (report["recorded"], report["deleted"]) == (["notes/new.md", "plan.md"], ["old.md"])
    assert index(app) == {"notes/new.md": "Café", "plan.md": None} and list(report["skipped"]) == [
        "photo.png"
    ]
    assert app.git("status", "--porcelain") == ""
    tip = app.tip()
    app.call(documents.sync)
    assert app.tip() == tip


def test_a_cleaned_folder_is_refilled_and_deletes_nothing(app):
    app.git("clean", "-qxfd")
    assert app.call(documents.sync).refreshed == ("plan.md",) and on_disk(app) == ["# Plan\n"]


def test_a_file_changed_on_both_sides_keeps_both_versions(app):
    app.write({f"{FOLDER}/plan.md": "on disk\n"})
    app.call(documents.write, "plan.md", "in the store\n")
    assert on_disk(app) == ["on disk\n"]
    assert len(app.call(documents.sync).conflicts) == 1
    assert on_disk(app) == ["in the store\n", "on disk\n"]
    shutil.rmtree(app.path / FOLDER)
    app.call(documents.sync)
    assert on_disk(app) == ["in the store\n", "on disk\n"]
    app.write({f"{FOLDER}/plan.md": "merged\n"})
    app.call(documents.sync)
    assert on_disk(app) == ["merged\n"] and app.call(records.conflicts) == []


def test_two_clones_writing_one_document_keep_both_versions(app, b):
    app.call(sync.sync)
    b.call(sync.sync)
    b.call(workspaces.start, "app")
    for clone in (app, b):
        clone.call(documents.write, "new.md", f"from {clone.path.name}\n")
        clone.call(sync.sync)
    b.call(documents.sync)
    assert on_disk(b) == ["# Plan\n", "from a\n", "from b\n"]


def test_an_edit_outlives_a_deletion_on_the_other_side(app):
    app.write({f"{FOLDER}/plan.md": "still wanted\n"})
    app.call(documents.delete, "plan.md")
    app.call(documents.sync)
    assert app.call(documents.get, "plan.md").text == "still wanted\n"


def test_a_file_with_a_secret_is_left_on_disk_and_the_rest_is_recorded(app):
    app.write({f"{FOLDER}/plan.md": aws_key(), f"{FOLDER}/fine.md": "fine"})
    assert app.json("doc", "sync", code=1)["recorded"] == ["fine.md"]
    assert aws_key() in on_disk(app) and app.call(documents.get, "plan.md").text == "# Plan\n"


def test_the_folder_can_be_set(app):
    app.write({"notes/mine.md": "mine"})
    app.kb("doc", "sync", "--folder", "notes")
    assert list(index(app)) == ["mine.md", "plan.md"] and (app.path / "notes/plan.md").exists()
    assert app.json("work", "show")["folder"] == str(app.path / "notes")


def test_checking_out_an_old_commit_does_not_roll_a_tracked_folder_back(app):
    app.call(documents.sync, folder="docs")
    old = app.commit({"docs/plan.md": "# Plan\n"})
    app.commit({"docs/plan.md": "newer\n", "docs/more.md": "more\n"})
    app.call(documents.sync)
    app.git("switch", "-q", "--detach", old)
    tip = app.tip()
    assert list(app.call(documents.sync).skipped) == ["plan.md"] and app.tip() == tip


def test_worktrees_that_share_a_folder_share_its_baseline(world, app):
    app.call(documents.sync, folder=str(world.root / "shared"))
    app.git("worktree", "add", "-q", "../second")
    app.at("../second").call(documents.write, "plan", "second", workspace="app")
    assert app.call(documents.sync).recorded == () and app.call(records.conflicts) == []
