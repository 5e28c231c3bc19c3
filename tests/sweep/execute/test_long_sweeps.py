"""Resuming, leaving no process behind, limits, and how many runs go side by side."""
import json
import os
import random
import re
import shutil
import signal
import time
from pathlib import Path

from harness import Case, Summary, hardships

AMPLIFIED = ("--config", "2,3", "--threads", "1-12")


def processes_of(program):
    def runs_it(link):
        try:
            return os.readlink(link) == str(program)
        except OSError:
            return False

    return [link for link in Path("/proc").glob("[0-9]*/exe") if runs_it(link)]


class Resuming(Case):
    def finished_runs(self):
        """The first baseline is stored again once its notes are known."""
        return {
            path.parent.name: path.read_text()
            for path in self.store.glob("**/run.json")
            if path.parent.name != "baseline-0000"
        }

    def test_killed_at_50_moments_it_loses_no_run_and_gives_the_same_summary(self):
        arguments = ("run", "--json", "--runs", 6, *AMPLIFIED, "--resume", "--", hardships(), "drifts")
        began = time.monotonic()
        unbroken = Summary(json.loads(self.riffle(*arguments).stdout))
        length, draw, stages = time.monotonic() - began, random.Random(1), set()
        for moment in range(50):
            shutil.rmtree(self.store)
            sweep = self.begin(*arguments)
            if moment % 5:
                wanted = draw.randint(1, 14)
                self.await_true(lambda: len(list(self.store.glob("runs/*"))) >= wanted, pause=0)
            time.sleep(draw.uniform(0, 0.002 if moment % 5 else length / 4))
            os.killpg(sweep.pid, signal.SIGKILL)
            sweep.wait()
            finished = self.finished_runs()
            stages.add(len(finished))
            resumed = self.riffle(*arguments)
            self.assertEqual(json.loads(resumed.stdout or "null"), unbroken, f"moment {moment}: {resumed.stderr}")
            self.assertLessEqual(finished.items(), self.finished_runs().items())
        self.assertGreater(len(stages), 5)

    def test_an_interrupt_during_the_first_runs_keeps_them_and_the_earlier_sweep(self):
        self.sweep(hardships(), "drifts", runs=2)
        earlier = (self.store / "summary.json").read_text()
        sweep = self.begin("run", "--runs", 2, "--", hardships(), "drifts_slowly", env={"NAP": "500000"})
        plain = self.await_true(lambda: list(self.store.glob("*/runs/repeat-0000/run.json")))[0].read_text()
        sweep.send_signal(signal.SIGINT)
        self.assertIn("--resume", sweep.communicate()[1])
        self.assertEqual((self.store / "summary.json").read_text(), earlier)
        self.assert_verdict(
            self.sweep(hardships(), "drifts_slowly", runs=2, options=("--resume",), env={"NAP": "0"}), "drifts"
        )
        self.assertEqual((self.store / "runs/repeat-0000/run.json").read_text(), plain)

    def test_a_commit_that_was_cut_short_is_finished(self):
        summary = self.sweep(hardships(), "drifts", runs=2)
        (self.store / "riffle-incoming").mkdir()
        for part in ("runs", "origin.json", "probe.json"):
            (self.store / part).rename(self.store / "riffle-incoming" / part)
        self.assertEqual(self.sweep(hardships(), "drifts", runs=2, options=("--resume",)), summary)

    def test_it_refuses_where_anything_has_changed(self):
        shutil.copy(hardships(), self.folder / "hidden")
        (self.folder / "launch").write_text("./hidden drifts")
        (self.folder / "input").write_text("1")
        command = ("--", "sh", "launch", "input")
        self.riffle("run", "--runs", 2, *command)
        for more, word in (
            (("--runs", 3), "runs"),
            (("--seed", 2), "seed"),
            (("--timeout", 9), "timeout"),
            (("--output", "x:f32"), "output"),
        ):
            self.assert_refused(self.riffle("run", "--resume", "--runs", 2, *more, *command), "cannot resume", word)
        self.assert_refused(self.riffle("run", "--resume", "--runs", 2, *command, "more"), "command")
        for name in ("hidden", "launch", "input"):
            before = (self.folder / name).read_bytes()
            (self.folder / name).write_bytes(before + b"\n")
            self.assert_refused(self.riffle("run", "--resume", "--runs", 2, *command), name + "' has changed")
            (self.folder / name).write_bytes(before)
        self.assertEqual(self.riffle("run", "--resume", "--runs", 2, "--jobs", 1, "--budget", 99, *command).returncode, 1)

    def stored_files(self):
        return {path: path.read_bytes() for path in self.store.rglob("*") if path.is_file()}

    def test_it_refuses_where_the_baseline_has_changed_and_loses_nothing(self):
        # A random value, a timer and a process id stand beside the one that is steady.
        script = 'export RIFFLE_REAL_RANDOM=1; echo "noise 0.$(od -An -N4 -tu4 /dev/urandom | tr -d " ") ' \
                 'at $(date +%s.%N) in $$"; echo "size ${SIZE:?}"; "$0" drifts'
        arguments = ("run", "--resume", "--runs", 2, "--config", 3, "--", "sh", "-c", script, hardships())
        for _ in range(2):
            self.assertEqual(self.riffle(*arguments, env={"SIZE": "1.5"}).returncode, 1)
        before = self.stored_files()
        for size, words in (("1.6", "first run has changed"), ("large", "first run has changed"), ("", "SIZE")):
            self.assert_refused(self.riffle(*arguments, env={"SIZE": size}), "cannot resume", words)
            self.assertEqual(self.stored_files(), before)

    def test_many_values_that_flip_by_chance_are_no_change(self):
        script = 'RIFFLE_REAL_RANDOM=1 od -An -N300 -tu1 -w1 -v /dev/urandom | awk "{ print \\$1 < 50 }"; "$0" drifts'
        for _ in range(5):
            done = self.riffle("run", "--resume", "--runs", 1, "--config", 3, "--", "sh", "-c", script, hardships())
            self.assertEqual(done.returncode, 1, done.stderr)

    def test_a_sweep_of_an_earlier_format_is_left_alone(self):
        arguments = ("run", "--resume", "--runs", 1, "--", hardships(), "drifts")
        self.riffle(*arguments)
        described = self.store / "sweep.json"
        described.write_text(json.dumps({**json.loads(described.read_text()), "riffle_sweep": 1}))
        self.assert_refused(self.riffle(*arguments), "earlier release")


