#!/usr/bin/env python3
"""Checks riffle's source against its layers. Usage: check_layers.py [ROOT]. Prints each fault, and exits with 1 if any."""
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include the folders of its row, and whatever those may include.
LAYERS = {
    "common/base": "",
    "common/command": "common/base",
    "scheduler": "common/base",
    "scheduler/strategies": "scheduler",
    "scheduler/serial": "scheduler/strategies",
    "entropy": "scheduler",
    "entropy/gmp": "entropy",
    "accumulators": "scheduler",
    "accumulators/mpfr": "accumulators",
    "interposer/abi": "entropy accumulators",
    "interposer/include": "interposer/abi",
    "interposer/races": "interposer/abi",
    "interposer/ptx": "interposer/abi",
    "interposer/ptx/helper": "interposer/ptx",
    "interposer/compile/cc": "interposer/ptx common/command",
    "interposer/compile/scan/syntax": "common/base",
    "interposer/compile/scan/model": "interposer/compile/scan/syntax",
    "interposer/compile/scan": "interposer/compile/scan/model interposer/compile/cc",
    "interposer/preload/base": "interposer/abi scheduler/serial",
    "interposer/preload/clock": "interposer/preload/base",
    "interposer/preload/cores": "interposer/preload/base",
    "interposer/preload/random": "interposer/preload/base",
    "interposer/preload/watch": "interposer/preload/base",
    "interposer/preload/memory": "interposer/preload/watch",
    "interposer/preload/files/view": "interposer/preload/base",
    "interposer/preload/files/start": "interposer/preload/files/view",
    "interposer/preload/files/guard": "interposer/preload/files/start",
    "interposer/preload/files": "interposer/preload/files/start interposer/preload/random",
    "interposer/preload/threads": "interposer/preload/clock",
    "interposer/preload/gpu": "interposer/preload/base",
    "interposer/preload/inspection": "interposer/preload/memory interposer/preload/threads",
    "interposer/preload/openmp": "interposer/preload/inspection interposer/preload/cores",
    "interposer/preload/openmp/gcc": "interposer/preload/openmp",
    "interposer/preload/openmp/llvm": "interposer/preload/openmp",
    "interposer/preload/mpi": "interposer/preload/inspection",
    "interposer/preload/mpi/backend": "interposer/preload/mpi",
    "interposer/preload/cuda": "interposer/preload/threads interposer/preload/gpu interposer/ptx "
    "interposer/preload/files/start",
    "interposer/preload/cuda/levers": "interposer/preload/cuda interposer/preload/watch",
    "interposer/preload/marks": "interposer/preload/gpu",
    "interposer/preload/entry": "interposer/preload/files interposer/preload/openmp interposer/preload/mpi "
    "interposer/preload/cuda/levers interposer/preload/marks interposer/preload/cores interposer/preload/memory",
    "sweep/model": "interposer/abi entropy/gmp accumulators/mpfr common/command",
    "sweep/store": "sweep/model",
    "sweep/formats": "sweep/model",
    "sweep/formats/readers": "sweep/formats",
    "sweep/formats/helpers": "sweep/formats/readers",
    "sweep/formats/names": "sweep/formats",
    "sweep/symbols": "sweep/model",
    "sweep/execute": "sweep/store sweep/formats/readers sweep/symbols",
    "sweep/execute/slurm": "sweep/execute",
    "sweep/compare/quantities": "sweep/formats/names",
    "sweep/compare": "sweep/compare/quantities sweep/store",
    "sweep/judge": "sweep/compare sweep/symbols",
    "sweep/search": "sweep/execute sweep/judge",
    "sweep/search/blame": "sweep/search",
    "sweep/gate": "sweep/search/blame",
    "sweep/suite": "sweep/search/blame",
    "plots": "sweep/model",
    "sweep/cli": "sweep/execute/slurm sweep/gate sweep/suite plots interposer/compile/cc",
}
MOST_C_FILES = 25
SOURCE_SUFFIXES = {".c", ".h", ".cu", ".cuh"}

