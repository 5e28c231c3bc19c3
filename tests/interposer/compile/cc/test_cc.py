"""`riffle cc` takes launchers and response files as the compiler does."""
import shutil
import unittest

from harness import HAS_MPI, TESTS, Case, needs_clang, needs_scanner, needs_tool, schedule_token

LAUNCHERS = ("env", "env -i PATH={path}", "env -u UNSET A=b nice -n 1", "taskset -c 0-1023", "timeout 200", "./launch")


class Cc(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(TESTS / "fixtures/programs/unmarked.c", self.folder / "dot.c")
        for name, script in (("launch", 'exec "$@"'), ("own-compiler", 'exec gcc "$@"')):
            (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / name).chmod(0o755)

    def cc(self, command):
        words = command.format(path="/usr/bin:/bin").split()
        done = self.riffle("cc", *words, env={"CCACHE_DIR": str(self.folder / "cache")})
        self.assertEqual((done.returncode, done.stderr), (0, ""), command)

    def has_race_hooks(self):
        return "riffle_races_found" in self.start("nm", "app").stdout

    def has_reordered_loops(self):
        reversed_sum = self.riffle("replay", schedule_token(1, 8, "r", "loop"), "--", "./app").stdout
        return reversed_sum != self.start("./app").stdout

    def check_launchers(self, option, compiler, holds, launchers=LAUNCHERS):
        for launcher in launchers:
            with self.subTest(launcher):
                (self.folder / "app").unlink(missing_ok=True)
                self.cc(f"{option} {launcher} {compiler} -fopenmp dot.c -o app")
                self.assertTrue(holds())

    def test_races_behind_launchers(self):
        self.check_launchers("--races", "gcc", self.has_race_hooks)
        self.check_launchers("--races", "./own-compiler", self.has_race_hooks, ("", "./launch"))

    @needs_clang
    def test_the_same_for_clang(self):
        self.check_launchers("--races", "clang", self.has_race_hooks, ("nice",))

    @needs_scanner
    def test_loops_behind_launchers(self):
        self.check_launchers("--loops", "gcc", self.has_reordered_loops)

    @needs_scanner
    @unittest.skipUnless(HAS_MPI, "needs MPI")
    def test_an_mpi_wrapper_behind_a_launcher(self):
        source = self.folder / "dot.c"
        source.write_text("#include <mpi.h>\n" + source.read_text())
        self.check_launchers("--loops", "mpicc", self.has_reordered_loops, ("nice",))
        self.check_launchers("--races", "mpicc", self.has_race_hooks, ("nice",))

    @needs_scanner
    @needs_tool("ccache")
    def test_a_cache_keeps_the_builds_apart(self):
        for option in ("", "--loops", "", "--loops", "--races"):
            self.cc(f"{option} ccache gcc -fopenmp -c dot.c")
            self.cc(f"{option} ccache gcc -fopenmp dot.o -o app")
            self.assertEqual((self.has_reordered_loops(), self.has_race_hooks()), (option == "--loops", option == "--races"))

    def check_response_files(self, option, compiler, holds):
        (self.folder / "inner").write_text("'-c'\n")
        (self.folder / "compile").write_text('-Werror -fopenmp @inner\n"dot.c" -o dot\\ object.o\n')
        (self.folder / "link").write_text("-fopenmp 'dot object.o' -Xlinker -E -o app")
        self.cc(f"{option} {compiler} @compile")
        self.cc(f"{option} {compiler} @link")
        self.assertTrue(holds())

    def test_races_with_response_files(self):
        self.check_response_files("--races", "gcc", self.has_race_hooks)

    @needs_clang
    def test_clang_is_given_nothing_that_it_would_not_use(self):
        self.check_response_files("--races", "clang", self.has_race_hooks)
        (self.folder / "shared").write_text("-shared -fPIC")
        self.cc("--races clang @shared dot.c -o library.so")

    @needs_scanner
    def test_loops_with_response_files(self):
        self.check_response_files("--loops", "gcc", self.has_reordered_loops)

    def test_what_links_nothing_is_not_made_to(self):
        (self.folder / "all.h").write_text("int f(void);\n")
        self.cc("--races gcc all.h -o all.h.gch")
        self.cc("gcc -x c-header dot.c -o dot.gch")
        self.assertEqual(self.riffle("cc", "--races", "nice", "gcc", "-v", "-I", ".").returncode, 0)
