import os

import pytest

pytest.register_assert_rewrite("tests.world")

from tests.harnesses import codex, harness, model, opencode, pi  # noqa: E402, F401
from tests.world import TOOLS, World, isolated_environment  # noqa: E402


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """A scratch HOME, and none of the variables of git, an agent or the machine's user."""
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.getbasetemp() / "homes" / os.urandom(6).hex()
    settings = isolated_environment(home, tmp_path_factory.getbasetemp())
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return home


@pytest.fixture
def world(tmp_path, isolated, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = World(tmp_path.resolve())
    yield made
    made.close()


@pytest.fixture
def repo(world):
    """One repository with a commit and a store, and no remote."""
    solo = world.repo("solo")
    solo.commit({"README.md": "# Solo\n"})
    solo.kb("init")
    return solo


@pytest.fixture
def a(world):
    """A clone of the shared remote that has started the store and published it."""
    clone = world.clone("a")
    clone.kb("init")
    clone.kb("sync")
    return clone


@pytest.fixture
def b(world, a):
    """A second clone, which has joined."""
    clone = world.clone("b")
    clone.kb("init")
    return clone


@pytest.fixture
def tool():
    """The path of a program from `make tools`, skipping the test where it is absent."""

    def find(name):
        for folder in (TOOLS / "bin", TOOLS / "node_modules" / ".bin"):
            if (folder / name).exists():
                return folder / name
        return pytest.skip(f"needs {name}; run 'make tools'")

    return find


@pytest.fixture
def recent_git(world, tool, monkeypatch):
    """Put a git that knows reftable first on PATH."""
    folder = world.root / "recent-git"
    folder.mkdir()
    (folder / "git").symlink_to(tool("git"))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
