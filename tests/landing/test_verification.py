import os
import signal
import subprocess

import pytest

from gitkb.api import edits, queue, setup, sync
from gitkb.cards import commands
from gitkb.git import Repo
from tests.cards.team import CHECK, unreachable, wait_for
from tests.world import aws_key


@pytest.fixture
def work(solo):
    taken = solo.take(solo.card())
    taken.commit({"a.txt": "a"})
    return taken


def test_a_pass_stores_an_immutable_report_bound_to_the_commit(solo, work):
    notes = ("--cmd", "echo hello", "--risk", "Slow disks", "--question", "Keep the flag?")
    report = work.json("card", "verify", *notes)
    assert report["passed"] and report["commit"] == work.tip("HEAD")
    assert [(c["command"], c["exit"], c["output"]) for c in report["commands"]] == [
        (CHECK, 0, ""),
        ("echo hello", 0, "hello"),
    ]
    assert all(each["seconds"] >= 0 for each in report["commands"])
    assert (report["changed"], report["risks"]) == (["a.txt"], ["Slow disks"])
    assert report["questions"] == ["Keep the flag?"] and solo.status(report["card"]) == "in-review"
    assert "cannot be changed" in solo.refusal(edits.delete, report["id"])


def test_the_targets_commands_run_whatever_the_branch_or_cmd_says(work):
    work.commit({"broken": "", ".gitkb/config.yaml": "verify: none\ntarget: " + branch(work)})
    report = work.verify(commands=["true"])
    assert not report.passed
    assert report.problems == (f"'{CHECK}' exited with 1",)
    assert work.api().cards.get(report.card).lease.status == "running"


def branch(work):
    return work.git("branch", "--show-current")


def test_output_is_trimmed_and_masked(work):
    work.write({"../key": aws_key()})
    ran = work.verify(commands=["seq 200000; cat ../key; exit 3"])
    assert not ran.passed
    output = ran.commands[1].output
    assert len(output) <= 4001 and "200000" in output and "AKIA****" in output
    assert aws_key() not in work.git("log", "-p", "refs/kb/main")


@pytest.mark.parametrize("path", ["a.txt", "untracked.txt"])
def test_uncommitted_changes_are_refused(work, path):
    work.write({path: "changed"})
    assert path in work.kb("card", "verify", code=1).err


def test_a_command_that_edits_tracked_files_does_not_pass(work):
    assert "changed during" in work.kb("card", "verify", "--cmd", "echo x > a.txt", code=1).out


def test_no_commands_is_no_pass_unless_config_says_none(solo, work):
    solo.configure(verify=[])
    assert "git kb setup" in work.kb("card", "verify", code=1).out
    work.kb("card", "verify", "--cmd", " ", code=2)
    solo.configure(verify="none")
    assert work.verify().passed


def test_untrusted_commands_do_not_run(solo, work):
    solo.commit({".gitkb/config.yaml": "verify: [touch ../ran]"})
    assert "git kb trust" in work.kb("card", "verify", code=1).err
    assert not (work.path / "../ran").exists()


def test_lens_findings_scope_and_an_empty_branch_fail_it(solo):
    work = solo.take(solo.card("Scoped", "--files", "src/**"))
    assert "changes nothing" in work.kb("card", "verify", code=1).out
    work.commit({"src/keys.txt": aws_key(), "stray.txt": "x"})
    work.commit({"src/keys.txt": "gone"})
    said = work.kb("card", "verify", code=1).out
    assert "src/keys.txt:1" in said and "stray.txt is outside" in said and aws_key() not in said


def test_a_hung_command_is_stopped_with_its_output_kept(solo, work):
    solo.configure(verify_timeout=1)
    commands = ("--cmd", "sleep 600 & echo started", "--cmd", "echo begun; sleep 600")
    _, background, hung = work.json("card", "verify", *commands, code=1)["commands"]
    assert background["exit"] == 0 and hung["exit"] == 124 and "begun" in hung["output"]


def test_ctrl_c_leaves_the_lease_running(work):
    process = work.start("gitkb", "card", "verify", "--cmd", "echo $$ > ../pid; exec sleep 600")
    pid = work.path / "../pid"
    wait_for(lambda: pid.exists() and pid.read_text())
    process.send_signal(2)
    process.communicate()
    assert process.returncode == 130 and work.json("card", "show")["lease"]["status"] == "running"
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_ctrl_c_while_a_command_is_starting_still_ends_it(world, monkeypatch):
    started, popen = [], subprocess.Popen

    def interrupted(*args, **options):
        started.append(popen(*args, **options))
        signal.raise_signal(signal.SIGINT)
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    with pytest.raises(KeyboardInterrupt):
        commands.run(
            Repo(str(world.root), str(world.root), None), "exec sleep 60", str(world.root), 60
        )

    assert started[0].poll() == -signal.SIGTERM


