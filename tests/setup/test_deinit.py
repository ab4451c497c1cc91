from tests.cards import team
from tests.cards.team import Member

dev, solo = team.dev, team.solo


def set_up(clone):
    hooks = {path.name: path.read_bytes() for path in (clone.path / ".git").glob("hooks*/*")}
    return clone.git("config", "--local", "--list"), hooks, clone.git("status", "--porcelain")


def test_hooks_and_config_are_as_before_and_every_record_stays(dev, world):
    clone = Member(world, world.clone("other").path)
    clone.script(".git/hooks/pre-commit", "echo mine")
    before = set_up(clone)
    clone.kb("init")
    clone.git("config", "kb.strict", "true")
    clone.fact("unpublished")
    dev.fact("only fetched")
    dev.api().sync()
    clone.git("fetch")
    done = clone.kb("deinit")
    assert "1 change never reached 'origin'" in done.err and "kb.strict" in done.out
    assert set_up(clone) == before
    assert clone.git("for-each-ref", "--format=%(refname)", "refs/kb*/**") == "refs/kb/main"
    assert clone.texts() == ["only fetched", "unpublished"]
    assert clone.json("deinit")["changes"] == []
    clone.kb("init")
    assert clone.api().sync().published == 1


def test_the_remote_that_init_added_goes_and_leases_and_personal_records_stay(solo, world):
    solo.kb("init", "--remote", world.repo("records.git", "--bare").path)
    solo.kb("agent", "install", "codex")
    solo.fact("mine", "--personal")
    work = solo.take(card := solo.card())
    assert "agent uninstall codex" in solo.kb("deinit").out
    assert solo.git("remote") == "" and solo.texts() == ["mine"] and work.path.exists()
    solo.api().leases.release(card)


def test_shims_are_removed_from_where_git_no_longer_looks(solo):
    solo.kb("hooks", "install")
    solo.git("config", "core.hooksPath", "elsewhere")
    solo.kb("deinit")
    assert not (solo.path / ".git/hooks/pre-commit").exists()


def test_it_works_on_a_store_that_cannot_be_read(dev):
    dev.tamper({"format": "99\n"})
    (dev.path / ".git/kb/local.db").write_text("garbage" * 99)
    tip = dev.tip()
    dev.kb("deinit")
    assert "refs/kb" not in dev.git("config", "--list") and dev.tip() == tip


def test_an_agent_may_not(dev):
    assert "only a person" in dev.as_agent("deinit", code=1).err


def test_it_starts_no_personal_store(solo):
    assert solo.json("deinit", "--personal") == {"changes": [], "kept": []}
    solo.kb("doctor", "--personal", code=1)
