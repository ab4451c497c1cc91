"""A secret in a commit's message is published with the commit."""

import pytest

from gitkb.api import setup
from tests.world import aws_key

LEAK = f"Deploy\n\nI used {aws_key()} for it."


def commit(repo, *flags, **options):
    return repo.run("git", "commit", "--allow-empty", *flags, code=None, **options)


@pytest.mark.parametrize("message", [LEAK, f"Deploy\n\n# {aws_key()}"], ids=["text", "heading"])
def test_a_commit_is_stopped_and_its_message_is_kept(repo, message):
    result = commit(repo, "-m", message)
    assert result.code == 1
    assert "commit message:3" in result.err and aws_key() not in result.all
    assert "git commit --edit --file .git/COMMIT_EDITMSG" in result.err
    assert message in (repo.path / ".git/COMMIT_EDITMSG").read_text()


def test_a_long_word_that_is_no_secret_passes_in_silence(repo):
    result = commit(repo, "-qm", "See https://example.com/issues/12#issuecomment-99")
    assert (result.code, result.err) == (0, "")


def test_what_git_leaves_out_of_the_message_is_not_checked(repo):
    repo.commit({"app.py": f'KEY = "{aws_key()}"\n'})
    repo.stage({"app.py": "KEY = None\n"})
    message = f"Take the key out of settings/production/app.py\n# {aws_key(1)}"
    result = commit(repo, "--verbose", "--edit", "-m", message, env={"GIT_EDITOR": "true"})
    assert result.code == 0, result.err


def test_the_hooks_of_an_earlier_version_come_to_check_messages(repo):
    (repo.path / ".git/kb/hooks/commit-msg").write_text("#!/bin/sh\nexit 0\n")
    assert commit(repo, "-m", LEAK).code == 1


def test_a_person_can_waive_it(repo):
    fingerprint = commit(repo, "-m", LEAK).err.partition("real [")[2][:16]
    repo.api().waive(fingerprint, "It was revoked")
    assert commit(repo, "-m", LEAK).code == 0


def test_a_push_is_stopped(world):
    clone = world.clone("ana")
    clone.call(setup.init)
    commit(clone, "--no-verify", "-m", LEAK)
    result = clone.run("git", "push", "origin", "HEAD", code=1)
    assert "commit message:3 in commit" in result.err


def test_the_gate_names_the_commit(repo):
    repo.commit({"a.txt": "a\n"})
    commit(repo, "--no-verify", "-m", LEAK)
    leaking = repo.git("rev-parse", "HEAD")
    repo.commit({"a.txt": "b\n"})
    report = repo.api().gate("HEAD~2")
    assert report.outcome == "findings"
    (finding,) = report.findings
    assert (finding.path, finding.line, finding.commit) == ("commit message", 3, leaking)
