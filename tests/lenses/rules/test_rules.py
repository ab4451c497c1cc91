"""The shipped semgrep rules, against their examples."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import re2
import yaml

from tests.lenses.rules.samples import MARKER, write_samples

LENSES = Path(__file__).parents[3] / "lenses"
RULE_FILES = sorted(LENSES.glob("rules/*/*.yml"))
RULES = [
    (file, rule)
    for file in RULE_FILES
    for rule in yaml.load(file.read_text(encoding="utf-8"), yaml.CSafeLoader)["rules"]
]
LANGUAGES = {
    "python": ("py-", ["python"]),
    "javascript": ("js-", ["javascript", "typescript"]),
    "go": ("go-", ["go"]),
    "java": ("java-", ["java"]),
}
SEVERITIES = ["low", "medium", "high", "critical"]
IMPORT = re.compile(r'import |from \S+ import |const .* = require\(|\t"[\w./-]+"$')
LINES_BEFORE, LINES_AFTER = 6, 2


def front_matter(rule_file):
    text = (LENSES / f"{rule_file.parent.name}.md").read_text(encoding="utf-8")
    return yaml.load(text.split("---\n")[1], yaml.CSafeLoader)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    return folder, write_samples(folder)


def matching_examples(samples):
    """Yield each matching example with its file's lines. Markers name rules, so are left out."""
    folder, examples = samples
    for example in examples:
        if example.should_match:
            lines = (folder / example.relative_path).read_text(encoding="utf-8").splitlines()
            before, rest = lines[: example.line - 1], lines[example.line - 1 :]
            yield example, _code(before), _code(rest)


def _code(lines):
    return [line for line in lines if not MARKER.match(line)]


def test_rules_match_exactly_their_examples(tmp_path):
    folder, home = tmp_path / "code", tmp_path / "home"
    examples = write_samples(folder)
    (folder / ".semgrepignore").touch()
    home.mkdir()
    tools = Path(sys.executable).parent

    scan = subprocess.run(
        [
            tools / "semgrep",
            *("scan", "--experimental", "--metrics=off", "--disable-version-check", "--jobs=1"),
            *("--json", "--quiet", "--no-rewrite-rule-ids", "--no-git-ignore", "--disable-nosem"),
            *("--max-target-bytes=0", *(f"--config={file}" for file in RULE_FILES), "."),
        ],
        cwd=folder,
        env={
            "PATH": f"{tools}{os.pathsep}{os.defpath}",
            "HOME": str(home),
            "SEMGREP_SEND_METRICS": "off",
            "SEMGREP_ENABLE_VERSION_CHECK": "0",
            "SEMGREP_SETTINGS_FILE": str(home / "settings.yml"),
            "SEMGREP_LOG_FILE": str(home / "semgrep.log"),
            "SEMGREP_VERSION_CACHE_PATH": str(home / "version"),
        },
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert scan.returncode == 0, scan.stdout + scan.stderr
    report = json.loads(scan.stdout)
    assert report["errors"] == []
    found = {(hit["check_id"], hit["path"], hit["start"]["line"]) for hit in report["results"]}
    assert [e for e in examples if e.should_match and e[:3] not in found] == []
    assert [e for e in examples if not e.should_match and e[:3] in found] == []


def test_every_rule_has_both_examples(samples):
    _, examples = samples
    assert {(example.rule_id, example.should_match) for example in examples} == {
        (rule["id"], should_match) for _, rule in RULES for should_match in (True, False)
    }


def test_rule_ids_are_unique():
    assert len({rule["id"] for _, rule in RULES}) == len(RULES)


def test_rules_are_well_formed():
    for file, rule in RULES:
        prefix, languages = LANGUAGES[file.stem]
        lens = front_matter(file)
        severity = rule["metadata"]["severity"]
        assert rule["id"].startswith(prefix)
        assert rule["languages"] == languages, rule["id"]
        assert rule["severity"] == "WARNING", rule["id"]
        assert "$" not in rule["message"], f"{rule['id']} could print matched text"
        assert rule["metadata"]["requires"], rule["id"]
        assert "semgrep" in lens["checks"], rule["id"]
        assert SEVERITIES.index(severity) <= SEVERITIES.index(lens["severity"]), rule["id"]


@pytest.mark.parametrize("engine", [re, re2], ids=["re", "re2"])
def test_requires_holds_around_each_matching_example(samples, engine):
    requires = {rule["id"]: rule["metadata"]["requires"] for _, rule in RULES}
    unmet = []
    for example, before, rest in matching_examples(samples):
        imports = [line for line in before if IMPORT.match(line)]
        text = "\n".join([*imports, *before[-LINES_BEFORE:], *rest[: LINES_AFTER + 1], ""])
        unmet += [
            (example, regex)
            for regex in requires[example.rule_id]
            if not engine.search(regex, text)
        ]
    assert unmet == []


def test_each_matching_line_routes_its_lens(samples):
    triggers = {rule["id"]: front_matter(file)["applies_when"] for file, rule in RULES}
    unrouted = []
    for example, _, (line, *_) in matching_examples(samples):
        when = triggers[example.rule_id]
        if not when.get("baseline") and not any(
            re.search(rf"\b{re.escape(word)}\b", line, re.IGNORECASE) for word in when["keywords"]
        ):
            unrouted.append(example)
    assert unrouted == []
