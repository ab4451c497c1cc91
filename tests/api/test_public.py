"""What docs/python.md promises of `gitkb.open`, whatever the operation."""

import copy
import inspect
import os
import pickle
import typing
from concurrent.futures import ThreadPoolExecutor

import pytest

import gitkb
from tests.compat.interface import operation_groups
from tests.world import foreign_event


def test_it_works_from_another_folder_and_changes_nothing_in_the_process(repo, capfd):
    repo.commit({"src/net.py": "RETRIES = 2\n"})
    before = os.getcwd(), dict(os.environ)
    with gitkb.open(repo.path / "src", session="script") as kb:
        card = kb.cards.create("Back up", criteria=["A restore works"])
        entry = kb.entries.add("gotcha", "net", "Retries double the load", files=["./net.py"])
        lease = kb.leases.take(card.id)
        assert os.path.isfile(os.path.join(lease.worktree, "src/net.py"))
        assert lease.branch == f"joyzoning/card-{card.id}"
        assert [hit.id for hit in kb.search("retries")] == [entry.id]
        assert [each.id for each in kb.why("net.py").entries] == [entry.id]
        assert [each.id for each in kb.recall(files=["net.py"])] == [entry.id]
        assert kb.check(staged=True).findings == ()
    assert (os.getcwd(), dict(os.environ)) == before
    assert capfd.readouterr() == ("", "")


def test_a_relative_path_keeps_its_meaning_when_the_process_moves(repo, world, monkeypatch):
    kb = gitkb.open("solo")
    monkeypatch.chdir(world.repo("other").path)
    kb.entries.add("fact", "net", "Stays in solo")
    assert repo.texts() == ["Stays in solo"]


def test_two_repositories_are_written_at_once_from_several_threads(repo, a):
    handles = {"solo": repo.api(), "a": a.api()}

    def write(name, number):
        return handles[name].entries.add("fact", "net", f"{name} {number}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, ["solo", "a"] * 4, range(8)))
    assert repo.texts() == [f"solo {number}" for number in (0, 2, 4, 6)]
    assert a.texts() == [f"a {number}" for number in (1, 3, 5, 7)]


def test_git_variables_of_another_repository_are_ignored(repo, a, monkeypatch):
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(a.path / ".git"))
        repo.api().entries.add("fact", "net", "For solo")
    assert (repo.texts(), a.texts()) == (["For solo"], [])


def test_an_open_repository_sees_what_another_process_wrote(repo):
    kb = repo.api()
    assert kb.entries.list() == []
    repo.fact("Written meanwhile")
    assert [each.text for each in kb.entries.list()] == ["Written meanwhile"]


@pytest.mark.parametrize(
    "variable", ["GITKB_SESSION", "CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID"]
)
def test_a_harness_variable_makes_the_caller_an_agent(repo, monkeypatch, variable):
    kb = repo.api()
    monkeypatch.setenv(variable, "1")
    decision = kb.entries.decide("Retry twice")
    assert decision.status == "proposed"
    with pytest.raises(gitkb.Refused, match="only a person"):
        kb.proposals.accept(decision.id)


@pytest.mark.parametrize(
    "deed",
    [
        lambda kb, card: kb.cards.done(card),
        lambda kb, card: kb.cards.edit(card, risk="low"),
        lambda kb, card: kb.cards.edit(card, files=["**"]),
        lambda kb, card: kb.queue.merge(card),
        lambda kb, card: kb.queue.revoke(card),
        lambda kb, card: kb.queue.sign_off(card, approve=True),
        lambda kb, card: kb.waive("0" * 16, "It is fine"),
    ],
    ids=["done", "lower risk", "widen scope", "merge", "revoke", "sign off", "waive"],
)
def test_a_session_cannot_do_what_only_a_person_may(repo, deed):
    card = repo.api().cards.create("Back up", files=["docs/**"])
    with pytest.raises(gitkb.Refused, match="only a person"):
        deed(repo.api("night-run"), card.id)


@pytest.mark.parametrize("session", ["", "  "])
def test_an_empty_session_is_not_taken_for_a_person(repo, session):
    with pytest.raises(gitkb.BadInput, match="empty"):
        repo.api(session)


def test_a_value_cannot_be_changed(repo):
    card = repo.api().cards.create("Back up", tags=["net"])
    with pytest.raises(AttributeError):
        card.title = "Another"
    card.to_json()["tags"].append("another")
    assert card.tags == ("net",)


def test_a_value_can_be_compared_hashed_and_copied(repo):
    kb = repo.api()
    card = kb.cards.create("Back up")
    assert {card, kb.cards.get(card.id), copy.deepcopy(card)} == {pickle.loads(pickle.dumps(card))}
    assert card != kb.cards.edit(card.id, title="Back everything up")


