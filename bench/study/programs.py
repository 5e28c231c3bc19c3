"""Which programs there are, and how each is called."""
import zipfile
from pathlib import Path
from typing import NamedTuple, Optional, Sequence

OURS = ("cutcp", "lbm", "mri-q", "mri-gridding", "sgemm", "spmv", "stencil", "md", "reduction", "neuralnet", "jacobi",
        "heat3d", "black-scholes", "bilateral", "filter-bank", "relaxation")
NETWORK_FILES = ("training_data_x", "training_data_y", "test_data_x", "test_data_y")


class Files(NamedTuple):
    """A program's inputs, below the folder of its name in --data, and below its data set in a Parboil installation."""
    inputs: tuple[str, ...]
    data_set: str
    output_type: str = "f32"
    operands: tuple[str, ...] = ()


FILES = {
    "cutcp": Files(("watbox.sl40.pqr",), "small"),
    "lbm": Files(("120_120_150_ldc.of",), "short", operands=("100",)),
    "mri-q": Files(("32_32_32_dataset.bin",), "small"),
    "mri-gridding": Files(("small.uks",), "small", "i32", ("32", "0")),
    "sgemm": Files(("matrix1.txt", "matrix2t.txt", "matrix2t.txt"), "small", "text"),
    "spmv": Files(("medium/bcsstk18.mtx", "medium/vector.bin"), "medium"),
    "stencil": Files(("128x128x32.bin",), "small", operands=("128", "128", "32", "100")),
}
SHOC_NAMES = {"md": "MD", "reduction": "Reduction", "neuralnet": "NeuralNet"}
SHOC_RATE_ROW = "\t.*\t.*\t"


class Program(NamedTuple):
    name: str
    command: list[str]
    options: tuple[str, ...] = ()
    folder: Optional[Path] = None


class Missing(Exception):
    pass


def require(paths: list[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise Missing(f"{path} does not exist")


def input_option(paths: list[Path]) -> list[str]:
    require(paths)
    for path in paths:
        if "," in str(path):
            raise Missing(f"{path} has a comma, which separates the programs' inputs")
    return ["-i", ",".join(map(str, paths))]


def unpack_network(archive: Path, scratch: Path) -> list[Path]:
    try:
        with zipfile.ZipFile(archive) as packed:
            members = {Path(name).name: name for name in packed.namelist()}
            for name in NETWORK_FILES:
                (scratch / name).write_bytes(packed.read(members[name]))
    except (OSError, KeyError, zipfile.BadZipFile) as problem:
        raise Missing(f"cannot unpack {archive}: {problem}") from None
    return [scratch / name for name in NETWORK_FILES]


def ours(name: str, binary: Path, data: Optional[Path], scratch: Path) -> Program:
    """A program whose folder is absent from the data generates its own."""
    if not data or not (data / name).is_dir():
        return Program(name, [str(binary)])
    if name == "neuralnet":
        return Program(name, [str(binary), *input_option(unpack_network(data / name / "nn_data.zip", scratch))])
    return Program(name, [str(binary), *input_option([data / name / file for file in FILES[name].inputs])])


def of_parboil(root: Path, backend: str, data: Optional[Path], only: Sequence[str]) -> list[Program]:
    found = []
    for name, files in FILES.items():
        if name not in only:
            continue
        for binary in sorted(root.glob(f"benchmarks/{name}/build/{backend}*/{name}")):
            inputs = [data / name / file if data else root / "datasets" / name / files.data_set / "input" / Path(file).name
                      for file in files.inputs]
            found.append(
                Program(
                    f"{name}/{binary.parent.name}",
                    [str(binary), *input_option(inputs), "-o", "result", "--", *files.operands],
                    ("--output", f"result:{files.output_type}"),
                )
            )
    return found


def of_shoc(root: Path, backend: str, only: Sequence[str]) -> list[Program]:
    """SHOC installs the network's data in bin, and NeuralNet looks for it in the working directory."""
    if backend != "cuda":
        raise Missing("SHOC has only CUDA programs: add --backend cuda")
    top, found = root / "bin", []
    for name, theirs in SHOC_NAMES.items():
        binary = top / "Serial" / "CUDA" / theirs
        if name not in only or not binary.is_file():
            continue
        if name == "neuralnet":
            require([top / "nn_data" / file for file in NETWORK_FILES])
        found.append(Program(f"{name}/shoc", [str(binary), "-s", "1", "-n", "1"], ("--ignore", SHOC_RATE_ROW), top))
    return found
