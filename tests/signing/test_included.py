"""An included store can require its own signers."""

import json

import pytest

from tests.cards.team import Member, join
from tests.includes.company import fetch
from tests.signing.keys import (
    BREAKING,
    RULE,
    gate,
    give_key,
    problems,
    push_branch,
    require,
    signature_id,
)

pytestmark = pytest.mark.long


def including(world, name, **settings):
    """Start a repository that includes the team's store, and has a branch that breaks its rule."""
    remote = world.repo(f"{name}.git", "--bare")
    clone = Member(world, world.clone(name, source=remote).path)
    include = {"acme": {"remote": str(world.remote.path), **settings}}
    clone.commit({".gitkb/config.yaml": json.dumps({"include": include})})
    clone.git("push", "-q", "origin", "main")
    join(clone).kb("sync")
    push_branch(clone, "breaking", BREAKING)
    return clone, include


@pytest.mark.parametrize(
    "words",
    [
        ("rm", "ADR-1"),
        ("redact", "ADR-1", "--yes"),
        ("edit", "ADR-1", "--files", "docs/**", "-m", "It is fine now."),
        ("edit", "ADR-1", "--area", "other"),
        ("edit", "ADR-1", "--zone", "archive"),
    ],
    ids=" ".join,
)
def test_only_its_own_signers_lift_an_included_rule(team, world, words):
    team.lead.kb("edit", "ADR-1", "--area", "security")
    team.sync()
    shop, _ = including(world, "shop", areas=["security"])
    team.dev.kb(*words)
    team.sync()
    assert "without a signature" in problems(gate(shop, code=1))["acme/ADR-1"]
    fetch(shop)
    shown = shop.json("show", "acme/ADR-1")
    assert (shown["text"], shown["signed_by"]) == ("It runs code.", ["lead@example.com"])
    shop.kb("check", "--diff", "main..breaking", code=1)
    team.lead.kb("sign", "ADR-1", "--yes")
    gate(shop, code=0)


def test_redacted_signatures_stop_the_gate_of_an_including_repository(team, world):
    shop, _ = including(world, "shop")
    signature = signature_id(team.dev)
    team.dev.kb("rm", "ADR-1")
    team.dev.kb("redact", signature, "--yes")
    assert "acme/ADR-1 were redacted" in str(gate(shop, code=3)["skipped"])


def test_a_change_of_its_signers_is_followed(team, world):
    shop, _ = including(world, "shop")
    assert shop.json("show", "acme/ADR-1")["signed_by"] == ["lead@example.com"]
    require(team.lead, give_key(team.lead, "other"))
    fetch(shop)
    assert "signed_by" not in shop.json("show", "acme/ADR-1")
    assert "anyone can lift it" in problems(gate(shop, code=1))["acme/ADR-1"]


def test_who_may_waive_it_in_each_of_two_repositories(team, world):
    (shop, _), (bank, include) = including(world, "shop"), including(world, "bank")
    found = gate(shop, code=1)["findings"][0]["fingerprint"]
    give_key(shop, "shopper")
    waived = shop.kb("waive", found, "-m", "Only a test", "--json")
    assert "will not count" in waived.err
    gate(shop, code=1)
    shop.git("config", "user.signingKey", team.lead.git("config", "user.signingKey"))
    assert [each["id"] for each in shop.json("sign")] == [waived.json["id"]]
    shop.kb("sign", waived.json["id"], "--yes")
    assert gate(shop, code=0)["waivers"][0]["signed_by"] == ["lead@example.com"]

    # That waiver does not travel, though both repositories accept its signer.
    bank.git("fetch", "-q", shop.path, "refs/kb/main")
    bank.store().absorb(bank.git("rev-parse", "FETCH_HEAD"))
    fetch(bank)
    assert "its waiver is not signed" in gate(bank, code=1)["findings"][0]["message"]

    require(bank, give_key(bank, "banker"), ["waivers"], include=include)
    bank.kb("waive", found, "-m", "Ours to say")
    assert gate(bank, code=0)["waivers"][0]["signed_by"] == ["banker@example.com"]


def test_its_signers_cannot_waive_the_including_repositorys_own_rule(team, world):
    shop, include = including(world, "shop")
    require(shop, give_key(shop, "shopper"), ["rules"], include=include)
    shop.kb("decide", "No eval", *RULE[:-1], "eval")
    push_branch(shop, "eval", {"src/run.txt": "eval\n"})
    shop.git("config", "user.signingKey", team.lead.git("config", "user.signingKey"))
    found = gate(shop, "eval", code=1)["findings"][0]["fingerprint"]
    assert "will not count" in shop.kb("waive", found, "-m", "Fine").err
    gate(shop, "eval", code=1)
