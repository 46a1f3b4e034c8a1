"""Runs a test in a fresh interpreter, so that a hang or a crash fails that test alone."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

# At the deadline SIGUSR1 prints the stacks, to show where a hang is.
SCRIPT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.path.insert(0, {tests!r})
import faulthandler
faulthandler.enable()
faulthandler.register(signal.SIGUSR1)
from pathlib import PosixPath
from {module} import {name} as test
kept_until_exit = test.__wrapped__(**{arguments!r})
"""

slow = pytest.mark.skipif(os.environ.get("GBLUR_SLOW") != "1", reason="set GBLUR_SLOW=1 to run")
needs_adapter = pytest.mark.usefixtures("gpu")


def isolated(test=None, *, timeout=120, silent=True):
    """The interpreter must exit with status 0 and, if `silent`, write nothing to stderr.

    Arguments travel as their repr. What the test returns stays alive until the interpreter exits.
    """
    if test is None:
        return functools.partial(isolated, timeout=timeout, silent=silent)

    @functools.wraps(test)
    def run(**arguments):
        __tracebackhide__ = True
        if sys.platform != "linux":
            pytest.skip("needs Linux's signals, limits and /proc")
        tests, names = str(Path(__file__).parents[1]), (test.__module__, test.__name__)
        script = SCRIPT.format(tests=tests, module=names[0], name=names[1], arguments=arguments)
        status, output, errors = _run(script, timeout)
        print(output, end="")
        if status != 0 or (silent and errors):
            ending = f"no exit in {timeout} s" if status is None else f"exit status {status}"
            pytest.fail(f"{ending}\n{errors}", pytrace=False)

    return run


def _run(script, timeout):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONOPTIMIZE"}
    # OpenBLAS would add threads and memory of its own.
    env["OPENBLAS_NUM_THREADS"] = "1"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as process:
        try:
            streams = process.communicate(timeout=timeout)
            return process.returncode, *streams
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGUSR1)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            _kill_group(process)
            return None, *process.communicate()
        finally:
            _kill_group(process)


def _kill_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
