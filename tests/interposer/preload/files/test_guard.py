"""What gets past libc's functions, what runs could share, and who may read a sweep."""
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import unittest
from pathlib import Path

from interposer.preload.files.view_case import ViewCase, habits, operate
from harness import BUILD, HAS_MPI, MPI_SETTINGS, RIFFLE, ROOT, compiled

PTRACE, SECCOMP = 101, 317
OVERWRITE = "write kept new 513".split()


def behaviours():
    return compiled("programs/behaviours.c")


def views_in_memory():
    return set(Path("/dev/shm").glob("riffle-view-*"))


class Guard(ViewCase):
    def beside_a_sum(self, *command, **options):
        return self.sweep_leaving_no_trace("sh", "-c", '"$0" naps; "$@"', behaviours(), *command, runs=2, **options)

    def test_a_bare_system_call_is_a_gap_unless_its_file_is_named(self):
        summary = self.beside_a_sum(operate(), "bare", *OVERWRITE)
        self.assertEqual((summary["verdict"], summary["complete"]), ("untested", False))
        self.assertRegex(summary["detail"], "operate .*'kept'.*--output")
        summary = self.beside_a_sum(operate(), "bare", *OVERWRITE, options=("--output", "kept"))
        self.assertEqual((summary["verdict"], self.files_of_baseline()["kept"]), ("reproducible", b"new"))

    def test_a_bare_renaming_is_no_gap_where_libc_wrote_the_file(self):
        summary = self.beside_a_sum("sh", "-c", 'echo new > made; "$0" bare rename made kept 0', operate())
        self.assertEqual((summary["verdict"], self.files_of_baseline()["kept"]), ("reproducible", b"new\n"))
        self.assertEqual(self.beside_a_sum(operate(), "bare", "rename", "kept", "moved", 0)["verdict"], "untested")

    def test_a_static_helper_disturbs_nothing(self):
        summary = self.beside_a_sum("sh", "-c", "echo 1 > made; /sbin/ldconfig -p > /dev/null")
        self.assertEqual((summary["verdict"], summary["complete"]), ("reproducible", True))

    def test_a_static_programs_threads_are_a_gap(self):
        summary = self.beside_a_sum(compiled("programs/behaviours.c", "-static", "-Wl,--no-warnings"), "naps",
                                    env={"OMP_NUM_THREADS": "2"})
        self.assertEqual(summary["verdict"], "untested")
        self.assertIn("link it dynamically", summary["detail"])

    def test_a_profile_is_no_result_and_replaces_none(self):
        (self.folder / "gmon.out").write_text("the user's own")
        summary = self.beside_a_sum(compiled("programs/behaviours.c", "-pg"), "naps")
        self.assertEqual(summary["verdict"], "reproducible")

    def test_a_library_is_in_the_view_whatever_its_name(self):
        for name in ("libnvf.so", "libmpi.so.40"):
            source = '#include <stdio.h>\n__attribute__((constructor)) void f() { fputs("new", fopen("kept", "w")); }'
            self.start("gcc", "-shared", "-fPIC", "-xc", "-", "-o", name, input=source, check=True)
            self.beside_a_sum("env", f"LD_PRELOAD=./{name}", "true")
            self.assertEqual(self.files_of_baseline()["kept"], b"new")

    def test_the_kernel_denies_even_a_call_that_has_the_views_pass(self):
        source = """#include "interposer/preload/base/kernel.h"
                    int printf(const char *, ...);
                    int main() { printf("%d %ld", syscall(444, 0, 0, 1), RIFFLE_KERNEL(unlink, "doomed")); }"""
        self.start("gcc", "-w", "-I", ROOT, "-xc", "-", "-o", "mistake", input=source, check=True)
        if int(self.start("./mistake").stdout.split()[0]) < 2:
            self.skipTest("needs Landlock")
        (self.folder / "doomed").touch()
        self.beside_a_sum("./mistake")
        self.assertEqual(self.files_of_baseline()["standard output"].split()[-1], b"-13")

    def test_without_ptrace_a_static_writer_is_stopped_and_named(self):
        program = operate("-static")
        done = self.start(compiled("interposer/preload/files/without.c"), PTRACE, RIFFLE, "run", "--runs", "2", "--",
                          program, "libc", *OVERWRITE)
        self.assertEqual((done.returncode, (self.folder / "kept").read_text()), (3, "kept\n"))
        self.assertRegex(done.stdout, re.compile("riffle's guard ended.*operate.*allow ptrace", re.S))

    def test_without_seccomp_nothing_is_run(self):
        done = self.start(compiled("interposer/preload/files/without.c"), SECCOMP, RIFFLE, "run", "--", "rm", "kept")
        self.assert_refused(done, "seccomp", "guard")
        self.assertTrue((self.folder / "kept").exists())

    def test_a_sweep_within_a_sweep_is_refused(self):
        self.assertIn("inside another", self.sweep(RIFFLE, "run", "--", "true")["detail"])

    @unittest.skipUnless(os.geteuid() == 0, "needs to give a file away")
    def test_a_program_that_loses_its_privileges_is_named(self):
        os.chown(shutil.copy("/bin/true", self.folder / "helper"), 65534, 0)
        (self.folder / "helper").chmod(0o4755)
        self.assertRegex(self.beside_a_sum("./helper")["detail"], "helper .*set-user-ID")

    def test_srun_passes_the_preload_on_whatever_it_is_told_to_export(self):
        """The stand-in starts its task as Slurm's daemon would: with only the variables listed, by a bare call."""
        source = r"""#define _GNU_SOURCE
            #include <stdlib.h>
            #include <string.h>
            #include <unistd.h>
            int main(int count, char **words) {
                int given = strncmp(words[1], "--export=", 9) == 0, kept = 0;
                char *list = given ? words[1] + 9 : getenv("SLURM_EXPORT_ENV"), *variables[99] = {0};
                for (char *name; (name = strsep(&list, ","));)
                    if (getenv(name))
                        variables[kept++] = getenv(name) - strlen(name) - 1;
                __asm__ volatile("syscall" : : "a"(59), "D"(words[1 + given]), "S"(words + 1 + given),
                                 "d"(variables) : "memory");
            }"""
        self.start("gcc", "-xc", "-", "-o", "srun", input=source, check=True)
        task = ("/bin/sh", "-c", 'echo "$0 $MINE" > kept', "--export=its-own")
        for option, setting, seen in (((), "NONE", b""), (("--export=NONE",), "ALL", b""), ((), "MINE", b"yes")):
            self.beside_a_sum("./srun", *option, *task, env={"SLURM_EXPORT_ENV": setting, "MINE": "yes"})
            self.assertEqual(self.files_of_baseline()["kept"], b"--export=its-own " + seen + b"\n")

    @unittest.skipUnless(HAS_MPI, "needs MPI")
    def test_mpis_files_are_in_the_view_in_every_mode_and_under_any_prefix(self):
        source = """#include <mpi.h>
            int main() {
                MPI_File file;
                MPI_Init(0, 0);
                MPI_File_open(MPI_COMM_WORLD, "input", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
                MPI_File_close(&file);
                MPI_File_open(MPI_COMM_WORLD, "ufs:kept", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
                MPI_File_write_at_all(file, 0, "KE", 2, MPI_CHAR, MPI_STATUS_IGNORE);
                MPI_File_close(&file);
                return MPI_Finalize();
            }"""
        self.start("mpicc", "-xc", "-", "-o", "ranks", input=source, check=True)
        self.sweep_leaving_no_trace("sh", "-c", "mpirun -n 2 ./ranks && test ! -e input && echo gone", runs=1,
                                    env={**MPI_SETTINGS, "OMPI_MCA_io": "^ompio"})
        self.assertEqual(self.files_of_baseline(), {"kept": b"KEpt\n", "standard output": b"gone\n"})


