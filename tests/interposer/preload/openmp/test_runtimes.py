"""The program's real OpenMP runtimes: their settings hold, they are never mixed, and nothing falls through to them."""
import re
import sys
from pathlib import Path

from harness import TESTS, Case, compiled, needs_clang, schedule_token, verdicts


def hosts(compiler="gcc"):
    return compiled("programs/hosts.c", "-D_GNU_SOURCE", "-Wl,-z,now", compiler=compiler)


class Runtimes(Case):
    def replay(self, *command, **options):
        return self.riffle("replay", schedule_token(1), "--", *command, **options)

    def build(self, *arguments):
        done = self.start("gcc", *arguments, f"-Wl,-rpath,{self.folder}")
        self.assertEqual(done.returncode, 0, done.stderr)

    def runtime_of(self, compiler):
        return re.search(r"libg?omp\S* => (\S+)", self.start("ldd", hosts(compiler)).stdout).group(1)


class Settings(Runtimes):
    def check(self, compiler, more=()):
        for env in (
            {"OMP_NUM_THREADS": "8,8"},
            {"OMP_NUM_THREADS": "8,1"},
            {"OMP_NUM_THREADS": "8,8,1"},
            {"OMP_NUM_THREADS": "8,8", "OMP_MAX_ACTIVE_LEVELS": "1"},
            {"OMP_NUM_THREADS": "8,8", "OMP_NESTED": "false"},
            {"OMP_PROC_BIND": "spread,close"},
            {"OMP_PROC_BIND": "spread"},
            {"OMP_NESTED": "1", "OMP_CANCELLATION": "1"},
            {"OMP_NESTED": "True", "OMP_CANCELLATION": "yes", "OMP_MAX_TASK_PRIORITY": "7"},
            {"OMP_NESTED": "off", "OMP_CANCELLATION": ".TRUE."},
            *more,
        ):
            with self.subTest(env):
                env = {"OMP_NUM_THREADS": "8", **env}
                command = (hosts(compiler), "prints_its_settings")
                plain = self.start(*command, env=env).stdout
                self.assertEqual(self.replay(*command, env=env).stdout, plain)
                self.assertEqual(self.replay("env", *map("=".join, env.items()), *command).stdout, plain)

    def test_libgomps(self):
        self.check("gcc")

    @needs_clang
    def test_llvms(self):
        self.check("clang")

    def test_nested_teams_are_varied_but_do_not_grow_without_bound(self):
        for team, inner in ((5, 5), (256, 16)):
            done = self.riffle("replay", schedule_token(0, team, "i", "geometry"), "--", hosts(), "nests_default_teams",
                               env={"OMP_NUM_THREADS": "2,2"})
            self.assertEqual(done.stdout, f"{team * inner}\n")

    @needs_clang
    def test_llvms_ways_to_ask_for_large_stacks(self):
        for script in ("KMP_STACKSIZE=30m $0 needs_large_stacks", "KMP_STACKSIZE=30000000 $0 needs_large_stacks",
                       "ulimit -s 30000 && $0 needs_large_stacks", "ulimit -s $(ulimit -Hs) && $0 needs_large_stacks",
                       "$0 asks_for_large_stacks"):
            with self.subTest(script):
                self.assertEqual(self.replay("bash", "-c", script, hosts("clang")).stdout, "12000\n")

    @needs_clang
    def test_llvms_deterministic_reduction(self):
        for setting, verdict in (("0", "drifts"), ("1", "reproducible")):
            summary = self.sweep(hosts("clang"), "reduces_floats", options=("--config", "schedule"),
                                 env={"KMP_DETERMINISTIC_REDUCTION": setting})
            self.assert_verdict(summary, verdict)


class Copies(Runtimes):
    def setUp(self):
        super().setUp()
        original = Path(self.runtime_of("gcc")).read_bytes()
        code = compiled("programs/hosts.c", "-D_GNU_SOURCE", "-c", "-fPIC")
        for name in ("abcd", "efgh"):
            (self.folder / f"lib{name}.so.1").write_bytes(original.replace(b"libgomp.so.1\0", f"lib{name}.so.1\0".encode()))
            self.build(code, "-shared", f"./lib{name}.so.1", "-o", f"{name}.so")

    def script(self, *lines):
        start = "import ctypes as c; run = lambda library, case: library.main(2, (c.c_char_p * 2)(b'', case))"
        return sys.executable, "-c", "\n".join((start, *lines))

    def test_each_library_keeps_its_own_in_plain_reruns(self):
        for mode in ("c.RTLD_LOCAL", "c.RTLD_GLOBAL"):
            script = self.script(f"a, b = c.CDLL('./abcd.so'), c.CDLL('./efgh.so', {mode})",
                                 "for each in (b, a, b, a): run(each, b'sums'), run(each, b'prints_its_settings')")
            summary = self.sweep(*script, runs=2, env={"OMP_NUM_THREADS": "3"})
            self.assertEqual(verdicts(summary)["schedule"], "reproducible")
            self.assertEqual((self.store / "runs/repeat-0000/stdout").read_text(),
                             self.start(*script, env={"OMP_NUM_THREADS": "3"}).stdout)

    def test_a_team_size_that_is_set_through_the_runtimes_handle_holds(self):
        script = self.script("a = c.CDLL('./abcd.so'); c.CDLL('libabcd.so.1').omp_set_num_threads(1)",
                             "run(a, b'reduces_floats')")
        self.assertEqual(self.replay(*script).stdout, self.start(*script).stdout)


