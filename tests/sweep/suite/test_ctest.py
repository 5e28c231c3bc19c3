"""`riffle suite -- ctest`."""
import json
import os
import shutil
import signal
import xml.etree.ElementTree as tree

from harness import HOSTILE, by_name, compiled, line_of, needs_tool
from sweep.suite.projects import FEW_RUNS, QUIET_PLAIN_RUNS, SuiteCase, column, member
from sweep.suite.projects import ctest_line as add

SOURCE = "sweep/suite/member.c"


@needs_tool("ctest")
class Verdicts(SuiteCase):
    def test_each_test_has_its_own_in_the_table_the_report_and_the_files_for_ci(self):
        self.project(add("exact", "exact"), add("drifting", "drift"), add("drifting too", "exact drift"),
                     add("order", "unless_first exit=1"), add("broken", "exact exit=4"), add("serial", "say=hello"))
        summary = self.suite("--junit", "j.xml", "--sarif", "s.json", status=1)
        self.assertEqual(column(summary, "verdict"), {
            "exact": "reproducible", "drifting": "drifts", "drifting too": "drifts",
            "order": "fails", "broken": "untested", "serial": "untested"})
        tests = by_name(summary["tests"])
        self.assertEqual((summary["verdict"], tests["serial"]["total_runs"], tests["broken"]["total_runs"]), ("fails", 1, 2))
        self.assertEqual([each["line"] for each in tests["order"]["culprits"]], [line_of(SOURCE, "first") + 2])
        self.assertEqual(self.run_line(tests["order"]["replay"]).returncode, 1)
        self.assertIn("harmonic", self.riffle("diff", tests["drifting"]["dir"]).stdout)
        self.assertEqual([each["line"] for each in summary["unexercised"]], [line_of(SOURCE, "largest")])

        cases = {case.get("name"): case[0] for case in tree.parse(self.folder / "j.xml").iter("testcase")}
        self.assertEqual([each.tag for each in cases.values()], ["system-out", *["failure"] * 3, "skipped", "skipped"])
        self.assertIn(tests["order"]["replay"], cases["order"].text)
        notes = [each["message"]["text"] for each in json.loads((self.folder / "s.json").read_text())["runs"][0]["results"]]
        self.assertEqual([note.split(", in the test ")[1] for note in notes], ["drifting and 1 more", "order"])

        self.store.rename(self.folder / "moved")
        page = (self.folder / "moved/report.html").read_text()
        (self.folder / "moved/report.html").unlink()
        table = self.riffle("report", "moved").stdout
        self.assertLess(table.index(tests["order"]["replay"]), table.index(tests["drifting"]["replay"]))
        self.assertEqual((self.folder / "moved/report.html").read_text(), page)
        self.assert_refused(self.riffle("diff", "moved"), "holds a suite")
        index = self.folder / "moved/suite.json"
        index.write_text('{"riffle_suite": 2}')
        self.assert_refused(self.riffle("report", "moved"), "newer riffle")

    def test_untested_tests_fail_a_suite_only_with_a_gap_or_where_there_are_no_others(self):
        damaged = ["-c", r'"$0" exact; printf "\223NUMPY\1\0" > a.npy', member()]
        self.project(add("exact", "exact"), add("serial", ""), add("broken", "crash"), add("gap", damaged, "sh"))
        self.assertEqual(self.suite(command=("ctest", "-E", "gap"), status=0)["verdict"], "reproducible")
        self.suite("--junit", "j.xml", command=("ctest", "-R", "serial|broken"), status=3)
        self.assertEqual(len(list(tree.parse(self.folder / "j.xml").iter("error"))), 1)
        self.assertEqual(self.suite(status=3)["decided_by"], "gap")
        self.assertEqual(column(self.suite("--resume", "--allow-gaps", status=0), "verdict")["gap"], "reproducible")
        self.suite("--resume", status=3)

    def test_a_crash_a_hang_and_a_flood_change_no_other_result(self):
        calm = [add("exact", "exact"), add("drifting", "drift"), add("serial", "")]
        wild = [add(f"{when} {what}", f"exact {when} {what}") for what in ("crash", "hang", "flood")
                for when in ("always", "unless_alone")]
        options = ("--max-output", 0.001, "--timeout", 2, "--jobs", 4)
        runs = ("--runs", 1, "--config", 2, "--threads", 1)
        self.project(*calm)
        alone = self.suite(*options, runs=runs)["tests"]
        self.project(*wild, *calm)
        together = self.suite(*options, runs=runs, env={"OMP_NUM_THREADS": "2"})["tests"]
        self.assertEqual(together[len(wild):], alone)
        self.assertEqual([each["verdict"] for each in together[:len(wild)]], ["untested", "fails"] * 3)

    def test_a_pool_that_a_library_starts_counts_once_it_is_waited_for(self):
        library = compiled("sweep/suite/pool_library.c", "-shared", "-fPIC")
        self.project(*[add(how, f"wait={number}", ENVIRONMENT=f"LD_PRELOAD={library}")
                       for number, how in enumerate(("blocks", "yields", "spins"))],
                     add("idles", "", ENVIRONMENT=f"LD_PRELOAD={library}"))
        summary = self.suite(runs=("--runs", 1, "--config", 3))
        self.assertEqual(list(column(summary, "status").values()), ["swept", "swept", "swept", "serial"])

    def test_names_stay_text(self):
        name = os.fsdecode(os.fsencode(HOSTILE).replace(b"\xff\xc3", b"")) + "/../../{threads} *"
        (self.folder / "a=b").mkdir()
        shutil.copy(member(), self.folder / "a=b/it's")
        self.project(add(name, ["drift", f"say={name.replace('{threads}', '')}"], "a=b/it's",
                         ENVIRONMENT="A=$(touch hacked)"),
                     add(name + "x" * 300, "exact"), add("-", ""), add("..", ""))
        done = self.riffle("suite", *FEW_RUNS, "--junit", "j.xml", "--", "ctest", env=QUIET_PLAIN_RUNS)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        self.assertNotIn("<script", (self.store / "report.html").read_text())
        self.assertEqual(len(list(tree.parse(self.folder / "j.xml").iter("testcase"))), 4)
        for path in (self.store / "tests").iterdir():
            self.assertRegex(path.name, r"^\w+-[0-9a-f]{12}(\.json)?$")
        (line,) = [line for line in done.stdout.splitlines() if "riffle replay" in line]
        self.assertIn("$(touch hacked)", self.run_line(line).stdout)
        self.assertEqual(list(self.folder.rglob("hacked")), [])


