import random

import pytest

from gitkb.lenses import policies, router
from gitkb.lenses.router import Overrides, RoutingFacts, Vocabulary

BASELINE = {"security", "code-quality", "testability"}


@pytest.fixture(scope="module")
def lenses():
    return list(policies.in_worktree(None).lenses.values())


def modes(lenses, *paths, overrides=None, text="", **subject):
    vocabulary = Vocabulary(lenses)
    vocabulary.read(text, "a file")
    subject = RoutingFacts(paths, mentions=vocabulary.mentions, **subject)
    return {
        each.lens.id: each.mode
        for each in router.route(lenses, subject, overrides or Overrides()).routed
    }


def test_every_shipped_lens_is_complete_and_can_fire(lenses):
    assert len(lenses) == 26 and {lens.id for lens in lenses if lens.baseline} == BASELINE
    for lens in lenses:
        assert all(lens.section(name) for name in ("looks for", "guidance", "ready", "done")), (
            lens.id
        )
        assert lens.globs or lens.keywords or lens.task_types or lens.artifact_types, lens.id


def test_baseline_lenses_fire_on_code_and_not_on_prose(lenses):
    assert modes(lenses, "src/util.py") == dict.fromkeys(BASELINE, "inline")
    assert not BASELINE & modes(lenses, "docs/guide.md").keys()
    assert modes(lenses) == {}


def test_each_kind_of_trigger_routes(lenses):
    assert "devops" in modes(lenses, "Dockerfile")
    assert "data-safety" in modes(lenses, task_type="migration")
    assert "architecture" in modes(lenses, artifact_type="adr")
    assert "scalability" in modes(lenses, text="Mind the Rate-Limit here")
    assert "scalability" not in modes(lenses, text="limit the rate of sleepers")


def test_deep_globs_and_new_screens_get_a_subagent(lenses):
    for path in ("src/auth/login.py", "queries/users.sql"):
        assert modes(lenses, path)["security"] == "subagent"
    screen = "src/pages/Checkout.tsx"
    assert modes(lenses, screen, new_paths=[screen])["design"] == "subagent"
    assert modes(lenses, screen)["design"] == "inline"


def test_a_large_change_gets_at_most_eight_subagents_with_deep_ones_first(lenses):
    paths = [f"src/file{number}.py" for number in range(7)]
    assert set(modes(lenses, *paths).values()) == {"inline"}
    assert set(modes(lenses, *paths, "src/more.py").values()) == {"subagent"}
    screen = "src/pages/Home.tsx"
    everything = modes(
        lenses, *paths, screen, new_paths=[screen], overrides=Overrides(everything=True)
    )
    assert len(everything) == 26 and list(everything.values()).count("subagent") == 8
    assert everything["design"] == "subagent"


def test_order_does_not_matter(lenses):
    paths = ["a.sql", "b.tsx", "src/auth/c.py", "Dockerfile"]
    expected = router.route(lenses, RoutingFacts(paths))
    assert (
        router.route(random.Random(1).sample(lenses, len(lenses)), RoutingFacts(paths[::-1]))
        == expected
    )


def test_overrides_say_what_was_left_out(repo):
    repo.stage({"app.py": "x = 1\n"})
    routed = repo.json("lens", "route", "--only", "security,cost")
    assert [lens["id"] for lens in routed["lenses"]] == ["security", "cost"]
    assert {skip["lens"] for skip in routed["skipped"]} == {"code-quality", "testability"}
    assert "security: left out by --skip" in repo.kb("check", "--skip", "security").out
    assert "did you mean 'security'" in repo.kb("check", "--skip", "securty", code=1).err


def test_keywords_count_only_in_added_text(repo):
    repo.commit({"app.py": "# pagination\n"})
    repo.stage({"app.py": "# pagination\nx = 1\n"})
    assert "scalability" not in [lens["id"] for lens in repo.json("lens", "route")["lenses"]]
    repo.stage({"app.py": "# pagination\nthroughput = 1\n"})
    assert "keyword 'throughput' in app.py" in repo.kb("lens", "route", "--staged").out


def test_prime_gives_guidance_and_decisions_for_paths_or_the_leased_card(repo):
    repo.commit({"src/auth/login.py": "x = 1\n"})
    repo.api().entries.decide("Sessions are opaque tokens", files=["src/auth/**"])
    card = repo.card("Add logout", "--files", "src/auth/**")
    worktree = repo.at(repo.api().leases.take(card).worktree)
    for primed in (repo.at("src").kb("lens", "prime", "auth"), worktree.kb("lens", "prime")):
        assert "Sessions are opaque tokens" in primed.out and "Bind SQL parameters" in primed.out