class UnknownEntryPoints(Runtimes):
    SOURCE = TESTS / "programs/newer_runtime.c"

    def build_user(self, *flags):
        for part in ("RUNTIME", "HELPER"):
            self.build(self.SOURCE, f"-D{part}", "-shared", "-fPIC", "-o", f"{part}.so", *[f for f in flags if "hash" in f])
        self.build(self.SOURCE, *flags, "./RUNTIME.so", "./HELPER.so", "-o", "user")

    def assert_stopped(self, done):
        self.assertEqual((done.returncode, "reached" in done.stdout), (3, False), done.stderr)
        self.assertIn("does not support this entry point (GOMP_construct_of_2040)", done.stderr)

    def test_however_it_is_bound(self):
        for flags in ("-Wl,-z,lazy", "-Wl,-z,now -fno-plt", "-DTHROUGH_POINTER", "-DTHROUGH_POINTER -fno-pie -no-pie",
                      "-Wl,--hash-style=sysv", "-pg"):
            with self.subTest(flags):
                self.build_user(*flags.split())
                self.assertEqual(self.start("./user", "calls").stdout, "42\nreached\n")
                self.assert_stopped(self.replay("./user", "calls"))
                self.assertEqual(self.replay("./user").stdout, "42\n")

    def test_in_the_constructor_of_a_library_that_is_opened_later(self):
        self.build_user("-DAT_START", "-shared", "-fPIC")
        self.assert_stopped(self.replay(sys.executable, "-c", "import ctypes; ctypes.CDLL('./user')"))

    def test_found_by_name(self):
        self.build_user()
        script = "import ctypes; ctypes.CDLL('./RUNTIME.so').GOMP_construct_of_2040()"
        self.assert_stopped(self.replay(sys.executable, "-c", script))

    def check_all_of(self, compiler, pattern, unsupported):
        """Each is riffle's own or, if it is `unsupported`, a stub that ends the run as untested."""
        runtime = self.runtime_of(compiler)
        names = sorted(set(re.findall(f" [TW] ((?:{pattern})\\w*)(?:@@.*)?$", self.start("nm", "-D", runtime).stdout, re.M)))
        names = [name for name in names if not re.match("GOMP_(error|warning|offload_)|__kmpc_error|omp_display_env", name)]
        self.assertGreater(len(names), 200)
        (self.folder / "all.c").write_text(
            "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n"
            + "".join(f"void {name}(void);\n" for name in names) + "int main(void) { Dl_info in;\n"
            + "".join(f'dladdr({name}, &in), printf("{name} %s %d\\n", in.dli_fname, !in.dli_sname);\n'
                      for name in names) + "}")
        self.build("-w", "-fPIE", "-pie", "all.c", runtime)
        lines = self.replay("./a.out").stdout.splitlines()
        self.assertEqual((len(lines), [line for line in lines if "libriffle-" not in line]), (len(names), []))
        self.assertEqual([line for line in lines if line.endswith(" 1") and not re.match(unsupported, line)], [])

    def test_all_of_libgomps_are_implemented(self):
        # Those of versions after 12 that need a device.
        self.check_all_of("gcc", "GOMP_[a-z]|omp_", r"\w*(interop|_async|uid|GOMP_target_map_indirect_ptr)")

    @needs_clang
    def test_all_of_llvms_that_clang_calls_are_implemented_and_no_other_falls_through(self):
        # What only Intel's compilers and the runtime's own tests call, and what needs a device.
        self.check_all_of("clang", "GOMP_[a-z]|ompc?_|__kmpc_(?!atomic_)", (
            r"\w*(interop|_lock|barrier_master|bound_|rectang|collapsed_init|dist_dispatch|team_static|_section|taskid"
            r"|global_num_threads|in_parallel|invoke_task|ok_to_fork|task_parts|pause_resource|pop_num|task_get_"
            r"|register_vec|copyprivate_light|ompc_set_[dmns]|ompc_get_[at])"))
