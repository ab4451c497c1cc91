"""Review threads: starting them, following their lines, settling them, and their decisions."""

import pytest

from gitkb.api import edits, evidence, queue
from gitkb.errors import BadInput, NotFound, Refused
from tests.cards.team import join, made_once
from tests.world import aws_key

CODE = "def total(items):\n    cents = sum(items)\n    return cents / 100\n\n\nTAX = 7\n"
LINE, SAID = "pay.py:3", "Money stays in whole cents."


@pytest.fixture
def offer(solo):
    """A verified card with one thread: the card's id, its worktree and the thread's id."""

    def build():
        card, work = solo.offer({"pay.py": CODE})
        return card, work.path.name, solo.api().threads.start(card, SAID, LINE).id

    folders = ("solo", "solo.worktrees")
    card, name, thread = made_once(solo.world, "thread", folders, build)
    return card, solo.at(f"../solo.worktrees/{name}"), thread


def place(clone, thread):
    found = clone.api().threads.get(thread)
    return f"{found.path}:{found.line}", found.outdated


def test_the_command_starts_continues_and_resolves_a_thread(solo, offer):
    card, _, _ = offer
    thread = solo.json("card", "comment", card, "Why 7?", "--line", "pay.py:6")["id"]
    solo.as_agent("card", "comment", card, "It is the law.", "--reply", thread[:8])
    shown = solo.kb("queue", card).out
    for text in ("pay.py:6", "> TAX = 7", "Why 7?", "It is the law."):
        assert text in shown.partition("Open threads")[2].partition("Diff of")[0]
    assert solo.json("card", "comment", card, "--resolve", thread)["resolved"]
    assert "Why 7?" not in solo.kb("queue", card).out


@pytest.mark.parametrize(
    ("line", "error", "words"),
    [
        ("pay.py", BadInput, "not one line"),
        ("pay.py:0", BadInput, "not one line"),
        ("pay.py:7", BadInput, "has 6 lines"),
        ("pai.py:1", NotFound, "did you mean 'pay.py'"),
    ],
)
def test_a_line_that_is_not_there_is_refused(solo, offer, line, error, words):
    with pytest.raises(error, match=words):
        solo.api().threads.start(offer[0], "Hm", line)


def test_a_thread_follows_its_line_into_a_renamed_file(solo, offer):
    _, work, thread = offer
    work.git("mv", "pay.py", "money.py")
    work.commit({"money.py": "import os\n\n" + CODE})
    assert place(solo, thread) == ("money.py:5", False)


def test_a_thread_whose_line_is_gone_is_outdated_with_its_old_code(solo, offer):
    card, work, _ = offer
    work.commit({"pay.py": CODE.replace(" / 100", "")})
    assert "pay.py:3 [outdated]" in (shown := solo.kb("queue", card).out)
    assert ">     return cents / 100" in shown


@pytest.mark.long
def test_a_clone_that_never_had_the_old_commit_follows_a_rebase(world, dev):
    card, work = dev.offer({"pay.py": CODE})
    old = work.git("rev-parse", "HEAD")
    thread = dev.api().threads.start(card, SAID, LINE).id
    dev.commit({"other.txt": "other\n"})
    dev.git("push", "-q", "origin", "main")
    work.stage({"pay.py": "import os\n\n" + CODE})
    work.git("commit", "-q", "--amend", "--no-edit")
    work.git("rebase", "-q", "main")
    work.kb("card", "verify")
    late = join(world.clone("late"))
    late.git("cat-file", "-e", old, code=1)
    assert place(late, thread) == ("pay.py:5", False)


def test_a_thread_is_published_at_once(dev, dev_offer, lead):
    thread = lead.api().threads.start(dev_offer[0], "Why?", "a.txt:1")
    assert dev.api().threads.reply(thread.id, "Because.").text == "Because."


def test_quoted_code_has_its_secrets_masked(solo, offer):
    card, work, _ = offer
    work.commit({"key.py": f"KEY = '{aws_key()}'\n"})
    assert solo.api().threads.start(card, "Revoke it", "key.py:1").code == ("KEY = 'AKIA****'",)


