"""The gate, in a fresh clone as CI makes one."""

import json
import shutil

import pytest

from gitkb.api import lenses
from tests.world import REF, aws_key, command_lens

LEAK = {"app.py": f'KEY = "{aws_key()}"\n'}
WAIVED = {"app.py": f'KEY = "{aws_key()}"  # kb-waive: secrets it is revoked\n'}
CALL = {"src/new.py": "import requests\n\nrequests.get(url, timeout=1)\n"}
FORBID = {"forbid": "requests.get(...)", "lang": "python"}


@pytest.fixture
def propose(world, a):
    """Push `base` to main and each change to a branch, then clone that branch afresh."""

    def push(*changes, base=None, flags=()):
        a.commit(base)
        a.git("switch", "-qc", "feature")
        for change in changes:
            a.commit(change)
        a.git("push", "--no-verify", "origin", "main", "feature")
        a.api().sync()
        return world.clone("ci", "--branch=feature", *flags)

    return push


def gate(ci, *flags, code):
    return ci.json("gate", "--base", "origin/main", *flags, code=code)


def rules(report):
    return [finding["rule"] for finding in report["findings"]]


@pytest.mark.parametrize("flags", [[], ["--filter=blob:none"]])
def test_it_fetches_the_store_and_enforces_decisions(a, propose, flags):
    a.api().entries.decide("Use the shared client", **FORBID)
    ci = propose(CALL, base={"src/old.py": CALL["src/new.py"] + "# old\n"}, flags=flags)
    report = gate(ci, code=1)
    assert [(f["rule"], f["path"]) for f in report["findings"]] == [("ADR-1", "src/new.py")]
    assert report["findings"][0].keys() >= {
        "lens",
        "rule",
        "severity",
        "path",
        "line",
        "message",
        "fingerprint",
    }
    assert (
        ci.git("for-each-ref", "refs/kb", "refs/kb-sync") == ""
        and ci.git("status", "--porcelain") == ""
    )


def test_a_change_cannot_weaken_its_own_gate_or_run_its_own_commands(world, propose):
    weakening = {
        ".gitkb/config.yaml": "checks: {ignore: ['*.py'], block: critical}\n",
        ".gitkb/lenses/security.md": "---\ndisabled: true\n---\n",
        **command_lens(f"touch {world.root}/ran"),
        ".semgrepignore": "*\n",
    }
    report = gate(propose(LEAK | weakening), code=1)
    assert (
        rules(report) == ["aws-access-key", *["policy-weakened"] * 3]
        and not (world.root / "ran").exists()
    )
    assert "turns the security lens off" in json.dumps(report)


def test_the_bases_commands_run_and_stricter_policy_is_no_attempt(propose):
    ci = propose(
        {"a.py": "x = 1\n", ".gitkb/config.yaml": "checks: {block: low}\n"},
        base=command_lens("grep -Hn 'x = 1' {files}"),
    )
    assert rules(gate(ci, code=0)) == ["x"]


def test_a_policy_that_would_not_load_is_blocked(propose):
    assert rules(gate(propose({".gitkb/config.yaml": "checks: ["}), code=1)) == ["policy-invalid"]


@pytest.mark.parametrize("allowed", [True, False])
def test_waivers_are_listed_with_their_authors_or_refused(a, propose, allowed):
    base = {".gitkb/config.yaml": f"gate: {{new_waivers: {'allow' if allowed else 'refuse'}}}\n"}
    a.api().waive(_fingerprint_of(a, {"b.py": aws_key(1)}), "also revoked")
    report = gate(propose(WAIVED | {"b.py": aws_key(1)}, base=base), code=int(not allowed))
    assert [(w["source"], w["author"]) for w in report["waivers"]] == [
        ("inline", "Clone A <a@example.com>"),
        ("store", "Clone A <a@example.com>"),
    ] * allowed


def _fingerprint_of(clone, files):
    clone.stage(files)
    report = clone.api().check()
    assert report.outcome == "findings"
    (finding,) = report.findings
    clone.git("reset", "-q", "--hard")
    return finding.fingerprint


def test_a_pinned_rule_outlives_its_lifting_which_is_reported(a, propose):
    a.api().entries.decide("Use the shared client", **FORBID)
    a.call(lenses.pin)
    a.git("add", ".gitkb")
    a.api().entries.edit("ADR-1", status="deprecated")
    report = gate(propose(CALL | {".gitkb/pinned-rules.json": "[]"}), code=1)
    assert rules(report) == ["ADR-1", "policy-weakened"]
    assert [(each["how"], each["author"]) for each in report["lifted"]] == [
        ("deprecated", "Clone A <a@example.com>")
    ]


def test_a_secret_removed_by_a_later_commit_still_fails(propose):
    (finding,) = gate(propose(LEAK, {"app.py": "x = 1\n"}), code=1)["findings"]
    assert finding["commit"]


