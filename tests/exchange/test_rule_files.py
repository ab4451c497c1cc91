"""Rule files with their own globs, in and out."""

import pytest

from gitkb.api import exports, setup
from gitkb.exchange.rule_files import scopes, wording
from gitkb.exchange.rule_files.layout import RuleFile
from gitkb.knowledge import entries
from gitkb.store import Change
from gitkb.store.events import Origin

CURSOR, COPILOT = ".cursor/rules/a.mdc", ".github/instructions/a.instructions.md"
CLAUDE = ".claude/rules/a.md"


def rule_file(front, text="- Name things"):
    return f"---\n{front}\n---\n{text}\n"


def scope(front, source=CURSOR):
    found, notes = scopes.read(RuleFile(source, "", source), rule_file(front))
    return found, [note.cause for note in notes if note.is_warning]


def anchors(here):
    return {text: record.files for text, record in here.by("text").items()}


@pytest.mark.parametrize(
    "front",
    [
        "globs: *.ts, src/**/*.{js,jsx}",
        "description: Types: strict\nglobs: *.ts,src/**/*.{js, jsx} # ours\nalwaysApply: false",
        'globs: "*.ts", "src/**/*.{js,jsx}"',
        "globs: [*.ts, src/**/*.{js,jsx}]",
        "Globs: ['*.ts',\n  'src/**/*.{js,jsx}',\n]",
        """globs: '["*.ts", "src/**/*.{js,jsx}"]'""",
        "paths:\n  - *.ts # types\n  # and\n  - src/**/*.{js,jsx}",
        'paths:\n- "*.ts"\n- ./src/**/*.{js,jsx}',
        "applyTo: '*.ts; src/**/*.(js|jsx)'",
        "apply_to: *.ts src\\**\\*.{js,jsx}",
        "applyTo: |\n  *.ts\n  src/**/*.{js,jsx}",
    ],
)
def test_globs_are_read_however_they_are_written(front):
    assert scope(front) == (scopes.Scope(["*.ts", "src/**/*.{js,jsx}"]), [])


@pytest.mark.parametrize(
    ("source", "front", "globs"),
    [
        (CURSOR, "globs: app/(shop)/[id]/**, My Docs/**", ["app/(shop)/[id]/**", "My Docs/**"]),
        (CURSOR, "globs: !*.lock", ["**", "!*.lock"]),
        (CURSOR, "globs:\nalwaysApply: true", []),
        (COPILOT, 'applyTo: "**"', []),
        (CLAUDE, "description: Style", []),
        (f"web/{CLAUDE}", "", ["web/**"]),
        (f"web/{CURSOR}", "globs: *.ts,src/*,web/x/*", ["web/**/*.ts", "web/src/*", "web/x/*"]),
        ("web/.gemini/GEMINI.md", "", ["web/**"]),
        (".github/workflows/AGENTS.md", "", [".github/workflows/**"]),
        (".github/agents/copilot-instructions.md", "", []),
        (".windsurf/rules/a.md", "trigger: always_on", []),
        ("docs/ai/a.mdc", "globs: src/**", ["src/**"]),
    ],
)
def test_where_a_file_applies(source, front, globs):
    assert scope(front, source) == (scopes.Scope(globs), [])


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("paths: all of our tests", "is not a glob"),
        ("paths: **/${input:file}", "is not a glob"),
        ("paths: src/!(old)/*.ts", "is not a glob"),
        ("paths: ^src/.*\\.ts$", "is not a glob"),
        ("include: src/**", "seems to hold globs"),
        ("description:\n---\n---\npaths: src/**", "outside the front matter"),
    ],
)
def test_globs_that_cannot_be_read_are_a_warning_and_never_mean_everywhere(front, cause):
    found, warnings = scope(front, CLAUDE)
    assert found.on_request and cause in warnings[0]


@pytest.mark.parametrize("heading", ["禁止事項", "Prohibido", "❌ Bad", "Что нельзя", "금지"])
def test_a_rule_keeps_what_forbids_it_in_any_language(heading):
    text = f"## {heading}\n- eval\n### SQL\n```\nDROP\n```\n### ✅ Good\n- Bind"
    assert [rule.text for rule in wording.rules(text)] == [
        f"{heading}: eval",
        f"{heading}: SQL:\n```\nDROP\n```",
        "Bind",
    ]


def test_a_project_gives_each_harness_rules_with_their_globs(here, resaved):
    here.write(
        {
            "src/a.ts": "",
            CURSOR: resaved(rule_file("globs: src/**/*.ts", "- Café")),
            ".cursor/rules/more/ask.mdc": rule_file("description: Releases", "- Tag it"),
            ".cursor/rules/README.md": "About these files",
            COPILOT: rule_file('applyTo: "**/*.py,**/*.pyi"', "- Type it"),
            ".github/copilot-instructions.md": "Be brief",
            ".github/PULL_REQUEST_TEMPLATE.md": "Describe it",
            CLAUDE: rule_file("paths:\n  - src/**", "- Test it"),
            "src/GEMINI.md": "Log it",
        }
    )
    result = here.bring("agents-md", ".")
    assert anchors(here) == {
        "Café": ["src/**/*.ts"],
        "Tag it": [],
        "Type it": ["**/*.py", "**/*.pyi"],
        "Be brief": [],
        "Test it": ["src/**"],
        "Log it": ["src/**"],
    }
    assert here.store.tally("status") == {"proposed": 6}
    assert here.by("text")["Tag it"].tags == ["on-request"]
    assert "no file here matches '**/*.py, **/*.pyi'" in result.notes
    assert here.bring("cursor", ".cursor/rules").counts == (0, 0, 2, 0)


