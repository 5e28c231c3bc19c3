"""For the tests of formats: files that a format's own library wrote, and the members that riffle finds in them."""
import json
import os
import shutil
import subprocess
import unittest

from harness import TESTS, Case, made_once

SYSTEM_PYTHON = os.environ.get("RIFFLE_LIBRARY_PYTHON", "/usr/bin/python3")


def written(kind, script="write_containers.py"):
    """The folder with the files of that kind."""
    def write(folder):
        done = subprocess.run([SYSTEM_PYTHON, TESTS / "sweep/formats" / script, kind], cwd=folder,
                              capture_output=True, text=True)
        if "ModuleNotFoundError" in done.stderr:
            raise unittest.SkipTest(done.stderr.splitlines()[-1])
        assert done.returncode == 0, done.stderr
    return made_once(("containers", kind), write)


class Decoding(Case):
    script = "write_containers.py"

    def collect(self, files, *options):
        """Sweeps a program that writes those files. Returns the summary, and each file's members."""
        shutil.rmtree(source := self.folder / "source", ignore_errors=True)
        source.mkdir()
        for name, data in files.items():
            (source / name).write_bytes(data)
        summary = self.sweep("sh", "-c", "cp source/* .", runs=1, options=("--config", "repeat", *options))
        found = {}
        for output in self.stored_runs("repeat")[0]["outputs"]:
            if output["kind"] == "file":
                found.setdefault(output["name"], {})[output.get("member")] = [
                    output["type"], output.get("shape", []), (self.store / "objects" / output["values"]).read_bytes().hex()]
        return summary, found

    def check_against_library(self, kind):
        expected = json.loads((written(kind, self.script) / "expected.json").read_text())
        summary, found = self.collect({name: (written(kind, self.script) / name).read_bytes() for name in expected})
        self.assertEqual(summary["gaps"], [])
        for name, members in expected.items():
            self.assertEqual(sorted(found[name]), sorted(members), name)
            for member in members:
                self.assertEqual(found[name][member], members[member], (name, member))
        return summary

    def check_gaps(self, files, *options):
        """`files` has each one's bytes, and the words of its gap."""
        summary, found = self.collect({name: data for name, (data, _) in files.items()}, *options)
        self.assertFalse(summary["complete"])
        for name, (data, words) in files.items():
            self.assertRegex("\n".join(summary["gaps"]), f"the file '{name}', which .*{words}")
            self.assertEqual(found[name], {None: ["unstated", [], data.hex()]})
