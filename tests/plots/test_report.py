"""The HTML report."""
import html.parser
import os
import re
import shutil
import urllib.parse
import xml.dom.minidom

from harness import BUILD, RIFFLE, Case, compiled, needs_tool


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href", "xlink:href")]

    def handle_data(self, data):
        self.text += data


class Report(Case):
    def page(self):
        return Page(self.store / "report.html")

    @needs_tool("gnuplot")
    def test_the_users_settings_cost_no_figure(self):
        self.sweep(compiled("programs/behaviours.c"), "drift", runs=2)
        figures = self.page().tags.count("svg")
        self.assertGreater(figures, 0)
        (self.folder / ".gnuplot").write_text("no such command\n")
        done = self.start("bash", "-c", "trap '' CHLD; exec $0 report riffle-out", RIFFLE,
                          env={"GNUTERM": "absent", "HOME": str(self.folder)})
        self.assertEqual((done.stderr, self.page().tags.count("svg")), ("", figures))

    @needs_tool("gnuplot")
    def test_it_stands_alone_and_has_every_kind_of_figure(self):
        summary = self.sweep(BUILD / "bench" / "histogram-omp", env={"OMP_NUM_THREADS": "2"})
        page = self.page()
        for words in (summary["worst"], summary["accumulators"][0]["exact"], "hardware (repeat)", "amplified (schedule)",
                      "result − exact sum (ulps)", "code of the order that the run took", "place in run order",
                      "digits on which all runs agree", "% that differ"):
            self.assertIn(words, page.text)
        self.assertEqual([link for link in page.links if not link.startswith(("#", "data:"))], [])
        saved = [urllib.parse.unquote(link.split(",", 1)[1]) for link in page.links if link.startswith("data:")]
        self.assertEqual((page.tags.count("svg"), len(saved)), (10, 10))
        digits, array, *of_points = map(xml.dom.minidom.parseString, saved)
        self.assertIn("noise", digits.toxml())
        self.assertGreater(len(array.getElementsByTagName("polygon")), 9)
        for figure in of_points:
            self.assertGreater(len(figure.getElementsByTagName("use")), 9)

    @needs_tool("gnuplot")
    def test_a_sweep_with_no_tracked_sum_or_no_spread_is_drawn_too(self):
        for case in ("drift", "naps", "turns_nan", "exits_badly"):
            self.sweep(compiled("programs/behaviours.c"), case, runs=3)
            self.assertIn("largest relative difference", self.page().text)
            self.assertNotIn("Figures are missing", self.page().text)

    @needs_tool("gnuplot")
    def test_every_configuration_has_a_panel_and_like_teams_are_neighbours(self):
        repeat, schedule, loop = "hardware (repeat)", "amplified (schedule)", "reordered loops (loop)"
        geometry = ["resized (geometry)", "3-16 threads"]
        for team, titles in (("2", [repeat, "2 threads", *geometry, schedule, "8 threads", loop, "8 threads"]),
                             ("8", [repeat, "8 threads", schedule, "8 threads", loop, "8 threads", *geometry])):
            self.sweep(compiled("programs/ordered_work.c"), runs=3, env={"OMP_NUM_THREADS": team})
            figures = [re.sub("<[^>]*>", "", each.split("</figure>")[0])
                       for each in (self.store / "report.html").read_text().split("<figure>")]
            (threads,) = [each for each in figures if "code of the order of threads" in each]
            self.assertEqual(re.findall(r"[a-z ]+ \(\w+\)|[\d-]+ threads", threads.split("Figure")[0]), titles)
            self.assertEqual("repeat (2 threads) and schedule (8 threads) cannot be compared" in threads, team == "2")
            self.assertEqual(sum("code of the order of iterations" in each for each in figures), 1)

    @needs_tool("gnuplot")
    def test_a_gnuplot_that_hangs_costs_only_that_figure(self):
        self.sweep(compiled("programs/ordered_work.c"), runs=2)
        figures = self.page().tags.count("svg")
        hangs_once = f'#!/bin/sh\nmkdir hung && exec sleep 1000\nexec {shutil.which("gnuplot")} "$@"\n'
        (self.folder / "gnuplot").write_text(hangs_once)
        (self.folder / "gnuplot").chmod(0o755)
        done = self.riffle("report", self.store, env={"PATH": f"{self.folder}:{os.environ['PATH']}"})
        self.assertEqual((done.returncode, self.page().tags.count("svg")), (0, figures - 1))
        for text in (done.stderr, self.page().text):
            self.assertIn("gnuplot ran past its time limit", text)

    def test_it_is_drawn_again_from_the_store_alone(self):
        self.sweep(compiled("programs/behaviours.c"), "drift")
        first = (self.store / "report.html").read_bytes()
        (self.store / "report.html").unlink()
        moved = self.store.rename(self.folder / "moved")
        self.assertEqual(self.riffle("report", moved).returncode, 0)
        self.assertEqual((moved / "report.html").read_bytes(), first)

    def test_without_gnuplot_the_tables_remain(self):
        self.assert_verdict(self.sweep(compiled("programs/behaviours.c"), "drift", env={"PATH": "/absent"}), "drifts")
        self.assertIn("gnuplot is not installed", self.page().text)
        self.assertIn("table", self.page().tags)

    def test_a_programs_words_stay_text(self):
        self.sweep(compiled("programs/marked.c"), "result_types", "<script>alert(1)</script>")
        self.assertNotIn("script", self.page().tags)
        self.assertIn("<script>alert(1)</script>", self.page().text)
