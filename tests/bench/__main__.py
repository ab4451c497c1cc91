"""`make bench`, or `make bench ONLY=store`. Exits 1 if a target is missed.

`ONLY=all` adds the suites that otherwise run only by name.
"""

import importlib
import os
import platform
import shutil
import sys
from pathlib import Path

from tests.bench.measure import Results, scratch_world

SUITES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("*.py")
    if "\ndef run(world, results" in path.read_text()
)


def suite_of(name):
    return importlib.import_module(f"tests.bench.{name.partition('.')[0]}")


def chosen(names):
    by_name_only = [name for name in SUITES if hasattr(suite_of(name), "BY_NAME_ONLY")]
    usual = [name for name in SUITES if name not in by_name_only]
    if names == ["all"]:
        return [*usual, *by_name_only]
    if any(name.partition(".")[0] not in SUITES for name in names):
        sys.exit(f"usage: make bench [ONLY=all | ONLY='SUITE...'], of: {' '.join(SUITES)}")
    return names or usual


def main(names):
    results = Results()
    gitleaks = shutil.which("gitleaks")  # an optional peer
    with scratch_world() as world:
        if gitleaks:
            os.environ["PATH"] += os.pathsep + os.path.dirname(gitleaks)
        version = world.here.git("--version")
        print(f"Python {platform.python_version()}, {version}, {os.cpu_count()} cores")
        print("P is the time of 'python -c pass'. Times are medians of interleaved runs.")
        for name in names:
            getattr(suite_of(name), name.partition(".")[2] or "run")(world, results)
    print(f"\nMissed: {', '.join(results.missed)}" if results.missed else "\nEvery target was met.")
    return bool(results.missed)


sys.exit(main(chosen(sys.argv[1:])))
