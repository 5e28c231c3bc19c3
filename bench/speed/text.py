#!/usr/bin/env python3
"""Times the comparison of texts that differ in one line, beside md5sum. Usage: text.py BUILD [MEGABYTES]"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
MEGABYTES = sys.argv[2] if len(sys.argv) > 2 else "30"
RIFFLE, LONG_LOG = (str(BUILD / name) for name in ("bin/riffle", "bench/long-log"))
REPEATS = 3
RUN_COUNTS = (2, 12)
MOVING = {"table": "sum", "labels": "sum", "timed": "sum", "warning": "(text)", "drifting": "energy"}


def run(command: list[str]) -> tuple[float, float]:
    """Returns its processor seconds, and its megabytes of memory."""
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def best_of(command: list[str]) -> tuple[float, float]:
    return min(run(command) for _ in range(REPEATS))


def measure(kind: str, runs: int) -> None:
    run([RIFFLE, "run", "--config", "schedule", "--runs", str(runs), "--", LONG_LOG, MEGABYTES, kind])
    summary = json.loads(Path("riffle-out/summary.json").read_text())
    moving = {each["name"] for each in summary["quantities"] if each["verdict"] != "reproducible"}
    if MOVING[kind] not in moving or not moving <= {MOVING[kind], "sum"}:
        sys.exit(f"{kind}: {moving} moved, and not {MOVING[kind]}")
    stored = [json.loads(path.read_text()) for path in Path("riffle-out/runs").glob("*/run.json")]
    texts = [f"riffle-out/objects/{output['values']}" for each in stored for output in each["outputs"]
             if output["name"] == "log"]
    digest, _ = best_of(["md5sum", *texts])
    report, megabytes = best_of([RIFFLE, "report", "riffle-out"])
    print(f"{kind:8} {len(texts):6} {digest:8.2f} {report:8.2f} {report / digest:7.1f} {megabytes:5.0f}", flush=True)


def main() -> None:
    print(f"{MEGABYTES} MB of text in each run. Processor seconds for all the runs' texts")
    print("text       runs   md5sum   riffle   ratio    MB")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for kind in MOVING:
            for runs in RUN_COUNTS:
                measure(kind, runs)


if __name__ == "__main__":
    main()
