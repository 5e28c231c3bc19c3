#!/usr/bin/env python3
"""Times `riffle suite` on 500 tests of which 450 are serial, beside its parts. Usage: suite.py BUILD [TESTS]

The peer is `riffle run --self-checking` on each of the 50 parallel tests, and one plain pass of ctest. Times are of the
processor. The memory is that of the largest process, and is also given for a tenth of the tests."""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PARALLEL_EVERY = 10


class Cost(NamedTuple):
    processor: float
    wall: float
    megabytes: float


def measure(commands: list[list[str]], folder: Path) -> Cost:
    processor, memory, began = 0.0, 0, time.monotonic()
    for command in commands:
        child = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL, env={**os.environ, "OMP_WAIT_POLICY": "passive"})
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        if status:
            sys.exit(f"{command} ended with status {status}")
        processor, memory = processor + usage.ru_utime + usage.ru_stime, max(memory, usage.ru_maxrss)
    return Cost(processor, time.monotonic() - began, memory / 1024)


def write_project(folder: Path, program: Path, count: int) -> list[list[str]]:
    """Returns the commands of the parallel tests."""
    commands = [[str(program), "serial" if i % PARALLEL_EVERY else "parallel", str(i)] for i in range(count)]
    lines = [f"add_test(test{i} [[{program}]] {command[1]} {i})\n" for i, command in enumerate(commands)]
    (folder / "CTestTestfile.cmake").write_text("".join(lines))
    return commands[::PARALLEL_EVERY]


def main() -> None:
    build, count = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 500
    riffle, program = str(build / "bin/riffle"), build / "bench/short-test"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder, program, count // 10)
        tenth = measure([[riffle, "suite", "--dir", "tenth", "--", "ctest"]], folder)
        parallel = write_project(folder, program, count)
        plain = measure([["ctest"]], folder)
        sweeps = measure([[riffle, "run", "--self-checking", "--dir", f"alone/{i}", "--", *command]
                          for i, command in enumerate(parallel)], folder)
        suite = measure([[riffle, "suite", "--", "ctest"]], folder)
        tests = json.loads((folder / "riffle-out/summary.json").read_text())["tests"]
    if [test["verdict"] for test in tests].count("reproducible") != len(parallel):
        sys.exit("the suite did not pass each parallel test")
    print("| | Processor | Wall | Memory |\n|---|---|---|---|")
    for label, cost in ((f"ctest, {count} tests", plain), (f"{len(parallel)} sweeps", sweeps),
                        (f"riffle suite, {count} tests", suite), (f"riffle suite, {count // 10} tests", tenth)):
        print(f"| {label} | {cost.processor:.1f} s | {cost.wall:.1f} s | {cost.megabytes:.0f} MB |")
    print(f"\nThe suite costs {suite.processor / (plain.processor + sweeps.processor):.2f} times its parts.")


if __name__ == "__main__":
    main()
