"""Clean Python environments, made with uv."""

import os
import shutil
import subprocess
import sys


def uv(*arguments, **options):
    beside_us = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    program = shutil.which("uv", path=beside_us) or sys.exit("uv is missing; install '.[dev]'")
    subprocess.run([program, "--quiet", *map(str, arguments)], check=True, **options)


def environment(folder, python, *requirements):
    """A new virtual environment with these installed. Returns its folder of programs."""
    uv("venv", "--clear", "--python", python, folder)
    uv("pip", "install", "--python", folder / "bin" / "python", *requirements)
    return folder / "bin"
