"""What the staged change introduces, however the user's repository is set up."""

import os
import signal
import sys

import pytest

from gitkb.api import checks, setup
from tests.world import PROJECT, aws_key, command_lens

LEAK = f'KEY = "{aws_key()}"\n'
RISKY = 'import subprocess\n\n\ndef run(name):\n    subprocess.run(f"ls {name}", shell=True)\n'
FILLER = "".join(f"line_{number} = {number}\n" for number in range(30))


def blocked(repo, *flags):
    result = repo.run("git", "commit", "-m", "Change", *flags, code=None)
    assert aws_key() not in result.all and "COULD NOT" not in result.all
    return result.code == 1 and "Blocked" in result.err


def test_only_the_staged_half_is_judged_and_the_work_tree_is_untouched(repo):
    repo.stage({"app.py": LEAK})
    repo.write({"app.py": "clean = 1\n"})
    assert blocked(repo) and (repo.path / "app.py").read_text() == "clean = 1\n"
    repo.git("add", "app.py")
    repo.write({"app.py": LEAK})
    assert not blocked(repo) and (repo.path / "app.py").read_text() == LEAK
    assert repo.git("stash", "list") == ""


def test_an_interrupted_hook_leaves_everything_as_it_was(world, repo):
    repo.commit(command_lens(f"echo > {world.root}/pipe; sleep 60"))
    repo.trust()
    repo.stage({"app.py": "staged = 1\n"})
    repo.write({"app.py": "unstaged = 1\n"})
    os.mkfifo(world.root / "pipe")
    # A test run in the background inherits an ignored SIGINT.
    restore = "import os, signal; signal.signal(2, signal.SIG_DFL);"
    restore += "os.execlp('git', 'git', 'commit', '-mx')"
    commit = repo.start(sys.executable, "-c", restore, start_new_session=True)
    (world.root / "pipe").read_text()
    os.killpg(commit.pid, signal.SIGINT)
    assert b"Traceback" not in commit.communicate()[1] and commit.returncode
    assert (repo.git("show", ":app.py"), (repo.path / "app.py").read_text()) == (
        "staged = 1",
        "unstaged = 1\n",
    )


def test_commit_all_and_commit_only_use_their_own_index(repo):
    repo.commit({"a.py": "a = 1\n", "sub/b.py": "b = 1\n"})
    repo.write({"a.py": LEAK, "sub/b.py": "b = 2\n"})
    assert blocked(repo.at("sub"), "-a")
    repo.git("add", "a.py")
    assert not blocked(repo, "sub/b.py") and blocked(repo)


def test_a_first_commit_and_an_orphan_branch_are_checked(world, repo):
    new = world.repo("new")
    new.call(setup.init)
    repo.git("switch", "-q", "--orphan", "fresh")
    for clone in (new, repo):
        clone.stage({"app.py": LEAK})
        assert blocked(clone)


@pytest.fixture
def conflicted(repo):
    repo.git("switch", "-qc", "side")
    repo.commit({"theirs.py": LEAK + RISKY, "both.py": f'side = "{aws_key(1)}"\n'})
    repo.git("switch", "-q", "main")
    repo.commit({"both.py": "main = 1\n"})
    repo.git("merge", "side", code=1)
    return repo


def test_a_merge_reports_only_what_is_new_against_every_parent(conflicted, found):
    assert "unresolved conflicts" in conflicted.kb("check", code=3).out
    conflicted.git("add", "both.py")
    assert found() == [("conflict-markers", "both.py", 1)]
    resolved = f'main = 1\nside = "{aws_key(1)}"\n'
    conflicted.stage({"both.py": resolved})
    assert found() == []
    conflicted.stage({"both.py": resolved + LEAK})
    assert found() == [("aws-access-key", "both.py", 3)]


def test_old_findings_stay_old_when_moved_or_renamed_and_keep_their_fingerprints(repo, found):
    repo.stage({"app.py": LEAK + RISKY + FILLER})
    before = {
        finding["fingerprint"]
        for finding in repo.json("check", code=1)["findings"]
        if finding["blocking"]
    }
    repo.commit()
    repo.git("mv", "app.py", "moved.py")
    assert found() == []
    repo.stage({"moved.py": FILLER + RISKY + "more = 1\n" + LEAK})
    assert found() == []
    after = repo.json("check", "--all", code=1)["findings"]
    assert len(before) == 2 and {f["fingerprint"] for f in after if f["blocking"]} == before
    repo.stage({"moved.py": RISKY.replace("run(name)", "again(name)") + FILLER + LEAK + RISKY})
    assert [rule for rule, _, _ in found()] == ["py-shell-injection"]


