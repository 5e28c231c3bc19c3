"""The examples in the README and the docs work as printed."""
import re

from doc_examples import DocExamples
from harness import ROOT, Case


class Docs(DocExamples, Case):
    pages = ROOT

    def assert_printed(self, done, lines):
        self.assertEqual(done.stdout.splitlines(), lines)

    def test_links_lead_somewhere(self):
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
                text = (page.parent / path if path else page).read_text()
                headings = {
                    re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall("^#+ (.*)", text, re.M)
                }
                self.assertIn(anchor, headings | {""}, f"{page}: {path}")
