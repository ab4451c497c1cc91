"""Today's policy, replayed over past commits."""

import pytest

from gitkb.api import checks, replay
from gitkb.errors import BadInput
from gitkb.git.blobs import RecentBlobs
from gitkb.lenses.semgrep import ScanFolder
from gitkb.review import replay as replaying
from tests.world import aws_key, command_lens


@pytest.fixture
def ruled(repo):
    repo.api().entries.decide("Log, never print", files=["src/**"], forbid_regex=r"print\(")
    return repo


def blocked(clone, count=50):
    return [each.commit for each in clone.call(replay.check_history, count).backtest.blocked]


def test_a_commit_is_blocked_only_for_what_it_introduced(ruled):
    first = ruled.commit({"src/a.py": "print(1)\n"})
    ruled.commit({"src/a.py": "x = 1\nprint(1)\n", "tools/b.py": "print(2)\n"})
    ruled.commit({"src/a.py": "x = 1\n"})
    again = ruled.commit({"src/a.py": "x = 1\nprint(1)\n"})
    assert blocked(ruled) == [again, first]


def test_only_the_last_commits_are_replayed(ruled):
    commits = [ruled.commit({f"src/{name}.py": f"print('{name}')\n"}) for name in "abc"]
    assert blocked(ruled, 2) == [commits[2], commits[1]]


def test_a_root_commit_adds_all_of_its_files(ruled):
    ruled.git("checkout", "-q", "--orphan", "fresh")
    root = ruled.commit({"src/a.py": "print(1)\n"})
    assert blocked(ruled) == [root]


def test_a_merge_answers_only_for_what_neither_side_had(ruled):
    ruled.commit({"src/a.py": "a = 1\n\n\n\n\nb = 1\n"})
    ruled.git("checkout", "-qb", "side")
    side = ruled.commit({"src/a.py": "a = 1\n\n\n\n\nprint(2)\n"})
    ruled.git("checkout", "-q", "main")
    ruled.commit({"src/a.py": "a = 2\n\n\n\n\nb = 1\n"})
    ruled.git("merge", "-q", "--no-commit", "side")
    merge = ruled.commit({"src/own.py": "print(3)\n"})
    found = ruled.call(replay.check_history, 50).findings
    places = [(each.commit, each.path) for each in found if each.blocking]
    assert places == [(merge, "src/own.py"), (side, "src/a.py")]


def test_a_rename_introduces_nothing_but_a_move_into_the_rules_files_does(ruled):
    first = ruled.commit({"src/a.py": "print(1)\n", "tools/b.py": "print('b')\n", "tools/c": "c"})
    ruled.git("mv", "src/a.py", "src/renamed.py")
    ruled.commit()
    ruled.git("mv", "tools/b.py", "src/b.py")
    moved_in = ruled.commit()
    assert blocked(ruled) == [moved_in, first]


def test_a_rule_covers_its_folder_under_an_earlier_name(ruled):
    first = ruled.commit({"lib/a.py": "print(1)\n", "lib/b.py": "b = 1\n"})
    ruled.git("mv", "lib", "src")
    ruled.commit()
    assert blocked(ruled) == [first]


def test_a_shallow_clones_first_commit_is_left_out(repo):
    repo.commit({"key.py": f"KEY = '{aws_key()}'\n"})
    repo.commit({"a.txt": "a\n"})
    repo.commit({"b.txt": "b\n"})
    repo.world.here.git("clone", "-q", "--depth=2", repo.path.as_uri(), "shallow")
    backtest = repo.world.here.at("shallow").call(replay.check_history, 50).backtest
    assert (backtest.commits, backtest.blocked) == (1, ())
    assert "git fetch --unshallow" in backtest.left_out[0].reason


def test_waivers_apply(ruled):
    ruled.commit({"src/a.py": "print(1)  # kb-waive ADR-1: it is the output\n"})
    ruled.commit({"src/b.py": "print(2)\n"})
    (finding,) = ruled.call(replay.check_history, 2).findings
    ruled.call(checks.waive, finding.fingerprint, "It is the output")
    backtest = ruled.call(replay.check_history, 2).backtest
    assert (backtest.blocked, backtest.waived) == ((), 2)


def test_no_command_is_run_even_a_trusted_one(repo):
    repo.commit({**command_lens(f"touch {repo.path}/ran"), "a.py": "a = 1\n"})
    repo.trust()
    report = repo.call(replay.check_history, 5)
    assert not (repo.path / "ran").exists()
    assert [skip.check for skip in report.backtest.left_out] == ["x"]


def test_semgrep_runs_once_and_each_blob_is_read_once(repo, monkeypatch):
    repo.api().entries.decide("No requests", forbid="requests.get(...)", lang="python")
    texts = [
        "requests.get(1)\n",
        "# moved\nrequests.get(1)\n",
        "requests.get(1)\nrequests.get(2)\n",
    ]
    commits = [repo.commit({"a.py": text}) for text in texts]
    scans, reads = [], []
    scan, read = ScanFolder.scan, RecentBlobs._from_git
    monkeypatch.setattr(ScanFolder, "scan", lambda *args: scans.append(1) or scan(*args))
    monkeypatch.setattr(RecentBlobs, "_from_git", lambda b, oid: reads.append(oid) or read(b, oid))
    assert blocked(repo, 3) == [commits[2], commits[0]]
    assert (len(scans), len(reads)) == (1, 3)


def test_a_long_history_is_taken_in_parts(ruled, monkeypatch):
    monkeypatch.setattr(replaying, "_COMMITS_AT_ONCE", 2)
    commits = [ruled.commit({f"lib/{name}.py": f"print('{name}')\n"}) for name in "abc"]
    ruled.git("mv", "lib", "src")
    ruled.commit()
    assert blocked(ruled) == commits[::-1]


def test_the_count_must_be_positive(repo):
    assert "1 or more" in repo.refusal(replay.check_history, 0, error=BadInput)


def test_the_command_names_the_commits_and_exits_1(ruled):
    commit = ruled.commit({"src/a.py": "print(1)\n"}, "Say one")
    out = ruled.kb("check", "--history", "1", code=1).out
    assert f"  {commit[:8]} Say one\n    src/a.py:1  ADR-1" in out
    assert out.endswith("1 of the last 1 commit would have been blocked\n")
