import pytest

from gitkb.api import edits, entries, proposals, records, search, why
from gitkb.errors import BadInput, NotFound, Refused


def test_each_kind_keeps_its_own_parts_and_load_prints_them(repo):
    fact = repo.json(
        "add", "fact", "net", "-F", "-", "--verified", "--source", "wiki", stdin="From stdin"
    )
    assert (fact["text"], fact["verified_by"]) == ("From stdin", "Clone SOLO <solo@example.com>")
    repo.kb(
        "add",
        "gotcha",
        "net",
        "It hung",
        "--resolution",
        "Set a time-out",
        "--link",
        fact["id"][:8],
    )
    assert (
        repo.json("add", "link", "net", "See https://example.com/a.")["url"]
        == "https://example.com/a"
    )
    repo.kb("add", "flow", "net", "Release", "--step", "Tag", "--step", "Publish")
    repo.kb("add", "pattern", "net", stdin="Piped in")
    repo.kb("add", "decision", "net", "A title\nIts reason")
    repo.call(entries.add, "fact", "net", "Outdated", zone="archive")
    loaded = repo.kb("load", "net").out
    for expected in (
        "From stdin",
        "Resolution: Set a time-out",
        "2. Publish",
        "Piped in",
        "Its reason",
    ):
        assert expected in loaded
    assert (
        "Outdated" not in loaded and repo.json("list", "--zone", "archive")[0]["text"] == "Outdated"
    )
    assert "From stdin" in repo.kb("show", repo.call(entries.list_entries, kind="gotcha")[0].id).out
    assert "did you mean" in repo.kb("load", "nett", code=1).err


def test_list_filters_and_sorts(repo):
    repo.call(entries.add, "fact", "net", "b", tags=["x", "y"])
    repo.call(entries.add, "fact", "db", "c", tags=["x"], session="agent-1")
    repo.call(entries.add, "fact", "net", "a")
    repo.call(entries.add, "fact", "net", "archived", zone="archive")

    def listed(*flags):
        return "".join(entry["text"] for entry in repo.json("list", *flags))

    def from_api(**filters):
        return "".join(entry.text for entry in repo.call(entries.list_entries, **filters))

    assert (from_api(), from_api(limit=1)) == ("bca", "a")
    assert (from_api(tags=["x", "y"]), from_api(area="db")) == ("b", "c")
    assert (listed("--sort", "title"), listed("--reverse")) == ("abc", "acb")
    assert listed("--author", "agent", "--tag", "x", "--area", "db", "-n", "1") == "c"
    assert listed("--author", "agent") == "c"


def test_a_near_duplicate_points_to_the_existing_entry(repo):
    first = repo.call(entries.add, "fact", "net", "DNS uses CoreDNS with zone forwarding")
    twin = repo.call(
        entries.add, "fact", "ops", "The DNS uses CoreDNS, with zones forwarded."
    ).to_json()
    other = repo.call(entries.add, "fact", "net", "DNS has a cache of one hour")
    assert (twin["similar"], other.to_json()["similar"]) == (first.id, None)


def test_a_decision_shows_its_sections_and_its_chain(repo):
    sections = ["--context", "C1", "-m", "D1", "--alternatives", "A1", "--consequences", "Q1"]
    first = repo.json("decide", "First", *sections)
    second = repo.json("decide", "Second", "--supersedes", "ADR-1")
    repo.call(entries.decide, "Third", supersedes=["ADR-2"])
    shown = repo.kb("show", "ADR-1").out
    order = [
        "ADR-2 Second [superseded]",
        "ADR-3 Third [accepted]",
        "Context",
        "D1",
        "Alternatives considered",
        "Q1",
    ]
    assert sorted(order, key=shown.index) == order
    assert (second["supersedes"], repo.call(entries.get, "ADR-1").superseded_by) == (
        [first["id"]],
        second["id"],
    )
    assert (
        "supersede ADR-2 instead" in repo.kb("decide", "Again", "--supersedes", "ADR-1", code=1).err
    )


def test_two_concurrent_supersessions_are_a_conflict(a, b):
    old = a.call(entries.decide, "Old").id
    for clone in (a, b):
        clone.kb("sync")
    for clone in (a, b):
        clone.call(entries.decide, f"From {clone.path.name}", supersedes=[old])
    for clone in (a, b, a):
        clone.kb("sync")
    assert [(each["id"], each["field"]) for each in a.json("conflicts")] == [(old, "superseded_by")]
    assert sorted(each["alias"] for each in a.json("show", old)["chain"]) == [
        "ADR-1",
        "ADR-2",
        "ADR-3",
    ]


def test_personal_entries_are_found_here_only_until_promoted(world, a, repo):
    note = a.json("decide", "Draft of a private idea", "--personal", "--files", "src/**")["id"]
    a.call(entries.edit, note, title="Prefer small modules")
    assert [hit.store for hit in a.call(search.search, "modules")] == ["personal"]
    assert [entry.store for entry in a.call(why.recall, files=["src/a.py"])] == ["personal"]
    assert repo.call(search.search, "modules") == []
    assert repo.call(why.why, "src/a.py").entries == ()
    a.call(entries.decide, "The team's")
    with pytest.raises(Refused, match="only a person"):
        a.call(entries.promote, note, session="agent-1")
    promoted = a.json("promote", note)
    assert (promoted["store"], promoted["alias"], a.json("list", "--personal")) == (
        "project",
        "ADR-2",
        [],
    )
    a.git("push")
    everything = world.remote.git("cat-file", "--batch-all-objects", "--batch")
    assert "Prefer small modules" in everything and "private idea" not in everything
    with pytest.raises(Refused, match="not personal"):
        a.call(entries.promote, note)


