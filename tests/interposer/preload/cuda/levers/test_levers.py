"""The levers that need no PTX, and blame by them, on the stand-in for the driver."""
import sys

from harness import Case, verdicts
from interposer.preload.cuda.levers.stand_in_case import driver_folder, named, on_stand_in, place

FROM_PYTHON = """import ctypes, sys
def step():
    exec('ctypes.CDLL(sys.argv[1]).main(2, (ctypes.c_char_p * 2)(b"", b"chance"))')
step()
"""


def at(mark):
    return place("faults.c", mark)


class OnStandIn(Case):
    def run_case(self, case, config, runs=3, options=(), **more):
        return self.sweep(on_stand_in("faults.c"), case, runs=runs, options=("--config", config, *options), **more)

    def blame_case(self, case, config, **more):
        return self.run_case(case, config, subcommand="blame", **more)


class Streams(OnStandIn):
    def test_a_missing_wait_shows_in_its_stream_s_turn_alone(self):
        summary = self.run_case("no-wait", "repeat,schedule", runs=4)
        self.assertEqual(verdicts(summary), {"repeat": "reproducible", "schedule": "drifts"})
        baseline = self.stored_runs("baseline")[0]["outputs"]
        self.assertEqual([run["outputs"] != baseline for run in self.stored_runs("schedule")], [True, False, True, False])
        self.assertIn("s1of2", summary["worst"])
        self.assertIn("result 0.0", self.riffle("replay", summary["worst"], "--", on_stand_in("faults.c"), "no-wait").stdout)

    def test_with_the_wait_the_sweep_is_complete_though_no_kernel_has_a_twin(self):
        summary = self.run_case("wait", "schedule")
        self.assertEqual((summary["verdict"], summary["complete"], summary["launches"]), ("reproducible", True, 3))
        self.assertEqual({each["name"]: each["share"] for each in summary["levers"]}, {"twins": 0, "streams": 1})
        self.assertIn("the order inside", " ".join(summary["not_tested"]))

    def test_blame_names_the_launch_that_nothing_waits_for(self):
        self.assertEqual(named(self.blame_case("no-wait", "schedule")), [(at("unawaited"), "stream", "race")])

    def test_or_the_copy_that_the_host_reads_too_early(self):
        self.assertEqual(named(self.blame_case("early", "schedule")), [(at("early"), "stream", "race")])


class Multiprocessors(OnStandIn):
    def reported(self):
        return [run["gpu"]["multiprocessors"] for run in self.stored_runs("geometry")]

    def test_blame_names_the_sum_and_not_the_other_kernel_that_follows_the_size(self):
        found = self.blame_case("size", "geometry")
        self.assertEqual(named(found), [(at("sized"), "kernel", "rounding")])
        self.assertEqual(found["culprits"][0]["depends_on"], ["geometry"])

    def test_printing_the_size_is_no_result(self):
        self.assert_verdict(self.run_case("prints-size", "geometry"), "reproducible")
        self.assertEqual(self.reported(), [16, 78, 40])

    def test_a_list_keeps_to_what_the_gpu_has(self):
        self.run_case("prints-size", "geometry", options=("--multiprocessors", "7,500,9"))
        self.assertEqual(self.reported(), [7, 9, 7])
        summary = self.run_case("size", "geometry", runs=1, options=("--multiprocessors", "500"))
        self.assertEqual((summary["verdict"], self.reported()), ("untested", [100]))
        self.assertIn("this GPU has 100", summary["detail"])

    def test_a_bad_list_is_refused(self):
        self.assert_refused(self.riffle("run", "--multiprocessors", "0", "--", "true"), "--multiprocessors")


class Tuners(OnStandIn):
    def test_a_python_program_that_times_the_gpu_is_told_that_its_choices_were_not_varied(self):
        timing = "import ctypes as c; t = c.c_float(); c.CDLL('libcuda.so.1').cuEventElapsedTime(c.byref(t), 0, 0)"
        summary = self.sweep(sys.executable, "-I", "-S", "-c", timing, runs=1, options=("--config", "schedule"),
                             env={"LD_LIBRARY_PATH": str(driver_folder())})
        self.assertIn("cudnn.benchmark", " ".join(summary["not_tested"]))


class FreshMemory(OnStandIn):
    def test_it_is_held_at_zeros_and_blame_names_the_allocation_that_is_read_unwritten(self):
        self.assert_verdict(self.run_case("unwritten", "schedule"), "reproducible")
        self.assertEqual(named(self.blame_case("unwritten", "environment")),
                         [(at("unwritten"), "allocation", "uninitialised")])

    def test_so_is_a_block_that_pytorch_gives_out_again(self):
        self.assertEqual(named(self.blame_case("cached", "environment")), [(at("cached"), "allocation", "uninitialised")])
        self.assertIn("profiled 4000", (self.store / "runs/baseline-0000/stdout").read_text())


class Repeats(OnStandIn):
    def test_one_run_names_the_kernel_that_varies_and_not_the_one_that_passes_it_on(self):
        found = self.blame_case("chance", "schedule", runs=20)
        self.assertEqual(named(found), [(at("rounds"), "kernel", "rounding")])
        self.assertEqual([frame["function"] for frame in found["culprits"][0]["stack"]], ["by_chance", "main"])
        self.assertNotIn("ended early", " ".join(found["notes"]))
        self.assertLessEqual(found["runs"], 13)

    def test_under_python_a_culprit_has_the_script_s_line_and_stack(self):
        (self.folder / "train.py").write_text(FROM_PYTHON)
        found = self.sweep(sys.executable, "-I", "-S", "train.py", on_stand_in("faults.c", "-shared", "-fPIC"),
                           options=("--config", "schedule"), subcommand="blame")
        (culprit,) = found["culprits"]
        self.assertEqual((culprit["file"], culprit["line"], culprit["function"]), ("train.py", 3, "add_by_chance"))
        self.assertEqual([(frame["line"], frame["function"]) for frame in culprit["stack"]],
                         [(1, "<module>"), (3, "step"), (4, "<module>")])

    def test_a_kernel_that_is_steady_on_an_idle_device_varies_in_a_crowd(self):
        self.assertEqual(named(self.blame_case("habit", "schedule")), [(at("habit"), "kernel", "rounding")])

    def test_slots_that_go_by_arrival_are_logic(self):
        self.assertEqual(named(self.blame_case("slots", "schedule")), [(at("slots"), "kernel", "logic")])

    def test_with_no_room_it_says_what_it_skipped_and_the_program_passes_its_own_check(self):
        found = self.blame_case("chance", "schedule", env={"STAND_IN_MEGABYTES": "100"})
        self.assertEqual(found["culprits"], [])
        self.assertRegex(" ".join(found["notes"]), r"skipped (\d+) of the \1 launches to repeat, such as fill: .* no room")
        self.assertNotIn("ended early", " ".join(found["notes"]))