def test_text_that_another_program_stored_as_a_number_reads_as_empty(repo):
    repo.tamper(foreign_event(set={"title": 7, "area": "net", "text": "Retries"}))
    (hit,) = repo.api().search("retries")
    assert (hit.title, hit.headline) == (None, "Retries")


def test_a_value_is_what_the_command_prints(repo):
    card = repo.api().cards.create("Back up", criteria=["A restore works"])
    assert [card.to_json()] == repo.json("card", "list")


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda kb, card: kb.cards.create("Restore", tags="net"), "'tags' takes a list"),
        (
            lambda kb, card: kb.cards.create("Restore", needs=[card]),
            "'needs' takes a list of texts",
        ),
        (lambda kb, card: kb.cards.get(card), "'card' takes text"),
        (lambda kb, card: kb.queue.sign_off(card.id, approve="changes"), "True or False"),
        (lambda kb, card: kb.documents.write("plan", None), "'text' takes text"),
        (lambda kb, card: kb.search("backups", limit=-1), "from 0 up"),
        (lambda kb, card: kb.leases.take(""), "'card' is empty"),
        (lambda kb, card: kb.check(base=""), "'base' is empty"),
        (lambda kb, card: gitkb.open(None), "must be text"),
    ],
)
def test_a_mistaken_argument_is_refused_and_not_misread(repo, mistake, said):
    kb = repo.api()
    with pytest.raises(gitkb.BadInput, match=said):
        mistake(kb, kb.cards.create("Back up"))


def test_a_path_may_be_a_path_object(repo):
    kb, readme = repo.api(), repo.path / "README.md"
    entry = kb.entries.add("fact", "docs", "It is short", files=[readme])
    assert [each.id for each in kb.why(readme).entries] == [entry.id]


def test_an_error_can_cross_to_another_process(repo):
    repo.write({".gitkb/config.yaml": "chekcs: {}\n"})
    with pytest.raises(gitkb.Failed) as raised:
        repo.api().check()
    copied = pickle.loads(pickle.dumps(raised.value))
    assert (str(copied), copied.hint) == (raised.value.message, raised.value.hint)


def test_a_merge_refuses_work_that_came_after_the_commit_it_names(repo):
    repo.commit({".gitkb/config.yaml": "verify: none\n"})
    kb = repo.api()
    card = kb.cards.create("Back up").id
    worktree = repo.at(kb.leases.take(card).worktree)
    commits = []
    for name in ("seen.md", "unseen.md"):
        commits.append(worktree.commit({name: "Text\n"}))
        kb.cards.verify(card)
    risks = kb.queue.get(card).warns
    with pytest.raises(gitkb.Refused):
        kb.queue.merge(card, commit=commits[0], accept_risks=risks)
    assert kb.queue.merge(card, commit=commits[1], accept_risks=risks).status == "complete"


def test_errors_are_the_public_ones_and_have_a_next_step(repo, world):
    attempts = {
        gitkb.NotFound: lambda: repo.api().cards.get("ffffffff"),
        gitkb.BadInput: lambda: repo.api().cards.create("Back up", priority="soon"),
        gitkb.Failed: lambda: gitkb.open(world.root),
    }
    for error, attempt in attempts.items():
        with pytest.raises(error) as raised:
            attempt()
        assert raised.value.hint


def test_a_repository_without_a_store_says_to_run_init(world):
    with pytest.raises(gitkb.NotFound) as raised:
        world.repo("new").api().cards.list()
    assert "git kb init" in raised.value.hint


def test_a_closed_repository_refuses_calls(repo):
    with repo.api() as kb:
        pass
    with pytest.raises(gitkb.BadInput, match="closed"):
        kb.cards.list()


def test_warnings_are_collected(repo):
    kb = repo.api()
    kb.entries.add("fact", "net", "Not here yet", files=["missing/**"])
    assert kb.warnings == ["there is no 'missing' here, so that glob covers nothing yet"]


def test_every_type_that_an_operation_can_return_is_exported():
    def classes_in(annotation):
        if isinstance(annotation, type) and issubclass(annotation, gitkb.Value):
            yield annotation
            yield from annotation.__bases__ if annotation is not gitkb.Value else ()
            fields = inspect.get_annotations(annotation)
            annotations = [hint for name, hint in fields.items() if not name.startswith("_")]
        else:
            annotations = typing.get_args(annotation)
        for each in annotations:
            yield from classes_in(each)

    methods = [
        getattr(group, name)
        for group in (gitkb.Repository, *operation_groups().values())
        for name in vars(group)
        if not name.startswith("_")
    ]
    returned = {c for m in methods for c in classes_in(inspect.signature(m).return_annotation)}
    assert gitkb.Finding in returned
    assert returned - {getattr(gitkb, name) for name in gitkb.__all__} == set()


def test_importing_the_package_loads_nothing_else(world):
    code = "import sys, gitkb; print([name for name in sys.modules if name.startswith('gitkb')])"
    assert world.here.run("python", "-c", code).out == "['gitkb']\n"
