"""The serial core in place of an OpenMP runtime: what it finds, and what it leaves untested."""
import csv
import itertools
import sys

from harness import TESTS, Case, by_name, compiled, needs_clang, needs_tool, verdicts


def behaviours(*flags, **compiler):
    return compiled("programs/behaviours.c", *flags, **compiler)


class RealPrograms(Case):
    def waits(self, case, compiler="g++", **options):
        return self.sweep(compiled("programs/waits.cpp", "-std=c++17", compiler=compiler), case, **options)

    def test_waits_outside_openmp_end_and_still_replay(self):
        for case in ("spins", "mutexes_and_conditions", "exceptions_and_timed_waits"):
            summary = self.waits(case)
            self.assert_verdict(summary, "reproducible")
            self.assertNotIn("exact replay", " ".join(summary["not_tested"]))

    def test_a_long_computation_on_a_busy_machine_is_not_taken_for_a_spin(self):
        summary = self.waits("computes_for_long", options=("--config", "schedule", "--policy", "reverse", "--jobs", "6"))
        self.assertEqual(summary["configurations"][0]["distinct"], 1)
        self.assertEqual({path.read_text() for path in self.store.glob("runs/baseline*/stdout")}, {"01\n"})

    def test_a_spin_that_never_repeats_is_overtaken(self):
        summary = self.waits("counts_its_spins", runs=4, options=("--timeout", "1"))
        self.assert_verdict(summary, "reproducible")
        self.assertIn("exact replay", " ".join(summary["not_tested"]))

    def test_a_deadlock_on_a_mutex_is_reported_at_once(self):
        summary = self.waits(
            "holds_a_mutex_at_a_barrier", options=("--config", "2", "--timeout", "200"), env={"OMP_NUM_THREADS": "1"}
        )
        self.assertRegex(summary["detail"], "0 waits at a barrier, .*; threads 1-2 wait for a mutex .* that thread 0 holds")

    @needs_clang
    def test_a_cpp_table_with_a_timer(self):
        for compiler in ("g++", "clang++"):
            summary = self.waits("writes_a_timed_table", compiler)
            self.assertEqual((summary["verdict"], summary["configurations"][2]["values"]), ("drifts", 1))

    @needs_tool("gfortran")
    def test_fortran(self):
        (self.folder / "length.txt").write_text("3000\n")
        for flags in (("-O0",), ("-O2", "-fdefault-integer-8")):
            program = compiled("programs/solver.f90", *flags, compiler="gfortran")
            self.assert_verdict(self.sweep(program, "exact"), "reproducible")
            summary = self.sweep(program)
            self.assertEqual((summary["verdict"], summary["configurations"][2]["values_differing"]), ("drifts", 2))

    def test_a_library_that_python_opens(self):
        library = compiled("programs/behaviours.c", "-shared", "-fPIC")
        script = f"import ctypes; ctypes.CDLL('{library}').main(2, (ctypes.c_char_p * 2)(b'', b'drift'))"
        self.assertEqual(verdicts(self.sweep(sys.executable, "-c", script, runs=6))["schedule"], "drifts")

    @needs_tool("gdb")
    def test_a_debugger_stops_in_the_replayed_run(self):
        summary = self.sweep(behaviours("-O0"), "exits_badly", runs=59, options=("--config", "schedule"))
        steps = [word for step in ("break exit", "run", "backtrace", "continue") for word in ("-ex", step)]
        done = self.riffle(
            "replay",
            summary["worst"],
            "--",
            "gdb",
            "-nx",
            "-batch",
            "-iex",
            "set debuginfod enabled off",
            "-iex",
            "set breakpoint pending on",
            *steps,
            "--args",
            behaviours("-O0"),
            "exits_badly",
        )
        if "ptrace" in done.stderr:
            self.skipTest("needs leave to trace a process")
        self.assertRegex(done.stdout, r"(?s)in exits_badly .*exited with code 05")


