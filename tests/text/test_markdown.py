import pytest

from gitkb.text import markdown


@pytest.mark.parametrize("space", [" ", "\t", "\xa0"])
def test_a_list_item_is_read_with_any_space_that_editors_write(space):
    assert markdown.ITEM.fullmatch(f"-{space}[x]{space}Done").groups() == ("", "x", "Done")
    assert markdown.ITEM.fullmatch(f"  2.{space}Next").groups() == ("  ", None, "Next")
