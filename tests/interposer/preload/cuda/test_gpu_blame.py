"""`riffle blame` on kernels, on a real GPU."""
import csv
import json
import re
import unittest
from pathlib import Path

from harness import BUILD, TESTS, Case, by_name, line_of, needs_gpu, schedule_token, verdicts

PROGRAMS, MARKED, RACY = BUILD / "tests" / "cuda", BUILD / "tests" / "gpu", BUILD / "bench" / "racy"


class Blaming(Case):
    def check(self, expected, *command, config="3"):
        found = self.blame(*command, runs=4, options=("--config", config))
        causes = {each["function"]: each["cause"] for each in found["culprits"]}
        self.assertEqual(causes, expected, json.dumps(found, indent=1))
        return found

    def lines(self, sites):
        return [(Path(each["file"]).name, each["line"]) for each in sites]


@needs_gpu
class SampleCases(Blaming):
    def check_case(self, name, kernel):
        with open(TESTS / "cases" / "cuda" / "EXPECTED.tsv") as table:
            expected = by_name(csv.DictReader(table, delimiter="\t"))[name]
        found = self.check({kernel: expected["cause"]}, PROGRAMS / name)
        self.assertEqual(found["verdict"], expected["verdict"])
        self.assertGreater(found["culprits"][0]["confidence"], 0.95)
        source = (TESTS / "cases" / "cuda" / f"{name}.cu").read_text()
        line = source[:source.index("__global__")].count("\n") + 1
        self.assertIn(self.lines(found["culprits"])[0], [(f"{name}.cu", line), (f"{name}.cu", line + 1)])

    def test_float_atomics(self):
        self.check_case("weighted_histogram", "fill_bins")

    def test_a_race_beside_integer_atomics(self):
        self.check_case("split_matvec", "matvec")

    def test_a_missing_barrier(self):
        self.check_case("tile_filter", "blend")

    def test_a_correct_program(self):
        self.assertEqual(self.check({}, PROGRAMS / "record_offsets")["verdict"], "reproducible")


@needs_gpu
class UnderTheGpusOwnOrder(Blaming):
    def test_only_the_sums_that_reach_the_result_are_named(self):
        found = self.check({"fill_bins": "rounding", "add_wide": "rounding"}, PROGRAMS / "culprits", "sums")
        self.assertEqual({each["function"] for each in found["cleared"]}, {"add_unread", "count_items"})
        self.assertTrue(found["confirmed"])

    def test_a_race_is_told_from_the_rounding_around_it(self):
        causes = {"fill_bins": "rounding", "add_wide": "rounding", "mirror": "race"}
        self.check(causes, PROGRAMS / "culprits", "sums-and-race")

    def test_sums_that_shrink_from_launch_to_launch(self):
        self.check({"relax": "rounding"}, PROGRAMS / "culprits", "solver")

    def test_a_race_that_shows_unaided(self):
        self.check({"add_unguarded": "race"}, PROGRAMS / "culprits", "unguarded")

    def test_a_race_in_memory_that_no_argument_points_to(self):
        self.check({"add_unguarded_to_hidden": "race"}, PROGRAMS / "culprits", "hidden")

    def test_a_race_that_no_schedule_steadies(self):
        self.check({"mirror_words": "race"}, PROGRAMS / "culprits", "race-among-others")

    def test_a_last_block_sum_is_rounding(self):
        self.check({"add_last": "rounding"}, PROGRAMS / "culprits", "last-block")

    def test_a_queue_is_no_race(self):
        self.check({"enqueue": "logic"}, PROGRAMS / "culprits", "queue")

    def test_each_of_several_kernels_that_vary_has_its_own_cause(self):
        found = self.check({"fill_bins": "rounding", "add_opposites": "rounding", "add_under_lock": "rounding",
                            "clear_and_add": "race", "link_items": "logic"}, PROGRAMS / "culprits", "several")
        self.assertEqual({each.get("share") or 0 for each in found["culprits"]}, {0})

    def test_printed_lines_are_no_race(self):
        self.check_no_cause("greetings")

    def test_a_kernel_that_the_host_seeds_is_no_race(self):
        self.check_no_cause("dice")

    def check_no_cause(self, case):
        found = self.blame(PROGRAMS / "culprits", case, runs=4, options=("--config", "3"))
        self.assertEqual((found["verdict"], {each["cause"] for each in found["culprits"]} - {"unknown"}),
                         ("diverges", set()))


