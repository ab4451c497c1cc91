import hashlib
import os
import shutil
import sqlite3
import time

import pytest

from gitkb.api import queue, setup
from gitkb.git import Repo, merges
from gitkb.lenses import semgrep
from gitkb.setup import doctor, hook_faults
from gitkb.setup.doctor.outcomes import Problem, Seen, examine
from tests.cards import team
from tests.cards.team import HOUR, Member, join, unreachable
from tests.world import REF, foreign_event

dev, lead, solo = team.dev, team.lead, team.solo


@pytest.fixture(autouse=True)
def without_slow_checks(request, monkeypatch):
    """They are most of what a run costs, so only the tests that name them have them."""
    for name in ("semgrep", "config"):
        if name not in request.node.name and "every_check" not in request.node.name:
            monkeypatch.delitem(doctor._OF_THE_PROJECT, name)


def checks(clone, *flags, **options):
    return {check["name"]: check for check in clone.json("doctor", *flags, **options)["checks"]}


def only_problem(clone, name, **options):
    found = {n: c for n, c in checks(clone, code=1, **options).items() if c["status"] == "problem"}
    assert list(found) == [name], found
    (problem,) = found[name]["problems"]
    return problem


def repaired(clone, name, words):
    """One check finds the problem, and --fix cures it."""
    problem = only_problem(clone, name)
    assert words in problem["message"] and problem["fixable"]
    after = checks(clone, "--fix")[name]
    assert problem["message"] in [each["message"] for each in after["fixed"]], after
    clone.git("fsck", "--strict")


