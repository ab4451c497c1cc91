"""The command finds its own modules quickly, and finds the same ones as Python would."""

from importlib.machinery import PathFinder

import pytest

import gitkb.store
from gitkb.finder import _OwnModules


def test_a_module_is_found_where_python_finds_it():
    ours = _OwnModules().find_spec("gitkb.store.reader", gitkb.store.__path__)
    assert ours == PathFinder.find_spec("gitkb.store.reader", gitkb.store.__path__)


@pytest.mark.parametrize("name", ["gitkb.store", "gitkb.absent", "other.errors"])
def test_a_package_a_missing_module_and_another_projects_are_left_to_python(name):
    assert _OwnModules().find_spec(name, gitkb.__path__) is None
