#!/usr/bin/env python3
"""Counts the false alarms and the misses of `riffle compare`. Usage: comparisons.py BUILD [INPUTS [RUNS]]

Each input is summed in four orders, which make 12 pairs. Each pair is compared as it is, and each order also with a
build in another order that errs by 1,000 times the spread in every quantity."""
import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ORDERS = range(4)
NAMES = [f"{width} {kind}" for width in ("double", "float") for kind in ("falling", "even", "cancelling", "wide")]


def riffle(build: Path, folder: str, *words: object) -> Any:
    done = subprocess.run([str(build / "bin/riffle"), *map(str, words)], cwd=folder, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, env={**os.environ, "OMP_WAIT_POLICY": "passive"})
    if done.returncode > 1:
        sys.exit(done.stderr + done.stdout)
    return json.loads(done.stdout)["quantities"]


def measure(build: Path, data: int, runs: int) -> tuple[list[Any], list[Any]]:
    """The quantities of each pair, and of each planted build."""
    program, planted = build / "bench/ordered-sums", []
    with tempfile.TemporaryDirectory() as folder:
        for order in ORDERS:
            swept = riffle(build, folder, "run", "--json", "--runs", runs, "--seed", 4 * data + order, "--dir", order, "--",
                           program, data, order)
            spreads = {each["name"]: each["max_abs_error"] for each in swept}
            riffle(build, folder, "run", "--json", "--runs", 1, "--dir", "planted", "--", program, data, order + 1,
                   *(1000 * spreads[name] for name in NAMES))
            planted += [each for each in riffle(build, folder, "compare", "--json", order, "planted") if each["spread"]]
        return [riffle(build, folder, "compare", "--json", *pair) for pair in itertools.permutations(ORDERS, 2)], planted


def main() -> None:
    inputs, runs = (int(sys.argv[i]) if len(sys.argv) > i else usual for i, usual in ((2, 9), (3, 20)))
    results = [measure(Path(sys.argv[1]).resolve(), data, runs) for data in range(inputs)]
    pairs = [pair for some, _ in results for pair in some]
    planted = [each for _, some in results for each in some]
    drifting = [each for pair in pairs for each in pair if each["spread"]]
    ratios = sorted(each["distance"] / each["spread"] for each in drifting)
    alarms = sum(each["verdict"] != "within" for each in drifting)
    print(f"{len(pairs)} pairs, {len(drifting)} drifting quantities of {len(NAMES) * len(pairs)}: {alarms} false alarms")
    print("distance over spread:", ", ".join(f"{ratios[int(share * (len(ratios) - 1))]:.1f} at {share:.0%}"
                                             for share in (0.5, 0.9, 0.95, 0.99, 1)))
    print(f"planted errors caught: {sum(each['verdict'] == 'outside' for each in planted)} of {len(planted)}")


if __name__ == "__main__":
    main()
