"""The history index in `init`, `doctor` and `deinit`."""

import io
import sys

import pytest

from gitkb.api import setup
from gitkb.cli import progress
from gitkb.setup.doctor import history
from gitkb.text.terminal import Output
from tests.history.story import commit, index_file, peek, subjects
from tests.store.test_disk import read_only


def test_init_builds_the_index_and_says_what_it_lacks(world):
    shallow = world.clone("shallow", "--depth=1")
    said = shallow.kb("init", "--local").out
    assert "history (1 commit) is indexed" in said
    assert "this clone is shallow" in said
    assert peek(shallow, lambda past: past.count) == 1


def test_long_work_shows_a_bar_only_on_a_terminal(monkeypatch):
    monkeypatch.setattr(progress, "_DELAY", 0)

    def shown(is_terminal):
        screen = io.StringIO()
        screen.isatty = lambda: is_terminal
        monkeypatch.setattr(sys, "stderr", screen)
        with progress.bar(Output(), "Indexing") as advance:
            advance(1000, 4000)
        return screen.getvalue()

    assert "25%" in shown(True)
    assert shown(False) == ""


def test_a_commit_hook_does_not_build_it(repo):
    index_file(repo).unlink()
    repo.commit({"a.py": "x = 1\n"}, verify=True)
    assert not index_file(repo).exists()


def test_doctor_finds_damage_and_repairs_it(repo):
    commit(repo, {"a.py": "x = 1\n"}, "Add a")
    index_file(repo).write_bytes(b"damaged" * 1000)
    (problem,) = repo.call(history.check).problems
    assert problem.message == "the index of the code's commits is damaged"
    problem.repair()
    assert peek(repo, subjects("a.py")) == ["Add a"]


@pytest.mark.long
def test_doctor_says_how_much_is_indexed(repo):
    assert "1 commit indexed" in repo.kb("doctor").out


@pytest.mark.long
@pytest.mark.parametrize("state", ["current", "behind", "absent"])
def test_why_answers_where_the_git_directory_is_read_only(repo, state):
    commit(repo, {"a.py": "x = 1\n"}, "Add a first value")
    if state == "current":
        repo.kb("why", "a.py")
    elif state == "absent":
        index_file(repo).unlink()
    with read_only(repo) as prefix:
        assert "Add a first value [added" in repo.run(*prefix, "gitkb", "why", "a.py:1").out


def test_deinit_removes_it(repo):
    assert index_file(repo).exists()
    repo.call(setup.deinit)
    assert list((repo.path / ".git/kb").glob("history*")) == []
