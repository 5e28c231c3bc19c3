"""Bad input, and what it must leave intact; and sweeps stored by format 1."""
import json
import resource
import shutil
import signal
import subprocess
import time

from harness import RIFFLE, TESTS, Case, compiled
from kept_json import lost_values

FIXTURE = TESTS / "fixtures" / "format-1"


def behaviours():
    return compiled("programs/behaviours.c")


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


class BadInput(Case):
    def test_each_mistake_gets_one_line_and_the_stored_sweep_stays(self):
        self.sweep(behaviours(), "drift")
        before = contents(self.store)
        mistakes = [
            ((), "no command"), (("sweep",), "unknown command 'sweep'"), (("run",), "no program"),
            (("run", "--rusn", "3", "--", "true"), "unknown option '--rusn'"), (("run", "--runs"), "--runs needs a value"),
            (("run", "--", "./absent"), "cannot start './absent': No such file"),
            (("run", "--", "/etc"), "Permission denied"),
            (("run", "--", compiled("programs/marked.c"), "never_checked"), "never checked"),
            (("replay", "r1-loop", "--", "true"), "not a token"), (("replay", "--", "true"), "usage"),
            (("report", "absent"), "absent"), (("report", "."), "no readable sweep"),
            (("cc", "absent-cc", "a.c"), "cannot start 'absent-cc'"), (("cc", "--fast", "gcc"), "unknown option '--fast'"),
        ]
        for option, value in (("--runs", "0"), ("--runs", "-1"), ("--runs", "5x"), ("--config", "6"), ("--config", "loop,"),
                              ("--policy", "random"), ("--seed", "1" * 30), ("--threads", "4-2"), ("--threads", "0"),
                              ("--ignore", "("), ("--output", "a:f17"), ("--tolerance", "nan"), ("--budget", "0")):
            mistakes.append((("run", option, value, "--", "true"), option))
        for arguments, words in mistakes:
            with self.subTest(arguments):
                self.assert_refused(self.riffle(*arguments), words)
        self.assertEqual(self.riffle("run", "--", behaviours(), "no-such-case").returncode, 3)
        self.assertEqual(contents(self.store), before)

    def test_a_failed_start_leaves_no_directory(self):
        self.riffle("run", "--", "./absent")
        self.assertFalse(self.store.exists())

    def test_a_directory_with_anything_else_is_never_touched(self):
        for stranger, holds_sweep in (("notes.txt", False), ("report.html", False), ("sweep.json", False),
                                      ("runs/a-1", False), ("notes.txt", True), ("runs/loop-0001/notes.txt", True)):
            shutil.rmtree(self.store, ignore_errors=True)
            if holds_sweep:
                self.sweep(behaviours(), "drift", runs=2)
            (self.store / stranger).parent.mkdir(parents=True, exist_ok=True)
            (self.store / stranger).write_text("{}")
            before = contents(self.store)
            self.assert_refused(self.riffle("run", "--", behaviours(), "drift"), "not part of a sweep")
            self.assertEqual(contents(self.store), before)
        self.assert_refused(self.riffle("run", "--dir", self.store / stranger, "--", "true"), "Not a directory")

    def test_a_new_sweep_replaces_an_old_one_whole(self):
        self.sweep(behaviours(), "drift", runs=9)
        self.sweep(behaviours(), "naps", runs=2, options=("--config", "schedule"))
        self.assertEqual(sorted(path.name for path in (self.store / "runs").iterdir()),
                         ["baseline-0000", "baseline-0001", "repeat-0000", "schedule-0000", "schedule-0001"])

    def test_a_limit_on_file_size_is_named(self):
        done = self.riffle("run", "--", "seq", "100000",
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000)))
        self.assert_refused(done, "File too large")

    def test_a_full_disk_is_named_and_finished_runs_stay_readable(self):
        script = 'mount -t tmpfs -o size=$1 none disk || exit 77; shift; "$@"; status=$?; cp -a disk/out kept; exit $status'
        (self.folder / "disk").mkdir()
        for program in ((behaviours(), "drift"), (compiled("programs/marked.c"), "trials")):
            done = self.start("unshare", "-rm", "sh", "-c", script, "sh", "800k", RIFFLE, "run", "--runs", 59,
                              "--dir", "disk/out", "--", *program)
            if done.returncode == 77 or "unshare" in done.stderr:
                self.skipTest("needs leave to mount a small file system")
            self.assert_refused(done, "No space left on device")
            self.assertEqual(self.riffle("report", "kept").returncode, 0)
            summary = json.loads((self.folder / "kept" / "summary.json").read_text())
            self.assertGreater(sum(config["runs"] for config in summary["configurations"]), 10)
            shutil.rmtree(self.folder / "kept")


