"""Hooks are added beside what is there, and come out again without a trace."""

import os
import shutil
import sys

import pytest

from gitkb.api import setup, status
from tests.world import aws_key, command_lens

LEAK = {"app.py": f'KEY = "{aws_key()}"\n'}


def files_in(folder):
    found = (
        path
        for path in folder.rglob("*")
        if path.is_file() and "/.git/" not in str(path)[len(str(folder)) :]
    )
    return {path: (path.read_bytes(), path.stat().st_mode) for path in found}


def is_guarded(repo):
    repo.stage(LEAK)
    result = repo.run("git", "commit", "-m", "Leak", code=None)
    repo.git("reset", "-q", "--hard", "HEAD" if result.code else "HEAD~1")
    return "AKIA****" in result.err and result.code == 1


@pytest.mark.parametrize("folder", [".git/hooks", "../elsewhere"])
def test_existing_hooks_keep_their_name_helpers_input_and_veto(world, folder):
    a = world.clone("a")
    a.git("config", "core.hooksPath", (a.path / folder).resolve())
    a.script(f"{folder}/helper.sh", f'cat > "{world.root}/$(basename "$0").input"')
    for hook in ("pre-commit", "pre-push"):
        a.script(f"{folder}/{hook}", '. "$(dirname "$0")/helper.sh"; [ ! -e veto ]')
    before = files_in((a.path / folder).resolve())
    a.kb("init")
    a.kb("init")
    assert is_guarded(a) and (world.root / "pre-commit.input").exists()
    old, new = a.tip("HEAD"), a.commit({"x.txt": "x"})
    a.git("push")
    assert (
        world.root / "pre-push.input"
    ).read_text() == f"refs/heads/main {new} refs/heads/main {old}\n"
    assert world.remote.tip() == a.tip()
    a.write({"veto": ""})
    a.git("commit", "--allow-empty", "-m", "Vetoed", code=1)
    a.kb("hooks", "uninstall")
    assert files_in((a.path / folder).resolve()) == before
    assert not list((a.path / folder).resolve().parent.glob("*.before-gitkb"))


def test_a_global_hooks_folder_is_changed_only_on_request(world, isolated):
    world.here.script(isolated / "hooks/pre-commit", f"touch {world.root}/theirs")
    world.here.git("config", "--global", "core.hooksPath", isolated / "hooks")
    a, other, before = world.clone("a"), world.clone("other"), files_in(isolated / "hooks")
    assert "hooks install --yes" in a.kb("init").err
    a.kb("hooks", "install", code=1)
    assert files_in(isolated / "hooks") == before and a.call(status.status)["hooks"] is False
    a.kb("hooks", "install", "--yes")
    assert is_guarded(a) and not is_guarded(other) and (world.root / "theirs").exists()
    a.kb("hooks", "uninstall", "--yes")
    assert files_in(isolated / "hooks") == before


def test_real_husky_keeps_working_and_can_be_run_again(world, tool):
    node = shutil.which("node", path=f"{os.defpath}:/usr/local/bin") or pytest.skip("needs node")
    husky = [node, tool("husky")]
    a = world.clone("a")
    a.commit({".husky/pre-push": f"cat > {world.root}/input\n"})
    a.run(*husky)
    before = files_in(a.path)
    assert "hooks were not installed" in a.kb("init").err and files_in(a.path) == before
    a.kb("hooks", "install")
    a.run(*husky)
    assert str(world.root).encode() not in (a.path / ".husky/pre-commit").read_bytes()
    a.commit(
        {name: (a.path / name).read_bytes() for name in (".husky/pre-push", ".husky/pre-commit")}
    )
    assert is_guarded(a)
    a.git("push")
    assert (world.root / "input").read_text().startswith("refs/heads/main ")
    assert world.remote.tip() == a.tip()
    a.kb("hooks", "uninstall")
    assert files_in(a.path) == before


