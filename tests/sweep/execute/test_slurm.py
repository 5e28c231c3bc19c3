"""`--slurm`, against a real Slurm."""
import json
import signal
import subprocess
import time
import unittest

import pytest

from harness import HOSTILE, RIFFLE, ROOT, Case, hardships, needs_tool
from sweep.execute import one_node_slurm as slurm
from sweep.suite.projects import ctest_line

AMPLIFIED = ("--config", "2,3")
SLOW = {"NAP": "150000"}


@pytest.mark.xdist_group("slurm")
@unittest.skipUnless(slurm.IS_INSTALLED, "needs Slurm and MUNGE")
@unittest.skipUnless(slurm.ADDRESS.startswith("127."), "needs a host name that stands for loopback")
class OnSlurm(Case):
    @classmethod
    def setUpClass(cls):
        cls.cluster = slurm.Slurm()
        cls.addClassCleanup(cls.cluster.stop)
        cls.cluster.start()

    def start(self, *command, env=None, **options):
        return super().start(*command, env={**self.cluster.env, **(env or {})}, **options)

    def begin_slow_sweep(self):
        sweep = self.begin(
            "run",
            "--json",
            "--runs",
            12,
            *AMPLIFIED,
            "--slurm",
            "--jobs",
            2,
            "--",
            hardships(),
            "drifts_slowly",
            env={**self.cluster.env, **SLOW},
        )
        self.await_true(lambda: list(self.store.glob("runs/geometry-0007/run.json")))
        return sweep, json.loads((self.store / "slurm.json").read_text())["job"]

    def local_summary(self):
        return self.sweep(hardships(), "drifts_slowly", options=(*AMPLIFIED, "--dir", "local"), env={"NAP": "0"})

    def test_it_gives_what_a_local_sweep_gives_and_passes_options_and_input_on(self):
        local = self.sweep(hardships(), "reads_input", runs=7, options=AMPLIFIED, input="hello\n")
        options = (*AMPLIFIED, "--slurm", "--jobs", 3, "--sbatch", "--comment=it's mine")
        self.assertEqual(self.sweep(hardships(), "reads_input", runs=7, options=options, input="hello\n"), local)
        self.assertEqual(self.cluster.ask("squeue", "--states=all", "--array", "--format=%k").count("it's mine"), 4)

    @needs_tool("ctest")
    def test_a_suite_gives_what_it_gives_here(self):
        (self.folder / "CTestTestfile.cmake").write_bytes(
            ctest_line("a", "drift") + ctest_line("b", "") + ctest_line("c", "exact"))
        here, there = (json.loads(self.riffle("suite", "--json", "--runs", 2, *AMPLIFIED, *options, "--", "ctest",
                                              env={"OMP_NUM_THREADS": "1"}).stdout)
                       for options in ((), ("--slurm", "--jobs", 2)))
        self.assertEqual(there, here)
        self.assertEqual([each["verdict"] for each in there["tests"]], ["drifts", "untested", "reproducible"])

    def test_a_slow_pipe_reaches_the_tasks_and_a_silent_one_holds_nothing_up(self):
        options = ("--config", "3", "--slurm", "--jobs", 1)
        with subprocess.Popen(["sh", "-c", "sleep 3; echo late"], stdout=subprocess.PIPE) as slow:
            self.sweep("sh", "-c", 'cat; "$0" drifts', hardships(), runs=1, options=options, stdin=slow.stdout)
        self.assertEqual({path.read_text().split()[0] for path in self.store.glob("runs/*/stdout")}, {"late"})
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as silent:
            self.assert_verdict(self.sweep(hardships(), "drifts", runs=4, options=options, stdin=silent.stdout), "drifts")

    def test_a_task_that_gets_other_results_than_the_first_stops_the_sweep(self):
        script = 'echo "node $((100 + SLURM_ARRAY_TASK_ID))"; "$0" drifts'
        done = self.riffle("run", "--runs", 2, "--config", 3, "--slurm", "--jobs", 2, "--", "sh", "-c", script, hardships())
        self.assertEqual(done.returncode, 2)
        self.assertIn("100 became 101", done.stderr)
        self.assertEqual([run["index"] for run in self.stored_runs("schedule")], [0])

    def test_a_requeued_task_and_a_lost_one_change_nothing(self):
        sweep, job = self.begin_slow_sweep()
        self.cluster.ask("scancel", "--signal=KILL", "--full", f"{job}_0")
        self.cluster.ask("scontrol", "requeue", f"{job}_1")
        self.await_true(lambda: self.cluster.ask("squeue", "--noheader", "--format=%t", "--jobs", f"{job}_1") == "PD")
        # slurmd refuses a launch in the second in which it revoked the job's credential.
        time.sleep(2)
        self.cluster.ask("scontrol", "update", f"job={job}_1", "StartTime=now")
        output, errors = sweep.communicate(timeout=200)
        self.assertIn("as tasks 0, again", errors)
        self.assertEqual(json.loads(output), self.local_summary())

    def test_an_interrupt_cancels_the_job(self):
        sweep, job = self.begin_slow_sweep()
        sweep.send_signal(signal.SIGINT)
        sweep.wait()
        self.await_true(
            lambda: set(self.cluster.ask("squeue", "--noheader", "--states=all", "--format=%t", "--jobs", job).split())
            == {"CA"}
        )

    def test_the_job_outlives_a_killed_submitter_and_resume_waits_for_it(self):
        sweep, job = self.begin_slow_sweep()
        sweep.kill()
        self.assert_refused(self.riffle("run", "--", "true"), f"job {job} is still writing")
        self.assertEqual(
            self.sweep(hardships(), "drifts_slowly", options=(*AMPLIFIED, "--resume"), env=SLOW), self.local_summary()
        )

    def test_hostile_words_stay_text_in_the_script(self):
        self.store = self.folder / HOSTILE.split("/")[0].replace("it's", "sweep's")
        done = self.start(
            RIFFLE, "blame", "--json", "--runs", 2, "--config", 4, "--slurm", "--dir", self.store, "--", hardships(), HOSTILE
        )
        self.assertEqual([each["cause"] for each in json.loads(done.stdout)["culprits"]], ["rounding"])
        self.assertEqual((self.store / "runs/loop-0001/stderr").read_text(errors="surrogateescape"), HOSTILE)
        self.assertEqual(list(self.folder.rglob("hacked")), [])

    def test_the_command_in_the_manual(self):
        (line,) = [
            each for each in (ROOT / "docs/clusters.md").read_text().splitlines() if each.startswith("riffle run --slurm")
        ]
        done = self.riffle(*line.split()[1:-2], hardships(), "drifts")
        self.assertTrue(done.stdout.startswith("drifts"), done.stderr)

    def test_errors_name_their_cause(self):
        self.assert_refused(
            self.riffle("run", "--slurm", "--sbatch=--partition=absent", "--", "true"), "sbatch", "partition"
        )
        done = self.riffle("run", "--slurm", "--", "./absent")
        self.assertEqual(done.returncode, 2)
        self.assertIn("in a Slurm task: cannot start './absent'", done.stderr)
