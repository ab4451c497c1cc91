import pytest

from gitkb import models
from gitkb.errors import BadInput
from gitkb.git import Repo


def test_a_key_in_the_environment_chooses_nothing(choose, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    assert choose() is None
    assert choose(name="m", budget=10) is None


def test_tracked_files_choose_nothing_even_when_included(choose, project, world):
    settings = '[kb "model"]\n\tcommand = cat\n'
    project.commit({".gitconfig": settings, ".gitkb/config.yaml": "model: {command: cat}\n"})
    project.git("config", "include.path", "../.gitconfig")
    project.git("worktree", "add", "-q", world.root / "linked")

    assert choose() is None
    assert models.choose(Repo.discover(str(world.root / "linked"))) is None

    project.git("rm", "-q", "--cached", ".gitconfig")
    assert choose().label == "command"


def test_the_environment_comes_before_git_config(choose, project, monkeypatch):
    project.git("config", "--global", "kb.model.runner", "Claude")
    runner = choose(name="sonnet", budget="2k")
    assert (runner.label, runner.budget, runner.reads_folder) == ("claude:sonnet", 2048, True)

    monkeypatch.setenv("GITKB_MODEL_NAME", "opus")
    assert choose().label == "claude:opus"
    monkeypatch.delenv("GITKB_MODEL_NAME")
    monkeypatch.setenv("GITKB_MODEL_RUNNER", "pi")
    assert (choose().label, choose().budget) == ("pi", 2048)
    monkeypatch.setenv("GITKB_MODEL_RUNNER", "none")
    assert choose() is None


def test_a_judge_gets_no_model(choose, monkeypatch):
    monkeypatch.setenv("GITKB_JUDGE", "1")
    assert choose(runner="pi") is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"runner": "claud"}, "did you mean 'claude'"),
        ({"runner": "command"}, "has no command"),
        ({"runner": "anthropic"}, "needs a model's name"),
        ({"runner": "pi", "timeout": "soon"}, "kb.model.timeout is 'soon'"),
        ({"runner": "pi", "timeout": "10m"}, "kb.model.timeout is '10m'"),
        ({"runner": "pi", "budget": "nan"}, "kb.model.budget is 'nan'"),
        ({"runner": "pi", "jobs": 0}, "kb.model.jobs is '0'"),
    ],
)
def test_a_bad_setting_is_named(choose, settings, message):
    with pytest.raises(BadInput, match=message):
        choose(**settings)
