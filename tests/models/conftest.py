import pytest

from gitkb import models
from gitkb.git import Repo
from tests.harnesses import codex, harness, model, opencode, pi  # noqa: F401


@pytest.fixture
def project(world):
    return world.repo("project")


@pytest.fixture
def choose(project, monkeypatch):
    """The runner that these `kb.model.*` settings give."""
    monkeypatch.setattr("gitkb.models.runner.FIRST_PAUSE", 0.001)

    def configured(**settings):
        for key, value in settings.items():
            project.git("config", f"kb.model.{key}", str(value))
        return models.choose(Repo.discover(str(project.path)))

    return configured