# JSON is a file format. Everywhere else in the command, data is C structs.
FOLDERS_WITHOUT_JSON = re.compile(r"plots|sweep/(?!store|cli|formats)")

# A weak symbol hides who calls whom, so it is only for what a sanitizer may define. The exception is a header that
# users' programs compile, where a weak definition is C's only way to share one variable among their files.
SANITIZER_NAME = re.compile(r"\b(__[amt]san_|Annotate)\w+")
FOLDER_WITH_WEAK_DEFINITIONS = "interposer/include"

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)
WEAK = r"__attribute__\s*\(\([^;{]*?\b(?:__)?weak(?:ref|__)?\b|#\s*pragma\s+weak\b"


def allowed_for(folder: str) -> set[str]:
    return {folder}.union(*(allowed_for(lower) for lower in LAYERS[folder].split()))


def included_folders(root: Path, file: Path) -> Iterator[tuple[str, str]]:
    """Each header of riffle's that the file includes, with its folder."""
    for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(), re.M):
        for path in ((file.parent / header).resolve(), (root / header).resolve()):
            if path.is_file() and path.is_relative_to(root):
                yield header, str(path.parent.relative_to(root))
                break


def has_weak_symbol_of_riffles(code: str) -> bool:
    macro = rf"#\s*define\s+(\w+)[^\n;]*(?:{WEAK})[^\n]*"
    marker = "|".join([WEAK, *(rf"\b{name}\b" for name in re.findall(macro, code))])
    statements = re.split(r"[;{}]", re.sub(macro, "", code))
    return any(re.search(marker, statement) and not SANITIZER_NAME.search(statement) for statement in statements)


def faults_in_file(root: Path, file: Path, folder: str) -> Iterator[str]:
    name = file.relative_to(root)
    for header, used in included_folders(root, file):
        if used not in allowed_for(folder):
            yield f"{name} includes {header}, but {folder}/ may not use {used}/"
    code = COMMENT_OR_LITERAL.sub(" ", file.read_text())
    if FOLDERS_WITHOUT_JSON.match(folder) and re.search(r"\bjson_t\b|<jansson\.h>", code):
        yield f"{name} uses json_t, which belongs in sweep/store/, sweep/formats/ and sweep/cli/"
    if folder != FOLDER_WITH_WEAK_DEFINITIONS and has_weak_symbol_of_riffles(code):
        yield f"{name} has a weak symbol of riffle's own; declare a hook instead"


def cycle_in(uses: dict[str, set[str]]) -> str:
    try:
        graphlib.TopologicalSorter({folder: used - {folder} for folder, used in uses.items()}).prepare()
    except graphlib.CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return ""


def faults(root: Path) -> Iterator[str]:
    if cycle := cycle_in({folder: set(row.split()) for folder, row in LAYERS.items()}):
        yield f"the table of layers has a cycle: {cycle}"
        return
    folders: dict[str, list[Path]] = {}
    for top in sorted({folder.split("/")[0] for folder in LAYERS}):
        for file in sorted((root / top).rglob("*")):
            if file.suffix in SOURCE_SUFFIXES:
                folders.setdefault(str(file.parent.relative_to(root)), []).append(file)
    if not folders:
        yield f"{root} holds no source of riffle"
    for folder, files in folders.items():
        if folder not in LAYERS:
            yield f"{folder}/ has no row in the table of {Path(__file__).name}"
            continue
        if (count := sum(file.suffix == ".c" for file in files)) > MOST_C_FILES:
            yield f"{folder}/ has {count} .c files; split it, so that each folder has at most {MOST_C_FILES}"
        for file in files:
            yield from faults_in_file(root, file, folder)
    uses = {name: {used for file in files for _, used in included_folders(root, file)} for name, files in folders.items()}
    if cycle := cycle_in(uses):
        yield f"these folders form a cycle: {cycle}"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent).resolve()))
    for fault in found:
        print(fault)
    sys.exit(1 if found else 0)
