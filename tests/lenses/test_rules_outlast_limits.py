"""No limit switches a rule off in silence: it is enforced, or the report says that it was not."""

import itertools
import json
import shutil

import pytest

BROKEN = "fetch('http://a')\n"


def forbid(clone, files="src/acme/**"):
    clone.kb("decide", "No plain http", "--files", files, "--forbid-regex", "http://")


def module(number, edition="old"):
    lines = "".join(f"export const v{number}_{line} = {line}\n" for line in range(6))
    return f"// {edition}\n{lines}"


def modules(folder, edition):
    names = (f"m{number // 2}/{('index', 'model')[number % 2]}.ts" for number in range(1100))
    return {f"{folder}/{name}": module(number, edition) for number, name in enumerate(names)}


def replace(clone, folder, files):
    clone.git("rm", "-rq", folder)
    clone.write(files)
    clone.git("add", ".")


def gate(clone, base, code):
    report = clone.json("gate", "--base", base, code=code)
    return [(f["rule"], f["path"]) for f in report["findings"] if f["rule"] != "missing-tests"]


def test_a_rule_follows_a_move_that_is_too_large_for_git(repo):
    repo.commit(modules("src/acme", "old"))
    forbid(repo)
    replace(repo, "src/acme", modules("src/core", "new"))
    base = repo.commit()
    repo.stage({"src/core/fresh.ts": BROKEN})
    assert "No plain http" in repo.run("git", "commit", "-m", "x", code=1).err
    repo.commit()
    assert gate(repo, base, 1) == [("ADR-1", "src/core/fresh.ts")]


def test_a_large_move_is_not_blocked_for_old_violations(repo):
    def tree(folder, edition, odd_one):
        return modules(folder, edition) | {
            f"{folder}/same.ts": "export {}\n",
            f"{folder}/m0/index.ts": module(0, edition) + BROKEN,
            f"{folder}/{odd_one}.ts": module(5000, edition) + BROKEN,
        }

    base = repo.commit(tree("src/acme", "old", "before"))
    forbid(repo)
    replace(repo, "src/acme", tree("src/core", "new", "after"))
    repo.commit(verify=True)
    assert gate(repo, base, 0) == []


@pytest.fixture
def ruled(repo):
    repo.commit({"src/acme/a.ts": module(1) + BROKEN})
    forbid(repo)
    return repo


def test_a_second_move_is_not_blocked_for_an_old_violation(ruled, found):
    ruled.git("mv", "src/acme", "src/core")
    ruled.commit()
    ruled.git("mv", "src/core", "src/base")
    assert found() == []


def test_a_rule_follows_a_long_chain_of_moves(ruled, found):
    names = ["acme", *(f"v{number}" for number in range(25))]
    for old, new in itertools.pairwise(names):
        ruled.git("mv", f"src/{old}", f"src/{new}")
        ruled.commit()
    ruled.stage({"src/v24/b.ts": BROKEN})
    assert found() == [("ADR-1", "src/v24/b.ts", 1)]


def test_the_gate_reports_a_rule_whose_files_have_vanished_until_it_is_mended(ruled):
    ruled.git("rm", "-rq", "src/acme")
    base = ruled.commit()
    ruled.commit({"lib/notes.txt": "Notes\n"})
    assert gate(ruled, base, 0) == [("rule-covers-nothing", "src/acme")]
    ruled.api().entries.edit("ADR-1", files=["lib/**"])
    assert gate(ruled, base, 0) == []


def test_the_gate_reports_the_change_that_takes_the_last_file_from_a_rule(repo):
    base = repo.commit({"src/a.js": module(1)})
    forbid(repo, "*.js")
    repo.git("mv", "src/a.js", "src/a.ts")
    repo.commit()
    assert gate(repo, base, 0) == [("rule-covers-nothing", "src/a.js")]


def test_a_rule_for_files_that_are_yet_to_be_written_is_not_reported(repo):
    forbid(repo)
    base = repo.tip("HEAD")
    repo.commit({"notes.txt": "Notes\n"})
    assert gate(repo, base, 0) == []


