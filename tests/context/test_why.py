import pytest

from gitkb.api import entries, proposals, search, why
from gitkb.errors import BadInput, Refused

CALL = {"src/a.py": "import requests\n\nrequests.get(url, timeout=1)\n"}


@pytest.fixture
def leased(a):
    card = a.card("Add the client")
    return card, a.at(a.api().leases.take(card).worktree)


def test_why_lists_what_covers_a_path_then_its_cards_and_a_line_leads_to_its_decisions(a, leased):
    card, work = leased
    a.call(entries.add, "flow", "ops", "Release", steps=["Tag"], files=["src/**"])
    a.call(entries.add, "gotcha", "ops", "It hangs", files=["src/a.py"])
    a.call(entries.decide, "Keep it small", files=["src/**"])
    work.commit({"src/a.py": "first = 1\n"}, verify=True)
    work.commit({"src/a.py": "first = 1\nsecond = 2\n"})
    work.call(entries.decide, "Count from one")
    assert work.git("log", "-2", "--format=%(trailers:key=Card,valueonly)").split() == [card, card]
    a.git("merge", "-q", "--squash", work.tip("HEAD"))
    a.git("commit", "-q", "--no-edit")
    a.commit({"src/a.py": "first = 1\nsecond = 2\nthird = 3\n"})
    a.api().cards.done(card)
    whole = a.at("src").json("why", "a.py")
    assert [each["kind"] for each in whole["entries"]] == ["gotcha", "decision", "flow"]
    assert (
        [each["id"] for each in whole["cards"]]
        == [each.id for each in a.call(why.why, "src").cards]
        == [card]
    )
    line = a.kb("why", "src/a.py:2").out
    assert "Add the client" in line and "Count from one" in line
    later = a.at("src").call(why.why, "a.py", 3)
    assert later.path == "src/a.py"
    assert "Count from one" not in [each.headline for each in later.entries]
    with pytest.raises(BadInput, match="cannot trace line 99"):
        a.call(why.why, "src/a.py:99")
    assert "Nothing is recorded" in a.kb("why", "no-such-file.md").out
    with pytest.raises(BadInput, match="outside this repository"):
        a.call(why.why, "../outside")


def test_an_empty_message_still_cancels_a_commit_in_a_cards_worktree(leased):
    leased[1].git("commit", "--allow-empty", env={"GIT_EDITOR": "true"}, code=1)


def test_an_entry_written_under_a_lease_waits_for_its_card(a, leased):
    card, work = leased
    a.call(entries.decide, "Any client", files=["src/**"])
    fact = work.call(entries.add, "fact", "net", "Learned on the way", files=["src/**"])
    work.kb(
        "decide",
        "Shared client",
        "--supersedes",
        "ADR-1",
        "--forbid",
        "requests.get(...)",
        "--lang",
        "python",
    )

    def sees(clone):
        clone.stage(CALL)
        titles = [each.headline for each in clone.call(why.why, "src/a.py").entries]
        return titles, len(clone.call(search.search, "learned")), clone.kb("check", code=None).code

    landed = (["Learned on the way", "Shared client"], 1, 1)
    assert sees(work) == landed
    assert sees(a) == (["Any client"], 0, 0)
    assert a.call(entries.get, fact.id).status == "pending"
    assert "[pending]" in a.kb("list").out
    a.kb("card", "done", card)
    assert sees(a) == sees(work) == landed


def test_entries_of_work_that_someone_else_redid_never_become_the_teams(a, b, leased):
    card, work = leased
    first, second = (
        work.call(entries.add, "fact", "net", text).id for text in ("First try", "Worth keeping")
    )
    work.api().leases.release(card)
    b.api().leases.take(card)
    b.api().cards.done(card)
    with pytest.raises(Refused, match="only a person"):
        b.call(proposals.accept, second, session="agent-1")
    b.call(proposals.accept, second)
    assert [b.call(entries.get, each).status for each in (first, second)] == ["pending", "accepted"]


def test_a_gotcha_is_shown_with_its_resolution(repo):
    repo.commit({"net.py": "TIMEOUT = 30\n"})
    flags = ("--resolution", "Send keepalives", "--files", "net.py")
    repo.kb("add", "gotcha", "net", "The proxy drops idle connections", *flags)
    assert "    Send keepalives\n" in repo.kb("why", "net.py").out
    assert "    Send keepalives\n" in repo.kb("recall", "--files", "net.py").out


def test_a_glob_is_quoted_only_if_it_is_not_the_file_itself(repo):
    repo.commit({"src/net.py": "TIMEOUT = 30\n"})
    for files in ("src/net.py", "src/**"):
        repo.api().entries.add("gotcha", "net", f"Mind {files}", files=[files])
    reasons = [each.to_json()["reasons"] for each in repo.call(why.why, "src/net.py").entries]
    assert reasons == [["about src/net.py"], ["'src/**' covers src/net.py"]]


def test_a_proposal_on_a_card_says_that_it_also_waits_for_the_card(a, leased):
    assert "and this card lands" in leased[1].as_agent("decide", "Retry twice").err
    assert "once that lands" in a.kb("accept", "ADR-1").err
