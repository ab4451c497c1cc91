"""A real model behind llama.cpp. It is too small to judge, so only the shape is asserted."""

import socket
import subprocess
import time

import httpx
import pytest

from tests.models.verdicts import FAIL, LARGE, PASS, ask, failure
from tests.world import TOOLS

WEIGHTS = TOOLS / "judge.gguf"


@pytest.fixture
def llama(tool, tmp_path):
    program = tool("llama-server")
    if not WEIGHTS.exists():
        pytest.skip("needs a small model; run 'make tools'")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    argv = [program, "-m", WEIGHTS, "--host", "127.0.0.1", "--port", str(port), "--offline"]
    log = tmp_path / "llama.log"
    with log.open("wb") as file:
        server = subprocess.Popen([*argv, "-c", "1024", "-t", "1", "--temp", "0"], stderr=file)
    try:
        deadline = time.monotonic() + 120
        while not is_ready(f"http://127.0.0.1:{port}/health"):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def is_ready(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


def test_llama_cpp_answers_in_shape_and_refuses_what_it_cannot_hold(llama, choose):
    runner = choose(runner="openai", url=llama, maxTokens=100)

    answer = ask(runner, "Does `def add(a, b): return a - b` add two numbers?")

    assert answer.data in (PASS, FAIL)
    assert answer.tokens.input > 20 and answer.tokens.output > 0
    assert failure(runner, prompt=LARGE).hint == "lower kb.model.budget"
