"""Rules about imports, changes and new files, with their examples, pins and warnings."""

import pytest

from gitkb.api import checks, entries, exports, imports, setup
from gitkb.errors import BadInput
from tests.cards.team import Member

IMPORT = "from shop import web\n"
LOGGER = "log = logging.getLogger(__name__)\n"
REQUIRE = {"require": "logging.getLogger(...)", "lang": "python"}


@pytest.fixture
def cli(repo):
    return Member(repo.world, repo.path)


def decide(clone, files=("shop/core/**",), **options):
    return clone.call(entries.decide, "Layers", files=files, **options)


def edit(clone, **options):
    return clone.call(entries.edit, "ADR-1", **options)


def ours(report):
    return [finding for finding in report.findings if finding.decision]


def on_a_branch(clone, *commits):
    """What the gate finds on a new branch with these commits."""
    clone.git("checkout", "-qB", "work", "main")
    for files in commits:
        clone.commit(files)
    return ours(clone.call(checks.gate, "main"))


def test_only_an_import_that_a_change_introduces_is_reported(repo, found):
    repo.commit({"shop/core/old.py": IMPORT})
    assert decide(repo, forbid_import="shop.web").to_json()["existing_matches"] == 1
    rewritten = "from .. import (\n    db,\n    web,\n)\n"
    repo.stage({"shop/core/old.py": rewritten, "shop/core/new.py": "\n" + IMPORT, "a.py": IMPORT})
    assert found() == [("ADR-1", "shop/core/new.py", 2)]


def test_an_import_that_was_commented_out_is_new(repo, found):
    repo.commit({"shop/core/a.py": f'"""\n{IMPORT}"""\n'})
    decide(repo, forbid_import="shop.web")
    repo.stage({"shop/core/a.py": IMPORT})
    assert found() == [("ADR-1", "shop/core/a.py", 1)]


def test_an_import_rule_follows_its_folder(repo, found):
    repo.commit({"shop/core/a.py": IMPORT, "shop/core/b.py": "b = 1\n"})
    decide(repo, forbid_import="shop.web")
    repo.git("mv", "shop/core", "shop/heart")
    repo.stage({"shop/heart/c.py": "import shop.web.views\n"})
    assert found() == [("ADR-1", "shop/heart/c.py", 1)]


def test_a_comment_waives_an_import(repo, found):
    decide(repo, forbid_import="shop.web")
    repo.stage({"shop/core/a.py": f"# kb-waive: ADR-1 until the split\n{IMPORT}"})
    assert found() == []


def test_a_required_change_is_advice_at_a_commit_and_blocks_at_the_gate(repo):
    decide(repo, require_change="CHANGES.md")
    repo.stage({"shop/core/a.py": "a = 1\n"})
    assert [f.blocking for f in ours(repo.call(checks.check))] == [False]
    (finding,) = on_a_branch(repo, {"shop/core/a.py": "a = 1\n"})
    assert finding.blocking and "CHANGES.md" in finding.message


def test_any_commit_of_the_branch_can_bring_the_required_change(repo, found):
    decide(repo, require_change="CHANGES.md")
    assert on_a_branch(repo, {"shop/core/a.py": "a = 1\n"}, {"CHANGES.md": "New.\n"}) == []
    repo.stage({"shop/core/a.py": "a = 2\n"})
    assert found() == []


def test_deleting_the_required_file_is_not_changing_it(repo):
    repo.commit({"CHANGES.md": "Old.\n"})
    decide(repo, require_change="CHANGES.md")
    repo.git("checkout", "-qb", "work")
    repo.git("rm", "-q", "CHANGES.md")
    repo.commit({"shop/core/a.py": "a = 1\n"})
    assert len(ours(repo.call(checks.gate, "main"))) == 1


def test_a_required_change_may_be_to_ignored_files(repo):
    repo.commit({".gitkb/config.yaml": "checks:\n  ignore: [gen/**]\n"})
    decide(repo, require_change="gen/**")
    assert on_a_branch(repo, {"shop/core/a.py": "a = 1\n", "gen/a.py": "a = 1\n"}) == []


