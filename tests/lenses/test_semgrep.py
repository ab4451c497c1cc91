"""Skipping semgrep, and its fast mode, never change the findings."""

import contextlib
import shutil

import pytest

from gitkb.git import Repo, diffs
from gitkb.lenses import policies, rules, semgrep
from gitkb.lenses.catalog import CheckSpec
from gitkb.lenses.change import Diff
from gitkb.lenses.checks import ON_DEMAND, Job
from gitkb.lenses.checks import semgrep as check
from tests.lenses.rules.samples import write_samples


def hits(clone, listed):
    code = Repo.discover(str(clone.path))
    judge = policies.in_worktree(code)
    job = Job(
        CheckSpec("semgrep"), Diff(code, diffs.staged(code), ()), judge, ON_DEMAND, None, listed
    )
    return sorted((hit.rule, hit.path, hit.line) for hit in check.run(job))


@pytest.mark.long
def test_the_prefilter_and_both_modes_agree_on_every_sample(repo, monkeypatch):
    samples = write_samples(repo.path)
    repo.git("add", ".")
    shipped = policies.in_worktree(None).rules
    filtered = hits(repo, shipped)
    assert {sample[:3] for sample in samples if sample[3]} <= set(filtered)
    assert not {sample[:3] for sample in samples if not sample[3]} & set(filtered)
    assert hits(repo, [rule._replace(requires=()) for rule in shipped]) == filtered
    programs = semgrep._programs
    broken = [(shutil.which("false"), "osemgrep", ["--experimental"])]
    monkeypatch.setattr(semgrep, "_programs", lambda: broken + programs()[1:])
    assert hits(repo, shipped) == filtered


@pytest.mark.parametrize(
    ("language", "pattern", "code"),
    [
        ("python", "requests.get(...)", "import requests as r\nr.get(1)"),
        ("python", "requests.get(...)", "from requests import get as fetch\nfetch(1)"),
        ("python", 'connect("prod.db")', 'NAME = "prod" + ".db"\nconnect(NAME)'),
        ("python", "import os.path", "from os.path import join"),
        ("python", "if (x): ...", "if x:\n    pass"),
        ("javascript", "function(...) { go() }", "const f = () => { go() }"),
        ("javascript", "axios.get(...)", "import { get } from 'axios'\nget(1)"),
        ("go", "http.Get(...)", 'package a\nimport web "net/http"\nfunc f() { web.Get("x") }'),
        (
            "java",
            "java.util.List.of(...)",
            "import java.util.*;\nclass A { void f() { List.of(1); } }",
        ),
    ],
)
def test_names_required_by_a_users_pattern_are_in_whatever_it_matches(
    world, language, pattern, code
):
    rule = rules.PatternRule("r", "", "high", "", [language], {"pattern": pattern})
    extension = min(rules.files.LANGUAGES[language], key=len)
    with contextlib.closing(semgrep.ScanFolder()) as workspace:
        workspace.add(code + "\n", extension)
        assert workspace.scan([check.as_semgrep(rule, "r")], 60).matches
    guarded = rule._replace(requires=rules.required_names(rule.matching))
    assert check.could_match([guarded], f"a.{extension}", code)


def test_semgrep_starts_once_or_not_at_all_and_opens_no_connection(world, repo):
    if not shutil.which("strace"):
        pytest.skip("needs strace")

    def traced():
        repo.run(
            "strace",
            "-f",
            "-o",
            "../calls",
            "-e",
            "trace=execve,connect",
            "gitkb",
            "check",
            code=None,
        )
        calls = (world.root / "calls").read_text()
        assert "AF_INET" not in calls
        return calls.count('"scan"')

    repo.api().entries.decide("No requests", forbid="requests.get(...)", lang="python")
    repo.stage({"plain.py": "def add(a, b):\n    return a + b\n"})
    assert traced() == 0
    repo.stage({"a.py": "import requests\nrequests.get(1)\n", "b.js": "debugger;\n"})
    assert traced() == 1


def test_semgrep_reads_every_extension_that_we_list(world):
    languages = rules.files.LANGUAGES
    listed = [rules.PatternRule(n, "", "high", "", [n], {"pattern-regex": "x"}) for n in languages]
    with contextlib.closing(semgrep.ScanFolder()) as workspace:
        names = {workspace.add("x\n", each) for found in languages.values() for each in found}
        assert workspace.scan([check.as_semgrep(r, r.id) for r in listed], 60).scanned == names


def test_a_file_that_semgrep_passes_over_is_not_a_pass(repo, monkeypatch):
    monkeypatch.setattr(semgrep, "_WRITTEN_AS", {"ts": "unknown"})
    repo.stage({"a.ts": "go()\n"})
    code, rule = (
        Repo.discover(str(repo.path)),
        rules.PatternRule("r", "", "high", "", ["ts"], {"pattern": "go()"}),
    )
    diff = Diff(code, diffs.staged(code), ())
    (skip,) = check.run(
        Job(CheckSpec("semgrep"), diff, policies.in_worktree(code), ON_DEMAND, None, [rule])
    )
    assert (skip.path, skip.failed) == ("a.ts", True)
