"""The graph formats of the racy suite."""
from harness import ROOT, Case, compiled

PARTS = [ROOT / "bench" / part for part in ("racy/graph.c", "common/lines.c", "common/support.c")]

# One graph: 0-1, 0-2, 2-3, a loop at 3, and a node with no edge.
SPANS, EDGES = "0 2\n2 0\n2 1\n3 1\n4 0\n", "1 7\n2 7\n3 1\n3 1\n"
PARBOIL = f"5\n{SPANS}\n0\n\n4\n{EDGES}"
PANDA = f"5 4 0\n{SPANS}{EDGES}"
DIMACS = "c a comment\np sp 5 4\na 1 2 7\na 1 3 7\nc another\na 3 4 1\na 4 4 1\n"


class Graphs(Case):
    def read(self, text):
        (self.folder / "in").write_bytes(text.encode())
        return self.start(compiled("programs/print_graph.c", f"-I{ROOT}", "-D_GNU_SOURCE", *PARTS), "in")

    def test_each_format_gives_the_same_neighbours(self):
        for text in (PARBOIL, PANDA, DIMACS):
            for spelling in (text, "\ufeff" + text.replace("\n", "\r\n\r\n"), text.replace(" ", "\t").rstrip()):
                with self.subTest(spelling):
                    neighbours = [sorted(map(int, line.split())) for line in self.read(spelling).stdout.splitlines()]
                    self.assertEqual(neighbours, [[1, 2], [0], [0, 3], [2], []])

    def test_a_fault_gets_its_file_line_and_cause(self):
        for text, words in (
            ("", "ends before the header"),
            ("p sp 0 0\n", "in:1: the graph has no node"),
            ("p sp 5 900000000\n", "in:1: the number of arcs must be"),
            ("900000000 4 0\n", "in:1: the number of nodes must be"),
            (DIMACS.replace("a 1 3", "a 1 6"), "in:4: the head of an arc must be a whole number from 1 to 5"),
            (DIMACS.replace("a 4 4 1\n", ""), "in:6: the file ends before the last arc"),
            (DIMACS + "a 1 5 1\n", "in:8: there are more edges"),
            (PANDA[:-4], "in:9: the file ends before the head of an edge"),
            (PANDA.replace("4 0\n1 7", "4 1\n1 7"), "node 4 has edges past the last"),
            (PANDA.replace("4 0\n1 7", "0 1\n1 7"), "edge 0 belongs to two nodes"),
            (PANDA.replace("5 4 0\n0 2", "5 4 0\n0 1"), "edge 1 belongs to no node"),
        ):
            with self.subTest(words):
                self.assert_refused(self.read(text), words, status=1)
