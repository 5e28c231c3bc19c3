"""What the tests of the study share between the CPU and the GPU."""
import json

from harness import BUILD, DATA, ROOT, Case

SWEEP = ROOT / "bench" / "sweep"
REFERENCES = {
    "cutcp": ("watbox.sl40.pqr", "lattice.dat"), "mri-q": ("32_32_32_dataset.bin", "32_32_32_dataset.out"),
    "sgemm": ("matrix1.txt,matrix2.txt,matrix2t.txt", "matrix3.txt"), "stencil": ("128x128x32.bin", "128x128x32.out"),
}
# Under geometry, schedule and loop: 0 is bit-identical, x moves, - is not tested, and ? is chance at this size.
PATTERNS = {
    "cutcp": ("0xx", "-0x"),
    "lbm": ("00-", "00-"),
    "mri-q": ("00x", "00x"),
    "mri-gridding": ("0xx", "00x"),
    "sgemm": ("00x", "-0x"),
    "spmv": ("00x", "00x"),
    "stencil": ("00-", "00-"),
    "md": ("00x", "00x"),
    "reduction": ("???", "?0?"),
    "neuralnet": ("00x", "00x"),
    "jacobi": ("00x", "xx-"),
    "heat3d": ("xx-", "xx-"),
    "black-scholes": ("00-", "000"),
    "bilateral": ("00x", "00x"),
    "filter-bank": ("00x", "00x"),
    "relaxation": ("xxx", "xx-"),
}


def program(name, backend="omp"):
    return BUILD / "bench" / f"{name}-{backend}"


class Study(Case):
    def check_references(self, backend):
        for name, (inputs, reference) in REFERENCES.items():
            paths = ",".join(str(DATA / name / each) for each in inputs.split(","))
            done = self.start(program(name, backend), "-i", paths, "-r", DATA / name / reference)
            self.assertEqual((done.stderr, "agrees with the reference" in done.stdout), ("", True))

    def check_patterns(self, backend):
        done = self.start(SWEEP, "--no-build", "--small", "--backend", backend, "--runs", 10, "--dir", "study", "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        results = json.loads(done.stdout)
        self.assertEqual(
            [(result["program"], result["backend"]) for result in results], [(name, backend) for name in PATTERNS]
        )
        for result in results:
            found = "".join(
                {"reproducible": "0", "untested": "-", "drifts": "x"}[each["verdict"]]
                for each in result["configurations"][1:]
            )
            self.assertRegex(found, PATTERNS[result["program"]][backend == "cuda"].replace("?", "[0x]"), result["program"])
            self.assertIn(f'href="{result["program"]}/report.html"', (self.folder / "study" / "report.html").read_text())
            self.assertTrue((self.folder / "study" / result["program"] / "report.html").exists())
