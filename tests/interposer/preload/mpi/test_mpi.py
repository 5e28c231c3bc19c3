"""`riffle run -- mpirun …`, against a real MPI."""
import os
import re
import shlex
import unittest

from harness import HAS_MPI, MPI_SETTINGS, RIFFLE, Case, by_name, compiled, line_of, needs_tool, verdicts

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
        for how in ("recv", "irecv", "iprobe"):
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
            (culprit,) = self.blame(*launch(*arguments), runs=3, options=("--config", "3"))["culprits"]
            self.assertEqual((culprit["line"], culprit["cause"]), (line_of(SOURCE, mark), cause))
            first = culprit["first_difference"]
            self.assertEqual(first["visit"], 1)
            self.assertRegex(first["variable"], r"^sums\[\d+\] of rank 3$" if mark == "reduce" else "^status.MPI_SOURCE$")
            if mark == "reduce":
                printed = (self.store / "runs/baseline-0000/stdout").read_text().splitlines()
                self.assertEqual(printed[int(re.search(r"\d+", first["variable"])[0])], f"rank 3: {first['baseline']}")

    def test_an_order_that_is_left_to_the_library_is_a_gap(self):
        program = compiled("interposer/preload/mpi/open_orders.c", compiler="mpicc")
        summary = self.schedules("mpirun", "-n", "3", program, "open", runs=1)
        self.assertEqual((summary["verdict"], verdicts(summary)["schedule"]), ("untested", "reproducible"))
        named = {re.search(r"MPI_\w+", gap).group() for gap in summary["gaps"]}
        self.assertEqual(named, {"MPI_Iallreduce", "MPI_Iexscan", "MPI_Accumulate", "MPI_Fetch_and_op", "MPI_Win_lock",
                                 "MPI_Testany", "MPI_Test", "MPI_Irecv", "MPI_Recv_init", "MPI_File_write_shared"})

    def test_the_same_calls_are_no_gap_where_no_order_is_open(self):
        program = compiled("interposer/preload/mpi/open_orders.c", compiler="mpicc")
        summary = self.schedules("mpirun", "-n", "3", program, "closed", runs=1)
        self.assertEqual((summary["verdict"], summary["gaps"]), ("reproducible", []))

    def test_ranks_on_other_nodes_are_left_to_mpi(self):
        summary = self.schedules("mpirun", "-n", "3", "env", "OMPI_COMM_WORLD_LOCAL_SIZE=2", *launch("reduce")[3:], runs=1)
        self.assert_verdict(summary, "untested")
        self.assertIn("several nodes", self.riffle("report", self.store).stdout)
