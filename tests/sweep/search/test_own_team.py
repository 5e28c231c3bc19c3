"""riffle's choice of team makes no program fail, and `{threads}` hands that choice to the program's own option."""
from harness import Case, compiled, line_of, verdicts

FIXED = "geometry: the program fixes its own team sizes; if it has an option for them, write {threads} as its value"


def program():
    return compiled("programs/own_team.c")


class OwnTeam(Case):
    def swept(self, *words, teams="16,1,3", **more):
        return self.sweep(program(), *words, runs=3, options=("--threads", teams), **more)

    def test_an_option_that_must_agree_with_the_variable(self):
        for team in (3, 8):
            summary = self.swept("counts_if_agreed", team, teams="16,1,2", env={"OMP_NUM_THREADS": str(team)})
            self.assertEqual((summary["verdict"], summary["complete"]), ("reproducible", True))
            self.assertIn(FIXED, summary["not_tested"])
            self.assertEqual({run["team"] for run in self.stored_runs("schedule")}, {team})

    def test_an_option_that_is_checked_against_the_cores(self):
        summary = self.swept("needs_the_cores", 1, teams="16,3")
        self.assertIn(FIXED, summary["not_tested"])

    def test_teams_that_are_refused_are_listed_and_the_rest_are_tested(self):
        summary = self.swept("has_a_limit", 4, env={"OMP_NUM_THREADS": "2"})
        self.assertEqual((summary["verdict"], verdicts(summary)["geometry"]), ("reproducible", "reproducible"))
        self.assertRegex(" ".join(summary["not_tested"]),
                         "1 run whose team the program refuses; with 16 it exits with status 9")

    def test_a_crash_or_an_error_after_the_work_is_no_refusal(self):
        for words in (("crashes_past_a_limit", 8), ("fails_its_check_past_a_limit", 8), ("fails_with_no_team", "{threads}")):
            with self.subTest(words):
                self.assertEqual(verdicts(self.swept(*words, env={"OMP_NUM_THREADS": "2"}))["geometry"], "fails")

    def test_a_program_that_refuses_every_team_fails_with_the_message_in_its_box(self):
        summary = self.sweep("sh", "-c", 'test "$OMP_PROC_BIND" != false || exec "$0" counts_if_agreed 5', program(), runs=2)
        self.assert_verdict(summary, "fails")
        self.assertRegex(summary["detail"], "team of 8 in order: exits with status 1: Usage error: two thread counts$")

    def test_a_script_that_sets_the_variable_fixes_the_team(self):
        for team in (3, 8):  # 8 is the baseline's own
            summary = self.sweep("sh", "-c", f'export OMP_NUM_THREADS={team}; "$0" trusts_the_variable', program(), runs=2)
            self.assert_verdict(summary, "reproducible")
            self.assertIn("geometry: the command sets OMP_NUM_THREADS", summary["not_tested"][0])
            self.assertEqual({run["team"] for run in self.stored_runs("schedule")}, {team})

    def test_a_script_that_passes_the_size_on_is_varied(self):
        for value in ("{threads}", "${OMP_NUM_THREADS:-3}"):
            summary = self.sweep("sh", "-c", f'OMP_NUM_THREADS={value} "$0" trusts_the_variable', program(), runs=2)
            self.assertEqual(verdicts(summary)["geometry"], "reproducible")
            self.assertEqual([run["team"] for run in self.stored_runs("geometry")], [16, 1])

    def test_the_variable_counts_when_and_as_the_real_runtime_reads_it(self):
        def replayed(value, *words):
            return self.riffle("replay", token, "--", "env", *value, program(), "prints_its_teams", *words).stdout

        self.sweep(program(), "prints_its_teams", runs=1, options=("--config", "schedule"))
        token = self.stored_runs("schedule")[0]["token"]
        self.assertEqual(replayed(["OMP_NUM_THREADS=8,2"]), "8 2\n")
        self.assertEqual(replayed(["OMP_NUM_THREADS=3"], 5), "3 1\n")
        self.assertEqual(replayed([], 5), "8 1\n")

    def test_the_placeholder_follows_the_team_in_sweeps_and_replays(self):
        summary = self.swept("adds_if_agreed", "{threads}")
        self.assertEqual(verdicts(summary)["geometry"], "drifts")
        runs = self.stored_runs("geometry")
        self.assertEqual([run["team"] for run in runs], [16, 1, 3])
        replayed = self.riffle("replay", runs[2]["token"], "--", program(), "adds_if_agreed", "{threads}")
        self.assertEqual(replayed.stdout, (self.store / "runs/geometry-0002/stdout").read_text())

    def test_a_placeholder_that_sets_no_team_tests_nothing(self):
        self.assert_verdict(self.sweep("sh", "-c", "echo 12 # {threads}", runs=2), "untested")

    def test_blame_names_the_region(self):
        for option, config in (("{threads}", "geometry"), (12, "schedule")):
            found = self.blame(program(), "adds_if_agreed", option, runs=4, options=("--config", config),
                               env={"OMP_NUM_THREADS": "12"})
            self.assertEqual([each["line"] for each in found["culprits"]], [line_of("programs/own_team.c", "the sum")])
            self.assertTrue(found["confirmed"])

    def test_blame_clears_nothing_where_the_option_itself_splits_the_work(self):
        found = self.blame(program(), "splits_by_its_option", "{threads}", runs=2,
                           options=("--config", "geometry", "--threads", "1,3"))
        self.assertEqual([each["line"] for each in found["culprits"]], [line_of("programs/own_team.c", "the sum")])
        self.assertEqual((found["confirmed"], found["cleared"]), (False, []))
        self.assertIn("splits its work by that number", found["notes"][0])

    def test_a_region_that_only_needs_the_team_it_asks_for_is_no_culprit(self):
        found = self.blame(program(), "counts_on_its_team", "{threads}", runs=1,
                           options=("--config", "geometry", "--threads", "1"))
        self.assertEqual([each["line"] for each in found["culprits"]], [line_of("programs/own_team.c", "cancels")])
