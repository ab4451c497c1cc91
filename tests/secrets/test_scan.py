import subprocess
import sys
from pathlib import Path

import pytest

import gitkb
from gitkb.secrets import Secret, find

from .samples import fill, sample

TOKEN = sample("github-token")[0]


@pytest.mark.parametrize("before", ["", "naïve 日本語 🔑 ", "\udcff\udc80 ", "\0\0", "\u2028\f\r"])
def test_offsets_count_characters_and_lines_count_newlines(before):
    text = f"one\r\n{before}\n{before}{TOKEN}\n"
    start = text.index(TOKEN)
    assert find(text) == [Secret("github-token", "GitHub token", "critical", start, start + 40, 3)]


@pytest.mark.parametrize("text", ["", " ", "\udcff" * 50, "a" * 100_000, "token=" * 2000])
def test_odd_texts_are_clean(text):
    assert find(text) == []


def test_findings_come_in_text_order():
    rules = ["npm-token", "aws-access-key", "github-token"] * 1000
    secrets = find("\n".join(sample(rule, seed)[0] for seed, rule in enumerate(rules)))
    assert [(secret.line, secret.rule) for secret in secrets] == list(enumerate(rules, 1))


@pytest.mark.parametrize("place", ['token = "{}"', "https://ci:{}@github.com/acme/shop"])
def test_the_most_specific_rule_names_an_overlap(place):
    assert [secret.rule for secret in find(place.format(TOKEN), "app.py")] == ["github-token"]


def test_an_overlap_keeps_the_worst_severity():
    [secret] = find(f"token: {sample('jwt')[0]}", "app.yaml")
    assert (secret.rule, secret.severity) == ("jwt", "high")


def test_an_overlap_keeps_the_whole_extent():
    value = fill(f"<alnum:12>.{TOKEN}.<alnum:12>")
    [secret] = find(f"token={value}", ".env")
    assert (secret.start, secret.end) == (6, 6 + len(value))


def test_ordinary_text_never_loads_re2():
    program = """
import sys
from gitkb.secrets import find
find("Keep the retry logic in the worker.")
assert "gitkb.secrets.shapes" not in sys.modules
find("The authentication token is renewed by services/session_manager.py, see https://acme.io/")
find('@task\\ndef get(key):\\n    token = self._settings.npm_config_user_agent["api-key"]', "a.py")
assert "re2" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(gitkb.__file__).parents[1])
