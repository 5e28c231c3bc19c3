#!/usr/bin/env python3
"""Times five kernels built by `riffle cc nvcc` beside their plain build. Usage: cuda.py BUILD"""
import os
import shutil
import statistics
import subprocess
import sys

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


def main() -> None:
    if not shutil.which("nvidia-smi"):
        print("There is no GPU, so no kernel was timed.")
        return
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


main()
