#!/usr/bin/env python3
"""Times blame's search for a first difference, in a program with 1 GB and 1,000 steps.

Usage: first_difference.py BUILD [STEP...], where each STEP is one at which the sums begin to round.
"""
import functools
import itertools
import json
import operator
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable

BUILD = Path(sys.argv[1]).resolve()
PROGRAM = str(BUILD / "bench" / "late-difference")
SLABS, SLAB, TEAM = 256, 1 << 19, 8
BLAME = [str(BUILD / "bin/riffle"), "blame", "--json", "--config", "schedule", "--runs", "1", "--", PROGRAM]


def run(command: list[str]) -> tuple[bytes, float]:
    """What it printed, and its processor time."""
    with tempfile.TemporaryDirectory() as folder:
        before = os.times()
        done = subprocess.run(command, cwd=folder, env={**os.environ, "OMP_WAIT_POLICY": "passive"},
                              stdin=subprocess.DEVNULL, capture_output=True)
        after = os.times()
    return done.stdout, after.children_user + after.children_system - before.children_user - before.children_system


def can_differ(step: int, first_inexact: int) -> bool:
    """Whether the shares of the baseline's threads give more than one sum, in all their orders."""
    rise, earlier_visits = 1 / (7 + step - first_inexact), (step - 1) // SLABS
    terms = [earlier_visits * (i % 1009 - 504) + rise * (i % 1009 - 504) for i in range(SLAB)]
    shares = [add_in_order(terms[start:start + SLAB // TEAM]) for start in range(0, SLAB, SLAB // TEAM)]
    return len({add_in_order(order) for order in itertools.permutations(shares)}) > 1


def add_in_order(terms: Iterable[float]) -> float:
    return functools.reduce(operator.add, terms)


def blame(first_inexact: int, steps: int) -> tuple[int, float]:
    """The visit that it names, and its processor time."""
    printed, seconds = run([*BLAME, str(first_inexact), str(steps)])
    first = json.loads(printed)["culprits"][0]["first_difference"]
    assert first["variable"] == "sum" and can_differ(first["visit"], first_inexact), first
    return first["visit"], seconds


def main() -> None:
    plain = statistics.median(run([PROGRAM, "600", "1000"])[1] for _ in range(3))
    # A difference in the first step is found by runs that end there. They cost less than all of blame on 8 steps.
    without = blame(1, 1000)[1] - blame(1, 8)[1]
    print(f"a plain run: {plain:.2f} s; blame without the first difference: at least {without:.1f} s", flush=True)
    for step in map(int, sys.argv[2:] or ("600", "990")):
        named, seconds = blame(step, 1000)
        earliest = next(each for each in itertools.count(step) if can_differ(each, step))
        print(f"rounding from step {step}: the first that any order changes is {earliest}, and blame names {named}; "
              f"{seconds:.1f} s, of which the search is at most {(seconds - without) / plain:.1f} plain runs", flush=True)


main()
