"""`riffle blame` names every culprit, no innocent site, and no cause that the evidence does not support."""
import csv
import json
import struct
from fractions import Fraction

from harness import TESTS, Case, by_name, compiled, line_of, needs_clang, needs_tool

CULPRITS = "programs/culprits.c"
with open(TESTS / "cases/openmp/EXPECTED.tsv") as table:
    EXPECTED = list(csv.DictReader(table, delimiter="\t"))


def causes(blame):
    return {culprit["line"]: culprit["cause"] for culprit in blame["culprits"]}


class Blaming(Case):
    def check(self, case, expected, races=True, **more):
        blame = self.blame(compiled(CULPRITS, races=races), case, **more)
        self.assertEqual(causes(blame), {line_of(CULPRITS, mark): cause for mark, cause in expected.items()}, blame)
        return blame


class SampleCases(Case):
    def check(self, compiler, races):
        for row in EXPECTED:
            if row["needs_races"] == "yes" and not races:
                continue
            with self.subTest(row["name"]):
                blame = self.blame(compiled(f"cases/openmp/{row['name']}.c", compiler=compiler, races=races), runs=5)
                self.assertEqual((blame["verdict"], blame["races"], blame["confirmed"]), (row["verdict"], [], True))
                cause = "logic" if row["cause"] == "-" or (row["cause"] == "race" and not races) else row["cause"]
                self.assertEqual(causes(blame), {} if row["region_line"] == "-" else {int(row["region_line"]): cause})
                for culprit in blame["culprits"]:
                    self.assertTrue(culprit["file"].endswith(f"/{row['name']}.c"))
                    self.assertEqual(culprit["function"], "dot" if row["name"] == "rod_solver" else "main")
                    self.assertEqual(bool(culprit["races"]), cause == "race")
                    self.assertEqual(culprit["races_checked"], races)

    def test_gcc(self):
        self.check("gcc", True)

    @needs_clang
    def test_clang(self):
        self.check("clang", True)

    def test_an_ordinary_build(self):
        self.check("gcc", False)

    def test_rounding_in_one_instance_of_a_template_hides_no_bug_in_another(self):
        blame = self.blame(compiled("programs/instances.cpp", "-O0", compiler="g++"), runs=4, options=("--config", "3"))
        self.assertEqual(causes(blame), {line_of("programs/instances.cpp", "region"): "logic"})

    def test_without_debug_information_the_function_is_named(self):
        (culprit,) = self.blame(compiled("cases/openmp/rod_solver.c", "-g0"))["culprits"]
        self.assertEqual((culprit["file"], culprit["line"], culprit["function"]), (None, None, "dot"))
        (culprit,) = self.blame(compiled("cases/openmp/rod_solver.c", "-s"))["culprits"]
        self.assertRegex(culprit["function"], r"^rod_solver\+0x")

    def test_the_terminal_and_the_report_agree_and_are_stored(self):
        done = self.riffle("blame", "--runs", 4, "--config", "3", "--", compiled("cases/openmp/contact_count.c", races=True))
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"(?s)contact_count.c:27, the region in main: race.*contact_count.c:29.*cleared:.*:19")
        self.assertEqual(self.riffle("report", "riffle-out").stdout, done.stdout)
        self.assertIn("contact_count.c:27", (self.store / "report.html").read_text())


