"""`riffle suite -- pytest`."""
import sys

from harness import compiled
from sweep.suite.projects import SuiteCase, column, member

PYTEST = (sys.executable, "-m", "pytest")
ALONE = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

KINDS = '''
import ctypes, os, subprocess, time, pytest
ctypes.CDLL(os.environ["POOL"])
@pytest.mark.parametrize("text", ["a::b[c] {threads},%41 $(touch hacked) \\\\ \\u00e9\\n"])
def test_odd(text, tmp_path, capsys):
    (tmp_path / "file").write_text(text)
    print("caught")
    assert capsys.readouterr().out == "caught\\n"

def test_broken():
    assert 1 + 1 == 3

def test_skipped():
    pytest.skip("not here")

@pytest.mark.xfail
def test_expected():
    time.sleep(0.01)
    subprocess.run("true")
    assert False

def test_left_out():
    assert False
'''

ORDERED = '''
import subprocess

def test_order():
    status = subprocess.run([{member!r}, "unless_first", "exit=5"]).returncode
    assert status == 0
'''


class Pytest(SuiteCase):
    def test_each_kind_of_test_under_the_projects_own_options(self):
        (self.folder / "pytest.ini").write_text("[pytest]\naddopts = -v -x -p xdist.plugin -n 2 --junitxml=own.xml\n")
        (self.folder / "checks").mkdir()
        (self.folder / "checks/test_kinds.py").write_text(KINDS)
        (self.folder / "checks/test_bad.py").write_text("import no_such_module\n")
        pooled = {**ALONE, "POOL": str(compiled("sweep/suite/pool_library.c", "-shared", "-fPIC"))}
        before = sorted(self.folder.rglob("*"))
        summary = self.suite(command=(*PYTEST, "checks", "-k", "not left_out"), env=pooled, status=3)
        self.assertEqual([each["status"] for each in summary["tests"]], ["broken", "serial", "broken", "skipped", "serial"])
        self.assertEqual([each["total_runs"] for each in summary["tests"]], [0, 1, 2, 1, 1])
        details = list(column(summary, "detail").values())
        self.assertIn("No module named 'no_such_module'", details[0])
        self.assertIn("checks/test_kinds.py:11: assert (1 + 1) == 3", details[2])
        self.assertEqual(details[3], "not here")
        self.assertEqual(sorted(path for path in self.folder.rglob("*") if "riffle-out" not in path.parts), before)
        self.assertEqual(self.run_line(summary["tests"][1]["command"], pooled).returncode, 0)
        self.assertFalse((self.folder / "hacked").exists())
        self.assert_refused(self.riffle("suite", "--", *PYTEST, "--no-such-option", env=ALONE), "cannot list")

    def test_installed_packages_whose_tests_have_the_same_ids(self):
        for package, body in ("first", "pass"), ("second", "assert 1 == 2"):
            (self.folder / "site" / package).mkdir(parents=True)
            (self.folder / "site" / package / "__init__.py").touch()
            (self.folder / "site" / package / "test_it.py").write_text(f"def test_it():\n    {body}\n")
        (self.folder / "root").mkdir()
        summary = self.suite(command=(*PYTEST, "--rootdir=root", "--pyargs", "first", "second"), status=3,
                             env={**ALONE, "PYTHONPATH": str(self.folder / "site")})
        self.assertEqual(column(summary, "status"), {f"{self.folder}/site/first/test_it.py::test_it": "serial",
                                                     f"{self.folder}/site/second/test_it.py::test_it": "broken"})

    def test_a_failure_under_some_schedule_replays(self):
        (self.folder / "test_order.py").write_text(ORDERED.format(member=str(member())))
        (found,) = self.suite("--fail-fast", command=PYTEST, env=ALONE, runs=("--runs", 2, "--config", 3), status=1)["tests"]
        self.assertIn("test_order.py:6: assert 5 == 0", found["detail"])
        replayed = self.run_line(found["replay"], ALONE)
        self.assertEqual((replayed.returncode, "assert status == 0" in replayed.stderr), (1, True))