def test_a_waiver_of_a_required_change_does_not_cover_the_next_branch(repo):
    decide(repo, require_change="CHANGES.md")
    (finding,) = on_a_branch(repo, {"shop/core/a.py": "a = 1\n"})
    repo.call(checks.waive, finding.fingerprint, "Nobody would notice")
    assert ours(repo.call(checks.gate, "main")) == []
    repo.git("branch", "-f", "main")
    assert len(on_a_branch(repo, {"shop/core/a.py": "a = 2\n"})) == 1


@pytest.mark.long
def test_verification_needs_the_required_change(cli):
    cli.configure()
    cli.kb("decide", "Keep a changelog", "--files", "shop/**", "--require-change", "CHANGES.md")
    work = cli.take(cli.card())
    work.commit({"shop/a.py": "a = 1\n"}, verify=True)
    assert "CHANGES.md" in work.kb("card", "verify", code=1).all
    work.commit({"CHANGES.md": "New.\n"})
    work.kb("card", "verify")


def test_only_a_new_file_needs_the_required_pattern(repo, found):
    repo.commit({"shop/core/old.py": "a = 1\n", "shop/core/before.py": "moved = True\n"})
    decide(repo, **REQUIRE)
    repo.git("mv", "shop/core/before.py", "shop/core/after.py")
    new = {"old.py": "a = 2\n", "has.py": LOGGER, "lacks.py": f"# {LOGGER}", "__init__.py": ""}
    repo.stage({f"shop/core/{name}": text for name, text in {**new, "notes.md": "x\n"}.items()})
    assert found() == [("ADR-1", "shop/core/lacks.py", 1)]


@pytest.mark.parametrize(
    ("rule", "bad", "good"),
    [
        ({"forbid_import": "shop.web"}, "from ..web import views", "import shop.webhooks"),
        ({"forbid_regex": "http:"}, "http://a", "https://a"),
        ({"require_change": "CHANGES.md"}, "shop/core/a.py", "shop/core/a.py CHANGES.md"),
        pytest.param(REQUIRE, "a = 1", LOGGER, marks=pytest.mark.long),
        pytest.param(
            {"forbid": "panic(...)", "lang": "go"}, "panic(e)", "return e", marks=pytest.mark.long
        ),
    ],
)
def test_a_rule_is_stored_only_if_its_examples_hold(repo, rule, bad, good):
    def refusal(**examples):
        options = {"files": ["shop/core/**"], **rule, **examples}
        return repo.refusal(entries.decide, "Layers", error=BadInput, **options)

    assert "does not break" in refusal(bad=good)
    assert "breaks the rule" in refusal(good=bad)
    assert repo.call(entries.list_entries) == []
    (stored,) = decide(repo, **rule, bad=bad, good=good).to_json()["rules"]
    assert (stored["bad"], stored["good"]) == ([bad], [good])


def test_a_new_pattern_must_pass_the_examples_of_the_one_it_replaces(repo):
    decide(repo, forbid_regex="http:", good="https://a")
    assert "https://a" in repo.refusal(entries.edit, "ADR-1", forbid_regex="http", error=BadInput)


def test_a_finding_carries_its_own_rules_examples(repo):
    decide(repo, forbid_regex="http:", bad="http://a", good="https://a")
    edit(repo, forbid_import="shop.web", good="import shop.api")
    repo.stage({"shop/core/a.py": f"{IMPORT}url = 'http://b'\n"})
    examples = [(f.line, f.good) for f in ours(repo.call(checks.check))]
    assert examples == [(1, "import shop.api"), (2, "https://a")]


