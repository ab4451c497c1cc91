"""`python -m tests.packaging.matrix [PYTEST ARGUMENTS]`: the suite on the newest Python and git.

`make test` covers the other corner: the Python and git that the machine has. The environment is
kept in .matrix; delete that to look for a newer Python. MATRIX_PYTHON=3.13 asks for another.
"""

import os
import shutil
import subprocess
import sys
import tomllib

from tests.packaging.environments import environment, uv
from tests.world import PROJECT, TOOLS


def python_from_conda_forge(folder, version):
    if not (folder / "bin" / "python").exists():
        if not shutil.which("micromamba"):
            sys.exit("micromamba is missing; it fetches the newest Python")
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        wanted = f"python={version}" if version else "python"
        subprocess.run([*create, "--prefix", folder, wanted], check=True)
    return folder / "bin" / "python"


def prepare(folder, version):
    extras = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    extras = extras["optional-dependencies"]
    tools = [name for name in extras["dev"] if not name.startswith("gitkb")]
    python = python_from_conda_forge(folder / "python", version)
    programs = environment(folder / "venv", python, "--editable", PROJECT, *tools)
    try:
        uv("pip", "install", "--python", programs / "python", *extras["semantic"])
    except subprocess.CalledProcessError:
        print("the semantic extra cannot be installed on this Python; going on without it")
    return programs


def git_alone(folder):
    """A folder for PATH. Tests count on finding neither gitkb nor the other tools beside git."""
    folder.mkdir(exist_ok=True)
    (folder / "git").unlink(missing_ok=True)
    (folder / "git").symlink_to(TOOLS / "bin" / "git")
    return folder


def main(arguments):
    version = os.environ.get("MATRIX_PYTHON", "")
    folder = PROJECT / ".matrix" / (version or "newest")
    programs, git = prepare(folder, version), git_alone(folder / "git")
    env = {**os.environ, "PATH": os.pathsep.join([str(git), os.environ["PATH"]])}
    for program in (programs / "python", git / "git"):
        subprocess.run([program, "--version"], check=True)
    arguments = arguments or ["-n", "auto", "--dist", "worksteal"]
    return subprocess.run([programs / "pytest", *arguments], cwd=PROJECT, env=env).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
