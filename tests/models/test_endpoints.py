import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from gitkb.errors import BadInput
from gitkb.git import Repo
from gitkb.models import outgoing, settings
from gitkb.models.endpoints import Anthropic, OpenAi
from tests.models.verdicts import FAIL, PASS, SCHEMA, ask, failure
from tests.scripted_model import Cut, Hang, ScriptedModel, Status
from tests.world import aws_key


@pytest.fixture(params=["openai", "anthropic"])
def endpoint(request, choose, model):
    def playing(script, **more):
        model.play(script)
        return choose(**{"runner": request.param, "url": model.url, "name": "m"} | more)

    playing.name = request.param
    return playing


def test_an_answer_comes_with_its_cost_and_label(endpoint, model):
    runner = endpoint([PASS], maxTokens=500)

    assert ask(runner) == (PASS, (100, 20), f"{endpoint.name}:m", 1)

    [request] = model.requests
    assert (request.body["model"], request.body["max_tokens"]) == ("m", 500)
    assert all(part in request.text for part in outgoing("You judge changes.", "sound?", SCHEMA))
    assert json.dumps(SCHEMA) in json.dumps(request.body)
    assert not runner.reads_folder


@pytest.mark.parametrize("form", ["", "/", "/v1/", "/v1{route}"])
def test_the_url_may_be_any_part_of_the_route(endpoint, model, form):
    route = "/messages" if endpoint.name == "anthropic" else "/chat/completions"
    assert ask(endpoint([PASS], url=model.origin + form.format(route=route))).data == PASS


def test_secrets_are_masked_both_ways(endpoint, model):
    runner = endpoint([f"I saw {aws_key(3)}", {"seen": f"the key {aws_key(4)}"}])

    answer = ask(runner, f"+key = '{aws_key(1)}' \udcff", f"Mind {aws_key(2)}", {"type": "object"})

    assert answer.data == {"seen": "the key AKIA****"}
    assert "+key = 'AKIA****'" in model.requests[0].text
    assert not [n for n in (1, 2, 3) if aws_key(n) in model.requests[1].text]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(endpoint, as_date, monkeypatch):
    after = formatdate(time.time() + 30, usegmt=True) if as_date else "30"
    runner = endpoint([Status(429, {"Retry-After": after}), PASS])
    pauses = []
    monkeypatch.setattr(runner._cancelled, "wait", pauses.append)

    assert ask(runner).data == PASS
    assert pauses == [pytest.approx(27, abs=3)]


def test_a_long_retry_after_is_reported_and_not_cut_short(endpoint, model):
    error = failure(endpoint([Status(429, {"Retry-After": "3600"}), PASS]))
    assert "3600 seconds" in error.hint
    assert len(model.requests) == 1


def test_passing_failures_are_retried(endpoint):
    script = [Status(500), Status(200, body="<html>"), Status(200, {"Content-Length": 999}), PASS]
    assert ask(endpoint(script)) == (PASS, (100, 20), f"{endpoint.name}:m", 1)


def test_retries_are_bounded(endpoint, model):
    error = failure(endpoint([Status(500, {"Retry-After": "soon"})], retries=2))
    assert error.message.endswith("answered HTTP 500: scripted failure (3 tries)")
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("step", "hint"),
    [
        (Status(401), "GITKB_MODEL_KEY"),
        (Status(404, body="\x1b[2Jno such model"), "kb.model.name"),
        (Status(400, body='{"error": "exceeds the context size"}'), "kb.model.budget"),
    ],
)
def test_lasting_failures_are_not_retried(endpoint, model, step, hint):
    error = failure(endpoint([step, PASS]))
    assert hint in error.hint and error.message.isprintable()
    assert len(model.requests) == 1


def test_a_server_that_is_down_is_named(endpoint):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        error = failure(endpoint([], url=f"http://{address}", retries=0))
    assert f"could not be reached at {address}" in error.message


@pytest.mark.parametrize("step", [Hang(), Hang(drip=True)])
def test_a_hang_ends_at_the_time_limit(endpoint, model, step):
    error = failure(endpoint([step], timeout=0.3))
    assert error.message.endswith("gave no answer within 0.3 seconds")
    assert len(model.requests) <= 1