def test_only_the_branchs_own_change_is_judged_after_the_base_moves(world, a, propose):
    ci = propose({"clean.txt": "x"})
    a.git("switch", "-q", "main")
    a.commit(LEAK)
    a.git("push", "--no-verify", "origin", "main")
    ci.git("fetch")
    assert gate(ci, code=0)["files"] == 1
    ci.git("merge", "-q", "--no-edit", "origin/main")
    assert gate(ci, code=0)["files"] == 1


def test_no_store_passes_on_lenses_and_a_configured_one_must_be_readable(world, a, propose):
    ci = propose({"clean.txt": "x"})
    world.remote.git("update-ref", "-d", REF)
    gate(ci, code=0)
    a.git("switch", "-q", "main")
    a.commit({".gitkb/config.yaml": "store: {remote: origin}\n"})
    a.git("push", "--no-verify", "origin", "main")
    ci.git("fetch")
    assert "git kb sync" in gate(ci, code=3)["skipped"][0]["reason"]
    shutil.rmtree(world.remote.path)
    assert "cannot reach" in gate(ci, code=3)["skipped"][0]["reason"]


def test_without_a_merge_base_it_names_the_fetch_to_run(propose):
    ci = propose({"a.txt": "a"}, {"b.txt": "b"}, flags=["--depth=1"])
    assert (
        "git fetch origin main:refs/remotes/origin/main"
        in ci.kb("gate", "--base", "origin/main", code=3).err
    )
    ci.git("fetch", "--depth=1", "origin", "main:refs/remotes/origin/main")
    assert "git fetch --unshallow" in ci.kb("gate", "--base", "origin/main", code=3).err
    ci.git("fetch", "--unshallow")
    gate(ci, code=0)
    ci.git("switch", "-q", "--orphan", "unrelated")
    ci.commit({"c.txt": "c"})
    assert "unrelated" in ci.kb("gate", "--base", "origin/main", code=3).err


def test_every_format_is_written_in_one_run_with_the_secret_masked(propose):
    ci = propose(LEAK)
    names = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown")
    outputs = [f"--output={name}=../{name}.out" for name in names]
    assert ci.kb(
        "gate", "--base", "origin/main", "--format", "github", *outputs, code=1
    ).out.startswith("::error ")
    for name in names:
        written = (ci.path.parent / f"{name}.out").read_text()
        assert "app.py" in written and aws_key() not in written
    ci.kb("gate", "--base", "nonsense", *outputs, code=3)
    assert all("nonsense" in (ci.path.parent / f"{name}.out").read_text() for name in names)


@pytest.mark.long
def test_five_thousand_files_are_diffed_locally(a, propose):
    ci = propose({"z.py": LEAK["app.py"]})
    blob = ci.git("hash-object", "-w", "--stdin", stdin="x = 1\n")
    ci.git(
        "update-index",
        "--index-info",
        stdin="".join(f"100644 {blob}\tmany/{n}.py\n" for n in range(5000)),
    )
    ci.commit()
    assert gate(ci, code=1)["files"] == 5001


def test_the_store_is_on_the_bases_remote_and_its_absence_is_listed(world, a, propose):
    a.api().entries.decide("Use the shared client", **FORBID)
    ci = propose(CALL, flags=["--origin=upstream"])
    assert "no store was found" in ci.kb("check").out
    assert "ADR-1" in rules(ci.json("gate", "--base", "HEAD^", code=1))
    ci.git("remote", "add", "origin", world.repo("fork.git", "--bare").path)
    assert "ADR-1" in rules(ci.json("gate", "--base", "upstream/main", code=1))
    assert "no store was found" in ci.kb("gate", "--base", "HEAD^").out


def _pinned(**changed):
    return json.dumps([{"id": "a", "title": "T", "rule": {"regex": "a"}} | changed])


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("config.yaml", f"checks: {{block: {aws_key()}}}", "is not one of"),
        ("pinned-rules.json", _pinned(files=5), "'files' takes a list"),
        ("pinned-rules.json", _pinned(rule={"regex": "("}), "is not valid"),
        ("pinned-rules.json", _pinned(rule={"pattern": "f(((", "languages": ["go"]}), "Invalid"),
        (
            "lenses/r.yml",
            "rules: [{id: r, message: m, languages: [python], patterns: [pattern-not: a()]}]",
            "the rule 'r' could not run: you need at least one positive term",
        ),
    ],
    ids=["token", "files", "regex", "pattern", "negation"],
)
def test_a_policy_that_would_not_run_is_blocked_and_masked(propose, path, text, said):
    report = gate(propose({f".gitkb/{path}": text}), code=1)
    (message,) = [f["message"] for f in report["findings"] if f["rule"] == "policy-invalid"]
    assert said in message and aws_key() not in json.dumps(report).upper()
