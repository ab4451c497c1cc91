"""The command finds its own modules quickly, and finds the same ones as Python would."""

from importlib.machinery import PathFinder

import pytest

import gitkb.store
from gitkb.finder import _OwnModules


@pytest.mark.parametrize(
    ("name", "path"), [("gitkb.store", gitkb.__path__), ("gitkb.store.tips", gitkb.store.__path__)]
)
def test_a_package_or_module_is_found_where_python_finds_it(name, path):
    assert _OwnModules().find_spec(name, path) == PathFinder.find_spec(name, path)


@pytest.mark.parametrize("name", ["gitkb.absent", "other.errors"])
def test_a_missing_module_and_another_projects_are_left_to_python(name):
    assert _OwnModules().find_spec(name, gitkb.__path__) is None