@pytest.fixture
def renamed_and_edited(a):
    a.commit({"src/old.ts": module(1)})
    forbid(a, "src/old.ts")
    replace(a, "src/old.ts", {"src/new.ts": module(1, "new")})
    a.commit()
    a.commit({"src/new.ts": module(1, "newer")})
    a.git("push")


def test_a_shallow_clone_says_that_it_cannot_follow_and_then_does(world, renamed_and_edited):
    thin = world.clone("thin", "--depth=1")
    thin.kb("init")
    thin.stage({"src/new.ts": BROKEN})
    assert "git fetch --unshallow" in thin.kb("check", code=3).out
    thin.git("fetch", "-q", "--unshallow")
    assert "No plain http" in thin.kb("check", code=1).out


def test_the_gate_in_a_partial_clone_fetches_what_it_needs_to_follow(world, renamed_and_edited):
    thin = world.clone("thin", "--filter=blob:none")
    thin.commit({"src/new.ts": BROKEN})
    assert gate(thin, "origin/main", 1) == [("ADR-1", "src/new.ts")]


def test_a_rule_survives_the_cache_of_renames_filling_up(ruled, monkeypatch):
    from gitkb import cache
    from gitkb.context.renames import Renames

    store = ruled.store()
    for old, new in (("acme", "core"), ("core", "base")):
        ruled.git("mv", f"src/{old}", f"src/{new}")
        ruled.commit()
        former = Renames(store.repo, [store]).former([f"src/{new}/a.ts"])
        monkeypatch.setattr(cache, "_MOST_ANSWERS", 1)
    assert "src/acme/a.ts" in former["src/base/a.ts"]


def test_more_paths_than_fit_on_a_command_line_are_looked_up(repo):
    from gitkb.git import content

    paths = [f"{'folder/' * 30}{number}" for number in range(20_000)]
    assert content.in_index(repo.store().repo, [*paths, "README.md"]) == {"README.md"}


def test_a_stray_nul_does_not_hide_a_text_file_from_a_rule(repo, found):
    forbid(repo, "*.conf")
    repo.stage({"a.conf": "# a stray \0 in a comment\nurl = http://a\n"})
    assert found() == [("ADR-1", "a.conf", 2)]


def test_one_long_string_does_not_make_a_file_minified(repo, found):
    repo.stage({"a.js": f"const logo = '{'ab ' * 4000}'\ndebugger\n"})
    assert [line for _, _, line in found()] == [2]


def test_a_glob_that_needs_much_memory_still_matches(repo, found):
    choices = ",".join(f"{number}x" for number in range(250))
    folder = "/".join(["?" * 200] * 4)
    forbid(repo, f"{{{choices}}}/{folder}/*.txt")
    path = f"7x/{folder.replace('?', 'd')}/a.txt"
    repo.stage({path: BROKEN})
    assert found() == [("ADR-1", path, 1)]


@pytest.mark.parametrize(
    ("language", "path", "text"),
    [
        ("generic", "a.txt", "word " * 3000 + "legacy(1)\n"),
        ("python", "node_modules/test/a.py", "# filler\n" * 150_000 + "legacy(1)  # nosemgrep\n"),
    ],
    ids=["long-line", "large-ignored-file"],
)
def test_semgreps_own_limits_do_not_pass_a_violation(repo, found, language, path, text):
    repo.api().entries.decide("No legacy calls", forbid="legacy(...)", lang=language)
    repo.stage({path: text, ".semgrepignore": "*\n", ".gitattributes": "* binary\n"})
    assert ("ADR-1", path, text.count("\n")) in found()


@pytest.mark.parametrize("index_version", ["2", "4"])
def test_deleting_the_policy_from_the_disk_does_not_free_an_agent(repo, index_version):
    pin = {"id": "ab" * 10, "title": "No plain http", "rule": {"regex": "http://"}}
    repo.commit({".gitignore": "*.log\n", ".gitkb/pinned-rules.json": json.dumps([pin])})
    repo.git("update-index", "--index-version", index_version)
    shutil.rmtree(repo.path / ".gitkb")
    repo.stage({"a.ts": BROKEN})
    assert "No plain http" in repo.as_agent("hooks", "run", "pre-commit", code=1).err
