"""A signed rule stays in force until a listed person lifts it."""

import json

import pytest

from gitkb import config
from gitkb.api import edits, lenses, setup
from gitkb.errors import KbError
from tests.cli.test_start_up import imported
from tests.signing.keys import (
    BREAKING,
    RULE,
    gate,
    listed,
    plant,
    problems,
    program,
    push_branch,
    require,
    signature_id,
    statements_in,
)
from tests.world import REF

long = pytest.mark.long
LIFTINGS = [
    pytest.param(("rm", "ADR-1"), "was deleted", id="rm"),
    *(
        pytest.param(words, how, marks=long, id=how)
        for words, how in [
            (("edit", "ADR-1", "--files", "docs/**"), "had its files changed"),
            (("edit", "ADR-1", "--warn"), "had its rules changed"),
            (("edit", "ADR-1", "--unset", "rule"), "had its rules removed"),
            (("edit", "ADR-1", "--zone", "archive"), "was archived"),
            (("edit", "ADR-1", "--status", "deprecated"), "was marked deprecated"),
            (("decide", "Pickle is fine", "--supersedes", "ADR-1"), "was marked superseded"),
        ]
    ),
]


@pytest.mark.parametrize(("words", "how"), LIFTINGS)
def test_an_unsigned_lifting_is_stored_and_reported_until_a_signer_approves(team, words, how):
    assert "stored but will not count" in team.dev.kb(*words).err
    team.sync()
    report = gate(team.ci, code=1)
    holds = "the rule that lead@example.com signed still holds"
    assert problems(report) == {"ADR-1": f"it {how} without a signature, so {holds}"}
    assert report["lifted"] == []
    team.lead.kb("sign", "ADR-1", "--yes")
    assert gate(team.ci, code=0)["unsigned"] == []


@pytest.mark.parametrize(("words", "how"), LIFTINGS)
def test_a_signers_own_lifting_is_signed_as_it_is_made(team, words, how):
    assert "will not count" not in team.lead.kb(*words).err
    team.lead.api().sync()
    assert gate(team.ci, code=0)["unsigned"] == []


@long
def test_an_unsigned_expiry_is_reported(team):
    assert "will not count" in team.dev.kb("edit", "ADR-1", "--expires", "2001-01-01").err
    team.sync()
    assert "had its expiry changed" in problems(gate(team.ci, code=1))["ADR-1"]


@long
@pytest.mark.parametrize("importer", ["dev", "lead"])
def test_an_import_is_never_signed(team, importer):
    line = {"id": "x1", "kind": "decision", "title": "No eval", "status": "accepted"}
    line |= {"files": ["src/**"], "rule": {"regex": "eval"}}
    team.lead.write({"../in.jsonl": json.dumps(line)})
    team.lead.kb("import", "jsonl", "../in.jsonl")
    team.lead.kb("sign", "--all", "--yes")
    team.sync()
    push_branch(team.dev, "eval", {"src/run.txt": "eval\n"})
    team.lead.write({"../in.jsonl": json.dumps(line | {"status": "deprecated"})})
    assert "will not count" in getattr(team, importer).kb("import", "jsonl", "../in.jsonl").err
    team.sync()
    assert "was marked deprecated" in problems(gate(team.ci, "eval", code=1))["ADR-2"]


@long
def test_importing_whole_events_warns_too(team):
    team.dev.api().entries.edit("ADR-1", zone="archive")
    team.dev.kb("export", "jsonl", "../all.jsonl")
    assert (
        "will not count: ADR-1 was archived" in team.lead.kb("import", "jsonl", "../all.jsonl").err
    )


def test_a_signers_edit_does_not_sign_someone_elses(team):
    team.dev.api().entries.edit("ADR-1", files=["docs/**"])
    team.sync()
    said = team.lead.kb("edit", "ADR-1", "--title", "Never pickle").err
    assert "other changes that nobody signed" in said
    team.lead.api().sync()
    gate(team.ci, code=1)