def test_a_pass_publishes_the_branch_even_after_a_rebase(world, dev, dev_offer):
    _, work = dev_offer
    assert world.remote.tip(branch(work)) == work.tip("HEAD")
    work.git("commit", "-q", "--amend", "-m", "Reworded")
    assert work.verify().passed
    assert world.remote.tip(branch(work)) == work.tip("HEAD")


def test_publishing_never_overwrites_someone_elses_commits(world, dev, lead, dev_offer):
    card, work = dev_offer
    lead.git("pull", "-q", "origin", branch(work))
    theirs = lead.commit({"b.txt": "b"})
    lead.git("push", "-q", "origin", f"HEAD:{branch(work)}")
    work.git("commit", "-q", "--amend", "-m", "Reworded")
    assert "pull them" in work.kb("card", "verify", code=3).err
    assert world.remote.tip(branch(work)) == theirs and dev.status(card) == "in-progress"


def test_with_the_remote_away_the_report_is_kept_and_the_card_is_not_offered(world, dev):
    card = dev.card()
    work = dev.take(card)
    work.commit({"a.txt": "a"})
    with unreachable(world):
        work.kb("card", "verify", code=3)
    assert dev.status(card) == "in-progress" and dev.queue()[card]["verification"]["passed"]


def test_a_provisional_lease_that_has_lost_does_not_publish_its_branch(world, dev, lead):
    card = dev.card()
    dev.call(sync.sync)
    work = dev.take(card, "--offline")
    work.commit({"a.txt": "a"})
    lead.take(card)
    assert "passed to Clone LEAD" in work.kb("card", "verify", code=1).err
    assert world.remote.tip(branch(work)) is None


def test_with_the_store_elsewhere_the_branch_goes_to_the_codes_remote(world, dev):
    records = world.repo("records.git", "--bare")
    dev.call(setup.init, hooks=False, remote=str(records.path))
    card, work = dev.offer({"a.txt": "a"})
    assert world.remote.tip(branch(work)) == work.tip("HEAD") and not records.tip(branch(work))
    dev.call(queue.merge, card)


@pytest.mark.parametrize(
    ("files", "install", "verify"),
    [
        (
            {"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""},
            ["pnpm install --frozen-lockfile"],
            ["pnpm test"],
        ),
        ({"package.json": '{"scripts": {"test": "echo none && exit 1"}}'}, ["npm install"], []),
        ({"pyproject.toml": "", "uv.lock": ""}, ["uv sync"], ["uv run pytest"]),
        ({"go.mod": "", "Makefile": "test:\n\tgo test\n"}, [], ["make test"]),
        ({"Cargo.toml": ""}, [], ["cargo test"]),
    ],
)
def test_setup_proposes_commands_and_writes_them_only_when_told(solo, files, install, verify):
    solo.write({**files, ".gitkb/config.yaml": "# Ours\ntarget: main"})
    proposed = {"install": install, "verify": verify, "attributes": [], "written": False}
    assert solo.json("setup") == proposed
    assert solo.json("setup", "--yes")["written"] and not solo.json("setup", "--yes")["written"]
    assert set(install + verify) <= set(solo.trust().commands)
    assert (solo.path / ".gitkb/config.yaml").read_text().startswith("# Ours\ntarget: main\n")


def test_setup_keeps_the_configs_encoding_and_leaves_one_that_it_cannot_add_to(solo):
    path, before = solo.path / ".gitkb/config.yaml", "# Café\r\ntarget: main\r\n"
    solo.write({"go.mod": ""})
    assert "Nothing to propose" in solo.kb("setup").out
    path.write_bytes(before.encode("utf-16"))
    solo.kb("setup", "--yes")
    assert path.read_bytes().decode("utf-16") == before + 'verify:\r\n  - "go test ./..."\r\n'
    path.write_text("{target: main}")
    assert "by hand" in solo.kb("setup", "--yes", code=2).err
    assert path.read_text() == "{target: main}"


def test_setup_says_to_push_its_settings(solo):
    solo.write({"Cargo.toml": "", ".gitkb/config.yaml": "target: main\n"})
    assert "and push if it has a remote" in solo.kb("setup", "--yes").out