@needs_gpu
class RacySuite(Blaming):
    def test_a_missing_fence_is_named(self):
        found = self.check({"add_up": "race"}, RACY / "missing_fence")
        self.assertIn("__threadfence", found["culprits"][0]["remedy"])

    def test_a_fence_that_is_missing_between_two_branches(self):
        self.check({"take_tickets": "race"}, PROGRAMS / "culprits", "tickets")

    def test_a_race_within_a_block_is_named(self):
        self.check({"mirror": "race"}, RACY / "block_race")

    def test_a_fence_keeps_the_store_in_place(self):
        self.assert_verdict(self.sweep(RACY / "missing_fence-corrected", options=("--config", "3")), "reproducible")

    def test_stores_beside_atomics_that_announce_nothing(self):
        self.assert_verdict(self.sweep(PROGRAMS / "culprits", "harmless-stores", options=("--config", "3")), "reproducible")

    def test_work_stealing_at_block_scope_loses_a_thiefs_update(self):
        for name in ("colouring", "connectivity", "pagerank", "transpose"):
            racy, corrected = (self.riffle("replay", schedule_token(1), "--", RACY / program).stdout
                               for program in (name, f"{name}-corrected"))
            expected = self.start(RACY / f"{name}-corrected").stdout
            self.assertEqual((racy == expected, "batches" in racy, corrected), (False, True, expected), name)


@needs_gpu
class MarkedSites(Blaming):
    def test_a_marked_launch_is_held(self):
        self.check({"zero_then_add": "race"}, MARKED / "racing", "needs-first-block")

    def test_each_marked_loop_is_a_site(self):
        found = self.check({"add_in_loops": "rounding"}, MARKED / "sums", "loops", config="4")
        self.assertEqual([self.lines(found[key]) for key in ("culprits", "cleared")],
                         [[("sums.cu", line_of("interposer/preload/marks/sums.cu", mark))] for mark in ("rounds", "exact")])

    @unittest.skipUnless((PROGRAMS / "found_loops").exists(), "needs libclang")
    def test_other_forms_of_found_loops_move_and_sums_in_order_are_listed(self):
        swept = self.sweep(PROGRAMS / "found_loops", "forms", runs=4, options=("--config", "loop"))
        printed = [each.read_text().split() for each in self.store.glob("runs/*/stdout")]
        moved = {place for place, values in enumerate(zip(*printed)) if len(set(values)) > 1}
        self.assertEqual(({place % 3 for place in moved}, max(moved) < 32), ({0, 1, 2}, True))
        self.assertEqual(set(printed[0][32:64]), {"500500"})
        lines = enumerate((TESTS / "interposer/preload/cuda/found_loops.cu").read_text().splitlines(), 1)
        marks = {number: found for number, line in lines if (found := re.search(r"/\* (gap|fixed): (.*) \*/", line))}
        listed = {int(found[1]): each for each in swept["not_tested"] if (found := re.search(r"sum .*\.cu:(\d+)", each))}
        self.assertEqual(listed.keys(), marks.keys())
        for number, sentence in listed.items():
            self.assertIn(marks[number][2], sentence)
            self.assertEqual(sentence in swept["gaps"], marks[number][1] == "gap")

    @unittest.skipUnless((PROGRAMS / "found_loops").exists(), "needs libclang")
    def test_each_found_loop_is_a_site(self):
        swept = verdicts(self.sweep(PROGRAMS / "found_loops", runs=2, options=("--config", "3,4")))
        self.assertEqual(swept, {"schedule": "reproducible", "loop": "drifts"})
        found = self.check({"sums": "rounding"}, PROGRAMS / "found_loops", config="4")
        self.assertEqual([self.lines(found[key]) for key in ("culprits", "cleared")],
                         [[("found_loops.cu", line_of("interposer/preload/cuda/found_loops.cu", mark))]
                          for mark in ("rounds", "exact")])
