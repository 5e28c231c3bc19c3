"""What a sweep makes of a file's members, and of --decode and --exclude."""
import signal
from pathlib import Path

from harness import Case, compiled, needs_helper

needs_archives = needs_helper("archive")

# Sets $team, and $x to a number that drifts with it.
PREAMBLE = 'team=$("$0"); x=1.00000000000$((team % 7 + 1)); '


class Decoding(Case):
    def script(self, text, *options):
        return self.sweep("sh", "-c", PREAMBLE + text, compiled("programs/team_size.c"), runs=2,
                          options=("--config", "geometry", "--threads", "3,5", *options))

    def members(self):
        return [(output["name"], output.get("member")) for output in self.stored_runs("baseline")[0]["outputs"]
                if output["kind"] == "file"]

    @needs_archives
    def test_a_drift_inside_archives_with_the_team_in_their_names(self):
        summary = self.script("echo e = $x | gzip > e$team.gz; echo n = 4 > n; tar czf all$team.tgz e$team.gz n; rm e* n")
        self.assert_verdict(summary, "drifts")
        self.assertLess(summary["configurations"][0]["max_rel_error"], 1e-11)

    @needs_archives
    def test_a_member_that_is_lost_diverges(self):
        summary = self.script("echo 1 > a; echo 2 > b; [ $team = 5 ] && rm b; tar cf all.tar ?; rm ?")
        self.assert_verdict(summary, "diverges")
        self.assertIn("all.tar:b is missing", str(summary["configurations"]))

    @needs_archives
    def test_a_damaged_file_never_passes_unless_gaps_are_allowed_and_its_bytes_agree(self):
        self.assert_verdict(self.script("seq 99 | gzip | head -c 60 > a.gz"), "untested")
        self.assert_verdict(self.script("seq $team 99 | gzip | head -c 60 > a.gz", "--allow-gaps"), "diverges")

    def test_what_a_failed_run_left_is_no_gap(self):
        summary = self.script("echo 1.5; [ $team != 5 ] || { seq 99 | gzip | head -c 60 > a.gz; exit 1; }")
        self.assertEqual((summary["verdict"], summary["gaps"]), ("fails", []))

    def test_a_stated_type_keeps_a_file_whole(self):
        self.script("echo 1 | gzip > a.gz", "--output", "a.gz:bytes")
        self.assertEqual(self.members(), [("a.gz", None)])

    def test_a_command_decodes_each_distinct_file_once_and_never_for_a_report(self):
        summary = self.script("mkdir d; echo e = $x | base64 > d/e.b64; echo n = 4 | base64 > n.b64",
                              "--jobs", 1, "--decode", "*.b64=base64 -d | tee -a decoded")
        self.assert_verdict(summary, "drifts")
        lines = (self.folder / "decoded").read_text().splitlines()
        self.assertEqual((lines.count("n = 4"), len(set(lines))), (1, len(lines)))
        self.assertTrue(self.riffle("report", self.store).stdout.startswith("drifts"))
        self.assertEqual((self.folder / "decoded").read_text().splitlines(), lines)

    @needs_archives
    def test_commands_and_readers_follow_each_other(self):
        summary = self.script("echo e = $x | gzip | base64 > e.b64; tar cf a.tar e.b64; rm e.b64",
                              "--decode", "*.b64=base64 -d")
        self.assert_verdict(summary, "drifts")

    def test_a_command_that_fails_is_a_gap(self):
        causes = {"echo 1; echo no such key >&2; exit 3": "exits with status 3: no such key", "true": "prints nothing",
                  "kill -SEGV $$": "crashes with signal 11", "yes": "unpacks to more than"}
        rules = [word for name, command in zip("abcd", causes) for word in ("--decode", f"{name}={command}")]
        summary = self.script("echo 4.5 | tee a b c d", "--max-output", 0.01, *rules)
        self.assert_verdict(summary, "untested")
        for name, cause in zip("abcd", causes.values()):
            self.assertRegex("\n".join(summary["gaps"]), f"'{name}', which .*{cause}")

    def test_an_interrupt_ends_a_command_and_stores_no_gap(self):
        sweep = self.begin("run", "--decode", "a=echo $$ > started; exec sleep 600", "--", "sh", "-c", "echo 1 > a")
        self.await_true(lambda: (self.folder / "started").exists() and (self.folder / "started").read_text())
        sweep.send_signal(signal.SIGINT)
        self.assertEqual(sweep.wait(30), 128 + signal.SIGINT)
        self.assertFalse(Path("/proc", (self.folder / "started").read_text().strip()).exists())
        self.assertEqual(list(self.store.rglob("run.json")), [])

    @needs_archives
    def test_exclude(self):
        summary = self.script("mkdir -p d/tmp; for f in d/a.log d/tmp/x top d/top b; do echo $x > $f; done; "
                              "echo 2.5 | tee d/top > kept; tar cf t.tar d/a.log b kept; rm b",
                              *(f"--exclude={glob}" for glob in ("*.log", "tmp/", "./top", "*.tar:b")))
        self.assert_verdict(summary, "reproducible")
        self.assertEqual(self.members(), [("d/top", None), ("kept", None), ("t.tar", "kept")])
        self.assertIn("what --exclude names, such as 'd/a.log'", summary["ignored"])

    def test_bad_options(self):
        for rule in ("base64 -d", "=cat", "*.b64= "):
            self.assert_refused(self.riffle("run", "--decode", rule, "--", "true"), "GLOB=COMMAND")
        self.assert_refused(self.riffle("run", "--exclude", "", "--", "true"), "--exclude")
