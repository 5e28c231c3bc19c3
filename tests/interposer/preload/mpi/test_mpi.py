"""`riffle run -- mpirun …`, against a real MPI."""
import os
import re
import shlex
import shutil
import unittest

from harness import BUILD, HAS_MPI, MPI_SETTINGS, RIFFLE, Case, by_name, compiled, line_of, needs_tool, verdicts

os.environ.update(MPI_SETTINGS)
SOURCE = "interposer/preload/mpi/ranks.c"


def launch(*arguments, ranks="4"):
    return "mpirun", "-n", ranks, compiled(SOURCE, compiler="mpicc"), *arguments


@unittest.skipUnless(HAS_MPI, "needs MPI")
class Mpi(Case):
    def schedules(self, *command, runs=5):
        return self.sweep(*command, runs=runs, options=("--config", "schedule"))

    def test_each_reduction_drifts_and_keeps_the_rules(self):
        for name in ("reduce", "allreduce", "reduce_scatter", "scan"):
            with self.subTest(name):
                (schedule,) = self.schedules(*launch(name))["configurations"]
                self.assertEqual(schedule["verdict"], "drifts", schedule["detail"])
                self.assertLess(schedule["max_rel_error"], 1e-15)

    def test_exact_and_non_commutative_reductions_stay_right(self):
        self.assert_verdict(self.schedules(*launch("exact")), "reproducible")
        self.assertEqual(
            (self.store / "runs/schedule-0001/stdout").read_text(), "".join(f"rank {i} passed\n" for i in range(4))
        )

    def test_any_source_varies_replays_and_never_overtakes(self):
        for how in ("recv", "iprobe"):
            with self.subTest(how):
                summary = self.schedules(*launch("any_source", how), runs=3)
                self.assertEqual((summary["verdict"], summary["configurations"][0]["distinct"]), ("diverges", 3))
        replayed = self.riffle("replay", self.stored_runs("schedule")[2]["token"], "--", *launch("any_source", how))
        self.assertEqual(replayed.stdout, (self.store / "runs/schedule-0002/stdout").read_text())

    @needs_tool("mpifort")
    def test_fortran(self):
        for binding in ("mpi", "mpi_f08"):
            program = compiled("interposer/preload/mpi/sums.F90", f"-DBINDING={binding}", compiler="mpifort")
            self.assert_verdict(self.schedules("mpirun", "-n", "4", program), "drifts")
        (culprit,) = self.blame("mpirun", "-n", "4", program, runs=3, options=("--config", "3"))["culprits"]
        self.assertEqual((culprit["line"], culprit["cause"]), (10, "rounding"))

    def test_the_ranks_standard_error_is_joined_in_order(self):
        self.assert_verdict(self.schedules(*launch("logs"), runs=2), "reproducible")
        lines = (self.store / "runs/baseline-0000/stderr").read_text().splitlines()
        self.assertEqual([line.split()[1] for line in lines], [str(rank) for rank in range(4) for _ in range(20)])

    def test_timers_echoes_and_files_raise_no_alarm_at_any_number_of_ranks(self):
        (self.folder / "sum.bin").write_text("the user's own")
        summary = self.sweep(*launch("steady", "whole", ranks="{ranks}"), runs=4, options=("--ranks", "2,1,3"))
        self.assertEqual(
            verdicts(summary),
            {"repeat": "reproducible", "geometry": "reproducible", "schedule": "reproducible", "loop": "untested",
             "environment": "reproducible"},
        )
        self.assertEqual(
            [(run["ranks"], run["team"]) for run in self.stored_runs("geometry")], [(1, 8), (2, 16), (3, 8), (2, 1)]
        )
        self.assertEqual([each for each in summary["not_tested"] if "out of riffle's reach" in each], [])
        self.assertIn("sum.bin", by_name(self.stored_runs("schedule")[0]["outputs"]))
        self.assertEqual((self.folder / "sum.bin").read_text(), "the user's own")

    def test_a_change_with_the_number_of_ranks_is_named_and_replays(self):
        summary = self.sweep(
            *launch("steady", "fractions", ranks="{ranks}"), runs=1, options=("--config", "2", "--ranks", "1,3")
        )
        self.assert_verdict(summary, "drifts")
        self.assertIn("number of ranks, as from 1 to 3", summary["notes"][0])
        self.assertIn("on 3 ranks", self.start(RIFFLE, *shlex.split(summary["replay"])[1:]).stdout)

    def test_openmp_is_amplified_in_each_rank(self):
        self.assert_verdict(self.schedules(*launch("steady", "fractions", ranks="2"), runs=8), "drifts")

    def test_blame_names_the_call(self):
        for arguments, mark, cause in ((["reduce"], "reduce", "rounding"), (["any_source", "recv"], "receive", "logic")):
            blame = self.blame(*launch(*arguments, ranks="3"), runs=2, options=("--config", "3"))
            (culprit,) = blame["culprits"]
            self.assertNotIn(culprit["line"], [each["line"] for each in blame["cleared"]])
            self.assertEqual((culprit["line"], culprit["cause"]), (line_of(SOURCE, mark), cause))
            self.assertEqual([frame["function"] for frame in culprit["stack"]][-1], "main")
            self.assertEqual(culprit["stack"][0]["line"], culprit["line"])
            first = culprit["first_difference"]
            self.assertEqual(first["visit"], 1)
            self.assertRegex(first["variable"], r"^sums\[\d+\] of rank 2$" if mark == "reduce" else "^status.MPI_SOURCE$")
            if mark == "reduce":
                printed = (self.store / "runs/baseline-0000/stdout").read_text().splitlines()
                self.assertEqual(printed[int(re.search(r"\d+", first["variable"])[0])], f"rank 2: {first['baseline']}")

    def test_a_profiling_layer_sees_each_call_and_riffle_varies_what_it_passes_on(self):
        layer = compiled("interposer/preload/mpi/layer.c", "-shared", "-fPIC", compiler="mpicc")
        program = compiled(SOURCE, "-Wl,--no-as-needed", str(layer), compiler="mpicc")
        self.assert_verdict(self.schedules("mpirun", "-n", "4", program, "reduce", runs=2), "drifts")
        self.assertEqual((self.store / "runs/schedule-0001/stdout").read_text().count("the layer saw 1\n"), 4)

    def test_an_mpi_with_no_back_end_is_named(self):
        shutil.copytree(BUILD / "lib/riffle", self.folder / "lib/riffle",
                        ignore=shutil.ignore_patterns("*openmpi*", "*-read-*"))
        shutil.copytree(BUILD / "bin", self.folder / "bin", ignore=shutil.ignore_patterns("*-scan"))
        done = self.start(self.folder / "bin/riffle", "run", "--runs", "1", "--config", "3", "--",
                          *launch("reduce", ranks="2"))
        self.assertEqual(done.returncode, 3, done.stdout)
        self.assertIn("no back end for the program's Open MPI", " ".join(done.stdout.split()))
