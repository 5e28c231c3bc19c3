"""--accept: only what is new fails, whatever has been done to the source meanwhile."""
import html
import json
import shutil
from xml.etree import ElementTree

from harness import HOSTILE, TESTS, Case, needs_clang

SHORT = ("--runs", 5, "--config", "2,3", "--threads", "3,16,2,1,5")


class Gate(Case):
    def setUp(self):
        super().setUp()
        self.source = self.folder / "known.c"
        shutil.copy(TESTS / "programs/known.c", self.source)

    def build(self, *flags, compiler=("gcc",)):
        done = self.riffle("cc", *compiler, "-g", "-fopenmp", *flags, self.source, "-o", "app")
        self.assertEqual(done.returncode, 0, done.stderr)

    def accept(self, *flags, options=(), **more):
        self.build(*flags, **more)
        self.assertEqual(self.riffle("blame", *SHORT, *options, "--", "./app").returncode, 1)
        shutil.copy(self.store / "accepted.json", self.folder)
        return json.loads((self.folder / "accepted.json").read_text())

    def gate(self, *options, status, subcommand="run", sweep=SHORT):
        done = self.riffle(subcommand, "--json", *sweep, "--accept", "accepted.json", *options, "--", "./app")
        self.assertEqual(done.returncode, status, done.stderr + done.stdout[:400])
        self.summary = json.loads(done.stdout)
        return sorted((each["status"], each["entry"] or 0) for each in self.summary["findings"])

    def edit(self, old, new):
        self.assertIn(old, self.source.read_text())
        self.source.write_text(self.source.read_text().replace(old, new))

    def test_accepted_findings_pass_under_other_seeds_and_in_every_view(self):
        proposal = self.accept("-DWINNER")
        self.assertEqual([each["verdict"] for each in proposal["findings"]], ["drifts", "diverges"])
        proposal["findings"][0]["reason"] = "a <b>sum</b>\x1b[2J"
        (self.folder / "accepted.json").write_text(json.dumps(proposal))
        for seed in (2, 3):
            found = self.gate("--seed", seed, "--junit", "j.xml", "--sarif", "s.json", status=0)
            self.assertEqual(found, [("accepted", 1), ("accepted", 2)])
        self.assertEqual((self.summary["verdict"], self.summary["decided_by"]), ("diverges", "accepted"))
        self.assertEqual(ElementTree.parse(self.folder / "j.xml").find("testsuite").get("failures"), "0")
        self.assertNotIn('"error"', json.dumps(json.loads((self.folder / "s.json").read_text())["runs"][0]["results"]))
        shown = self.riffle("report", "riffle-out").stdout
        self.assertIn("every finding is accepted", shown)
        self.assertIn("a <b>sum</b>\\x1b[2J", shown)
        page = (self.store / "report.html").read_text()
        self.assertNotIn("<b>sum</b>\\x1b", page)
        self.assertIn("a <b>sum</b>\\x1b", html.unescape(page))

    def test_a_planned_sweep_goes_on_past_an_accepted_finding(self):
        self.accept()
        self.assertEqual(self.gate("--fail-fast", status=0, sweep=("--threads", "2,3")), [("accepted", 1)])
        self.assertGreaterEqual(self.summary["confidence"], 0.95)

    def test_an_accepted_site_hides_no_new_fault(self):
        self.accept()
        for fault, verdict, expected in (
            ("BESIDE", "drifts", [("accepted", 1), ("new", 0)]),
            ("FARTHER", "drifts", [("new", 1)]),
            ("INSIDE", "diverges", [("new", 1)]),
            ("CRASHING", "fails", [("new", 1)]),
            ("WINNER", "diverges", [("accepted", 1), ("new", 0)]),
        ):
            with self.subTest(fault):
                self.build(f"-D{fault}")
                self.assertEqual(self.gate("--junit", "j.xml", status=1), expected)
                self.assertEqual((self.summary["verdict"], self.summary["decided_by"]), (verdict, "new"))
                self.assertNotEqual(ElementTree.parse(self.folder / "j.xml").find("testsuite").get("failures"), "0")

    def test_a_site_that_may_diverge_hides_no_fault_of_another(self):
        self.accept("-DWINNER")
        self.build("-DWINNER", "-DINSIDE")
        self.assertEqual(self.gate(status=1), [("accepted", 2), ("new", 1)])

    def test_blame_names_the_new_site_and_keeps_the_reasons(self):
        proposal = self.accept()
        proposal["findings"][0]["reason"] = "known"
        (self.folder / "accepted.json").write_text(json.dumps(proposal))
        self.assertEqual(self.gate(status=0, subcommand="blame"), [("accepted", 1)])
        self.edit("enum", "\n\nenum")
        self.build("-DWINNER")
        self.assertEqual(self.gate(status=1, subcommand="blame"), [("accepted", 1), ("new", 0)])
        self.assertEqual({each["function"]: each.get("accepted", False) for each in self.summary["culprits"]},
                         {"totals": True, "winner": False})
        self.assertEqual([each["function"] for each in self.summary["findings"] if each["status"] == "new"], ["winner"])
        again = json.loads((self.store / "accepted.json").read_text())["findings"]
        self.assertEqual({each["site"]["function"]: each["reason"] for each in again}, {"totals": "known", "winner": ""})

    def test_an_entry_survives_edits_flags_and_another_checkout(self):
        (self.folder / "one/.git").mkdir(parents=True)
        self.source = self.source.rename(self.folder / "one/known.c")
        self.assertEqual(self.accept()["findings"][0]["site"]["file"], "known.c")
        self.source = (self.folder / "one").rename(self.folder / "two") / "known.c"
        self.edit("enum", "/* More\n * words. */\n\nenum")
        self.edit("reduction(+ : sum)", "reduction(+:sum) // as before")
        self.edit("(i + 1);", "(i + 2);")
        self.build("-O3")
        self.assertEqual(self.gate(status=0), [("accepted", 1)])

    @needs_clang
    def test_an_entry_survives_another_compiler(self):
        self.accept()
        self.build("-O2", compiler=("clang",))
        self.assertEqual(self.gate(status=0), [("accepted", 1)])

    def test_an_entry_does_not_pass_to_a_neighbour_that_looks_like_it(self):
        self.accept()
        self.edit("#ifndef REPAIRED\n#pragma omp parallel for reduction(+ : sum)\n#endif\n", "")
        self.build("-DBESIDE")
        self.assertEqual(self.gate(status=1), [("gone", 1), ("new", 0)])

    def test_a_repaired_finding_is_gone_with_a_confidence(self):
        proposal = self.accept("-DWINNER")
        self.edit("who = omp_get_thread_num();", "who = 0;")
        self.build("-DWINNER")
        self.assertEqual(self.gate(status=0), [("accepted", 1), ("gone", 2)])
        gone, entry = self.summary["findings"][1], proposal["findings"][1]
        hiding = 1
        for run in range(gone["clean_runs"]):
            hiding *= (entry["runs"] - entry["showed"] + 1 + run) / (entry["runs"] + 2 + run)
        self.assertGreaterEqual(gone["clean_runs"], 5)
        self.assertAlmostEqual(gone["confidence"], 1 - hiding)

    def test_a_site_that_the_input_no_longer_exercises_is_not_proved_gone(self):
        self.accept("-DWINNER")
        self.edit('    printf("winner', '    if (last) printf("winner')
        self.build("-DWINNER")
        self.assertEqual(self.gate(status=0), [("accepted", 1), ("gone", 2)])
        self.assertEqual(self.summary["findings"][1]["confidence"], 0)

    def test_a_race_can_be_accepted_and_another_is_new(self):
        races = ("--races", "gcc")
        kinds = [each["kind"] for each in self.accept("-DRACES=1", "-DREPAIRED", compiler=races)["findings"]]
        self.assertEqual(kinds, ["race"])
        self.edit("enum", "\nenum")
        self.build("-DRACES=1", "-DREPAIRED", "-O2", compiler=races)
        self.assertEqual(self.gate("--seed", 2, status=0), [("accepted", 1)])
        self.build("-DRACES=2", "-DREPAIRED", compiler=races)
        self.assertEqual(self.gate(status=1), [("accepted", 1), ("new", 0)])

    def test_a_lock_can_be_accepted_and_another_is_new(self):
        self.assertIn("lock", [each["kind"] for each in self.accept("-DLOCKS=1", "-DREPAIRED")["findings"]])
        for seed in (2, 3):
            self.gate("--seed", seed, status=0)
        self.build("-DLOCKS=2", "-DREPAIRED")
        self.gate(status=1)

    def test_an_allocation_can_be_accepted(self):
        fresh = ("--config", "5")
        self.assertIn("allocation", [each["kind"] for each in self.accept("-DFRESH", options=fresh)["findings"]])
        self.assertEqual(self.gate("--seed", 2, *fresh, status=0), [("accepted", 1), ("accepted", 2)])

    def test_plain_reruns_count_only_by_their_failures(self):
        self.accept()
        self.edit('    printf("last', '    if (getenv("RIFFLE_SCHEDULE") && strstr(getenv("RIFFLE_SCHEDULE"), "repeat"))\n'
                  '        ODD;\n    printf("last')
        self.build("-DODD=last = getpid() * 7", "-include", "string.h", "-include", "unistd.h")
        self.gate("--config", "1", status=0)
        self.assertEqual(self.summary["configurations"][0]["verdict"], "diverges")
        self.build("-DODD=abort()", "-include", "string.h")
        self.assertIn(("new", 0), self.gate("--config", "1", status=1))

    def test_the_directorys_own_file_is_kept_when_it_is_given(self):
        self.accept()
        own = self.store / "accepted.json"
        edited = own.read_text().replace('"reason": "",', '"reason": "mine", // for good')
        own.write_text(edited)
        for subcommand in ("run", "blame"):
            self.assertEqual(self.riffle(subcommand, *SHORT, "--accept", own, "--", "./app").returncode, 0)
            self.assertEqual(own.read_text(), edited)

    def test_a_file_that_is_not_understood_costs_no_run(self):
        entry = {"kind": "region", "site": {"file": "a.c", "line": 3}}
        for content, words in (
            ({"findings": []}, "riffle_accepted"),
            ({"riffle_accepted": 2, "findings": []}, "newer riffle"),
            ({"riffle_accepted": 1, "findings": [entry, {**entry, "reson": HOSTILE[:9]}]}, 'finding 2: unknown key "reson"'),
            ({"riffle_accepted": 1, "findings": [{**entry, "verdict": "fine"}]}, "one of: drifts diverges fails"),
            ({"riffle_accepted": 1, "findings": [{**entry, "site": {"line": 3}}]}, '"site" needs'),
            ({"riffle_accepted": 1, "findings": [], "effects": [{"name": "sum"}]}, "effect 1: it needs either"),
        ):
            (self.folder / "a.json").write_text(json.dumps(content))
            self.assert_refused(self.riffle("run", "--accept", "a.json", "--", "true"), "a.json", words)
        self.assert_refused(self.riffle("run", "--accept", "absent.json", "--", "true"), "absent.json", "No such file")
        self.assertFalse(self.store.exists())
