"""Small projects for `riffle suite`. CTest's own file is written directly, which spares a run of CMake."""
import json
import os

from harness import RIFFLE, Case, by_name, compiled

# With one thread in a plain run, no verdict rests on chance.
QUIET_PLAIN_RUNS = {"OMP_NUM_THREADS": "1"}
FEW_RUNS = ("--runs", 4, "--config", "2,3")


def member():
    return compiled("sweep/suite/member.c")


def quoted(word):
    return b"[==[" + os.fsencode(str(word)) + b"]==]"


def ctest_line(name, steps, program=None, **properties):
    words = [name, program or member(), *(steps.split() if isinstance(steps, str) else steps)]
    text = b"add_test(" + b" ".join(map(quoted, words)) + b")\n"
    for key, value in properties.items():
        text += b"set_tests_properties(%s PROPERTIES %s %s)\n" % (quoted(name), key.encode(), quoted(value))
    return text


def column(summary, key):
    return {name: each[key] for name, each in by_name(summary["tests"]).items()}


class SuiteCase(Case):
    def project(self, *tests):
        (self.folder / "CTestTestfile.cmake").write_bytes(b"".join(tests))

    def suite(self, *options, command=("ctest",), status=None, runs=FEW_RUNS, env=None):
        done = self.riffle("suite", "--json", *runs, *options, "--", *command, env={**QUIET_PLAIN_RUNS, **(env or {})})
        self.assertIn(done.returncode, (0, 1, 3) if status is None else (status,), done.stderr + done.stdout)
        return json.loads(done.stdout)

    def run_line(self, line, env=None):
        """As a user would paste it."""
        return self.start("bash", "-c", line, env={"PATH": f"{RIFFLE.parent}:{os.environ['PATH']}", **(env or {})})
