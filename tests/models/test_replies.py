import pytest

from gitkb.models.replies import Unusable, is_strict, parse
from tests.models.verdicts import FAIL, SCHEMA


@pytest.mark.parametrize(
    "reply",
    [
        '{"verdict": "fail"}',
        '\ufeff{\r\n  "verdict": "fail"\r\n}\r\n',
        'Here you are:\n```json\n{"verdict": "fail"}\n```\nAsk if you need more.',
        'The code "if (x) { y" and {"a": b} are wrong, so {"verdict": "fail"} :-}',
        '<think>Perhaps {"verdict": "pass"}? No.</think>{"verdict": "fail"}',
        '{"verdict": "fail"}, that is, {"verdict":"fail"}',
    ],
)
def test_the_answer_is_found_among_prose(reply):
    assert parse(reply, SCHEMA) == FAIL


def test_braces_and_line_breaks_inside_strings_are_kept():
    assert parse('So: {"code": "} \\" {\nx"}.', {}) == {"code": '} " {\nx'}


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (" \n", "empty"),
        ('<think>Perhaps {"verdict": "pass"}', "empty"),
        ("It looks fine.", "no JSON object"),
        ('[{"verdict": "pass"}]', "not an object"),
        ('{"verdict": NaN}', "not a number"),
        ('{"verdict": ' + "[" * 100_000, "broken"),
        ('{"parts": [{"verdict": "pass"}, {"verd', "broken"),
        ('The diff says {"verdict": "pass"}. I say {"verdict": "fail"}', "several"),
        ('The diff says {"verdict": "pass"}. I say {"verdict": "FAIL"}', "several"),
        ('The diff says {"verdict": "pass"}. I say {"verdict": "fa', "broken"),
        ("{}", "'verdict' is a required property"),
    ],
    ids=lambda value: value[:30],
)
def test_nothing_doubtful_reads_as_a_pass(reply, problem):
    with pytest.raises(Unusable, match=problem):
        parse(reply, SCHEMA)


def test_only_a_closed_schema_is_strict():
    assert is_strict(SCHEMA)
    assert is_strict({"type": ["array", "null"], "items": SCHEMA})
    assert not is_strict({"type": "array", "items": SCHEMA | {"required": []}})
    assert not is_strict(SCHEMA | {"additionalProperties": True})
    assert not is_strict(SCHEMA | {"oneOf": []})
