"""`check PATH` and `check --worktree` read the disk, and leave the repository as it is."""

import pytest

from gitkb.api import checks
from gitkb.errors import BadInput, NotFound
from gitkb.mcp.tools.lenses import kb_check

OLD = "".join(f"step_{n} = {n}\n" for n in range(9)) + "legacy(1)\n"


@pytest.fixture
def repo(repo):
    repo.commit({"src/old.py": OLD, ".gitignore": "build/\n"})
    repo.api().entries.decide("No legacy calls", files=["**"], forbid_regex=r"legacy\(")
    return repo


def test_unstaged_and_untracked_files_are_checked(repo, found):
    repo.write({"src/old.py": OLD + "legacy(2)\n", "src/né [w].py": "legacy(3)\n"})
    assert found(worktree=True) == [("ADR-1", "src/né [w].py", 1), ("ADR-1", "src/old.py", 11)]


def test_only_the_named_paths_are_checked_from_the_current_folder(repo):
    repo.stage({"other.py": "legacy(1)\n"})
    repo.write({"src/a.py": "legacy(2)\n", "src/b.py": "legacy(3)\n"})
    report = repo.at("src").json("check", "a.py", code=1)
    assert [each["path"] for each in report["findings"] if each["blocking"]] == ["src/a.py"]


def test_the_disk_counts_and_not_the_index(repo, found):
    repo.stage({"src/a.py": "legacy(2)\n"})
    repo.write({"src/a.py": "modern(2)\n"})
    assert found(paths=["src"]) == []


def test_the_index_and_the_objects_are_not_written(repo, found):
    def state():
        objects = sorted((repo.path / ".git/objects").rglob("*"))
        return (repo.path / ".git/index").read_bytes(), objects

    repo.write({"src/a.py": "legacy(2)\n"})
    before = state()
    assert found(worktree=True) == [("ADR-1", "src/a.py", 1)]
    assert state() == before


def test_a_git_hook_s_index_does_not_hide_the_disk(repo):
    repo.write({"src/a.py": "legacy(2)\n"})
    repo.kb("check", "--worktree", env={"GIT_INDEX_FILE": ".git/index"}, code=1)


def test_a_moved_file_keeps_its_old_findings(repo, found):
    (repo.path / "src/old.py").rename(repo.path / "src/moved.py")
    assert found(paths=["src/moved.py"]) == []


def test_all_checks_a_path_as_if_it_were_new(repo, found):
    assert found(paths=["src/old.py"], all_files=True) == [("ADR-1", "src/old.py", 10)]


@pytest.mark.parametrize(("path", "why"), [("src/old.py", "--all"), ("build/a.py", "ignores")])
def test_a_path_with_nothing_to_check_is_explained(repo, path, why):
    repo.write({"build/a.py": "legacy(2)\n"})
    (skip,) = [each for each in repo.api().check([path]).skipped if each.path == path]
    assert why in skip.reason


def test_a_required_change_is_asked_for_only_where_every_file_is_seen(repo, found):
    repo.api().entries.decide("Log changes", files=["src/**"], require_change="CHANGES.md")
    repo.write({"src/a.py": "modern(2)\n"})
    assert [rule for rule, _, _ in found(worktree=True)] == ["ADR-2"]
    assert found(paths=["src/a.py"]) == []


def test_a_path_that_does_not_exist_is_refused(repo):
    assert "src/typo.py" in repo.refusal(checks.check, ["src/typo.py"], error=NotFound)


def test_the_disk_and_another_change_cannot_both_be_named(repo):
    assert "--staged" in repo.refusal(checks.check, worktree=True, staged=True, error=BadInput)


def test_with_nothing_staged_check_offers_the_worktree(repo):
    repo.write({"src/a.py": "legacy(2)\n"})
    assert repo.kb("check").out == (
        "Nothing is staged, so nothing was checked.\n"
        "To check what is on disk, run 'git kb check --worktree'.\n"
    )


@pytest.mark.parametrize("arguments", [{"worktree": True}, {"paths": ["src/a.py"]}])
def test_an_agent_s_tool_checks_the_disk(repo, arguments):
    repo.write({"src/a.py": "legacy(2)\n"})
    assert "- blocks src/a.py:1 ADR-1" in repo.call(kb_check, **arguments)
