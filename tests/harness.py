"""What the end-to-end tests share: a scratch folder, compilers behind `riffle cc`, and sweeps."""
import atexit
import contextlib
import fcntl
import hashlib
import json
import os
import re
import runpy
import shutil
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
BUILD = Path(os.environ.get("RIFFLE_BUILD", ROOT / "build")).resolve()
os.environ["RIFFLE_BUILD"] = str(BUILD)  # for the scripts that tests start in other folders
RIFFLE = BUILD / "bin" / "riffle"
DATA = Path(os.environ.get("RIFFLE_DATA", ROOT.parent / "shared" / "data")).resolve()

schedule_token = runpy.run_path(str(ROOT / "bench" / "speed" / "tokens.py"))["schedule_token"]

# What tests build for each other. pytest's workers inherit the folder from the process that starts them.
if "PYTEST_XDIST_WORKER" not in os.environ:
    os.environ["RIFFLE_TESTS_SHARED"] = tempfile.mkdtemp(prefix="riffle-tests-")
    atexit.register(shutil.rmtree, os.environ["RIFFLE_TESTS_SHARED"], ignore_errors=True)
SHARED = Path(os.environ["RIFFLE_TESTS_SHARED"])


def has_gpu():
    return bool(shutil.which("nvidia-smi")) and subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode == 0


HAS_CUDA_BUILD = (BUILD / "tests" / "gpu" / "correct").exists()
HAS_GPU = HAS_CUDA_BUILD and has_gpu()


def needs_gpu(test):
    """Such tests run one at a time, since some depend on how an otherwise idle GPU orders its work."""
    return pytest.mark.xdist_group("gpu")(unittest.skipUnless(HAS_GPU, "needs nvcc and a GPU")(test))


needs_data = unittest.skipUnless((DATA / "spmv").is_dir(), f"needs the third-party inputs in {DATA} (see RIFFLE_DATA)")
needs_scanner = unittest.skipUnless((BUILD / "bin" / "riffle-scan").exists(), "needs libclang")


HAS_MPI = bool(shutil.which("mpirun")) and (BUILD / "lib/riffle/libriffle-openmpi.so.1").exists()
# Shared memory alone, for quick starts and so that no rank listens on a network.
MPI_SETTINGS = dict(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_btl_vader_single_copy_mechanism="none",
)


def needs_tool(name):
    return unittest.skipUnless(shutil.which(name), f"needs {name}")


def needs_helper(*names):
    return unittest.skipUnless(all((BUILD / f"lib/riffle/riffle-read-{name}").exists() for name in names),
                               f"needs the libraries for {' and '.join(names)}")


def links_openmp(compiler):
    command = [compiler, "-fopenmp", "-x", "c", "-", "-o", os.devnull]
    return shutil.which(compiler) and subprocess.run(command, input=b"int main(){}", capture_output=True).returncode == 0


needs_clang = unittest.skipUnless(links_openmp("clang"), "needs clang and its OpenMP runtime")


def made_once(key, make):
    """A folder that `make(folder)` has filled. The first test to ask for a key makes it, and the other workers wait."""
    folder = SHARED / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.with_suffix(".done").exists():
            folder.mkdir(exist_ok=True)
            make(folder)
            folder.with_suffix(".done").touch()
    return folder


def compiled(source, *flags, compiler="gcc", races=False):
    """The binary of a file below tests/, built once for each set of flags."""
    name = Path(source).stem
    command = [RIFFLE, "cc", *["--races"] * races, compiler, "-O2", "-g", "-fopenmp", *flags, TESTS / source]
    command += ["-lm", "-latomic", "-o"]
    return made_once(command, lambda folder: subprocess.run([*command, folder / name], check=True)) / name


def code_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S).group(1)


def hardships():
    return compiled("programs/hardships.c")


HOSTILE = os.fsdecode(
    b'it\'s "$(touch hacked)" `touch hacked` <script>alert(1)\n\\ %j @{x} ]]> &amp; \xff\xc3\xef\xbf\xbe\x1b[2J</script>'
)