def test_a_rule_in_several_files_is_one_record_whichever_is_named(here):
    here.write({CURSOR: rule_file("globs: *.ts"), CLAUDE: rule_file("paths: *.py")})
    assert "another rule file says it too" in here.bring("cursor", CURSOR).notes
    assert here.bring("claude", CLAUDE).counts == (0, 0, 1, 0)
    assert sorted(here.one().files) == ["*.py", "*.ts"]


def test_changed_globs_update_the_rule(here):
    here.bring("cursor", CURSOR, rule_file("globs: *.ts"))
    assert here.bring("cursor", CURSOR, rule_file("globs: *.js")).counts == (0, 1, 0, 0)
    assert here.one().files == ["*.js"]


def test_rules_that_the_first_release_anchored_to_their_folder_are_corrected(here):
    for text in ("Name things", "eval", "Wrap"):
        record = here.store.id_for("agents-md", "default", ".cursor/rules", text.lower())
        values = {"text": text, "area": "conventions", "files": [".cursor/rules/**"]}
        values |= {"status": "proposed", "source": CURSOR}
        origin = Origin("agents-md", 1, 1, None, None)
        here.store.put(Change("pattern", record, "import", values, origin=origin))
    here.edit(here.by("text")["Name things"], status="accepted", text="Name them well")
    here.clone.api().entries.edit(here.by("text")["Wrap"].id, files=["lib/**"])
    content = rule_file("globs: src/**/*.ts", "- Name things\n- Wrap\n## 禁止\n- eval")
    assert here.bring("cursor", CURSOR, content).counts[0] == 0
    assert anchors(here) == {
        "Name them well": ["src/**/*.ts"],
        "Wrap": ["lib/**"],
        "禁止: eval": ["src/**/*.ts"],
    }
    assert here.by("text")["Name them well"].status == "accepted"


def exported(here, name):
    folder = here.path / exports.FORMATS[name]
    here.clone.call(exports.save, name, str(folder))
    return sorted(path.read_text() for path in folder.glob("gitkb*"))


@pytest.mark.parametrize(
    ("name", "always", "anchored"),
    [
        (
            "cursor",
            "---\ndescription:\nglobs:\nalwaysApply: true\n---\n",
            "globs: **/*.js,**/*.ts,src/api,src/api/**\nalwaysApply: false\n---\n",
        ),
        ("copilot", '---\napplyTo: "**"\n---\n', 'applyTo: "**/*.js,**/*.ts,src/api,src/api/**"\n'),
        ("claude", "<!--", 'paths:\n  - "**/*.js"\n  - "**/*.ts"\n  - "src/api"\n'),
    ],
)
def test_accepted_entries_are_exported_with_their_globs(here, name, always, anchored):
    entries.add(here.store, "fact", {"area": "a", "text": "Ask @ops first"})
    files = ["*.{ts,js}", "src/api", "!*.d.ts"]
    code = entries.add(
        here.store, "pattern", {"area": "a", "text": "Wrap:\n```\n@wrap\n```", "files": files}
    )
    entries.add(here.store, "fact", {"area": "a", "text": "Unasked", "tags": ["on-request"]})
    here.bring("agents-md", "AGENTS.md", "Unaccepted")
    pages = exported(here, name)
    everywhere, scoped = sorted(pages, key=lambda page: "Wrap" in page)
    assert everywhere.startswith(always) and "- Fact: Ask \\@ops first\n" in everywhere
    assert anchored in scoped and "(not in `*.d.ts`): Wrap:\n  ```\n  @wrap\n  ```\n" in scoped
    assert "Unasked" not in everywhere and "Unaccepted" not in everywhere
    assert here.bring(name, exports.FORMATS[name]).counts == (0, 0, 0, 0)
    here.edit(code, "delete")
    assert exported(here, name) == [everywhere]


def test_a_harness_is_not_given_its_own_rules_again(here):
    here.bring("cursor", CURSOR, rule_file("globs: *.ts"))
    here.edit(here.one(), status="accepted")
    assert exported(here, "cursor") == [] and (here.path / CURSOR).exists()
    assert "Name things" in exported(here, "copilot")[0]
    for name, path in (("gemini", "GEMINI.md"), ("copilot", ".github/copilot-instructions.md")):
        here.clone.call(exports.save, name, path)
        assert "(`*.ts`): Name things" in (here.path / path).read_text()


def test_init_notices_rules_and_plans(world):
    repo = world.repo("noticed")
    rules = (CURSOR, CLAUDE, COPILOT, ".github/copilot-instructions.md", "GEMINI.md")
    plans = ("specs/1/tasks.md", "specs/2/tasks.md", ".kiro/specs/a/tasks.md")
    repo.write({path: f"- [ ] Do {path}" for path in (*rules, *plans, ".claude/commands/tasks.md")})
    repo.write({".taskmaster/tasks/tasks.json": '{"tasks": [{"id": 1, "title": "A"}]}'})
    assert list(repo.call(setup.init, hooks=False).imports) == [
        "git kb import taskmaster .taskmaster/tasks/tasks.json",
        "git kb import checklist specs",
        "git kb import checklist .kiro/specs/a/tasks.md",
        "git kb import cursor .cursor/rules",
        "git kb import copilot .github/copilot-instructions.md",
        "git kb import copilot .github/instructions",
        "git kb import claude .claude/rules",
        "git kb import gemini GEMINI.md",
    ]
