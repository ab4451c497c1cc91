"""Records stay with their code: through old renames, moves, landings and other grammars."""

import pytest

from gitkb.api import entries, queue, why
from gitkb.history import tokens
from tests.cards.team import solo  # noqa: F401
from tests.mcp.client import connect

FETCH = "def fetch(url):\n    return get(url, retries=3)\n"
CLOSE = "def close():\n    pool.clear()\n"
CLIENT = f"{CLOSE}\n\n{FETCH}"
MOVED = {"src/client.py": CLOSE, "src/fetching.py": FETCH}
LONG_AGO = {"GIT_COMMITTER_DATE": "2015-01-01T00:00:00Z"}


def fact(clone, *files, text="It retries"):
    return clone.call(entries.add, "fact", "net", text, files=files)


def labels(entry):
    return [citation.label for citation in entry.citations]


def rename_long_ago(clone, old, new):
    clone.git("mv", old, new)
    clone.git("commit", "-qm", "Move", "--no-verify", env=LONG_AGO)


@pytest.mark.parametrize("has_read_before", [False, True])
def test_a_record_about_an_old_checkout_follows_renames_older_than_itself(repo, has_read_before):
    repo.stage({"lib/client.py": CLIENT})
    repo.git("commit", "-qm", "Add", "--no-verify", env=LONG_AGO)
    entry = fact(repo, "lib/client.py")
    if has_read_before:
        repo.call(why.why, "lib/client.py")
    rename_long_ago(repo, "lib", "src")
    rename_long_ago(repo, "src/client.py", "src/net.py")
    assert [each.id for each in repo.call(why.why, "src/net.py").entries] == [entry.id]
    assert repo.call(entries.stale) == []


def test_looking_back_ends_when_a_folder_has_moved_into_itself(repo):
    repo.stage({"lib/client.py": CLIENT, "lib/pool.py": CLOSE})
    repo.git("commit", "-qm", "Add", "--no-verify", env=LONG_AGO)
    entry = fact(repo, "lib/client.py")
    repo.git("mv", "lib", "moving")
    (repo.path / "lib").mkdir()
    rename_long_ago(repo, "moving", "lib/net")
    assert [each.id for each in repo.call(why.why, "lib/net/client.py").entries] == [entry.id]
    assert repo.call(entries.stale) == []


def test_a_record_that_arrives_after_the_scan_follows_an_old_rename(repo):
    repo.stage({"lib/client.py": CLIENT, "other.py": CLOSE})
    repo.git("commit", "-qm", "Add", "--no-verify", env=LONG_AGO)
    fact(repo, "other.py")
    rename_long_ago(repo, "lib", "src")
    repo.call(why.why, "other.py")
    repo.git("checkout", "-q", "HEAD^")
    fact(repo, "lib/client.py")
    repo.git("checkout", "-q", "main")
    assert repo.call(entries.stale) == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_code_is_cited_alike_in_each_encoding_that_an_editor_saves(repo, encoding):
    source = 'class Client {\r\n    string Send() { return "café"; }\r\n}\r\n'
    repo.commit({"Client.cs": source.encode(encoding)})
    assert labels(fact(repo, "Client.cs", text="Client.Send blocks")) == ["Client.cs::Client.Send"]
    repo.commit({"Client.cs": source.encode() + b"// Saved again\n"})
    assert repo.call(entries.stale) == []


def test_a_method_that_is_named_by_a_class_that_inherits_it_is_cited(repo):
    repo.commit({"a.py": "class Base:\n    def send(self): pass\nclass Session(Base): pass\n"})
    assert labels(fact(repo, "a.py", text="Session.send blocks")) == ["a.py::Base.send"]
    assert labels(fact(repo, "a.py", text="Socket.send is slow")) == []


@pytest.mark.parametrize("name", ["save", "save!"])
def test_a_ruby_method_is_told_from_its_twin_with_a_bang(repo, name):
    repo.commit({"a.rb": "class User\n  def save; end\n  def save!; end\nend\n"})
    assert labels(fact(repo, "a.rb", text=f"User#{name} validates")) == [f"a.rb::User.{name}"]


@pytest.mark.parametrize("cited", ["src/client.py::fetch", "src/client.py:5-6"])
def test_a_citation_made_with_other_grammars_is_judged_by_ours(a, b, cited, monkeypatch):
    a.commit({"src/client.py": CLIENT})
    with monkeypatch.context() as patched:
        ours = tokens.digest
        patched.setattr(tokens, "digest", lambda texts: ours([*texts, b"another version"]))
        fact(a, cited)
    a.git("push", "-q")
    b.git("pull", "-q")
    b.commit({"src/client.py": f"import os\n{CLIENT}"})
    assert b.call(entries.stale) == []
    b.commit({"src/client.py": CLIENT.replace("3", "0")})
    assert len(b.call(entries.stale)) == 1


@pytest.mark.parametrize("after", [FETCH.replace("3", "0"), "X = 1\n"])
def test_the_gate_names_code_that_moved_earlier_and_is_now_changed_or_deleted(repo, after):
    repo.commit({"src/client.py": CLIENT})
    entry = fact(repo, "src/client.py::fetch")
    repo.commit(MOVED)
    repo.commit({"src/fetching.py": after})
    assert [each["id"] for each in repo.api().gate("HEAD~").to_json()["touched"]] == [entry.id]


def test_a_commit_is_told_of_code_that_any_read_has_seen_move(repo):
    repo.commit({"src/client.py": CLIENT})
    entry = fact(repo, "src/client.py::fetch")
    repo.commit(MOVED)
    repo.call(entries.get, entry.id)
    repo.stage({"src/fetching.py": "X = 1\n"})
    assert entry.short_id in repo.run("git", "commit", "-qm", "Change").err


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_what_was_captured_on_a_card_is_fresh_once_it_lands(solo, method):  # noqa: F811
    solo.commit({"src/client.py": CLIENT, ".gitkb/config.yaml": f"merge: {{method: {method}}}\n"})
    card = solo.api().cards.create("Stop retrying").id
    work = solo.at(solo.api().leases.take(card).worktree)
    early = fact(work, "src/client.py::fetch")
    work.commit({"src/client.py": CLIENT.replace("3", "1")})
    solo.call(queue.sign_off, card, approve=True, message="fetch() is brief", remember=True)
    work.commit({"src/client.py": CLIENT.replace("3", "0")})
    solo.call(queue.get, card)
    solo.call(queue.merge_shown, card, accept_risk=True)
    assert solo.call(entries.stale) == []
    solo.commit({"src/client.py": CLOSE})
    assert early.id in [each.id for each in solo.call(entries.stale)]


def test_why_does_not_repeat_a_title_as_its_text(repo):
    repo.commit({"src/client.py": CLIENT})
    repo.call(entries.decide, "Never retry a POST", "Never retry a POST.", files=["src/**"])
    assert repo.kb("why", "src/client.py").out.count("Never retry a POST") == 1


@pytest.mark.long
def test_an_agents_tools_cite_code_and_name_what_cites_it(repo):
    repo.commit({"src/client.py": CLIENT})
    with connect(repo) as kb:
        decided = kb.call("kb_decide", title="Close pools", files=["src/client.py::close"])
        added = kb.call("kb_add", kind="fact", area="net", text="fetch() retries", files=["src/**"])
        assert "cites src/client.py::close" in decided
        assert "cites src/client.py::fetch" in added
        said = kb.call("kb_why", path="src/client.py:6")
        assert said.index("fetch() retries") < said.index("Close pools")
        repo.stage({"src/client.py": CLIENT.replace("3", "0")})
        assert "fetch() retries" in kb.call("kb_check")