def test_a_file_that_enters_scope_is_new_to_the_checks(repo, found):
    repo.commit(
        {
            ".gitkb/config.yaml": "checks: {ignore: [vendor/]}\n",
            "vendor/a.py": LEAK,
            "tests/b.py": RISKY,
        }
    )
    repo.git("mv", "vendor/a.py", "tests/b.py", ".")
    assert found() == [("aws-access-key", "a.py", 1), ("py-shell-injection", "b.py", 5)]


@pytest.mark.parametrize(
    "name", ["файл.py", "new\nline.py", "-dash.py", "bad\udcff.py", "esc\x1b[2J.py", ":(x) *.py"]
)
def test_any_file_name_is_checked_and_escaped(repo, found, name):
    repo.stage({name: LEAK + RISKY})
    assert found() == [("aws-access-key", name, 1), ("py-shell-injection", name, 6)]
    shown = repo.kb("check", code=1).out
    assert "\x1b" not in shown and "\nline.py" not in shown


def test_submodules_are_checked_inside_and_never_read_as_blobs(world, repo):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", world.remote.path, "lib")
    report = repo.call(checks.check)
    assert report.outcome == "clean"
    assert [(skip.path, skip.reason) for skip in report.skipped] == [("lib", "a submodule")]
    assert not blocked(repo)
    lib = repo.at("lib")
    lib.call(setup.init)
    lib.git("config", "user.name", "Lib")
    lib.git("config", "user.email", "lib@example.com")
    lib.stage({"app.py": LEAK})
    assert blocked(lib)


def test_links_are_listed_and_never_followed(world, repo):
    (world.root / "outside.py").write_text(LEAK)
    for name, target in (
        ("out.py", world.root / "outside.py"),
        ("dangling.py", "nowhere"),
        ("folder", "."),
    ):
        (repo.path / name).symlink_to(target)
    repo.git("add", ".")
    repo.stage({"app.py": RISKY})
    report = repo.call(checks.check)
    assert report.outcome == "findings"
    assert [f.path for f in report.findings] == ["app.py"] and len(report.skipped) == 3


