import pytest

from gitkb.api import entries, setup
from gitkb.errors import BadInput, NotFound
from gitkb.git import diffs
from gitkb.knowledge import anchors
from gitkb.knowledge.entries import add
from gitkb.knowledge.records import EntryRecord

RETRY = "def retry_delay(n):\n    return 2**n\n"
CLIENT = "class Client:\n    def run(self):\n        return 1\n"
CODE = f"{RETRY}\n\n{CLIENT}"
SLOWER = CODE.replace("2**n", "3**n")
SETTINGS = "name: app\ntimeout: 30\nretries: 2\n"


@pytest.fixture
def repo(repo):
    repo.commit({"src/net.py": CODE, "app.yml": SETTINGS})
    return repo


def fact(clone, *files, text="It backs off"):
    return clone.call(entries.add, "fact", "net", text, files=files)


def now(clone, entry):
    return clone.call(entries.get, entry.id)


def labels(entry):
    return [citation.label for citation in entry.citations]


def test_a_named_symbol_is_cited_and_the_command_says_so(repo):
    said = repo.kb("add", "fact", "net", "Client.run blocks", "--files", "src/**").out
    assert "cites src/net.py::Client.run (automatically" in said


def test_files_holds_plain_globs(repo):
    entry = fact(repo, "src/net.py::run", "app.yml:2")
    assert sorted(entry.files) == ["app.yml", "src/net.py"]
    assert labels(entry) == ["src/net.py::Client.run", "app.yml:2"]


def test_only_a_change_to_the_cited_code_counts(repo):
    entry = fact(repo, "src/net.py::retry_delay")
    repo.commit({"src/net.py": "import os\n" + RETRY.replace("2**n", "2 ** n  # seconds")})
    assert not now(repo, entry).stale
    repo.commit({"src/net.py": SLOWER})
    assert now(repo, entry).stale_reasons == ("src/net.py::retry_delay changed",)


def test_stale_names_the_commit_and_shows_the_change(repo):
    fact(repo, "src/net.py::retry_delay")
    repo.commit({"src/net.py": SLOWER}, "Wait longer")
    culprit = repo.git("rev-parse", "HEAD")
    repo.commit({"src/net.py": SLOWER + "X = 1\n"})
    said = repo.kb("stale").out
    assert f"commit {culprit[:8]} Wait longer" in said
    assert "+    return 3**n" in said


def test_cited_lines_follow_a_shift_and_notice_a_longer_line(repo):
    entry = fact(repo, "app.yml:2")
    repo.commit({"app.yml": "# Settings\n" + SETTINGS})
    assert (labels(now(repo, entry)), now(repo, entry).stale) == (["app.yml:3"], False)
    repo.commit({"app.yml": SETTINGS.replace("30", "30.5")})
    assert now(repo, entry).stale


def test_a_copy_of_cited_lines_does_not_hide_their_change(repo):
    repo.commit({"app.yml": "a:\n  on: true\nb:\n  on: true\n"})
    entry = fact(repo, "app.yml:4")
    repo.commit({"app.yml": "a:\n  on: true\nb:\n  on: false\n"})
    assert now(repo, entry).stale


@pytest.mark.parametrize("cited", ["src/net.py::retry_delay", "src/net.py:2"])
def test_a_citation_follows_its_symbol_to_another_file(repo, cited):
    entry = fact(repo, cited)
    repo.commit({"src/net.py": CLIENT, "src/waits.py": RETRY})
    assert not now(repo, entry).stale
    assert "src/waits.py" in repo.call(entries.confirm, entry.id).files
    repo.commit({"src/waits.py": RETRY.replace("2**", "3**")})
    assert now(repo, entry).stale


def test_a_citation_follows_a_renamed_file(repo):
    entry = fact(repo, "app.yml:2")
    repo.git("mv", "app.yml", "src/app.yml")
    repo.commit()
    assert (labels(now(repo, entry)), now(repo, entry).stale) == (["src/app.yml:2"], False)


def test_a_twin_in_another_class_does_not_stand_in_for_a_deleted_method(repo):
    twin = CLIENT.replace("Client", "Server")
    repo.commit({"src/net.py": CODE + twin})
    entry = fact(repo, "src/net.py::Client.run")
    repo.commit({"src/net.py": RETRY + twin})
    assert now(repo, entry).stale_reasons == ("src/net.py::Client.run is gone",)


def test_code_that_awaits_its_commit_is_not_stale_until_it_has_come_and_gone(repo):
    repo.write({"src/net.py": SLOWER})
    entry = fact(repo, "src/net.py::retry_delay")
    assert not entry.stale
    repo.commit({"src/net.py": SLOWER + "X = 1\n"})
    assert not now(repo, entry).stale
    repo.commit({"src/net.py": CODE})
    assert now(repo, entry).stale


def test_a_shallow_clone_judges_citations(world, a):
    a.commit({"src/net.py": CODE})
    fact(a, "src/net.py::retry_delay", text="changed")
    fact(a, "src/net.py:6-7", text="kept")
    a.commit({"src/net.py": "import os\n" + SLOWER})
    a.git("push")
    shallow = world.clone("shallow", "--depth=1")
    shallow.call(setup.init)
    assert [entry.text for entry in shallow.call(entries.stale)] == ["changed"]


def test_an_entry_from_before_citations_is_judged_by_what_it_names(repo):
    def write(kb):
        values = {"area": "net", "text": "retry_delay doubles", "files": ["src/**"]}
        return add(kb.home, "fact", values, {"anchor": anchors.take(kb.code, ["src/**"])})

    entry, tip = repo.call(write), repo.tip()
    repo.commit({"src/net.py": RETRY})
    assert not now(repo, entry).stale
    repo.commit({"src/net.py": SLOWER})
    assert (now(repo, entry).stale, repo.tip()) == (True, tip)


