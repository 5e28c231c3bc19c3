#!/usr/bin/env python3
"""Tries each program's proposed tolerances.json on further sweeps with other seeds. Usage: proposals.py BUILD [NAME...]

The growth is the most that any quantity's largest absolute error exceeded that of the first sweep."""
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FURTHER_SWEEPS = 20
COMMANDS = {
    "solver": ["drifts", "solver"],
    "atoms, 12 decimals": ["drifts", "atoms", "12"],
    "atoms, 14 decimals": ["drifts", "atoms", "14"],
    "moments": ["drifts", "moments"],
    "histogram": ["histogram-omp"],
    "spmv": ["spmv-omp"],
}


def sweep(build: Path, folder: str, command: list[str], options: list[str], planted: bool = False) -> Any:
    words = [str(build / "bin/riffle"), "run", "--json", "--threads", "1-32", *options, "--"]
    words += [str(build / "bench" / command[0]), *command[1:]]
    done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          env={**os.environ, "OMP_WAIT_POLICY": "passive", **({"PLANTED": "1"} if planted else {})})
    if done.returncode > 1:
        sys.exit(done.stderr + done.stdout)
    return json.loads(done.stdout)


def errors_of(summary: Any) -> dict[tuple[str, str], float]:
    return {(each["output"], each["name"]): each["max_abs_error"] for each in summary["quantities"]}


def measure(build: Path, command: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        first = errors_of(sweep(build, folder, command, []))
        shutil.copy(f"{folder}/riffle-out/tolerances.json", folder)
        given = ["--tolerances", "tolerances.json"]
        further = [sweep(build, folder, command, [*given, "--seed", str(seed + 2)]) for seed in range(FURTHER_SWEEPS)]
        caught = "-"
        if command[0] == "drifts":
            planted = sweep(build, folder, command, given, planted=True)
            caught = ", ".join(each["name"] for each in planted["quantities"] if each["exceeds_tolerance"]) or "MISSED"
    growth = max(error / first[key] for summary in further for key, error in errors_of(summary).items() if first.get(key))
    passes = sum(summary["within_tolerance"] for summary in further)
    return [f"{sum(error > 0 for error in first.values())} of {len(first)}", f"{passes} of {FURTHER_SWEEPS}",
            f"{growth:.1f}", caught]


def main() -> None:
    print("| Program | Quantities that drift | Sweeps that pass | Growth | A planted error fails |\n|---|---|---|---|---|")
    for name in sys.argv[2:] or COMMANDS:
        print("|", " | ".join([name, *measure(Path(sys.argv[1]).resolve(), COMMANDS[name])]), "|", flush=True)


if __name__ == "__main__":
    main()