def test_files_may_be_named_as_the_shell_has_them(repo):
    repo.commit({"src/net/dns.py": "", "src/web/a.js": "", "web/b.js": "", "top.txt": ""})
    meant = {
        "net/dns.py": "src/net/dns.py",
        "./net/*.pyi": "src/net/*.pyi",
        "./*.cfg": "src/*.cfg",
        "./web/**": "src/web/**",
        "../top.txt": "/top.txt",
        f"{repo.path}/src/new.py": "src/new.py",
        f"{repo.path}/*.md": "/*.md",
        "web/**": "web/**",  # the root has one too
        "later/**": "later/**",
        "*.sql": "*.sql",
    }
    flags = [word for given in meant for word in ("--files", given)]
    added = repo.at("src").json("add", "fact", "net", "Resolver", *flags)
    assert sorted(added["files"]) == sorted(meant.values())
    in_src = repo.at("src")
    assert in_src.call(entries.add, "fact", "net", "Same", files=list(meant)).files == tuple(
        added["files"]
    )
    assert in_src.call(entries.edit, added["id"], files=["net/"]).files == ("net/",)
    assert in_src.call(entries.edit, added["id"], files=["net/**"]).files == ("src/net/**",)


def test_an_entry_for_every_project_can_go_stale_once_it_is_this_teams(repo):
    repo.commit({"src/a.py": "a\n"})
    entry = repo.json("add", "fact", "net", "A note", "--files", "src/a.py", "--global")["id"]
    repo.call(entries.promote, entry)
    repo.commit({"src/a.py": "b\n"})
    assert [each.id for each in repo.call(entries.stale)] == [entry]


def test_undoing_a_promotion_makes_the_entry_personal_again(repo):
    note = repo.fact("Mine for now", "--personal")
    repo.call(entries.promote, note)
    repo.call(edits.undo)
    assert [(x.id, x.store) for x in repo.call(entries.list_entries)] == [(note, "personal")]


def test_a_successor_covers_what_it_replaces_unless_it_names_its_own(repo):
    repo.call(entries.decide, "Use tabs", files=["*.py"], area="style")
    second = repo.call(entries.decide, "Use spaces", supersedes=["ADR-1"])
    assert (second.files, second.area) == (("*.py",), "style")
    third = repo.call(entries.decide, "Format it", supersedes=["ADR-2"], files=["src/**"])
    assert third.files == ("src/**",)


def test_a_route_in_brackets_is_found_by_its_own_name(repo):
    repo.commit({"app/[id]/page.tsx": "a\n"})
    entry = repo.call(entries.add, "fact", "net", "The id is a slug", files=["app/[id]/page.tsx"])
    assert [each.id for each in repo.call(why.why, "app/[id]/page.tsx").entries] == [entry.id]
    repo.commit({"app/[id]/page.tsx": "b\n"})
    assert [each.id for each in repo.call(entries.stale)] == [entry.id]


def test_a_glob_that_starts_nowhere_is_kept_with_a_warning(repo):
    repo.write({"src/new.py": ""})
    flags = ("--files", "scr/**", "--files", "src/**", "--files", "*.sql", "--files", "!old/**")

    added = repo.kb("add", "fact", "net", "A note", *flags, "--json")

    assert added.err == "warning: there is no 'scr' here, so that glob covers nothing yet\n"
    assert "scr/**" in added.json["files"]


def test_an_edit_keeps_what_is_not_given_and_clears_what_is_empty(repo):
    entry = repo.call(entries.add, "fact", "net", "Old", tags=["x"], files=["*.py"], source="wiki")
    edited = repo.call(entries.edit, entry.id, text="New", files=[], source="")
    assert (edited.text, edited.tags, edited.files, edited.source) == ("New", ("x",), (), None)


def test_a_part_that_belongs_to_another_kind_is_refused(repo):
    with pytest.raises(BadInput, match="no field 'steps'"):
        repo.call(entries.add, "fact", "net", "A note", steps=["First"])


def test_a_deleted_record_is_not_found_until_it_is_restored(repo):
    entry = repo.call(entries.add, "fact", "net", "A note")
    assert repo.call(edits.delete, entry.id).deleted
    with pytest.raises(NotFound, match="was deleted"):
        repo.call(records.get, entry.id)
    repo.call(edits.restore, entry.id)
    assert repo.call(records.get, entry.id).text == "A note"


def test_an_agents_decisions_wait_until_a_person_answers_them(repo):
    good, bad = (repo.call(entries.decide, title, session="agent-1") for title in ("Good", "Bad"))
    assert [each.id for each in repo.call(proposals.list_proposals)] == [good.id, bad.id]
    with pytest.raises(Refused, match="only a person"):
        repo.call(proposals.accept, good.id, session="agent-1")
    assert repo.call(proposals.accept, good.id).status == "accepted"
    assert repo.call(proposals.reject, bad.id, reason="No").status == "rejected"
    assert repo.call(proposals.list_proposals) == []
