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
    repo.kb("edit", repo.fact("Outdated"), "--zone", "archive")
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
    assert "From stdin" in repo.kb("show", repo.json("list", "--kind", "gotcha")[0]["id"]).out
    assert "did you mean" in repo.kb("load", "nett", code=1).err


def test_list_filters_and_sorts(repo):
    repo.fact("b", "--tags", "x,y")
    repo.as_agent("add", "fact", "db", "c", "--tags", "x")
    repo.fact("a")
    repo.kb("edit", repo.fact("archived"), "--zone", "archive")

    def listed(*flags):
        return "".join(entry["text"] for entry in repo.json("list", *flags))

    assert (listed(), listed("--sort", "title"), listed("--reverse"), listed("-n", "1")) == (
        "bca",
        "abc",
        "acb",
        "a",
    )
    assert (listed("--tag", "x,y"), listed("--area", "db"), listed("--author", "agent")) == (
        "b",
        "c",
        "c",
    )


def test_a_near_duplicate_points_to_the_existing_entry(repo):
    first = repo.fact("DNS uses CoreDNS with zone forwarding")
    assert (
        repo.json("add", "fact", "ops", "The DNS uses CoreDNS, with zones forwarded.")["similar"]
        == first
    )
    assert repo.json("add", "fact", "net", "DNS has a cache of one hour")["similar"] is None


def test_a_decision_shows_its_sections_and_its_chain(repo):
    sections = ["--context", "C1", "-m", "D1", "--alternatives", "A1", "--consequences", "Q1"]
    first = repo.json("decide", "First", *sections)
    second = repo.json("decide", "Second", "--supersedes", "ADR-1")
    repo.kb("decide", "Third", "--supersedes", "ADR-2")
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
    assert (second["supersedes"], repo.json("show", "ADR-1")["superseded_by"]) == (
        [first["id"]],
        second["id"],
    )
    assert (
        "supersede ADR-2 instead" in repo.kb("decide", "Again", "--supersedes", "ADR-1", code=1).err
    )


def test_two_concurrent_supersessions_are_a_conflict(a, b):
    old = a.json("decide", "Old")["id"]
    for clone in (a, b):
        clone.kb("sync")
    for clone in (a, b):
        clone.kb("decide", f"From {clone.path.name}", "--supersedes", old)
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
    a.kb("edit", note, "--title", "Prefer small modules")
    assert [
        each["store"]
        for each in a.json("search", "modules") + a.json("recall", "--files", "src/a.py")
    ] == ["personal"] * 2
    assert repo.json("search", "modules") == repo.json("why", "src/a.py")["entries"] == []
    a.kb("decide", "The team's")
    a.as_agent("promote", note, code=1)
    promoted = a.json("promote", note)
    assert (promoted["store"], promoted["alias"], a.json("list", "--personal")) == (
        "project",
        "ADR-2",
        [],
    )
    a.git("push")
    everything = world.remote.git("cat-file", "--batch-all-objects", "--batch")
    assert "Prefer small modules" in everything and "private idea" not in everything
    assert "not personal" in a.kb("promote", note, code=1).err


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
    assert repo.at("src").json("edit", added["id"], "--files", "net/")["files"] == ["net/"]
    assert repo.at("src").json("edit", added["id"], "--files", "net/**")["files"] == ["src/net/**"]


def test_an_entry_for_every_project_can_go_stale_once_it_is_this_teams(repo):
    repo.commit({"src/a.py": "a\n"})
    entry = repo.json("add", "fact", "net", "A note", "--files", "src/a.py", "--global")["id"]
    repo.kb("promote", entry)
    repo.commit({"src/a.py": "b\n"})
    assert [each["id"] for each in repo.json("stale")] == [entry]


def test_undoing_a_promotion_makes_the_entry_personal_again(repo):
    note = repo.fact("Mine for now", "--personal")
    repo.kb("promote", note)
    repo.kb("undo")
    assert [(each["id"], each["store"]) for each in repo.json("list")] == [(note, "personal")]


def test_a_successor_covers_what_it_replaces_unless_it_names_its_own(repo):
    repo.kb("decide", "Use tabs", "--files", "*.py", "--area", "style")
    second = repo.json("decide", "Use spaces", "--supersedes", "ADR-1")
    assert (second["files"], second["area"]) == (["*.py"], "style")
    third = repo.json("decide", "Format it", "--supersedes", "ADR-2", "--files", "src/**")
    assert third["files"] == ["src/**"]


def test_a_route_in_brackets_is_found_by_its_own_name(repo):
    repo.commit({"app/[id]/page.tsx": "a\n"})
    repo.fact("The id is a slug", "--files", "app/[id]/page.tsx")
    assert "The id is a slug" in repo.kb("why", "app/[id]/page.tsx").out
    repo.commit({"app/[id]/page.tsx": "b\n"})
    assert [entry["text"] for entry in repo.json("stale")] == ["The id is a slug"]


def test_a_glob_that_starts_nowhere_is_kept_with_a_warning(repo):
    repo.write({"src/new.py": ""})
    flags = ("--files", "scr/**", "--files", "src/**", "--files", "*.sql", "--files", "!old/**")

    added = repo.kb("add", "fact", "net", "A note", *flags, "--json")

    assert added.err == "warning: there is no 'scr' here, so that glob covers nothing yet\n"
    assert "scr/**" in added.json["files"]
