import pytest

from gitkb.lenses.checks.tools import coverage_reports

BASE = {
    ".gitkb/config.yaml": "checks: {coverage_report: out/report}\n",
    "src/a.py": "old = 0\n",
    "a.py": "",
}
CHANGE = {"src/a.py": "old = 0\none = 1\n# note\ntwo = 2\nthree = 3\n"}
HITS = {1: 0, 2: 1, 4: 0, 5: 0}


def lcov(name, hits=HITS):
    return (
        f"SF:{name}\n"
        + "".join(f"DA:{n},{count}\n" for n, count in hits.items())
        + "end_of_record\n"
    )


def cobertura(root, name):
    lines = "".join(f'<line number="{n}" hits="{count}"/>' for n, count in HITS.items())
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE coverage SYSTEM "coverage-04.dtd">\n'
        f"<coverage><sources><source>{root}</source></sources>"
        f'<class filename="{name}"><lines>{lines}</lines></class></coverage>'
    )


@pytest.mark.parametrize(
    "report",
    [
        lcov("ROOT/src/a.py"),
        "\ufeff" + lcov("C:\\build\\src\\a.py").replace("\n", "\r\n"),
        cobertura("ROOT/src", "a.py"),
        "\ufeff" + cobertura("/elsewhere/src", "a.py"),
    ],
    ids=["lcov", "lcov from Windows", "cobertura", "cobertura from elsewhere"],
)
def test_added_lines_below_the_minimum(checked, report):
    checked.use("coverage", BASE)
    checked.repo.write({"out/report": report.replace("ROOT", str(checked.repo.path))})
    result = checked.staged(CHANGE)
    assert result.found == [("src/a.py", 4, "coverage", "medium")]
    assert result.findings[0]["message"].endswith("3 added lines (33%, below 80%); not run: 4-5")


def test_records_add_up_and_an_unmeasured_file_is_listed(checked):
    checked.use("coverage", BASE)
    checked.repo.write({"out/report": lcov("src/a.py", {4: 1, 5: 2}) + lcov("./src/a.py")})
    result = checked.staged(CHANGE | {"b.py": "x = 1\n"})
    assert (result.found, result.skips) == ([], [("b.py", "'out/report' does not mention it")])


def test_a_missing_or_tracked_report_fails_only_the_gate(checked):
    checked.use("coverage", BASE)
    local = checked.staged(CHANGE)
    assert "there is no 'out/report'" in local.skips[0][1] and not local.failure
    assert "there is no 'out/report'" in checked.gate().failure
    assert "is tracked" in checked.gate({"a.py": "x = 1\n", "out/report": lcov("a.py")}).failure


def test_pre_commit_does_not_read_the_report(checked):
    checked.use({"id": "coverage", "severity": "high"}, BASE)
    checked.repo.write({"out/report": lcov("src/a.py")})
    assert checked.staged(CHANGE).report["outcome"] == "findings"
    checked.repo.commit(verify=True)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b'<!DOCTYPE c [<!ENTITY a "b">]><coverage>&a;</coverage>', "entities"),
        ('<!DOCTYPE c [<!ENTITY a "b">]><coverage/>'.encode("utf-16"), "entities"),
        (b"<coverage>", "no element found"),
        (b"{}", "no LCOV or Cobertura"),
    ],
)
def test_other_content_is_refused(data, said):
    with pytest.raises(ValueError, match=said):
        coverage_reports.parse(data)