def test_tracked_hooks_get_a_few_lines_that_a_colleague_inherits(world):
    a = world.clone("a")
    a.script(".githooks/pre-push", f"cat > {world.root}/input")
    a.git("config", "core.hooksPath", ".githooks")
    a.kb("init", "--yes")
    a.git("add", ".githooks")
    a.commit()
    a.git("push")
    assert (world.root / "input").read_text().count("\n") == 1
    b = world.clone("b", "-c", "core.hooksPath=.githooks")
    assert not is_guarded(b)
    b.kb("init")
    assert is_guarded(b) and b.git("status", "--porcelain") == ""


@pytest.mark.parametrize("ours_first", [True, False])
def test_the_pre_commit_framework_and_gitkb_share_the_hook(world, ours_first):
    a = world.clone("a")
    hook = f"{{id: mark, name: mark, entry: touch {world.root}/ran, language: system}}"
    a.commit({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    steps = [["gitkb", "init"], ["pre-commit", "install"]]
    for step in [*(steps if ours_first else steps[::-1]), ["gitkb", "init"]]:
        a.run(*step)
    a.commit({"x.txt": "x"}, verify=True)
    assert (world.root / "ran").exists()
    a.stage(LEAK)
    assert a.run("git", "commit", "-m", "Leak", code=1).all.count("AKIA****") == 1


def test_the_hook_finds_gitkb_without_path_then_by_path_then_warns(repo):
    bare_path = {"PATH": os.environ["PATH"].split(os.pathsep, 1)[1]}
    repo.stage({**LEAK, "json.py": "raise SystemExit('hijacked')\n"})
    assert "AKIA****" in repo.run("git", "commit", "-m", "x", env=bare_path, code=1).err
    runner = repo.path / ".git/kb/hooks/pre-commit"
    runner.write_text(runner.read_text().replace(os.path.dirname(sys.executable), "/gone"))
    assert "AKIA****" in repo.run("git", "commit", "-m", "x", code=1).err
    repo.git("-c", "kb.strict", "commit", "-m", "x", env=bare_path, code=1)
    assert "gitkb was not found" in repo.run("git", "commit", "-m", "x", env=bare_path).err


def test_the_projects_python_settings_do_not_reach_the_hook_but_reach_its_checks(repo):
    repo.commit(command_lens("""sh -c 'echo "$PYTHONPATH" > "$SEEN"'"""))
    repo.kb("trust", "--yes")
    repo.stage({**LEAK, "src/types.py": "", "src/json.py": ""})
    seen = repo.world.root / "seen"
    env = {"PYTHONPATH": "src", "PYTHONHOME": "/gone", "SEEN": str(seen)}

    assert "AKIA****" in repo.run("git", "commit", "-m", "x", env=env, code=1).err
    assert seen.read_text() == "src\n"


@pytest.mark.parametrize(
    ("fault", "said"),
    [(f'exec {sys.executable} -S "$@"', "was not found"), ("kill -9 $$", "COULD NOT CHECK")],
    ids=["cut off from its packages", "killed"],
)
def test_a_python_that_fails_warns_and_lets_the_commit_through(world, repo, fault, said):
    bare_path = {"PATH": os.environ["PATH"].split(os.pathsep, 1)[1]}
    world.here.script("python", fault)
    runner = repo.path / ".git/kb/hooks/pre-commit"
    runner.write_text(runner.read_text().replace(sys.executable, str(world.root / "python")))
    repo.stage({"a.py": "x = 1\n"})

    repo.git("-c", "kb.strict", "commit", "-m", "x", env=bare_path, code=1)
    assert said in repo.run("git", "commit", "-m", "x", env=bare_path).err


def test_no_hooks_installs_none(world):
    a = world.clone("a")
    a.call(setup.init, hooks=False)
    assert not is_guarded(a)


def test_tracked_hooks_that_share_one_script_are_left_alone_and_said_to_be(world):
    a = world.clone("a", "-c", "core.hooksPath=.githooks")
    a.script(".githooks/dispatch", "true")
    for hook in ("pre-commit", "pre-push"):
        (a.path / ".githooks" / hook).symlink_to("dispatch")
    assert (
        a.kb("init", "--yes").err.count("is a link") == 2
        and a.call(status.status)["hooks"] is False
    )
    assert "gitkb" not in (a.path / ".githooks/dispatch").read_text()
