"""Merges go by the target's .gitattributes, whatever this clone has checked out."""

import pytest

from gitkb.api import setup
from gitkb.git import Repo, merges

UNION = "log.md merge=union\n"


@pytest.fixture
def sides(repo):
    """Two commits that each add a last line to docs/log.md. Neither is checked out."""
    base = repo.commit({"docs/log.md": "one\n"})

    def side(files):
        commit = repo.commit(files)
        repo.git("reset", "-q", "--hard", base)
        return commit

    return lambda ours: (
        side({"docs/log.md": "one\nours\n", **ours}),
        side({"docs/log.md": "one\ntheirs\n"}),
    )


@pytest.mark.parametrize("name", [".gitattributes", "docs/.gitattributes"])
@pytest.mark.parametrize("is_bare", [False, True])
def test_union_holds_though_it_is_not_checked_out(repo, sides, name, is_bare):
    pair, folder = sides({name: UNION}), repo.path
    if is_bare:
        repo.git("clone", "-q", "--bare", ".", folder := repo.world.root / "bare.git")
    tree, conflicts = merges.trial(Repo.discover(str(folder)), *pair)
    assert conflicts == []
    assert repo.at(folder).git("show", f"{tree}:docs/log.md") == "one\nours\ntheirs"


def test_attributes_that_are_only_checked_out_do_not_count(repo, sides):
    pair = sides({})
    repo.commit({".gitattributes": UNION})
    assert merges.trial(Repo.discover(str(repo.path)), *pair).conflicts == ["docs/log.md"]


def test_a_driver_from_git_config_is_used(repo, sides):
    repo.git("config", "merge.mine.driver", "true")
    pair = sides({".gitattributes": "*.md merge=mine\n"})
    tree, _ = merges.trial(Repo.discover(str(repo.path)), *pair)
    assert repo.git("show", f"{tree}:docs/log.md") == "one\nours"


@pytest.mark.long
def test_once_setup_is_committed_cards_that_add_to_the_changelog_land_together(solo):
    solo.commit({"CHANGELOG.md": "# Changes\n"})
    cards = [solo.offer({"CHANGELOG.md": f"# Changes\n- {word}\n"})[0] for word in "ab"]
    assert solo.queue()[cards[1]]["warns"]
    solo.kb("setup", "--yes")
    solo.git("add", ".gitattributes")
    solo.commit({})
    solo.git("switch", "-q", "--detach", "HEAD^")
    assert not solo.queue()[cards[1]]["warns"]
    solo.kb("merge", "--all", "--yes")
    assert solo.git("show", "main:CHANGELOG.md") == "# Changes\n- a\n- b"


def test_setup_proposes_union_for_a_changelog_once_and_keeps_what_is_there(repo):
    repo.commit({"CHANGES.rst": "x\n", "docs/news.rst": "x\n", "changes.py": ""})
    (file := repo.path / ".gitattributes").write_bytes(b"*.png binary\r\n*.sh text")
    assert "/CHANGES.rst merge=union" in repo.kb("setup").err
    assert b"union" not in file.read_bytes()
    for _ in range(2):
        repo.kb("setup", "--yes")
    assert file.read_bytes() == (
        b"*.png binary\r\n*.sh text\r\n/CHANGES.rst merge=union\r\n/docs/news.rst merge=union\r\n"
    )


def test_setup_leaves_a_changelog_that_has_a_merge_attribute(repo):
    repo.commit({"CHANGELOG.md": "x\n", ".gitattributes": "*.md -merge\n"})
    assert repo.call(setup.detect_commands).attributes == ()


def test_setup_leaves_a_page_that_only_shows_the_changelog(repo):
    stub = "Changes\n=======\n\n.. include:: ../CHANGES.rst\n"
    repo.commit({"CHANGES.rst": "x\n", "docs/changes.rst": stub})
    (repo.path / "NEWS").symlink_to("CHANGES.rst")
    assert repo.call(setup.detect_commands).attributes == ("/CHANGES.rst merge=union",)


def test_the_queue_notes_no_overlap_in_a_file_that_merges_by_union(solo):
    solo.commit({"CHANGES.md": "", ".gitattributes": "/CHANGES.md merge=union\n"})
    for word in "ab":
        solo.offer({"CHANGES.md": f"- {word}\n"})
    assert "overlaps" not in solo.kb("queue").out
