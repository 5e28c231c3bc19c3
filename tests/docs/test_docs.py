"""The examples in the README and the docs work as printed."""
import os
import re

from harness import RIFFLE, ROOT, Case, needs_gpu


def code_block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S).group(1)


class Docs(Case):
    def check_transcript(self, page):
        lines = code_block(page, "console").splitlines()
        script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
        done = self.start("bash", "-c", script, env={"PATH": f"{RIFFLE.parent}:{os.environ['PATH']}"})
        self.assertEqual(done.stdout.splitlines(), [line for line in lines if not line.startswith("$ ")])

    def test_the_first_sweep(self):
        (self.folder / "rows.c").write_text(code_block("README.md", "c"))
        self.check_transcript("README.md")

    def test_coding_an_order(self):
        self.check_transcript("docs/method.md")

    def test_the_repaired_sum(self):
        repaired = code_block("docs/blame.md", "c")
        original = re.sub(r"riffle_sum_round\(&dot\)", "dot", re.sub(r"\S.*/\* was: (.*;) \*/", r"\1", repaired))
        for source, verdict in ((original, "drifts"), (repaired, "reproducible")):
            (self.folder / "dot.c").write_text(source)
            self.assertEqual(self.riffle("cc", "gcc", "-O2", "-fopenmp", "dot.c").returncode, 0)
            self.assert_verdict(self.sweep("./a.out"), verdict)

    @needs_gpu
    def test_the_marked_kernel(self):
        (self.folder / "total.cu").write_text(code_block("docs/macros.md", "cuda"))
        self.assertEqual(self.riffle("cc", "nvcc", "total.cu").returncode, 0)
        summary = self.sweep("./a.out")
        self.assert_verdict(summary, "drifts")
        self.assertTrue(summary["accumulators"][0]["within_bound"])