@needs_tool("ctest")
class Properties(SuiteCase):
    def test_expectations_are_those_of_ctest(self):
        passing = dict(
            inverted=("exit=1", dict(WILL_FAIL="ON")),
            matched=("say=a{1}.d exit=1", dict(PASS_REGULAR_EXPRESSION=r"none;a{1}\.\d")),
            spanning=("say=one say=two", dict(PASS_REGULAR_EXPRESSION="^one.two[^a-z]$")),
            unmatched=("say=fine", dict(FAIL_REGULAR_EXPRESSION="^ine")),
            both=("say=bad", dict(FAIL_REGULAR_EXPRESSION="bad", WILL_FAIL="ON")),
            not_inverted=("", dict(WILL_FAIL="OFF")))
        others = dict(
            succeeds=("", dict(WILL_FAIL="ON")),
            crashes=("crash", dict(WILL_FAIL="ON")),
            lacks=("say=a", dict(PASS_REGULAR_EXPRESSION="b")),
            says=("say=bad", dict(FAIL_REGULAR_EXPRESSION="b[a]d")),
            lacks_file=("", dict(REQUIRED_FILES="absent")),
            skips=("exit=77", dict(SKIP_RETURN_CODE=77)),
            says_skip=("say=skip exit=1", dict(SKIP_REGULAR_EXPRESSION="skip")),
            disabled=("crash", dict(DISABLED="ON")))
        self.project(*[add(name, steps, **given) for name, (steps, given) in {**passing, **others}.items()],
                     add("absent", "", "no-such-program"))
        ours = column(self.suite(status=3), "status")
        self.start("ctest", "--output-junit", "j.xml")
        theirs = {case.get("name"): case.get("status") for case in tree.parse(self.folder / "j.xml").iter("testcase")}
        self.assertEqual({name for name in ours if ours[name] == "serial"},
                         {name for name in theirs if theirs[name] == "run"})
        self.assertEqual({name for name in ours if ours[name] == "serial"}, set(passing))
        self.assertEqual({name for name in ours if ours[name] == "skipped"}, {"skips", "says_skip", "disabled"})

    def test_an_expectation_holds_in_every_run(self):
        self.project(add("always fails", "exact exit=1", WILL_FAIL="ON"),
                     add("may complain", "unless_first say=oops", FAIL_REGULAR_EXPRESSION="oops"),
                     add("skips alone", "exact unless_alone exit=77", SKIP_RETURN_CODE=77))
        summary = self.suite("--threads", "1,2,3")
        self.assertEqual(list(column(summary, "verdict").values()), ["reproducible", "fails", "reproducible"])

    def test_the_pool_and_its_locks_keep_runs_apart(self):
        nap = self.folder.name[-8:]
        shutil.copy(shutil.which("sleep"), self.folder / nap)
        alone = ["-c", f"./{nap} 0.2 & sleep 0.1; test $(cat /proc/[0-9]*/comm | grep -cx {nap}) -le 1"]
        for jobs, given in ((1, {}), (3, dict(RESOURCE_LOCK="disk")), (3, dict(RUN_SERIAL="ON"))):
            self.project(*[add(name, alone, "sh", **given) for name in "abc"])
            summary = self.suite("--jobs", jobs)
            self.assertEqual(list(column(summary, "status").values()), ["serial"] * 3, given)

    def test_directories_and_environments(self):
        (self.folder / "there").mkdir()
        (self.folder / "there/input").touch()
        check = 'test "$A|$B|$C|${D-unset}|$E" = "1 2|x:given:y|c|unset|before" && exec "$0" need=input unless_first exit=1'
        changes = "B=path_list_prepend:x;B=path_list_append:y;C=set:d;C=reset:;D=unset:"
        self.project(add("it", ["-c", check, member()], "sh", WORKING_DIRECTORY=self.folder / "there",
                         ENVIRONMENT="A=1 2;C=c", ENVIRONMENT_MODIFICATION=changes))
        (found,) = self.suite(command=("env", "E=before", "ctest"), env={"B": "given", "D": "d"})["tests"]
        self.assertEqual((found["verdict"], self.run_line(found["replay"]).returncode), ("fails", 1))

    def test_each_run_has_its_fixtures_files_and_none_of_their_drift(self):
        self.project(
            add("make", "write=made", FIXTURES_SETUP="first"),
            add("copy", "made copied", "cp", FIXTURES_SETUP="second", FIXTURES_REQUIRED="first"),
            add("use", "need=copied exact", FIXTURES_REQUIRED="second"),
            add("use serially", "need=made", FIXTURES_REQUIRED="first"),
            add("remove", "made", "rm", FIXTURES_CLEANUP="first"),
            add("after", "need=made", DEPENDS="make"),
            add("fail", "exit=1", FIXTURES_SETUP="third"),
            add("stranded", "exact exit=1", FIXTURES_REQUIRED="third", WILL_FAIL="ON"))
        before = sorted(self.folder.iterdir())
        summary = self.suite()
        self.assertEqual(column(summary, "status"), {
            "make": "swept", "copy": "serial", "use": "swept", "use serially": "serial", "remove": "serial",
            "after": "serial", "fail": "broken", "stranded": "broken"})
        self.assertEqual([column(summary, "verdict")[name] for name in ("make", "use")], ["drifts", "reproducible"])
        self.assertIn("its fixture fails", column(summary, "detail")["stranded"])
        self.assertEqual(sorted(self.folder.iterdir()), sorted([*before, self.store]))
        filtered = self.suite("--budget", 0.001, command=("ctest", "-R", "^use$", "-FC", "."), status=3)
        self.assertEqual(column(filtered, "status"), dict.fromkeys(["make", "copy", "use"], "not run"))


