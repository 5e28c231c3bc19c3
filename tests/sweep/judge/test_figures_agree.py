"""The summary's figures count each value once, and say what they mean."""
from harness import Case, by_name, compiled


class Copies(Case):
    def counts(self, case):
        summary = self.sweep(compiled("programs/printed_marks.c"), case, runs=4, options=("--config", "geometry"))
        (geometry,) = summary["configurations"]
        quantities = by_name(summary["quantities"])
        self.assertGreater(quantities["bins"]["values_differing"], 0)
        return geometry, quantities, self.riffle("report", self.store).stdout.split("\n\n")[1]

    def test_a_marked_value_that_is_printed_counts_once(self):
        geometry, quantities, overview = self.counts("copies")
        self.assertEqual((geometry["values"], geometry["values_differing"]), (7, quantities["bins"]["values_differing"]))
        self.assertEqual([name for name, each in quantities.items() if each.get("printed_copy")], ["bin"])
        self.assertEqual(quantities["bin"]["verdict"], "drifts")
        self.assertRegex(overview, r"digits: +bins in results\n +never moves: +expected in stdout$")

    def test_a_number_that_parts_from_it_in_one_run_is_no_copy(self):
        geometry, quantities, overview = self.counts("lookalike")
        self.assertEqual((geometry["values"], geometry["values_differing"]), (7, quantities["bins"]["values_differing"] + 1))
        self.assertIn("other", overview)


class Digits(Case):
    def test_digits_that_agree_are_told_from_correct_ones(self):
        self.sweep(compiled("programs/marked.c"), "ones_after_a_large_term", runs=2, options=("--config", "repeat"))
        shown = self.riffle("report", self.store).stdout
        self.assertRegex(shown, r"repeat +reproducible .* all\n")
        for text in (shown, (self.store / "report.html").read_text()):
            self.assertRegex(text, r"the digits on which runs agree; against its exact value, sum \w+ keeps about 5\.2")
