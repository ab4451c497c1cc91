"""Runs `git kb` commands in forks of one process that has already imported gitkb.

Starting Python and importing is most of a command's cost, and the suite runs thousands. Each
command has its own folder, environment and streams. A fresh fork still takes three times as long
as a used one, so a fork takes one command after another, until one leaves something behind.
Journeys and the tests of the command line and the docs start the installed command;
`pytest --installed` makes all tests do so.
"""

import contextlib
import gc
import importlib
import marshal
import os
import pkgutil
import random
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

_LIBRARIES = (
    *("bracex", "concurrent.futures", "difflib", "encodings.utf_8_sig", "getpass", "hashlib"),
    *("markdown_it", "pathspec", "re2", "tomlkit", "yaml"),
)
_TOO_HEAVY = ("gitkb.web", "gitkb.mcp", "gitkb.context.semantic")
# Python reads these once, as it starts.
START_UP_VARIABLES = ("PYTHON", "LANG", "LC_")
# Holds the launcher's address in the environment of a git command whose hooks may be forked.
ADDRESS_VARIABLE = "TESTS_LAUNCHER"
_HOOK_PYTHON = """\
#!/bin/sh
[ -n "${variable}" ] && [ "$2 $3" = "-m gitkb" ] || exec {python} "$@"
shift 3
exec {python} -I -S {client} "${variable}" "$@"
"""


class Launcher:
    def __init__(self, folder):
        self._sockets = tempfile.TemporaryDirectory(prefix="gitkb-launcher-")  # a short path
        self.address = os.path.join(self._sockets.name, "socket")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self.address)
            listener.listen(64)
            self._server = subprocess.Popen(
                [sys.executable, "-P", __file__], stdin=listener, env={"LANG": "C.UTF-8"}
            )
        self._hook_python = folder / "python"
        self._hook_python.write_text(
            _HOOK_PYTHON.format(
                variable=ADDRESS_VARIABLE,
                python=shlex.quote(sys.executable),
                client=shlex.quote(str(Path(__file__).with_name("forked_hook.py"))),
            )
        )
        self._hook_python.chmod(0o755)

    def close(self):
        self._server.kill()
        self._server.wait()
        self._sockets.cleanup()

    def take_over_hooks(self, root):
        """Have the git hooks of a folder's clones ask us for a fork, and not start Python."""
        real, ours = (shlex.quote(str(path)) for path in (sys.executable, self._hook_python))
        for runner in root.glob("*/.git/kb/hooks/*"):
            if f"python={real}\n" in (text := runner.read_text()):
                runner.write_text(text.replace(f"python={real}\n", f"python={ours}\n"))

    def run(self, arguments, *, cwd, env, input, timeout):
        with contextlib.ExitStack() as stack:
            streams = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in range(3)]
            streams[0].write(input)
            streams[0].seek(0)
            link = stack.enter_context(socket.socket(socket.AF_UNIX))
            link.connect(self.address)
            link.settimeout(timeout)
            socket.send_fds(link, [b"."], [stream.fileno() for stream in streams])
            link.sendall(marshal.dumps((arguments, os.fspath(cwd), env, None)))
            code = link.recv(16)
            for stream in streams:
                stream.seek(0)
            printed = (stream.read() for stream in streams[1:])
            return subprocess.CompletedProcess(arguments, int(code or -signal.SIGKILL), *printed)


def _run_command(arguments, cwd, env, parent):
    import posix

    from gitkb.__main__ import _run
    from gitkb.git import head_start

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    random.seed()
    tempfile.tempdir = None
    sys.stdin = open(0, closefd=False, encoding="utf-8", errors="surrogateescape")  # noqa: SIM115
    sys.argv = ["git-kb", *arguments]
    # A git hook looks among its ancestors for the command that started it.
    os.getppid = (lambda: parent) if parent else posix.getppid
    code = _run(arguments)
    head_start.discard()
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    return code


def _leftovers():
    """List what a command could leave in its process, to be met by the next one."""
    handlers = map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM))
    return [threading.active_count(), sorted(os.listdir("/dev/fd")), *handlers]


def _answer(link):
    """Run the command that a link asks for, on its streams, and return the exit code."""
    for number, descriptor in enumerate(socket.recv_fds(link, 1, 3)[1]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with link.makefile("rb") as request:
        code = _run_command(*marshal.load(request))
    with open(os.devnull, "r+b") as nothing:  # git reads a hook's streams to their end
        for number in range(3):
            os.dup2(nothing.fileno(), number)
    return code


def _take_commands(queue):
    """Answer the links that the server passes on, and tell it each time that we are free again."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    is_clean = True
    while is_clean and (descriptors := socket.recv_fds(queue, 1, 1)[1]):
        with socket.socket(fileno=descriptors[0]) as link:
            link.set_inheritable(False)
            before = _leftovers()
            code = _answer(link)
            if is_clean := _leftovers() == before:
                queue.sendall(b".")
            link.sendall(b"%d" % code)


def _fork(queue, *unused):
    if os.fork() == 0:
        try:
            for each in unused:
                each.close()
            _take_commands(queue)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(0)


def _serve():
    import gitkb

    found = pkgutil.walk_packages(gitkb.__path__, "gitkb.")
    for name in (*_LIBRARIES, *(each.name for each in found)):
        if not name.startswith(_TOO_HEAVY):
            importlib.import_module(name)
    sys.modules["gitkb.lenses.policies"].in_worktree(None)  # parses the shipped lenses, once
    # This would end a fork some seconds after its hook, in the middle of another command.
    sys.modules["gitkb.hooks.agent"]._give_up_in_time = lambda harness: None
    gc.freeze()
    gc.set_threshold(200_000, 20, 100)  # as the installed command does
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=os.dup(0))
    ours, theirs = socket.socketpair()
    while True:
        select.select([listener], [], [])
        try:
            ours.recv(1, socket.MSG_DONTWAIT)  # each free fork has sent one byte
        except BlockingIOError:
            _fork(theirs, listener, ours)
        with listener.accept()[0] as link:
            socket.send_fds(ours, [b"."], [link.fileno()])


if __name__ == "__main__":
    _serve()
