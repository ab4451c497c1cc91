import pytest

from gitkb.exchange.plans import checklist
from gitkb.exchange.rule_files.wording import rules
from gitkb.text import markdown


@pytest.mark.parametrize("space", [" ", "\t", "\xa0"])
def test_a_list_item_is_read_with_any_space_that_editors_write(space):
    assert markdown.ITEM.fullmatch(f"-{space}[x]{space}Done").groups() == ("", "x", "Done")
    assert markdown.ITEM.fullmatch(f"  2.{space}Next").groups() == ("  ", None, "Next")


@pytest.mark.parametrize(
    ("text", "inside"),
    [
        ("a\n```sh\nb\n```\nc", {1, 2, 3}),
        ("- a\n      ~~~\n      b\n      ~~~\xa0", {1, 2, 3}),
        ("````\n```\n````", {0, 1, 2}),
        ("<details>\n```\n```", {1, 2}),
        ("```\n```\n```\nnever closed", {0, 1}),
        ("``` a ``` b\n```", set()),
    ],
)
def test_only_the_lines_of_closed_fences_are_quoted(text, inside):
    assert markdown.fenced(text.split("\n")) == inside


@pytest.mark.parametrize("line", ["# Title", "#Title", "= Title"])
def test_a_heading_need_not_be_commonmark(line):
    assert markdown.parse([line]).headings == {0: (1, "Title")}


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("text\n        ##Title##\n## C#", {1: (2, "Title"), 2: (2, "C#")}),
        ("=====\nTitle\n=====\n\n1. Context\n---", {1: (1, "Title"), 4: (2, "1. Context")}),
        ("Status: accepted\nDate: 2024-01-02\n---", {}),
        ("# Title\nStatus: accepted\n---", {0: (1, "Title")}),
        ("- an item\n---\n\ntext\n-\n\n###\n####### seven", {}),
        ("```\n# code\n```\n<!--\n# hidden\n-->\n# Shown <!-- note -->", {6: (1, "Shown")}),
        ("a\rb\0\n# Second", {1: (1, "Second")}),
    ],
)
def test_headings_are_found_by_their_lines(text, headings):
    assert markdown.parse(text.split("\n")).headings == headings


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("10. a\n  • b\n  2)\xa0c\n- d", [(0, 3), (1, 2), (2, 3), (3, 4)]),
        ("Steps:\n        2. a\n        3. b", [(1, 2), (2, 3)]),
        ("- a\nwrapped\n\n  more\n\nafter", [(0, 5)]),
        ("- - a\n- # b", [(0, 1), (1, 2)]),
    ],
)
def test_a_list_item_spans_what_is_nested_in_it(text, spans):
    assert markdown.list_items(text.split("\n")) == [range(*span) for span in spans]


def test_no_item_is_lost_in_a_list_that_nests_without_end():
    lines = [" " * 2 * depth + "- a" for depth in range(600)]
    assert [span.start for span in markdown.list_items(lines)] == list(range(600))


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("- a\n - b\n- c", ["a - b", "c"]),
        ("1. a\n\n```\nb\n```\nc\n   - d\n2. e", ["a ``` b ``` c - d", "e"]),
        ("- a\n\n---\n\n  - b", ["a - b"]),
        ("- a\n  ## Heading\n  - b", ["a", "b"]),
    ],
)
def test_rules_are_split_as_their_ids_were_first_made(text, keys):
    assert [rule.key for rule in rules(text)] == keys


def test_one_space_puts_details_under_a_task_but_not_another_task():
    tasks = checklist.read("- [ ] a\n - note\n - [ ] b\n   ☐ c").tasks
    found = [(task.text, task.details, task.parent and task.parent.text) for task in tasks]
    assert found == [("a", "- note", None), ("b", "", None), ("c", "", "b")]
