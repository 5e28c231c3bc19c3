"""riffle-twin, on what nvcc really makes. No GPU is needed."""
import re
import struct
import subprocess

from harness import BUILD, Case, made_once, needs_tool

SOURCE = r"""
__device__ int counter = 5;
__constant__ float weights[4];
__device__ float elsewhere(float x);
extern "C" __global__ void other(int *out) { *out = 12345; }
extern "C" __global__ void k(float *a)
{
    float t;
    asm("mul.f32 %0, %1, %1;" : "=f"(t) : "f"(a[0]));
    asm("add.f32 %0, %0, %1;" : "+f"(t) : "f"(weights[threadIdx.x & 3]));
    printf("%f %d", elsewhere(t), atomicAdd_block(&counter, 1));
}
"""
ELSEWHERE = '__device__ __noinline__ float elsewhere(float x) { printf("here"); return x + blockIdx.x; }\n'
CALLS_UNKNOWN_CODE = 1 << 20


def compile_sources(folder):
    for name, text in (("k", SOURCE), ("elsewhere", ELSEWHERE)):
        (folder / f"{name}.cu").write_text("extern \"C\" __device__ int printf(const char *, ...);\n" + text)
        subprocess.run(["nvcc", "-w", "-arch=sm_90", "-rdc=true", "-ptx", f"{name}.cu"], cwd=folder, check=True)


def entries_of(fat_binary):
    place = 16
    while place < len(fat_binary):
        header, size = struct.unpack_from("<IQ", fat_binary, place + 4)
        yield fat_binary[place:(place := place + header + size)]


@needs_tool("nvcc")
class Helper(Case):
    def setUp(self):
        super().setUp()
        self.built = made_once("PTX for riffle-twin", compile_sources)
        self.texts = [(self.built / name).read_bytes() for name in ("k.ptx", "elsewhere.ptx")]

    def run_helper(self, pieces, *arguments):
        done = subprocess.run([BUILD / "lib/riffle/riffle-twin", *arguments], capture_output=True,
                              input=b"".join(struct.pack("<Q", len(piece)) + piece for piece in pieces))
        return done.returncode, (done.stdout + done.stderr).decode()

    def twin(self, *pieces):
        status, text = self.run_helper(pieces, "k", "40")
        self.assertEqual(status, 0, text)
        done = self.start("ptxas", "-arch=sm_90", "-o", "twin.cubin", "--input-as-string", text)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return text

    def packed(self, *options):
        self.start("nvcc", "-arch=compute_90", "-code=compute_90", "-rdc=true", "-fatbin", *options, self.built / "k.ptx",
                   "-o", "k.fatbin", check=True)
        (entry,) = entries_of((self.folder / "k.fatbin").read_bytes())
        return entry

    def cubin(self, *options):
        self.start("ptxas", "-arch=sm_90", "-c", "-lineinfo", *options, self.built / "k.ptx", "-o", "k.cubin", check=True)
        return (self.folder / "k.cubin").read_bytes()

    def test_a_twin_has_what_it_calls_in_other_files_and_no_variable_of_its_own(self):
        text = self.twin(*self.texts)
        names = bytes(map(int, re.search(r"riffle_variable_names\[\] = \{(.*?)\}", text).group(1).split(", ")))
        self.assertEqual((names, re.findall(r"\.entry (\S+)\(", text)), (b"weights\0counter\0\0", ["k$riffle2"]))
        self.assertNotRegex(text, "counter|weights|12345")
        for part in (".maxnreg 40 ", "elsewheref$file1$riffle1", "$str$file1", "ld.global.nc.f32", "$riffle_watch:"):
            self.assertIn(part, text)

    def test_a_callee_that_no_file_has_leaves_only_the_reason(self):
        text = self.twin(self.texts[0])
        about = bytes(map(int, re.search(r"about\[\] = \{(.*?)\}", text).group(1).split(", ")[:4]))
        self.assertTrue(int.from_bytes(about, "little") & CALLS_UNKNOWN_CODE and ".entry" not in text, text)

    def test_every_packing_gives_the_same_twin(self):
        expected = self.twin(*self.texts).split()
        packings = [self.packed(*options) for options in ((), ("-Xfatbin", "-compress=false"), ("-compress-mode=speed",))]
        self.assertEqual(len(set(map(len, packings))), 3)
        for piece in (*packings, self.cubin()):
            self.assertEqual(self.run_helper([piece, self.texts[1]], "k", "40")[1].split(), expected)

    def test_products_stay_apart_where_the_assembler_kept_them_so(self):
        for piece, is_apart in ((self.cubin("-O1"), False), (self.cubin("-O0"), True), (self.cubin("--fmad=false"), True),
                                (self.packed("-Xptxas", "--fmad=false"), True)):
            self.assertEqual("mul.rn.f32" in self.run_helper([piece, self.texts[1]], "k", "40")[1], is_apart)

    def test_the_variables_that_a_kernel_may_write(self):
        self.assertEqual(self.run_helper(self.texts), (0, "counter\n"))
        self.assertEqual(set(self.run_helper([self.cubin()])[1].split()) - {"$str"}, {"counter"})

    def test_damaged_code_gives_a_reason(self):
        entry = self.packed()
        for pieces, words in (([entry[:200] + bytes(len(entry) - 200)], "packed in a way"),
                              ([entry[:99]], "does not have it"),
                              ([self.cubin()[:999]], "does not have it"), ([], "does not have it")):
            status, text = self.run_helper(pieces, "k", "40")
            self.assertEqual((status, words in text), (1, True), text)
