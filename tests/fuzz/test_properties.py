"""The fuzzer's properties, on a fixed series of inputs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.targets import ODD_VALUES, TARGETS, with_value

_EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.sampled_from(ODD_VALUES) | st.binary(max_size=6)), max_size=3
)


@pytest.mark.parametrize("name", TARGETS)
@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.integers(0, 99), _EDITS, st.none() | st.integers(0, 400))
def test_a_parser_reads_or_refuses_an_altered_file(name, choice, edits, cut):
    check, seeds = TARGETS[name]
    data = seeds[choice % len(seeds)]
    for position, value in edits:
        data = with_value(data, position, value)
    check(data[:cut])


def test_a_transcripts_time_may_be_any_number():
    check, (claude, *_) = TARGETS["transcripts"]
    assert b'"timestamp": 5' in claude
    check(claude.replace(b'"timestamp": 5', b'"timestamp": ' + b"9" * 400))
