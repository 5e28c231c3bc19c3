#!/usr/bin/env python3
"""Times blame's search for a first difference, in a program with 1 GB and 1,000 steps.

Usage: first_difference.py BUILD [STEP...], where each STEP is one at which the sums begin to round.
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
PROGRAM = str(BUILD / "bench" / "late-difference")
BLAME = [str(BUILD / "bin/riffle"), "blame", "--json", "--config", "schedule", "--runs", "1", "--", PROGRAM]


def run(command: list[str]) -> tuple[bytes, float]:
    """What it printed, and its processor time."""
    with tempfile.TemporaryDirectory() as folder:
        before = os.times()
        done = subprocess.run(command, cwd=folder, env={**os.environ, "OMP_WAIT_POLICY": "passive"},
                              stdin=subprocess.DEVNULL, capture_output=True)
        after = os.times()
    return done.stdout, after.children_user + after.children_system - before.children_user - before.children_system


def blame(first_inexact: int, steps: int) -> float:
    """Its processor time, once its answer has been checked."""
    printed, seconds = run([*BLAME, str(first_inexact), str(steps)])
    first = json.loads(printed)["culprits"][0]["first_difference"]
    assert (first["variable"], first["visit"]) == ("sum", first_inexact), first
    return seconds


def main() -> None:
    _, plain = run([PROGRAM, "600", "1000"])
    # A difference in the first step is found by runs that end there. They cost less than all of blame on 8 steps.
    without = blame(1, 1000) - blame(1, 8)
    print(f"a plain run: {plain:.1f} s; blame without the first difference: at least {without:.1f} s", flush=True)
    for step in map(int, sys.argv[2:] or ("600",)):
        seconds = blame(step, 1000)
        print(f"visit {step}: {seconds:.1f} s, of which the search is at most {(seconds - without) / plain:.1f} plain runs",
              flush=True)


main()
