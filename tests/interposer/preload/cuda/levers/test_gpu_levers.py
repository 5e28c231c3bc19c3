"""The levers that need no PTX, and blame by them, on a real GPU. test_levers.py has more of blame."""
import importlib.util
import os
import sys
import unittest

from harness import BUILD, TESTS, Case, needs_gpu, schedule_token
from interposer.preload.cuda.levers.stand_in_case import place

PROGRAM = BUILD / "tests/cuda/without_ptx"


def line_at(mark):
    return int(place("without_ptx.cu", mark).split(":")[1])


@needs_gpu
class WithoutPtx(Case):
    def blame_case(self, case):
        found = self.blame(PROGRAM, case, runs=2, options=("--config", "schedule"))
        self.assertNotIn("ended early", " ".join(found["notes"]))
        return found

    def replay(self, case, configuration, flags=""):
        done = self.riffle("replay", schedule_token(1, configuration=configuration, flags=flags), "--", PROGRAM, case)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout.splitlines()

    def test_every_kind_of_memory_is_restored_and_each_kernel_that_varies_is_named(self):
        found = self.blame_case("by-chance")
        self.assertEqual([(each["function"], each["cause"], each["stack"][0]["line"]) for each in found["culprits"]],
                         [("add_hidden", "rounding", line_at("rounds")), ("take_slots", "logic", line_at("slots"))])
        self.assertIn(found["culprits"][0]["line"] - line_at("hidden"), (0, 1))
        self.assertNotIn("skipped", " ".join(found["notes"]))

    def test_a_crowd_makes_a_few_blocks_end_in_other_orders(self):
        self.assertEqual([(each["function"], each["cause"]) for each in self.blame_case("few")["culprits"]],
                         [("add_hidden", "rounding"), ("add_few", "rounding")])

    def test_a_kernel_in_a_graph_is_named_by_the_line_that_captured_it(self):
        found = self.blame_case("graph")
        self.assertEqual([(each["function"], each["cause"], each["stack"][0]["line"]) for each in found["culprits"]],
                         [("add_hidden", "rounding", line_at("captured"))])
        self.assertNotIn("skipped", " ".join(found["notes"]))

    def test_an_edge_that_is_missing_in_a_graph_is_a_race(self):
        found = self.blame(PROGRAM, "no-edge", runs=3, options=("--config", "schedule"))
        self.assertEqual({(each["kind"], each["cause"], each["line"]) for each in found["culprits"]},
                         {("stream", "race", line_at("branches"))})

    def test_with_the_edge_no_order_of_the_branches_matters(self):
        self.assert_verdict(self.sweep(PROGRAM, "edge", runs=3, options=("--config", "schedule")), "reproducible")

    @unittest.skipUnless(os.environ.get("RIFFLE_THOROUGH"), "takes most of the GPU's memory; set RIFFLE_THOROUGH")
    def test_with_no_room_it_says_what_it_skipped_and_the_program_passes_its_own_check(self):
        found = self.blame_case("full")
        self.assertRegex(" ".join(found["notes"]), r"skipped (\d+) of the \1 launches to repeat, such as count: .* no room")

    def test_a_cooperative_sum_follows_the_multiprocessors_but_never_gets_more_than_there_are(self):
        small, large = (self.replay("size", "geometry", flags) for flags in ("m7", "m4000"))
        self.assertEqual((small[0], large), ("multiprocessors 7", self.start(PROGRAM, "size").stdout.splitlines()))
        self.assertNotEqual(small[1], large[1])

    def test_the_host_reads_a_copy_too_early(self):
        self.assertEqual(self.replay("early", "schedule", "s1of1")[0], "first 0.000000000e+00")

    def test_fresh_memory_is_zeros_but_under_environment(self):
        held, varied = (self.replay("unwritten", configuration)[1] for configuration in ("schedule", "environment"))
        self.assertEqual((held, held == varied), ("result 0.000000000e+00", False))


@needs_gpu
class KernelsThatWait(Case):
    def test_a_scan_is_repeated_and_a_kernel_that_waits_for_another_stream_is_not(self):
        found = self.blame(BUILD / "tests/cuda/culprits", "scan", runs=4, options=("--config", "schedule"))
        self.assertEqual([("DeviceScanKernel" in each["function"], each["cause"]) for each in found["culprits"]],
                         [(True, "rounding")], found)
        self.assertIn("await_word: it had not ended after a second", " ".join(found["notes"]))
        self.assertNotIn("ended early", " ".join(found["notes"]))


@needs_gpu
class Frameworks(Case):
    def script(self, name, module):
        if not importlib.util.find_spec(module):
            raise unittest.SkipTest(f"needs {module}")
        return TESTS / "interposer/preload/cuda/frameworks" / name

    def check_blame(self, script, remedy):
        found = self.blame(sys.executable, script, runs=2, options=("--config", "schedule"))
        line = 1 + [each.endswith("# rounds") for each in script.read_text().splitlines()].index(True)
        self.assertEqual([(each["cause"], each["line"]) for each in found["culprits"]], [("rounding", line)], found)
        self.assertIn(remedy, found["culprits"][0]["remedy"])

    def test_a_block_that_cupy_gives_out_again_is_filled(self):
        done = self.riffle("replay", schedule_token(1, configuration="environment"), "--", sys.executable,
                           self.script("cupy_unwritten.py", "cupy"), env={"XDG_CACHE_HOME": str(self.folder)})
        self.assertRegex(done.stdout, r"^last [1-9]\d*$", done.stderr)

    @unittest.skipUnless(os.environ.get("RIFFLE_THOROUGH"), "takes a minute; set RIFFLE_THOROUGH")
    def test_an_operation_in_pytorch_s_graph_is_named(self):
        self.check_blame(self.script("torch_graph.py", "torch"), "use_deterministic_algorithms")

    @unittest.skipUnless(os.environ.get("RIFFLE_THOROUGH"), "takes most of the GPU's memory; set RIFFLE_THOROUGH")
    def test_jax_leaves_room_for_the_repeats(self):
        self.check_blame(self.script("jax_scatter.py", "jax_plugins"), "XLA_FLAGS")
