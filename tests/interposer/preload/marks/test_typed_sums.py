"""RIFFLE_TOTAL, terms of other types than float and double, and the Fortran module."""
import struct
from fractions import Fraction

from harness import TESTS, Case, by_name, compiled, needs_tool

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
LOOP = ("--config", "loop")
TERMS = range(1, 101)


def typed(*flags, **compiler):
    return compiled("programs/typed_sums.c", *flags, **compiler)


def stored_as(code, value):
    return Fraction(struct.unpack(code, struct.pack(code, value))[0])


def extended(value):
    """Rounded to 64 bits, for a value from 2^-7 to 1."""
    unit = next(Fraction(1, 2 ** (63 + shift)) for shift in range(8) if value * 2 ** shift >= 1)
    return round(value / unit) * unit


class Types(Case):
    def check_every_type(self, program, has_half=True):
        summary = self.sweep(program, "every_type", options=LOOP)
        self.assert_verdict(summary, "drifts")
        harmonic = sum(extended(Fraction(1, k)) for k in TERMS)
        expected = {"extended{}": ("f80", 64, harmonic),
                    "complex{}.real": ("f32", 24, sum(stored_as("f", 1 / k) for k in TERMS)),
                    "complex{}.imag": ("f32", 24, -2525),
                    "wide{}.real": ("f80", 64, Fraction(2525, 2)),
                    "wide{}.imag": ("f80", 64, harmonic)}
        if has_half:
            expected["half{}"] = ("f16", 11, sum(stored_as("e", float(stored_as("f", 1 / k ** 3))) for k in TERMS))
        sums = by_name(summary["accumulators"])
        for name, (kind, precision, exact) in expected.items():
            for found in (sums[name.format("")], sums[name.format(" total")]):
                with self.subTest(found["name"]):
                    self.assertEqual((found["type"], found["terms"], found["within_bound"]), (kind, 100, True))
                    self.assertLess(abs(Fraction(found["exact"]) / exact - 1), 1e-40)
                    self.assertAlmostEqual(found["bound"] / float(abs(exact)) * 2 ** precision, 101, delta=11)
        self.assertLess(0, sums["extended"]["max_abs_error"])
        self.assertIn("wide result.imag", by_name(summary["quantities"]))

    def test_in_c(self):
        self.check_every_type(typed("-std=c99", *STRICT))

    def test_in_cpp(self):
        self.check_every_type(typed("-std=c++11", *STRICT, compiler="g++"))

    @needs_tool("clang")
    def test_with_clang(self):
        self.check_every_type(typed("-fno-openmp", *STRICT, compiler="clang"), has_half=False)

    def test_the_worst_order_says_what_it_leaves_out(self):
        summary = self.sweep(typed(), "every_type", runs=1, options=(*LOOP, "--worst-order"))
        self.assertFalse([each["name"] for each in summary["accumulators"] if "worst_order_file" in each])
        self.assertIn("only real sums of floats or doubles", " ".join(summary["not_tested"] + summary["notes"]))


