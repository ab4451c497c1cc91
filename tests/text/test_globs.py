import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec import PathSpec

from gitkb.errors import BadInput
from gitkb.text import globs

NAMES = st.sampled_from(["a", "b", "ab", "a.py", ".x", "é"])
PATHS = st.lists(NAMES, min_size=1, max_size=4).map("/".join)
PARTS = st.one_of(NAMES, st.sampled_from(["*", "**", "*.py", "a*", "?", "[ab]", "[!a]b"]))
PATTERNS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "/", "!"]),
    st.lists(PARTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/", "/**"]),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=1500)
@given(st.lists(PATTERNS, min_size=1, max_size=3), PATHS)
def test_the_shortcuts_agree_with_pathspec(patterns, path):
    found = globs.matching(globs.compile_globs(patterns), path)
    assert bool(found) == PathSpec.from_lines("gitignore", patterns).match_file(path)
    assert not found or globs.fixed_prefix(found.pattern) in globs.prefixes(path)


def test_odd_names_match_and_a_hostile_glob_takes_no_time():
    assert globs.compile_glob("*.py").matches("new\nline/\udcff.py")
    assert not globs.compile_glob("*a" * 40 + "b").matches("a" * 200 + "c/b")


@pytest.mark.parametrize("pattern", ["#comment", "a\\", "[z-a]", "!", "{a,b}" * 30])
def test_a_glob_that_cannot_match_is_refused(pattern):
    with pytest.raises(BadInput):
        globs.compile_glob(pattern)


def test_a_glob_has_a_greatest_length():
    with pytest.raises(BadInput, match="8,192 characters"):
        globs.compile_glob("a[" * 500_000)


@pytest.mark.parametrize(
    ("pattern", "path", "other"),
    [
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/[slug]/page.tsx"),
        ("app/[id]/*.[jt]sx", "app/[id]/page.jsx", "app/[id]/page.css"),
        ("app/[user-id]/**", "app/[user-id]/a/b.ts", "app/u/b.ts"),
        ("[...slug].astro", "src/[...slug].astro", "src/slug.astro"),
        ("app/[[...rest]]/", "app/[[...rest]]/page.tsx", "app/[...rest]/page.tsx"),
        ("tiles/[z]-[x].ts", "tiles/[z]-[x].ts", "tiles/[x]-[z].ts"),
        ("*.[ch]", "a.c", "a.ch"),
        ("src/**/*.{ts,tsx}", "src/a/b.tsx", "src/a/b.js"),
        ("{src,lib/x}/a{,.{c,h}}", "lib/x/a.h", "lib/a.h"),
        ("src/{a,b}.py", "src/{a,b}.py", "src/c.py"),
        ("[ab]{c,[de]}x", "aex", "ax"),
        ("{{name}}/**", "{{name}}/a", "name/a"),
        (globs.literal("a/{b,c}"), "a/{b,c}", "a/b"),
        (globs.literal("app/[id]/a.ts"), "app/[id]/a.ts", "app/i/a.ts"),
    ],
)
def test_braces_offer_choices_and_brackets_also_match_themselves(pattern, path, other):
    for sign, expected in (("", True), ("!", False)):
        compiled = globs.compile_globs([*["**"] * bool(sign), sign + pattern])
        assert bool(globs.matching(compiled, path)) is expected
        assert bool(globs.matching(compiled, other)) is not expected
    assert globs.fixed_prefix(pattern) in globs.prefixes(path)
