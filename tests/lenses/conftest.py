import pytest


@pytest.fixture
def found(repo):
    """(rule, path, line) of each finding in a check of the staged change, or with other flags."""

    def check(*flags, clone=repo):
        report = clone.json("check", *flags, code=None)
        assert not [skip for skip in report["skipped"] if skip["failed"]], report["skipped"]
        findings = (f for f in report["findings"] if f["rule"] != "missing-tests")
        return [(finding["rule"], finding["path"], finding["line"]) for finding in findings]

    return check
