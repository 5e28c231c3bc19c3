"""The programs of the study, and their readers."""
import struct
import zipfile

from harness import DATA, Case, needs_data
from study import Study, program

ATOM = "ATOM      1  OH2 TIP3 {}    5       3.668  10.082  15.904 -0.834 1.7682\n"
OTHER_ATOM = "HETATM10002  H1  TIP3     5       3.224  10.451  15.101  0.417 0.2245\n"


class OnCpu(Study):
    @needs_data
    def test_each_meets_its_reference(self):
        self.check_references("omp")

    def test_the_pattern_of_zeros(self):
        self.check_patterns("omp")

    @needs_data
    def test_the_network_learns_its_digits(self):
        with zipfile.ZipFile(DATA / "neuralnet" / "nn_data.zip") as packed:
            packed.extractall(self.folder)
        paths = [next(self.folder.rglob(f"{kind}_data_{part}")) for kind in ("training", "test") for part in "xy"]
        self.assertGreaterEqual(
            int(self.start(program("neuralnet"), "-i", ",".join(map(str, paths))).stdout.split()[0]), 800
        )

    def test_known_answers(self):
        self.assertLess(float(self.start(program("jacobi"), "-s").stdout.split()[7]), 0.01)
        self.start(program("lbm"), "-s", "-o", "u.bin")
        velocities = [value for (value,) in struct.iter_unpack("<f", (self.folder / "u.bin").read_bytes())]
        self.assertTrue(0 < 2 * sum(velocities[1::3]) < sum(velocities[0::3]) < 3 * sum(velocities[1::3]))


class Readers(Case):
    def read(self, name, content, *more):
        (self.folder / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.start(program(name), "-i", "in,in,in" if name == "sgemm" else "in", "-o", "out", *more)

    def test_atoms_with_or_without_a_chain(self):
        outputs = set()
        for text in (
            ATOM.format("") + OTHER_ATOM,
            "\ufeffREMARK 1\r\n\r\n" + (ATOM.format("A") + OTHER_ATOM).replace("\n", "\r\n") + "END",
        ):
            self.assertEqual(self.read("cutcp", text).stderr, "")
            outputs.add((self.folder / "out").read_bytes())
        self.assertEqual(len(outputs), 1)

    def test_a_matrix_over_several_lines(self):
        self.assertEqual(self.read("sgemm", "2\r\n1\r\n\r\n3 1D1\r\n").stderr, "")
        self.assertEqual((self.folder / "out").read_text(), "2 2 9 30 30 100\n")

    def test_a_fault_gets_its_file_line_and_cause(self):
        for name, content, words in (
            ("cutcp", "END\n", "in has no ATOM"),
            ("cutcp", OTHER_ATOM + ATOM.format("")[:50], "in:2: an atom needs 10 fields"),
            ("cutcp", ATOM.format("A")[:-8], "in:1: '5' is no coordinate"),
            ("cutcp", ATOM.format("").replace("3.668", "3,668"), "in:1: '3,668' is not a number"),
            ("cutcp", OTHER_ATOM + ATOM.format("").replace("3.668", "9000.0"), "span"),
            ("cutcp", (ATOM.format("") + OTHER_ATOM).replace("\n", "\r"), "in:1: a line ends in a carriage return"),
            ("cutcp", OTHER_ATOM + "\x1b[1m" + ATOM.format(""), "in:2: this is not plain text"),
            ("sgemm", "30000 30000 1 2", "in:1: the file is too short"),
            ("sgemm", "1 2 1.25 \n", "in:1: the file ends before its last value"),
            ("sgemm", "1 1 1 2", "in:1: there are more"),
            ("lbm", "..#\n", "in:1: a row needs 120 cells, not 3"),
            ("lbm", "." * 120 + "\r\n", "in:1: the file ends after 1 of its 18000 rows"),
            ("mri-q", struct.pack("<2i", 2**26, 2**26), "in has 8 bytes, but should hold"),
            ("mri-q", struct.pack("<2i", -1, 5), "cannot be"),
            ("mri-q", b"abc", "too few for its header"),
            ("stencil", b"abcd", "in has 4 bytes, but should hold 524288 values"),
            ("mri-gridding", "aquisition.numsamples=4000000000\n", "in:1: aquisition.numsamples must be from"),
            ("mri-gridding", "aquisition.numsamples=4\r\nkernel.width=5\r\n", "in:2: expected aquisition.kmax="),
        ):
            with self.subTest(words):
                self.assert_refused(self.read(name, content), words, status=1)
