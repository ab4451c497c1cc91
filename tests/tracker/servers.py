"""Servers on loopback: GitHub's issues as its REST documentation describes them, and a relay."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

from gitkb.text.times import stamp

HANG_UP = (0, None, {})


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    at: float


class Server:
    """`intercept(request, serve)` may answer for the server, with (status, body, headers)."""

    def __init__(self):
        self.requests = []
        self.intercept = lambda request, serve: serve()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def handle_request(self):
                url, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
                body = json.loads(self.rfile.read(size) or "null")
                headers = {name.lower(): value for name, value in self.headers.items()}
                query = dict(parse_qsl(url.query))
                request = Request(self.command, url.path, query, headers, body, time.time())
                owner.requests.append(request)
                status, data, more = owner.intercept(request, lambda: owner.serve(request))
                if status:
                    content = data if isinstance(data, bytes) else json.dumps(data).encode()
                    self.send_response(status)
                    for name, value in {"Content-Length": len(content), **more}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_PATCH = do_PUT = handle_request

            def log_message(self, *args):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def serve(self, request):
        return 404, {"message": "Not Found"}, {}

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def once(self, method, ending, answer):
        """Give the next such request to `answer(serve)`."""

        def intercept(request, serve):
            if request.method != method or not request.path.endswith(ending):
                return serve()
            self.intercept = lambda request, serve: serve()
            return answer(serve)

        self.intercept = intercept

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]


class Relay(Server):
    """Passes requests to a real server, so that a test can act between a write and its answer."""

    def __init__(self, target):
        super().__init__()
        self._client = httpx.Client(base_url=target, trust_env=False, timeout=60)

    def serve(self, request):
        answer = self._client.request(
            request.method,
            request.path,
            params=request.query,
            json=request.body,
            headers={"Authorization": request.headers["authorization"]},
        )
        kept = {k: v for k, v in answer.headers.items() if k in ("link", "x-total-count")}
        return answer.status_code, answer.content, kept

    def close(self):
        super().close()
        self._client.close()


class GitHub(Server):
    """One repository, laid out as GitHub Enterprise Server is: the API is below /api/v3."""

    def __init__(self, token):
        super().__init__()
        self.token, self.name = token, "team/app"
        self.url = f"{self.origin}/{self.name}"
        self.issues, self.comments, self.labels, self.removed = {}, {}, [], set()
        self.may_push, self.page_size = True, 100

    def open(self, title, body=None, **more):
        number = len(self.issues) + 1
        self.issues[number] = {
            "id": 9000 + number,
            "number": number,
            "title": title,
            "body": body,
            "state": "open",
            "state_reason": None,
            "labels": [],
            "assignees": [],
            "comments": 0,
            "user": {"login": "reporter"},
            "html_url": f"{self.url}/issues/{number}",
            "created_at": stamp(time.time()),
        }
        return self.edit(number, **more)

    def edit(self, number, **fields):
        self.issues[number].update({"updated_at": stamp(time.time()), **fields})
        return self.issues[number]

    def comment(self, number, body, **more):
        key, now = 5_000_000_000 + len(self.comments), stamp(time.time())
        self.comments[key] = {
            "id": key,
            "body": body,
            "user": {"login": "reporter"},
            "issue_url": f"{self.origin}/api/v3/repos/{self.name}/issues/{number}",
            "html_url": f"{self.url}/issues/{number}#issuecomment-{key}",
            "created_at": now,
            "updated_at": now,
            **more,
        }
        self.edit(number, comments=self.issues[number]["comments"] + 1)
        return self.comments[key]

    def serve(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return 401, {"message": "Bad credentials"}, {}
        found = re.fullmatch(r"/api/v3/(repos/[^/]+/[^/]+|repositories/7)(.*)", request.path)
        if found and found[1] == "repos/team/app" != f"repos/{self.name}":
            moved = f"{self.origin}/api/v3/repositories/7{found[2]}?{urlencode(request.query)}"
            return 301 if request.method == "GET" else 307, {}, {"Location": moved}
        if not found or found[1] not in (f"repos/{self.name}", "repositories/7"):
            return super().serve(request)
        parts = [int(part) if part.isdigit() else part for part in found[2].split("/")[1:]]
        body, page = request.body, lambda items: self._page(request, found[2], items)
        match [request.method, *parts]:
            case ["GET"]:
                about = {"id": 7, "created_at": "2020-01-01T00:00:00Z", "has_issues": True}
                return 200, {**about, "html_url": f"{self.origin}/{self.name}"}, {}
            case ["GET", "assignees"]:
                return page([{"id": 1, "login": "Builder"}, {"id": 2, "login": "reporter"}])
            case ["GET", "labels"]:
                return page([{"id": at, "name": name} for at, name in enumerate(self.labels)])
            case ["POST", "labels"]:
                self.labels.append(body["name"])
                return 201, {"id": len(self.labels), **body}, {}
            case ["GET", "issues"]:
                state = request.query.get("state", "open")
                present = [x for n, x in self.issues.items() if n not in self.removed]
                listed = [issue for issue in present if state in ("all", issue["state"])]
                return page(listed if request.query.get("direction") == "asc" else listed[::-1])
            case ["POST", "issues"]:
                return self._invalid(body) or (201, self.open(body["title"], body["body"]), {})
            case ["GET", "issues", "comments"]:
                return page(list(self.comments.values()))
            case [method, "issues", "comments", key] if key in self.comments:
                if method == "PATCH":
                    self.comments[key].update(body, updated_at=stamp(time.time()))
                return 200, self.comments[key], {}
            case [_, "issues", number, *_] if number in self.removed:
                return 410, {"message": "This issue was deleted"}, {}
            case ["GET", "issues", number] if number in self.issues:
                return 200, self.issues[number], {}
            case ["PATCH", "issues", number]:
                return self._invalid(body) or (200, self._patch(number, dict(body)), {})
            case ["GET", "issues", number, "comments"]:
                ending = f"/{number}"
                return page([c for c in self.comments.values() if c["issue_url"].endswith(ending)])
            case ["POST", "issues", number, "comments"]:
                return self._invalid(body) or (201, self.comment(number, body["body"]), {})
        return super().serve(request)

    def _invalid(self, body):
        if len(body.get("body", "")) <= 65536:
            return None
        error = {"resource": "Issue", "field": "body", "code": "custom", "message": "is too long"}
        return 422, {"message": "Validation Failed", "errors": [error]}, {}

    def _patch(self, number, fields):
        for name, key in (("labels", "name"), ("assignees", "login")):
            given = fields.pop(name, None)
            if given is not None and self.may_push:  # without push access: silently dropped
                fields[name] = [{key: each} for each in given]
        return self.edit(number, **fields)

    def _page(self, request, path, items):
        since = request.query.get("since", "")
        items = [item for item in items if item.get("updated_at", "") >= since]
        size = min(int(request.query.get("per_page", 30)), self.page_size)
        start = int(request.query.get("after", "c0")[1:])
        query = urlencode({**request.query, "after": f"c{start + size}"})
        link = f'<{self.origin}/api/v3/repositories/7{path}?{query}>; rel="next"'
        return 200, items[start : start + size], {"Link": link} if items[start + size :] else {}
