#!/usr/bin/env python3
"""Sets what blame names among PyTorch's operations beside what varies in 20 plain reruns, and beside PyTorch's own list.

Usage: table.py BUILD [JOBS]. It fails unless the first two agree.
"""
import json
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
RIFFLE = str(Path(sys.argv[1]).resolve() / "bin/riffle")
PROGRAM = [sys.executable, str(HERE / "operations.py")]
RERUNS, SIZES = 20, (114, 78, 16)

Results = dict[str, tuple[bool, str]]


def results_of(command: list[str]) -> Results:
    """For each operation and direction, whether PyTorch lists it, and the digest of its result."""
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {f"{name}: {direction}": (listed == "1", digest)
            for name, direction, listed, digest in (line.split("\t") for line in lines)}


def on_smaller_gpu(size: int) -> list[str]:
    token = runpy.run_path(str(HERE.parent / "speed/tokens.py"))["schedule_token"]
    return [RIFFLE, "replay", token(1, policy="i", configuration="geometry", flags=f"m{size}"), "--", *PROGRAM]


def blame() -> dict[str, str]:
    """The cause of each that blame names."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([RIFFLE, "blame", "--json", "--config", "schedule", "--runs", "1", "--", *PROGRAM],
                              cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    found = json.loads(done.stdout)
    print(*found["notes"], f"Blame took {found['runs']} runs.", sep="\n")
    labels = [(frame["file"], each["cause"]) for each in found["culprits"] for frame in each["stack"]
              if (frame["file"] or "").endswith((": forward", ": backward"))]
    print("It names", *(f"{label} ({cause})" for label, cause in labels), sep="\n  ", flush=True)
    assert len(labels) == len(found["culprits"]), json.dumps(found["culprits"], indent=1)
    return dict(labels)


def main() -> None:
    with ThreadPoolExecutor(int(sys.argv[2]) if len(sys.argv) > 2 else 4) as pool:
        blaming = pool.submit(blame)
        runs = list(pool.map(results_of, [PROGRAM] * RERUNS + [on_smaller_gpu(size) for size in SIZES]))
        causes = blaming.result()
    reruns, first = runs[:RERUNS], runs[0]
    distinct = {name: len({run[name] for run in reruns}) for name in first}
    print("| Operation | Results in 20 reruns | Blame | On PyTorch's list | Other bits with fewer multiprocessors |",
          "|---|---|---|---|---|", sep="\n")
    for name, (is_listed, _) in first.items():
        sizes = [str(size) for size, run in zip(SIZES, runs[RERUNS:]) if distinct[name] == 1 and run[name] != first[name]]
        if distinct[name] > 1 or name in causes or is_listed or sizes:
            print(f"| {name} | {distinct[name]} | {causes.get(name, '')} | {'yes' * is_listed} | {', '.join(sizes)} |")
    rarest = min((RERUNS - max(Counter(run[name] for run in reruns).values()), name) for name in first if distinct[name] > 1)
    print(f"\nThe steadiest of those that vary is {rarest[1]}, in {rarest[0]} of the reruns.")
    varying = {name for name in first if distinct[name] > 1}
    print(f"\n{len({name.split(':')[0] for name in first})} operations, {len(first)} passes: {len(varying)} vary. "
          f"Blame misses {sorted(varying - set(causes))}, and adds {sorted(set(causes) - varying)}.")
    sys.exit(varying != set(causes))


main()
