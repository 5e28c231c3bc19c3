"""Blame from what is known: the sweep's runs, a stored sweep, and the first difference. And what it shows meanwhile."""
import json
import shutil
import signal

from harness import RIFFLE, Case, compiled, line_of

PROGRAM = "programs/suspects.c"
GUILTY = line_of(PROGRAM, "guilty")


def findings(blame):
    return sorted((each["line"], each["cause"]) for each in blame["culprits"])


class FromWhatIsKnown(Case):
    def blame_as_it_is(self, *arguments):
        done = self.riffle("blame", "--json", *arguments)
        self.assertEqual(done.returncode, 1, done.stderr)
        return json.loads(done.stdout)

    def test_one_culprit_of_65_takes_under_40_runs_before_those_that_confirm_it(self):
        blame = self.blame_as_it_is("--", compiled(PROGRAM), "one_of_many")
        self.assertEqual((findings(blame), blame["confirmed"], blame["confirming_runs"]), ([(GUILTY, "rounding")], True, 59))
        self.assertLess(blame["total_runs"] - blame["confirming_runs"], 40)

    def test_the_first_difference_spares_a_bisection_and_a_false_lead_accuses_nothing(self):
        direct, misled = (self.blame(compiled(PROGRAM), case, runs=8, options=("--config", "schedule"))
                          for case in ("one_of_many", "behind_decoys"))
        self.assertEqual([findings(direct), findings(misled)], [[(GUILTY, "rounding")]] * 2)
        self.assertGreaterEqual(misled["runs"] - direct["runs"], 6)

    def test_a_site_that_only_joint_runs_move(self):
        blame = self.blame_as_it_is("--", compiled(PROGRAM), "needs_team_and_schedule")
        self.assertEqual((findings(blame), blame["confirmed"]), ([(line_of(PROGRAM, "both"), "logic")], True))
        self.assertEqual(blame["culprits"][0]["depends_on"], ["geometry", "schedule"])

    def test_the_runs_that_confirm_one_culprit_find_another(self):
        blame = self.blame_as_it_is("--", compiled(PROGRAM), "second_at_one_team")
        self.assertEqual((findings(blame), blame["confirmed"]),
                         ([(GUILTY, "rounding"), (line_of(PROGRAM, "seven"), "logic")], True))

    def test_a_stored_sweep_gives_its_command_its_options_and_its_runs(self):
        shutil.copy(compiled(PROGRAM), self.folder / "it's $mine")
        self.riffle("run", "--runs", 12, "--config", 3, "--seed", 7, "--json", "--junit", "old.xml", "--dir", "kept",
                    "--", "./it's $mine", "one_of_many", b"\xff")
        (self.folder / "old.xml").unlink()
        stored = {path: path.stat().st_mtime_ns for path in self.folder.glob("kept/runs/*/run.json")}
        blame = self.blame_as_it_is("kept")
        self.assertEqual((findings(blame), blame["confirming_runs"]), ([(GUILTY, "rounding")], 12))
        self.assertEqual({path: path.stat().st_mtime_ns for path in self.folder.glob("kept/runs/*/run.json")}, stored)
        self.assertTrue(self.riffle("blame", "kept/", "--sarif", "new.sarif").stdout.startswith("drifts"))
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"it's $mine", "kept", "new.sarif"})

        self.assert_refused(self.riffle("blame", "--seed", 8, "kept"), "seed differed", "riffle blame -- PROGRAM")
        self.assert_refused(self.riffle("blame", "kept", "--", "true"), "not both")
        self.assert_refused(self.riffle("blame", "kept/runs"), "holds no sweep")
        self.assert_refused(self.start("sh", "-c", 'cd kept && exec "$0" blame .', RIFFLE), "blame it from there")
        shutil.copy("/bin/true", self.folder / "it's $mine")
        self.assert_refused(self.riffle("blame", "kept"), "has changed")
        self.assertTrue((self.folder / "kept/blame.json").exists())

    def interrupt_at(self, words):
        blame = self.begin("blame", "--json", "--runs", 5000, "--config", 3, "--", compiled(PROGRAM), "one_of_many")
        self.assertIn(f":{GUILTY}, the region in", next(line for line in blame.stderr if words in line))
        blame.send_signal(signal.SIGINT)
        so_far = json.loads(blame.stdout.read())
        self.assertEqual((blame.wait(), so_far["confirmed"], so_far["cleared"]), (130, False, []))
        self.assertIn("interrupted", so_far["notes"][0])
        self.assertFalse((self.store / "blame.json").exists())
        return so_far

    def test_ctrl_c_gives_the_culprits_that_were_shown(self):
        self.assertIn(findings(self.interrupt_at("found")), ([(GUILTY, "unknown")], [(GUILTY, "rounding")]))
        so_far = self.interrupt_at("the cause is rounding")
        self.assertEqual((findings(so_far), so_far["culprits"][0]["first_difference"]["visit"]), ([(GUILTY, "rounding")], 1))
