"""The released versions, and a way to run each one from the project's git history."""

import hashlib
import os
import site
import subprocess
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.world import PROJECT, Clone


class Release(NamedTuple):
    commit: str
    snapshot: str  # what `digest` gives for its folder in versions/


# Commits, not tags: a tag does not travel with every clone.
RELEASES = {
    "0.1.0": Release(
        "4fd7a12eaecbe3b4b2cd7fabd017e97561112533",
        "c3c80076e642f5c4151c33d57a912a51df089ea95816e03656b73560554cc2fc",
    ),
}


def digest(folder):
    """The SHA-256 of a folder's files, joined in the order of their names."""
    files = sorted(folder.iterdir())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def install(version, folder):
    """Install a release's code in a folder, with today's libraries. Returns its bin folder."""
    commit, source = RELEASES[version].commit, folder / "source"
    git = ("git", "-c", f"safe.directory={PROJECT}", "-C", PROJECT)
    archive = subprocess.run(
        [*git, "archive", commit, "gitkb", "lenses", "hooks", "docs"], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"needs commit {commit[:7]} of the project's history")
    source.mkdir()
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "release.pth").write_text("\n".join([str(source), *site.getsitepackages()]))
    programs = folder / "bin"
    for name in ("gitkb", "git-kb"):
        (programs / name).write_text(f'#!/bin/sh\nexec "{programs}/python" -P -m gitkb "$@"\n')
        (programs / name).chmod(0o755)
    return programs


class ReleasedClone(Clone):
    """A clone whose user has not upgraded: every command and hook in it runs the release."""

    starts_commands = True

    def __init__(self, world, path, programs):
        super().__init__(world, path)
        self.programs = programs

    @property
    def env(self):
        return {"PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}"}

    def start(self, *argv, env=None, **options):
        return super().start(*argv, env=self.env | (env or {}), **options)

    def run(self, *argv, env=None, **options):
        return super().run(*argv, env=self.env | (env or {}), **options)

    def kb(self, *args, **options):
        return self.run("gitkb", *args, **options)

    def at(self, path):
        return ReleasedClone(self.world, self.path / path, self.programs)
