"""Has pytest run the cases of the cmocka programs too, and lets tests interrupt what they start."""
import os
import re
import signal
import subprocess

import pytest

from harness import BUILD, ROOT


def pytest_configure():
    # A shell starts a background job with these ignored, and so would every program that a test means to interrupt.
    # A handler, unlike that, is not inherited.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def pytest_collect_file(file_path, parent):
    if file_path.match("test_*.c"):
        return UnitProgram.from_parent(parent, path=file_path)


class UnitProgram(pytest.File):
    def collect(self):
        names = re.findall(r"\bcmocka_unit_test\w*\(\s*(\w+)", self.path.read_text())
        if not names:
            raise self.CollectError(f"{self.path} lists no cmocka_unit_test")
        return [UnitCase.from_parent(self, name=name) for name in names]


class UnitCase(pytest.Item):
    def runtest(self):
        program = BUILD / self.path.resolve().relative_to(ROOT).with_suffix("")
        if not program.exists():
            pytest.skip("needs cmocka, and `make unit-test` to build it")
        env = {**os.environ, "RIFFLE_TEST_CASE": self.name, "CMOCKA_MESSAGE_OUTPUT": "TAP"}
        done = subprocess.run([program], cwd=ROOT, env=env, capture_output=True, errors="replace", timeout=240)
        # A crash or a sanitizer can fail a program after its case has reported well.
        if done.returncode != 0 or f"ok 1 - {self.name}" not in done.stdout.splitlines():
            pytest.fail(f"{program} ended with status {done.returncode}\n{done.stdout}{done.stderr}", pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name
