"""The command line of bench/sweep."""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from study import programs, report

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RIFFLE_BUILD", ROOT / "build")).resolve()


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is no directory")
    return Path(text).resolve()


def names(text: str) -> list[str]:
    for name in text.split(","):
        if name not in programs.OURS:
            raise argparse.ArgumentTypeError(f"there is no program '{name}'; choose from {', '.join(programs.OURS)}")
    return text.split(",")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Sweeps the benchmark programs, and writes one report over them all.")
    parser.add_argument("--backend", choices=("omp", "cuda"), default="omp")
    parser.add_argument("--runs", type=int, default=100, help="runs per configuration (100)")
    parser.add_argument("--data", type=folder, help="the suites' inputs, a folder a program; generated where absent")
    parser.add_argument("--only", type=names, default=programs.OURS, metavar="NAME,...")
    parser.add_argument("--small", action="store_true", help="generate small problems, for a quick look")
    parser.add_argument("--parboil", type=folder, help="sweep the programs that you have built in this installation")
    parser.add_argument("--shoc", type=folder, help="the same for SHOC")
    parser.add_argument("--dir", type=Path, help="where the sweeps and report.html go (build/study-BACKEND)")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they were built")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    return parser.parse_args()


def choose(options: argparse.Namespace, scratch: Path) -> list[programs.Program]:
    binaries = {name: BUILD / "bench" / f"{name}-{options.backend}" for name in options.only}
    is_installed = options.parboil or options.shoc
    targets = ["all"] + ([] if is_installed else [os.path.relpath(binary, ROOT) for binary in binaries.values()])
    make = ["make", "-s", f"-j{os.cpu_count()}", "-C", str(ROOT), f"BUILD={os.path.relpath(BUILD, ROOT)}", *targets]
    if not options.no_build and subprocess.run(make, stdout=sys.stderr).returncode != 0:
        raise programs.Missing("the build failed" + ("; the CUDA programs need nvcc" if options.backend == "cuda" else ""))
    if not is_installed:
        found = [
            programs.ours(name, binary, None if options.small else options.data, scratch)
            for name, binary in binaries.items()
        ]
        return [
            each._replace(command=each.command + ["-s"]) if options.small and each.name != "spmv" else each for each in found
        ]
    found = programs.of_parboil(options.parboil, options.backend, options.data, options.only) if options.parboil else []
    found += programs.of_shoc(options.shoc, options.backend, options.only) if options.shoc else []
    if not found:
        raise programs.Missing(f"that installation has no built {options.backend} program that riffle knows")
    return found


def sweep(program: programs.Program, options: argparse.Namespace, store: Path, scratch: Path) -> report.Result:
    command = [
        str(BUILD / "bin" / "riffle"),
        "run",
        "--json",
        "--runs",
        str(options.runs),
        "--dir",
        str(store),
        *program.options,
    ]
    done = subprocess.run(
        [*command, "--", *program.command],
        cwd=program.folder or scratch,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if not done.stdout:
        raise programs.Missing(f"{program.name}: {done.stderr.strip()}")
    summary = json.loads(done.stdout)
    if summary["verdict"] == "untested":
        print(f"{program.name} is untested: {summary['detail']}", file=sys.stderr)
    return {
        "program": program.name,
        "backend": options.backend,
        "verdict": summary["verdict"],
        "configurations": summary["configurations"],
    }


def study(options: argparse.Namespace, scratch: Path) -> list[report.Result]:
    top = (options.dir or BUILD / f"study-{options.backend}").resolve()
    table = sys.stderr if options.json else sys.stdout
    chosen, results, links = choose(options, scratch), [], []
    print(report.text_row("", list(report.CONFIGURATIONS)), file=table, flush=True)
    for program in chosen:
        name = program.name.replace("/", "-")
        results.append(sweep(program, options, top / name, scratch))
        links.append(f"{name}/report.html")
        print(
            report.text_row(program.name, [report.cell(each) for each in report.configurations(results[-1])]),
            file=table,
            flush=True,
        )
        (top / "report.html").write_text(report.page(results, links, options.backend, options.runs))
    print(f"report: {top / 'report.html'}", file=table)
    return results


def main() -> int:
    """Drift is what the study is for, so the status is 0 unless a program could not be tested."""
    options = parse()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            results = study(options, Path(scratch))
    except (programs.Missing, OSError) as problem:
        print(f"sweep: {problem}", file=sys.stderr)
        return 2
    if options.json:
        print(json.dumps(results, indent=1))
    return 3 if any(result["verdict"] == "untested" for result in results) else 0
