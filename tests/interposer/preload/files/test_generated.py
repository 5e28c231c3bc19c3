"""Generated scripts of file operations change nothing of the user's, and see what they would without riffle."""
import collections
import concurrent.futures
import difflib
import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from interposer.preload.files.script_generator import Generator, plant
from interposer.preload.files.view_case import operate
from harness import BUILD, Case, compiled

SCRIPTS = int(os.environ.get("RIFFLE_SCRIPTS", 2000 if os.environ.get("RIFFLE_THOROUGH") else 80))
NOBODY = 65534
LANDLOCK_CREATE_RULESET = 444


def snapshot(top):
    found = {}
    for path in [top, *top.rglob("*")]:
        status = path.lstat()
        contents = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        found[path] = (contents, status.st_mode, status.st_ino, status.st_nlink, status.st_mtime_ns, status.st_ctime_ns)
    return found


class Generated(Case):
    def setUp(self):
        super().setUp()
        # The tests' own folders may be closed to an unprivileged user.
        self.folder.chmod(0o755)
        for part in ("bin/riffle", "lib/riffle"):
            (self.folder / part).parent.mkdir()
            (shutil.copytree if (BUILD / part).is_dir() else shutil.copy)(BUILD / part, self.folder / part)
        self.programs = {name: shutil.copy(operate(*flags), self.folder / name)
                         for name, flags in (("dynamic", ()), ("static", ("-static",)))}
        self.without = shutil.copy(compiled("interposer/preload/files/without.c"), self.folder)

    def begin_unprivileged(self, command, folder):
        identity = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}
        return subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                                stderr=subprocess.DEVNULL, env={"PATH": os.defpath}, **identity)

    def await_end_of_processes_in(self, folder):
        def is_there(process):
            try:
                return os.readlink(process / "cwd").startswith(f"{folder}/")
            except OSError:
                return False

        self.await_true(lambda: not any(map(is_there, Path("/proc").glob("[0-9]*"))))

    def try_script(self, seed):
        """Returns what became of it: "killed", "gap" or "same"."""
        folder, chance = self.folder / str(seed), random.Random(seed)
        top, store = folder / "top", folder / "sweep"
        plant(top)
        for path in [folder, *folder.rglob("*")] if os.geteuid() == 0 else []:
            os.lchown(path, NOBODY, NOBODY)
        script, before = Generator(seed, top).script(self.programs), snapshot(top)
        context = f"seed {seed}:\n{script}\n"

        kernel = [self.without, str(LANDLOCK_CREATE_RULESET)] * (seed % 2)
        sweep = self.begin_unprivileged([*kernel, self.folder / "bin/riffle", "run", "--json", "--runs", "2", "--dir", store,
                                         "--", "sh", "-c", script], top / "here")
        is_killed = chance.random() < 0.2
        if is_killed:
            time.sleep(chance.uniform(0, 0.12))
            sweep.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        printed = sweep.communicate(timeout=120)[0]
        self.await_end_of_processes_in(folder)
        self.assertEqual(snapshot(top), before, context)
        outcome = "killed" if is_killed else self.compare_with_plain_run(json.loads(printed), store, script, top, context)
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=True)
        shutil.rmtree(folder)
        return outcome

    def compare_with_plain_run(self, summary, store, script, top, context):
        expected = self.begin_unprivileged(["sh", "-c", script], top / "here").communicate()[0]
        runs = sorted(store.glob("runs/*"))
        self.assertGreaterEqual(len(runs), 3, context + summary["detail"])
        for run in runs:
            described, seen = json.loads((run / "run.json").read_text()), (run / "stdout").read_text()
            if seen != expected and (described.get("gaps") or described["outcome"] == "untested"):
                self.assertEqual(summary["verdict"], "untested", context)
                return "gap"
            self.assertTrue(seen == expected, context + "".join(
                difflib.unified_diff(expected.splitlines(True), seen.splitlines(True), "plain", run.name, n=1)))
        return "same"

    def test_the_tree_stays_and_each_run_sees_what_a_plain_one_does(self):
        outcomes = collections.Counter()
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            for tried in [pool.submit(self.try_script, seed) for seed in range(SCRIPTS)]:
                with self.subTest():
                    outcomes[tried.result()] += 1
        print(f"  of {SCRIPTS} scripts: {dict(outcomes)}")
        self.assertGreater(outcomes["same"], 10 * outcomes["gap"])
