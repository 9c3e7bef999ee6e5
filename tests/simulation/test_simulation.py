"""A fixed set of schedules. Each runs in a process of its own, since it replaces threads and the network."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.faults import KINDS

# The search begins at a seed that is known to catch the bug. After a change to the stages it may go on further.
CAUGHT_BY = {
    "no-lease-check": (0, [], "a stale write has undone"),
    "acknowledge-first": (0, [], "left with no message"),
    "submission-in-the-dataset": (0, ["--fault", "submit"], "published as|in the dataset|has the records"),
    "no-turns": (0, ["--fault", "flood"], "was starved"),
    "no-backoff": (0, ["--fault", "lasting refusal"], "without a backoff"),
    "one-pass": (1866, ["--fault", "slow scan", "--fault", "drifted counters"], "closed early"),
}


def simulate(*words, status=0):
    command = [sys.executable, "-m", "tests.simulation", *map(str, words)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_the_promises_hold_under_every_kind_of_fault():
    injected = simulate(0, 100)
    assert [kind for kind in KINDS if kind not in injected] == []


def test_the_promises_hold_over_the_aws_adapters():
    assert "1 of 1 schedules held" in simulate(5, "--aws")


def test_a_seed_replays_exactly_whatever_ran_before_it():
    alone = simulate(6, "--log").splitlines()
    writes = [line for line in alone if re.match(r" *\d+\.\d+ ", line)]
    assert any("FAULT" in line for line in writes)
    assert "\n".join(writes) in simulate(4, 3, "--log")


@pytest.mark.parametrize("mutant", CAUGHT_BY)
def test_a_planted_bug_is_caught(mutant):
    seed, faults, symptom = CAUGHT_BY[mutant]
    assert re.search(symptom, simulate(seed, 2000, "--mutant", mutant, *faults, status=1))
