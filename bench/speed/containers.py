#!/usr/bin/env python3
"""Measures the time and memory that comparing an HDF5 file takes. Usage: containers.py BUILD [MB...]; needs h5py.

The swept command copies one of two files, which differ in the last bit of every thousandth value. It runs three
times. The memory is the most that riffle and its helper held together, sampled every 10 ms. Times are CPU seconds,
with the copies. The peer is h5py, which reads the two files whole and compares them with NumPy."""
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import]
import numpy as np

COLUMNS = 12500  # so that a row is 0.1 MB
ROWS_AT_ONCE = 1000
CACHE = {"rdcc_nbytes": 16 << 20}
LAYOUTS: dict[str, dict[str, Any]] = {
    "contiguous": {},
    "chunks, gzip": {"chunks": (100, 125), "compression": "gzip", "compression_opts": 1, "shuffle": True},
    "column chunks": {"chunks": (None, 25)},
}


def write_pair(folder: Path, megabytes: int, layout: dict[str, Any]) -> None:
    rows = megabytes * 10
    if "chunks" in layout:
        layout = {**layout, "chunks": (layout["chunks"][0] or rows, layout["chunks"][1])}
    for name in ("first", "other"):
        with h5py.File(folder / name, "w", rdcc_nbytes=2 * megabytes * 10**6, rdcc_nslots=100003) as file:
            data = file.create_dataset("u", (rows, COLUMNS), "f8", **layout)
            for row in range(0, rows, ROWS_AT_ONCE):
                block = 1.0 + np.arange(row * COLUMNS, min(rows, row + ROWS_AT_ONCE) * COLUMNS)
                if name == "other":
                    block[::1000] = np.nextafter(block[::1000], 0)
                data[row:row + ROWS_AT_ONCE] = block.reshape(-1, COLUMNS)


def resident_bytes(process: int) -> int:
    """With its descendants. Pages that they share are counted once."""
    try:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        children = [int(word) for task in Path(f"/proc/{process}/task").iterdir()
                    for word in (task / "children").read_text().split()]
    except OSError:
        return 0
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith("Pss:")) + sum(map(resident_bytes, children))


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_peer(folder: Path) -> float:
    began = time.process_time()
    with h5py.File(folder / "first", **CACHE) as first, h5py.File(folder / "other", **CACHE) as other:
        if np.max(np.abs(first["u"][...] - other["u"][...])) == 0:
            sys.exit("the two files should differ")
    return time.process_time() - began


def measure(riffle: Path, folder: Path) -> tuple[float, int]:
    """Returns seconds and bytes."""
    script = '[ "$0" = 3 ] && exec cp other out.h5; exec cp first out.h5'
    options = ["--json", "--runs", "1", "--jobs", "1", "--config", "geometry", "--threads", "3"]
    began, most = children_seconds(), 0
    with subprocess.Popen([str(riffle), "run", *options, "--", "sh", "-c", script, "{threads}"], cwd=folder,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as sweep:
        while sweep.poll() is None:
            most = max(most, resident_bytes(sweep.pid))
            time.sleep(0.01)
        summary = json.loads(sweep.communicate()[0])
    if summary["verdict"] != "drifts" or summary["gaps"]:
        sys.exit(f"the sweep should find a drift, but says: {summary}")
    return children_seconds() - began, most


def main() -> None:
    riffle = Path(sys.argv[1]).resolve() / "bin" / "riffle"
    print("| Layout | MB | Seconds | Memory, MB | h5py, seconds |\n|---|---|---|---|---|")
    for name, layout in LAYOUTS.items():
        for megabytes in map(int, sys.argv[2:] or ("100", "1000")):
            with tempfile.TemporaryDirectory() as folder:
                write_pair(Path(folder), megabytes, layout)
                seconds, memory = measure(riffle, Path(folder))
                peer = measure_peer(Path(folder))
            print(f"| {name} | {megabytes} | {seconds:.1f} | {memory / 1e6:.0f} | {peer:.1f} |", flush=True)


if __name__ == "__main__":
    main()