class Interruption(Case):
    def interrupt(self, signal_number):
        sweep = subprocess.Popen([RIFFLE, "run", "--runs", "9999", "--config", "3", "--", behaviours(), "naps"],
                                 cwd=self.folder, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(sweep.kill)
        while len(list(self.store.glob("runs/schedule-*/run.json"))) < 3:
            self.assertIsNone(sweep.poll())
            time.sleep(0.02)
        self.assert_refused(self.riffle("run", "--", "true"), "another riffle is using")
        sweep.send_signal(signal_number)
        status = sweep.wait()
        self.assertIn("the sweep is incomplete", self.riffle("report", self.store).stdout)
        self.assert_verdict(self.sweep(behaviours(), "drift"), "drifts")
        return status

    def test_runs_are_stored_as_they_end(self):
        self.assertEqual(self.interrupt(signal.SIGTERM), 128 + signal.SIGTERM)

    def test_even_after_kill_9(self):
        self.assertEqual(self.interrupt(signal.SIGKILL), -signal.SIGKILL)


class StoredFormat(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURE, self.store, symlinks=True)

    def test_a_format_1_sweep_gives_the_summary_that_it_gave(self):
        (self.store / "summary.json").unlink()
        self.assertEqual(self.riffle("report", self.store).returncode, 0)
        self.assertEqual(lost_values(json.loads((self.store / "summary.json").read_text()),
                                     json.loads((FIXTURE / "summary.json").read_text())), {})

    def test_its_tokens_give_the_bits_that_they_gave(self):
        # A region's schedule depends on its address, so it is put where the swept binary had it.
        script = self.folder / "region.ld"
        script.write_text("SECTIONS { .region 0x13a0 : { *(.text.main._omp_fn.0) } } INSERT BEFORE .text;\n")
        program = compiled("fixtures/format_1.c", "-ffp-contract=off", "-ffunction-sections", f"-Wl,-T,{script}")
        runs = self.stored_runs("geometry") + self.stored_runs("schedule") + self.stored_runs("loop")
        self.assertEqual(len(runs), 9)
        for run in runs:
            self.assertEqual(self.riffle("replay", run["token"], "--", program).stdout,
                             (self.store / "objects" / run["outputs"][0]["values"]).read_text())

    def test_a_damaged_file_is_named(self):
        baseline = self.stored_runs("baseline")[0]
        for name in ("sweep.json", "runs/loop-0001/run.json", "runs/schedule-0000/orders.bin",
                     "objects/" + baseline["outputs"][-1]["exact"], "objects/" + baseline["outputs"][0]["values"]):
            whole = (self.store / name).read_bytes()
            (self.store / name).write_bytes(whole[:len(whole) // 2])
            self.assert_refused(self.riffle("report", self.store), name)
            (self.store / name).write_bytes(whole)

    def test_a_newer_format_is_neither_read_nor_replaced(self):
        (self.store / "sweep.json").write_text('{"riffle_sweep": 3}')
        for arguments in (("report", self.store), ("run", "--", "true")):
            self.assert_refused(self.riffle(*arguments), "newer riffle")