class Sharing(ViewCase):
    def setUp(self):
        super().setUp()
        self.habits, self.name = habits(), f"/{self.folder.name}"

    def our_segments(self):
        return [line for line in Path("/proc/sysvipc/shm").read_text().splitlines() if line.split()[3] == "4321"]

    def test_shared_memory_semaphores_and_queues_are_each_runs_own_and_are_removed(self):
        summary = self.sweep(self.habits, "makes_shared_objects", runs=4, options=("--jobs", "2"), env={"NAME": self.name})
        self.assertEqual(summary["configurations"][0]["verdict"], "reproducible")
        self.assertEqual(re.findall(r": (.*)", self.files_of_baseline()["standard output"].decode()), ["yes"] * 5)
        self.assertEqual((self.our_segments(), list(Path("/dev/shm").glob(f"*{self.folder.name}*"))), ([], []))

    def test_they_are_removed_however_riffle_ends(self):
        for ending in (signal.SIGTERM, signal.SIGKILL):
            sweep = self.begin("run", "--", self.habits, "makes_shared_objects", env={"NAME": self.name, "STAYS": "1"})
            self.await_true(self.our_segments)
            (memory,) = [view for view in views_in_memory() if list(view.rglob(self.folder.name))]
            sweep.send_signal(ending)
            sweep.wait()
            self.await_true(lambda: not self.our_segments() and not memory.exists())

    def test_a_lock_that_the_user_holds_stops_no_run(self):
        done = self.start("flock", "sub", RIFFLE, "run", "--json", "--runs", "2", "--",
                          "flock", "-n", "sub", behaviours(), "naps")
        self.assertEqual(json.loads(done.stdout)["verdict"], "reproducible")

    def test_runs_that_need_the_same_address_go_one_at_a_time(self):
        done = self.riffle("run", "--runs", "4", "--jobs", "4", "--", self.habits, "listens_on_a_fixed_name",
                           env={"NAME": self.name})
        self.assertIn("1 at a time", done.stderr)
        self.assertEqual({path.read_text()[-4:] for path in self.store.glob("runs/*/stdout")}, {"yes\n"})

    def test_only_its_owner_can_read_a_sweep(self):
        self.store.mkdir(mode=0o755)
        self.sweep("sh", "-c", 'cat kept; cp kept copy; "$0" drift', behaviours(), runs=2, umask=0)
        modes = {stat.S_IMODE(path.stat().st_mode) for path in self.store.rglob("*")}
        self.assertEqual((modes, stat.S_IMODE(self.store.stat().st_mode)), ({0o600, 0o700}, 0o755))


