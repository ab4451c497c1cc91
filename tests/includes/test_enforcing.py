"""An included store's rules in checks, hooks, merges and the gate."""

import pytest

from gitkb.api import setup
from tests.agents.talk import Talk
from tests.cards.team import Member
from tests.includes.company import (
    ACME,
    BAD,
    REASON,
    fetch,
    forbid,
    gate,
    on_a_branch,
    publish,
    settings,
)

long = pytest.mark.long


def rules(report):
    return [each["rule"] for each in report["findings"]]


def test_its_globs_apply_to_our_paths(app):
    app.stage(BAD | {"tools/load.py": BAD["src/load.py"]})
    (found,) = (each for each in app.api().check().findings if each.decision)
    assert (found.rule, found.path, found.blocking) == ("acme/ADR-1", "src/load.py", True)
    assert REASON in found.message


def test_the_gate_takes_the_list_from_the_base_and_reports_a_removal(world, app):
    on_a_branch(app, BAD | settings())
    app.git("push", "-q", "origin", "change")
    ci = Member(world, world.clone("ci", "--branch", "change").path)
    report = gate(ci, 1)
    assert {"acme/ADR-1", "policy-weakened"} <= set(rules(report))
    assert "removes the included store 'acme'" in str(report["findings"])
    assert not (ci.path / ".git/kb/included").exists()


def test_the_gate_exits_3_if_it_cannot_fetch_though_this_clone_has_a_copy(world, app, org):
    on_a_branch(app, {"NOTES.md": "More\n"})
    org.path.rename(world.root / "away")
    (skip,) = gate(app, 3)["skipped"]
    assert "cannot fetch the included store 'acme'" in skip["reason"]
    assert "give this job read access" in skip["reason"]


def test_a_waiver_here_is_shown_and_one_there_does_not_count(app, org):
    on_a_branch(app, BAD)
    fingerprint = next(x["fingerprint"] for x in gate(app, 1)["findings"] if x["decision"])
    org.api().waive(fingerprint, "Theirs")
    assert "acme/ADR-1" in rules(gate(app, 1))
    app.api().waive(fingerprint, "The bytes are our own")
    waivers = gate(app, None)["waivers"]
    assert [(x["rule"], x["reason"]) for x in waivers] == [("acme/ADR-1", "The bytes are our own")]


@long
def test_a_comment_waives_it_only_by_its_whole_name(app):
    for name, waived in (("ADR-1", []), ("acme/ADR-1", ["acme/ADR-1"])):
        app.stage({"src/load.py": f"data = pickle.loads(body)  # kb-waive: {name} our own bytes\n"})
        assert [each["rule"] for each in app.json("check", code=None)["waivers"]] == waived


@long
def test_a_rule_that_the_project_disables_is_named_in_each_report(app):
    text = "include: {acme: ../org}\nchecks: {disable: [acme/ADR-1]}\n"
    app.stage(BAD | {".gitkb/config.yaml": text})
    skipped = app.json("check", code=None)["skipped"]
    assert ("acme/ADR-1", "the project disables it") in [(x["check"], x["reason"]) for x in skipped]


@long
def test_the_gate_sees_rules_that_this_clone_has_not_fetched_and_none_that_a_change_adds(app, org):
    forbid(org, "Never nap", r"nap\(")
    on_a_branch(app, {"src/run.py": "nap(1)\n"} | settings(acme=ACME, new="../absent"))
    assert "acme/ADR-3" in rules(gate(app, 1))
    assert "acme/ADR-3" in rules(gate(app, 1, "--no-store"))


@long
def test_a_clone_that_has_not_fetched_it_never_reports_clean(world, app):
    new = Member(world, world.clone("new").path)
    new.call(setup.init)
    new.stage({"src/fine.py": "FINE = 1\n"})
    assert "does not trust" in new.kb("check", code=3).out
    new.git("config", "kb.strict", "true")
    assert "COULD NOT CHECK" in new.run("git", "commit", "-m", "Fine", code=1).err


@long
def test_an_agent_cannot_commit_past_it_by_removing_the_include(app):
    app.call(setup.install_hooks)
    app.stage(BAD | settings())
    said = app.run("git", "commit", "-m", "Load", env={"GITKB_SESSION": "one"}, code=1).err
    assert "goes against acme/ADR-1" in said and "removes the included store 'acme'" in said


@long
def test_an_agent_is_told_right_after_its_edit(app):
    talk = Talk(app)
    talk.start()
    app.write(BAD)
    assert "goes against acme/ADR-1" in talk.touch(app.path / "src/load.py", "Write")


@long
def test_a_card_cannot_land_past_it_by_removing_the_include(app):
    card = app.card()
    work = app.take(card)
    work.commit(BAD | settings())
    assert "goes against acme/ADR-1" in work.kb("card", "verify", code=1).all
    app.kb("merge", card, "--yes", code=1)


@long
def test_semgrep_runs_its_patterns(app, org):
    pattern = ("--forbid", "nap(...)", "--lang", "python")
    org.kb("decide", "Never nap", "--area", "security", *pattern)
    fetch(app)
    app.stage({"src/run.py": "nap(\n    1\n)\n"})
    assert "acme/ADR-3" in rules(app.json("check", code=1))


@long
def test_a_rule_need_not_cover_any_of_our_files(world, app, org):
    org.api().entries.decide(
        "Keep buckets private", area="security", files=["deploy/**"], forbid_regex="public"
    )
    app.api().records.delete("ADR-1")
    fetch(app)
    shallow = Member(world, world.clone("shallow", "--depth=1").path)
    shallow.git("rm", "-q", "src/web.py")
    shallow.commit()
    assert gate(shallow, 0)["findings"] == []


@long
def test_a_file_that_moves_out_of_its_globs_is_reported(app):
    app.commit({f"src/part{number}.py": f"PART = {number}\n" for number in range(4)})
    publish(app, acme=ACME)
    app.git("switch", "-qc", "change")
    app.git("mv", "src/web.py", "web.py")
    app.commit()
    said = [x["message"] for x in gate(app, 0)["findings"] if "acme/ADR-1" in x["message"]]
    assert len(said) == 1 and "ask its owners" in said[0]
