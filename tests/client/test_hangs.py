"""Programs that could wait for ever. Each has a process of its own, so one that does fails alone."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from textwrap import dedent

import pytest

pytestmark = pytest.mark.slow

PRELUDE = """
import atexit, gc, os, signal, sys, threading, time, warnings
import scrapeline

warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork among threads.

def refuse(thread):
    raise RuntimeError("can't start new thread")
"""
only_with_that_lock = pytest.mark.skipif(
    not hasattr(threading, "_shutdown_locks_lock"), reason="From Python 3.13, a thread starts without it."
)


@pytest.fixture
def output_of(workspace, nursery):
    workspace.target()

    def run(program):
        with subprocess.Popen(
            [sys.executable, "-c", PRELUDE + dedent(program)],
            cwd=workspace.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                return process.communicate(timeout=60)[0]
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # With any child that it has forked.

    return run


def test_a_forked_child_lets_go_of_its_parents_clients(output_of):
    program = """
        client = scrapeline.connect()
        client._workspace.runner()
        of_thread, is_held = threading.local(), threading.Event()

        def hold():  # The fork itself drops this one.
            of_thread.client = scrapeline.connect()
            is_held.set()
            time.sleep(600)

        threading.Thread(target=hold, daemon=True).start()
        is_held.wait()
        if not os.fork():
            del client
            os._exit(0)
        print(os.wait()[1], client.run("plants").ok)
    """
    assert output_of(program) == "0 True\n"


def test_a_signal_handler_may_close_the_client_whose_call_it_interrupts(output_of):
    program = """
        from scrapeline.client import connection

        connection._TIME_TO_CLOSE = 0.01
        client = scrapeline.connect()
        signal.signal(signal.SIGTERM, lambda *_: client.close())
        database = client._workspace._store._database._connection
        database.set_trace_callback(lambda _: signal.raise_signal(signal.SIGTERM))
        try:
            while True:
                list(client.runs("plants"))
        except scrapeline.ScrapelineError as error:
            print("closed" in str(error))
    """
    assert output_of(program) == "True\n"


def test_a_wait_ends_though_a_signal_handler_outlasts_it(output_of):
    program = """
        from scrapeline.ports import Clock
        from scrapeline.runner.watch import Watch

        signal.signal(signal.SIGALRM, lambda *_: time.sleep(0.3))
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        print(Watch(Clock()).wait(0.2))
    """
    assert output_of(program) == "False\n"


@only_with_that_lock
def test_a_client_may_be_collected_while_another_thread_is_being_started(output_of):
    program = """
        client = scrapeline.connect()
        with threading._shutdown_locks_lock:
            del client
        print("went on")
    """
    assert output_of(program) == "went on\n"


@only_with_that_lock
def test_ctrl_c_may_come_to_a_command_while_a_thread_is_being_started(output_of):
    program = """
        from argparse import Namespace
        from pathlib import Path
        from scrapeline.cli.runs import stoppable_workspace

        with stoppable_workspace(Namespace(project=Path.cwd(), env=None)) as (_, stop):
            with threading._shutdown_locks_lock:
                signal.raise_signal(signal.SIGINT)
            print(stop.wait())
    """
    assert output_of(program) == "True\n"


def test_a_client_that_is_dropped_when_no_thread_can_start_is_closed_at_exit(output_of):
    program = """
        atexit.register(lambda: print(workspace._is_closed))
        client = scrapeline.connect()
        workspace, threading.Thread.start = client._workspace, refuse
        del client
    """
    assert output_of(program) == "True\n"


def test_a_run_goes_on_after_the_system_had_no_thread_for_its_requests(output_of):
    program = """
        client, start = scrapeline.connect(), threading.Thread.start
        threading.Thread.start = lambda thread: (refuse if "(_work)" in thread.name else start)(thread)
        try:
            client.run("plants")
        except RuntimeError as error:
            print(error)
        threading.Thread.start = start
        print(client.run("plants").valid_records)
    """
    assert output_of(program) == "can't start new thread\n3\n"


def test_a_client_closes_wherever_ctrl_c_has_cut_into_handing_over_a_run_or_waiting_for_it(output_of):
    program = """
        client = scrapeline.connect()
        id, runner, tracebacks = client.run("plants").id, client._workspace.runner(), []
        watches = []
        gc.disable()  # Nothing is freed meanwhile, since Ctrl-C in a finalizer is only printed.

        def interrupt(frame, event, _):  # Python looks for signals as a built-in function returns.
            if event == "c_return" and next(calls) == moment:
                raise KeyboardInterrupt

        for moment in range(50):
            calls = iter(range(1000))
            try:
                sys.setprofile(interrupt)
                watches.append(runner.work_on("plants", id, None))
                watches[-1].wait(0.001)
                sys.setprofile(None)
            except KeyboardInterrupt as error:
                tracebacks.append(error)
        client.close()
        print(0 < len(tracebacks) < 50)
    """
    assert output_of(program) == "True\n"
