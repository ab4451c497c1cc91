"""Checks, routing and reviews as Python calls, from a process that is in another folder."""

import pytest

from gitkb.api import checks, lenses, reviews
from gitkb.errors import BadInput, Refused
from tests.world import aws_key, command_lens

LEAK = {"keys.txt": f"{aws_key()}\n"}


def test_a_finding_is_typed_and_its_json_is_the_commands(repo):
    repo.stage(LEAK)
    report = repo.call(checks.check, staged=True)
    (finding,) = report.findings
    assert (finding.path, finding.line, finding.rule) == ("keys.txt", 1, "aws-access-key")
    assert (report.outcome, report.exit_code, finding.blocking) == ("findings", 1, True)
    assert report.to_json() == repo.json("check", code=1)


def test_a_base_checks_only_what_this_branch_did(repo):
    repo.git("branch", "side")
    repo.commit({"README.md": "# Changed on main\n"})
    repo.git("switch", "-q", "side")
    repo.commit(LEAK)
    report = repo.call(checks.check, base="main")
    assert (report.files, [each.path for each in report.findings]) == (1, ["keys.txt"])


@pytest.mark.parametrize("other", [{"staged": True}, {"all_files": True}, {"diff": "HEAD"}])
def test_two_changes_cannot_be_named(repo, other):
    with pytest.raises(BadInput, match="more than one change"):
        repo.call(checks.check, base="main", **other)


def test_a_gate_that_cannot_run_is_not_clean(repo):
    report = repo.call(checks.gate, "absent")
    assert report.outcome == "could-not-check"
    assert [(each.check, each.failed) for each in report.skipped] == [("gate", True)]


def test_a_waived_finding_is_listed_with_its_reason(repo):
    repo.stage(LEAK)
    (finding,) = repo.call(checks.check).findings
    waiver = repo.call(checks.waive, finding.fingerprint, "It is revoked")
    report = repo.call(checks.check)
    assert (waiver.path, report.outcome) == ("keys.txt", "clean")
    assert [(each.id, each.reason) for each in report.waivers] == [(waiver.id, "It is revoked")]


def test_a_named_session_cannot_waive_in_the_store(repo):
    with pytest.raises(Refused, match="only a person"):
        repo.call(checks.waive, "0" * 16, "Trust me", session="agent-1")


def test_a_named_session_cannot_waive_with_a_comment(repo):
    repo.stage({"keys.txt": f"{aws_key()} # kb-waive: secrets trust me"})
    assert repo.call(checks.check).outcome == "clean"
    assert repo.call(checks.check, session="agent-1").outcome == "findings"


def test_a_checks_command_is_marked_with_the_named_session(repo):
    repo.commit(command_lens('echo "a.py:1: run by $GITKB_SESSION"'))
    repo.trust()
    repo.stage({"a.py": "x = 1\n"})
    (finding,) = repo.call(checks.check, session="agent-1").findings
    assert finding.message == "run by agent-1"


def test_the_index_that_another_repositorys_hook_names_is_not_read(world, repo, monkeypatch):
    other = world.repo("other")
    repo.stage(LEAK)
    monkeypatch.chdir(other.path)
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.path / ".git/index"))
    assert repo.call(checks.check).outcome == "findings"


def test_paths_to_route_start_from_the_opened_folder(repo):
    repo.commit({"db/migrations/one.sql": "select 1;\n"})
    routed = repo.at("db").call(lenses.route, ["migrations"])
    assert routed == repo.call(lenses.route, ["db/migrations/one.sql"])
    assert "db/migrations/one.sql" in str(routed["lenses"])


def test_paths_are_routed_where_there_is_no_store(world):
    project = world.repo("project")
    assert project.call(lenses.route, ["app.py"])["lenses"]


def test_a_file_to_review_starts_from_the_opened_folder(repo):
    repo.write({"docs/spec.md": "# Cache the prices\n"})
    planned = repo.at("docs").call(reviews.dry_run, reviews.ReviewRequest("spec.md"))
    assert planned["subject"] == "docs/spec.md"
