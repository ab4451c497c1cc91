"""Decisions that enforce themselves, and waivers."""

import random

import pytest

from gitkb.api import checks, edits
from gitkb.errors import BadInput
from gitkb.lenses.findings import fingerprint
from tests.world import aws_key, foreign_event

CALL = "import requests\n\nrequests.get(url, timeout=1)\n"
FORBID = {"files": ["src/**"], "forbid": "requests.get(...)", "lang": "python"}


def test_a_teammates_hook_blocks_new_violations_citing_the_reason(a, b):
    a.commit({"src/old.py": CALL, "tools/free.py": CALL})
    flags = ["--files", "src/**", "--forbid", "requests.get(...)", "--lang", "python"]
    made = a.kb("decide", "Use the shared HTTP client", "-m", "It retries.", *flags).out
    assert "1 existing place matches" in made and "src/old.py:3" in made
    a.git("push", "--no-verify")
    a.api().sync()
    b.git("pull")
    b.commit({"src/old.py": CALL + "x = 1\n", "tools/more.py": CALL}, verify=True)
    b.stage({"src/new.py": "from requests import get\n\nget(url, timeout=1)\n"})
    said = b.run("git", "commit", "-m", "x", code=1).err
    assert "src/new.py:3" in said and 'ADR-1, "Use the shared HTTP client": It retries.' in said


def test_only_accepted_decisions_are_enforced_and_superseding_lifts(repo, found):
    repo.stage({"src/new.py": CALL})
    repo.api("agent-1").entries.decide("Shared client", **FORBID)
    assert found() == []
    repo.api().proposals.accept("ADR-1")
    assert found() == [("ADR-1", "src/new.py", 3)]
    repo.api("agent-1").entries.decide("Any client", supersedes=["ADR-1"])
    repo.as_agent("edit", "ADR-1", "--unset", "rule", code=1)
    assert found() == [("ADR-1", "src/new.py", 3)]
    repo.api().proposals.accept("ADR-2")
    assert found() == []
    repo.call(edits.undo)
    assert found() == [("ADR-1", "src/new.py", 3)]


