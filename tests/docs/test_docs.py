"""The examples in the README and the docs work as printed."""
import re
import unittest

from doc_examples import DocExamples, all_pages
from harness import HAS_MPI, ROOT, Case, needs_scanner, needs_tool


def without_figures(line):
    """Blanks the numbers and tokens, but not the lines of source."""
    return re.sub(r"r[12]-\S+|(?<![\w:])\d[\d.e+-]*", "#", " ".join(line.split()))


def without_build_id(line):
    """It depends on the compiler, and on the folder."""
    return re.sub(r"(--build \S+=)[0-9a-f]{10} ", r"\1ID ", line)


class Docs(DocExamples, Case):
    pages = ROOT

    def check_output(self, page, normalise=str.rstrip):
        done, shown = self.run_transcript(page)
        printed, shown = ([normalise(without_build_id(line)) for line in each] for each in (done.stdout.splitlines(), shown))
        self.assertEqual(printed, shown, page + done.stderr)

    def test_the_outputs_that_every_machine_gives(self):
        for name in ("sweeps", "results", "quantities", "tolerances", "comparing", "files", "macros", "install",
                     "clusters", "format", "method", "watching", "environment", "threads", "accepting", "evidence"):
            self.check_output(f"docs/{name}.md")

    def test_the_outputs_whose_figures_depend_on_the_compiler(self):
        """A region's schedules depend on its address in the binary."""
        for page in ("README.md", "docs/openmp.md", "docs/blame.md"):
            self.check_output(page, without_figures)

    @needs_scanner
    def test_the_output_of_a_scan(self):
        self.check_output("docs/scan.md")

    @unittest.skipUnless(HAS_MPI, "needs MPI")
    def test_the_output_for_mpi(self):
        self.check_output("docs/mpi.md")

    @needs_tool("nvcc")
    def test_the_output_for_cuda(self):
        self.check_output("docs/cuda.md")

    def test_links_lead_somewhere(self):
        for page in [*all_pages(ROOT), ROOT / "CHANGELOG.md"]:
            for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
                text = (page.parent / path if path else page).read_text()
                headings = {
                    re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall("^#+ (.*)", text, re.M)
                }
                self.assertIn(anchor, headings | {""}, f"{page}: {path}")
