"""What earlier releases stored still opens, and what they offered still works. tests/fixtures/record makes the archives."""
import json
import os
import re
import shutil
import subprocess

from doc_examples import DocExamples, check_cmake_project
from harness import BUILD, HAS_MPI, MPI_SETTINGS, RIFFLE, TESTS, Case, made_once, needs_tool
from kept_json import lost_fields, lost_values

# Fields for people. They may be reworded, but not lost. The format's number may rise.
MAY_CHANGE = {"detail", "example", "first_difference", "ignored", "not_tested", "notes", "evidence", "remedy", "site",
              "worst_order_reach", "message", "fix", "reason", "format"}
# What a new sweep of the same program must find again. The rest depends on the runs that it chooses.
FINDINGS = {"verdict", "within_tolerance", "cause", "line", "function", "exact", "within_bound", "confirmed"}


def contents(folder):
    return {path: path.read_bytes() for part in ("runs", "objects") for path in folder.glob(f"**/{part}/**/*")
            if path.is_file()}


class Stored:
    """Part of a Case that has `archive`, which holds sweeps and tokens."""

    def setUp(self):
        super().setUp()
        self.unpacked = made_once(self.archive, lambda folder: subprocess.run(
            ["tar", "--extract", "--touch", "--no-same-owner", "--file", self.archive], cwd=folder, check=True))
        self.pages = self.unpacked / "pages"
        self.release = json.loads((self.unpacked / "release.json").read_text())

    def unpack(self):
        shutil.copytree(self.unpacked, self.folder, symlinks=True, dirs_exist_ok=True)

    def shell(self, command):
        return self.start("sh", "-c", command, env={"PATH": f"{RIFFLE.parent}:{os.environ['PATH']}", **MPI_SETTINGS})

    def can_run(self, command):
        """Whether this machine has the optional parts and the libraries that a recorded command needs."""
        programs = [path for path in re.findall(r"\bbin/\S+", command) if (self.folder / path).exists()]
        return ((HAS_MPI or not re.search("mpirun|mpicc", command))
                and ((BUILD / "bin/riffle-scan").exists() or not re.search("riffle (scan|cc --loops)", command))
                and not any("not found" in self.start("ldd", program).stdout for program in programs))

    def runnable(self, recorded):
        found = [each for each in recorded if self.can_run(each["command"])]
        if not found:
            self.skipTest("the recorded programs need a newer libc")
        return found

    def test_its_sweeps_open_whole(self):
        self.unpack()
        for sweep in sorted(self.folder.glob("sweeps/*")):
            with self.subTest(sweep.name):
                runs, summary = contents(sweep), json.loads((sweep / "summary.json").read_text())
                (sweep / "summary.json").unlink()
                done = self.riffle("report", sweep.relative_to(self.folder))
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(lost_values(json.loads((sweep / "summary.json").read_text()), summary, MAY_CHANGE), {})
                self.assertIn(summary["verdict"], (sweep / "report.html").read_text())
                self.assertEqual(contents(sweep), runs)

    def test_its_tokens_give_the_same_bits(self):
        self.unpack()
        for replay in self.runnable(self.release["replays"]):
            with self.subTest(replay["command"]):
                done = self.shell(replay["command"])
                self.assertEqual((done.returncode, done.stdout), (replay["status"], replay["stdout"]), done.stderr)


class Unreleased(Stored, Case):
    archive = TESTS / "fixtures/unreleased.tar.gz"


