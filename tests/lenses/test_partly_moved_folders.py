"""A rule follows most of its folder's files, and the gate speaks when it does not follow."""

import time

import pytest

BROKEN = 'eval("1")\n'


def forbid(clone):
    clone.api().entries.decide("No eval", files=["src/acme/**"], forbid_regex=r"eval\(")


def move(clone, names, **options):
    (clone.path / "src/corp").mkdir(exist_ok=True)
    clone.git("mv", *(f"src/acme/{name}.ts" for name in names), "src/corp")
    clone.git("commit", "-qm", "Move", **options)


def gate(clone, code):
    report = clone.json("gate", "--base", "main", code=code)
    return [(f["rule"], f["path"]) for f in report["findings"] if f["rule"] != "missing-tests"]


@pytest.fixture
def acme(repo):
    files = {f"src/acme/{name}.ts": f"export const {name} = 1\n" for name in "abcd"}
    repo.commit({**files, "src/acme/README.md": "Acme\n"})
    repo.git("switch", "-qc", "topic")
    return repo


def test_a_rule_follows_most_of_its_folder(acme):
    forbid(acme)
    move(acme, "abcd")
    acme.stage({"src/corp/new.ts": BROKEN})
    assert "No eval" in acme.run("git", "commit", "-m", "x", code=1).err
    acme.commit()
    assert gate(acme, 1) == [("ADR-1", "src/corp/new.ts")]


@pytest.mark.parametrize("names", ["a", "ab"])
def test_a_few_files_leave_the_rule_behind_and_the_gate_says_so(acme, names):
    forbid(acme)
    move(acme, names)
    acme.commit({"src/corp/new.ts": BROKEN}, verify=True)
    assert gate(acme, 0) == [("rule-left-behind", "src/corp/a.ts")]


def test_a_rule_does_not_follow_a_move_that_came_before_it(acme):
    move(acme, "abcd", env={"GIT_COMMITTER_DATE": f"{int(time.time()) - 3600} +0000"})
    forbid(acme)
    acme.stage({"src/corp/new.ts": BROKEN})
    report = acme.api().check(staged=True)
    assert report.outcome == "clean"
    assert report.decisions == ()
