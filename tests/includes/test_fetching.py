"""Trust, protocols, pins, and what happens to this clone's copy."""

import os
import shutil

import pytest

from gitkb.api import setup, sync
from tests.cards.team import Member
from tests.includes.company import (
    ACME,
    BAD,
    GOTCHA,
    fill,
    forbid,
    gate,
    on_a_branch,
    publish,
    settings,
)
from tests.remotes import hosts

long = pytest.mark.long


def aliases(clone):
    return [each["alias"] for each in clone.json("list", "--kind", "decision")]


def copy_in(clone):
    (folder,) = (each for each in (clone.path / ".git/kb/included").iterdir() if each.is_dir())
    return folder


def test_a_url_is_fetched_only_once_a_person_trusts_it(world, app):
    new = Member(world, world.clone("new").path)
    assert "does not trust ../org" in new.kb("init", "--no-hooks", "--yes").err
    new.kb("trust", "--yes", env={"GITKB_SESSION": "one"}, code=1)
    assert "does not trust ../org" in new.kb("sync").err
    assert list((new.path / ".git/kb/included").iterdir()) == []
    assert "does not trust ../org" in new.kb("status").out
    assert "../org" in new.kb("trust", "--yes").err
    assert "Included acme: 2 entries in security from ../org." in new.kb("init", "--no-hooks").out


@long
def test_init_asks_in_a_terminal(world, app, terminal):
    new = Member(world, world.clone("new").path)
    session = terminal(new, "git", "kb", "init")
    session.answer("Fetch the included store 'acme' from ../org?", "y\n")
    session.finish()
    assert "acme/ADR-1" in aliases(new)


@long
def test_trust_ends_when_the_url_changes(world, app, org):
    shutil.copytree(org.path, world.root / "other")
    app.write(settings(acme="../other"))
    assert "does not trust ../other" in app.kb("sync").err
    assert aliases(app) == ["ADR-1"]
    assert "does not trust ../other" in app.kb("doctor", code=1).out


@long
def test_no_setting_of_git_lets_an_include_run_a_program(world, app, org):
    app.git("config", "--global", "protocol.ext.allow", "always")
    app.git("config", f"url.ext::touch {world.root}/ran .insteadOf", str(org.path))
    assert "transport 'ext' not allowed" in app.kb("sync", code=3).err
    assert "transport 'ext' not allowed" in str(gate(app, 3)["skipped"])
    assert not (world.root / "ran").exists()


@long
def test_a_protocol_that_the_user_forbids_stays_forbidden(app):
    app.git("config", "protocol.file.allow", "never")
    said = app.kb("sync", code=3).err
    assert "the included store 'acme'" in said and "transport 'file' not allowed" in said


@long
def test_a_folder_inside_the_repository_is_refused(app, org):
    shutil.copytree(org.path / ".git", app.path / "vendor/org.git")
    assert "is inside this repository" in publish(app, acme="../app/vendor/org.git").err
    assert "is inside this repository" in str(gate(app, 3)["skipped"])


@long
def test_it_signs_in_as_this_clone_does_but_sends_no_header_meant_for_others(world, app, cleanup):
    headers = []

    class Handler(hosts.http_backend(world.root)):
        def parse_request(self):
            parsed = super().parse_request()
            headers.append(str(self.headers))
            return parsed

    url = f"http://127.0.0.1:{cleanup.enter_context(hosts.serving(Handler))}/org"
    assert "no valid credentials" in publish(app, acme=url).err
    answer = f"echo username={hosts.USER}; echo password={hosts.PASSWORD}"
    app.git("config", "credential.helper", f"!f() {{ {answer}; }}; f")
    app.git("config", "http.extraHeader", "X-Token: ours")
    app.kb("sync")
    assert "acme/ADR-1" in aliases(app)
    assert headers and not any("X-Token" in each for each in headers)


def test_a_remote_that_is_away_fails_sync_and_keeps_what_was_fetched(world, app, org):
    org.path.rename(world.root / "away")
    app.fact("Ours")
    done = app.kb("sync", code=3)
    assert "published 1" in done.out and "cannot fetch the included store 'acme'" in done.err
    assert "acme/ADR-1" in aliases(app)


