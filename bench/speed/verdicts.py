#!/usr/bin/env python3
"""What a verdict and a culprit cost with no options, in plain runs of half a second of processor time.

Usage: verdicts.py BUILD
"""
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
GOALS = {"reproducible": 75, "drifts": 25, "blame": 40}


def processor_time() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run(command: list[str], stop_at: bytes | None = None) -> tuple[bytes, float, int]:
    """What it printed, its processor time, and how often the program said that it had started. It is interrupted
    once a line of its standard error has `stop_at`."""
    # A runtime that spins would make the plain run dearer, and the sweep look cheaper.
    settings = {"OMP_WAIT_POLICY": "passive", "STARTS_TO": str(os.getpid())}
    with tempfile.TemporaryDirectory() as folder:
        before = processor_time()
        with subprocess.Popen(command, cwd=folder, env={**os.environ, **settings}, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            if stop_at and any(stop_at in line for line in process.stderr or ()):
                process.send_signal(signal.SIGINT)
            printed, _ = process.communicate()
        seconds = processor_time() - before
    starts = 0
    while signal.sigtimedwait([signal.SIGRTMIN], 0):
        starts += 1
    return printed, seconds, starts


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


def measure_blame(steps: int, words: str) -> bool:
    command = [PROGRAM, str(steps), *words.split()]
    blame = [str(BUILD / "bin/riffle"), "blame", "--json", "--", *command]
    usual = statistics.median(run(command)[1] for _ in range(PLAIN_RUNS))
    row = f"| {words} | {usual:.2f} s |"
    costs: list[float] = []
    for stop_at in (b"riffle: found", b"the cause is", None):
        printed, seconds, starts = run(blame, stop_at)
        summary = json.loads(printed)
        (culprit,) = summary["culprits"]
        assert culprit["function"] == "main" and summary["confirmed"] == (not stop_at), summary
        assert culprit["cause"] == "rounding" or not costs, culprit
        assert stop_at or summary["total_runs"] == starts, (summary["total_runs"], starts)
        costs.append(seconds / usual)
        row += f" {starts} | {costs[-1]:.1f} |"
    print(f"{row} {GOALS['blame']} |", flush=True)
    return costs[0] <= GOALS["blame"]


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
    steps = round(TRIAL_STEPS * SECONDS / run([PROGRAM, str(TRIAL_STEPS)])[1])
    print("| Program | A plain run | Verdict | Confidence | Starts | Cost in plain runs | Goal |\n" + "|---" * 7 + "|")
    met = [measure(steps, words) for words in ("", "timed", "drifts", "drifts timed")]
    print("\n| Program | A plain run | Starts until it is named | Cost | Until it has its cause | Cost | "
          "Until it is confirmed | Cost | Goal for naming it |\n" + "|---" * 9 + "|")
    met += [measure_blame(steps, words) for words in ("drifts", "drifts timed many")]
    if not all(met):
        print("A goal was missed.")


if __name__ == "__main__":
    main()
