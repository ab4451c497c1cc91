import fcntl
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitkb.api import setup
from tests.models.verdicts import LARGE, PASS, SCHEMA, ask, failure
from tests.world import aws_key

ANSWER = f"echo '{json.dumps(PASS)}'"


def test_it_gets_the_prompt_on_stdin_and_is_marked_as_a_judge(choose, project, world, monkeypatch):
    project.script("bin/judge", f"cat > seen; env > env; cp $GITKB_JUDGE_SCHEMA schema; {ANSWER}")
    runner = choose(command="bin/judge")
    monkeypatch.setenv("GIT_INDEX_FILE", "of-the-hook-we-run-in")

    assert ask(runner, LARGE + aws_key(), folder=world.root) == (PASS, (0, 0), "command", 1)

    seen, env, schema = ((project.path / name).read_text() for name in ("seen", "env", "schema"))
    assert "You judge changes." in seen and f"{LARGE}AKIA****" in seen
    assert json.loads(schema) == SCHEMA
    assert {"GITKB_JUDGE=1", f"GITKB_JUDGE_FOLDER={world.root}"} <= set(env.split("\n"))
    assert "GITKB_SESSION=judge-" in env and "GIT_INDEX_FILE" not in env
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_it_counts_as_an_agent(choose, project):
    project.call(setup.init)
    assert "only a person may" in failure(choose(command="git kb trust --yes")).message


def test_it_need_not_read_its_input_and_may_chat(choose):
    assert ask(choose(command=f"echo Thinking...; {ANSWER}; echo Bye"), LARGE).data == PASS


@pytest.mark.parametrize(
    ("command", "message", "runs"),
    [
        ("true", "unusable reply twice: it was empty", 2),
        ("""printf '{"verdict": "pa'""", "broken or unfinished", 2),
        (f"{ANSWER}; echo out of credit >&2; exit 1", "exit code 1: out of credit", 1),
        ("echo 429 >&2; exit 75", "exit code 75: 429 (4 tries)", 4),
        ("./no-such-program", "exit code 127", 1),
    ],
)
def test_a_failure_says_why(choose, project, command, message, runs):
    assert message in failure(choose(command=f"echo >> runs; {command}")).message
    assert (project.path / "runs").read_text() == "\n" * runs


@pytest.mark.parametrize("cancel", [False, True])
def test_a_hang_is_ended_with_its_children(choose, project, cancel):
    holder = "import fcntl, time; f = open('lock', 'w'); fcntl.flock(f, 2); open('held', 'w')"
    command = f'python -c "{holder}; time.sleep(600)" & wait'
    runner = choose(command=command, timeout=60 if cancel else 1)

    with ThreadPoolExecutor() as pool:
        pending = pool.submit(failure, runner)
        while cancel and not (project.path / "held").exists() and not pending.done():
            time.sleep(0.01)
        if cancel:
            runner.cancel()

    assert ("was cancelled" if cancel else "no answer within 1 seconds") in pending.result().message
    with open(project.path / "lock", "w") as lock:
        for _ in range(500):
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.01)
    return pytest.fail("the command's child is still running")
