"""What `import history` proposes, and what it leaves alone."""

import pytest

from gitkb.api import imports, proposals, records, setup
from gitkb.errors import BadInput
from gitkb.exchange.importers.history import drafts
from tests.history.story import ask, code, commit
from tests.world import aws_key

REASON = "The cache served stale sessions after a logout."
RULE = "Never follow redirects here, because the token would go to another host."
CASES = ("an empty header", "a quoted comma", "a trailing space")


def revert(clone, reason=REASON, name="cache"):
    path = f"src/{name}.py"
    commit(clone, {path: code(name)}, f"Add {name}")
    tried = commit(clone, {path: code(name) + code(f"{name}_memo")}, f"Memoise the {name}")
    message = f'Revert "Memoise the {name}"\n\nThis reverts commit {tried}.\n\n{reason}'
    return commit(clone, {path: code(name)}, message), tried


def pair(clone, first="src/schema.py", second="src/client.ts", turns=range(6)):
    for turn in turns:
        files = {first: code("one", 20 + turn), second: code("two", 20 + turn)}
        commit(clone, files, f"Add field {turn}")


def fixes(clone, subject="Fix parsing of {}", names=("parse", "parse", "parse")):
    bodies = dict.fromkeys(("parse", "render", "close"), "    pass\n")
    for case, name in zip(("", *CASES), ("parse", *names), strict=True):
        bodies[name] += f"    allow('{case}')\n"
        text = code("top", 50) + "".join(f"def {x}():\n{body}" for x, body in bodies.items())
        commit(clone, {"src/header.py": text}, subject.format(case) if case else "Add headers")


def texts(clone):
    return [draft.text for draft in ask(clone, drafts)]


def run(clone, **options):
    return clone.call(imports.run, "history", **options).summary


def waiting(clone):
    return clone.call(proposals.list_proposals)


def test_a_revert_is_proposed_with_its_reason_files_and_commits(repo):
    undoing, tried = revert(repo)
    run(repo)
    (entry,) = waiting(repo)
    assert entry.text.startswith("“Memoise the cache” was tried and reverted")
    assert entry.text.endswith(REASON)
    assert (entry.status, entry.files) == ("proposed", ("src/cache.py",))
    assert entry.source == f"{undoing} {tried}"
    assert entry.to_json()["drawn_from"] == {"type": "revert", "commit": undoing, "reverted": tried}


@pytest.mark.parametrize(
    "reason",
    [
        "",
        "Take it out for now, as the release is near.",
        "We prefer the old shape.",
        "It causes trouble in an app like this:\n\n    run()",
    ],
)
def test_a_revert_needs_a_lasting_reason(repo, reason):
    revert(repo, reason)
    assert texts(repo) == []


@pytest.mark.parametrize(
    "now",
    [None, code("other"), code("cache") + code("cache_memo")],
    ids=["deleted", "rewritten", "reapplied"],
)
def test_a_revert_must_still_stand(repo, now):
    revert(repo)
    commit(repo, {"src/cache.py": now}, "Carry on")
    assert texts(repo) == []


def test_an_instruction_is_proposed_and_a_description_is_not(repo):
    commit(repo, {"src/fetch.py": code("fetch")}, f"Pin the host\n\n{RULE}")
    commit(repo, {"src/log.py": code("log")}, "Tidy\n\nIt is never called because it is private.")
    (text,) = texts(repo)
    assert text.startswith(RULE)


@pytest.mark.parametrize(
    "message",
    [
        "Pin the host\n\nWe should not follow redirects, because they probably leak the token.",
        "Pin the host\n\nBecause of that we should not follow redirects to any other host.",
        'Pin the host\n\nThe text "host must be set" is unclear because it names no setting.',
        "Pin the host\n\nTweak the pattern slightly here, since hosts must be in lower case.",
        "Don't drop the port\n\nPreviously it was cut off, which caused calls to another server.",
    ],
    ids=["hedged", "continued", "quoted", "in the cause", "an old bug"],
)
def test_what_only_sounds_like_a_rule_is_not_proposed(repo, message):
    commit(repo, {"src/fetch.py": code("fetch")}, message)
    assert texts(repo) == []


def test_lifting_a_workaround_is_not_proposed(repo):
    revert(repo, name="workaround")
    assert texts(repo) == []


def test_secrets_are_masked(repo):
    revert(repo, f"It wrote the key {aws_key()} to the log.")
    (text,) = texts(repo)
    assert aws_key() not in text
    assert "It wrote the key" in text


def test_repeated_fixes_name_their_function_and_cases(repo):
    fixes(repo)
    (text,) = texts(repo)
    assert text.startswith("`parse` in `src/header.py` has needed 3 fixes")
    assert all(case in text for case in CASES)