class Coverage(unittest.TestCase):
    HEADERS = ("dirent dlfcn fcntl fts ftw glob mntent mqueue nl_types semaphore spawn stdio stdlib unistd utime wordexp "
               "sys/inotify sys/ipc sys/mman sys/stat sys/statfs sys/statvfs sys/time sys/xattr").split()
    NEED_NO_STAND_IN = {
        "only for root": {"acct", "chroot", "revoke"},
        "take a name that is no path": {"getenv", "secure_getenv", "setenv", "unsetenv", "dlsym", "dlvsym", "memfd_create",
                                        "setlogin", "sethostname", "setdomainname", "ptsname_r", "getlogin_r",
                                        "gethostname", "getdomainname", "cuserid", "fgetxattr", "glob_pattern_p"},
        "loads a second libc, whose writes are gaps": {"dlmopen"},
        "only write, so the guard traps them": {"sem_open", "sem_unlink", "shm_unlink"},
        "only note it for posix_spawn": {"posix_spawn_file_actions_addopen", "posix_spawn_file_actions_addchdir_np"},
        "make up a name, and touch nothing": {"tempnam", "mktemp"},
    }

    def test_every_function_of_libc_that_takes_a_path_has_a_stand_in(self):
        """A call that only reads cannot be trapped, so a missing stand-in would read the user's file in silence."""
        text = subprocess.run(["gcc", "-E", "-P", "-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2", "-xc", "-"], text=True,
                              input="".join(f"#include <{name}.h>\n" for name in self.HEADERS), capture_output=True).stdout
        declared = re.findall(r"extern[^;(){}]*?(\w+) *\(([^;{]*)", text)
        takes_path = re.compile(r"char \*(const \*)?(__restrict )? *__(path|file|filename|name|dir|from|old|template|pattern"
                                r"|pathname|cat_name|argv|oldpath)\b")

        def exported(library):
            listed = subprocess.run(["nm", "-D", "--defined-only", library], capture_output=True, text=True).stdout
            return {line.split()[-1].split("@")[0] for line in listed.splitlines()}

        libc = subprocess.run(["gcc", "-print-file-name=libc.so.6"], capture_output=True, text=True).stdout.strip()
        wanted = {name for name, parameters in declared if takes_path.search(parameters)} & exported(libc)
        self.assertGreater(len(wanted), 100)
        missing = wanted - exported(BUILD / "lib/riffle/libriffle-watch.so.1") - set().union(*self.NEED_NO_STAND_IN.values())
        self.assertEqual(missing, set())
