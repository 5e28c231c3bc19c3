"""Only what is proved a timer is set aside, and all else is compared."""
from harness import Case, compiled, needs_helper, needs_tool

TEAMS = ("--threads", "1,3,5,32")


class BesideTimers(Case):
    def timed(self, *words, options=()):
        return self.sweep(compiled("programs/timed.c"), *words, runs=4, options=(*TEAMS, *options))

    def check(self, case, drifting="drifts"):
        """Returns the summary of the exact variant."""
        found = self.timed(case, "drifting")
        self.assert_verdict(found, drifting)
        self.assertLess(max(config["max_rel_error"] for config in found["configurations"]), 1e-3)
        exact = self.timed(case)
        self.assert_verdict(exact, "reproducible")
        return exact

    def test_a_duration_whose_units_change(self):
        self.assertIn("1 value of standard output that follows the clock", self.check("changes_units")["ignored"][0])

    def test_progress_lines(self):
        self.assertIn("may come and go with the clock", " ".join(self.check("reports_progress")["ignored"]))

    def test_seeds_from_the_clock(self):
        self.check("seeds_from_a_later_date")
        self.assertIn("seeded from the clock", " ".join(self.check("seeds_from_processor_time")["notes"]))

    def test_binary_records(self):
        self.assertIn("20 values of records that follow the clock", self.check("writes_records")["ignored"])

    def test_a_limit_that_the_fast_clock_trips(self):
        self.check("stops_at_a_limit")
        self.assertEqual([run["outcome"] for run in self.stored_runs("baseline")[2:5]], ["untested", "untested", "ok"])

    def test_a_log_that_threads_write(self):
        self.assertIn("words, integers and lines of standard error", self.check("logs_from_threads")["ignored"][-1])

    def test_a_garbled_log(self):
        self.check("garbles_its_log")
        self.check("logs_in_pieces")

    def test_standard_error_is_stored_whole(self):
        self.sweep("sh", "-c", "seq 30000 >&2", runs=2)
        self.assertEqual((self.store / "runs/baseline-0000/stderr").read_text().split(), [str(i) for i in range(1, 30001)])

    def test_a_date_and_whole_seconds_are_only_timings(self):
        summary = self.timed("times_in_whole_seconds")
        self.assert_verdict(summary, "untested")
        self.assertIn("only timings", summary["detail"])
        self.assert_verdict(self.timed("times_in_whole_seconds", options=("--self-checking",)), "reproducible")

    def test_the_verdict_of_the_programs_own_check_is_a_result_beside_timings(self):
        program = compiled("programs/timed.c")
        for heading, verdict in (("Test passed", "reproducible"), ("Results of the verification", "untested")):
            summary = self.sweep("sh", "-c", f'echo {heading}; "$0" times_in_whole_seconds', program, runs=2)
            self.assert_verdict(summary, verdict)

    def test_a_static_programs_timer_is_no_finding(self):
        summary = self.sweep(compiled("programs/timed.c", "-static", "-Wl,--no-warnings"), "changes_units", runs=6)
        self.assert_verdict(summary, "untested")
        self.assertIn("cannot hold the clock", " ".join(summary["not_tested"]))

    @needs_tool("time")
    def test_what_the_time_command_prints(self):
        self.assert_verdict(self.sweep("time", compiled("programs/timed.c"), "changes_units", runs=4), "reproducible")

    def test_files_named_by_process_team_and_time(self):
        self.assertEqual(self.check("names_files_by_itself")["configurations"][1]["values"], 18)
        summary = self.timed("leaves_a_file_for_large_teams")
        self.assertEqual((summary["verdict"], summary["detail"]),
                         ("diverges", "at-last.log appears, which the reference run lacks"))

    def test_plain_runs_have_timers_in_a_file_named_by_their_own_team(self):
        summary = self.sweep(compiled("programs/timed.c"), "names_its_log_by_the_team", runs=4,
                             options=("--config", "repeat,schedule"), env={"OMP_NUM_THREADS": "3"})
        self.assert_verdict(summary, "reproducible")

    def test_files_with_random_names_are_paired_by_content_or_are_a_gap(self):
        self.assert_verdict(self.timed("names_files_at_random"), "reproducible")
        summary = self.timed("names_files_at_random", "drifting", options=("--config", "geometry"))
        self.assert_verdict(summary, "untested")
        self.assertIn("files whose names vary", summary["gaps"][0])

    def test_a_file_with_random_contents_is_compared_where_the_random_bytes_are_the_same(self):
        for other_bytes in "environment", "repeat":
            options = ("--config", f"geometry,{other_bytes}")
            summary = self.timed("writes_a_random_key", options=options)
            self.assert_verdict(summary, "untested")
            self.assertIn("random names and random contents", summary["gaps"][0])
            self.assert_verdict(self.timed("writes_a_random_key", "drifting", options=options), "drifts")

    @needs_helper("archive")
    def test_a_timer_in_a_compressed_file(self):
        summary = self.sweep("sh", "-c", '"$0" changes_units drifting | gzip > out.gz', compiled("programs/timed.c"), runs=4)
        self.assert_verdict(summary, "drifts")
        self.assertIn("1 value of out.gz that follows the clock", summary["ignored"][0])

    def test_a_tolerance_needs_a_stated_type(self):
        guessed = self.timed("writes_records", "drifting", options=("--tolerance", "0.5"))
        self.assertEqual((guessed["within_tolerance"], guessed["covering_tolerance"], guessed["needs_type"]),
                         (False, None, "records"))
        self.assertIn("--output FILE:TYPE", self.riffle("report", self.store).stdout)
        stated = self.timed("writes_records", "drifting", options=("--tolerance", "0.5", "--output", "records:f32"))
        self.assertEqual((stated["verdict"], stated["within_tolerance"]), ("drifts", True))
        integers = self.timed("writes_records", "drifting", options=("--tolerance", "0.5", "--output", "records:i32"))
        self.assertEqual((integers["verdict"], integers["within_tolerance"]), ("diverges", False))
