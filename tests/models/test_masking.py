import base64
import random
from pathlib import Path

import pytest

from gitkb import models
from gitkb.git import Repo
from tests.world import aws_key


def private_key():
    body = base64.encodebytes(random.Random(0).randbytes(400)).decode().split()
    fence = "-----{} RSA PRIVATE" + " KEY-----"
    return [fence.format("BEGIN"), *body, fence.format("END")]


@pytest.mark.parametrize("margin", ["", "+", "-", " "])
def test_masking_keeps_every_line_at_its_number(margin):
    lines = [margin + line for line in ("before", *private_key(), "after")]

    sent = models.outgoing("", "\n".join(lines), {})[1].split("\n")

    assert len(sent) == len(lines) and sent[-1] == f"{margin}after"
    assert all(line.startswith(margin) for line in sent)
    assert not [line for line in private_key()[1:-1] if line[:20] in "".join(sent)]


def test_a_snapshot_holds_the_commits_text_without_secrets(project):
    (project.path / "link").symlink_to(project.path / "app.py")
    project.git("add", "link")
    files = {
        "app.py": "one\r\n",
        "logo.png": b"\x89PNG\0\0\0",
        "win.txt": aws_key().encode("utf-16"),
    }
    commit = project.commit(files | {"a/keys.py": f"KEY = '{aws_key()}'\n"})
    project.write({"app.py": "edited", ".env": "untracked"})

    with models.snapshot(Repo.discover(str(project.path)), commit) as folder:
        copies = {
            path.name: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
        }

    assert copies == {
        "app.py": b"one\r\n",
        "keys.py": b"KEY = 'AKIA****'\n",
        "win.txt": b"AKIA****",
    }
    assert not Path(folder).exists()
    assert aws_key() in (project.path / "a/keys.py").read_text()
