"""`make bench`, or `make bench ONLY=store`. Exits 1 if a target is missed."""

import importlib
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from tests.bench.measure import Results
from tests.world import World, isolated_environment

SUITES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("*.py")
    if "\ndef run(world, results" in path.read_text()
)


def main(names):
    results = Results()
    with tempfile.TemporaryDirectory(prefix="gitkb-bench-") as folder:
        root = Path(folder).resolve()
        environment = isolated_environment(root / "home", root)
        if gitleaks := shutil.which("gitleaks"):  # an optional peer
            environment["PATH"] += os.pathsep + os.path.dirname(gitleaks)
        os.environ.clear()
        os.environ.update(environment)
        world = World(root)
        version = world.here.git("--version")
        print(f"Python {platform.python_version()}, {version}, {os.cpu_count()} cores")
        print("P is the time of 'python -c pass'. Times are medians of interleaved runs.")
        for name in names or SUITES:
            module, _, part = name.partition(".")
            suite = importlib.import_module(f"tests.bench.{module}")
            if names or not getattr(suite, "BY_NAME_ONLY", False):
                getattr(suite, part or "run")(world, results)
    print(f"\nMissed: {', '.join(results.missed)}" if results.missed else "\nEvery target was met.")
    return bool(results.missed)


sys.exit(main(sys.argv[1:]))
