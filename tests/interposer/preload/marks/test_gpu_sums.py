"""Tracked sums, exact sums, worst orders and marked loops in kernels."""
import struct
from fractions import Fraction

from harness import BUILD, Case, by_name, needs_gpu, verdicts

SUMS = BUILD / "tests" / "gpu" / "sums"
DIGITS = 66


def totals(packed):
    """For each slot of a stored sum: its positive terms' total, its negative terms', and their number."""
    (slots,) = struct.unpack_from("<Q", packed)
    used = [plane for plane in range(2 * DIGITS + 1) if packed[8 + plane]]
    found = [[0, 0, 0] for _ in range(slots)]
    for place, plane in enumerate(used):
        for slot, cell in enumerate(struct.unpack_from(f"<{slots}Q", packed, 152 + 8 * slots * place)):
            found[slot][plane // DIGITS] += cell << 32 * (plane % DIGITS)
    return found


@needs_gpu
class Sums(Case):
    def test_floats_of_every_size_are_tracked_as_on_the_host(self):
        self.sweep(SUMS, "both-sides", runs=1, options=("--config", "schedule"))
        outputs = by_name(self.stored_runs("schedule")[0]["outputs"])
        on_gpu, on_host = (totals((self.store / "objects" / outputs[name]["exact"]).read_bytes())
                           for name in ("gpu", "host"))
        self.assertEqual(on_gpu, on_host)
        self.assertEqual(sum(terms for _, _, terms in on_gpu), 2 ** 20)

    def test_totals_and_terms_of_every_type(self):
        summary = self.sweep(SUMS, "typed", runs=2, options=("--config", "loop"))
        self.assert_verdict(summary, "drifts")
        expected = {"float{}": ("f32", 1), "half{}": ("f16", Fraction(1, 65536)), "bfloat{}": ("bf16", 1),
                    "pair{}.real": ("f32", 1), "pair{}.imag": ("f32", -2), "complex{}.real": ("f64", -1),
                    "complex{}.imag": ("f64", Fraction(1, 2))}
        sums = by_name(summary["accumulators"])
        for name, (kind, factor) in expected.items():
            checked, totalled = sums[name.format("")], sums[name.format(" total")]
            for each in (checked, totalled):
                self.assertEqual((each["type"], each["terms"], Fraction(each["exact"]), each["within_bound"]),
                                 (kind, 200, 20100 * factor, True), name)
            self.assertEqual(checked["max_abs_error"], totalled["max_abs_error"])
        self.assert_refused(self.riffle("run", "--", SUMS, "too-many-complex"), "at most 262144 can be tracked")

    def test_riffle_sum_is_reproducible_and_the_hosts(self):
        summary = self.sweep(SUMS, "exact", runs=50)
        self.assertEqual((summary["verdict"], verdicts(summary)["schedule"]), ("reproducible", "reproducible"))

    def test_loops_of_every_size_take_the_hosts_order_and_can_be_left(self):
        self.assertEqual(self.start(SUMS, "loop-orders").stdout, "passed\n")
        for policy in ("fisher-yates", "sattolo", "reverse"):
            summary = self.sweep(SUMS, "loop-orders", runs=1, options=("--config", "loop", "--policy", policy))
            self.assert_verdict(summary, "reproducible")


@needs_gpu
class WorstOrder(Case):
    def test_atomics_can_take_it_and_sums_by_warps_cannot(self):
        sums = by_name(self.sweep(SUMS, "atomics", runs=4, options=("--worst-order", "--config", "3"))["accumulators"])
        self.assertEqual({name: each["worst_order_reachable"] for name, each in sums.items()},
                         {"atomic": True, "warps": False})
        atomic = sums["atomic"]
        terms, total = [float(line) for line in (self.store / atomic["worst_order_file"]).read_text().split()], 0
        for term in terms:
            (total,) = struct.unpack("f", struct.pack("f", total + term))
        exact = sum(map(Fraction, terms))
        self.assertEqual((len(terms), float(exact)), (65536, float(atomic["exact"])))
        self.assertEqual(float(abs(Fraction(total) - exact)), atomic["worst_order_error"])
        self.assertGreater(atomic["worst_order_error"], 300 * atomic["max_abs_error"])

    def test_a_loop_keeps_its_order(self):
        (loop,) = self.sweep(SUMS, "loops", runs=2, options=("--worst-order", "--config", "4"))["accumulators"]
        self.assertIn("one marked loop", loop["worst_order_reach"])
