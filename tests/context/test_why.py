import pytest

CALL = {"src/a.py": "import requests\n\nrequests.get(url, timeout=1)\n"}


@pytest.fixture
def leased(a):
    card = a.card("Add the client")
    return card, a.at(a.json("lease", "take", card)["worktree"])


def test_why_lists_what_covers_a_path_then_its_cards_and_a_line_leads_to_its_decisions(a, leased):
    card, work = leased
    a.kb("add", "flow", "ops", "Release", "--step", "Tag", "--files", "src/**")
    a.kb("add", "gotcha", "ops", "It hangs", "--files", "src/a.py")
    a.kb("decide", "Keep it small", "--files", "src/**")
    work.commit({"src/a.py": "first = 1\n"}, verify=True)
    work.commit({"src/a.py": "first = 1\nsecond = 2\n"})
    work.kb("decide", "Count from one")
    assert work.git("log", "-2", "--format=%(trailers:key=Card,valueonly)").split() == [card, card]
    a.git("merge", "-q", "--squash", work.tip("HEAD"))
    a.git("commit", "-q", "--no-edit")
    a.commit({"src/a.py": "first = 1\nsecond = 2\nthird = 3\n"})
    a.kb("card", "done", card)
    whole = a.at("src").json("why", "a.py")
    assert [each["kind"] for each in whole["entries"]] == ["decision", "gotcha", "flow"]
    assert (
        [each["id"] for each in whole["cards"]]
        == [each["id"] for each in a.json("why", "src")["cards"]]
        == [card]
    )
    line = a.kb("why", "src/a.py:2").out
    assert "Add the client" in line and "Count from one" in line
    assert "Count from one" not in a.kb("why", "src/a.py:3").out
    assert "cannot trace line 99" in a.kb("why", "src/a.py:99", code=2).err
    assert "Nothing is recorded" in a.kb("why", "README.md").out
    a.kb("why", "../outside", code=2)


def test_an_empty_message_still_cancels_a_commit_in_a_cards_worktree(leased):
    leased[1].git("commit", "--allow-empty", env={"GIT_EDITOR": "true"}, code=1)


def test_an_entry_written_under_a_lease_waits_for_its_card(a, leased):
    card, work = leased
    a.kb("decide", "Any client", "--files", "src/**")
    fact = work.json("add", "fact", "net", "Learned on the way", "--files", "src/**")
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
        titles = [
            each.get("title") or each["text"] for each in clone.json("why", "src/a.py")["entries"]
        ]
        return titles, len(clone.json("search", "learned")), clone.kb("check", code=None).code

    assert sees(work) == (["Shared client", "Learned on the way"], 1, 1)
    assert sees(a) == (["Any client"], 0, 0)
    assert a.json("show", fact["id"])["status"] == "pending" and "[pending]" in a.kb("list").out
    a.kb("card", "done", card)
    assert sees(a) == sees(work)


def test_entries_of_work_that_someone_else_redid_never_become_the_teams(a, b, leased):
    card, work = leased
    first, second = work.fact("From the first try"), work.fact("Worth keeping")
    work.kb("lease", "release")
    b.kb("lease", "take", card)
    b.kb("card", "done", card)
    b.as_agent("accept", second, code=1)
    b.kb("accept", second)
    assert [b.json("show", each)["status"] for each in (first, second)] == ["pending", "accepted"]
