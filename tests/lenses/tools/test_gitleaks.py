"""Against a stand-in that writes gitleaks' JSON report, and against gitleaks where it is there."""

import json
import shutil
import sys

import pytest

GITLEAKS = shutil.which("gitleaks")  # before the tests clear PATH
STAND_IN = """
import json, pathlib, sys
assert {"detect", "--no-git", "--redact", "--exit-code=0"} <= set(sys.argv)
config = pathlib.Path(".gitleaks.toml")
if config.exists() and "broken" in config.read_text():
    sys.exit("FTL unable to load gitleaks config")
allowed = "".join(path.read_text() for path in pathlib.Path().glob("*.toml"))
leaks = [
    {"RuleID": "house-token", "Description": "A house token.", "File": str(path), "StartLine": n,
     "EndLine": n, "Match": line, "Secret": line, "Fingerprint": f"{path}:house-token:{n}"}
    for path in pathlib.Path().rglob("*.txt")
    for n, line in enumerate(path.read_text().splitlines(), 1)
    if line.startswith("house-") and line not in allowed
]
pathlib.Path(sys.argv[-1].removeprefix("--report-path=")).write_text(json.dumps(leaks))
"""


@pytest.fixture
def gitleaks(programs):
    programs.write({"gitleaks": f"#!{sys.executable}\n{STAND_IN}"})
    (programs.path / "gitleaks").chmod(0o755)


def test_new_leaks_are_reported_without_their_text(checked, gitleaks):
    checked.use("gitleaks", {"a.txt": "house-old\n"})
    result = checked.staged({"a.txt": "house-new\nhouse-old\n"})
    assert result.found == [("a.txt", 1, "gitleaks.house-token", "medium")]
    assert "house-new" not in json.dumps(result.report)
    assert "unable to load" in checked.staged({".gitleaks.toml": "broken"}).failure


def test_the_gate_keeps_the_allowlist_of_the_base(checked, gitleaks):
    checked.use(
        "gitleaks", {".gitleaks.toml": "extend.path = 'more.toml'\n", "more.toml": "# house-ok\n"}
    )
    allow = "# house-new\n"
    result = checked.gate(
        {".gitleaks.toml": allow, "more.toml": allow, "a.txt": "house-ok\nhouse-new\n"}
    )
    assert result.found == [("a.txt", 2, "gitleaks.house-token", "medium")]


def test_an_absent_tool_is_skipped_only_where_it_has_files(checked):
    if shutil.which("gitleaks"):
        pytest.skip("gitleaks is installed")
    checked.use({"id": "gitleaks", "globs": ["*.env"]})
    assert checked.staged({"a.txt": "text\n"}).clean
    result = checked.staged({"a.env": "text\n"})
    assert (result.skips, result.failure) == ([(None, "gitleaks is not installed")], "")


def test_against_gitleaks_itself(checked, programs):
    if GITLEAKS is None:
        pytest.skip("needs gitleaks on PATH")
    (programs.path / "gitleaks").symlink_to(GITLEAKS)
    rule = "[[rules]]\nid = 'house-token'\ndescription = 'A house token'\nregex = 'house-[a-z]+'\n"
    files = {".gitleaks.toml": "extend.path = 'more.toml'\n", "more.toml": rule}
    checked.use("gitleaks", files | {"src/a.txt": "house-old\n"})
    result = checked.staged({"src/a.txt": "house-old\nhouse-new\nhouse-ok # gitleaks:allow\n"})
    assert result.found == [("src/a.txt", 2, "gitleaks.house-token", "medium")]
    assert "house-new" not in json.dumps(result.report)
    assert "unable to load" in checked.staged({".gitleaks.toml": "not toml"}).failure
