"""Each run's private view of the files."""
import os
import re
import sys

from interposer.preload.files.view_case import ViewCase, habits, operate
from harness import compiled, needs_tool

SHELL_SCRIPT = """
set -e
cat input; echo more >> input; cat linked; echo new > made; mv made moved; mv input sub/input; ls -R .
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
print(sorted(glob.glob("**", recursive=True)), open("kept").read())
print(os.path.exists("linked"), os.path.relpath(os.path.realpath("copy/leaf")))
"""

LIBRARY_SCRIPT = """
mkdir lib; library() { echo "$2" | gcc -shared -fPIC -xc - -o "$1" -xnone $3; }
library lib/libinner.so 'int inner(void) { return 1; }'
library libouter.so 'int inner(void); int outer(void) { return inner() + 10; }' "-Llib -linner -Wl,-rpath,$PWD/lib"
library sub/libnamed.so 'int outer(void) { return 500; }'
echo '#include <dlfcn.h>
int printf(const char *, ...), inner(void);
int outer_in(const char *name) { return ((int (*)(void))dlsym(dlopen(name, RTLD_NOW), "outer"))(); }
int main(void) { printf("%d %d %d", inner(), outer_in("./libouter.so"), outer_in("libnamed.so")); }' |
    gcc -xc - -o main -Llib -linner -ldl '-Wl,-rpath,$ORIGIN/lib:$ORIGIN/sub'
./main
"""

PYTHON_PROCESSES = """
import multiprocessing, multiprocessing.shared_memory, pathlib
with multiprocessing.Manager() as manager, multiprocessing.Pool(2) as pool:
    print(list(manager.list(pool.map(abs, [-1, -2]))))
block = multiprocessing.shared_memory.SharedMemory(create=True, size=8)
print(multiprocessing.shared_memory.SharedMemory(block.name).size)
block.unlink()
pathlib.Path("fresh_module.py").write_text("print('imported')")
import fresh_module
"""


