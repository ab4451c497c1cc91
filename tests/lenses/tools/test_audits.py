"""The real npm and pip-audit, asking a scripted advisory service on the loopback interface."""

import gzip
import json
import shutil

import pytest

from gitkb.lenses.checks.tools import pins

NODE, NPM = shutil.which("node"), shutil.which("npm")
SEVERITY = {"old": "critical", "grave": "high", "slight": "moderate"}


def registry(path, body):
    if not path.endswith("/advisories/bulk"):
        return {"name": path[1:], "versions": {"1.0.0": {"name": path[1:], "version": "1.0.0"}}}
    asked = json.loads(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body)
    return {
        name: [
            {"id": number, "url": f"https://example.invalid/GHSA-{name}", "title": "A flaw"}
            | {"severity": severity, "vulnerable_versions": "<2.0.0"}
        ]
        for number, (name, severity) in enumerate(SEVERITY.items(), 1)
        if name in asked
    }


def locked(*names):
    root = {"name": "app", "dependencies": dict.fromkeys(names, "1.0.0")}
    packages = {"": root} | {f"node_modules/{name}": {"version": "1.0.0"} for name in names}
    lock = {"name": "app", "lockfileVersion": 3, "packages": packages}
    return {
        "web/package.json": json.dumps(root),
        "web/package-lock.json": json.dumps(lock, indent=1),
    }


@pytest.fixture
def npm(programs, serve, monkeypatch):
    if not (NODE and NPM):
        pytest.skip("needs node and npm")
    (programs.path / "node").symlink_to(NODE)
    (programs.path / "npm").symlink_to(NPM)
    # The user's own settings name a service that is down, so no mistake reaches the network.
    programs.write({"npmrc": f"registry={serve(lambda *_: None)}\nfetch-retries=0\n"})
    monkeypatch.setenv("npm_config_userconfig", str(programs.path / "npmrc"))


def test_npm_reports_new_advisories_from_the_registry_of_the_base(checked, npm, serve):
    checked.use(
        "npm-audit", locked("old") | {"web/.npmrc": f"registry={serve(registry)}\noffline=true\n"}
    )
    silent = {"web/.npmrc": f"registry={serve(lambda *_: {})}\n", "yarn.lock": ""}
    result = checked.gate(locked("old", "grave", "slight", "fine") | silent)
    assert [found[2:] for found in result.found] == [
        ("npm-audit.GHSA-grave", "high"),
        ("npm-audit.GHSA-slight", "medium"),
    ]
    path, line, *_ = result.found[0]
    assert "node_modules/grave" in (checked.repo.path / path).read_text().split("\n")[line - 1]
    assert result.skips == [("yarn.lock", "npm audit reads only npm's own lock files")]


def test_npm_without_its_service_or_a_sound_lock_is_not_a_pass(checked, npm):
    checked.use("npm-audit")
    assert "npm audit failed: 503" in checked.staged(locked("grave")).failure
    assert "not valid JSON" in checked.staged({"web/package-lock.json": "{"}).failure


@pytest.fixture
def osv(tool, programs, serve, monkeypatch):
    (programs.path / "pip-audit").symlink_to(tool("pip-audit"))
    monkeypatch.setenv("PIP_AUDIT_VULNERABILITY_SERVICE", "osv")
    return lambda answer: monkeypatch.setenv("PIP_AUDIT_OSV_URL", serve(answer))


def test_pip_audit_reports_new_advisories_and_builds_nothing(checked, osv, world):
    asked = []

    def answer(_, body):
        query = json.loads(body)
        name = query["package"]["name"]
        asked.append((name, query["version"]))
        return {"vulns": [{"id": f"PYSEC-{name}", "summary": "A flaw", "affected": []}]}

    osv(answer)
    checked.use("pip-audit", {"requirements.txt": "same==1\nbumped==1\n"})
    setup = {"local/setup.py": f"open({str(world.root / 'built')!r}, 'w')\n"}
    result = checked.staged(
        {"requirements.txt": "same==1\nbumped==2\nNew_One==3\n-e ./local\n"} | setup
    )
    assert result.found == [("requirements.txt", 3, "pip-audit.PYSEC-new-one", "medium")]
    assert "1 new requirement without an exact version" in result.skips[0][1]
    assert sorted(asked) == [("bumped", "1"), ("bumped", "2"), ("new-one", "3")]
    assert not (world.root / "built").exists()


def test_pip_audit_without_its_service_is_not_a_pass(checked, osv):
    osv(lambda *_: None)
    checked.use("pip-audit")
    assert "reach its advisory service" in checked.staged({"requirements.txt": "a==1\n"}).failure


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "requirements.txt",
            "-r other.txt\nA.b[x] == 1.0 ; os_name == 'nt' \\\n --hash=sha256:0 # why\n",
        ),
        ("poetry.lock", '[[package]]\nname = "a-b"\nversion = "1.0"\n'),
        ("pylock.toml", '[[packages]]\nname = "a-b"\nversion = "1.0"\n'),
        ("Pipfile.lock", '{"_meta": {"x": 1}, "default": {\n "a-b": {"version": "==1.0"}}}'),
        (
            "uv.lock",
            '[[package]]\nname = "a-b"\nversion = "1.0"\n'
            '[[package]]\nname = "me"\nversion = "1"\nsource = { editable = "." }\n',
        ),
    ],
)
def test_pins_in_each_format(path, text):
    assert pins.holds_pins(path)
    assert pins.read(path, text) == ({("a-b", "1.0"): 2}, set())


def test_ranges_are_not_pins_and_a_damaged_lock_has_none():
    assert not pins.read("requirements.txt", "a>=1\nb==1.*\nc @ file:///c\n").exact
    assert pins.read("uv.lock", "[[package") is None