def test_a_pin_holds_until_it_is_moved(app, org):
    first = org.tip()
    forbid(org, "Never eval", r"eval\(")
    assert f"pinned to {first[:8]}" in publish(app, acme=ACME | {"commit": first}).out
    assert "acme/ADR-3" not in aliases(app)
    on_a_branch(app, {"src/run.py": "x = eval(text)\n"})
    assert "acme/ADR-3" not in str(app.kb("gate", "--base", "origin/main", code=None).out)
    app.write(settings(acme=ACME | {"commit": org.tip()}))  # which the last sync brought
    assert "acme/ADR-3" in aliases(app)


@long
def test_a_pin_that_this_clone_lacks_asks_for_a_sync(app, org):
    forbid(org, "Never eval", r"eval\(")
    app.stage(settings(acme=ACME | {"commit": org.tip()}))
    assert "run 'git kb sync'" in app.kb("check", code=3).out
    app.kb("sync")
    assert app.api().check().outcome == "clean"


@long
def test_a_redaction_there_erases_the_text_here_and_voids_a_pin(app, org):
    pin = org.tip()
    org.kb("redact", org.api().search("bilby")[0].id, "--yes")
    app.kb("sync")
    objects = app.at(copy_in(app)).git("cat-file", "--batch-all-objects", "--batch")
    assert "quokka" in objects and GOTCHA not in objects
    files = (path for path in (app.path / ".git/kb").rglob("*") if path.is_file())
    assert [path for path in files if b"bilby" in path.read_bytes().lower()] == []
    assert f"its latest is {org.tip()}" in publish(app, acme=ACME | {"commit": pin}).err
    assert "not in its history" in str(gate(app, 3)["skipped"])


@long
def test_a_store_can_be_in_a_branch_which_must_hold_one(app, org):
    org.git("branch", "kb", "refs/kb/main")
    assert publish(app, acme=ACME | {"branch": "kb"}).code == 0
    assert "acme/ADR-1" in aliases(app)
    for branch in ("main", "absent"):
        said = publish(app, acme=ACME | {"branch": branch})
        assert said.code == 3 and f"there is no store at 'refs/heads/{branch}'" in said.err


@long
def test_a_newer_format_there_leaves_the_last_copy_in_use(app, org):
    org.tamper({"format": "99\n"})
    said = app.kb("sync", code=3).err
    assert "upgrade" in said and "'acme'" in said
    assert "acme/ADR-1" in aliases(app)
    gate(app, 3)


@long
def test_the_two_repositories_need_not_share_an_object_format(world, app):
    wide = Member(world, world.repo("wide", "--object-format=sha256").path)
    wide.commit({"src/web.py": "A = 1\nB = 2\n"})
    wide.call(setup.init, hooks=False)
    fill(wide)
    assert publish(app, acme={"remote": "../wide", "commit": wide.tip()}).code == 0
    on_a_branch(app, BAD)
    gate(app, 1)


@long
@pytest.mark.parametrize("lost", ["objects/*/*", "kb/*", "fetched.json", "HEAD"])
def test_sync_repairs_a_damaged_copy(app, org, lost):
    for path in copy_in(app).glob(lost):
        path.unlink()
    assert "ADR-1" in aliases(app)
    forbid(org, "Never eval", r"eval\(")
    app.call(sync.sync)
    assert {"acme/ADR-1", "acme/ADR-3"} <= set(aliases(app))


@long
def test_a_misspelt_area_is_reported(app):
    said = "the included store 'acme' has no accepted entry in area 'secuirty'"
    assert said in publish(app, acme=ACME | {"areas": ["secuirty"]}).err
    assert said in [each["reason"] for each in gate(app, 0)["skipped"]]


@long
def test_a_copy_goes_a_month_after_its_last_use_and_with_deinit(app):
    old = copy_in(app)
    publish(app, renamed=ACME)
    assert old.exists()
    os.utime(old, (0, 0))
    app.call(sync.sync)
    assert copy_in(app) != old
    app.call(setup.deinit)
    assert not old.parent.exists()


@long
def test_a_sparse_clone_finds_the_settings_in_git(world, app):
    thin = Member(world, world.clone("thin", "--sparse").path)
    thin.trust()
    thin.call(setup.init)
    assert not (thin.path / ".gitkb").exists()
    assert "acme/ADR-1" in aliases(thin)