@pytest.mark.parametrize(
    "how",
    [
        {"names": ("parse", "render", "close")},
        {"subject": "Fix the docstring on {}"},
        {"subject": "Fix {}"},
    ],
)
def test_scattered_cosmetic_or_unrelated_fixes_are_not_proposed(repo, how):
    fixes(repo, **how)
    assert texts(repo) == []


@pytest.mark.parametrize(
    "files",
    [("src/schema.py", "tests/test_schema.py"), (".github/linux.yml", ".github/macos.yml")],
    ids=["a file and its test", "workflows"],
)
def test_an_obvious_pair_is_no_news(repo, files):
    pair(repo, *files)
    assert texts(repo) == []


def test_a_pair_is_proposed_once_through_new_commits_and_a_rename(repo):
    pair(repo)
    run(repo)
    (entry,) = waiting(repo)
    assert entry.files == ("src/client.ts", "src/schema.py")
    repo.git("mv", "src/schema.py", "src/api_schema.py")
    commit(repo, {}, "Move the schema")
    pair(repo, "src/api_schema.py", turns=[6])
    again = run(repo)
    assert (again.created, again.updated, again.unchanged, again.notes) == (0, 0, 1, ())


def test_a_proposal_has_the_present_name_of_its_file(repo):
    revert(repo)
    repo.git("mv", "src/cache.py", "src/store.py")
    commit(repo, {}, "Move the cache")
    run(repo)
    assert waiting(repo)[0].files == ("src/store.py",)


def test_a_rejected_one_does_not_return_after_its_commit_is_rewritten(repo):
    revert(repo)
    run(repo)
    repo.call(proposals.reject, waiting(repo)[0].id)
    repo.git(
        "commit", "--amend", "--no-verify", "-qm", repo.git("log", "-1", "--format=%B") + " So."
    )
    assert run(repo).unchanged == 1
    assert waiting(repo) == []


@pytest.mark.long
def test_init_offers_the_import_in_place_of_a_workspace(world):
    clone = world.repo("old")
    revert(clone)
    said = clone.kb("init", "--local").err
    assert "git kb import history" in said
    assert "work create" not in said


def test_a_dry_run_writes_nothing(repo):
    revert(repo)
    assert run(repo, dry_run=True).created == 1
    assert waiting(repo) == []


def test_only_other_formats_take_a_path(repo):
    assert "takes no PATH" in repo.refusal(imports.run, "history", "src", error=BadInput)
    assert "needs a PATH" in repo.refusal(imports.run, "csv", error=BadInput)


@pytest.mark.long
def test_no_more_than_twenty_wait(repo):
    for batch in (range(22), range(22, 24)):
        for number in batch:
            commit(repo, {f"src/m{number}.py": code(f"m{number}")}, f"Pin {number}\n\n{RULE}")
        run(repo)
        assert len(waiting(repo)) == 20


@pytest.mark.long
def test_undo_takes_the_import_back_and_restore_repeats_it(repo):
    revert(repo)
    assert "1 created" in repo.kb("import", "history").out
    repo.kb("undo")
    repo.kb("import", "history")
    assert waiting(repo) == []
    repo.kb("import", "history", "--restore")
    assert len(waiting(repo)) == 1


@pytest.mark.long
def test_clones_at_different_commits_get_one_set_and_a_rejection_holds(a, b):
    revert(a)
    pair(a)
    b.git("pull", "-q", str(a.path), "main")
    pair(a, turns=[6])
    run(a)
    run(b)
    b.call(proposals.reject, next(x.id for x in waiting(b) if x.kind == "decision"))
    for clone in (a, b, a):
        clone.api().sync()
    assert [x.kind for x in waiting(a)] == [x.kind for x in waiting(b)] == ["gotcha"]
    assert a.call(records.conflicts) == []


@pytest.mark.long
def test_a_shallow_clone_says_what_it_lacks(world, repo):
    revert(repo)
    commit(repo, {"src/fetch.py": code("fetch")}, f"Pin the host\n\n{RULE}")
    shallow = world.clone("shallow", "--depth=2", source=repo)
    shallow.call(setup.init, local=True)
    summary = run(shallow)
    assert "this clone is shallow" in summary.notes[0].cause
    assert [x.files for x in waiting(shallow)] == [("src/fetch.py",)]


@pytest.mark.long
def test_a_partial_clone_says_why_it_gets_little(world, repo):
    revert(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = world.clone("partial", "--filter=blob:none", source=repo)
    partial.call(setup.init, local=True)
    assert "a full clone" in run(partial).notes[-1].cause
