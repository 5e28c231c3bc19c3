"""Which programs a call of bench/sweep is about. riffle's own are built here, and a suite's never."""
import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from study import parboil, shoc
from study.programs import OURS, Missing, Program, call_ours

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RIFFLE_BUILD", ROOT / "build")).resolve()


def make(*targets: Path, is_quiet: bool = False) -> bool:
    command = ["make", "-sk", f"-j{os.cpu_count()}", "-C", str(ROOT), f"BUILD={os.path.relpath(BUILD, ROOT)}", "all"]
    command += [os.path.relpath(target, ROOT) for target in targets]
    messages = subprocess.DEVNULL if is_quiet else sys.stderr.fileno()
    return subprocess.run(command, stdout=messages, stderr=messages).returncode == 0


def ours(options: argparse.Namespace, scratch: Path) -> list[Program]:
    for name in options.only or ():
        if name not in OURS:
            raise Missing(f"there is no program '{name}'; choose from {', '.join(OURS)}")
    names = options.only or OURS
    binaries = {name: BUILD / "bench" / f"{name}-{options.backend}" for name in names}
    if not options.no_build and not make(*binaries.values()):
        binaries = {name: binary for name, binary in binaries.items() if make(binary, is_quiet=True)}
        if not binaries:
            raise Missing("the build failed" + ("; the CUDA programs need nvcc" if options.backend == "cuda" else ""))
    return [Program(name, partial(call_ours, name, binaries.get(name), options.small, options.data, scratch))
            for name in names]


def is_named(program: Program, name: str) -> bool:
    return name.lower() in (program.name.lower(), program.name.lower().partition("/")[0])


def installed(options: argparse.Namespace) -> list[Program]:
    found = parboil.find(options.parboil, options.backend, options.data) if options.parboil else []
    found += shoc.find(options.shoc, options.backend) if options.shoc else []
    if not found:
        raise Missing(f"that installation has no built {options.backend} program, in benchmarks/*/build or bin/Serial/CUDA")
    for name in options.only or ():
        if not any(is_named(each, name) for each in found):
            raise Missing(f"that installation has no built {options.backend} program '{name}'; "
                          f"choose from {', '.join(each.name for each in found)}")
    if options.only:
        return [each for each in found if any(is_named(each, name) for name in options.only)]
    if options.parboil and (unbuilt := parboil.unbuilt(options.parboil, options.backend)):
        print(f"sweep: not built, and so left out: {', '.join(unbuilt)}", file=sys.stderr)
    return found


def choose(options: argparse.Namespace, scratch: Path) -> list[Program]:
    return installed(options) if options.parboil or options.shoc else ours(options, scratch)
