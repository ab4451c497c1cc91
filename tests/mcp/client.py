"""The SDK's own client, talking to `git kb mcp` in a clone."""

import contextlib
import os

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


class Client:
    def __init__(self, portal, session):
        self._portal, self._session = portal, session

    def ask(self, method, *args):
        return self._portal.call(getattr(self._session, method), *args)

    def call(self, tool, fails=False, meta=None, **arguments):
        result = self._portal.call(lambda: self._session.call_tool(tool, arguments, meta=meta))
        assert result.isError == fails, result.content[0].text
        return result.content[0].text


@contextlib.contextmanager
def connect(clone, **env):
    @contextlib.asynccontextmanager
    async def opened():
        server = StdioServerParameters(
            command="git", args=["kb", "mcp"], cwd=clone.path, env={**os.environ, **env}
        )
        with open(os.devnull, "w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                await session.initialize()
                yield session

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opened()) as session:
        yield Client(portal, session)
