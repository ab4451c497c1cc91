SETTINGS = {"ruff.toml": "fix = true\nexclude = ['vendor']\n[lint]\nselect = ['F', 'I']\n"}


def test_config_turns_it_on_and_it_judges_the_index(repo):
    repo.commit({".gitkb/config.yaml": "checks: {tools: [ruff]}\n", **SETTINGS})
    repo.stage({"app.py": "import os\n\nprint(nothing)\n", "broken.py": "x = 1 +\n"})
    repo.write({"app.py": "print(other)\n"})
    before = repo.git("status", "--porcelain", "--ignored")
    report = repo.api().check(staged=True)
    assert report.outcome == "findings"
    findings = report.findings
    assert [(f.path, f.line, f.rule, f.severity) for f in findings if f.check == "ruff"] == [
        ("app.py", 3, "ruff.F821", "high"),
        ("broken.py", 1, "ruff.invalid-syntax", "high"),
        ("app.py", 1, "ruff.F401", "medium"),
    ]
    assert repo.git("status", "--porcelain", "--ignored") == before


def test_only_what_the_change_introduced(checked):
    old = {
        "a.py": "import os\n\nprint(old)\nprint(os)\n",
        "b.py": "b = one\n",
        "vendor/c.py": "c = two\n",
    }
    checked.use("ruff", SETTINGS | old)
    checked.repo.git("mv", "b.py", "renamed.py")
    checked.repo.git("mv", "vendor/c.py", "c.py")
    result = checked.staged({"a.py": "print(old)\nprint(os)\n", "vendor/d.py": "d = three\n"})
    assert result.found == [("a.py", 2, "ruff.F821", "high"), ("c.py", 1, "ruff.F821", "high")]
    moved = checked.staged({"a.py": "x = 1\nprint(old)\nprint(os)\n"})
    assert moved.findings[0]["fingerprint"] == result.findings[0]["fingerprint"]


def test_unchanged_modules_count_as_first_party(checked):
    checked.use("ruff", SETTINGS | {"mine/__init__.py": "x = 1\n"})
    assert checked.staged({"a.py": "import yaml\n\nimport mine\n\nprint(mine, yaml)\n"}).clean


def test_odd_names_and_a_chosen_severity(checked):
    checked.use({"id": "ruff", "severity": "low"}, SETTINGS)
    names = ["--fix.py", "@args.py", "bad\udcff.py", "new\nline.py", "файл.py"]
    (checked.repo.path / "link.py").symlink_to("/nowhere")
    checked.repo.git("add", "link.py")
    result = checked.gate(dict.fromkeys(names, "print(nothing)\n"))
    assert result.found == [(name, 1, "ruff.F821", "low") for name in names]


def test_the_gate_keeps_the_settings_of_the_base(checked):
    checked.use(
        "ruff", {"ruff.toml": "extend = 'shared.toml'\n", "shared.toml": "lint.select = ['F']\n"}
    )
    off = "lint.select = []\n"
    result = checked.gate(
        {"shared.toml": off, "src/ruff.toml": off, "src/a.py": "print(nothing)\n"}
    )
    assert result.found == [("src/a.py", 1, "ruff.F821", "high")]


def test_broken_settings_are_not_a_pass(checked):
    checked.use("ruff", {"ruff.toml": "no-such-key = 1\n"})
    assert "ruff failed with exit code 2" in checked.staged({"a.py": "x = 1\n"}).failure


def test_the_projects_ruff_is_preferred_unless_it_is_tracked(checked):
    checked.use("ruff", SETTINGS)
    checked.repo.script(".venv/bin/ruff", "echo []")
    assert checked.staged({"a.py": "print(nothing)\n"}).clean
    assert checked.staged({".venv/pyvenv.cfg": ""}).found
    assert checked.gate().found
