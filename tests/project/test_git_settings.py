"""Settings that shape what git prints are the user's own, and change none of our answers."""

import pytest

from gitkb.api import setup
from gitkb.exchange.adr import surroundings
from gitkb.git import Repo, blame, diffs, history, merges

SETTINGS = """
[color]
ui = always
grep = always
[log]
showRoot = false
showSignature = true
follow = true
[i18n]
commitEncoding = ISO-8859-1
[blame]
ignoreRevsFile = .git-blame-ignore-revs
[submodule]
recurse = true
[branch "main"]
mergeOptions = --squash
"""
AUTHOR = "Ünï Cöde"


@pytest.fixture
def clone(world, isolated):
    made = world.repo("solo")
    made.git("config", "user.name", AUTHOR)
    made.commit({"adr/0001-a.md": "# A\n", "a.py": "x = 1\n"}, "Café")
    with open(isolated / ".gitconfig", "a") as settings:
        settings.write(SETTINGS)
    return made


@pytest.fixture
def code(clone):
    return Repo.discover(str(clone.path))


def test_a_line_is_traced_where_the_list_of_commits_to_pass_over_is_missing(clone, code):
    clone.call(setup.init, hooks=False)

    assert "Café" in clone.kb("why", "a.py:1").out
    assert diffs.line_author(code, "HEAD", "a.py", 1) == f"{AUTHOR} <solo@example.com>"


def test_that_list_counts_where_it_exists(clone, code):
    first = clone.tip("HEAD")
    clone.write({".git-blame-ignore-revs": clone.commit({"a.py": "x = (1)\n"}) + "\n"})

    assert blame.of_line(code, "a.py", 1).commit == first


def test_history_is_read_whole_and_as_utf_8(code):
    with history.touching(code, "a.py", 5, is_folder=False) as listed:
        assert [(each.author, each.subject) for each in listed()] == [(AUTHOR, "Café")]
    assert surroundings.Code(code, f"{code.folder}/adr", ()).committed("adr/0001-a.md")


def test_a_search_gives_plain_names(code):
    assert code.run("grep", "-lz", "--untracked", "x = 1").text == "a.py\0"


def test_a_merge_keeps_its_text_and_moves_the_branch(clone, code):
    old = clone.tip("HEAD")
    new = merges.commit(code, merges.tree_of(code, old), [old], "Thé\n", author_of=old)

    merges.fast_forward(code, "main", old, new)

    assert clone.git("log", "-1", "--encoding=UTF-8", "--format=%an %s") == f"{AUTHOR} Thé"


@pytest.mark.parametrize("how", ["GLOB", "ICASE"])
def test_the_users_way_of_naming_paths_is_not_applied_to_ours(repo, how):
    env = {f"GIT_{how}_PATHSPECS": "1"}

    assert repo.json("add", "fact", "net", "x", "--files", "docs/a.md", env=env)["files"]
