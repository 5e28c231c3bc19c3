#!/usr/bin/env python3
"""What a verdict costs with no options, in plain runs of half a second of processor time. Usage: verdicts.py BUILD"""
import json
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
PROGRAM = str(BUILD / "bench" / "relaxation")
SECONDS, PLAIN_RUNS, TRIAL_STEPS = 0.5, 5, 20
GOALS = {"reproducible": 75, "drifts": 25}


def processor_time() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run(command: list[str]) -> tuple[bytes, float, int]:
    """What it printed, its processor time, and how often the program said that it had started."""
    # A runtime that spins would make the plain run dearer, and the sweep look cheaper.
    settings = {"OMP_WAIT_POLICY": "passive", "STARTS_TO": str(os.getpid())}
    with tempfile.TemporaryDirectory() as folder:
        before = processor_time()
        done = subprocess.run(command, cwd=folder, env={**os.environ, **settings}, stdin=subprocess.DEVNULL,
                              capture_output=True)
        seconds = processor_time() - before
    starts = 0
    while signal.sigtimedwait([signal.SIGRTMIN], 0):
        starts += 1
    return done.stdout, seconds, starts


def measure(steps: int, words: str) -> bool:
    command = [PROGRAM, str(steps), *words.split()]
    plain = [run(command)[1] for _ in range(PLAIN_RUNS)]
    printed, seconds, starts = run([str(BUILD / "bin/riffle"), "run", "--json", "--", *command])
    plain += [run(command)[1] for _ in range(PLAIN_RUNS)]
    summary, usual = json.loads(printed), statistics.median(plain)
    verdict, cost = summary["verdict"], seconds / usual
    assert verdict == ("drifts" if "drifts" in words else "reproducible"), summary
    assert summary["total_runs"] == starts, (summary["total_runs"], starts)
    print(f"| {words or 'steady'} | {usual:.2f} s | `{verdict}` | {summary['confidence']:.3f} | {starts} | "
          f"{cost:.1f} | {GOALS[verdict]} |", flush=True)
    return cost <= GOALS[verdict]


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
    steps = round(TRIAL_STEPS * SECONDS / run([PROGRAM, str(TRIAL_STEPS)])[1])
    print("| Program | A plain run | Verdict | Confidence | Starts | Cost in plain runs | Goal |\n" + "|---" * 7 + "|")
    if not all([measure(steps, words) for words in ("", "timed", "drifts", "drifts timed")]):
        print("A goal was missed.")


main()
