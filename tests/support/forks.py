"""Forks the parser's sandbox from a process that has done its imports, which are most of a short test's time.

Each sandbox is still a new process that runs the same program. The commands that tests start as processes, and
the rehearsal's functions, start theirs in the ordinary way.
"""

import gc
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

_PRELOADED = (
    "scrapeline.sandbox.child",
    "scrapeline.extract.page",
    "scrapeline.extract.tables",
    "scrapeline.extract.values.numbers.prices",
    "price_parser",
    "babel.numbers",
)
_NUMBER = struct.Struct("i")


class ForkServer:
    """Stands in for the `subprocess` module. It refuses to start a process in a way that it cannot imitate."""

    PIPE, TimeoutExpired = subprocess.PIPE, subprocess.TimeoutExpired

    def __init__(self):
        self._orders, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=theirs,
                env=os.environ | {"PYTHONHASHSEED": "0"},
                start_new_session=True,
            )

    def close(self):
        self._orders.close()
        self._process.wait()

    def Popen(self, command, *, env, bufsize, **options):
        assert (command[:-1], env["PYTHONHASHSEED"]) == ([sys.executable, "-P", "-c"], "0")
        if options["pass_fds"]:  # `try`, when pytest leaves it the terminal.
            return subprocess.Popen(command, env=env, bufsize=bufsize, **options)
        assert options == {"stdin": self.PIPE, "stdout": self.PIPE, "start_new_session": True, "pass_fds": ()}
        (its_input, stdin), (stdout, its_output), (reports, its_reports) = os.pipe(), os.pipe(), os.pipe()
        order = json.dumps([command[-1], env, str(Path.cwd())]).encode()
        socket.send_fds(self._orders, [order], [its_input, its_output, 2, its_reports])
        for end in (its_input, its_output, its_reports):
            os.close(end)
        return _Forked(os.fdopen(stdin, "wb", bufsize), os.fdopen(stdout, "rb", bufsize), reports)


class _Forked:
    """As much of a `Popen` as a sandbox uses. `reports` gives its id, and later its exit status."""

    def __init__(self, stdin, stdout, reports):
        self.stdin, self.stdout, self.returncode = stdin, stdout, None
        self._reports = os.fdopen(reports, "rb", 0)
        self.pid = self._next_report()

    def _next_report(self):
        return _NUMBER.unpack(self._reports.read(_NUMBER.size))[0]

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._reports], [], [], timeout)[0]:
            with self._reports:
                self.returncode = self._next_report()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired("the sandbox", timeout)
        return self.returncode


def _forked_for_an_order():
    """Returns only in a new process, with the program that it is to run."""
    orders = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        order, files, *_ = socket.recv_fds(orders, 1_000_000, 4)
        if not order:
            sys.exit()
        if os.fork() == 0:
            break
        for file in files:
            os.close(file)
    orders.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *streams, reports = files
    if pid := os.fork():
        _report_on(pid, streams, reports)
    os.setsid()
    os.write(reports, _NUMBER.pack(os.getpid()))
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for file in files:
        os.close(file)
    program, variables, folder = json.loads(order)
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    time.tzset()
    sys.path[:] = variables["PYTHONPATH"].split(os.pathsep)
    return program


def _report_on(pid, streams, reports):
    """Only a parent learns how a process ended, so each has one that does nothing else."""
    try:
        for stream in streams:
            os.close(stream)
        os.write(reports, _NUMBER.pack(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))
    finally:
        os._exit(0)


if __name__ == "__main__":
    gc.disable()
    for module in _PRELOADED:
        import_module(module)
    gc.freeze()
    gc.enable()
    exec(_forked_for_an_order(), {"__name__": "__main__"})
