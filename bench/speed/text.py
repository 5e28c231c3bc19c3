#!/usr/bin/env python3
"""Times the comparison of texts that differ in one line, beside md5sum. Usage: text.py BUILD [MEGABYTES [RUNS]]"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
MEGABYTES = sys.argv[2] if len(sys.argv) > 2 else "100"
RUNS = sys.argv[3] if len(sys.argv) > 3 else "8"
RIFFLE, LONG_LOG = (str(BUILD / name) for name in ("bin/riffle", "bench/long-log"))
REPEATS = 3


def run(command: list[str]) -> tuple[float, float]:
    """Returns its processor seconds, and its megabytes of memory."""
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def best_of(command: list[str]) -> tuple[float, float]:
    return min(run(command) for _ in range(REPEATS))


def measure(kind: str) -> None:
    run([RIFFLE, "run", "--config", "schedule", "--runs", RUNS, "--", LONG_LOG, MEGABYTES, kind])
    summary = json.loads(Path("riffle-out/summary.json").read_text())
    moving = [each["name"] for each in summary["quantities"] if each["verdict"] != "reproducible"]
    if moving != ["sum"]:
        sys.exit(f"{kind}: {moving} moved, and not the sum alone")
    text = max(Path("riffle-out/objects").iterdir(), key=lambda path: path.stat().st_size)
    digest, _ = best_of(["md5sum", str(text)])
    pair, _ = best_of([RIFFLE, "diff", "riffle-out"])
    sweep, megabytes = best_of([RIFFLE, "report", "riffle-out"])
    texts = len(list(Path("riffle-out/runs").iterdir()))
    print(f"{kind:8} {digest:8.2f} {pair:6.2f} {pair / (2 * digest):7.1f} {texts:6} {sweep:8.2f} "
          f"{sweep / (texts * digest):7.1f} {megabytes:5.0f}")


def main() -> None:
    print(f"{MEGABYTES} MB of text in each run. Processor seconds, and ratios to md5sum of all the texts that are compared")
    print("text       md5sum   diff   ratio   runs   report   ratio    MB")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for kind in ("table", "labels", "timed"):
            measure(kind)


if __name__ == "__main__":
    main()