class Totals(Case):
    def test_a_sum_is_checked_before_it_is_scaled(self):
        summary = self.sweep(typed(), "scaled_totals")
        self.assert_verdict(summary, "drifts")
        (rows,) = summary["accumulators"]
        self.assertEqual((rows["slots"], rows["type"], rows["within_bound"]), (5, "f32", True))
        self.assertNotIn("likely_reason", rows)

    def test_alone_and_disabled_they_do_nothing(self):
        for program in (typed(), typed("-DRIFFLE_DISABLE")):
            for case in ("every_type", "totals_differ", "ended_twice"):
                done = self.start(program, case)
                self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))

    def test_each_misuse_gets_one_line(self):
        for case, words in (("total_missing", 'slot 1 of sum "cells" has terms, but'),
                            ("totals_differ", 'slot 0 of sum "cells" has totals that differ'),
                            ("totals_of_two_types", "must all have one type"), ("ended_twice", "already checked"),
                            ("total_out_of_range", "slot 2 is out of range"),
                            ("checked_after_totals", "end it with RIFFLE_END"), ("term_past_doubles", "a term of 1e+400")):
            self.assert_refused(self.riffle("run", "--", typed(), case), words, "typed_sums.c:")

    def test_a_sum_outside_its_bound_gets_its_likely_reason(self):
        summary = self.sweep(typed(), "wrong_sums", options=LOOP)
        self.assert_verdict(summary, "fails")
        sums = by_name(summary["accumulators"])
        for name, words in (("negated", "the negative of"), ("scaled", "0.37 times"), ("mean", "the mean of"),
                            ("narrow", "kept in a float"), ("unstarted", "0.3 too large in every run"),
                            ("lossy", "an update was lost")):
            self.assertIn(words, sums[name]["likely_reason"])
        self.assertIn(sums["narrow"]["likely_reason"], self.riffle("report", self.store).stdout)
        self.assertIn(sums["narrow"]["likely_reason"], (self.store / "report.html").read_text())

    def test_ulps_and_error_are_of_one_slot_and_an_exact_zero_has_no_ulps(self):
        sums = by_name(self.sweep(typed(), "errors_of_three_sizes", runs=2)["accumulators"])
        self.assertEqual([sums["mixed"][key] for key in ("worst_slot", "max_ulp_error", "worst_error", "max_abs_error")],
                         [1, 1, 2 ** -23, 64])
        self.assertEqual([sums["cancelled"][key] for key in ("max_ulp_error", "worst_error")], [0, 1])
        printed = self.riffle("report", self.store).stdout
        self.assertIn("sum mixed: up to 1 ulps (1.2e-07) from exact", printed)
        self.assertIn("sum cancelled: up to 1 from its exact value of 0;", printed)


@needs_tool("gfortran")
class Fortran(Case):
    SOURCE = TESTS / "programs" / "marked.f90"

    def build(self, *arguments):
        cache = {"XDG_CACHE_HOME": str(self.folder / "a cache")}
        done = self.riffle("cc", "gfortran", "-g", "-fopenmp", *arguments, env=cache)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_sums_totals_results_and_misuses(self):
        self.build("-Wall", "-std=f2018", self.SOURCE)
        self.assertEqual(self.start("./a.out", "print").stdout, "1 2 3\n")
        summary = self.sweep("./a.out")
        self.assert_verdict(summary, "drifts")
        sums = by_name(summary["accumulators"])
        self.assertEqual({name: (each["slots"], each["terms"], each["within_bound"]) for name, each in sums.items()},
                         dict.fromkeys(("rows", "waves.real", "waves.imag"), (3, 100, True)))
        self.assertEqual(Fraction(sums["waves.real"]["exact"]), 5050)
        table = by_name(summary["quantities"])["table"]
        self.assertEqual((table["values"], table["values_differing"]), (6, 3))
        self.assert_refused(self.riffle("run", "--", "./a.out", "slot_zero"), "slot 0 is out of range")
        self.assert_refused(self.riffle("run", "--", "./a.out", "whole_table"), "has 3 slots, and was given 6 values")

    def test_built_in_steps_with_wide_integers_and_blamed_by_line(self):
        self.build("-fdefault-integer-8", "-c", self.SOURCE)
        self.build("marked.o")
        (culprit,) = self.blame("./a.out", runs=4, options=LOOP)["culprits"]
        self.assertIn("! the order", self.SOURCE.read_text().splitlines()[culprit["line"] - 1])
        self.assertEqual(culprit["cause"], "rounding")

    def test_a_program_that_does_not_use_it_leaves_no_cache(self):
        (self.folder / "plain.f90").write_text("end\n")
        self.build("-g0", "plain.f90")
        self.assertFalse((self.folder / "a cache").exists())