@long
def test_merging_concurrent_edits_signs_nothing(team):
    team.lead.kb("edit", "ADR-1", "-m", "One.\n\nTwo.\n\nThree.")
    team.sync()
    team.dev.kb("edit", "ADR-1", "-m", "One, or not.\n\nTwo.\n\nThree.", "--add-files", "!src/l*")
    team.dev.kb("sync")
    team.lead.kb("edit", "ADR-1", "-m", "One.\n\nTwo.\n\nThree, surely.")
    team.sync()
    assert "files" in problems(gate(team.ci, code=1))["ADR-1"]


@long
def test_undo_by_a_signer_signs_the_earlier_rule_again(team):
    team.lead.api().entries.edit("ADR-1", files=["docs/**"])
    assert [each.kind for each in team.lead.call(edits.undo)] == ["decision"]
    team.lead.api().sync()
    assert gate(team.ci, code=1)["unsigned"] == []
    team.lead.call(edits.undo)  # of the decision itself
    team.lead.api().sync()
    gate(team.ci, code=0)


@long
def test_a_rule_outlasts_a_lifting_that_crossed_with_it(team):
    key = team.lead.git("config", "user.signingKey")
    team.dev.git("config", "user.signingKey", key)
    team.dev.api().records.delete("ADR-1")
    team.lead.api().entries.edit("ADR-1", add_files=["lib/**"])
    team.sync()
    gate(team.ci, code=1)


@long
def test_an_agent_never_signs_though_the_key_is_there(team):
    proposed = team.lead.as_agent("decide", "No eval", *RULE[:-1], "eval", "--json").json["id"]
    assert "only a person may sign" in team.lead.as_agent("sign", proposed, "-y", code=1).err
    assert team.lead.json("show", proposed)["signed_by"] == []
    team.lead.api().proposals.accept(proposed)
    assert team.lead.json("show", proposed)["signed_by"] == ["lead@example.com"]


@long
def test_a_decision_that_is_renumbered_is_signed_under_its_new_number(team):
    team.dev.api().entries.decide("Takes the number")
    team.dev.api().sync()
    team.lead.kb("decide", "No eval", *RULE[:-1], "eval")
    team.lead.api().sync()
    push_branch(team.dev, "eval", {"src/run.txt": "eval\n"})
    assert [each["rule"] for each in gate(team.ci, "eval", code=1)["findings"]] == ["ADR-3"]


@long
def test_a_successor_that_waits_for_its_card_lifts_nothing_yet(team):
    team.lead.trust()
    team.lead.take(team.lead.card()).api().entries.decide("Pickle is fine", supersedes=["ADR-1"])
    team.lead.api().sync()
    gate(team.ci, code=1)


@long
def test_a_redacted_decisions_rule_holds_and_its_copy_is_named(team):
    signature = signature_id(team.dev)
    said = team.dev.kb("redact", "ADR-1", "--yes").err
    assert "ADR-1 was redacted without a signature" in said
    assert f"git kb redact {signature[:8]}" in said
    gate(team.ci, code=1)


def test_redacting_the_signatures_stops_the_gate_until_a_signer_answers(team):
    signature = signature_id(team.dev)
    old = statements_in(team.dev, signature)
    team.dev.api().records.delete("ADR-1")
    assert "the gate now stops" in team.dev.kb("redact", signature, "--yes").err
    assert "git kb sign ADR-1" in gate(team.ci, code=3)["skipped"][-1]["reason"]
    plant(team.dev, signature, old)  # an earlier version is no answer
    team.sync()
    assert any(each["failed"] for each in gate(team.ci)["skipped"])
    team.lead.kb("sign", "ADR-1", "--yes")
    gate(team.ci, code=0)


@long
def test_a_commit_that_drops_the_signatures_lifts_nothing(team):
    team.dev.tamper(dict.fromkeys(team.dev.event_paths()))
    team.dev.git("push", "-q", "origin", REF)
    assert "was deleted" in problems(gate(team.ci, code=1))["ADR-1"]


@long
def test_the_gate_does_not_pass_without_the_store(team, world):
    world.remote.git("update-ref", "-d", REF)
    gate(team.ci, code=3)


