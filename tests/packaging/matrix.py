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
    # Only git: the other programs in .tools are for the tests that ask for them.
    (programs / "git").symlink_to(TOOLS / "bin" / "git")
    return programs


def main(arguments):
    version = os.environ.get("MATRIX_PYTHON", "")
    programs = prepare(PROJECT / ".matrix" / (version or "newest"), version)
    env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    for program in ("python", "git"):
        subprocess.run([programs / program, "--version"], check=True)
    arguments = arguments or ["-n", "auto", "--dist", "worksteal"]
    return subprocess.run([programs / "pytest", *arguments], cwd=PROJECT, env=env).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