@needs_tool("ctest")
class Directories(SuiteCase):
    def test_tests_that_need_another_configuration_are_not_passed_over(self):
        self.project(add("exact", "exact"), b"add_test(in_release NOT_AVAILABLE)\n")
        self.assert_refused(self.riffle("suite", "--", "ctest"), "1 of ctest's 2 tests", "-C Release")

    def test_a_suite_and_a_sweep_replace_each_other_and_nothing_else(self):
        self.project(add("exact", "exact"))
        self.sweep(member(), "exact", runs=1)
        self.assert_refused(self.riffle("suite", "--", "ctest", "-R", "none"), "lists no tests")
        self.assert_refused(self.riffle("suite", "--", "ctest", "--test-dir", "absent"), "cannot list the tests", "-N")
        self.assert_refused(self.riffle("suite", "--", "make", "test"), "ctest or pytest")
        self.assertIn("schedule", self.riffle("report", self.store).stdout)
        self.suite(status=0)
        self.assert_refused(self.riffle("run", "--resume", *FEW_RUNS, "--", "ctest"), "cannot resume")
        (self.store / "tests/notes.txt").write_text("mine")
        self.assert_refused(self.riffle("suite", "--", "ctest"), "notes.txt")
        (self.store / "tests/notes.txt").unlink()
        self.sweep(member(), "exact", runs=1)
        self.assertFalse((self.store / "tests").exists())

    def test_resuming_after_a_kill_gives_the_same_and_redoes_only_what_has_changed(self):
        shutil.copy(member(), self.folder / "copy")
        wait = ["-c", 'until test -e go; do sleep 0.01; done; exec "$0" exact', member()]
        self.project(add("first", "drift"), add("copied", "exact", "./copy"), add("waits", wait, "sh"))
        suite = self.begin("suite", *FEW_RUNS, "--jobs", 3, "--", "ctest", env=QUIET_PLAIN_RUNS)
        self.await_true(lambda: list(self.store.glob("tests/first-*/report.html")))
        suite.send_signal(signal.SIGKILL)
        suite.communicate()
        (self.folder / "go").touch()
        resumed = self.await_true(lambda: self.riffle("report", self.store).returncode == 0) and self.suite("--resume")
        self.assertEqual(column(resumed, "worst"), column(self.suite("--dir", "whole"), "worst"))
        stored = {path: path.stat().st_mtime_ns for path in self.store.glob("tests/*.json")}
        (self.folder / "copy").write_text("#!/bin/sh\nexit 1\n")
        self.assertEqual(column(self.suite("--resume"), "status")["copied"], "broken")
        self.assertEqual([path.name[:6] for path in stored if path.stat().st_mtime_ns != stored[path]], ["copied"])

    def test_only_new_findings_fail(self):
        known = [add("one", "drift"), add("two", "exact drift")]
        self.project(*known)
        self.suite(status=1)
        shutil.copy(self.store / "accepted.json", self.folder)
        summary = self.suite("--accept", "accepted.json", "--seed", 2, status=0)
        self.assertEqual([(each["status"], each["line"]) for each in summary["findings"]],
                         [("accepted", line_of(SOURCE, "drifting"))])
        self.project(*known[1:], add("one", "drift unless_first exit=1"))
        summary = self.suite("--accept", "accepted.json", status=1)
        self.assertEqual([each["test"] for each in summary["findings"] if each["status"] == "new"], ["one"])
        self.assertEqual(self.run_line(column(summary, "replay")["one"]).returncode, 1)


