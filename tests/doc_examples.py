"""Tries the examples of a README and its docs: today's, or an earlier release's."""
import os
import re
import shutil
import unittest

from harness import HAS_MPI, MPI_SETTINGS, RIFFLE, TESTS, code_block, needs_gpu, needs_scanner

DRIFTING = """#include <stdio.h>
int main(void)
{
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < 100000; i++)
        sum += 1.0f / i;
    printf("%.9g\\n", sum);
}
"""

# The pages of 0.1.0 do not name their programs. Each is its page's first block in that language.
UNNAMED = {"rows.c": ("README.md", "c"), "dot.c": ("docs/blame.md", "c"), "total.cu": ("docs/macros.md", "cuda")}


def all_pages(pages):
    return [pages / "README.md", *sorted(pages.glob("docs/*.md"))]


def write_programs(folder, pages):
    """Saves each code block whose first line is a comment with a file's name."""
    for name, (page, language) in UNNAMED.items():
        (folder / name).write_text(code_block(pages / page, language))
    for page in all_pages(pages):
        for text, name in re.findall(r"```\w+\n(/\* (\w+\.\w+) \*/\n.*?)```", page.read_text(), re.S):
            (folder / name).write_text(text)


def check_cmake_project(case, pages, prefix):
    write_programs(case.folder, pages)
    (case.folder / "CMakeLists.txt").write_text(code_block(pages / "docs/install.md", "cmake"))
    for command in (("-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}"), ("--build", "built")):
        done = case.start("cmake", *command, env={"MAKEFLAGS": ""})
        case.assertEqual(done.returncode, 0, done.stdout + done.stderr)
    tested = case.start("ctest", "--test-dir", "built", "--output-on-failure").stdout
    case.assertRegex(tested, r"(?s)strict \.+\*+Failed.*drifts.*tolerant \.+ +Passed")


class DocExamples:
    """Part of a Case that has `pages`, the README's folder."""

    def run_transcript(self, page):
        """Runs the commands of the page's console block. Returns what came of them, and the lines that the page shows."""
        write_programs(self.folder, self.pages)
        lines = code_block(self.pages / page, "console").splitlines()
        script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
        # The pages show plain reruns on two cores.
        env = {"PATH": f"{RIFFLE.parent}:{os.environ['PATH']}", "OMP_NUM_THREADS": "2", **MPI_SETTINGS}
        return self.start("bash", "-c", script, env=env), [line for line in lines if not line.startswith("$ ")]

    def test_the_repaired_sum(self):
        write_programs(self.folder, self.pages)
        repaired = (self.folder / "dot.c").read_text()
        original = re.sub(r"riffle_sum_round\(&dot\)", "dot", re.sub(r"\S.*/\* was: (.*;) \*/", r"\1", repaired))
        for source, verdict in ((original, "drifts"), (repaired, "reproducible")):
            (self.folder / "dot.c").write_text(source)
            self.assertEqual(self.riffle("cc", "gcc", "-O2", "-fopenmp", "dot.c").returncode, 0)
            self.assert_verdict(self.sweep("./a.out"), verdict)

    def check_commands(self, page, program, compiler="gcc"):
        """Runs each command of the page's shell blocks on a small project, which drifts."""
        (self.folder / "src").mkdir(exist_ok=True)
        (self.folder / "src/app.c").write_text(program)
        (self.folder / "Makefile").write_text(f"CC = {compiler}\n.PHONY: app\napp:\n\t$(CC) -g -fopenmp src/app.c -o app\n")
        env = {"PATH": f"{RIFFLE.parent}:{os.environ['PATH']}", "MAKEFLAGS": "", **MPI_SETTINGS}
        lines = "".join(re.findall("```sh\n(.*?)```", (self.pages / page).read_text(), re.S)).splitlines()
        self.assertTrue(lines)
        for line in ["make", *[each for each in lines if "--slurm" not in each]]:
            done = self.start("bash", "-c", line, env=env)
            self.assertEqual(
                done.returncode, 1 if re.match("riffle (run|blame)", line) else 0, line + done.stderr + done.stdout
            )

    def test_the_commands_of_the_manual(self):
        for page in ("docs/blame.md", "docs/install.md", "docs/clusters.md"):
            self.check_commands(page, DRIFTING)
            shutil.rmtree(self.store)

    @needs_scanner
    def test_the_commands_for_scanning(self):
        self.check_commands("docs/scan.md", DRIFTING)

    @unittest.skipUnless(HAS_MPI, "needs MPI")
    def test_the_commands_for_mpi(self):
        self.check_commands(
            "docs/mpi.md",
            (TESTS / "interposer/preload/mpi/ranks.c").read_text().replace("arguments[1]", '"allreduce"'),
            "mpicc",
        )

    @needs_gpu
    def test_the_marked_kernel(self):
        write_programs(self.folder, self.pages)
        self.assertEqual(self.riffle("cc", "nvcc", "total.cu").returncode, 0)
        summary = self.sweep("./a.out")
        self.assert_verdict(summary, "drifts")
        self.assertTrue(summary["accumulators"][0]["within_bound"])
