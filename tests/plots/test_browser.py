"""The report as a real browser lays it out, on a phone and on a desk."""
import html
import json
import re
import shutil
import unittest

from harness import Case, compiled, needs_tool

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
NARROW, WIDE = 360, 1280

# Loads the report in a frame of each width, and leaves what it measures in its own body.
PROBE = """<!DOCTYPE html><meta charset="utf-8"><body>%s<script>
const visible = node => node.checkVisibility();
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const top = selector => page.querySelector(selector).getBoundingClientRect().top;
  const isCut = text => {
    const box = text.getBoundingClientRect(), figure = text.closest("svg").getBoundingClientRect();
    return box.left < figure.left - 1 || box.right > figure.right + 1 || box.bottom > figure.bottom + 1;
  };
  const rows = all(".quantities tbody th b");
  const seen = {
    overview: all(".overview dd").map(line => line.textContent),
    leads: top(".overview") < top("table") && top(".overview") < top("figure"),
    names: rows.map(name => name.textContent),
    rows_in_view: rows.filter(visible).length,
    height: page.documentElement.scrollHeight,
    captions: all("figcaption").map(caption => caption.textContent),
    labels: all("svg text").map(text => text.textContent.trim()),
    cut_labels: all("svg text").filter(isCut).map(text => text.textContent.trim()),
    injected: all("script, img, iframe").length,
  };
  all("details").forEach(fold => fold.open = true);
  seen.rows_unfolded = rows.filter(visible).length;
  seen.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  seen.scrolling_tables = all(".quantities .table").filter(table => table.scrollWidth > table.clientWidth).length;
  return seen;
}
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
</script>"""


@unittest.skipUnless(BROWSER, "needs Chromium")
@needs_tool("gnuplot")
class InABrowser(Case):
    def look_at(self, *arguments):
        """The summary, and what the browser shows at each width."""
        summary = self.sweep(compiled("programs/ledger.c"), *arguments, runs=3, options=("--config", "geometry"))
        report = html.escape((self.store / "report.html").read_text())
        frames = "".join(f'<iframe width="{width}" height="800" srcdoc="{report}"></iframe>' for width in (NARROW, WIDE))
        (self.folder / "probe.html").write_text(PROBE % frames)
        done = self.start(BROWSER, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                          "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={self.folder}/profile",
                          "--dump-dom", (self.folder / "probe.html").as_uri())
        measured = re.search(r"<body>(\[.*)</body>", done.stdout, re.S)
        self.assertTrue(measured, done.stderr)
        narrow, wide = json.loads(html.unescape(measured.group(1)))
        for seen in (narrow, wide):
            self.assertEqual([seen[key] for key in ("leads", "overflow", "cut_labels", "injected")], [True, 0, [], 0])
            self.assertEqual(seen["rows_unfolded"], len(summary["quantities"]))
        self.assertEqual(wide["scrolling_tables"], 0)
        return summary, wide

    def test_three_quantities_are_all_in_view_and_named_in_the_figure(self):
        _, seen = self.look_at()
        self.assertEqual((seen["names"], seen["rows_in_view"]), (["residual", "energy", "mass"], 3))
        self.assertLessEqual(set(seen["names"]), set(seen["labels"]))

    def test_three_thousand_stay_a_short_page_and_hostile_names_stay_text(self):
        column, file = "<img src=x onerror=alert(1)>", "`id`'\"{x}_@a^b&amp;<script>" + "W" * 150
        summary, seen = self.look_at("many", 3000, "orbit", column, "field", file)
        self.assertGreater(len(summary["quantities"]), 3000)
        self.assertEqual(seen["names"][:50], [each["name"] for each in summary["quantities"][:50]])
        self.assertLessEqual(len(seen["overview"]), 12)
        self.assertLess(seen["height"], 6000)
        self.assertTrue(any(label.startswith(column[:14]) for label in seen["labels"]), seen["labels"])
        for words in ("digits on which all runs agree", "first differs at step 20, and its error grows tenfold",
                      f'Where "{file[:20]}'):
            self.assertIn(words, " ".join(seen["captions"]))
