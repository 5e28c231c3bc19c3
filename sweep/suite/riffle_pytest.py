"""riffle's plugin for pytest. With an empty PYTEST_RIFFLE_TEST it lists the tests, as `ctest --show-only=json-v1` does.
Otherwise it runs the one test that the variable selects, as if that were a program of its own.

Standard output then holds only what the test prints, since pytest's own report has times and counts in it."""
from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

import pytest

SKIPPED = 77

# A pytest that a test starts is not this one.
SELECTOR = os.environ.pop("PYTEST_RIFFLE_TEST", None)


def encode(text: str) -> str:
    """Keeps a node id from being taken for one of riffle's placeholders, or for the selector's comma."""
    return quote(text, safe="/:[]=+", errors="surrogatepass")


def decode(text: str) -> str:
    return unquote(text, errors="surrogatepass")


def readable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def listed(name: str, **properties: object) -> dict[str, object]:
    return {"name": readable(name), "properties": [{"name": key, "value": value} for key, value in properties.items()]}


def within_file(node_id: str) -> str:
    """For a file outside pytest's root, as under --pyargs, the part before this depends on the command's arguments."""
    return node_id.partition("::")[2]


def last_words(report: Any) -> str:
    """One line on why it failed, or was skipped."""
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash and crash.message:
        return f"{os.path.relpath(crash.path)}:{crash.lineno}: " + " ".join(crash.message.strip().split("\n +")[0].split())
    lines = report.longreprtext.strip().splitlines() or ["it failed"]
    return str(lines[-1][1:].strip() if lines[-1].startswith("E ") else lines[-1])


class Output:
    """Standard output is open only while the test runs."""

    def __init__(self) -> None:
        self.real, self.nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
        self.lead_to(self.nowhere)

    def lead_to(self, descriptor: int) -> None:
        if sys.__stdout__ and not sys.__stdout__.closed:
            sys.__stdout__.flush()
        os.dup2(descriptor, 1)


class Lister:
    def __init__(self, output: Output) -> None:
        self.output = output
        self.tests: dict[str, dict[str, object]] = {}

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.tests[report.nodeid] = listed(report.nodeid, COLLECTION_ERROR=readable(
                f"pytest cannot collect it: {last_words(report)}"))

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if exitstatus in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
            return
        for item in session.items:
            path, inner = (item.getparent(pytest.File) or item).path, within_file(item.nodeid)
            is_in_root = session.config.rootpath in path.parents
            name = item.nodeid if is_in_root else f"{path}::{inner}"
            selector = f"{encode(os.path.relpath(path) if is_in_root else str(path))},{encode(inner)}"
            self.tests[name] = listed(name, SELECTOR=selector, SKIP_RETURN_CODE=SKIPPED)
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        sources = sorted({readable(file) for file in files if isinstance(file, str)})
        with open(self.output.real, "w", closefd=False) as out:
            print(json.dumps({"tests": list(self.tests.values()), "sources": sources}), file=out)
        session.exitstatus = 0


class Runner:
    def __init__(self, output: Output, wanted: str) -> None:
        self.output, self.wanted = output, wanted
        self.reports: list[Any] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Iterator[None]:
        """It was selected from the whole suite. A plugin that takes a share of one file might now leave it out."""
        collected = list(items)
        yield
        items[:] = [item for item in collected if within_file(item.nodeid) == self.wanted][:1]

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        self.output.lead_to(self.output.real)
        yield
        self.output.lead_to(self.output.nowhere)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.reports.append(report)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        failed = [report for report in self.reports if report.failed]
        skipped = [report for report in self.reports if report.skipped and not hasattr(report, "wasxfail")]
        if failed:
            print(readable(f"{failed[0].longreprtext}\n{last_words(failed[0])}"), file=sys.stderr)
            session.exitstatus = 1
        elif skipped:
            print(readable(last_words(skipped[0])), file=sys.stderr)
            session.exitstatus = SKIPPED
        elif exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED or (exitstatus == 0 and not self.reports):
            print("pytest did not collect it this time; does its id change from run to run?", file=sys.stderr)
            session.exitstatus = SKIPPED


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    """Before pytest begins to capture: what it captures escapes riffle's limit on output, and is lost in a crash."""
    if SELECTOR is not None:
        early_config.known_args_namespace.capture = "no"
        # What pytest-cov measures is of the whole suite, and so is any threshold on it.
        early_config.known_args_namespace.cov_source = []
        sys.dont_write_bytecode = True
        output = Output()
        plugin = Runner(output, decode(SELECTOR.split(",")[1])) if SELECTOR else Lister(output)
        early_config.pluginmanager.register(plugin, "riffle-suite")
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    """One test needs no workers and no reports. A second try would hide the failure that riffle looks for."""
    if SELECTOR is not None:
        vars(config.option).update(numprocesses=0, dist="no", tx=[], xmlpath=None, htmlpath=None, reruns=0, capture="no",
                                   collectonly=not SELECTOR, maxfail=0)
    if SELECTOR:
        config.args[:] = [os.path.abspath(decode(SELECTOR.split(",")[0]))]
        config.option.pyargs = False
        # pytest would number its folder after those of other sessions, which may come and go.
        if "RIFFLE_VIEW" in os.environ:
            config.option.basetemp = os.path.join(os.environ.get("TMPDIR") or "/tmp", "pytest-under-riffle")
    yield
