"""`riffle entropy`."""
import json
import math
import random
import resource

from harness import Case, by_name, compiled


def rank_of(order):
    return sum(sum(later < item for later in order[place:]) * math.factorial(len(order) - 1 - place)
               for place, item in enumerate(order))


class Entropy(Case):
    def answer(self, text, *options):
        done = self.riffle("entropy", "--json", *options, input=text)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def test_known_orders_however_they_are_spelt(self):
        for text in ("2 0 1", "2\r\n0\r\n1\r\n", "\ufeff 2,\t0, 1\n\n", "2\u00a00\u00a01"):
            found = self.answer(text)
            self.assertEqual([found[key] for key in ("format", "n", "rank", "value")], [1, 3, "4", 2 / 3])
        self.assertEqual([self.answer(text)["rank"] for text in ("", "0")], ["0", "0"])

    def test_a_long_order_against_the_definition_and_back(self):
        order = random.Random(1).sample(range(320), 320)
        rank = rank_of(order)
        (self.folder / "order").write_text(" ".join(map(str, order)))
        found = self.answer("", "order")
        self.assertEqual((found["rank"], found["value"]), (str(rank), rank / math.factorial(320)))
        self.assertEqual(self.answer(str(rank), "--decode", "320")["order"], order)
        self.assertEqual(self.riffle("entropy", "--decode", "3", input="4\n").stdout, "2 0 1\n")
        self.assertEqual(self.answer("\ufeff4\r\n\r\n", "--decode", "3")["order"], [2, 0, 1])

    def test_a_set_of_orders(self):
        found = self.answer("0 1\n1 0\r\n\n1 0\r0 1\n", "--lines")
        self.assertEqual([found[key] for key in ("orders", "distinct", "entropy_bits", "displacement")], [4, 2, 1, 0.25])

    def test_a_stored_sweep_gives_each_runs_value_and_team(self):
        summary = self.sweep(compiled("programs/ordered_work.c"), runs=4, env={"OMP_NUM_THREADS": "2"})
        self.assertEqual(self.answer("", self.store), {"format": 1, "orders": summary["orders"]})
        sites = {site["kind"]: by_name(site["configurations"]) for site in summary["orders"]}
        for kind, config, n in (("threads", "schedule", 8), ("chunks", "repeat", 40), ("chunks", "schedule", 40),
                                ("loop", "loop", 30)):
            orders, found = self.stored_orders(config, kind, n), sites[kind][config]
            self.assertEqual((len(orders), len(found["values"]), found["runs"]), (4, 4, [0, 1, 2, 3]))
            for order, value in zip(orders, found["values"]):
                self.assertAlmostEqual(value, rank_of(order) / math.factorial(n), delta=2 ** -50)
        for kind in ("threads", "chunks"):
            self.assertEqual({name: each["team"] for name, each in sites[kind].items()},
                             {"repeat": 2, "geometry": None, "schedule": 8, "loop": 8})
        # One thread has no order, but its chunks do.
        self.assertEqual([sites[kind]["geometry"][key] for kind in ("threads", "chunks") for key in ("runs", "teams")],
                         [[0, 2, 3], [16, 3, 64], [0, 1, 2, 3], [16, 1, 3, 64]])
        self.assertRegex(self.riffle("entropy", self.store).stdout,
                         r"(?s)the chunks of .*\n  geometry +1-64 +40 +4 .*OMP_NUM_THREADS=8")

    def test_a_directory_with_no_orders_or_no_sweep(self):
        self.assert_refused(self.riffle("entropy", self.folder), "sweep")
        self.sweep("echo", "1.5", runs=2)
        self.assertEqual(self.answer("", self.store)["orders"], [])
        self.assertIn("recorded no order", self.riffle("entropy", self.store).stdout)
        self.assert_refused(self.riffle("entropy", "--lines", self.store), "--lines reads a file")

    def test_what_is_no_order_is_named(self):
        for text, options, words in (("0 1 1", (), "1 (item 3) is repeated"), ("1 2 3", (), "3 (item 3) is out of range"),
                                     ("0\n-1", (), "line 2: '-1'"), ("0 1.5", (), "'1.5'"), ("0\0001", (), "not plain text"),
                                     ("1\n2", ("--decode", "3"), "one rank"), ("", ("--decode", "3"), "one rank"),
                                     ("6", ("--decode", "3"), "below 3!"), ("", ("absent",), "absent")):
            self.assert_refused(self.riffle("entropy", *options, input=text), words)
        (self.folder / "order").write_text("1 0", encoding="utf-16")
        self.assert_refused(self.riffle("entropy", "order"), "order, line 1,", "save it as UTF-8")

    def test_running_out_of_memory_is_an_error_like_any_other(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))
        for text, options in (("7" * 20_000_000, ("--decode", "3")), ("0", ("--decode", "1500000")), (" " * 70_000_000, ())):
            self.assert_refused(self.riffle("entropy", *options, input=text, preexec_fn=limit), "memory")
