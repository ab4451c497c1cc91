import pytest

from gitkb.lenses.checks.workflows import scan
from tests.world import PROJECT

PATH = ".github/workflows/ci.yml"
TITLE = "github.event.issue.title"
HEAD = "{uses: actions/checkout@v4, with: {ref: '${{ github.event.pull_request.head.sha }}'}}"


def workflow(*steps, on="issues", job="name: A"):
    listed = "".join(f"      - {step}\n" for step in steps)
    return f"on: {on}\njobs:\n  a:\n    {job}\n    steps:\n{listed}"


def found(text):
    return " ".join(f"{h.rule.removeprefix('workflow-')} {h.severity}" for h in scan(PATH, text))


@pytest.mark.parametrize(
    ("expression", "on", "severity"),
    [
        (TITLE, "issues", "high"),
        ("github.event['comment'].body", "issue_comment", "high"),
        ("github.event.commits[0].message", "push", "high"),
        (f"toJSON({TITLE})", "issues", "high"),
        (f"inputs.a && {TITLE} || 'b'", "issues", "high"),
        ("github.head_ref", "[push, pull_request_target]", "high"),
        ("github.head_ref", "pull_request", "medium"),
        ("github.event.issue.number", "issues", None),
        (f"contains(toJSON({TITLE}), 'a')", "issues", None),
        (f"{TITLE} == 'a' || !{TITLE}", "issues", None),
        (f"{TITLE} && 'a'", "issues", None),
        (f"'{TITLE}'", "issues", None),
    ],
)
def test_script_injection(expression, on, severity):
    expected = f"script-injection {severity}" if severity else ""
    assert found(workflow(f"run: echo ${{{{ {expression} }}}}", on=on)) == expected


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("{uses: actions/github-script@v7, with: {script: 'a(T)'}}", "script-injection high"),
        ("{run: echo $A, env: {A: 'T'}, name: 'T'}", ""),
        ("{uses: a/b@v1, with: {title: 'T'}}", ""),
        ("uses: a/b@main", "unpinned-action medium"),
        ("uses: actions/checkout@main", ""),
        ("[not, a, step]", ""),
    ],
)
def test_steps(step, expected):
    assert found(workflow(step.replace("T", f"${{{{ {TITLE} }}}}"))) == expected


@pytest.mark.parametrize(
    ("steps", "options", "severity"),
    [
        ([HEAD, "run: npm ci"], {}, "high"),
        ([HEAD, "uses: ./.github/actions/build"], {}, "high"),
        (["run: gh pr checkout 1 && make"], {}, "high"),
        ([HEAD, "run: make"], {"job": "environment: approved"}, "medium"),
        ([HEAD, "run: make"], {"job": "if: github.event.label.name == 'safe'"}, "medium"),
        ([HEAD, "run: make"], {"on": "pull_request"}, None),
        ([HEAD, "run: git diff --stat"], {}, None),
        (["run: make", HEAD], {}, None),
        ([HEAD, "uses: actions/checkout@v4", "run: make"], {}, None),
    ],
)
def test_untrusted_checkout(steps, options, severity):
    expected = f"untrusted-checkout {severity}" if severity else ""
    assert found(workflow(*steps, **{"on": "pull_request_target"} | options)) == expected


def test_permissions():
    assert found(workflow(job="permissions: write-all")) == "write-all medium"
    assert found("permissions: write-all\n") == "write-all medium"
    assert found(workflow(job="permissions: {contents: write}")) == ""


def test_composite_actions_are_read():
    assert found(f"runs:\n  steps:\n    - run: a ${{{{ {TITLE} }}}}\n") == "script-injection high"


def test_our_own_template_is_clean():
    assert found((PROJECT / "hooks" / "ci" / "github-actions.yml").read_text()) == ""


def test_the_command_blocks_on_the_line_and_fails_on_bad_yaml(repo):
    repo.stage({PATH: workflow(f"run: |\n          ls\n          echo ${{{{ {TITLE} }}}}")})
    findings = repo.json("check", "--staged", code=1)["findings"]
    assert [(f["rule"], f["line"]) for f in findings] == [("workflow-script-injection", 8)]
    repo.stage({PATH: "on: [\n"})
    assert repo.json("check", "--staged", code=3)["outcome"] == "could-not-check"
    repo.commit()
    repo.stage({PATH: "on: [[\n"})
    repo.kb("check", "--staged")
