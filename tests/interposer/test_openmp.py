"""The serial core in place of gcc's OpenMP runtime."""
import csv
import re

from harness import BUILD, TESTS, Case, by_name, compiled, needs_tool, verdicts


def behaviours(*flags, **compiler):
    return compiled("programs/behaviours.c", *flags, **compiler)


class NoFalseAlarm(Case):
    def check(self, case):
        for level in ("-O0", "-O2"):
            summary = self.sweep(compiled("programs/constructs.c", level), case, runs=30,
                                 options=("--threads", "1,2,3,5,64" if level == "-O0" else "4,7,9,16,33,256"))
            self.assertEqual(list(verdicts(summary).values()), ["reproducible"] * 3 + ["untested"], summary["detail"])

    def test_every_loop_schedule(self):
        self.check("loops")

    def test_ordered_monotonic_and_static_loops_keep_their_order(self):
        self.check("fixed_orders")

    def test_barriers_single_sections_critical_atomics_and_locks(self):
        self.check("synchronisation")

    def test_reductions_and_scans(self):
        self.check("reductions")

    def test_threadprivate_and_nested_teams(self):
        self.check("teams")

    def test_regions_of_other_threads_and_processes(self):
        self.check("other_threads")


class Findings(Case):
    def test_the_sample_cases_get_their_verdicts(self):
        with open(TESTS / "cases" / "openmp" / "EXPECTED.tsv") as table:
            cases = [case for case in csv.DictReader(table, delimiter="\t") if case["needs_races"] == "no"]
        self.assertEqual(len(cases), 10)
        for case in cases:
            options = ("--ignore", "^(threads|elapsed):", "--output", "density.bin", "--config", "2,3", "--timeout", "2")
            with self.subTest(case["name"]):
                self.assert_verdict(self.sweep(compiled(f"cases/openmp/{case['name']}.c"), runs=8, options=options),
                                    case["verdict"])

    def test_the_table_tells_thread_count_from_timing(self):
        self.assertEqual(list(verdicts(self.sweep(behaviours(), "merge_in_thread_order")).values()),
                         ["reproducible", "drifts", "reproducible", "untested"])
        self.assertEqual(verdicts(self.sweep(behaviours(), "drift"))["schedule"], "drifts")

    def test_a_deadlock_says_who_waits_where(self):
        summary = self.sweep(behaviours(), "deadlocks", options=("--config", "geometry", "--timeout", "200"))
        self.assertEqual(summary["detail"],
                         "with a team of 3: deadlock: thread 0 waits at a barrier, threads 1-2 wait for a lock")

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

    def test_an_unsupported_construct_is_named(self):
        self.assert_untested(self.sweep(behaviours(), "uses_tasks"), "GOMP_task")

    @needs_tool("clang")
    def test_clangs_runtime_is_named(self):
        if self.start("clang", "-fopenmp", TESTS / "programs" / "behaviours.c").returncode != 0:
            self.skipTest("needs clang's OpenMP runtime")
        self.assert_untested(self.sweep("./a.out", "merge_in_thread_order"), "__kmpc_")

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

    def test_no_entry_point_falls_through_to_the_real_runtime(self):
        def exported(library):
            return set(re.findall(r" [TW] ((?:GOMP_[a-z]|omp_)\w*)", self.start("nm", "-D", library).stdout))
        real = exported(self.start("gcc", "-print-file-name=libgomp.so.1").stdout.strip())
        self.assertIn("GOMP_parallel", real)
        self.assertEqual(real - exported(BUILD / "lib" / "riffle" / "libriffle-amplify.so"), set())
