from tests.docs.reference import generated
from tests.world import PROJECT


def test_the_reference_and_the_man_page_match_the_commands():
    stale = [name for name, text in generated().items() if (PROJECT / name).read_text() != text]
    assert not stale, "run 'make reference'"