def test_show_numbers_the_rules_and_one_can_be_removed(cli):
    cli.kb("decide", "Layers", "--forbid-import", "a", "--forbid-import", "b", "--bad", "import b")
    cli.kb("edit", "ADR-1", "--forbid-regex", "x")
    cli.kb("edit", "ADR-1", "--forbid-regex", "y", "--keep-rules")
    assert "2. forbids importing a" in cli.kb("show", "ADR-1").out
    assert cli.json("edit", "ADR-1", "--remove-rule", "2")["rules"] == [
        {"regex": "x"},
        {"forbid_import": "b", "bad": ["import b"]},
        {"regex": "y"},
    ]
    assert "no rule 4" in cli.kb("edit", "ADR-1", "--remove-rule", "4", code=2).err
    assert cli.json("edit", "ADR-1", "--unset", "rule")["rules"] == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"forbid_import": " "}, "--forbid-import is empty"),
        ({"forbid_import": "import a"}, "not a module"),
        ({"forbid_import": "../web"}, "not a module"),
        ({"forbid_import": "a", "lang": "ruby"}, "cannot be checked in ruby"),
        ({"forbid_import": "a", "files": ["*.rb"]}, "can never match"),
        ({"require": "a()"}, "needs its language"),
        ({"good": "a()"}, "has none"),
        ({"warn": True}, "has none"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(repo, options, said):
    assert said in repo.refusal(entries.decide, "Layers", error=BadInput, **options)


def test_a_decision_that_warns_blocks_under_no_policy(repo):
    repo.commit({".gitkb/config.yaml": "checks:\n  block: low\n"})
    decide(repo, forbid_regex="http:", warn=True)
    edit(repo, forbid_import="shop.web")
    repo.stage({"shop/core/a.py": f"{IMPORT}url = 'http://b'\n"})
    assert [f.blocking for f in ours(repo.call(checks.check))] == [False, False]
    edit(repo, warn=False)
    assert [f.blocking for f in ours(repo.call(checks.check))] == [True, True]


@pytest.mark.parametrize(
    ("change", "how"), [({"warn": True}, "set to warn"), ({"remove_rules": [1]}, "rule removed")]
)
def test_only_a_person_weakens_a_rule_and_the_gate_says_so(repo, change, how):
    decide(repo, forbid_import=["a", "b"])
    assert "person" in repo.refusal(entries.edit, "ADR-1", session="agent-1", **change)
    edit(repo, **change)
    assert [each["how"] for each in repo.call(checks.gate, "main").to_json()["lifted"]] == [how]


def test_one_more_rule_lifts_nothing(repo):
    decide(repo, forbid_import="a")
    edit(repo, forbid_import="b", good="import c")
    assert repo.call(checks.gate, "main").to_json()["lifted"] == []


def test_a_pinned_rule_blocks_whatever_the_store_says(repo, cli):
    decide(repo, forbid_import="shop.web")
    cli.kb("lens", "pin")
    repo.git("add", ".gitkb")
    repo.commit()
    edit(repo, warn=True)
    assert [f.blocking for f in on_a_branch(repo, {"shop/core/a.py": IMPORT})] == [True]


@pytest.mark.long
@pytest.mark.parametrize("form", ["jsonl", "adr"])
def test_rules_survive_export_and_import(repo, world, form):
    made = decide(repo, forbid_regex="http:", forbid_import="shop.web", bad=IMPORT)
    place = str(world.root / "exported")
    repo.call(exports.save, form, place)
    other = world.repo("other")
    other.call(setup.init)
    other.call(imports.run, form, place)
    assert other.call(entries.get, "ADR-1").to_json()["rules"] == made.to_json()["rules"]


@pytest.mark.parametrize(
    ("now", "lines"),
    [
        ("const url = `http://${host}/a`\nend()\n", []),
        ("const url = `http://${host}/a`\nconst uri = `http://${host}/b`\nend()\n", [2]),
        ("end()\nvar url = 'http://' + host + '/b'\n", [2]),
        ("fetch('http://elsewhere.example', options)\nend()\n", [1]),
    ],
)
def test_modernising_a_line_that_broke_a_regex_keeps_it_old(repo, found, now, lines):
    repo.commit({"a.js": "var url = 'http://' + host + '/a'\nend()\n"})
    decide(repo, ["*.js"], forbid_regex="http://")
    repo.stage({"a.js": now})
    assert found() == [("ADR-1", "a.js", line) for line in lines]
