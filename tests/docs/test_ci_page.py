"""The page that leads from a first sweep to a gate works as printed."""
import os
import re
import xml.etree.ElementTree as tree

from doc_examples import write_programs
from harness import RIFFLE, ROOT, Case, code_block, needs_tool

PAGE = "docs/ci.md"


def without_figures(text):
    """Schedules and build ids depend on the compiler, and paths on the test's folder."""
    text = re.sub(r"/\S*/build\b", "build", text)
    return [" ".join(re.sub(r"r2-\S+|=[0-9a-f]+|(?<![\w:])\d[\d.e+-]*", "#", line).split()) for line in text.splitlines()]


@needs_tool("cmake")
class CiPage(Case):
    def shell(self, script):
        return self.start("bash", "-c", script, env={"PATH": f"{RIFFLE.parent}:{os.environ['PATH']}", "MAKEFLAGS": "",
                                                     "OMP_NUM_THREADS": "1"})

    def test_its_steps_and_then_the_jobs_of_both_services(self):
        text = (ROOT / PAGE).read_text()
        write_programs(self.folder, ROOT)
        (self.folder / "CMakeLists.txt").write_text(code_block(PAGE, "cmake"))
        steps = re.findall("```console\n(.*?)```", text, re.S)
        jobs = ["\n".join(re.findall(r"- (?:run: )?((?:cmake|riffle) .*)", job))
                for job in re.findall("```yaml\n(.*?)```", text, re.S)]
        for step, status in zip(steps, (1, 0, 1), strict=True):
            done = self.shell("\n".join(re.findall(r"^\$ (.*)", step, re.M)))
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertEqual(without_figures(done.stdout), without_figures(re.sub(r"(?m)^\$ .*\n", "", step)))
            if status == 0:
                self.assertEqual([self.shell(job).returncode for job in jobs], [0, 0])
        self.assertTrue((self.folder / "riffle.sarif").exists())
        self.assertEqual(len(tree.parse(self.folder / "riffle.xml").findall(".//testcase")), 3)