@long
def test_a_pinned_rule_is_the_signed_one_and_outlasts_a_replaced_store(team, world):
    team.dev.api().entries.edit("ADR-1", files=["docs/**"])
    team.sync()
    team.lead.call(lenses.pin)
    team.lead.git("add", ".gitkb")
    require(team.lead, listed(team.lead))
    empty = world.repo("empty")
    empty.call(setup.init, hooks=False)
    empty.git("push", "-qf", world.remote.path, REF)
    gate(team.ci, code=1)


@long
def test_a_change_cannot_turn_signing_off_for_itself(team):
    team.dev.api().records.delete("ADR-1")
    team.dev.api().sync()
    push_branch(team.dev, "off", BREAKING | {".gitkb/config.yaml": "verify: none\n"})
    messages = [each["message"] for each in gate(team.ci, "off", code=1)["findings"]]
    assert any("no longer asks for signed rules" in each for each in messages)


@long
def test_a_signed_rule_follows_its_files_when_its_decision_is_gone(team):
    team.lead.git("mv", "src", "lib")
    require(team.lead, listed(team.lead))
    team.dev.api().records.delete("ADR-1")
    team.dev.api().sync()
    push_branch(team.lead, "moved", {"lib/load.txt": "pickle\n"})
    gate(team.ci, "moved", code=1)


def test_local_checks_go_by_the_signed_rule_and_verify_it_only_once(team):
    team.dev.api().records.delete("ADR-1")
    team.dev.stage(BREAKING)
    assert team.dev.api().check().outcome == "findings"
    team.dev.kb("check", code=1, env=program(team.dev, "ssh-keygen", "exit 99"))


@long
def test_a_broken_ssh_keygen_is_no_pass(team):
    team.dev.api().records.delete("ADR-1")
    team.dev.api().sync()
    broken = program(team.ci, "ssh-keygen", "echo 'No user exists for uid 7' >&2; exit 255")
    words = ("gate", "--base", "origin/main", "--head", "origin/breaking")
    assert "No user exists" in team.ci.kb(*words, env=broken, code=3).all
    team.ci.kb(*words, code=1)  # and the failure was not cached


@long
def test_a_shallow_gate_says_that_it_cannot_tell(team, world):
    team.dev.api().records.delete("ADR-1")
    team.dev.api().sync()
    team.lead.commit({"later.txt": "later\n"})
    team.lead.git("push", "-q", "--no-verify")
    shallow = world.clone("shallow", "--depth", "1")
    shallow.commit(BREAKING)
    assert "git fetch --unshallow" in shallow.kb("gate", "--base", "origin/main", code=3).all


def test_show_and_the_web_shell_say_who_signed(team, routes):
    assert "signed by   lead@example.com" in team.dev.kb("show", "ADR-1").out
    page = routes(team.dev).http.get(f"/records/{team.dev.json('show', 'ADR-1')['id']}").text
    assert "Signed by" in page
    team.dev.kb("edit", "ADR-1", "--files", "docs/**")
    shown = team.dev.json("show", "ADR-1")
    assert shown["signed_by"] == []
    assert "what lead@example.com signed still holds:\nin src/**" in shown["signing"]
    assert "BEGIN SSH" not in team.dev.kb("log").out


@long
def test_nothing_is_loaded_or_run_when_signing_is_off(repo):
    repo.kb("decide", "No pickle", *RULE)
    repo.stage({"src/app.txt": "clean\n"})
    for command in ("hooks run pre-commit", "show ADR-1", "edit ADR-1 --tags safety"):
        loaded = {name for name in imported(repo, *command.split()) if "gitkb.signing." in name}
        assert loaded <= {"gitkb.signing.kinds"}, command
    assert "signed_by" not in repo.json("show", "ADR-1")
    assert "does not ask for signed rules" in repo.kb("sign", code=1).err


@pytest.mark.parametrize(
    "text", ["signed: rules", "signed: [Rules]", "signed:\n  rules: true\n  waivers: false"]
)
def test_the_setting_is_read_as_people_write_it(text):
    assert config.parse(text.encode()).signed == ["rules"]


def test_a_misspelt_setting_is_refused():
    with pytest.raises(KbError, match="not one of rules, waivers, signoffs"):
        config.parse(b"signed: [rule]")
