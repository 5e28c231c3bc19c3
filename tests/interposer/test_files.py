"""Each run's private view of the files."""
import os
import shutil
import subprocess
import sys

from harness import RIFFLE, Case, compiled, needs_tool

SHELL_SCRIPT = """
set -e
cat input; echo more >> input; cat linked; echo new > made; mv made moved; mv input sub/input; ls -R . | grep -v riffle
mkdir -p a/b; cd a/b; echo deep > ../../sub/../a/b/file; cat file; basename "$(/bin/pwd)"; cd ../..
rm -r sub; test ! -e sub; mkdir sub; ls sub; rmdir empty; echo *; ln -s moved other; cat other; ln kept hard; echo x >> hard
cp -a tree copy; mv tree renamed; find copy renamed | sort; sed -i s/old/young/ copy/leaf; cat copy/leaf
printf '#!/bin/sh\\necho ran\\n' > tool; chmod +x tool; ./tool; touch stamp; truncate -s 2 moved; cat moved
rmdir copy 2>&1 || true; cat absent 2>&1 || true; mkdir kept 2>&1 || true; echo > absent/file || true
"""

PYTHON_SCRIPT = """
import glob, os, pathlib, shutil, tempfile
shutil.copytree("tree", "copy"); shutil.rmtree("tree"); os.replace("input", "kept")
with tempfile.TemporaryDirectory(dir=".") as scratch:
    pathlib.Path(scratch, "x").write_text("y")
with open("kept", "r+") as kept:
    kept.write("X")
print(sorted(glob.glob("[!r]*/**", recursive=True)), open("kept").read())
print(os.path.exists("linked"), os.path.relpath(os.path.realpath("copy/leaf")))
"""


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*") if "riffle-out" not in path.parts}


class View(Case):
    def setUp(self):
        super().setUp()
        for name in ("sub", "empty", "tree"):
            (self.folder / name).mkdir()
        for name, text in (("input", "given\n"), ("sub/inner", "1\n"), ("kept", "kept\n"), ("tree/leaf", "old\n")):
            (self.folder / name).write_text(text)
        (self.folder / "linked").symlink_to("input")

    def sweep_leaving_no_trace(self, *command, **options):
        before = contents(self.folder)
        summary = self.sweep(*command, **options)
        self.assertEqual(contents(self.folder), before)
        return summary

    def files_of_baseline(self):
        return {output["name"]: (self.store / "objects" / output["values"]).read_bytes()
                for output in self.stored_runs("baseline")[0]["outputs"] if output["kind"] != "stderr"}

    def check_against_the_real_file_system(self, *command):
        self.store = self.folder.with_name(self.folder.name + "-riffle-out")
        self.addCleanup(shutil.rmtree, self.store, ignore_errors=True)
        summary = self.sweep_leaving_no_trace(*command, runs=4, options=("--dir", self.store))
        self.assertEqual(summary["configurations"][0]["verdict"], "reproducible", summary["detail"])
        written = self.files_of_baseline()
        self.assertEqual(written.pop("standard output").decode(), self.start(*command).stdout)
        self.assertEqual(written, {name: (self.folder / name).read_bytes() for name in written})
        return set(written)

    def test_shell_tools_see_what_they_would_without_riffle(self):
        self.assertEqual(self.check_against_the_real_file_system("sh", "-c", SHELL_SCRIPT),
                         {"a/b/file", "moved", "kept", "hard", "copy/leaf", "renamed/leaf", "tool", "stamp"})

    def test_python_sees_what_it_would_without_riffle(self):
        self.assertEqual(self.check_against_the_real_file_system(sys.executable, "-c", PYTHON_SCRIPT), {"copy/leaf", "kept"})

    def test_a_written_file_is_found_and_runs_go_side_by_side(self):
        (self.folder / "sums.bin").write_bytes(b"\0\0\x80?")
        program = compiled("programs/behaviours.c")
        summary = self.sweep_leaving_no_trace(program, "writes_file", options=("--config", "3"))
        self.assertEqual((summary["verdict"], summary["configurations"][0]["values"]), ("drifts", 65))
        self.assertIn("4 at a time", self.riffle("run", "--jobs", "4", "--runs", "2", "--", program, "writes_file").stderr)

    def test_writes_elsewhere_are_redirected_and_scratch_files_are_no_results(self):
        elsewhere = self.folder.with_name(self.folder.name + ".out")
        random_name = '$(od -An -N9 -tx1 /dev/urandom | tr -d " " | tr 0-9 g-p)'
        script = f'mkdir __pycache__; echo $$ > __pycache__/a.pyc; touch {random_name}; "$0" drift > {elsewhere}'
        summary = self.sweep_leaving_no_trace("sh", "-c", script, compiled("programs/behaviours.c"))
        self.assertEqual((summary["verdict"], elsewhere.exists()), ("drifts", False))
        self.assertIn(str(elsewhere), summary["detail"])
        self.assertRegex(" ".join(summary["ignored"]), "scratch files such as '__pycache__/a.pyc'.*names change")

    def test_a_static_programs_file_is_found_too(self):
        program = compiled("programs/behaviours.c", "-static", "-Wl,--no-warnings")
        for options in ((), ("--output", "sums.bin")):
            self.sweep_leaving_no_trace(program, "writes_file", runs=2, options=options)
            self.assertEqual(len(self.files_of_baseline()["sums.bin"]), 256)

    @needs_tool("gfortran")
    def test_fortran_reads_without_a_copy_and_appends_to_one(self):
        (self.folder / "length.txt").write_text("3000\n")
        os.truncate(self.folder / "length.txt", 1 << 24)
        (self.folder / "log.txt").write_text("earlier\n")
        script = '"$0" exact && find "$RIFFLE_VIEW" -name length.txt | wc -l'
        summary = self.sweep_leaving_no_trace("sh", "-c", script, compiled("programs/solver.f90", compiler="gfortran"))
        self.assert_verdict(summary, "reproducible")
        written = self.files_of_baseline()
        self.assertEqual((written["log.txt"].split(), written["standard output"].split()[-1]),
                         ([b"earlier", b"done", b"3000"], b"0"))


class StandardInput(Case):
    def test_a_pipe_reaches_every_run_whole(self):
        summary = self.sweep(
            "sh", "-c", '"$0" naps; cksum', compiled("programs/behaviours.c"), runs=3, input="12345\n" * 200000
        )
        self.assert_verdict(summary, "reproducible")
        self.assertEqual((self.store / "runs" / "schedule-0002" / "stdout").read_text().split()[-1], "1200000")

    def test_a_pipe_that_never_closes_holds_nothing_up(self):
        with subprocess.Popen(
            [RIFFLE, "run", "--runs", "3", "--", compiled("programs/behaviours.c"), "echoes_input"],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as sweep:
            os.write(sweep.stdin.fileno(), b"42\n")
            self.assertEqual(sweep.wait(timeout=100), 0)
