import os
import shutil

import pytest

NODE = shutil.which("node")
CONFIG = {
    "eslint.config.js": "module.exports=[{ignores: ['out/']}, {rules: require('./own/rules')}];\n",
    "own/rules/index.js": "module.exports = {'no-debugger': 'error', 'no-var': 'warn'};\n",
}


@pytest.fixture(autouse=True)
def installed(checked, tool, programs):
    eslint = tool("eslint")
    os.symlink(NODE or pytest.skip("needs node"), programs.path / "node")
    modules = checked.repo.path / "node_modules"
    (modules / ".bin").mkdir(parents=True)
    (modules / ".bin/eslint").symlink_to(eslint)
    checked.repo.write({"node_modules/shared/index.js": "module.exports = {'no-eval': 2};\n"})


def test_new_problems_by_their_level(checked):
    checked.use("eslint", CONFIG | {"a.js": "debugger;\n"})
    changed = {"a.js": "var x;\ndebugger;\n", "-[id].js": "debugger;\n", "bad.js": "if (\n"}
    result = checked.staged(changed | {"out/out.js": "debugger;\n"})
    assert result.found == [
        ("bad.js", 2, "eslint.syntax", "high"),
        ("-[id].js", 1, "eslint.no-debugger", "medium"),
        ("a.js", 1, "eslint.no-var", "low"),
    ]


def test_a_package_uses_its_own_config_and_untracked_modules(checked):
    checked.use(
        "eslint",
        {"web/eslint.config.mjs": "import rules from 'shared';\nexport default [{rules}];\n"},
    )
    result = checked.gate({"web/a.js": "eval('1');\n", "b.js": "eval('1');\n"})
    assert result.found == [("web/a.js", 1, "eslint.no-eval", "medium")]
    assert result.skips == [("b.js", "no eslint configuration covers it")]


def test_the_gate_runs_no_configuration_from_the_change(checked, world):
    checked.use("eslint", CONFIG)
    marker = world.root / "ran"
    code = f"require('fs').writeFileSync('{marker}', ''); module.exports = [];\n"
    settings = ["eslint.config.js", "own/rules.js", "own/rules/index.js", "src/eslint.config.js"]
    result = checked.gate(dict.fromkeys(settings, code) | {"src/a.js": "debugger;\n"})
    assert result.found == [("src/a.js", 1, "eslint.no-debugger", "medium")]
    assert [path for path, _ in result.skips] == settings
    assert not marker.exists()


def test_tracking_a_module_fails_the_gate(checked):
    checked.use("eslint", CONFIG)
    result = checked.gate({"node_modules/shared/index.js": "", "a.js": "debugger;\n"})
    assert "the repository tracks files there" in result.failure


def test_a_missing_or_broken_config_is_not_a_pass(checked):
    checked.use("eslint")
    assert "no tracked eslint.config.js" in checked.staged({"a.js": "1;\n"}).failure
    result = checked.staged({"eslint.config.js": "require('absent');\n"})
    assert "Cannot find module 'absent'" in result.failure
