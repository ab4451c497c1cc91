"""A project's own lenses, rules and configuration."""

import pytest

from gitkb.api import lenses
from tests.world import aws_key, command_lens

LENS = """---
id: payments
name: Payments
applies_when:
  globs: ['billing/**']
---
Use integers.
"""
RULES = """rules:
  - id: no-float
    message: Money is an integer.
    languages: [python]
    severity: ERROR
    pattern: float(...)
"""


def test_a_project_adds_a_lens_with_rules_of_its_own(repo, found):
    repo.commit(
        {".gitkb/lenses/payments.md": LENS, ".gitkb/lenses/rules/payments/money.yml": RULES}
    )
    repo.stage({"other.py": "float(1)\n"})
    assert found() == []
    repo.stage({"billing/pay.py": "x = float(1)\n"})
    assert ("no-float", "billing/pay.py", 1) in found()
    assert "Use integers." in repo.kb("lens", "prime").out
    assert repo.json("lens", "show", "payments")["rules"] == ["no-float"]


def test_an_override_changes_only_what_it_mentions(repo):
    repo.write({".gitkb/lenses/security.md": "---\nseverity: medium\n---\n"})
    repo.stage({"app.py": aws_key()})
    report = repo.api().check()
    assert report.outcome == "clean"
    (finding,) = report.findings
    assert (finding.severity, finding.blocking) == ("medium", False)
    assert "Bind SQL" in repo.call(lenses.get, "security").body


@pytest.mark.parametrize(
    "files",
    [
        {".gitkb/lenses/security.md": "---\ndisabled: true\n---\n"},
        {".gitkb/config.yaml": "lenses:\n  disable: [security]\n"},
        {".gitkb/config.yaml": "checks:\n  disable: secrets\n"},
        {".gitkb/config.yaml": "\ufeffChecks:\r\n  Ignore: ['*.py']\r\n".encode("utf-16-le")},
    ],
)
def test_what_a_project_switches_off_is_listed_as_skipped(repo, files):
    repo.write(files)
    repo.stage({"app.py": aws_key()})
    report = repo.api().check()
    assert report.outcome == "clean"
    assert report.findings == () and len(report.skipped) == 1


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        (
            "lenses/p.md",
            LENS.replace("globs", "glob"),
            "p.md:5: unknown key 'glob' (did you mean 'globs'?)",
        ),
        (
            "lenses/p.md",
            LENS.replace("name: Payments", "checks: [secret]"),
            "p.md:3: 'secret' is not one of",
        ),
        ("lenses/p.md", LENS.replace("['billing/**']", "[*.py]"), "p.md:5: "),
        ("lenses/p.md", "No front matter", "p.md:1: a lens starts with front matter"),
        ("lenses/securty.md", "---\ndisabled: true\n---\n", "did you mean 'security'"),
        ("lenses/r.yml", RULES.replace("pattern", "patern"), "r.yml:6: unknown key 'patern'"),
        (
            "config.yaml",
            "checks:\n  blok: high\n",
            "config.yaml:2: unknown key 'blok' (did you mean 'block'?)",
        ),
        (
            "config.yaml",
            "lenses:\n  large_change: many\n",
            "config.yaml:2: expected a whole number",
        ),
        (
            "config.yaml",
            "lenses:\n  disable: [desgin]\n",
            "config.yaml:2: there is no lens 'desgin'",
        ),
        (
            "config.yaml",
            "checks: {}\nchecks: {}\n",
            "config.yaml:2: the key 'checks' is given twice",
        ),
        ("config.yaml", "[" * 5000, "config.yaml:1: "),
        ("config.yaml", "[" * 70 + "]" * 70, "nests too deeply"),
        ("config.yaml", "a: &a [*a]", "too large or nests too deeply"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_cause(repo, path, text, said):
    repo.write({f".gitkb/{path}": text})
    assert said in repo.kb("lens", "list", code=3).err


def test_a_hook_that_cannot_check_warns_and_goes_on_unless_strict(repo):
    repo.stage({".gitkb/config.yaml": "checks: [", "app.py": "x = 1\n"})
    assert "kb.strict" in repo.run("git", "-c", "kb.strict=true", "commit", "-m", "x", code=1).err
    assert "COULD NOT CHECK" in repo.run("git", "commit", "-m", "x").err


def test_a_command_runs_only_while_it_is_trusted_in_any_worktree(world, repo):
    repo.commit(command_lens(f"touch {world.root}/first"))
    repo.git("worktree", "add", "-q", "../second")
    second = repo.at("../second")
    second.stage({"app.py": "x = 1\n"})
    assert "git kb trust" in second.kb("check", code=3).out
    assert "touch" in repo.kb("trust", code=1).err and not (world.root / "first").exists()
    repo.trust()
    second.write({".gitkb/config.yaml": "checks: {timeout: 30}\n"})
    assert second.api().check().outcome == "clean"
    second.write(command_lens(f"touch {world.root}/changed"))
    second.kb("check", code=3)
    assert (world.root / "first").exists() and not (world.root / "changed").exists()


def test_a_check_belongs_to_the_most_severe_lens_that_lists_it(repo):
    mild = "---\nseverity: low\napplies_when: {globs: ['*.txt'], baseline: true}\n"
    repo.write({".gitkb/lenses/aaa.md": mild + "checks: [secrets, decisions]\n---\n"})
    repo.api().entries.decide("No foo", forbid_regex="foo")
    repo.stage({"n.txt": f"{aws_key()}\nfoo\n"})
    for lens in ("security", "architecture"):
        report = repo.api().check()
        assert report.outcome == "findings"
        found = report.findings
        assert [f.blocking for f in found if f.lens == lens] == [True]
        repo.stage({"a.py": "x = 1\n"})


def test_skipping_security_says_that_secrets_went_unchecked(repo):
    repo.stage({"n.txt": aws_key()})
    assert "secrets: left out by --skip" in repo.kb("check", "--skip", "security").out


def test_a_hook_tells_of_a_weaker_policy_and_an_agent_is_judged_by_heads(repo):
    repo.write({".gitkb/config.yaml": "checks: {ignore: ['**']}\n"})
    repo.stage({"n.txt": aws_key()})
    assert "weaker than HEAD's: it ignores '**'" in repo.run("git", "commit", "-m", "x").err
    repo.stage({".gitkb/config.yaml": "checks: {disable: [secrets]}\n", "o.txt": aws_key(1)})
    said = repo.run("git", "commit", "-m", "x", env={"GITKB_SESSION": "s"}, code=1).err
    assert "aws-access-key" in said and "disables 'secrets'" in said
    repo.commit()
    repo.stage({"p.txt": aws_key(2)})
    assert repo.run("git", "commit", "-m", "x", env={"GITKB_SESSION": "s"}).err == ""


def test_a_hook_with_a_broken_policy_runs_the_shipped_one_and_masks_the_cause(repo):
    repo.write({".gitkb/config.yaml": f"checks: {{block: {aws_key(1)}}}\n"})
    repo.stage({"n.txt": aws_key()})
    said = repo.run("git", "commit", "-m", "x", code=1).err
    assert "aws-access-key" in said and "Could not check" in said and "config.yaml:1" in said
    assert aws_key(1) not in (said + repo.kb("check", code=3).all).upper()
