"""The fault harness: `python -m tests.faults [--count N] [--seed S] [--only WORD]`.

Faults come in runs, each on fresh repositories with a seed of its own, so `--seed S --count 20`
repeats the run that a failure names. Where a kill lands within a step is up to the scheduler.
"""

import argparse
import collections
import contextlib
import os
import random
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from tests.faults import kinds, victims
from tests.faults.scene import Scene
from tests.world import isolated_environment

_RUN = 20
_HAS_NAMESPACE = "--in-mount-namespace"


def _enter_mount_namespace():
    """There a small file system is ours alone, and is gone when we are, however we end."""
    unshare = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]
    try:
        subprocess.run([*unshare, "true"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return
    again = [sys.executable, "-m", "tests.faults", *sys.argv[1:], _HAS_NAMESPACE]
    os.execvp(unshare[0], [*unshare, *again])


def _run(scene, seed, names, wanted, survived):
    """Returns the kind of fault that was not survived, if any. Every kind comes before a repeat."""
    scene.reset(random.Random(seed))
    order = scene.random.sample(names, len(names)) if wanted <= len(names) else []
    name, struck = None, 0
    try:
        while struck < wanted:
            weights = [kinds.KINDS[each][1] for each in names]
            name = order[struck] if order else scene.random.choices(names, weights)[0]
            has_struck = kinds.KINDS[name][0](scene)
            scene.check()
            struck += has_struck
            survived[name] += has_struck
        name = "the end of a run"
        scene.finish()
    except Exception:
        print(f"FAILED after {name}, with --seed {seed}\n{traceback.format_exc(-4)[-2500:]}")
        return name
    return None


def main():
    parser = argparse.ArgumentParser(description="Interrupt gitkb, and check what is left.")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="only the kinds whose name has this word")
    parser.add_argument("--no-mount", action="store_true", help="fill no disk; limit file size")
    parser.add_argument(_HAS_NAMESPACE, action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not (options.in_mount_namespace or options.no_mount):
        _enter_mount_namespace()
    names = [name for name in kinds.KINDS if options.only in name]
    survived, failed = collections.Counter(), collections.Counter()
    victims.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="gitkb-faults-") as folder:
        root = Path(folder).resolve()
        environment = isolated_environment(root / "home", root)
        os.environ.clear()
        os.environ.update(environment)
        scene, seed = Scene(root, may_mount=options.in_mount_namespace), options.seed
        with contextlib.suppress(KeyboardInterrupt):  # what was done is still reported
            while (left := options.count - survived.total() - failed.total()) > 0:
                if name := _run(scene, seed, names, min(left, _RUN), survived):
                    failed[name] += 1
                print(f"seed {seed}: {survived.total()} survived", file=sys.stderr, flush=True)
                seed += 1
        if scene.has_small_disk:
            subprocess.run(["umount", "--lazy", scene.disk], check=True)
    print(f"{'fault':<30}survived  failed")
    for name in dict.fromkeys([*names, *failed]):
        print(f"{name:<30}{survived[name]:>8}{failed[name]:>8}")
    print(f"{'all':<30}{survived.total():>8}{failed.total():>8}")
    how = "a real tmpfs was filled" if scene.has_small_disk else "a file size limit stood in for it"
    print(f"Full disk: {how}.")
    return int(bool(failed) or survived.total() < options.count)


if __name__ == "__main__":
    sys.exit(main())
