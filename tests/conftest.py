import contextlib
import gc
import os
import signal
import tempfile
from pathlib import Path

import certifi
import pytest

pytest.register_assert_rewrite("tests.world")

from tests.harnesses import codex, harness, model, opencode, pi  # noqa: E402, F401
from tests.launcher import Launcher  # noqa: E402
from tests.offline_harnesses import (  # noqa: E402, F401
    claude,
    copilot,
    copilot_cache,
    gemini,
    offline,
    offline_harness,
)
from tests.saved_folder import SavedFolder  # noqa: E402
from tests.world import TOOLS, World, isolated_environment  # noqa: E402

INSTALLED = ("journeys", "cli", "docs", "packaging", "faults")
# These test how hooks are installed, and what plain git does with them. Their hooks start Python.
INSTALLED_HOOKS = ("setup", "remotes", "store")
# What 'make test' leaves to 'make test-long', so that it takes six minutes. CI runs both.
LONG_FIXTURES = {"browser", "codex", "gitea", "llama", "offline", "opencode", "pi"}  # real products
LONG_TESTS = (
    "tests/cli/test_completion.py",  # real shells
    "tests/cli/test_lazy_imports.py",
    "tests/cli/test_manual.py",
    "tests/compat/test_misread_imports.py",  # these four run the released version too
    "tests/compat/test_mixed_team.py",
    "tests/compat/test_new_rules.py",
    "tests/compat/test_planning_and_documents.py",
    "tests/compat/test_promises.py::test_no_json_field",  # hundreds of commands
    "tests/compat/test_web_routes.py",
    "tests/docs/test_examples.py::test_the_examples_run",
    "tests/faults/",
    "tests/fuzz/test_properties.py",
    "tests/landing/test_broken_worktrees.py",
    "tests/lenses/test_rules_outlast_limits.py",  # thousands of files
    "tests/lenses/tools/test_audits.py",
    "tests/mcp/test_ending.py",
    "tests/remotes/",  # real servers, terminals and waits
    "tests/setup/test_hook_files.py",  # real hook managers
    "tests/setup/test_sparse_clones.py",
    "tests/store/test_disk.py",
    "tests/store/test_plain_git.py",
    "tests/test_limits.py",
)
WITHOUT_TLS = {"hub", "model"}  # the scripted servers
MEMORY, DISK = "/dev/shm", tempfile.gettempdir()


def pytest_addoption(parser):
    parser.addoption("--installed", action="store_true", help="start every command afresh")
    parser.addoption("--long", action="store_true", help="run the slowest tests too")


def _has_room_in_memory():
    if not os.access(MEMORY, os.W_OK):
        return False
    disk = os.statvfs(MEMORY)
    return disk.f_bavail * disk.f_frsize > 4 << 30 and not disk.f_flag & os.ST_NOEXEC


def pytest_configure(config):
    if _has_room_in_memory():  # otherwise every write of every test waits for the disk
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)
    # A shell starts a background job with SIGINT ignored, and our children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(50_000, 20, 100)
    config.addinivalue_line("markers", "long: runs only with --long, to keep the suite quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if LONG_FIXTURES & set(item.fixturenames) or item.nodeid.startswith(LONG_TESTS):
            item.add_marker("long")


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all the modules and tests again


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not item.config.getoption("long"):
        pytest.skip("slow; 'make test-long' runs it")


@pytest.fixture(autouse=True)
def isolated(request, tmp_path_factory, monkeypatch):
    """A scratch HOME, and none of the variables of git, an agent or the machine's user."""
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.getbasetemp() / "homes" / os.urandom(6).hex()
    settings = isolated_environment(home, tmp_path_factory.getbasetemp())
    if WITHOUT_TLS & set(request.fixturenames):  # or each client would load every authority
        settings["SSL_CERT_DIR"] = settings["TMPDIR"]
        one_authority = request.getfixturevalue("one_authority")  # for clients that ignore that
        monkeypatch.setattr(certifi, "where", lambda: one_authority)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    # tempfile remembers its folder, so code run in this process would leave files for the next run.
    monkeypatch.setattr(tempfile, "tempdir", settings["TMPDIR"])
    return home


@pytest.fixture(scope="session")
def one_authority(tmp_path_factory):
    path = tmp_path_factory.mktemp("authority") / "one.pem"
    path.write_text("".join(certifi.contents().partition("-----END CERTIFICATE-----\n")[:2]))
    return str(path)


@pytest.fixture(scope="session")
def launcher(request, tmp_path_factory):
    if request.config.getoption("installed") or not hasattr(os, "fork"):
        yield None
        return
    with contextlib.closing(Launcher(tmp_path_factory.mktemp("launcher"))) as started:
        yield started


@pytest.fixture
def world(request, tmp_path, isolated, monkeypatch, launcher):
    with contextlib.ExitStack() as cleanup:
        if {"codex", "harness"} & set(request.fixturenames):  # Codex's sandbox hides /dev
            tmp_path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=DISK)))
        monkeypatch.chdir(tmp_path)
        folder = request.path.parent.name
        forking = None if folder in INSTALLED else launcher
        made = World(tmp_path.resolve(), forking, forks_hooks=folder not in INSTALLED_HOOKS)
        yield cleanup.enter_context(contextlib.closing(made))


@pytest.fixture(scope="session")
def templates():
    return {}


def _from_template(world, templates, names, build):
    """Build some of the world's folders the first time, and then write them again."""
    if names not in templates:
        build()
        templates[names] = {name: SavedFolder(world.root / name) for name in names}, world.root
        return
    saved, made_in = templates[names]
    for name in names:
        saved[name].write(world.root / name)
        if (config := world.root / name / ".git/config").exists():
            config.write_text(config.read_text().replace(str(made_in), str(world.root)))
            world.here.at(name).git("update-index", "-q", "--refresh")


@pytest.fixture
def repo(world, templates):
    """One repository with a commit and a store, and no remote."""

    def build():
        solo = world.repo("solo")
        solo.commit({"README.md": "# Solo\n"})
        solo.kb("init")

    _from_template(world, templates, ("solo",), build)
    return world.here.at("solo")


@pytest.fixture
def a(world, templates):
    """A clone of the shared remote that has started the store and published it."""

    def build():
        clone = world.clone("a")
        clone.kb("init")
        clone.kb("sync")

    if "remote" in vars(world):
        build()
    else:
        _from_template(world, templates, ("remote.git", "seed", "a"), build)
        world.remote = world.here.at("remote.git")
    return world.here.at("a")


@pytest.fixture
def b(world, a, templates):
    """A second clone, which has joined."""
    refs = world.remote.git("for-each-ref")

    def build():
        world.clone("b").kb("init")

    _from_template(world, templates.setdefault(refs, {}), ("b",), build)
    return world.here.at("b")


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
