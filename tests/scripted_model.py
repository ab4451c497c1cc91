"""A model on loopback that answers from a script and remembers what it was asked.

    with ScriptedModel([Shell("git status"), "All clean."]) as model:
        ...  # point a client at model.url
        assert "nothing to commit" in model.requests[-1].tool_results[0]

It speaks OpenAI's chat completions and responses, and Anthropic's messages. A script is a list of
steps, of which the last repeats, or a function from a `Request` to a step. A step is text, a dict
(sent as JSON text), or one of the classes below.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20  # reported for every reply


class Call(NamedTuple):
    """Call a tool by the name that the request offers."""

    name: str
    arguments: dict
    namespace: str | None = None


class Shell(NamedTuple):
    """Run a command with the client's shell tool."""

    command: str


class Mcp(NamedTuple):
    """Call an MCP server's tool, however the client spells its name."""

    tool: str
    arguments: dict
    server: str = "kb"


class Cut(NamedTuple):
    """Text that ran into the model's output limit."""

    text: str


class Status(NamedTuple):
    """Any HTTP response."""

    code: int
    headers: dict | None = None
    body: str = '{"error": {"message": "scripted failure"}}'


class Hang(NamedTuple):
    """No answer until the server closes. With `drip`, a body that never ends."""

    drip: bool = False


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _text_of(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


class Request(NamedTuple):
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def text(self):
        """Everything that the model was told, tool results included."""
        told = [self.body.get("system"), self.body.get("instructions"), self.messages]
        return "\n".join(_strings(told))

    @property
    def tools(self):
        """The names of the tools on offer; one in a namespace is `namespace.name`."""
        names = []
        for tool in self.body.get("tools") or []:
            name = tool.get("function", tool).get("name") or tool["type"]
            names += [f"{name}.{inner['name']}" for inner in tool.get("tools", [])] or [name]
        return names

    @property
    def tool_results(self):
        results = []
        for message in self.messages:
            content = message.get("content")
            if message.get("role") == "tool":
                results.append(_text_of(content))
            elif message.get("type") == "function_call_output":
                results.append(_text_of(message["output"]))
            elif isinstance(content, list):
                results += [_text_of(b["content"]) for b in content if b["type"] == "tool_result"]
        return results


def _resolved(step, request):
    """The step as text, `Cut` or `Call`."""
    is_codex = request.path.endswith("/responses")
    if isinstance(step, Shell):
        if is_codex:
            return Call("exec_command", {"cmd": step.command})
        return Call("bash", {"command": step.command, "description": "Run a command"})
    if isinstance(step, Mcp):
        if is_codex:
            return Call(step.tool, step.arguments, f"mcp__{step.server}")
        spellings = (f"mcp__{step.server}__{step.tool}", f"{step.server}_{step.tool}")
        return Call(next((n for n in spellings if n in request.tools), step.tool), step.arguments)
    return json.dumps(step) if isinstance(step, dict) else step


def _chat(step, request, name):
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": name, "type": "function", "function": function}
        message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
    elif isinstance(step, Cut):
        message, reason = {"content": step.text}, "length"
    else:
        message, reason = {"content": step}, "stop"
    message["role"] = "assistant"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    if not request.body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return {"id": name, "choices": [choice], "usage": usage}
    last = {"index": 0, "delta": {}, "finish_reason": reason}
    return [
        {"id": name, "choices": [{"index": 0, "delta": message}]},
        {"id": name, "choices": [last], "usage": usage},
        "[DONE]",
    ]


def _responses(step, request, name):
    if isinstance(step, Call):
        item = {"type": "function_call", "call_id": name, "name": step.name}
        item["arguments"] = json.dumps(step.arguments)
        if step.namespace:
            item["namespace"] = step.namespace
    else:
        content = [{"type": "output_text", "text": step.text if isinstance(step, Cut) else step}]
        item = {"type": "message", "role": "assistant", "id": name, "content": content}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    if not request.body.get("stream"):
        return {"id": name, "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def _messages(step, request, name):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": name, "name": step.name, "input": step.arguments}
        reason = "tool_use"
    elif isinstance(step, Cut):
        block, reason = {"type": "text", "text": step.text}, "max_tokens"
    else:
        block, reason = {"type": "text", "text": step}, "end_turn"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"id": name, "type": "message", "role": "assistant", "usage": usage}
    return message | {"content": [block], "stop_reason": reason}


_PROTOCOLS = {"/v1/chat/completions": _chat, "/v1/responses": _responses, "/v1/messages": _messages}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        path = self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if path not in _PROTOCOLS:
            return self._send(404, "application/json", '{"error": {"message": "no such route"}}')
        request = Request(path, {k.lower(): v for k, v in self.headers.items()}, body)
        step, number = self.server.model.step_for(request)
        if isinstance(step, Hang):
            return self._hang(step)
        if isinstance(step, Status):
            return self._send(step.code, "application/json", step.body, step.headers)
        reply = _PROTOCOLS[path](_resolved(step, request), request, f"reply_{number}")
        if isinstance(reply, dict):
            return self._send(200, "application/json", json.dumps(reply))
        lines = (event if isinstance(event, str) else json.dumps(event) for event in reply)
        return self._send(200, "text/event-stream", "".join(f"data: {x}\n\n" for x in lines))

    def _hang(self, step):
        if step.drip:
            self.send_response(200)
            self.end_headers()
        while not self.server.model.closing.wait(0.05):
            if step.drip:
                self.wfile.write(b" ")

    def _send(self, code, content_type, text, headers=None):
        data = text.encode()
        self.send_response(code)
        usual = {"Content-Type": content_type, "Content-Length": len(data)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            pass  # the client gave up
        except Exception as error:
            self.server.model.errors.append(error)


class ScriptedModel:
    def __init__(self, script=("ok",)):
        self.closing = threading.Event()
        self.errors = []
        self._lock = threading.Lock()
        self.play(script)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, script):
        """Start again with another script and an empty log."""
        with self._lock:
            self._script = script
            self.requests = []

    def step_for(self, request):
        with self._lock:
            self.requests.append(request)
            number, script = len(self.requests), self._script
        step = script(request) if callable(script) else script[min(number, len(script)) - 1]
        return step, number

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self.errors:  # a script's failed assertion belongs to the test
            raise self.errors[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