def test_binary_and_one_line_files_are_scanned_and_a_huge_one_is_listed(repo):
    with open(repo.path / "huge.bin", "wb") as huge:
        huge.truncate(100 << 20)
    repo.git("add", "huge.bin")
    repo.stage(
        {"data.bin": b"\0\1\2 " + LEAK.encode() + b"\0", "line.txt": "word " * 150_000 + LEAK}
    )
    limited = ["sh", "-c", "ulimit -d 400000; exec gitkb check --json"]
    report = repo.run(*limited, code=1).json
    assert {(f["rule"], f["path"]) for f in report["findings"]} == {
        ("aws-access-key", "data.bin"),
        ("aws-access-key", "line.txt"),
        ("large-file", "huge.bin"),
    }
    assert [(skip["path"], skip["failed"]) for skip in report["skipped"]] == [("huge.bin", True)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16", "utf-8-sig", "cp1252"])
def test_encodings_and_line_endings_give_the_same_findings(repo, found, encoding):
    text = f"# café\n{LEAK}{RISKY}"
    repo.stage({"app.py": text.replace("\n", "\r\n").encode(encoding)})
    assert found() == [("aws-access-key", "app.py", 2), ("py-shell-injection", "app.py", 7)]
    repo.commit()
    repo.stage({"app.py": text})
    assert found() == []


def test_a_linked_worktree_of_a_bare_repository_commits_and_pushes_safely(world):
    bare = world.clone("bare.git", "--bare")
    bare.call(setup.init)
    bare.git("worktree", "add", "-q", "../work", "main")
    work = bare.at("../work")
    work.stage({"app.py": RISKY})
    assert blocked(work)
    work.fact("from the worktree")
    work.commit({"app.py": "x = 1\n"}, verify=True)
    work.git("push", "origin", "main")
    assert (
        world.remote.texts() == ["from the worktree"] and bare.git("config", "core.bare") == "true"
    )


@pytest.mark.long
def test_ten_thousand_long_paths(repo):
    blob = repo.git("hash-object", "-w", "--stdin", stdin="x = 1\n")
    listing = "".join(
        f"100644 {blob}\t{'folder/' * 25}file{number}.py\n" for number in range(10_000)
    )
    repo.git("update-index", "--index-info", stdin=listing)
    repo.stage({"z.py": LEAK + RISKY})
    report = repo.call(checks.check)
    assert [each.path for each in report.findings if each.blocking] == ["z.py", "z.py"]
    assert [each.rule for each in report.findings if not each.blocking] == ["missing-tests"]
    assert (report.files, report.skipped) == (10_001, ())


def test_diff_settings_index_formats_and_path_change_nothing(repo, found):
    repo.commit({"old.py": LEAK.replace("KEY", "OLD") + FILLER, "far/away.py": "x = 1\n"})
    repo.git("mv", "old.py", "renamed.py")
    repo.stage({"app.py": f'K = "{aws_key(2)}"\n{RISKY}'})
    expected = found()
    assert len(expected) == 2
    repo.write({".git/info/attributes": "* -diff\n", "intent.py": LEAK})
    repo.git("add", "--intent-to-add", "intent.py")
    settings = {
        "diff.external": "false",
        "color.ui": "always",
        "diff.renames": "false",
        "diff.noprefix": "true",
    }
    settings |= {
        "diff.relative": "true",
        "diff.orderFile": "absent",
        "diff.renameLimit": "1",
        "core.abbrev": "4",
    }
    for key, value in settings.items():
        repo.git("config", key, value)
    repo.git("update-index", "--split-index", "--index-version=4")
    assert found(clone=repo.at("far")) == expected
    repo.git("update-index", "--no-split-index")
    repo.git("sparse-checkout", "set", "--sparse-index", "near")
    assert found() == expected
    env = {
        "PATH": os.environ["PATH"].split(os.pathsep, 1)[1],
        "SEMGREP_BASELINE_COMMIT": "x",
        "GIT_DIFF_OPTS": "-u9",
    }
    assert "py-shell-injection" in repo.run("git", "commit", "-m", "x", env=env, code=1).err


def test_a_secret_is_found_in_a_file_that_no_lens_claims(repo, found):
    repo.stage({"NOTES": LEAK})
    assert found() == [("aws-access-key", "NOTES", 1)]


def test_a_git_failure_is_never_a_pass(repo):
    assert "not a commit" in repo.kb("check", "--diff", "nonsense..HEAD", code=3).err
    assert (
        "dubious ownership"
        in repo.kb("check", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, code=3).err
    )
    repo.write({".git/index": "broken"})
    repo.kb("check", code=3)


def test_a_syntax_error_that_could_hide_a_finding_is_not_a_pass(repo):
    broken = "import subprocess\ndef run(name:\n    subprocess.run(name, shell=True\n]]]\n"
    repo.stage({"app.py": broken})
    report = repo.json("check", code=None)
    assert report["outcome"] != "clean" and "could not parse" in report["skipped"][0]["reason"]


@pytest.mark.parametrize("framework", ["pre-commit", "prek"])
def test_the_published_hook_runs_under_the_real_frameworks(world, framework):
    # As published, but for `language`: building an environment would need a package index.
    published = (PROJECT / ".pre-commit-hooks.yaml").read_text()
    source = world.repo("source")
    revision = source.commit({".pre-commit-hooks.yaml": published})
    project = world.repo("project")
    hook = "{id: gitkb, language: system}"
    hooks = f"repos:\n- repo: {source.path}\n  rev: {revision}\n  hooks: [{hook}]\n"
    project.commit({".pre-commit-config.yaml": hooks})
    project.run("pre-commit", "validate-manifest", PROJECT / ".pre-commit-hooks.yaml")
    project.run(framework, "install")
    project.stage({"app.py": LEAK})
    assert "AKIA****" in project.run("git", "commit", "-m", "Leak", code=1).all
    project.commit({"app.py": "x = 1\n"}, verify=True)
