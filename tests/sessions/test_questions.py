"""Asking a person, and answering from any clone."""

import threading

import pytest

import gitkb
from gitkb.api import edits, leases, questions, records, sessions

TEXT = "Which port should the proxy use?"


def ask(clone, text=TEXT, **options):
    return clone.api("agent-1").questions.ask(text, **options)


def status_of(clone, key="agent-1"):
    return clone.call(sessions.get, key).status


def test_a_question_is_published_at_once_with_its_waiting_session(a, b):
    asked = ask(a, options=["80", "8080"])
    b.api().sync()
    [seen] = b.api().questions.list()
    assert (seen.id, seen.text, seen.options) == (asked.id, TEXT, ("80", "8080"))
    assert status_of(b) == "needs-input"


def test_a_colleague_answers_without_syncing_before_or_after(a, b):
    asked = ask(a)
    b.call(questions.answer, asked.short_id, "8080")
    a.api().sync()
    answered = a.api().questions.get(asked.id)
    assert (answered.answer, answered.answered_by) == ("8080", "Clone B <b@example.com>")
    assert status_of(a) == "working"


def test_an_answer_does_not_collide_with_the_end_of_the_session(a, b):
    asked = ask(a)
    b.api().sync()
    a.git("remote", "set-url", "origin", "/nowhere")
    a.call(sessions.set_status, None, {"status": "done"}, session="agent-1")
    a.git("remote", "set-url", "origin", a.world.remote.path)
    b.api().questions.answer(asked.id, "8080")
    a.api().sync()
    assert (status_of(a), a.call(records.conflicts)) == ("done", [])


def test_a_session_waits_until_all_its_questions_are_answered(repo):
    ask(repo)
    repo.api().questions.answer(ask(repo, "Which host?").id, "localhost")
    assert repo.call(sessions.get, "agent-1").reason == TEXT
    repo.api().questions.answer("agent-1", "8080")
    assert status_of(repo) == "working"


@pytest.mark.parametrize("session", ["agent-1", "agent-2"])
def test_an_agent_cannot_answer(repo, session):
    assert "only a person" in repo.refusal(questions.answer, ask(repo).id, "80", session=session)


def test_the_guard_is_on_the_change_and_not_the_command(repo):
    asked = ask(repo)

    def forge(kb):
        store, question = kb.find(asked.id)
        store.write([question.change("edit", {"answer": "80"})])

    assert "only a person" in repo.refusal(forge, session="agent-1")


def test_an_agent_withdraws_only_its_own_open_question(repo):
    asked = ask(repo)
    assert "only a person" in repo.refusal(edits.delete, asked.id, session="agent-2")
    repo.call(edits.delete, asked.id, session="agent-1")
    assert status_of(repo) == "working"


def test_only_whoever_answered_can_change_the_answer(a, b):
    asked = ask(a)
    b.api().questions.answer(asked.id, "80")
    assert "Clone B <b@example.com> has answered" in a.refusal(questions.answer, asked.id, "443")
    assert b.api().questions.answer(asked.id, "8080").answer == "8080"


def test_a_session_that_only_set_its_status_is_published_and_can_be_answered(a, b):
    a.as_agent("session", "status", "needs-input", "--reason", TEXT)
    answered = b.api().questions.answer("agent-1", "8080")
    assert (answered.text, answered.answer, status_of(b)) == (TEXT, "8080", "working")


def test_a_session_that_waits_again_is_not_taken_for_answered(repo):
    repo.api().questions.answer(ask(repo).id, "8080")
    waits = {"status": "needs-input", "reason": TEXT}
    repo.call(sessions.set_status, None, waits, session="agent-1")
    assert status_of(repo) == "needs-input"


def test_offline_the_question_is_kept_with_a_warning(a):
    a.git("remote", "set-url", "origin", "/nowhere")
    assert "not published" in a.as_agent("ask", TEXT).err
    assert [each.text for each in a.api().questions.list()] == [TEXT]


def test_waiting_ends_with_an_answer_from_another_clone(a, b):
    asked = ask(a)
    colleague = threading.Thread(target=b.api().questions.answer, args=(asked.id, "8080"))
    colleague.start()
    assert a.api("agent-1").questions.wait(asked.id, timeout=120).answer == "8080"
    colleague.join()


def test_after_a_time_out_the_same_command_finds_the_answer(repo):
    command = ("ask", TEXT, "--wait", "--timeout", "0")
    assert "no answer" in repo.as_agent(*command, code=1).out
    [asked] = repo.api().questions.list()
    repo.api().questions.answer(asked.id, "8080")
    assert "8080" in repo.as_agent(*command).out


def test_the_next_brief_has_the_question_about_the_held_card_and_its_answer(repo):
    card = repo.api().cards.create("Add a proxy").id
    repo.api("agent-1").leases.take(card)
    repo.api().questions.answer(ask(repo).id, "8080")
    assert f"{TEXT}\n  Clone SOLO answered: 8080" in repo.call(leases.brief, card).text


def test_an_empty_question_is_refused(repo):
    with pytest.raises(gitkb.BadInput):
        ask(repo, " \n")