class Search(Blaming):
    def test_three_culprits_among_200_regions_in_under_300_runs(self):
        planted = (17, 108, 191)
        lines = ["#include <stdio.h>", "int main(void) { float f[200] = {0}; int k[200] = {0};"]
        for site in range(200):
            kind, array = ("float", "f") if site in planted else ("int", "k")
            lines += [
                f"{{ {kind} s = 0;",
                "#pragma omp parallel for reduction(+:s)",
                f"for (int i = 1; i < 500; i++) s += ({kind})999 / (i + {site}); {array}[{site}] = s; }}",
            ]
        lines += ['for (int i = 0; i < 200; i++) printf("%.9g %d\\n", f[i], k[i]); }']
        (self.folder / "many.c").write_text("\n".join(lines))
        self.assertEqual(self.start("gcc", "-g", "-fopenmp", "many.c").returncode, 0)
        blame = json.loads(self.riffle("blame", "--json", "--", "./a.out").stdout)
        self.assertEqual(
            [(each["file"], each["line"]) for each in blame["culprits"]], [("many.c", 4 + 3 * site) for site in planted]
        )
        self.assertEqual((len(blame["cleared"]), blame["confirmed"]), (197, True))
        self.assertLess(blame["runs"], 300)

    def test_culprits_that_act_only_together(self):
        blame = self.check("together", dict.fromkeys("abc", "logic"), races=False)
        partners = {each["line"]: {other["line"] for other in each["together_with"]} for each in blame["culprits"]}
        a, b, c = (line_of(CULPRITS, mark) for mark in "abc")
        self.assertEqual(partners, {a: {b, c}, b: {a}, c: {a}})

    def test_a_region_that_only_mixed_team_sizes_break_is_innocent(self):
        self.check("shared_out_by_hand", {"beside by hand": "rounding"}, races=False)
        self.check("through_threadprivate", {"beside threadprivate": "rounding"}, races=False)

    def test_dependence_on_the_team_size_alone(self):
        (culprit,) = self.check("partial_sums", {"partial": "rounding"})["culprits"]
        self.assertEqual(culprit["depends_on"], ["geometry"])

    def test_marked_loops_need_no_race_detector(self):
        blame = self.check("marked_loops", {"floats": "rounding", "last": "logic"}, races=False)
        self.assertEqual(
            {site["line"] for site in blame["cleared"]}, {line_of(CULPRITS, "fill"), line_of(CULPRITS, "integers")}
        )

    def test_results_that_move_with_every_site_held(self):
        blame = self.blame("sh", "-c", f"{compiled(CULPRITS)} exact_sums; od -An -N4 -tu4 /dev/urandom",
                           env={"RIFFLE_REAL_RANDOM": "1"})
        self.assertEqual((blame["verdict"], blame["culprits"], blame["confirmed"]), ("diverges", [], False))
        self.assertIn("even with every site held", blame["notes"][0])


class Causes(Blaming):
    def test_a_random_stream_per_thread_is_logic(self):
        self.check("stream_per_thread", {"streams": "logic"})

    def test_an_unguarded_sum_is_never_called_rounding(self):
        self.check("unguarded_sum", {"unguarded": "unknown"}, races=False)
        self.check("unguarded_sum", {"unguarded": "race"})

    def test_exact_sums_are_the_cure(self):
        for flags in ((), ("-ffast-math", "-DRIFFLE_DISABLE"), ("-x", "c++")):
            self.assert_verdict(
                self.sweep(compiled(CULPRITS, *flags, compiler="g++" if "c++" in flags else "gcc"), "exact_sums"),
                "reproducible",
            )


class WorstOrder(Case):
    def test_it_is_far_worse_than_random_ones_and_can_be_checked(self):
        summary = self.sweep(compiled(CULPRITS), "normal_floats", runs=30, options=("--worst-order", "--config", "3,4"))
        sums = by_name(summary["accumulators"])
        loop = sums["loop"]
        self.assertGreater(loop["worst_order_error"], 1000 * loop["max_abs_error"])
        self.assertLess(loop["worst_order_error"], loop["bound"])
        terms, total = [float(line) for line in (self.store / loop["worst_order_file"]).read_text().split()], 0
        for term in terms:
            (total,) = struct.unpack("f", struct.pack("f", total + term))
        exact = sum(map(Fraction, terms))
        self.assertEqual((len(terms), float(exact)), (65536, float(loop["exact"])))
        self.assertEqual(float(abs(Fraction(total) - exact)), loop["worst_order_error"])
        self.assertEqual(
            {name: each["worst_order_reachable"] for name, each in sums.items()},
            {"atomic": True, "critical": True, "loop": False, "reduction": False},
        )
        self.riffle("report", "riffle-out")
        self.assertEqual(json.loads((self.store / "summary.json").read_text()), summary)

    @needs_tool("gnuplot")
    def test_the_report_plots_it(self):
        self.sweep(compiled(CULPRITS), "normal_floats", runs=2, options=("--worst-order", "--config", "4"))
        self.assertIn("worst order found", (self.store / "report.html").read_text())

    def test_with_no_tracked_sum_it_says_so(self):
        summary = self.sweep(compiled(CULPRITS), "exact_sums", runs=2, options=("--worst-order",))
        self.assertIn("no sum is tracked", summary["not_tested"][-1])
