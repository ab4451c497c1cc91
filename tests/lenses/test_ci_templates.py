import os
import re
import subprocess

import pytest
import yaml

from gitkb.lenses.formats import FORMATS
from tests.world import PROJECT

GITHUB = PROJECT / "hooks" / "ci" / "github-actions.yml"
GITLAB = PROJECT / "hooks" / "ci" / "gitlab-ci.yml"


def github_steps():
    return yaml.safe_load(GITHUB.read_text())["jobs"]["gate"]["steps"]


def gitlab_job():
    return yaml.safe_load(GITLAB.read_text())["gitkb-gate"]


def test_actionlint_accepts_the_github_template(tool, world):
    world.here.run(tool("actionlint"), GITHUB)


def test_github_installs_before_it_checks_out_full_history():
    steps = github_steps()
    install = next(n for n, step in enumerate(steps) if "pip install" in step.get("run", ""))
    checkout = next(n for n, step in enumerate(steps) if "checkout" in step.get("uses", ""))
    assert install < checkout
    assert steps[checkout]["with"] == {"fetch-depth": 0, "persist-credentials": True}


def test_gitlab_collects_the_reports_that_the_gate_writes():
    job = gitlab_job()
    assert all(isinstance(line, str) for line in job["script"])
    written = dict(re.findall(r"--output (\w+)=(\S+)", job["script"][-1]))
    reports = {"codequality": written["gitlab"], "junit": written["junit"]}
    assert job["artifacts"] == {"when": "always", "reports": reports}
    assert job["variables"]["GIT_DEPTH"] == "0"


@pytest.mark.parametrize("template", [GITHUB, GITLAB])
def test_templates_name_real_formats(template):
    named = re.findall(r'--(?:output|format) "?(\w+)', template.read_text())
    assert named and set(named) <= set(FORMATS)


@pytest.mark.parametrize("host", ["github", "gitlab"])
def test_an_unset_source_fails_with_the_remedy(host):
    script = github_steps()[1]["run"] if host == "github" else gitlab_job()["script"][0]
    done = subprocess.run(["sh", "-ec", script], env=os.environ, capture_output=True, text=True)
    assert done.returncode == 3
    assert "variable GITKB_SOURCE" in done.stdout + done.stderr
