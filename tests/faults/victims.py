"""Running one command in a process group of its own, where it can be killed or starved of disk.

The process is forked from the harness, whose imports are done, so that every kill lands in work.
"""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time

from gitkb.__main__ import main
from tests.world import Result

_STEPS = {"subprocess.Popen", "open", "os.rename", "os.remove", "os.mkdir", "sqlite3.connect"}
_PR_SET_CHILD_SUBREAPER = 36
_HANGS_AFTER = 300


def adopt_orphans():
    """Then we can wait for the git commands that a killed process leaves running."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)


def _wait_for_orphans():
    if sys.platform != "linux":
        time.sleep(0.5)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def _become(clone, args, streams, steps, file_size):
    os.setsid()
    os.chdir(clone.path)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    if file_size is not None:
        sys.dont_write_bytecode = True  # Python would keep the half of a file that fitted
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])  # writes fail, as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    signal.alarm(_HANGS_AFTER)

    def note_step(event, details):
        if event in _STEPS and not str(details[0]).endswith((".py", ".pyc")):
            os.write(steps, b".")

    sys.addaudithook(note_step)
    sys.argv = ["gitkb", *map(os.fspath, args)]
    main()


def run(clone, args, *, kill_at=None, delay=0, file_size=None):
    """Returns the result and how many steps it took. A step opens a file or starts a program."""
    sys.stdout.flush()
    with tempfile.TemporaryFile() as out:
        (errors, errors_in), (steps, steps_in) = os.pipe(), os.pipe()
        if (child := os.fork()) == 0:
            try:
                _become(clone, args, (out.fileno(), errors_in), steps_in, file_size)
            finally:
                os._exit(70)
        os.close(errors_in)
        os.close(steps_in)
        taken = 0
        with open(steps, "rb", buffering=0) as progress, open(errors, "rb") as complaints:
            while progress.read(1):
                if (taken := taken + 1) == kill_at:
                    time.sleep(delay)
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(child, signal.SIGKILL)
            said = complaints.read()
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        _wait_for_orphans()
        out.seek(0)
        return Result(subprocess.CompletedProcess(args, code, out.read(), said)), taken