def test_a_number_that_meant_another_line_at_the_last_look_is_warned_of(solo, offer):
    card, work, _ = offer
    kb = solo.api()
    seen = kb.queue.get(card).commit
    work.commit({"pay.py": "import os\n" + CODE})
    kb.threads.start(card, "Hm", "pay.py:2")
    assert f"--commit {seen[:8]}" in kb.warnings[0]
    assert kb.threads.start(card, "Hm", "pay.py:2", commit=seen).line == 3


def test_an_agent_cannot_settle_a_thread_by_any_route(solo, offer):
    _, _, thread = offer
    agent = solo.api("agent-1")
    for attempt in (
        lambda: agent.threads.resolve(thread),
        lambda: agent.records.delete(thread),
        lambda: solo.call(edits.edit, thread, {"text": "Fine"}, session="agent-1"),
    ):
        with pytest.raises(Refused, match="person"):
            attempt()
    with pytest.raises(Refused, match="resolve a thread"):
        solo.call(
            lambda kb: kb.home.write([kb.home.get(thread).change("edit", {"resolved_by": "me"})]),
            session="agent-1",
        )


def test_a_persons_reply_reopens_a_resolved_thread_and_an_agents_does_not(solo, offer):
    kb, thread = solo.api(), offer[2]
    kb.threads.resolve(thread)
    solo.api("agent-1").threads.reply(thread, "Thanks")
    assert kb.threads.get(thread).resolved
    kb.threads.reply(thread, "It is back")
    assert not kb.threads.get(thread).resolved


def test_an_open_thread_is_a_risk_that_a_merge_must_accept(solo, offer):
    card, _, thread = offer
    risk = f"open thread {thread[:8]} at {LINE}: {SAID}"
    assert risk in solo.kb("merge", card, "--yes", code=1).err
    assert solo.json("merge", card, "--yes", "--accept-risk")["accepted_risks"] == [risk]


def test_a_resolved_thread_is_no_risk(solo, offer):
    solo.api().threads.resolve(offer[2])
    assert solo.api().queue.get(offer[0]).warns == ()


def test_ones_own_thread_counts_as_a_risk_that_was_shown(solo, offer):
    solo.kb("queue", offer[0])
    solo.api().threads.start(offer[0], "Later", "pay.py:6")
    solo.call(queue.merge_shown, offer[0], accept_risk=True)


def test_a_thread_becomes_a_decision_that_cites_its_line(solo, offer):
    card, _, thread = offer
    made = solo.json("card", "comment", card, "--resolve", thread, "--remember")["decision"]
    solo.api().queue.merge(card)
    decision = solo.api().entries.get(made["id"])
    assert (decision.text, decision.status, decision.stale) == (SAID, "accepted", False)
    assert [each.label for each in decision.citations] == [LINE]
    assert solo.api().threads.get(thread).decisions == (decision.id,)


def test_an_outdated_threads_decision_cites_the_mended_code(solo, offer):
    card, work, thread = offer
    work.commit({"pay.py": CODE.replace("return cents / 100", "assert cents\n    return cents")})
    assert work.verify().passed
    made = solo.api().threads.remember(thread, "Totals are whole cents.")
    solo.call(queue.merge_shown, card, accept_risk=True)
    decision = solo.api().entries.get(made.id)
    assert ([each.label for each in decision.citations], decision.stale) == (["pay.py:3-4"], False)


def test_an_agents_decision_from_a_thread_is_only_proposed(solo, offer):
    assert solo.api("agent-1").threads.remember(offer[2]).status == "proposed"


def test_a_second_round_shows_only_what_changed_even_after_a_rebase(solo, offer):
    card, work, _ = offer
    solo.commit({"from_main.txt": "main\n"})
    work.git("rebase", "-q", "main")
    work.commit({"fix.py": "FIXED = 1\n"})
    shown = solo.kb("queue", card).out
    assert "+FIXED = 1" in shown
    assert "+TAX = 7" not in shown
    assert "from_main" not in shown
    assert "+TAX = 7" in solo.kb("queue", card, "--whole").out


def test_someone_who_has_not_looked_gets_the_whole_diff(dev, dev_offer, lead):
    card, work = dev_offer
    lead.call(queue.get, card)
    work.commit({"fix.py": "FIXED = 1\n"})
    assert dev.call(evidence.overview, card).evidence.item["since"] is None
