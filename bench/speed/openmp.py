#!/usr/bin/env python3
"""Times amplified runs beside the real OpenMP runtime. Usage: openmp.py BUILD [TINY_REGIONS]"""
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tokens import schedule_token

BUILD = Path(sys.argv[1]).resolve()
TINY_REGIONS = int(sys.argv[2]) if len(sys.argv) > 2 else 100000
RIFFLE, REGIONS, LARGE_OUTPUT = (str(BUILD / name) for name in ("bin/riffle", "bench/regions", "bench/large-output"))


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float


def measure(command: list[str], team: int = 8) -> Cost:
    began = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                             env={**os.environ, "OMP_NUM_THREADS": str(team), "OMP_WAIT_POLICY": "passive"})
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(title: str, field: str, regions: int, steps: int, repeats_by_team: dict[int, int]) -> None:
    print(f"{title}: {field} seconds\n  team  libgomp   riffle  ratio  median of")
    command = [REGIONS, str(regions), str(steps)]
    for team, repeats in repeats_by_team.items():
        pairs = [
            (measure(command, team), measure([RIFFLE, "replay", schedule_token(1, team), "--"] + command, team))
            for _ in range(repeats)
        ]
        real, amplified = [statistics.median(float(getattr(pair[side], field)) for pair in pairs) for side in (0, 1)]
        print(f"  {team:4} {real:8.3f} {amplified:8.3f} {amplified / real:6.2f} {repeats:10}", flush=True)


def cost_of_a_run(runs: int = 500) -> None:
    command = [REGIONS, "1", "8"]
    alone = statistics.mean(measure(command).wall for _ in range(runs))
    swept = measure([RIFFLE, "run", "--config", "schedule", "--jobs", "1", "--runs", str(runs), "--", *command]).wall / runs
    print(f"One tiny run, the mean of {runs}: {1e3 * alone:.2f} ms alone, {1e3 * swept:.2f} ms in a sweep, report included")


def many_runs() -> None:
    for runs in ("1000", "10000"):
        cost = measure([RIFFLE, "run", "--config", "schedule", "--runs", runs, "--dir", runs, "--", REGIONS, "3", "800"])
        print(f"{runs} runs: {cost.megabytes:.0f} MB of memory, {cost.wall:.1f} s")


def tracked_terms() -> None:
    subprocess.run(
        [RIFFLE, "replay", schedule_token(1), "--", BUILD / "bench" / "terms"],
        check=True,
        env={**os.environ, "RIFFLE_REAL_CLOCK": "1"},
    )


def large_outputs() -> None:
    for kind, size in itertools.product(("binary", "text"), ("100", "1000")):
        command = [LARGE_OUTPUT, size, *([kind] if kind == "text" else [])]
        cost = measure([RIFFLE, "run", "--config", "schedule", "--runs", "2", "--", *command])
        stored = sum(path.stat().st_size > 0 for path in Path("riffle-out/objects").iterdir())
        summary = json.loads(Path("riffle-out/summary.json").read_text())
        print(f"{size} MB of {kind} output, {summary['verdict']}: {cost.megabytes:.0f} MB of memory, {cost.wall:.1f} s, "
              f"{len(list(Path('riffle-out/runs').iterdir()))} runs stored as {stored} files")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare("20 coarse regions", "processor", 20, 50000000, {2: 3, 16: 3, 256: 3})
        compare(f"{TINY_REGIONS} tiny regions", "wall", TINY_REGIONS, 1, {2: 9, 16: 3, 256: 1})
        cost_of_a_run()
        many_runs()
        large_outputs()
        tracked_terms()


main()
