import pytest

from tests.world import aws_key

LEAK = {"app.py": f'KEY = "{aws_key()}"\n'}
RISKY = {"run.py": 'import os\n\n\ndef run(name):\n    os.system(f"ls {name}")\n'}


def stopped(clone, *arguments):
    result = clone.run("git", "push", *arguments, code=None)
    assert "COULD NOT" not in result.err and aws_key() not in result.all
    assert bool(result.code) == ("Blocked" in result.err), result.err
    return result.err if result.code else ""


def test_a_secret_is_stopped_in_any_commit_and_the_rest_on_the_net_change(a):
    a.commit(RISKY)
    a.git("rm", "-q", "run.py")
    a.commit()
    assert not stopped(a)
    leaked = a.commit(LEAK)
    a.git("rm", "-q", "app.py")
    a.commit()
    assert f"app.py:1 in commit {leaked[:8]}" in stopped(a)


def test_what_the_remote_has_is_not_reported_again(a):
    a.commit(LEAK | RISKY)
    a.git("push", "--no-verify")
    a.git("switch", "-qc", "feature")
    a.commit({"clean.py": "x = 1\n"})
    assert not stopped(a, "origin", "feature")


def test_a_secret_in_a_merge_resolution_is_found_and_merged_findings_are_not(a, b):
    b.commit(RISKY | {"theirs.py": f'K = "{aws_key(1)}"\n'})
    b.git("push", "--no-verify")
    a.git("switch", "-qc", "feature")
    a.commit({"ours.txt": "x"})
    a.git("fetch")
    a.git("merge", "-q", "--no-edit", "origin/main")
    assert not stopped(a, "-n", "origin", "feature")
    a.stage(LEAK)
    a.git("commit", "-q", "--amend", "--no-verify", "--no-edit")
    said = stopped(a, "origin", "feature")
    assert "app.py:1" in said and "theirs.py" not in said


def test_a_first_push_to_an_empty_remote_of_a_branch_that_is_not_head(world, repo):
    repo.git("remote", "add", "origin", world.repo("empty.git", "--bare").path)
    repo.git("switch", "-qc", "leaky")
    repo.commit(LEAK)
    repo.git("switch", "-q", "main")
    assert stopped(repo, "origin", "leaky") and not stopped(repo, "origin", "main")


def test_a_force_push_over_commits_we_never_fetched(a, b):
    b.commit({"b.txt": "b"})
    b.git("push")
    a.commit(LEAK)
    assert stopped(a, "--force")


@pytest.mark.parametrize("refs", [["main", "leaky"], [":old", "leaky"], ["blob-tag", "v1"]])
def test_every_ref_line_is_handled(a, refs):
    a.git("push", "origin", "main:old")
    a.git("tag", "blob-tag", a.git("rev-parse", "HEAD:README.md"))
    a.git("switch", "-qc", "leaky")
    a.commit(LEAK)
    a.git("tag", "-am", "Release", "v1")
    a.git("switch", "-q", "main")
    a.commit({"clean.txt": "x"})
    assert stopped(a, "origin", *refs) and not stopped(a, "origin", refs[0])
