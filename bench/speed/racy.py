#!/usr/bin/env python3
"""Puts the racy suite through plain reruns, riffle, Archer and compute-sanitizer. Usage: racy.py BUILD [ITEMS]"""
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tokens import schedule_token

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
ITEMS = sys.argv[2] if len(sys.argv) > 2 else "4000000"
RIFFLE = str(BUILD / "bin" / "riffle")
RUNS, TIMED_RUNS, SECONDS_FOR_A_HANG = 30, 3, 60
# Passive waiting, so that Archer is not charged for spinning on a machine with fewer cores than threads.
TEAM = {"OMP_NUM_THREADS": "8", "OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}


def run(command: list[str], env: dict[str, str]) -> tuple[str, float, float]:
    """What it printed, its processor time and its wall time."""
    before = os.times()
    done = subprocess.run(
        ["timeout", str(SECONDS_FOR_A_HANG), *command],
        env={**os.environ, **env},
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    spent = [now - then for now, then in zip(os.times(), before)]
    return done.stdout, spent[2] + spent[3], spent[4]


def seconds(command: list[str], env: dict[str, str], is_wall: bool = False) -> float:
    return statistics.median(run(command, env)[1:][is_wall] for _ in range(TIMED_RUNS))


def differing(command: list[str], env: dict[str, str]) -> str:
    outputs = [run(command, env)[0] for _ in range(RUNS)]
    return f"{RUNS - max(map(outputs.count, outputs))} of {RUNS} differ"


def blamed(program: str, *options: str) -> str:
    done = subprocess.run(
        [RIFFLE, "blame", "--json", *options, "--config", "2,3", "--", program],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    found = json.loads(done.stdout)
    return ", ".join([found["verdict"], *sorted({culprit["cause"] for culprit in found["culprits"]})])


def built(prefix: list[str], source: Path, is_corrected: bool, name: str) -> str:
    subprocess.run(
        [
            *prefix,
            "-O2",
            "-g",
            "-fopenmp",
            "-D_GNU_SOURCE",
            f"-I{ROOT}",
            *(["-DCORRECTED"] if is_corrected else []),
            source,
            ROOT / "bench/common/support.c",
            "-o",
            name,
        ],
        check=True,
    )
    return f"./{name}"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def on_cpu() -> None:
    libraries = Path(subprocess.check_output(["clang", "-print-resource-dir"], text=True).strip()).parents[1]
    archer = {
        **TEAM,
        "OMP_TOOL_LIBRARIES": str(libraries / "libarcher.so"),
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:atexit_sleep_ms=0",
    }
    # Archer needs LLVM's runtime, which also has the entry points that gcc calls.
    with_llvm = ["-Wl,--no-as-needed", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lomp"]
    row("Program", "Plain reruns", "riffle", "Archer", "riffle's time", "Archer's time", "with gcc", "Archer's, with gcc")
    for source in sorted(set(ROOT.glob("bench/racy/*.c")) - {ROOT / "bench/racy/graph.c"}):
        for is_corrected in (False, True):
            plain = built(["clang"], source, is_corrected, "plain")
            watched = built(["clang", "-fsanitize=thread"], source, is_corrected, "archer")
            watched_gcc = built(["gcc", "-fsanitize=thread", *with_llvm], source, is_corrected, "archer-gcc")
            ours = [
                built([RIFFLE, "cc", "--races", name], source, is_corrected, f"with-{name}") for name in ("clang", "gcc")
            ]
            replays = [[RIFFLE, "replay", schedule_token(1), "--", program, ITEMS] for program in ours]
            alone = seconds([plain, ITEMS], TEAM)
            row(
                source.stem + (", corrected" if is_corrected else ""),
                differing([plain], TEAM),
                blamed(ours[0], "--runs", str(RUNS)),
                "race" if "data race" in run([watched], archer)[0] else "nothing",
                f"{seconds(replays[0], TEAM) / alone:.1f}",
                f"{seconds([watched, ITEMS], archer) / alone:.1f}",
                f"{seconds(replays[1], TEAM) / alone:.1f}",
                f"{seconds([watched_gcc, ITEMS], archer) / alone:.1f}",
            )


def sanitized(program: str) -> str:
    found = [
        tool
        for tool in ("racecheck", "synccheck")
        if re.search("SUMMARY: [1-9]", run(["compute-sanitizer", "--tool", tool, program], {})[0])
    ]
    return ", ".join(found) or "nothing"


def findings_on_gpu(program: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        sweep = [RIFFLE, "run", "--runs", str(RUNS), "--config", "1,3", "--allow-gaps", "--dir", folder, "--", program]
        has_found = subprocess.run(sweep, stdin=subprocess.DEVNULL, capture_output=True).returncode != 0
        plain, amplified = ([path.read_text() for path in Path(folder).glob(f"runs/{config}-*/stdout")]
                            for config in ("repeat", "schedule"))
        usual = statistics.mode(plain)
        return [*(f"{sum(each != usual for each in outputs)} of {len(outputs)}" for outputs in (plain, amplified)),
                blamed(program, "--runs", "4", "--dir", folder) if has_found else "reproducible", sanitized(program)]


def on_gpu() -> None:
    row("Program", "Plain reruns", "Amplified", "riffle", "compute-sanitizer", "riffle's time", "racecheck's time")
    programs = [str(BUILD / "bench" / "racy" / (source.stem + suffix))
                for source in sorted(ROOT.glob("bench/racy/*.cu")) for suffix in ("", "-corrected")]
    # Starting CUDA takes most of the time, and a GPU runs one process's kernels at a time.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = list(pool.map(findings_on_gpu, programs))
    prefixes: list[list[str]] = [
        [], [RIFFLE, "replay", schedule_token(1), "--"], ["compute-sanitizer", "--tool", "racecheck"]]
    for program, found in zip(programs, findings):
        alone, amplified, checked = (seconds([*prefix, program], {}, True) for prefix in prefixes)
        row(Path(program).name.replace("-", ", "), *found, f"{amplified / alone:.1f}", f"{checked / alone:.1f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if shutil.which("clang"):
            on_cpu()
        else:
            print("The OpenMP half needs clang, for Archer.")
        if shutil.which("nvidia-smi") and shutil.which("compute-sanitizer"):
            on_gpu()
        else:
            print("The CUDA half needs a GPU and compute-sanitizer.")


main()