@needs_tool("ctest")
class Presets(SuiteCase):
    def test_their_environment_lies_below_each_tests_own(self):
        check = ["-c", 'test "$MODE $LEVEL" = "$1" && "$0" exact', member()]
        self.project(add("preset", [*check, "a\nb 1"], "sh"), add("own", [*check, "a\nb 2"], "sh", ENVIRONMENT="LEVEL=2"))
        (self.folder / "CMakePresets.json").write_text(json.dumps({
            "version": 3,
            "configurePresets": [{"name": "c", "binaryDir": "${sourceDir}", "environment": {"LEVEL": "1"}}],
            "testPresets": [{"name": "t", "configurePreset": "c", "environment": {"MODE": "a\nb"}}]}))
        before = (self.folder / "CTestTestfile.cmake").read_bytes()
        summary = self.suite(command=("ctest", "--preset", "t"), status=0)
        self.assertEqual(column(summary, "verdict"), {"preset": "reproducible", "own": "reproducible"})
        self.assertEqual((self.folder / "CTestTestfile.cmake").read_bytes(), before)


@needs_tool("ctest")
class AsOneProgram(SuiteCase):
    # The first test to start ends last only in the baseline.
    LATE = ["-c", 'case $RIFFLE_SCHEDULE in *baseline*) sleep 0.1; esac; echo "<end of output>"; "$0" $1']

    def sweep_all(self, *command):
        return self.sweep(*command, runs=2, options=("--config", "geometry", "--threads", "2,3"))

    def test_the_order_in_which_tests_end_is_no_result(self):
        self.project(add("late", [*self.LATE, member(), "exact"], "sh", LABELS="x"), add("early", "exact", TIMEOUT=60))
        for command in ("ctest -j2", "ctest -j2 -V"):
            with self.subTest(command):
                self.assert_verdict(self.sweep_all("sh", "-c", command), "reproducible")

    def test_what_a_test_or_the_script_prints_is_one(self):
        self.project(add("late", [*self.LATE, member(), "drift"], "sh"), add("early", "exact"))
        summary = self.sweep_all("ctest", "-j2")
        self.assert_verdict(summary, "drifts")
        self.assertIn("LastTest.log:late, row 2", summary["detail"])
        summary = self.sweep_all("sh", "-c", 'ctest -R early; "$0" drift', member())
        self.assert_verdict(summary, "drifts")
        self.assertIn("standard output", summary["detail"])
