import pytest

from gitkb.secrets import screening


@pytest.fixture(autouse=True, params=["hints", "combined-pass"])
def screen(request, monkeypatch):
    """Run every test under both ways of screening, which must not change the findings."""
    monkeypatch.setattr(screening, "BULK_BYTES", float("inf") if request.param == "hints" else 0)


@pytest.fixture(autouse=True)
def isolated():
    """These thousands of tests call pure functions, so they need no HOME of their own."""
