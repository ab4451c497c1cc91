import pytest

from gitkb.secrets import find, mask, masked

from .samples import TEMPLATES, fill, sample


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("AKIA<base32:16>", "AKIA****"),
        ("sk-ant-api03-<url:95>", "sk-ant-****"),
        ("<alnum:200>", "****"),
        ("SK<alnum:6>", "****"),
        ("", "****"),
    ],
)
def test_only_a_well_known_prefix_shows(template, expected):
    assert masked(fill(template)) == expected


@pytest.mark.parametrize("rule", TEMPLATES)
def test_masked_text_is_clean(rule):
    text, value = sample(rule)
    hidden = mask(f"é {text} and {text}\n")
    assert hidden == f"é {text} and {text}\n".replace(value, masked(value))
    assert masked(value).rstrip("*") in TEMPLATES[rule]
    assert find(hidden) == []


def test_the_rest_of_the_text_is_kept():
    template = "\udcff password={0}\r\npostgres://app:{0}@db.acme.io/shop\0 "
    assert mask(template.format(fill("<alnum:32>"))) == template.format("****")