def test_a_regex_or_a_rule_file_can_be_the_rule(repo, found):
    rule = "rules:\n- id: x\n  languages: [js]\n  patterns:\n"
    rule += "  - pattern: log($X)\n  - pattern-not: log('ok')\n"
    repo.write({"rule.yml": rule})
    repo.kb("decide", "No plain http", "--forbid-regex", r"^url: http://")
    repo.kb("decide", "Log only ok", "--rule", "rule.yml")
    repo.stage({"conf.txt": "# url: http://a\nurl: http://b\n", "a.ts": "log('ok')\nlog('no')\n"})
    assert found() == [("ADR-2", "a.ts", 2), ("ADR-1", "conf.txt", 2)]
    assert repo.json("edit", "ADR-1", "--forbid-regex", "http://")["existing_matches"] == 2


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--forbid", "foo((("], "needs its language"),
        (["--forbid", "foo(((", "--lang", "python"], "Invalid pattern for Python"),
        (["--forbid", "foo()", "--lang", "pyton"], "did you mean 'python'"),
        (["--forbid", "foo(((", "--lang", "typescript"], "Invalid pattern for TypeScript"),
        (["--forbid", " ", "--lang", "python"], "--forbid is empty"),
        (["--forbid", "a()", "--lang", "python", "--files", "*.go"], "can never match in *.go"),
        (["--forbid-regex", "(?=a)"], "RE2"),
        (["--forbid-regex", "a*"], "matches any file"),
        (["--forbid", "a", "--forbid-regex", "a"], "needs its language"),
        (["--rule", "rule.yml"], "rule.yml:3: 'fix' is not a key that matches"),
    ],
)
def test_a_rule_is_validated_before_anything_is_stored(repo, flags, said):
    repo.write({"rule.yml": "languages: [python]\npattern: a()\nfix: b()\n"})
    assert (
        said in repo.kb("decide", "Title", *flags, code=2).err and repo.api().entries.list() == []
    )


@pytest.mark.parametrize(
    "rule", ["junk", {"pattern": "foo(((", "languages": ["python"]}, {"regex": "("}]
)
def test_a_peers_broken_rule_is_reported_and_hides_nothing(repo, rule):
    repo.tamper(foreign_event("decision", set={"title": "T", "files": ["**"], "rule": rule}))
    repo.stage({"a.py": "foo(1)\nbreakpoint()\n"})
    report = repo.api().check()
    assert report.outcome == "could-not-check"
    assert [finding.rule for finding in report.findings] == ["py-debugger-left"]


@pytest.mark.parametrize(
    ("text", "is_waived"),
    [
        ('K = "{}"  # kb-waive: aws-access-key revoked in March', True),
        ('/* kb-waive: security/aws-access-key -- revoked in March */\nK = "{}"', True),
        ('K = "{}"  # kb-waive: aws-access-key', False),
        ('K = "{}"  # kb-waive: other-rule revoked in March', False),
        ('a = 1  # kb-waive: aws-access-key revoked in March\nK = "{}"', False),
    ],
)
def test_an_inline_waiver_needs_its_rule_and_a_reason(repo, text, is_waived):
    repo.stage({"a.txt": text.format(aws_key())})
    report = repo.json("check", code=int(not is_waived))
    listed = [(waiver["reason"], waiver["author"]) for waiver in report["waivers"]]
    assert listed == [("revoked in March", "Clone SOLO <solo@example.com>")] * is_waived


def test_an_agent_cannot_waive(repo):
    repo.stage({"a.txt": f"{aws_key()} # kb-waive: secrets trust me"})
    (finding,) = repo.as_agent("check", "--json", code=1).json["findings"]
    assert "only a person" in finding["message"]
    repo.as_agent("waive", finding["fingerprint"], "--reason", "trust me", code=1)


def test_a_stored_waiver_is_published_follows_its_file_and_covers_no_other(world, a, found):
    a.stage({"one.txt": aws_key(), "two.txt": aws_key()})
    one, two = a.json("check", code=1)["findings"]
    assert one["fingerprint"] != two["fingerprint"]
    waiver = a.api().waive(one["fingerprint"][:6], "a revoked key")
    assert world.remote.json("show", waiver.id)["reason"] == "a revoked key"
    assert found(clone=a) == [("aws-access-key", "two.txt", 1)]
    a.git("rm", "-qf", "two.txt")
    assert "a revoked key (store, by Clone A" in a.run("git", "commit", "-m", "x").err
    a.git("mv", "one.txt", "moved.txt")
    assert found(all_files=True, clone=a) == []
    a.commit()
    a.git("push")
    a.commit({"copy.txt": f"Another file, with other words in it\n{aws_key()}"})
    assert found(all_files=True, clone=a) == [("aws-access-key", "copy.txt", 2)]
    a.git("rm", "-q", "copy.txt")
    a.call(edits.delete, waiver.id)
    assert found(all_files=True, clone=a) == [("aws-access-key", "moved.txt", 1)]


def test_a_waiver_expires(repo, found):
    repo.stage({"one.txt": aws_key()})
    report = repo.call(checks.check)
    assert report.outcome == "findings"
    (finding,) = report.findings
    repo.refusal(checks.waive, finding.fingerprint, "r", until="2001-01-01", error=BadInput)
    repo.refusal(checks.waive, "nonsense", "r")
    waiver = repo.api().waive(finding.fingerprint, "r", until="2999-01-01")
    assert found() == []
    repo.kb("edit", waiver.id, "--until", "yesterday")
    assert len(found()) == 1


def test_a_stored_waiver_does_not_cover_other_code_once_its_file_is_gone(repo, found):
    call = "import requests\nr = requests.get(\n    {},\n    timeout=1,\n)\n"
    repo.api().entries.decide("Shared client", **FORBID)
    repo.stage({"src/h.py": call.format("health")})
    repo.api().waive(repo.json("check", code=1)["findings"][0]["fingerprint"], "a probe")
    repo.stage({"src/h.py": call.format("payments")})
    assert found() == [("ADR-1", "src/h.py", 2)]
    repo.git("rm", "-qf", "src/h.py")
    repo.stage({"src/a.py": call.format("payments"), "src/b.py": call.format("health")})
    assert found() == [("ADR-1", "src/a.py", 2), ("ADR-1", "src/b.py", 2)]


def test_reformatting_a_match_or_editing_a_matched_body_is_not_new(repo, found):
    repo.api().entries.decide("Shared client", **FORBID)
    repo.api().entries.decide("No legacy", forbid="def legacy(...): ...", lang="python")
    repo.api().entries.decide("No handlers", forbid="app.on(...)", lang="js")
    repo.api().entries.decide("No plain http", forbid_regex="http://")
    handler = "app.on('a', (x) => {\n  one(x)\n})\n"
    old = 'é = requests.get("a", timeout=1)\ndef legacy():\n    one()\nu = "http://a"\n'
    repo.commit({"src/a.py": old, "b.js": handler})
    new = "é = requests.get(  # why\n    'a',\n    timeout=1,\n)  # note\n"
    new += "def legacy():\n    two()\nu = 'http://a'  # note\n"
    repo.stage({"src/a.py": new, "b.js": handler.replace("one", "two")})
    assert found() == []
    repo.stage({"src/a.py": old.replace("é =", "requests.get(b, timeout=1); é =")})
    assert found() == [("ADR-1", "src/a.py", 1)]


def test_no_extension_nul_or_long_line_hides_a_forbidden_call(repo, found):
    repo.api().entries.decide("No fetch", forbid="fetch(...)", lang="js")
    hidden = {"a.mts": "", "b.cts": "", "c.js": "/* \0 */ ", "d.js": f"s = '{'x ' * 3000}'; "}
    video = b"".join(b"G@\0\x10" + random.Random(n).randbytes(184) for n in range(200))
    repo.stage({name: f"{start}fetch(u)\n" for name, start in hidden.items()})
    repo.stage({"video.ts": video + b" fetch("})
    assert found() == [("ADR-1", name, 1) for name in hidden]


@pytest.mark.parametrize(
    ("disabled", "left"), [("decisions", "py-debugger-left"), ("semgrep", "ADR-1")]
)
def test_decisions_and_semgrep_are_disabled_separately(repo, disabled, left):
    repo.api().entries.decide("Shared client", **FORBID)
    repo.write({".gitkb/config.yaml": f"checks: {{disable: [{disabled}, missing-tests]}}\n"})
    repo.stage({"src/a.py": CALL + "breakpoint()\n"})
    report = repo.json("check", code=None)
    assert [finding["rule"] for finding in report["findings"]] == [left]
    assert {skip["check"] for skip in report["skipped"]} == {disabled, "missing-tests"}


@pytest.mark.parametrize("call", ["requests.get({}, timeout=1)", "requests.get(\n{}, timeout=1)"])
def test_an_old_comment_above_new_code_is_a_new_waiver(repo, call):
    comment, old, new = "# kb-waive: ADR-1 a probe\n", call.format("a"), call.format("b")
    repo.api().entries.decide("Shared client", **FORBID)
    repo.commit({"src/a.py": f"{comment}{old}\n"})
    repo.stage({"src/a.py": f"{comment}{new}\n{old}\n"})
    assert "only a person" in repo.as_agent("check", code=1).out


def test_a_new_rule_that_nothing_breaks_says_so(repo):
    made = repo.kb("decide", "No pickles", "--forbid-import", "pickle").out
    assert made.endswith("  nothing breaks its rule today\n")


def test_a_match_that_starts_in_blank_lines_is_reported_and_waived_at_its_code(repo):
    kb = repo.api()
    decision = kb.entries.decide("No print", forbid_regex=r"^\s*print\(")
    repo.stage({"a.py": "x = 1\n\n\nprint(x)\n"})
    (finding,) = kb.check(staged=True).findings
    assert finding.line == 4
    # Stored waivers name this, which version 0.1.0 made from the first line and the match.
    assert finding.fingerprint == fingerprint("\0".join([decision.id, "print(", "0"]))
    repo.stage({"a.py": "x = 1\n\n\nprint(x)  # kb-waive: ADR-1 it is the output\n"})
    assert kb.check(staged=True).findings == ()
