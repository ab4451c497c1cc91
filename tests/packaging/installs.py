"""`python -m tests.packaging.installs [wheel] [sdist] [git]`: install HEAD, and use it.

Each goes into a clean environment outside the checkout. The source is a clone, which is gone by
the time the program runs, so nothing can be found there by accident.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.parse
from pathlib import Path
from unittest import mock

import httpx

from tests.packaging.environments import environment, uv
from tests.world import PROJECT, SYSTEM_GIT, World, isolated_environment

WAYS = ("wheel", "sdist", "git")


def install(root, ways):
    source, built = root / "source", root / "dist"
    subprocess.run(["git", "clone", "--quiet", PROJECT, source], check=True)
    uv("build", "--python", sys.executable, "--out-dir", built, source)
    requirements = {
        "wheel": next(built.glob("*.whl")),
        "sdist": next(built.glob("*.tar.gz")),
        "git": f"git+{source.as_uri()}",
    }
    programs = {w: environment(root / w / "venv", sys.executable, requirements[w]) for w in ways}
    shutil.rmtree(source)
    return programs


def demo(world):
    """The demo itself insists that the git hooks stop a leaked key."""
    world.here.kb("demo", "demo")
    return world.here.at("demo/a")


def lenses(repo):
    assert len(repo.json("lens", "list")) == len(list((PROJECT / "lenses").glob("*.md")))
    repo.stage({"run.py": "import subprocess, sys\n\nsubprocess.run(sys.argv[1], shell=True)\n"})
    checked = repo.json("check", code=None)
    assert any(found["lens"] == "security" for found in checked["findings"]), checked


def agent_shims(repo):
    shims = {"pi": ".pi/extensions/gitkb.ts", "opencode": ".opencode/plugins/gitkb.js"}
    for harness, shim in shims.items():
        repo.kb("agent", "install", harness)
        assert "gitkb" in (repo.path / shim).read_text()


def manual(repo):
    if shutil.which("man"):
        assert "git kb lease take" in repo.kb("--help").out
        assert "git kb lease take" in repo.run("git", "help", "kb").out
    else:
        print("  man is missing, so the man page was not read")
    for shell in ("bash", "zsh", "fish"):
        assert f"gitkb completion {shell} --" in repo.kb("completion", shell).out


@contextlib.contextmanager
def serving(repo):
    with repo.start("gitkb", "web", "--no-open", "--port", "0", stderr=subprocess.STDOUT) as server:
        try:
            said = (re.search(rb"http://\S+", line) for line in server.stdout)
            address = next(filter(None, said), None)
            assert address, "git kb web printed no address"
            yield address[0].decode()
        finally:
            server.terminate()


def web_assets(repo):
    with serving(repo) as url, httpx.Client(follow_redirects=True, trust_env=False) as browser:
        page = browser.get(url).raise_for_status().text
        assets = re.findall(r'(?:href|src)="(/[^"]+\.(?:css|js|svg)[^"]*)"', page)
        assert assets, page
        for asset in assets:
            assert browser.get(urllib.parse.urljoin(url, asset)).raise_for_status().content


def use(way, programs):
    root = programs.parent.parent
    settings = isolated_environment(root / "home", root)
    settings["PATH"] = os.pathsep.join([str(programs), SYSTEM_GIT, "/usr/bin", "/bin"])
    with mock.patch.dict(os.environ, settings, clear=True):
        world = World(root)
        loaded = world.here.run("python", "-c", "import gitkb; print(gitkb.__file__)").out
        assert loaded.startswith(str(programs.parent)), loaded
        repo = demo(world)
        print(f"{way}: demo", flush=True)
        for check in (lenses, agent_shims, manual, web_assets):
            check(repo)
            print(f"{way}: {check.__name__.replace('_', ' ')}", flush=True)


def main(ways):
    if unknown := set(ways) - set(WAYS):
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(WAYS)}")
    with tempfile.TemporaryDirectory(prefix="gitkb-packaging-") as folder:
        for way, programs in install(Path(folder).resolve(), ways).items():
            use(way, programs)
    print("every install works")


if __name__ == "__main__":
    main(sys.argv[1:] or WAYS)