@pytest.mark.parametrize("cited", ["src/net.py::retry_delay", "src/net.py:2"])
def test_a_citation_outlives_a_confirmation_by_a_version_without_them(repo, cited):
    def confirm(kb):
        record = kb.home.require(entry.id)
        kb.home.write([record.change("confirm", {"anchor": anchors.take(kb.code, record.files)})])

    entry = fact(repo, cited)
    repo.commit({"src/net.py": SLOWER})
    repo.call(confirm)
    assert not now(repo, entry).stale
    repo.commit({"src/net.py": CODE})
    assert now(repo, entry).stale


@pytest.mark.parametrize("glob", ["src/**", "src", "*.py"])
def test_a_convention_is_stale_only_when_its_files_vanish(repo, glob):
    entry = repo.call(entries.decide, "Wait with retry_delay", files=[glob])
    repo.commit({"src/net.py": "X = 1\n"})
    assert not now(repo, entry).stale
    repo.git("rm", "-rq", "src")
    repo.commit()
    assert now(repo, entry).stale


def test_a_rule_outlasts_a_change_to_what_it_cites(repo):
    files = ["src/net.py::retry_delay"]
    entry = repo.call(entries.decide, "No sleeping", files=files, forbid_regex="sleep")
    repo.commit({"src/net.py": SLOWER})
    assert not now(repo, entry).stale


def test_added_lines_and_new_files_make_nothing_stale(repo):
    fact(repo, "app.yml")
    fact(repo, "docs/**")
    repo.commit({"app.yml": SETTINGS + "more: 1\n" * 50, "docs/a.md": "# A\n"})
    assert repo.call(entries.stale) == []


def test_the_landing_of_its_own_card_does_not_make_an_entry_stale(repo):
    def land(kb):
        landed = {"status": "complete", "landed": kb.code.head()}
        kb.home.write([kb.find(card)[1].change("land", landed)])
        kb.home.write([kb.home.require(entry.id).change("edit", {"card": kb.find(card)[1].id})])

    entry, card = fact(repo, "src/net.py::retry_delay"), repo.card()
    repo.commit({"src/net.py": SLOWER})
    repo.call(land)
    assert not now(repo, entry).stale
    repo.commit({"src/net.py": CODE.replace("2**n", "n")})
    assert now(repo, entry).stale


def test_confirm_takes_many_ids_or_confirms_none(repo):
    ids = [fact(repo, "src/net.py::retry_delay", text=text).id for text in ("one", "two")]
    repo.commit({"src/net.py": SLOWER})
    with pytest.raises(NotFound):
        repo.call(entries.confirm_all, [ids[0], "ffffffff"])
    assert len(repo.call(entries.stale)) == 2
    assert [entry["stale"] for entry in repo.json("confirm", *ids)] == [False, False]


def test_adding_a_file_keeps_the_citations_and_confirms_nothing(repo):
    entry = fact(repo, "src/net.py::retry_delay")
    repo.commit({"src/net.py": SLOWER})
    edited = repo.call(entries.edit, entry.id, add_files=["app.yml"])
    assert (sorted(edited.files), edited.stale) == (["app.yml", "src/net.py"], True)
    edited = repo.call(entries.edit, entry.id, remove_files=["src/net.py"])
    assert (edited.files, edited.citations, edited.stale) == (("app.yml",), (), False)


def test_a_replacement_says_what_it_dropped(repo):
    entry = fact(repo, "src/net.py::retry_delay", "app.yml")
    said = repo.kb("edit", entry.id, "--files", "app.yml").err
    assert "dropped src/net.py::retry_delay" in said


def test_an_edit_can_cite_another_symbol_in_the_same_file(repo):
    entry = fact(repo, "src/net.py::retry_delay")
    edited = repo.call(entries.edit, entry.id, files=["src/net.py::Client"])
    assert labels(edited) == ["src/net.py::Client"]


def test_new_words_cite_what_they_name(repo):
    entry = fact(repo, "src/net.py", text="retry_delay doubles")
    edited = repo.call(entries.edit, entry.id, text="Client.run blocks")
    assert labels(edited) == ["src/net.py::Client.run"]


def test_a_file_whose_name_looks_like_a_citation_is_a_file(repo):
    repo.commit({"logs/at:10": "text\n"})
    assert labels(fact(repo, "logs/at:10")) == []
    assert labels(fact(repo, "logs/at:10:1")) == ["logs/at:10:1"]


def test_a_change_alters_only_the_citations_whose_tokens_it_changes(repo):
    def altered(kb):
        return kb.citations.altered(kb.home.select(EntryRecord), diffs.staged(kb.code))

    entry = fact(repo, "src/net.py::retry_delay")
    fact(repo, "src/net.py::Client.run")
    repo.stage({"src/net.py": RETRY.replace("2**", "3**"), "src/client.py": CLIENT})
    assert list(repo.call(altered)) == [entry.id]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("src/net.py::retry_dely", "did you mean 'retry_delay'"),
        ("net.py:1", "did you mean 'src/net.py'"),
        ("src/net.py:5-99", "it has 7 lines"),
        ("src/net.py:0", "no such lines"),
        ("src/net.py:3-4", "is blank"),
        ("src/net.py::", "names no symbol"),
        ("src/*.py::run", "must name one file"),
        ("app.yml::timeout", "symbols cannot be read"),
    ],
)
def test_a_bad_citation_is_refused(repo, typed, said):
    with pytest.raises(BadInput, match=said):
        fact(repo, typed)
