"""`riffle run`: comparing, planning, failures, and what it prints."""
import contextlib
import json
import math
import os
import pty
import subprocess

from harness import BUILD, RIFFLE, Case, by_name, compiled, verdicts

SCHEDULE = ("--config", "schedule")


def behaviours():
    return compiled("programs/behaviours.c")


class Comparing(Case):
    def test_the_figures_of_a_drift_match_the_stored_outputs(self):
        (config,) = self.sweep(behaviours(), "drift", runs=30, options=SCHEDULE)["configurations"]
        baseline, *sums = [float(path.read_text().split()[-1]) for path in sorted(self.store.glob("runs/[bs]*/stdout"))
                           if "baseline-0001" not in path.parts]
        self.assertEqual([config[key] for key in ("runs", "distinct", "values", "values_differing")],
                         [30, len(set(sums)), 2, 1])
        self.assertAlmostEqual(config["max_rel_error"], max(abs(each - baseline) for each in sums) / baseline, places=15)
        self.assertAlmostEqual(config["digits"], -math.log10(config["max_rel_error"]), delta=0.05)
        self.assertEqual(len(list((self.store / "objects").iterdir())),
                         len({path.read_text() for path in self.store.glob("runs/*/stdout")}))

    def test_the_suggested_tolerance_passes_and_a_smaller_one_does_not(self):
        covering = self.sweep(behaviours(), "drift", options=SCHEDULE)["covering_tolerance"]
        for tolerance, passes in ((covering, True), (covering * 0.9, False)):
            summary = self.sweep(behaviours(), "drift", options=(*SCHEDULE, "--tolerance", tolerance))
            self.assertEqual((summary["verdict"], summary["within_tolerance"]), ("drifts", passes))

    def test_a_value_that_is_floating_point_in_any_run_is_so_in_all(self):
        self.assert_verdict(self.sweep(behaviours(), "whole_in_most_runs", runs=40, options=SCHEDULE), "drifts")
        self.assertEqual({path.read_text() for path in self.store.glob("runs/s*/stdout")}, {"3\n", "3.5\n", "4\n"})

    def test_no_tolerance_covers_a_nan(self):
        summary = self.sweep(behaviours(), "turns_nan", options=(*SCHEDULE, "--tolerance", "1e300"))
        self.assertEqual((summary["within_tolerance"], summary["covering_tolerance"]), (False, None))

    def test_reordered_lines_of_reals_diverge(self):
        summary = self.sweep(behaviours(), "reorders_reals", options=(*SCHEDULE, "--tolerance", "100"))
        self.assertEqual((summary["verdict"], summary["detail"]),
                         ("diverges", "standard output has the same lines in another order"))

    def test_ignored_lines_are_listed(self):
        summary = self.sweep(behaviours(), "drift", options=("--ignore", "^sum"))
        self.assert_verdict(summary, "reproducible")
        self.assertEqual(summary["ignored"], ["1 line of standard output, by --ignore or --match"])

    def test_an_output_file_is_compared_and_left_as_it_was(self):
        mine = self.folder / "sums.bin"
        for stated, verdict in ((":f32", "drifts"), ("", "drifts"), (":i32", "diverges")):
            summary = self.sweep(behaviours(), "writes_file", options=(*SCHEDULE, "--output", "sums.bin" + stated))
            self.assertEqual((summary["verdict"], summary["configurations"][0]["values"]), (verdict, 64))
            self.assertFalse(mine.exists())
        mine.write_bytes(b"mine")
        summary = self.sweep(behaviours(), "writes_file", options=(*SCHEDULE, "--output", "sums.bin:f32"))
        self.assertEqual((summary["configurations"][0]["values"], mine.read_bytes()), (65, b"mine"))

    def test_a_named_file_that_is_never_written_is_listed(self):
        summary = self.sweep(behaviours(), "writes_file", options=(*SCHEDULE, "--output", "other.bin"))
        self.assertIn("'other.bin', which the program did not write", " ".join(summary["not_tested"]))

    def test_a_file_on_standard_input_reaches_every_run(self):
        (self.folder / "input").write_text("42\n")
        with open(self.folder / "input") as given:
            self.assert_verdict(self.sweep(behaviours(), "echoes_input", stdin=given), "reproducible")


