import re

import pytest

from gitkb.secrets import find
from gitkb.secrets.shapes import SHAPES

from .samples import SLOT, TEMPLATES, fill, sample

every_rule = pytest.mark.parametrize("rule", TEMPLATES)


def found(text, path=None):
    return [(secret.rule, text[secret.start : secret.end]) for secret in find(text, path)]


def test_every_shape_has_a_sample_and_its_own_id():
    assert sorted(shape.rule for shape in SHAPES) == sorted(TEMPLATES)
    assert all(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", rule) for rule in TEMPLATES)


@every_rule
def test_random_tokens_are_found(rule):
    for seed in range(20):
        text, value = sample(rule, seed)
        assert found(f"I used {text} yesterday") == [(rule, value)]


@every_rule
def test_a_token_is_found_wherever_it_stands(rule):
    text, value = sample(rule)
    places = [
        ("{}", None),
        ('connect("{}")\r\n', "tests/test_client.py"),
        ('{{"log": "first\\n{}\\nlast"}}', "package-lock.json"),
        ("Run it with `{}`.", "docs/guide.md"),
        ("a='{}';", "dist/app.min.js"),
    ]
    for place, path in places:
        assert found(place.format(text), path) == [(rule, value)]


@every_rule
def test_a_token_that_is_too_short_is_not_the_providers(rule):
    shortened = SLOT.sub(lambda slot: f"<{slot[1]}:{int(slot[2]) // 5}>", TEMPLATES[rule])
    assert rule not in [secret.rule for secret in find(fill(shortened).replace("«", ""))]


@every_rule
@pytest.mark.parametrize("filler", ["x", "X", "0", "EXAMPLE", "1234567890"])
def test_a_placeholder_in_the_right_shape_is_quiet(rule, filler):
    text = SLOT.sub(lambda slot: (filler * 400)[: int(slot[2])], TEMPLATES[rule])
    assert find(text.replace("«", "")) == []


def test_only_doubtful_shapes_do_not_block():
    doubtful = {rule for rule in TEMPLATES if find(sample(rule)[0])[0].severity == "medium"}
    assert doubtful == {"jwt", "mailgun-api-key", "stripe-test-key"}


@pytest.mark.parametrize(
    "template",
    [
        "<alnum:30>AKIA<base32:16>",
        "AKIA<base32:16><base32:9>",
        "AKIA<base32:9>EXAMPLE",
        "task-<alnum:48>",
        "ASIA" + "PACIFICSOUTHEAST",
        "npm_" + "configurationForTheDefaultRegistries",
    ],
)
def test_lookalikes_are_quiet(template):
    assert find(fill(template)) == []


@pytest.mark.parametrize("before", ["%20", "\\t", "\\u003d", "\x1b[32m", "GH_", "é"])
def test_an_escape_or_separator_may_touch_a_token(before):
    token = sample("github-token")[0]
    assert found(before + token) == [("github-token", token)]


@pytest.mark.parametrize("between", [",", '", "', " and the secret is "])
def test_an_aws_secret_is_known_by_the_key_id_before_it(between):
    key_id, secret = sample("aws-access-key")[1], sample("aws-secret-key")[1]
    assert found(key_id + between + secret) == [
        ("aws-access-key", key_id),
        ("aws-secret-key", secret),
    ]


def test_a_key_id_in_a_presigned_url_does_not_block():
    [secret] = find(fill("https://files.acme.io/a?X-Amz-Credential=AKIA<base32:16>%2F2024"))
    assert secret.severity == "medium"
