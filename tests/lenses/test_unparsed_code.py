"""Code that semgrep reads only in part fails a check only if it could hide a blocking finding."""

VALID = {
    "link.tsx": 'const A = () => <a href="/l?page=1&size=9" onClick={() => CALL(1)}>x</a>;\n',
    "text.tsx": 'const A = () => (<p>\n<a href="?a=1&b=2&&c=3"\n b={CALL(1)}>R&D</a>\n</p>);\n',
    "calls.ts": "interface A {\n  <T>(a: T): void\n  <U>(b: U): void\n}\nCALL(1)\n",
    "members.ts": "interface A {\n  a?: B\n  in2?: B\n  c: import('d').E[]\n}\nCALL(1)\n",
    "types.ts": 'export type * from "a"\nclass Box<in out T> {}\nCALL(1)\n',
}


def check(repo, files, language="typescript"):
    repo.api().entries.decide("Use the client", forbid="fetch(...)", lang=language)
    repo.stage(files)
    return repo.json("check", code=None)


def calling(name):
    return {path: text.replace("CALL", name) for path, text in VALID.items()}


def test_valid_syntax_that_semgrep_lacks_passes(repo):
    report = check(repo, calling("api.fetch"))
    assert (report["outcome"], report["skipped"]) == ("clean", [])


def test_a_violation_beside_such_syntax_blocks(repo):
    found = check(repo, calling("fetch"))["findings"]
    assert {(each["path"], each["line"]) for each in found if each["blocking"]} == {
        ("link.tsx", 1),
        ("text.tsx", 3),
        ("calls.ts", 5),
        ("members.ts", 6),
        ("types.ts", 3),
    }


def test_a_violation_under_a_mapping_pattern_blocks(repo):
    code = 'match a:\n    case {"b": 1, **rest}:\n        fetch(rest)\n'
    assert [each["line"] for each in check(repo, {"a.py": code}, "python")["findings"]] == [3]


def test_a_gap_that_names_nothing_forbidden_is_only_noted(repo):
    report = check(repo, {"a.py": "def first[T = int](api): api.fetch(1)\n"}, "python")
    assert report["outcome"] == "clean"
    assert "checked the rest" in report["skipped"][0]["reason"]


def test_a_gap_that_holds_a_forbidden_name_is_could_not_check(repo):
    report = check(repo, {"a.ts": "function f( {\n fetch(1)\n"})
    assert report["outcome"] == "could-not-check"
