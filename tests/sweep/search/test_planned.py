"""`riffle run` with neither --runs nor --config, and what a sweep says while it runs. test_stages.c has the rules."""
import json
import signal
import sys

from harness import RIFFLE, ROOT, Case, Summary, by_name, compiled, hardships, verdicts

# It crashes only with its threads out of order and with fresh memory that is not zero.
TOGETHER = """#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
int main(void)
{
    volatile char *fresh = malloc(64);
    int last = 0, size = 0;
#pragma omp parallel
#pragma omp critical
    last = omp_get_thread_num(), size = omp_get_num_threads();
    if (last != size - 1 && fresh[40])
        abort();
    puts("sum 1.5");
}
"""

# Runs a command, and then prints how often the program has signalled its start.
COUNTER = """import os, signal, subprocess, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
subprocess.run(sys.argv[1:], env={**os.environ, "STARTS_TO": str(os.getpid())}, stdout=subprocess.DEVNULL)
print(len(list(iter(lambda: signal.sigtimedwait([signal.SIGRTMIN], 0), None))))
"""

ONE_THREAD = {"OMP_NUM_THREADS": "1"}


def relaxation():
    return compiled(ROOT / "bench/speed/relaxation.c")


class Planned(Case):
    def count_starts(self, *arguments):
        starts = int(self.start(sys.executable, "-c", COUNTER, RIFFLE, "run", *arguments).stdout)
        return json.loads((self.store / "summary.json").read_text()), starts

    def test_a_pass_rests_on_joint_runs_and_counts_every_start(self):
        command = ("--", relaxation(), 1, "timed")
        summary, starts = self.count_starts(*command)
        self.assertEqual((summary["verdict"], summary["joint"]["runs"], summary["total_runs"]), ("reproducible", 59, starts))
        self.assertLessEqual(starts, 69)
        self.assertGreaterEqual(summary["confidence"], 0.95)
        self.assertEqual(list(verdicts(summary)), ["repeat", "geometry", "schedule", "loop", "environment"])
        for config in summary["configurations"]:
            self.assertAlmostEqual(config["confidence"], 1 - 0.95 ** len(self.stored_runs(config["name"])))
        self.assertIn("95% of seeing what 5% of joint runs show", self.riffle("report", self.store).stdout)
        self.assertEqual(json.loads((self.store / "summary.json").read_text()), summary)
        resumed, more = self.count_starts("--resume", *command)
        self.assertEqual((Summary(resumed), resumed["total_runs"], more), (summary, starts + 1, 1))
        self.assert_refused(self.riffle("run", "--resume", "--runs", 59, *command), "cannot resume", "--runs")

    def test_a_drift_ends_early_and_alike_with_any_jobs(self):
        one, five = (self.sweep(relaxation(), 1, "drifts", runs=None, options=("--jobs", jobs), env=ONE_THREAD)
                     for jobs in (1, 5))
        self.assertEqual(dict(one), dict(five))
        self.assertEqual((one["verdict"], verdicts(one)["environment"]), ("drifts", "reproducible"))
        self.assertLess(one["total_runs"], 40)
        self.assertAlmostEqual(one["confidence"], 1 - 0.95 ** one["joint"]["runs"])

    def test_a_failure_that_needs_two_sources_is_reported_and_replays(self):
        (self.folder / "together.c").write_text(TOGETHER)
        self.start("gcc", "-fopenmp", "together.c")
        summary = self.sweep("./a.out", runs=None, options=("--junit", "junit.xml"), env=ONE_THREAD)
        self.assertEqual((summary["verdict"], summary["worst"]), ("fails", summary["joint"]["worst"]))
        self.assertNotIn("fails", verdicts(summary).values())
        self.assertIn("only in joint runs", " ".join(summary["notes"]))
        self.assertIn('failures="1"', (self.folder / "junit.xml").read_text())
        self.assertIn(self.riffle("replay", summary["worst"], "--", "./a.out").returncode, (-signal.SIGABRT, 134))

    def test_a_budget_and_fail_fast_cut_it_short(self):
        summary = self.sweep(hardships(), "drifts", runs=None, options=("--fail-fast",))
        self.assertEqual((summary["verdict"], summary["joint"]["runs"]), ("drifts", 2))
        summary = self.sweep(relaxation(), 0, runs=None, options=("--budget", 1e-6))
        self.assertEqual((summary["verdict"], summary["joint"], summary["confidence"]), ("untested", None, 0))


class Progress(Case):
    def test_findings_come_as_it_runs_and_an_interrupt_gives_the_verdict_so_far(self):
        sweep = self.begin("run", "--json", "--junit", "junit.xml", "--config", "geometry", "--runs", 100000, "--jobs", 1,
                           "--", hardships(), "drifts")
        said = [sweep.stderr.readline() for _ in range(3)]
        for line, words in zip(said, ("100000 more runs", "to shorten it", "so far, geometry drifts: standard output")):
            self.assertIn(words, line)
        sweep.send_signal(signal.SIGINT)
        output, errors = sweep.communicate()
        self.assertEqual(sweep.returncode, 128 + signal.SIGINT)
        self.assertIn("--resume", errors)
        geometry = by_name(json.loads(output)["configurations"])["geometry"]
        self.assertEqual((geometry["verdict"], geometry["runs"]), ("drifts", len(self.stored_runs("geometry"))))
        self.assertFalse((self.folder / "junit.xml").exists())

    def test_it_says_why_it_waits_for_a_first_run_that_never_ends(self):
        sweep = self.begin("run", "--", "sleep", 600)
        self.assertRegex(sweep.stderr.readline(), "waiting for the first plain run.*--timeout")