class View(ViewCase):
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
        script = f'mkdir __pycache__; echo $$ | tee b.pyc > __pycache__/a.pyc; touch {random_name}; "$0" drift > {elsewhere}'
        summary = self.sweep_leaving_no_trace("sh", "-c", script, compiled("programs/behaviours.c"))
        self.assertEqual((summary["verdict"], elsewhere.exists()), ("drifts", False))
        self.assertIn(str(elsewhere), summary["detail"])
        self.assertEqual(summary["ignored"], ["scratch files such as '__pycache__/a.pyc'"])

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

    def test_libcs_other_functions_see_what_they_would_without_riffle(self):
        for habit in ("walks", "looks_at_what_it_made", "changes_without_opening", "watches", "talks_through_sockets",
                      "sends_a_message", "locks", "starts_others", "keeps_the_guards_signal"):
            with self.subTest(habit):
                self.setUp()
                self.check_against_the_real_file_system(habits(), habit)

    def test_a_static_program_does_too(self):
        for habit in ("walks", "looks_at_what_it_made", "watches", "talks_through_sockets"):
            with self.subTest(habit):
                self.setUp()
                self.check_against_the_real_file_system(habits("-static"), habit)

    def test_a_program_in_go_is_traced_even_where_it_loads_libc(self):
        steps = "write kept new 513 show kept - 0 rename sub moved 0 show . - 2".split()
        self.check_against_the_real_file_system(operate("-DAS_GO"), "bare", *steps)

    def test_a_program_that_a_static_one_starts_with_no_environment_is_amplified(self):
        source = 'int execve(); int main(int count, char **words) { return execve(words[1], words + 1, 0); }'
        self.start("gcc", "-w", "-static", "-xc", "-", "-o", "launcher", input=source, check=True)
        summary = self.sweep_leaving_no_trace("./launcher", compiled("programs/behaviours.c"), "writes_file",
                                              options=("--config", "3"))
        self.assertEqual((summary["verdict"], summary["complete"]), ("drifts", True))

    @needs_tool("musl-gcc")
    def test_a_program_of_another_libc_runs_and_sees_the_view(self):
        source = 'int rename(), system(); int main() { rename("kept", "moved"); return system("cat moved; ls"); }'
        self.start("musl-gcc", "-w", "-xc", "-", "-o", "tool", input=source, check=True)
        self.check_against_the_real_file_system("./tool")

    def test_make_finds_no_file_from_the_future(self):
        rules = "printf 'last: middle\\n\\tcp middle last\\nmiddle: input\\n\\tcp input middle' > rules"
        self.check_against_the_real_file_system("sh", "-c", rules + "; for i in 1 2 3; do make -f rules; "
                                                "test $i = 2 && sleep 0.02 && touch input; done 2>&1; true")

    def test_libraries_that_the_run_has_built_are_the_ones_loaded(self):
        written = self.check_against_the_real_file_system("sh", "-ec", LIBRARY_SCRIPT)
        self.assertLessEqual({"lib/libinner.so", "main"}, written)

    def test_pythons_processes_find_each_other_and_a_module_that_was_just_written(self):
        self.check_against_the_real_file_system(sys.executable, "-Bc", PYTHON_PROCESSES)

    def test_a_changed_file_keeps_its_identity(self):
        script = "echo 1 >> kept; mv sub moved; stat -c '%d %i' kept moved moved/inner"
        self.check_against_the_real_file_system("sh", "-c", script)

    def test_a_child_that_is_known_by_a_descriptor_is_in_the_view_too(self):
        """riffle offers glibc 2.39's pidfd_spawn with any glibc."""
        script = ("import ctypes as c, os; file = c.c_int(); words = (c.c_char_p * 4)(b'sh', b'-c', b'echo new > kept');"
                  "c.CDLL(None).pidfd_spawnp(c.byref(file), b'sh', None, None, words, None);"
                  "os.waitid(os.P_PIDFD, file.value, os.WEXITED)")
        self.sweep_leaving_no_trace(sys.executable, "-Bc", script, runs=1)
        self.assertEqual(self.files_of_baseline()["kept"], b"new\n")

    def test_the_sweep_is_not_among_the_files(self):
        self.sweep_leaving_no_trace("sh", "-c", "ls; rm -r ./*; ls", runs=2)
        self.assertEqual(self.files_of_baseline()["standard output"].split(), b"empty input kept linked sub tree".split())

    def test_file_times_are_held_and_keep_their_order(self):
        script = """echo 1 > old; echo 2 > young; test young -nt old && test old -nt kept && echo in order
                    echo 3 > old; test old -nt young && echo again; touch -d @1700000000 young
                    stat -c '%n %y %z' old young .; gzip < old | cksum; tar c old | cksum; sleep 0.01"""
        summary = self.sweep_leaving_no_trace("sh", "-c", script, runs=4, env={"TZ": "UTC"})
        self.assertEqual((summary["configurations"][0]["verdict"], summary["ignored"]), ("reproducible", []))
        self.assertRegex(self.files_of_baseline()["standard output"].decode(),
                         re.compile(r"in order\nagain\nold 2033-05-18 .*young 2023-11-14 .*\. 2033-05-18 ", re.S))

    def plant_large_log(self):
        (self.folder / "log.txt").write_text("an earlier line\n" * (1 << 18))

    def blocks_in_view(self, script, *arguments):
        self.sweep_leaving_no_trace("sh", "-c", script + '; du -sk "$RIFFLE_VIEW"', *arguments, runs=2)
        return int(self.files_of_baseline()["standard output"].split()[-2])

    def test_appending_to_a_large_file_copies_none_of_it_and_the_result_is_what_was_added(self):
        self.plant_large_log()
        self.assertLess(self.blocks_in_view("echo one >> log.txt; chmod 600 log.txt; echo two >> log.txt"), 200)
        self.assertEqual(self.files_of_baseline()["log.txt"], b"one\ntwo\n")
        self.sweep_leaving_no_trace("sh", "-c", "exec 3>> log.txt; echo one >&3; uniq -c log.txt; echo two >&3", runs=2)
        written = self.files_of_baseline()
        self.assertEqual((written["standard output"].split(), written["log.txt"]),
                         (b"262144 an earlier line 1 one".split(), b"one\ntwo\n"))

    @needs_tool("gfortran")
    def test_so_does_fortrans_appending(self):
        self.plant_large_log()
        (self.folder / "length.txt").write_text("30\n")
        self.assertLess(self.blocks_in_view('"$0" exact', compiled("programs/solver.f90", compiler="gfortran")), 200)
        self.assertEqual(self.files_of_baseline()["log.txt"].split(), [b"done", b"30"])

    def test_a_file_is_a_result_if_its_contents_changed_whatever_its_times_say(self):
        script = "touch -r kept stamp; echo KEPT 1<> kept; touch -r stamp kept; rm stamp; : 1<> input"
        self.assertEqual(self.check_against_the_real_file_system("sh", "-c", script), {"kept"})
