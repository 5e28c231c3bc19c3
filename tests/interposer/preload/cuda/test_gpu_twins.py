"""Unmarked CUDA programs on a real GPU."""
import csv
import shutil

from harness import BUILD, TESTS, Case, by_name, needs_gpu, schedule_token, verdicts

PROGRAMS = BUILD / "tests" / "cuda"
EVERYTHING = ["blocks", "warps", "lanes", "delays"]
BUT_LANES = ["blocks", "warps", "delays"]


class Twins(Case):
    def check_against_plain_build(self, program, *arguments, plain=None, runs=6, options=()):
        """Returns what was amplified in each kernel, and what had no twin."""
        expected = self.start(PROGRAMS / f"{plain or program}-plain", *arguments)
        self.assertEqual((expected.returncode, expected.stderr), (0, ""))
        self.assertEqual(self.start(PROGRAMS / program, *arguments).stdout, expected.stdout)
        summary = self.sweep(PROGRAMS / program, *arguments, runs=runs, options=("--config", "3", "--allow-gaps", *options))
        self.assert_verdict(summary, "reproducible")
        self.assertEqual({path.read_text() for path in self.store.glob("runs/*/stdout")}, {expected.stdout})
        left = summary["gaps"] + [each for each in summary["not_tested"] if each.startswith("the order inside")]
        return {kernel["name"]: kernel["amplified"] for kernel in summary["kernels"]}, " ".join(left)


@needs_gpu
class SampleCases(Twins):
    def check(self, name, runs=20):
        with open(TESTS / "cases" / "cuda" / "EXPECTED.tsv") as table:
            expected = by_name(csv.DictReader(table, delimiter="\t"))[name]["verdict"]
        summary = self.sweep(PROGRAMS / name, runs=runs, options=("--config", "schedule"))
        self.assert_verdict(summary, expected)
        baseline = self.stored_runs("baseline")[0]["outputs"]
        return summary, sum(run["outputs"] != baseline for run in self.stored_runs("schedule"))

    def test_a_missing_barrier_shows_in_most_runs(self):
        self.assertGreaterEqual(self.check("tile_filter")[1], 10)

    def test_a_race_between_blocks_shows_in_most_runs(self):
        self.assertGreaterEqual(self.check("split_matvec")[1], 10)

    def test_float_atomics_drift(self):
        self.check("weighted_histogram", runs=3)

    def test_the_toolkits_kernels_are_varied_like_any_other(self):
        summary, _ = self.check("record_offsets", runs=6)
        self.assertEqual({part for kernel in summary["kernels"] for part in kernel["amplified"]}, set(EVERYTHING))


@needs_gpu
class NoFalseAlarm(Twins):
    def test_kernels_of_many_kinds(self):
        kernels, gaps = self.check_against_plain_build("ordinary")
        self.assertEqual(kernels, {"shapes": EVERYTHING, "whole_grid": BUT_LANES, "clusters": kernels["clusters"],
                                   "at_its_limits": EVERYTHING, "shuffles": BUT_LANES, "lockstep": BUT_LANES,
                                   "block_scan": BUT_LANES, "block_sort": BUT_LANES, "tensor_cores": BUT_LANES,
                                   "last_block_adds": EVERYTHING})
        self.assertIn("through_pointers: it calls through a pointer", gaps)

    def test_the_other_policies(self):
        for policy in ("sattolo", "reverse"):
            self.check_against_plain_build("ordinary", runs=2, options=("--policy", policy))

    def test_large_grids_whose_blocks_take_the_shortcut_or_pass_it_by(self):
        for policy in ("fisher-yates", "sattolo", "reverse"):
            kernels, gaps = self.check_against_plain_build("large_grids", runs=1, options=("--policy", policy))
            self.assertEqual((list(kernels.values()), gaps), ([EVERYTHING] * 4, ""))

    def test_a_grid_of_over_two_billion_blocks(self):
        self.assertEqual(self.check_against_plain_build("ordinary", "huge", runs=1), ({"huge_grid": ["blocks"]}, ""))

    def test_device_code_of_another_file_and_launches_from_the_gpu(self):
        kernels, gaps = self.check_against_plain_build("linked", runs=3)
        self.assertEqual((kernels["across_files"], len(kernels)), (EVERYTHING, 2))
        self.assertIn("launches from the GPU", gaps)

    def test_device_code_that_was_built_without_riffle(self):
        kernels, gaps = self.check_against_plain_build("half-linked", plain="linked", runs=2)
        self.assertNotIn("across_files", kernels)
        self.assertIn("across_files: it calls device code that was not built", gaps)

    def test_macros_beside_raw_indices(self):
        summary = self.sweep(PROGRAMS / "mixed", runs=50)
        self.assertEqual((verdicts(summary)["schedule"], summary["kernels"][0]["amplified"]), ("reproducible", BUT_LANES))
        self.assertNotIn("RIFFLE_BLOCK_IDX", " ".join(summary["not_tested"]))


@needs_gpu
class Launches(Twins):
    def check_every_way(self, program):
        summary = self.sweep(PROGRAMS / program, runs=8, options=("--config", "schedule"))
        self.assertEqual(summary["gaps"], [])
        self.assert_verdict(summary, "reproducible")
        self.assertIn("1 value of standard output that follows the clock", summary["ignored"][0])
        found, expected = ([line for line in text.splitlines() if " " in line] for text in (
            (self.store / "runs" / "schedule-0000" / "stdout").read_text(), self.start(PROGRAMS / "launches-plain").stdout))
        self.assertEqual(found, expected)
        self.assertEqual([kernel["amplified"] for kernel in summary["kernels"]], [EVERYTHING] * 9)
        for kernel in summary["kernels"]:
            self.assertGreater(by_name(kernel["block_orders"])["schedule"]["distinct_first"], 4, kernel["name"])

    def test_every_way(self):
        self.check_every_way("launches")

    def test_ptx_for_the_driver_to_compile_with_a_shared_runtime_and_a_stream_per_thread(self):
        self.check_every_way("launches-jit")

    def test_successive_launches_differ_and_a_token_repeats_them_without_the_gpus_shuffle_too(self):
        def first_blocks(riffle):
            return self.start(riffle, "replay", schedule_token(2), "--", PROGRAMS / "launches", "first").stdout.split()
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, self.folder / part, ignore=shutil.ignore_patterns("*.fatbin"))
        on_gpu, on_host = first_blocks(BUILD / "bin" / "riffle"), first_blocks(self.folder / "bin" / "riffle")
        self.assertGreater(len(set(on_gpu)), 3)
        # A launch that keeps its blocks close leaves the first place to the hardware.
        self.assertGreaterEqual(sum(a == b for a, b in zip(on_gpu, on_host)), 6)

    def test_the_lanes_of_one_warp_move(self):
        found = verdicts(self.sweep(PROGRAMS / "launches", "lanes", runs=8))
        self.assertEqual((found["repeat"], found["schedule"]), ("reproducible", "diverges"))

    def test_a_kernel_that_waits_for_lower_blocks_keeps_their_order(self):
        summary = self.sweep(PROGRAMS / "launches", "chain", runs=2, options=("--config", "schedule"))
        self.assert_verdict(summary, "reproducible")
        self.assertIn("chain: it may wait for lower-numbered blocks", " ".join(summary["not_tested"]))

    def test_a_kernel_that_hangs_is_stopped_and_named(self):
        summary = self.sweep(PROGRAMS / "launches", "stall", runs=2, options=("--config", "schedule", "--timeout", "6"))
        self.assert_verdict(summary, "fails")
        self.assertIn("the kernel stall, so it depends on block order", summary["detail"])