class Release(Stored, DocExamples):
    """The same for an archive of all that one release offered."""

    def assert_printed(self, done, lines):
        """A summary for people may be laid out anew, but it leads with the same verdict."""
        if lines[0].startswith("{"):
            self.assertEqual(lost_values(json.loads(done.stdout), json.loads("".join(lines)), MAY_CHANGE), {})
        else:
            self.assertEqual(done.stdout.split(":")[0], lines[0].split(":")[0])
            self.assertEqual(self.shell(lines[-1]).returncode, 0, lines[-1])

    def test_the_first_sweep(self):
        self.assert_printed(*self.run_transcript("README.md"))

    def test_coding_an_order(self):
        self.assert_printed(*self.run_transcript("docs/method.md"))

    def test_the_tokens_in_its_sweeps_give_what_was_stored(self):
        self.unpack()
        for name in ("steady", "tolerated", "blame", "races", "loops", "ranks", "failures"):
            command = self.release["sweeps"][name]["command"].split(" -- ")[1]
            runs = [path for path in self.folder.glob(f"sweeps/{name}/runs/*") if not path.name.startswith("repeat")]
            self.assertTrue(runs)
            for path in runs if self.can_run(command) else []:
                run = json.loads((path / "run.json").read_text())
                with self.subTest((name, run["token"])):
                    done = self.shell(f"riffle replay {run['token']} -- {command}")
                    self.assertEqual(done.returncode == 0, run["outcome"] == "ok", done.stderr)
                    if run["outcome"] == "ok":
                        self.assertEqual(done.stdout, (path / "stdout").read_text())

    def check_sweeps(self):
        """Each goes into the directory that holds the old one, as a script's would."""
        for sweep in self.runnable(self.release["sweeps"].values()):
            with self.subTest(sweep["command"]):
                done = self.shell(sweep["command"])
                self.assertEqual(done.returncode, sweep["status"], done.stdout + done.stderr)
                found, expected = json.loads(done.stdout), json.loads(sweep["stdout"])
                # Whether plain reruns differ is luck.
                for summary in (found, expected):
                    summary["configurations"] = [each for each in summary.get("configurations", [])
                                                 if each["name"] in ("geometry", "schedule", "loop")]
                # CHANGELOG.md has the step: 0.1.0 left the cause of its drifting sum open, for want of --races.
                for culprit in expected.get("culprits", []):
                    culprit["cause"] = culprit["cause"].replace("unknown", "rounding")
                self.assertEqual(lost_fields(found, expected, FINDINGS), set())

    def test_its_commands_on_its_binaries_give_the_same_verdicts_and_fields(self):
        self.unpack()
        self.check_sweeps()
        self.assertIn("<failure", (self.folder / "junit.xml").read_text())

    def test_its_sources_still_build_and_give_the_same_verdicts(self):
        self.unpack()
        for name, command in self.release["builds"].items():
            if self.can_run(command) and "clang" not in command:
                done = self.shell(command)
                self.assertEqual(done.returncode, 0, done.stderr)
        self.check_sweeps()

    def test_its_interrupted_sweep_is_finished_or_left_as_it_is(self):
        self.unpack()
        (sweep,) = self.runnable([self.release["interrupted"]])
        before = contents(self.folder / "sweeps/interrupted")
        done = self.shell(sweep["command"])
        self.assertLessEqual(before.items(), contents(self.folder / "sweeps/interrupted").items())
        if done.returncode == 2:
            self.assert_refused(done, "resume")
        else:
            self.assertEqual((done.returncode, json.loads(done.stdout)["configurations"][0]["runs"]), (1, 40))

    def test_its_other_json(self):
        self.unpack()
        for each in self.runnable(self.release["other_json"]):
            done = self.shell(each["command"])
            self.assertEqual(done.returncode, each["status"], done.stderr)
            self.assertEqual(lost_values(json.loads(done.stdout), json.loads(each["stdout"]), MAY_CHANGE), {})

    def test_its_options_names_and_files_are_all_there(self):
        for command, options in self.release["options"].items():
            if self.can_run(f"riffle {command}"):
                done = self.riffle(command, "--help")
                self.assertEqual((done.returncode, set(options) - set(re.findall("--[a-z-]+", done.stdout))), (0, set()))
        header = set(re.findall(r"\w+", (BUILD / "include/riffle.h").read_text()))
        self.assertEqual(set(self.release["public_names"]) - header, set())
        self.assertEqual([name for name in self.release["installed"] if not (BUILD / name).exists()], [])

    @needs_tool("cmake")
    def test_its_cmake_project(self):
        check_cmake_project(self, self.pages, BUILD)


ARCHIVES = sorted(TESTS.glob("fixtures/releases/*.tar.gz"))
assert ARCHIVES
for archive in ARCHIVES:
    case = "Release_" + archive.name.removesuffix(".tar.gz").replace(".", "_")
    globals()[case] = type(case, (Release, Case), {"archive": archive})
