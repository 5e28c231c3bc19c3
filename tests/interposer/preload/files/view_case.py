"""A folder of the user's, and sweeps that must leave it as it was."""
import shutil

from harness import Case, compiled


def operate(*flags):
    return compiled("interposer/preload/files/operate.c", "-D_GNU_SOURCE", *flags)


def habits(*flags):
    return compiled("interposer/preload/files/habits.c", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2", "-w", *flags)


def contents(folder):
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode, path.lstat().st_ctime_ns)
            for path in folder.rglob("*") if "riffle-out" not in path.parts}


class ViewCase(Case):
    def setUp(self):
        super().setUp()
        for name in ("sub", "empty", "tree"):
            (self.folder / name).mkdir()
        for name, text in (("input", "given\n"), ("sub/inner", "1\n"), ("kept", "kept\n"), ("tree/leaf", "old\n")):
            (self.folder / name).write_text(text)
        (self.folder / "linked").symlink_to("input")

    def sweep_leaving_no_trace(self, *command, **options):
        before = contents(self.folder)
        summary = self.sweep(*command, **options)
        self.assertEqual(contents(self.folder), before)
        return summary

    def files_of_baseline(self):
        return {output["name"]: (self.store / "objects" / output["values"]).read_bytes()
                for output in self.stored_runs("baseline")[0]["outputs"] if output["kind"] != "stderr"}

    def check_against_the_real_file_system(self, *command, env=None):
        self.store = self.folder.with_name(self.folder.name + "-riffle-out")
        self.addCleanup(shutil.rmtree, self.store, ignore_errors=True)
        summary = self.sweep_leaving_no_trace(*command, runs=4, options=("--dir", self.store, "--jobs", "2"), env=env)
        self.assertEqual(summary["configurations"][0]["verdict"], "reproducible", summary["detail"])
        self.assertEqual([run["gaps"] for run in self.stored_runs("repeat") if run.get("gaps")], [])
        written = self.files_of_baseline()
        self.assertEqual(written.pop("standard output").decode(), self.start(*command, env=env).stdout)
        self.assertEqual(written, {name: (self.folder / name).read_bytes() for name in written})
        return set(written)
