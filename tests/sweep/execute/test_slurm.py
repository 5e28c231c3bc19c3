"""`--slurm`, against a real Slurm. Scripts in front of its commands stand in for a site's own."""
import json
import os
import shutil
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


class SlurmWithProlog(slurm.Slurm):
    """Its prolog fails while the file `prolog-fails` exists."""

    def launch(self, name, *arguments):
        if name == "slurmctld":
            (self.home / "prolog").write_text(f"#!/bin/sh\ntest ! -e {self.home}/prolog-fails\n")
            (self.home / "prolog").chmod(0o755)
            with (self.home / "slurm.conf").open("a") as settings:
                settings.write(f"Prolog={self.home}/prolog\n")
        super().launch(name, *arguments)


@pytest.mark.xdist_group("slurm")
@unittest.skipUnless(slurm.IS_INSTALLED, "needs Slurm and MUNGE")
@unittest.skipUnless(slurm.ADDRESS.startswith("127."), "needs a host name that stands for loopback")
class OnSlurm(Case):
    @classmethod
    def setUpClass(cls):
        cls.cluster = SlurmWithProlog()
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

    def site(self, **scripts):
        """The environment of a site that has these scripts as commands. In each, $real is Slurm's own."""
        folder = self.folder / "site"
        folder.mkdir()
        for name, text in scripts.items():
            (folder / name).write_text(f"#!/bin/bash\nreal={shutil.which(name)} site={folder}\n{text}\n")
            (folder / name).chmod(0o755)
        return {"PATH": f"{folder}:{os.environ['PATH']}"}

    def begin_short_sweep(self, *options, env=None):
        return self.begin("run", "--runs", 2, "--config", 3, "--slurm", "--jobs", 1, *options, "--", hardships(), "drifts",
                          env={**self.cluster.env, **(env or {})})

    def await_line(self, sweep, words):
        """The first line of standard error with these words."""
        lines = []
        for line in sweep.stderr:
            if words in line:
                return line
            lines.append(line)
        self.fail("".join(lines))

    def queued(self):
        return self.cluster.ask("squeue", "--noheader", "--format=%F").split()

    def assert_ends_well(self, sweep):
        output, errors = sweep.communicate(timeout=200)
        self.assertTrue(output.startswith("drifts"), errors)
        self.assertNotIn("again", errors)
        self.assertEqual(self.queued(), [])

    def assert_interrupt_empties_queue(self, sweep):
        self.assertEqual(len(self.queued()), 1)
        os.killpg(sweep.pid, signal.SIGINT)
        self.assertEqual((sweep.wait(timeout=100), self.queued()), (130, []))

    def setUp(self):
        super().setUp()
        self.cluster.ask("scancel", "--partition=main")
        self.await_true(lambda: not self.queued())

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

    def test_a_banner_with_a_number_around_the_id_or_in_place_of_it(self):
        env = self.site(sbatch='printf "Welcome. Hours left:\\n4000\\n"; "$real" "$@" && echo "Thank you"')
        self.assert_ends_well(self.begin_short_sweep(env=env))
        sweep = self.begin_short_sweep("--sbatch=--quiet", "--sbatch=--hold", env=env)
        line = self.await_line(sweep, "has the first runs")
        self.assertIn(f"job {self.queued()[0]} has", line)
        self.assert_interrupt_empties_queue(sweep)

    def test_a_site_that_submits_a_copy_of_the_script(self):
        env = self.site(sbatch='echo Welcome; "$real" "${@:1:$#-1}" < "${!#}"')
        self.assert_ends_well(self.begin_short_sweep(env=env))

    def test_an_sbatch_that_waits_for_the_job(self):
        self.assert_ends_well(self.begin_short_sweep(env={"SBATCH_WAIT": "1"}))
        sweep = self.begin_short_sweep("--sbatch=--wait", "--sbatch=--hold")
        self.await_true(self.queued)
        self.assert_interrupt_empties_queue(sweep)

    def test_an_sbatch_that_is_slow_and_then_fails_although_the_job_was_taken(self):
        sweep = self.begin_short_sweep("--sbatch=--hold", env=self.site(
            sbatch='until test -e "$site/go"; do sleep 0.1; done; "$real" "$@" > /dev/null; echo timed out >&2; exit 1'))
        self.await_line(sweep, "sbatch has not answered")
        (self.folder / "site/go").touch()
        self.await_line(sweep, "has the first runs")
        self.assert_interrupt_empties_queue(sweep)

    def test_a_job_on_another_cluster(self):
        """That takes Slurm's database, so the scripts play a usual cluster that has no jobs, and call this one `west`."""
        strip = ('for word; do shift; case $word in --clusters=west | --clusters=all) west=1;; '
                 '*) set -- "$@" "$word";; esac; done\n')
        env = self.site(sbatch=strip + '"$real" "$@" | sed "s/$/;west/"',
                        squeue=strip + 'test "$west" || exit 0; echo "CLUSTER: west"; "$real" "$@"',
                        scancel=strip + 'test "$west" || exit 0; "$real" "$@"')
        self.assert_ends_well(self.begin_short_sweep("--sbatch=--clusters=west", env=env))
        sweep = self.begin_short_sweep("--sbatch=--clusters=west", "--sbatch=--quiet", "--sbatch=--hold", env=env)
        self.await_line(sweep, "on cluster west has the first runs")
        self.assert_interrupt_empties_queue(sweep)

    def test_the_users_filters_neither_hide_a_pending_job_nor_spare_it(self):
        filters = {"SQUEUE_PARTITION": "other", "SQUEUE_STATES": "RUNNING", "SQUEUE_NAMES": "other",
                   "SCANCEL_INTERACTIVE": "true", "SCANCEL_NAME": "other"}
        sweep = self.begin_short_sweep("--sbatch=--hold", env=filters)
        self.assertIn("(JobHeldUser): it is held; `scontrol release`", self.await_line(sweep, "is pending"))
        sweep.kill()
        sweep.wait()
        resumed = self.begin_short_sweep("--resume", env=filters)
        self.await_line(resumed, "waiting for Slurm's job")
        self.assert_interrupt_empties_queue(resumed)

    def test_a_job_that_is_held_after_a_failed_prolog_is_submitted_again(self):
        fault = self.cluster.home / "prolog-fails"

        def repair():
            fault.unlink(missing_ok=True)
            self.cluster.ask("scontrol", "update", "NodeName=localhost", "State=RESUME")

        self.addCleanup(repair)
        fault.touch()
        sweep = self.begin_short_sweep()
        self.await_line(sweep, "held after a failure (launch failed requeued held)")
        self.await_line(sweep, "has the first runs, as task 0, again")
        self.await_line(sweep, "is pending")
        repair()
        self.assert_ends_well(sweep)

    def test_a_job_that_can_never_start_is_cancelled(self):
        first = self.cluster.ask("sbatch", "--parsable", "--output=/dev/null", "--wrap=false")
        sweep = self.begin_short_sweep(f"--sbatch=--dependency=afterok:{first}")
        self.await_line(sweep, "can never start")
        self.assertEqual((sweep.wait(), self.queued()), (2, []))

    def test_commands_that_fail_are_reported(self):
        down = 'echo "Unable to contact slurm controller" >&2; exit 1'
        sweep = self.begin_short_sweep("--sbatch=--hold", env=self.site(squeue=down, scancel=down))
        self.assertIn("Unable to contact", self.await_line(sweep, "squeue fails"))
        sweep.send_signal(signal.SIGINT)
        self.assertIn(f"end it with: scancel {self.queued()[0]}", self.await_line(sweep, "could not be cancelled"))

    def test_sruns_tasks_keep_the_preload_where_sbatch_exports_nothing(self):
        (self.folder / "kept").write_text("mine")
        summary = self.sweep(shutil.which("srun"), "/bin/sh", "-c", 'echo new > kept; "$0" drifts', hardships(), runs=3,
                             options=("--config", "3", "--slurm", "--jobs", 1, "--sbatch=--export=NONE"))
        self.assert_verdict(summary, "drifts")
        self.assertEqual((self.folder / "kept").read_text(), "mine")

    def test_an_interrupt_before_the_first_runs_leaves_a_directory_that_serves_again(self):
        sweep = self.begin_short_sweep("--sbatch=--hold")
        self.await_line(sweep, "has the first runs")
        self.assert_interrupt_empties_queue(sweep)
        self.assert_verdict(self.sweep(hardships(), "drifts", runs=4, options=("--config", 3)), "drifts")

    def test_a_planned_sweep_and_blame_from_it(self):
        local = self.sweep(hardships(), "drifts", runs=None, options=("--dir", "local"))
        there = self.sweep(hardships(), "drifts", runs=None, options=("--slurm", "--jobs", 2))
        self.assertEqual((there["joint"], there["configurations"][1:]), (local["joint"], local["configurations"][1:]))
        done = self.riffle("blame", "--json", "riffle-out")
        self.assertIn("has the search", done.stderr)
        self.assertEqual([each["cause"] for each in json.loads(done.stdout)["culprits"]], ["rounding"])