def line_of(source, mark):
    """The number of the one line that has this comment."""
    (number,) = [i for i, line in enumerate((TESTS / source).read_text().splitlines(), 1) if f"/* {mark} */" in line]
    return number


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


def verdicts(summary):
    return {config["name"]: config["verdict"] for config in summary["configurations"]}


PROGRESS = "will take about|^riffle: (so far, |to shorten it|waiting for the first plain run)"


class Summary(dict):
    """Equal to another that says the same, however often --resume, Slurm or --jobs had the program started for it."""

    def __eq__(self, other):
        return isinstance(other, dict) and {**self, "total_runs": None} == {**other, "total_runs": None}

    def __ne__(self, other):
        return not self == other


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="riffle-test-"))
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self.store = self.folder / "riffle-out"

    @contextlib.contextmanager
    def subTest(self, *labels, **named):
        """The first case to fail fails the test, and is named. Versions of pytest differ in what they make of unittest's."""
        try:
            yield
        except Exception:
            print("The case that failed:", ascii(named or labels))
            raise

    def start(self, *command, env=None, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run(
            [os.fsencode(word if isinstance(word, (bytes, Path)) else str(word)) for word in command],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
            env={**os.environ, **(env or {})},
            **options,
        )

    def riffle(self, *arguments, **options):
        return self.start(RIFFLE, *arguments, **options)

    def blame(self, *command, runs=12, options=("--config", "2,3,4"), **more):
        return self.sweep(*command, runs=runs, options=options, subcommand="blame", **more)

    def sweep(self, *command, runs=12, options=(), subcommand="run", **more):
        """Returns the JSON summary, having checked that the exit status goes with its verdict. `runs` may be None."""
        done = self.riffle(subcommand, "--json", *(("--runs", runs) if runs else ()), *options, "--", *command, **more)
        self.assertIn(done.returncode, (0, 1, 3), done.stderr)
        summary = Summary(json.loads(done.stdout))
        expected = {"reproducible": 0, "untested": 3}.get(summary["verdict"], 0 if summary["within_tolerance"] else 1)
        self.assertEqual(done.returncode, expected, done.stdout)
        return summary

    def assert_verdict(self, summary, verdict):
        self.assertEqual(summary["verdict"], verdict, json.dumps(summary["configurations"], indent=1))

    def assert_refused(self, done, *words, status=2):
        """One line on standard error names the cause, beside what riffle says of its progress."""
        lines = [line for line in done.stderr.splitlines() if not re.search(PROGRESS, line)]
        self.assertEqual((done.returncode, len(lines)), (status, 1), done.stderr + done.stdout)
        for word in words:
            self.assertIn(word, lines[0])

    def stored_runs(self, config):
        return [json.loads(path.read_text()) for path in sorted(self.store.glob(f"runs/{config}-*/run.json"))]

    def stored_orders(self, config, kind, n):
        """The order of that kind and length that each run of a configuration took."""
        found = []
        for folder in sorted(self.store.glob(f"runs/{config}-*")):
            start = 0
            for order in json.loads((folder / "run.json").read_text())["orders"]:
                if (order["kind"], order["n"]) == (kind, n):
                    found.append(struct.unpack_from(f"<{n}I", (folder / "orders.bin").read_bytes(), 4 * start))
                start += order["n"]
        return found

    def stored_values(self, run, name, code):
        output = by_name(run["outputs"])[name]
        return [value for (value,) in struct.iter_unpack(code, (self.store / "objects" / output["values"]).read_bytes())]

    def begin(self, *arguments, env=None):
        """Starts riffle in a process group of its own, and does not wait for it."""
        sweep = subprocess.Popen(
            [RIFFLE, *map(str, arguments)],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            env={**os.environ, **(env or {})},
        )
        self.addCleanup(lambda: (sweep.kill(), sweep.communicate()))
        return sweep

    def await_true(self, condition, seconds=60, pause=0.01):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(pause)
        return found
