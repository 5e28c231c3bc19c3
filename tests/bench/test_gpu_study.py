"""The CUDA programs of the study."""
from harness import needs_data, needs_gpu
from study import PATTERNS, Study, program


@needs_gpu
class OnGpu(Study):
    @needs_data
    def test_each_meets_its_reference(self):
        self.check_references("cuda")

    def test_the_pattern_of_zeros(self):
        self.check_patterns("cuda")

    def test_both_backends_agree(self):
        for name in sorted(set(PATTERNS) - {"spmv"}):
            self.start(program(name), "-s", "-o", "expected")
            done = self.start(program(name, "cuda"), "-s", "-r", "expected")
            self.assertEqual((done.stderr, "agrees with the reference" in done.stdout), ("", True))
