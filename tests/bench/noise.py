"""`python -m tests.bench.noise [FOLDER]`: what the checks say about other people's code.

Each package is staged as one change. Whether a blocking finding is false takes reading it, so all
are listed; name a FOLDER to keep the repositories and reports, and to download only once.
"""

import contextlib
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.world import World, isolated_environment

PYPI = ("celery==5.4.0", "httpie==3.2.4", "radicale==3.2.3", "scrapy==2.11.2", "supervisor==4.2.5")
NPM = ("@node-red/nodes@4.0.2", "fastify@4.28.1", "knex@3.1.0", "mongoose@8.5.1", "pm2@5.4.2")


def _folder_name(package):
    return package.strip("@").replace("==", "-").replace("@", "-").replace("/", "-")


def _download(package, folder):
    """The source archive, from whichever registry this machine's pip or npm is set to use."""
    folder.mkdir(parents=True, exist_ok=True)
    if package in PYPI:
        # Only the package itself must be source; its build tools may come as wheels.
        source_only = f"--no-binary={package.partition('==')[0]}"
        argv = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", source_only, package]
    else:
        argv = ["npm", "pack", "--ignore-scripts", "--loglevel=error", package]
    if not any(folder.glob("*gz")):
        subprocess.run(argv, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    (archive,) = folder.glob("*gz")
    return archive


def _files(archive):
    """Regular files only, less the top folder, and none that would land outside the work tree."""
    with tarfile.open(archive) as members:
        for member in members:
            parts = member.name.split("/")[1:]
            if member.isfile() and parts and {"", "..", ".git"}.isdisjoint(map(str.lower, parts)):
                yield "/".join(parts), members.extractfile(member).read()


def _measure(world, package, archive):
    name, files = _folder_name(package), dict(_files(archive))
    repo = world.repo(name)
    repo.write(files)
    repo.git("add", "--force", ".")
    result = repo.run("gitkb", "check", "--staged", "--json", code=None)
    assert result.out, result.err
    world.here.write({f"{name}.json": result.out})

    report = result.json
    lines = sum(len(data.splitlines()) for data in files.values() if b"\0" not in data)
    blocking = [finding for finding in report["findings"] if finding["blocking"]]
    unchecked = [skip for skip in report["skipped"] if skip["failed"]]
    counts = (lines, len(blocking), len(report["findings"]) - len(blocking), len(unchecked))
    _print_counts(package, *counts)
    for finding in blocking:
        print(f"  blocks     {finding['path']}:{finding['line']}  {finding['rule']}")
    for skip in unchecked:
        print(f"  unchecked  {skip['path'] or skip['check']}  {skip['reason']}")
    return counts


def _print_counts(name, lines, blocking, advice, unchecked):
    found = f"{blocking} blocking, {advice} advice, {unchecked} could not be checked"
    print(f"{name}: {lines:,} lines, {found}", flush=True)


def main(kept=None):
    scratch = contextlib.nullcontext(kept) if kept else tempfile.TemporaryDirectory()
    with scratch as folder:
        downloads = Path(folder).resolve() / "downloads"
        archives = {name: _download(name, downloads / _folder_name(name)) for name in PYPI + NPM}
        root = Path(tempfile.mkdtemp(prefix="run-", dir=downloads.parent))
        environment = isolated_environment(root / "home", root)
        if "PYTHONPATH" in os.environ:  # to measure another checkout
            environment["PYTHONPATH"] = os.environ["PYTHONPATH"]
        os.environ.clear()
        os.environ.update(environment)
        world = World(root)
        rows = [_measure(world, package, archive) for package, archive in archives.items()]
    _print_counts("In all", *map(sum, zip(*rows, strict=True)))
    if kept:
        print(f"The repositories and full reports are in {root}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
