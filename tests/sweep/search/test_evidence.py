"""What an input leaves unexercised, and what a colleague needs to rerun a finding."""
import os
import re
import shutil

from harness import RIFFLE, TESTS, Case, compiled, line_of, needs_clang

IDLE = "programs/idle.c"


class Coverage(Case):
    def unexercised(self, size, **more):
        (self.folder / "size.txt").write_text(f"{size}\n")
        self.found = self.blame(compiled(IDLE, **more), runs=2)
        return {each["line"]: each["reason"] for each in self.found["unexercised"]}

    def check_reasons(self, **more):
        reasons = {"one chunk": "a loop of one chunk", "second loop": "a loop of one chunk", "one thread": "a team of one",
                   "never": "never ran"}
        self.assertEqual(self.unexercised(1000, **more), {line_of(IDLE, mark): why for mark, why in reasons.items()})
        self.assertEqual([each["line"] for each in self.found["cleared"]], [line_of(IDLE, "busy"), line_of(IDLE, "growing")])

    def test_each_reason_is_given_and_no_such_site_is_cleared(self):
        self.check_reasons()
        self.assertIn("uncovered:", self.riffle("report", "riffle-out").stdout)
        self.assertIn("4 of 6 sites", (self.store / "report.html").read_text())
        self.assertEqual(self.unexercised(4000), {})
        self.assertEqual(len(self.found["cleared"]), 6)

    @needs_clang
    def test_clang_gives_the_same(self):
        self.check_reasons(compiler="clang")


class Evidence(Case):
    def shell(self, line):
        return self.start("sh", "-c", line, env={"PATH": f"{RIFFLE.parent}:{os.environ['PATH']}"})

    def test_the_build_and_the_inputs_are_recorded(self):
        digests = set()
        (self.folder / "named").write_text("x")
        for size in (1000, 2000):
            (self.folder / "size.txt").write_text(f"{size}\n")
            evidence = self.sweep(compiled(IDLE), "named", runs=2)["evidence"]
            self.assertEqual([(each["path"], each["bytes"]) for each in evidence["inputs"]], [("named", 1), ("size.txt", 5)])
            digests |= {each["digest"] for each in evidence["inputs"]}
        self.assertEqual(len(digests), 3)
        program = evidence["binaries"][0]
        self.assertIn(f"Build ID: {program['build_id']}\n", self.start("readelf", "-n", compiled(IDLE)).stdout)
        self.assertRegex(program["compilers"][0], "GNU C.* -O2 .*-fopenmp")
        for text in (program["build_id"], program["compilers"][0], evidence["inputs"][1]["digest"]):
            self.assertIn(text, (self.store / "report.html").read_text())

    def test_the_replay_line_notices_another_build(self):
        for flags in ("", "-Wl,--build-id=none"):
            with self.subTest(flags):
                shutil.copy(TESTS / "programs/known.c", self.folder)
                self.shell(f"gcc -g -fopenmp {flags} known.c -o 'my app'")
                summary = self.sweep("./my app", runs=3, options=("--config", "geometry"))
                baseline, worst = summary["evidence"]["baseline"], summary["evidence"]["worst"]
                self.assertEqual(worst, summary["worst"])
                outputs = [self.shell(summary["replay"].replace(worst, token)) for token in (baseline, worst)]
                self.assertEqual([each.stderr for each in outputs], ["", ""])
                self.assertEqual([each.stdout.split()[1] for each in outputs], re.findall(r"\d\.\d+", summary["detail"]))
                self.shell(f"gcc -g -fopenmp {flags} -DWINNER known.c -o 'my app'")
                done = self.shell(summary["replay"])
                self.assertEqual((done.returncode, done.stdout[:3]), (0, "sum"))
                self.assertIn("'my app' is another build", done.stderr)
                self.assertIn("proves nothing", done.stderr.splitlines()[-1])

    def test_another_builds_status_passes_through(self):
        token = self.sweep(compiled("programs/known.c"), runs=2)["worst"]
        self.assertEqual(self.riffle("replay", token, "--build", "absent=12", "--", "sh", "-c", "exit 7").returncode, 7)
        self.assert_refused(self.riffle("replay", token, "--build", "app", "--", "true"), "FILE=ID")
