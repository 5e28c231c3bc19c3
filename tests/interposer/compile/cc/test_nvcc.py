"""`riffle cc nvcc` takes what nvcc takes, and its twins assemble. No GPU is needed."""
import re
import shutil

from harness import BUILD, RIFFLE, ROOT, TESTS, Case, needs_tool

KERNEL = """#include "size.h"
__global__ void fill(int *out) { out[blockIdx.x * SIZE + threadIdx.x] = 1; }
void start() { fill<<<1, 1>>>(0); }
"""
UNCOMPRESSED = ("-Xfatbin", "-compress=false")


@needs_tool("nvcc")
class Wrapper(Case):
    def setUp(self):
        super().setUp()
        for name, text in (
            ("a b.cu", KERNEL),
            ("size.h", "#define SIZE 32\n"),
            ("main.cpp", "void start(); int main() { start(); }"),
        ):
            (self.folder / name).write_text(text)
        (self.folder / "tmp dir").mkdir()

    def nvcc(self, *arguments, env=None):
        done = self.riffle("cc", "nvcc", *arguments, env={"TMPDIR": str(self.folder / "tmp dir"), **(env or {})})
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def count_twins(self, path):
        """In machine code, and in PTX."""
        code = (self.folder / path).read_bytes()
        return tuple(
            len(re.findall(start + rb"_Z4fillPi\$riffle2" + end, code))
            for start, end in ((rb"\0\.text\.", b"\0"), (rb"\.entry ", rb"\("))
        )

    def test_several_targets_a_response_file_dependencies_and_spaces(self):
        (self.folder / "options").write_text("-gencode arch=compute_90,code=sm_90 -gencode arch=compute_80,code=compute_80")
        self.nvcc("--options-file", "options", *UNCOMPRESSED, "-MD", "-MF", "a.d", "-c", "a b.cu", "-o", "a b.o")
        self.assertEqual([count > 0 for count in self.count_twins("a b.o")], [True, True])
        self.assertIn("size.h", (self.folder / "a.d").read_text())
        self.assertEqual(list((self.folder / "tmp dir").iterdir()), [])

    def test_a_shared_library_and_a_link_by_gxx(self):
        self.nvcc(*UNCOMPRESSED, "-shared", "-Xcompiler", "-fPIC", "a b.cu", "-o", "liba.so")
        self.assertEqual(self.start("g++", "main.cpp", "./liba.so").returncode, 0)
        self.assertEqual(self.count_twins("liba.so")[1], 1)

    def test_the_header_needs_no_curand_and_leaves_random123_its_names(self):
        (self.folder / "k.cu").write_text("#include <riffle.h>\nint mulhilo32;\n")
        self.nvcc("-MD", "-MF", "k.d", "-ptx", "k.cu")
        self.assertNotIn("curand", (self.folder / "k.d").read_text())

    def test_messages_and_status_are_nvccs_own(self):
        for source in (
            "__global__ void k() { int unused; }",
            "__global__ void k() { wrong }",
            '__global__ void k() { asm("wrong;"); }',
        ):
            (self.folder / "k.cu").write_text(source)
            plain, wrapped = (self.start(*prefix, "nvcc", "-Xptxas", "-v", "-c", "k.cu") for prefix in ((), (RIFFLE, "cc")))
            self.assertEqual(
                *[
                    (done.returncode, re.sub(r"tmpxft_\w+|time = .*", "", done.stdout + done.stderr))
                    for done in (plain, wrapped)
                ]
            )

    def test_the_users_own_ptx_is_not_changed(self):
        self.nvcc("-ptx", "a b.cu", "-o", "a.ptx")
        before = (self.folder / "a.ptx").read_bytes()
        self.nvcc(*UNCOMPRESSED, "-fatbin", "a.ptx")
        self.assertEqual(((self.folder / "a.ptx").read_bytes(), self.count_twins("a.fatbin")[1]), (before, 1))

    def test_no_ptx_adds_no_twin(self):
        self.assertEqual(self.riffle("cc", "--no-ptx", "nvcc", *UNCOMPRESSED, "-c", "a b.cu").returncode, 0)
        self.assertEqual(self.count_twins("a b.o"), (0, 0))

    @needs_tool("cmake")
    def test_cmakes_launchers_with_device_linking(self):
        (self.folder / "CMakeLists.txt").write_text(
            'cmake_minimum_required(VERSION 3.21)\nproject(p CUDA CXX)\nadd_executable(app "a b.cu" main.cpp)\n'
            "set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n")
        launchers = [f"-DCMAKE_{step}_LAUNCHER={RIFFLE};cc" for step in ("CUDA_COMPILER", "CXX_COMPILER", "CXX_LINKER")]
        for command in (
            (".", "-DCMAKE_CUDA_ARCHITECTURES=90-real", "-DCMAKE_CUDA_FLAGS=" + " ".join(UNCOMPRESSED), *launchers),
            ("--build", "."),
        ):
            done = self.start("cmake", *command)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertGreater(self.count_twins("app")[0], 0)

    def test_a_varied_corpus_assembles_with_no_raw_read_left(self):
        for flags in (("-arch=sm_90", "-lineinfo"), ("-arch=sm_80", "-G"), ("-arch=sm_90a", "-dc")):
            self.nvcc(
                *flags,
                "-Xptxas",
                "-suppress-stack-size-warning",
                "-cubin",
                TESTS / "interposer/preload/cuda/ordinary.cu",
                "-o",
                "o.cubin",
                env={"RIFFLE_KEEP_PTX": "1"},
            )
            ptx = (self.folder / "o.cubin.riffle.ptx").read_text()
            kernels = re.findall(r"\.entry (\w+)\$riffle2\(", ptx)
            self.assertEqual(len(kernels), 11)
            self.assertTrue(
                all(f".text.{name}$riffle2".encode() in (self.folder / "o.cubin").read_bytes() for name in kernels)
            )
            twins = re.sub(r"//.*|/\*.*?\*/|mov.u32 %riffle_[abc], \S+", "", ptx[ptx.index("$riffle1"):])
            self.assertNotRegex(twins, "%tid|%ctaid")

    def test_a_twin_is_held_to_its_kernels_registers(self):
        done = self.riffle(
            "cc",
            "nvcc",
            "-arch=sm_90",
            "-Xptxas",
            "-v",
            "-cubin",
            TESTS / "cases" / "cuda" / "tile_filter.cu",
            "-o",
            "o.cubin",
            env={"RIFFLE_KEEP_PTX": "1"},
        )
        limit = max(32, -(-int(re.search(r"Used (\d+) registers", done.stderr).group(1)) // 8) * 8)
        self.assertIn(f".maxnreg {limit}\n", (self.folder / "o.cubin.riffle.ptx").read_text())

    def test_marks_do_not_take_the_registers_that_a_full_block_needs(self):
        (self.folder / "k.cu").write_text((ROOT / "bench" / "cutcp" / "cuda.cu").read_text())
        done = self.riffle("cc", "nvcc", f"-I{ROOT}", "-arch=sm_90", "-Xptxas", "-v", "-cubin", "k.cu",
                           env={"RIFFLE_KEEP_PTX": "1"})
        as_written, held = map(int, re.findall(r"gather[^\n]*'.*?Used (\d+) registers", done.stderr, re.S))
        self.assertTrue(held <= 64 < as_written, done.stderr)

    def test_exact_additions_and_late_stores_assemble_in_every_form(self):
        forms = ("red.global.add.f32 [%0+4], 0f3F800000;", "red.relaxed.cta.shared::cta.add.f64 [%0], 0d3FF0000000000000;",
                 "atom.add.acq_rel.sys.f32 _, [%0+-4], 0f3F800000;")
        (self.folder / "k.cu").write_text(
            "__device__ unsigned tickets;"
            "__global__ void k(float *a, double *b) { __shared__ float s; a[1] = atomicAdd(a, 1.0f) + atomicAdd(&s, a[2]);"
            " atomicAdd_system(b, b[1]); b[9] = 1; atomicInc(&tickets, 3);"
            + "".join(f'asm volatile("{form}" :: "l"(a));' for form in forms) + "}")
        for flags in ((), ("-G",), ("-dc",)):
            self.nvcc("-arch=sm_90", *flags, "-cubin", "k.cu", env={"RIFFLE_KEEP_PTX": "1"})
            self.assertGreaterEqual((self.folder / "k.cubin.riffle.ptx").read_text().count("$riffle_added:"), 5)
            self.assertIn(b".text._Z1kPfPd$riffle2", (self.folder / "k.cubin").read_bytes())

    def test_riffles_declarations_agree_with_the_toolkit(self):
        done = self.start("nvcc", "-std=c++17", f"-I{ROOT}", "-c", TESTS / "interposer/preload/cuda/driver_layout.cu")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_an_installation_whose_path_has_a_space(self):
        for part in ("bin", "lib", "include"):
            shutil.copytree(BUILD / part, self.folder / "my riffle" / part)
        done = self.start(self.folder / "my riffle" / "bin" / "riffle", "cc", "nvcc", *UNCOMPRESSED, "-c", "a b.cu")
        self.assertEqual((done.stderr, self.count_twins("a b.o")[1]), ("", 1))
