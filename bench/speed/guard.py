#!/usr/bin/env python3
"""Times a run under the private view and its guard, beside the program alone. Usage: guard.py BUILD [OTHER_BUILD...]"""
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILDS = [Path(name).resolve() for name in sys.argv[1:]]
PROGRAM = str(BUILDS[0] / "bench/many-files")
ROUNDS, RUNS = 9, 20


def alone(folder: Path, files: int) -> float:
    began = time.perf_counter()
    subprocess.run([PROGRAM, str(files)], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - began
    shutil.rmtree(folder / "out", ignore_errors=True)
    return seconds


def in_sweep(build: Path, folder: Path, files: int) -> list[float]:
    """From making each run's view to the end of its last process."""
    store = folder / "sweep"
    shutil.rmtree(store, ignore_errors=True)
    subprocess.run([build / "bin/riffle", "run", "--config", "schedule", "--jobs", "1", "--runs", str(RUNS), "--dir", store,
                    "--", PROGRAM, str(files)], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return [json.loads(path.read_text())["seconds"] for path in store.glob("runs/schedule-*/run.json")]


def main() -> None:
    for files in (0, 1000):
        samples: dict[str, list[float]] = {name: [] for name in ["alone", *map(str, BUILDS)]}
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(ROUNDS):
                samples["alone"] += [alone(Path(folder), files) for _ in range(RUNS)]
                for build in BUILDS:
                    samples[str(build)] += in_sweep(build, Path(folder), files)
        print(f"A run that writes {files} files, the median of {ROUNDS * RUNS}:")
        for name, seconds in samples.items():
            print(f"  {1e3 * statistics.median(seconds):7.2f} ms  {name}")


main()