@pytest.mark.parametrize(
    ("first", "problem"),
    [
        ("", "it was empty"),
        ('{"verdict": "pa', "broken or unfinished"),
        (Cut('{"verdict": "pass"} but then'), "cut off"),
        ({"verdict": "maybe"}, "at $.verdict, 'maybe' is not one of"),
    ],
)
def test_a_bad_reply_gets_one_repair(endpoint, model, first, problem):
    runner = endpoint([first, FAIL])
    assert ask(runner) == (FAIL, (200, 40), runner.label, 2)
    assert problem in model.requests[1].text and "Is it sound?" in model.requests[1].text

    model.play([first, first, FAIL])
    error = failure(runner)
    assert problem in error.message and error.tokens == (200, 40)
    assert len(model.requests) == 2


def test_a_server_that_cannot_enforce_schemas_is_asked_without(endpoint, model):
    def script(request):
        if {"response_format", "output_config"} & set(request.body):
            return Status(400, body='{"error": {"message": "json_schema is not supported"}}')
        return f"Sure!\n```json\n{json.dumps(PASS)}\n```\nAnything else?"

    runner = endpoint(script)
    assert [ask(runner).data, ask(runner).data] == [PASS, PASS]
    assert len(model.requests) == 3


def test_a_vendors_key_is_not_sent_to_another_host(endpoint, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "vendor-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "vendor-key")
    ask(endpoint([PASS]))
    assert "vendor-key" not in str(model.requests)


@pytest.mark.parametrize(("kind", "name"), [(OpenAi, "openai"), (Anthropic, "anthropic")])
def test_a_vendors_key_is_kept_for_the_vendor(kind, name, project, monkeypatch):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "vendor-key")
    monkeypatch.setenv("GITKB_MODEL_RUNNER", name)
    chosen = settings.read(Repo.discover(str(project.path)))._replace(name="m")

    assert kind(chosen).url.host == f"api.{name}.com"
    assert "vendor-key" in str(kind(chosen).headers())
    for url in (f"http://api.{name}.com", f"https://api.{name}.com.example"):
        assert "vendor-key" not in str(kind(chosen._replace(url=url)).headers())


def test_the_key_follows_no_redirect_or_proxy_and_is_never_shown(endpoint, model, monkeypatch):
    monkeypatch.setenv("GITKB_MODEL_KEY", "own-key\n")
    with ScriptedModel([PASS]) as other:
        monkeypatch.setenv("HTTP_PROXY", other.origin)
        moved = Status(307, {"Location": f"{other.url}/messages"})
        runner = endpoint([moved, Status(401, body="own-key is wrong")])

        assert "redirect" in failure(runner).message
        assert failure(runner).message.endswith("HTTP 401: **** is wrong")
        assert other.requests == []
    headers = model.requests[0].headers
    assert headers.get("x-api-key") == "own-key" or headers["authorization"] == "Bearer own-key"


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://localhost", "http://[", "http://a:b@c"])
def test_a_bad_url_is_refused_when_choosing(choose, url):
    with pytest.raises(BadInput, match=r"kb\.model\.url"):
        choose(runner="openai", url=url)


def test_threads_share_a_runner_up_to_its_jobs(endpoint):
    together, running, most = threading.Barrier(3, timeout=30), set(), []

    def script(request):
        prompt = request.messages[-1]["content"]
        running.add(prompt)
        together.wait()
        most.append(len(running))
        running.remove(prompt)
        return {"echo": prompt}

    runner = endpoint(script, jobs=3)
    with ThreadPoolExecutor(9) as pool:
        answers = list(pool.map(lambda n: ask(runner, n, schema={}).data["echo"], "123456789"))
    assert "".join(answers) == "123456789"
    assert max(most) == 3


def test_cancelling_frees_a_waiting_thread(endpoint):
    runner = endpoint(lambda _: runner.cancel() or Hang())
    assert failure(runner).message.endswith("was cancelled")