def old_file(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    os.utime(path, (time.time() - 60,) * 2)
    return path


def object_file(clone, name):
    oid = clone.git("rev-parse", name)
    return clone.path / ".git/objects" / oid[:2] / oid[2:]


def blob_id(text):
    return hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()


def blob_of(clone, record):
    return next(f"{REF}:{path}" for path in clone.event_paths() if record in path)


def test_a_healthy_clone_passes_every_check_with_semgrep_and_is_left_as_it_was(a):
    a.fact("unpublished")
    before = a.git("for-each-ref"), a.world.remote.git("for-each-ref")
    said = a.kb("doctor", "--fix").out
    assert "All is well." in said and "1 event not published yet" in said
    assert (a.git("for-each-ref"), a.world.remote.git("for-each-ref")) == before
    passed = [line[11:24].strip() for line in said.splitlines() if line.startswith("ok ")]
    assert {"refs", "events", "index", "refspec", "hooks", "agents", "semgrep"} < set(passed)


def test_a_missing_semgrep_is_a_problem(solo, monkeypatch):
    monkeypatch.setattr(semgrep.importlib.util, "find_spec", lambda _: None)
    assert "reinstall" in only_problem(solo, "semgrep")["hint"]


def test_what_is_optional_and_absent_is_healthy(solo):
    found = checks(solo)
    assert "not installed" in found["hooks"]["summary"] and found["remote"]["summary"] == "none"


def test_without_a_store_it_says_to_init_and_starts_none(world):
    clone = Member(world, world.clone("plain").path)
    said = clone.kb("doctor", "--fix", code=1).out
    assert "git kb init" in said and "unchecked" not in said
    assert clone.tip() is None


def test_a_remote_out_of_reach_is_unchecked(dev, world):
    with unreachable(world):
        assert checks(dev, code=3)["remote"]["status"] == "unchecked"


def test_a_repair_that_does_not_help_is_not_called_a_fix():
    outcome = examine("x", None, lambda: Seen("", [Problem("bad", "try", lambda: None)]), fix=True)
    assert (outcome.status, outcome.fixed, outcome.seen.problems[0].repair) == ("problem", [], None)


@pytest.mark.parametrize("damage", ["wiped", "rewound"])
def test_any_clone_restores_the_remote(dev, world, damage):
    dev.api().sync()
    earlier = dev.tip()
    dev.fact("kept")
    dev.api().sync()
    reader = join(world.clone("reader"))
    world.remote.git("update-ref", *(("-d", REF) if damage == "wiped" else (REF, earlier)))
    reader.git("fetch", "--prune")
    repaired(reader, "remote", "'origin' has lost")
    assert join(world.clone("later")).texts() == ["kept"]


def test_an_event_that_the_union_moved_aside_is_not_lost(dev, world):
    dev.fact("kept")
    dev.api().sync()
    dev.git("fetch")
    (path,) = dev.event_paths()
    original = dev.git("rev-parse", f"{REF}:{path}")
    lesser = (n for n in map(str, range(10**6)) if blob_id(n) < original)  # it keeps the path
    world.remote.tamper({path: next(lesser)})
    assert "had lost 1 change" in dev.kb("sync").err
    assert "lost" not in dev.kb("sync").err + dev.kb("doctor").out


def test_redacted_events_are_neither_missed_nor_brought_back(dev, lead):
    record = dev.fact("pasted by mistake")
    dev.api().sync()
    lead.api().sync()
    dev.kb("redact", record, "--yes")
    for clone in (lead, dev):
        assert "All is well." in clone.kb("doctor", "--fix").out
    assert dev.texts() == []


@pytest.mark.parametrize("left", ["tips", "reflog", "tracking", "remote", "garbled"])
def test_a_deleted_ref_is_restored_from_whatever_is_left(dev, left):
    dev.fact("kept")
    if left in ("tracking", "remote"):
        dev.api().sync()
        dev.git("update-ref", "-d", "refs/kb-sync/seen")
    if left == "tracking":
        dev.git("fetch")
    if left == "garbled":
        (dev.path / ".git" / REF).write_bytes(b"\0" * 41)
    elif left == "reflog":
        (dev.path / ".git" / REF).unlink()
    else:
        dev.git("update-ref", "-d", REF)
    if left == "tips":
        assert "doctor --fix" in dev.kb("list", code=1).err
    else:
        shutil.rmtree(dev.path / ".git/kb")
    repaired(dev, "refs", REF)
    assert dev.texts() == ["kept"]


@pytest.mark.parametrize("damage", ["reset", "started again", "removed", "altered"])
def test_events_that_the_ref_dropped_are_put_back(solo, damage):
    solo.fact("kept")
    (path,) = solo.event_paths()
    if damage == "reset":
        solo.git("update-ref", REF, f"{REF}~")
    elif damage == "started again":
        solo.git("update-ref", "-d", REF)
        solo.call(setup.init, hooks=False)
    else:
        solo.tamper({path: None if damage == "removed" else "other"})
    solo.fact("later")
    repaired(solo, "refs", "has lost 1 event")
    assert solo.texts() == ["kept", "later"]


@pytest.mark.parametrize("damage", ["no blob", "empty blob", "garbled tree", "no commit"])
def test_lost_objects_are_fetched_again(dev, damage):
    record = dev.fact("kept")
    dev.api().sync()
    name = {"blob": blob_of(dev, record), "tree": f"{REF}:events", "commit": REF}[damage.split()[1]]
    path = object_file(dev, name)
    dev.fact("unpublished") if name != REF else None
    path.unlink()
    if not damage.startswith("no"):
        path.write_bytes(b"" if damage == "empty blob" else b"garbage")
    for index in (dev.path / ".git/kb").glob("index-*"):
        index.unlink()
    if damage != "garbled tree":
        assert "doctor --fix" in dev.kb("list", code=3).err
    assert "lacks some objects" in checks(dev, "--fix")["refs"]["fixed"][0]["message"]
    dev.git("fsck", "--strict")
    assert dev.texts() == ["kept", "unpublished"][: 1 + (name != REF)]


def test_with_no_other_copy_the_store_goes_on_with_all_that_can_be_read(solo):
    _, lost, _ = map(solo.fact, ("before", "lost", "after"))
    object_file(solo, blob_of(solo, lost)).unlink()
    repaired(solo, "refs", "lacks some objects")
    assert solo.texts() == ["after", "before"]
    solo.git("gc", "-q")


def test_a_peers_damaged_event_is_a_note(solo):
    solo.tamper(foreign_event(clock="soon"))
    found = checks(solo)["events"]
    assert "1 damaged event" in found["summary"] and "wrong type" in found["notes"][0]


def test_an_index_that_silently_lacks_a_record_is_rebuilt(solo):
    solo.fact("kept")
    with sqlite3.connect(next((solo.path / ".git/kb").glob("index-*.db"))) as index:
        index.execute("DELETE FROM records")
    index.close()
    repaired(solo, "index", "differs")
    assert solo.texts() == ["kept"]


def test_damaged_local_state_is_replaced_and_leases_stay_ours(solo):
    card = solo.card()
    solo.take(card)
    (solo.path / ".git/kb/local.db").write_bytes(b"garbage" * 999)
    assert "doctor --fix" in solo.kb("lease", "heartbeat", card, code=3).err
    repaired(solo, "local state", "damaged")
    solo.api().leases.heartbeat(card)


def test_a_lost_refspec_is_put_back_only_for_the_remote_that_was_chosen(lead, world):
    for flags in (["--local"], ["--remote", "origin"]):  # a copied clone chose another folder
        lead.kb("init", "--no-hooks", *flags)
    lead.git("config", "--unset", "remote.origin.fetch", "refs/kb")
    repaired(lead, "refspec", "no refspec")
    lead.git("remote", "remove", "origin")
    lead.git("remote", "add", "origin", world.repo("public.git", "--bare").path)
    lead.kb("doctor", "--fix", code=1)
    assert "git kb init" in only_problem(lead, "refspec")["hint"]


def test_refspecs_that_repeat_or_overwrite_are_found(dev):
    dev.git("config", "--add", "remote.origin.fetch", "+refs/kb/*:refs/kb-remotes/origin/*")
    repaired(dev, "refspec", "2 refspecs")
    dev.git("config", "--add", "remote.origin.fetch", "+refs/*:refs/*")
    dev.run("sh", "-c", only_problem(dev, "refspec")["hint"])
    dev.kb("doctor")


def test_only_our_own_locks_are_removed(solo):
    folder = solo.path / ".git"
    ours = [old_file(folder / "refs/kb-sync/seen.lock"), old_file(folder / f"{REF}.lock", "ab")]
    (folder / "kb/write.lock").write_text("ab" * 20)
    foreign = [old_file(folder / name) for name in ("index.lock", "refs/heads/main.lock")]
    found = checks(solo, "--fix", code=1)["locks"]
    assert [problem["hint"].split()[-1] for problem in found["problems"]] == list(map(str, foreign))
    assert [path.exists() for path in ours + foreign] == [False, False, True, True]


@pytest.mark.parametrize("damage", ["replaced", "not executable", "moved python", "no runners"])
def test_hooks_are_installed_again(solo, damage):
    solo.kb("hooks", "install")
    shim, runner = solo.path / ".git/hooks/pre-push", solo.path / ".git/kb/hooks/pre-push"
    if damage == "replaced":
        solo.script(".git/hooks/pre-push", "echo mine")
    elif damage == "not executable":
        shim.chmod(0o644)
    elif damage == "moved python":
        runner.write_text(runner.read_text().replace("\npython=", "\npython=/gone"))
    else:
        shutil.rmtree(runner.parent)
    repaired(solo, "hooks", "pre-push")
    assert damage != "replaced" or "mine" in solo.run(shim, "origin", "url").out


def test_hooks_in_the_work_tree_are_not_added_unasked(solo):
    solo.kb("hooks", "install")
    solo.git("config", "core.hooksPath", "tracked-hooks")
    assert "hooks install --yes" in solo.kb("doctor", "--fix", code=1).out
    assert not (solo.path / "tracked-hooks").exists()


def test_harness_settings_path_and_logged_faults(solo):
    solo.kb("agent", "install", "claude")
    assert checks(solo)["agents"]["summary"] == "set up for claude"
    assert "PATH" in only_problem(solo, "agents", env={"PATH": "/usr/bin:/bin"})["message"]
    hook_faults.log(Repo.discover(str(solo.path)), "claude", "it broke")
    repaired(solo, "agents", "claude: it broke")
    (solo.path / ".mcp.json").unlink()
    assert only_problem(solo, "agents")["hint"] == "run 'git kb agent install claude'"
    solo.write({".claude/settings.json": '{"hooks": "gitkb agent hook claude",'})
    assert "not plain JSON" in only_problem(solo, "agents")["message"]


def test_bad_configuration_is_named(solo):
    solo.write({".gitkb/config.yaml": "lenzes: {}\n"})
    assert "config.yaml:1" in only_problem(solo, "config")["message"]


def test_a_lease_gets_its_worktree_back_with_its_commits(solo):
    card = solo.card()
    work = solo.take(card)
    work.commit({"kept": "x"})
    shutil.rmtree(work.path)
    assert checks(solo, "--fix")["leases"]["fixed"]
    assert (work.path / "kept").exists()
    assert "lease recover" in only_problem(solo, "leases", later=24 * HOUR)["hint"]


def test_orphaned_worktrees_go_only_if_nothing_in_them_can_be_lost(solo):
    (card, merged), (other, dirty) = (solo.offer({name: "x"}) for name in ("one", "two"))
    for each in (card, other):
        solo.call(queue.merge_shown, each, accept_risk=True)
    dirty.write({"unsaved": "x"})
    released = solo.take(third := solo.card())
    solo.api().leases.release(third)
    repaired(solo, "worktrees", "its work was merged")
    assert [each.path.exists() for each in (merged, dirty, released)] == [False, True, True]
    assert len(checks(solo)["worktrees"]["notes"]) == 2


def test_a_temporary_worktree_is_removed_only_once_its_process_is_gone(solo):
    repo = Repo.discover(str(solo.path))
    with merges.scratch_checkout(repo, "HEAD") as folder:
        solo.kb("doctor", "--fix")
        assert os.path.isdir(folder)
    die = "import os; from gitkb.git import Repo, merges; scratch = merges.scratch_checkout("
    solo.run("python", "-c", f"{die}Repo.discover(), 'HEAD'); scratch.__enter__(); os._exit(0)")
    repaired(solo, "worktrees", "an interrupted check")


def test_the_personal_store_is_checked_too(solo, isolated):
    solo.fact("mine", "--personal")
    solo.at(isolated / ".local/share/gitkb/personal.git").git("update-ref", "-d", REF)
    assert "The personal store" in solo.kb("doctor", code=1).out
    solo.kb("doctor", "--fix", "--personal")
    assert solo.texts() == ["mine"]
