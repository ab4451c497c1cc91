"""A whole review through programs that we did not write."""

import json

import pytest

from tests.models.test_real_harnesses import contents
from tests.review.reviewers import BAD, finding, result
from tests.scripted_model import Shell


@pytest.mark.parametrize("harness", ["pi", "codex"], indirect=True)
def test_a_coding_agent_reviews_and_leaves_the_checkout_unchanged(solo, harness, model):
    solo.commit({"src/auth/login.py": BAD})
    answer = {"results": [result("security", finding(path="src/auth/login.py"))]}
    model.play([Shell(f"rm -r {solo.path}/src"), json.dumps(answer)])
    before = contents(solo.path / "src"), solo.tip("HEAD")
    env = {"GITKB_MODEL_RUNNER": harness.name}

    report = solo.json("review", "--diff", "HEAD~", "--only", "security", env=env, code=1)

    assert report["findings"][0]["line"] == 2 and report["lenses"][0]["reviewer"] == harness.name
    assert (contents(solo.path / "src"), solo.tip("HEAD")) == before
    assert solo.git("status", "--porcelain") == ""
