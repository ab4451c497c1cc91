"""A reader written from the page on the format finds in a store what we find."""

import ast
import sys

import pytest

from gitkb.store import Change
from tests.store.second_reader import PATH, as_we_read, example
from tests.world import PROJECT, REF, foreign_event

BUNDLES = sorted(PROJECT.glob("tests/compat/versions/*/store.bundle"))


def test_it_imports_only_dulwich_and_the_standard_library():
    nodes = list(ast.walk(ast.parse(PATH.read_text())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"dulwich"}


@pytest.mark.parametrize("bundle", BUNDLES, ids=lambda path: path.parent.name)
def test_it_reads_the_store_of_every_version_as_we_do(world, bundle):
    world.here.git("clone", "-q", "--mirror", bundle, "old.git")
    printed = world.here.run(sys.executable, PATH, "old.git").json
    assert len(printed["records"]) > 20
    assert printed == as_we_read(world.here.at("old.git").store())


def test_it_sets_aside_the_same_files(repo):
    sound, altered = foreign_event(set={"text": "kept"}), foreign_event(record="cd" * 10)
    ((path, data),) = sound.items()
    repo.tamper(
        sound
        | {f"{path}~{'1' * 40}": data, "events/stray": "x", "notes.txt": "carried"}
        | dict.fromkeys(altered, "other bytes")
        | foreign_event(record="ef" * 10, clock="soon")
    )
    found = example.read(str(repo.path))
    assert len(found["damaged"]) == 3
    assert found == as_we_read(repo.store())


def test_it_reads_what_was_fetched_from_the_stores_own_remote_only(a, b):
    a.store().write([Change("fact", "ab" * 10, "create", {"text": "fetched"})])
    a.api().sync()
    b.git("fetch", "-q")
    b.git("update-ref", "refs/kb-remotes/former/main", REF)
    b.tamper(foreign_event(record="cd" * 10), "refs/kb-remotes/former/main")
    found = example.read(str(b.path))
    assert list(found["records"]) == ["ab" * 10]
    assert found == as_we_read(b.store())


def test_it_hides_the_text_that_a_fetched_redaction_overrules(a, b):
    fact = a.fact("regretted")
    a.api().sync()
    b.api().sync()
    a.redact(fact)
    b.git("fetch", "-q")
    found = example.read(str(b.path))
    assert found["records"][fact]["fields"] == {"redacted": True}
    assert found == as_we_read(b.store())