class Findings(Case):
    def check_sample_cases(self, compiler):
        with open(TESTS / "cases" / "openmp" / "EXPECTED.tsv") as table:
            cases = [case for case in csv.DictReader(table, delimiter="	") if case["needs_races"] == "no"]
        self.assertEqual(len(cases), 10)
        for case, level in itertools.product(cases, ("-O0", "-O2")):
            program = compiled(f"cases/openmp/{case['name']}.c", level, compiler=compiler)
            with self.subTest((case["name"], level)):
                self.assert_verdict(self.sweep(program, runs=6, options=("--config", "2,3")), case["verdict"])

    def test_the_sample_cases_from_gcc(self):
        self.check_sample_cases("gcc")

    @needs_clang
    def test_the_sample_cases_from_clang(self):
        self.check_sample_cases("clang")

    def test_the_smallest_team_that_fails_is_given(self):
        summary = self.sweep(compiled("cases/openmp/grey_levels.c"), runs=30, options=("--config", "geometry"))
        self.assertEqual(summary["configurations"][0]["smallest_team"], 9)

    def test_tasks_run_in_many_orders(self):
        self.assertEqual(verdicts(self.sweep(behaviours(), "prints_from_tasks"))["schedule"], "diverges")

    def test_the_table_tells_thread_count_from_timing(self):
        self.assertEqual(list(verdicts(self.sweep(behaviours(), "merge_in_thread_order")).values()),
                         ["reproducible", "drifts", "reproducible", "untested", "reproducible"])
        self.assertEqual(verdicts(self.sweep(behaviours(), "drift"))["schedule"], "drifts")

    def test_a_deadlock_says_who_waits_where(self):
        summary = self.sweep(behaviours(), "deadlocks", options=("--config", "geometry", "--timeout", "200"))
        self.assertRegex(summary["detail"], r"^with a team of 3: deadlock: thread 0 waits at a barrier, "
                                            r"at \S*behaviours.c:\d+; threads 1-2 wait for a lock, at \S*behaviours.c:\d+$")

    def test_a_token_replays_the_same_bits_100_times(self):
        summary = self.sweep(behaviours(), "drift", options=("--config", "schedule"))
        (worst,) = [run for run in self.stored_runs("schedule") if run["token"] == summary["worst"]]
        stored = (self.store / "objects" / worst["outputs"][0]["values"]).read_text()
        self.assertNotEqual(stored, (self.store / "runs" / "baseline-0000" / "stdout").read_text())
        replays = [self.riffle("replay", summary["worst"], "--", behaviours(), "drift").stdout for _ in range(100)]
        self.assertEqual(replays, [stored] * 100)

    def test_threads_and_chunks_are_recorded_in_every_configuration(self):
        summary = self.sweep(behaviours(), "drift", runs=100, env={"OMP_NUM_THREADS": "4"})
        sites = {site["kind"]: by_name(site["configurations"]) for site in summary["orders"]}
        for kind, plain_items in (("threads", 4), ("chunks", 80)):
            self.assertEqual((sites[kind]["repeat"]["orders"], sites[kind]["repeat"]["most_items"]), (100, plain_items))
            self.assertEqual(sites[kind]["geometry"]["displacement"], 0)
            self.assertAlmostEqual(sites[kind]["schedule"]["displacement"], 0.33, delta=0.02)
        self.assertEqual({order[-1] for order in self.stored_orders("schedule", "chunks", 80)}, {79})


class NoFalseGreen(Case):
    def assert_untested(self, summary, words):
        self.assert_verdict(summary, "untested")
        self.assertIn(words, summary["detail"])
        self.assertIn(words, " ".join(summary["not_tested"]))

    @needs_clang
    def test_an_unsupported_entry_point_is_named(self):
        (self.folder / "own.c").write_text("int __kmpc_get_taskid(void);\nint main(void) { __kmpc_get_taskid(); }")
        self.assert_untested(self.sweep(compiled(self.folder / "own.c", compiler="clang")), "__kmpc_get_taskid")

    def test_a_serial_program(self):
        self.assert_untested(self.sweep("echo", "1.5"), "no OpenMP region")

    def test_a_static_program(self):
        self.assert_untested(self.sweep(behaviours("-static", "-Wl,--no-warnings"), "merge_in_thread_order"), "statically")

    def test_a_program_with_nothing_to_compare(self):
        self.assert_untested(self.sweep(behaviours(), "prints_nothing"), "nothing to compare")
        self.assert_untested(self.sweep(behaviours(), "drift", options=("--match", "absent")), "nothing to compare")

    def test_plain_reruns_alone(self):
        self.assert_verdict(self.sweep(behaviours(), "merge_in_thread_order", options=("--config", "repeat")), "untested")

    def test_a_fixed_team_leaves_geometry_untested(self):
        found = verdicts(self.sweep(behaviours(), "fixes_team"))
        self.assertEqual((found["geometry"], found["schedule"]), ("untested", "reproducible"))
