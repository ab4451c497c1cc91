"""The question that these tests ask."""

import pytest

from gitkb.models import ModelFailed

SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"type": "string", "enum": ["pass", "fail"]}},
    "required": ["verdict"],
    "additionalProperties": False,
}
PASS, FAIL = {"verdict": "pass"}, {"verdict": "fail"}
# Longer than Linux allows one argument or variable to be.
LARGE = "".join(f"line {number} of a long change\n" for number in range(6000))


def ask(runner, prompt="Is it sound?", system="You judge changes.", schema=SCHEMA, folder=None):
    return runner.ask(system, prompt, schema, folder and str(folder))


def failure(runner, **question):
    with pytest.raises(ModelFailed) as caught:
        ask(runner, **question)
    assert caught.value.exit_code == 3 and caught.value.hint
    return caught.value
