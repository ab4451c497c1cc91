from gitkb.api import descriptions, entries, setup
from gitkb.knowledge.entries import add

CALL = "import requests\n\nrequests.get(url, timeout=1)\n"


def code(name, changed=0):
    return "".join(f"{name}_{n} = {'new' if n < changed else n}\n" for n in range(20))


def stale(clone):
    return {entry.text: list(entry.stale_reasons) for entry in clone.call(entries.stale)}


def fact(clone, text, **fields):
    return clone.call(entries.add, "fact", "net", text, **fields).id


def test_entries_are_ranked_by_change_marked_everywhere_and_renewed(repo):
    repo.commit({f"{name}.py": code(name) for name in ("little", "much", "same", "gone")})
    ids = {
        name: fact(repo, name, files=[f"{name}.py"]) for name in ("little", "much", "same", "gone")
    }
    repo.git("rm", "-q", "gone.py")
    indented = code("same").replace("same_", "    same_")
    repo.commit({"little.py": code("little", 1), "much.py": code("much", 10), "same.py": indented})
    assert list(stale(repo).items()) == [
        ("gone", ["vanished: gone.py"]),
        ("much", ["50% changed (10 lines in 1 file)"]),
    ]
    for read in (
        ["list"],
        ["show", ids["much"]],
        ["search", "much"],
        ["why", "much.py"],
        ["load", "net"],
    ):
        assert "much [stale]" in repo.kb(*read).out, read
    assert "50% changed (10 lines in 1 file)" in repo.kb("stale").out
    confirmed = repo.call(entries.confirm, ids["much"])
    assert confirmed.verified and not confirmed.stale and "much" not in stale(repo)


def test_a_stale_decision_is_marked_in_a_check(repo):
    repo.commit({"a.py": code("a")})
    repo.call(entries.decide, "Keep it", files=["a.py"])
    repo.commit({"a.py": code("a", 15)})
    repo.stage({"a.py": code("a", 16)})
    assert (
        "Keep it [stale]" in repo.kb("check").out
        and "Keep it [stale]" in repo.kb("lens", "prime").out
    )


def test_a_squash_and_the_commit_of_work_in_progress_change_nothing(repo):
    repo.git("switch", "-qc", "feature")
    repo.commit({"src/a.py": code("a")})
    repo.write({"src/a.py": code("a", 9), "src/new.py": code("new")})
    index = (repo.path / ".git/index").read_bytes()
    fact(repo, "folder", files=["src/**"])
    fact(repo, "file", files=["src/new.py"])
    assert stale(repo) == {} and (repo.path / ".git/index").read_bytes() == index
    repo.git("add", ".")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "feature")
    repo.commit()
    assert stale(repo) == {}
    repo.git("branch", "-qD", "feature")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert stale(repo) == {}


def test_a_broad_glob_needs_more_than_a_stray_change_and_counts_only_its_files(repo):
    repo.commit({f"src/f{n}.py": code(f"f{n}") for n in range(30)})
    fact(repo, "broad", files=["*.py"])
    repo.commit({"src/f0.py": code("f0", 20), **{f"src/{n}.txt": "x" for n in range(9)}})
    assert stale(repo) == {}
    repo.commit({f"src/f{n}.py": code(f"f{n}", 20) for n in range(18)})
    assert stale(repo) == {"broad": ["60% changed (360 lines in 18 files)"]}


def test_content_that_a_clone_lacks_is_said_to_be_beyond_judging(world, a):
    a.commit({"src/a.py": code("a")})
    fact(a, "file", files=["src/a.py"])
    fact(a, "folder", files=["src/**"])
    a.commit({"src/a.py": code("a", 5)})
    a.git("push")
    for name, flag in (("shallow", "--depth=1"), ("blobless", "--filter=blob:none")):
        clone = world.clone(name, flag)
        clone.call(setup.init)
        said = clone.kb("stale")
        assert "[stale]" not in clone.kb("list").out
        assert "2 entries could not be judged" in said.err


def test_expiry_and_age(repo):
    expired = fact(repo, "expired", expires="yesterday")
    fact(repo, "still good", expires="2999-01-01")
    long_ago = repo.store(skew=-400 * 86400)
    add(long_ago, "fact", {"area": "net", "text": "old"})
    add(long_ago, "decision", {"title": "Decisions do not age"})
    assert list(stale(repo)) == ["expired", "old"] and stale(repo)["old"] == [
        "not confirmed for 400 days"
    ]
    assert repo.call(entries.confirm, expired).expires is None


def test_anchors_follow_a_renamed_file_and_folder(world, a):
    a.commit(
        {
            "src/todo/a.py": code("a"),
            "src/todo/b.py": code("b"),
            "src/keep/c.py": code("c"),
            "x.py": code("x"),
        }
    )
    a.call(
        entries.decide,
        "Shared client",
        files=["src/todo/**"],
        forbid="requests.get(...)",
        lang="python",
    )
    fact(a, "about x", files=["x.py"])
    fact(a, "about keep", files=["src/keep/**"])
    a.commit({"src/keep/d.py": code("d")})
    a.git("mv", "src/todo", "src/tasks")
    a.stage({"src/tasks/new.py": CALL})
    assert [f["rule"] for f in a.json("check", code=1)["findings"]] == ["ADR-1"]
    a.git("rm", "-qf", "src/tasks/new.py")
    a.git("mv", "x.py", "src/y.py")
    a.git("mv", "src/keep/c.py", "c.py")
    a.commit()
    a.git("mv", "src/tasks", "jobs")
    a.commit()
    a.git("push")
    b = world.clone("b")
    b.call(setup.init)

    def why(path):
        return [entry.headline for entry in b.api().why(path).entries]

    assert (why("jobs/a.py"), why("src/y.py"), why("c.py")) == (["Shared client"], ["about x"], [])
    assert stale(b) == {}
    b.commit({"jobs/later.py": CALL})
    assert "ADR-1" in b.kb("gate", "--base", "origin/main", code=1).out
    assert b.call(entries.confirm, "ADR-1").files == ("jobs/**",)


def test_a_superseded_decision_is_not_stale_as_well(repo):
    repo.commit({"old.py": code("old")})
    first = repo.call(entries.decide, "Keep it", files=["old.py"]).id
    repo.commit({"old.py": code("old", 20)})
    assert repo.call(entries.get, first).stale
    repo.call(entries.decide, "Drop it", supersedes=[first])
    assert not repo.call(entries.get, first).stale


def test_an_agent_is_not_told_that_a_superseded_decision_is_stale(repo):
    repo.commit({"old.py": code("old")})
    repo.call(entries.decide, "Keep it", files=["old.py"])
    repo.commit({"old.py": code("old", 20)})

    def described(kb):
        return descriptions.described(kb, [entries.get(kb, "ADR-1")])[0]

    assert repo.call(described).startswith("decision ADR-1 [stale] (")
    repo.call(entries.decide, "Drop it", supersedes=["ADR-1"])
    assert repo.call(described).startswith("decision ADR-1 [superseded] (")