class Planning(Case):
    def amplified(self, *options):
        return self.sweep(BUILD / "bench" / "histogram-omp", options=("--config", "2,3,4", *options))

    def test_a_seed_fixes_the_sweep_whatever_the_jobs(self):
        self.assertEqual(self.amplified("--jobs", "1"), self.amplified("--jobs", "5"))
        self.assertNotEqual(self.amplified()["accumulators"], self.amplified("--seed", "2")["accumulators"])

    def teams(self, runs, *options):
        self.sweep(behaviours(), "drift", runs=runs, options=("--config", "geometry", *options))
        return [run["team"] for run in self.stored_runs("geometry")]

    def test_team_sizes(self):
        self.assertEqual(self.teams(5, "--threads", "2,4-5"), [2, 4, 5, 2, 4])
        self.assertEqual(self.teams(3, "--threads", "1-63"), [1, 32, 63])
        default = self.teams(59)
        self.assertEqual((len(set(default)), min(default), max(default)), (59, 1, 256))

    def test_a_budget_is_shared_and_its_confidence_stated(self):
        summary = self.sweep(behaviours(), "naps", runs=100000, options=("--budget", "2"))
        for name in ("repeat", "geometry", "schedule"):
            config = by_name(summary["configurations"])[name]
            self.assertTrue(0 < config["runs"] < 100000)
            self.assertAlmostEqual(config["confidence"], 1 - 0.95 ** config["runs"])
        self.assertIn("the budget ran out", self.riffle("report", self.store).stdout)

    def test_a_budget_too_small_for_any_run_is_untested(self):
        self.assert_verdict(self.sweep(behaviours(), "naps", options=("--budget", "0.01")), "untested")


class Failures(Case):
    def test_a_changed_exit_status_fails_and_replays(self):
        summary = self.sweep(behaviours(), "exits_badly", runs=59, options=SCHEDULE)
        self.assertEqual((summary["verdict"], summary["detail"]), ("fails", "exits with status 5: the wrong thread won"))
        replay = self.riffle("replay", summary["worst"], "--", behaviours(), "exits_badly")
        self.assertEqual((replay.returncode, replay.stdout, replay.stderr), (5, "started\n", "the wrong thread won\n"))

    def test_a_hang_fails_and_ends_its_configuration(self):
        summary = self.sweep(behaviours(), "hangs", runs=59, options=(*SCHEDULE, "--timeout", "0.5"))
        self.assertEqual((summary["verdict"], summary["configurations"][0]["failures"]), ("fails", 1))
        self.assertIn("hangs", summary["detail"])

    def test_a_timeout_or_kill_that_a_run_alone_does_not_confirm_is_no_failure(self):
        for case in ("slow_once", "killed_once"):
            summary = self.sweep(behaviours(), case, options=(*SCHEDULE, "--timeout", "2"), env={"OMP_NUM_THREADS": "1"})
            self.assertEqual((summary["verdict"], summary["configurations"][0]["runs"]), ("reproducible", 12))

    def test_a_program_that_fails_plainly_is_untested(self):
        summary = self.sweep("sh", "-c", "echo no such mesh >&2; exit 4")
        self.assertEqual(set(verdicts(summary).values()), {"untested"})
        self.assertEqual(summary["detail"], "the program fails when run plainly: exits with status 4: no such mesh")


class Printing(Case):
    def test_the_summary_fits_a_screen_and_its_replay_line_works(self):
        awkward = b"it's \"a\" `b` $c \\ \n\xff"
        script = 'printf %s "$1" >&2; exec "$0" drift'
        done = self.riffle("run", *SCHEDULE, "--", "sh", "-c", script, behaviours(), awkward)
        lines = done.stdout.splitlines()
        self.assertLessEqual(len(lines), 24)
        self.assertRegex(done.stdout, r"(?s)^drifts.*schedule +drifts +59 .*--tolerance \S+ covers")
        self.assertRegex(done.stderr,
                         r"^riffle: 59 more runs, \d+ at a time, will take about .*\n(riffle: (so far|to shorten).*\n)*$")
        replay = subprocess.run(["bash", "-c", lines[-1]], capture_output=True,
                                env={**os.environ, "PATH": f"{RIFFLE.parent}:{os.environ['PATH']}"})
        self.assertEqual(replay.stderr, awkward)
        self.assertIn(replay.stdout.split()[-1].decode(), lines[1].split("became")[1])

    def test_json_is_all_of_standard_output_and_is_stored(self):
        self.assertEqual(self.sweep(behaviours(), "drift"), json.loads((self.store / "summary.json").read_text()))

    def test_progress_and_colour_appear_on_a_terminal(self):
        ours, theirs = pty.openpty()
        subprocess.run([RIFFLE, "run", "--runs", "4", "--", behaviours(), "naps"], cwd=self.folder, stdout=theirs,
                       stderr=theirs, stdin=subprocess.DEVNULL, env={"TERM": "xterm", "PATH": os.environ["PATH"]})
        os.close(theirs)
        # One read may get only a part. A terminal's end is an error.
        shown = b""
        with contextlib.suppress(OSError):
            while part := os.read(ours, 1 << 16):
                shown += part
        os.close(ours)
        self.assertRegex(shown, rb"(?s)\rriffle: \d+/15 runs.*\x1b\[1;32mreproducible")
