#!/usr/bin/env python3
"""Times twins beside the plain build, the macros beside their peers, and trials beside processes. Usage: cuda.py BUILD"""
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from tokens import schedule_token

BUILD = sys.argv[1]
PLAIN, BUILT = f"{BUILD}/bench/kernels-plain", f"{BUILD}/bench/kernels"


def times(command: list[str], parts: str = "") -> dict[str, float]:
    done = subprocess.run(command, check=True, capture_output=True, text=True, timeout=120,
                          env={**os.environ, "RIFFLE_REAL_CLOCK": "1", "RIFFLE_AMPLIFY": parts})
    return {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}


def amplified(parts: str) -> dict[str, float]:
    return times([f"{BUILD}/bin/riffle", "replay", schedule_token(1), "--", BUILT], parts)


def print_row(title: str, cells: list[str]) -> None:
    print(f"{title:34}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def time_twins() -> None:
    plain, permuted = times([PLAIN]), amplified("blocks,warps")
    long_ones = [name for name in plain if name != "short"]
    print_row("", [*plain, "geo. mean"])
    print_row("plain build, microseconds", [f"{value:.0f}" for value in plain.values()])
    for title, found in (("built by riffle cc, run alone", times([BUILT])), ("twin, nothing permuted", amplified("")),
                         ("blocks and warps", permuted), ("blocks, warps and lanes", amplified("blocks,warps,lanes")),
                         ("plain, from a uniform table", times([PLAIN, "shuffled"]))):
        mean = statistics.geometric_mean(found[name] / plain[name] for name in long_ones)
        print_row(title, [f"{found[name] / plain[name]:.2f}" for name in plain] + [f"{mean:.2f}"])
    delayed = amplified("blocks,warps,delays")
    print_row("delays add, microseconds", [f"{delayed[name] - permuted[name]:.0f}" for name in plain])


def seconds_of(*arguments: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [f"{BUILD}/bin/riffle", *arguments, "--", f"{BUILD}/bench/histogram-cuda"], capture_output=True, timeout=120
    )
    return time.perf_counter() - began


def time_trials(trials: int = 2000, processes: int = 5) -> None:
    with tempfile.TemporaryDirectory() as folder:
        each_trial = seconds_of("run", "--config", "schedule", "--runs", str(trials), "--dir", folder) / trials
    each_process = statistics.mean(seconds_of("replay", schedule_token(seed)) for seed in range(processes))
    print(
        f"A run of the histogram: {1e3 * each_process:.0f} ms as a process, {1e3 * each_trial:.2f} ms in a sweep "
        f"of {trials} trials ({each_process / each_trial:.0f} times faster)"
    )


if shutil.which("nvidia-smi"):
    time_twins()
    subprocess.run([f"{BUILD}/bin/riffle", "replay", schedule_token(1, configuration="loop"), "--", f"{BUILD}/bench/marks"],
                   env={**os.environ, "RIFFLE_REAL_CLOCK": "1"}, check=True, timeout=300)
    subprocess.run([f"{BUILD}/bench/loop-limits"], check=True, timeout=300)
    time_trials()
else:
    print("There is no GPU, so no kernel was timed.")