class NothingLeft(Case):
    def setUp(self):
        super().setUp()
        # A copy, since other tests run the original at the same time.
        self.program = shutil.copy(hardships(), self.folder)

    def test_after_runs_that_end(self):
        self.assert_verdict(self.sweep(self.program, "leaves_daemon", runs=2), "drifts")
        self.assertEqual(processes_of(self.program), [])

    def test_a_child_that_outlives_the_program_may_finish(self):
        summary = self.sweep(self.program, "leaves_worker", runs=2, options=("--config", "geometry"))
        self.assert_verdict(summary, "drifts")
        self.assertIn("standard output", summary["detail"])

    def test_after_a_child_that_never_finishes(self):
        done = self.riffle("run", "--runs", 1, "--config", "geometry", "--", self.program, "leaves_spinner")
        self.assertIn("still busy long after the command had ended", done.stdout)
        self.assertEqual(processes_of(self.program), [])

    def test_after_a_timeout(self):
        self.assert_verdict(self.sweep(self.program, "hangs_with_daemon", options=("--timeout", 0.2)), "untested")
        self.assertEqual(processes_of(self.program), [])

    def test_after_a_signal(self):
        for number in (signal.SIGINT, signal.SIGKILL):
            sweep = self.begin("run", "--", "sh", "-c", f"{self.program} hangs_with_daemon; true")
            self.await_true(lambda: len(processes_of(self.program)) >= 2)
            os.killpg(sweep.pid, number)
            sweep.wait()
            self.await_true(lambda: not processes_of(self.program), seconds=10 if number == signal.SIGKILL else 0)


class Limits(Case):
    def test_endless_output_is_stopped_and_not_kept(self):
        for case in ("floods_output", "floods_errors", "floods_file", "floods_results"):
            with self.subTest(case):
                summary = self.sweep(
                    hardships(), case, runs=9, options=("--config", "2", "--threads", "3", "--max-output", 0.01, "--jobs", 1)
                )
                self.assertEqual((summary["verdict"], summary["configurations"][0]["runs"]), ("fails", 1))
                self.assertIn("--max-output", summary["detail"])
                self.assertLess(sum(path.stat().st_size for path in self.store.glob("objects/*")), 2 << 20)

    def jobs(self, case, *options, env=None, **limits):
        for name, text in limits.items():
            (self.folder / name.replace("_", ".")).write_text(text)
        done = self.riffle(
            "run",
            "--runs",
            6,
            "--config",
            3,
            *options,
            "--",
            hardships(),
            case,
            env={"RIFFLE_CGROUP_ROOT": str(self.folder), **(env or {})},
        )
        return int(re.search(r"(\d+) at a time", done.stderr).group(1))

    def test_jobs_respect_the_cgroups_cores_and_memory(self):
        if self.jobs("takes_memory", cpu_max="max 100000", memory_max="max") < 2:
            self.skipTest("needs two cores")
        self.assertEqual(self.jobs("drifts", cpu_max="150000 100000"), 1)
        self.assertEqual(self.jobs("drifts", cpu_max="200000 100000", memory_max=str(200 << 20)), 2)
        self.assertEqual(self.jobs("takes_memory"), 1)
        self.assertEqual(self.jobs("takes_memory", "--jobs", 3), 3)

    def test_cuda_runs_are_spread_over_gpus_of_one_model(self):
        self.start("gcc", "-shared", "-x", "c", "/dev/null", "-o", "libcuda.so.1")
        (self.folder / "nvidia-smi").write_text('#!/bin/sh\n[ "$1" = -L ] && echo "$UUIDS" || printf "%s\\n" $MODELS')
        (self.folder / "nvidia-smi").chmod(0o755)
        env = {
            "PATH": f"{self.folder}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(self.folder),
            "NAP": "100000",
            "CUDA_VISIBLE_DEVICES": "2,0",
        }
        self.assertEqual(self.jobs("uses_driver", "--jobs", 8, env={**env, "MODELS": "A A B"}), 1)
        self.assertEqual(self.jobs("uses_driver", "--jobs", 8, env={**env, "MODELS": "A A A"}), 2)
        self.assertEqual({path.read_text() for path in self.store.glob("runs/schedule-*/stderr")}, {"2,0", "0,2"})
        for visible, uuids, jobs in (("0,-1,1", "", 1), ("GPU-b,GPU-a,7,2", "GPU-a1 GPU-b2 GPU-c3", 2),
                                     ("MIG-a,MIG-b", "MIG-a MIG-b", 1), ("0,1", "MIG-a MIG-b", 1)):
            with self.subTest(visible):
                env.update(MODELS="A A A", CUDA_VISIBLE_DEVICES=visible, UUIDS=uuids)
                self.assertEqual(self.jobs("uses_driver", "--jobs", 8, env=env), jobs)
