"""Twins at load time, on a stand-in for the driver; and the compilers' PTX, on the real ones."""
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BUILD, ROOT, TESTS, Case, made_once, needs_tool, schedule_token

HERE = TESTS / "interposer/preload/cuda"

# Loads each kernel from a buffer that it then wipes, and launches all but the last.
LAUNCHING = r"""
import ctypes, signal, sys
driver = ctypes.CDLL(sys.argv[1])
signal.signal(signal.SIGCHLD, lambda *_: print("a child ended"))
bodies = {"plain": "ld.const.u32 %r1, [scale];", "pointing": "mov.u64 %rd1, plain;", "unused": "",
          "waiting": "L: ld.volatile.global.u32 %r1, [%rd1]; setp.eq.u32 %p1, %r1, 0; @%p1 bra L;"}
text = ".version 8.7\n.target sm_90\n.address_size 64\n.const .u32 scale;\n" + "".join(
    f".entry {name}() {{ mov.u32 %r2, %tid.x; {body} }}\n" for name, body in bodies.items())
module, function, image = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.create_string_buffer(text.encode())
driver.cuModuleLoadData(ctypes.byref(module), image)
ctypes.memset(image, 0, len(text))
for name, blocks in zip(sys.argv[2::2], sys.argv[3::2]):
    driver.cuModuleGetFunction(ctypes.byref(function), module, name.encode())
    if int(blocks):
        driver.cuLaunchKernel(function, int(blocks), 1, 1, 64, 1, 1, 0, None, None, None)
"""

COMPILING = r"""
import ctypes as c, sys
def cubin(library, name, made):
    size = c.c_size_t()
    library[name + "Size"](made, c.byref(size))
    code = c.create_string_buffer(size.value)
    library[name](made, code)
    return code.raw
assert not hasattr(c.CDLL(None, handle=0), "nvJitLinkCreate")
nvrtc, linker = (c.CDLL(f"{sys.argv[1]}/lib{name}.so") for name in ("nvrtc", "nvJitLink"))
program, link, options = c.c_void_p(), c.c_void_p(), (c.c_char_p * 1)(b"-arch=sm_90")
nvrtc.nvrtcCreateProgram(c.byref(program), b"__global__ void k(int *a) { *a = 1; }", b"k.cu", 0, None, None)
nvrtc.nvrtcCompileProgram(program, 1, options)
ptx = cubin(nvrtc, "nvrtcGetPTX", program)
linker.nvJitLinkCreate(c.byref(link), 1, options)
linker.nvJitLinkAddData(link, 2, ptx, c.c_size_t(len(ptx)), b"k")
linker.nvJitLinkComplete(link)
open("k.ptx", "wb").write(ptx[:-1])
open("nvrtc.cubin", "wb").write(cubin(nvrtc, "nvrtcGetCUBIN", program))
open("linker.cubin", "wb").write(cubin(linker, "nvJitLinkGetLinkedCubin", link))
"""


def build_driver(folder):
    subprocess.run(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}", "-Wl,-soname,libcuda.so.1,-z,muldefs",
                    HERE / "loading_stand_in.c", HERE / "levers/stand_in.c", HERE / "levers/refusals.c",
                    "-o", folder / "libcuda.so.1"], check=True)


class OnStandIn(Case):
    def launching(self, *launches):
        driver = made_once("stand-in that loads PTX", build_driver) / "libcuda.so.1"
        return [sys.executable, "-I", "-S", "-c", LAUNCHING, driver, *launches]

    def replay(self, *launches, version=2, riffle=BUILD / "bin/riffle"):
        done = self.start(riffle, "replay", schedule_token(1, version=version), "--", *self.launching(*launches),
                          env={"XDG_CACHE_HOME": str(self.folder / "cache")})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout.split()[1::2], len(list(self.folder.glob("cache/riffle/gpu/twins/*.ptx")))

    def test_a_sweep_launches_twins_and_says_what_it_held(self):
        summary = self.sweep(*self.launching("plain", 500, "pointing", 2, "waiting", 500), runs=1,
                             options=("--config", "schedule", "--allow-gaps"))
        self.assertEqual((self.store / "runs/schedule-0000/stdout").read_text(),
                         "launched plain$riffle2\nlaunched pointing\nlaunched waiting$riffle2\n")
        self.assertEqual({kernel["name"]: kernel["amplified"] for kernel in summary["kernels"]},
                         {"plain": ["blocks", "warps", "lanes", "delays"], "waiting": ["warps", "lanes", "delays"]})
        remarks = " ".join(summary["gaps"] + summary["not_tested"])
        self.assertIn("pointing: it uses the address of a function", remarks)
        self.assertIn("waiting: it may wait for lower-numbered blocks", remarks)

    def test_only_what_is_launched_is_compiled_and_only_once(self):
        self.assertEqual(self.replay("plain", 2, "unused", 0, "plain", 3), (["plain$riffle2"] * 2, 1))
        (cached,) = self.folder.glob("cache/riffle/gpu/twins/*.ptx")
        cached.write_text(cached.read_text().replace("plain$", "other$"))
        self.assertEqual(self.replay("plain", 2), (["plain"], 1))

    def test_what_the_program_has_loaded_is_compiled_before_a_kernel_that_waits(self):
        self.assertEqual(self.replay("unused", 0, "waiting", 1), (["waiting$riffle2"], 2))

    def test_an_r1_token_has_no_twins_at_load_time(self):
        self.assertEqual(self.replay("plain", 2, version=1), (["plain"], 0))

    def test_a_kernel_runs_as_it_is_where_the_helper_is_missing(self):
        for part in ("bin/riffle", "lib/riffle/libriffle-amplify.so.1"):
            (self.folder / part).parent.mkdir(parents=True)
            shutil.copy(BUILD / part, self.folder / part)
        self.assertEqual(self.replay("plain", 2, riffle=self.folder / "bin/riffle"), (["plain"], 0))


@needs_tool("nvcc")
class Compilers(Case):
    def test_each_keeps_the_ptx_in_its_cubin_under_riffle_alone(self):
        toolkit = Path(shutil.which("nvcc")).resolve().parent.parent
        commands = [(sys.executable, "-c", COMPILING, toolkit / "lib64"),
                    (toolkit / "bin/ptxas", "-arch=sm_90", "k.ptx", "-o", "ptxas.cubin"),
                    (toolkit / "bin/ptxas", "-arch=sm_90", "-lineinfo", "-suppress-debug-info", "k.ptx", "-o", "bare.cubin")]
        for prefix in ((), (BUILD / "bin/riffle", "replay", schedule_token(1), "--")):
            for command in commands:
                done = self.start(*prefix, *command, env={"XDG_CACHE_HOME": str(self.folder)})
                self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertEqual([b".entry _Z1kPi(" in path.read_bytes() for path in self.folder.glob("*.cubin")],
                             [bool(prefix)] * 4)

    def test_a_compiler_that_refuses_the_option_and_a_closed_library_get_the_programs_own(self):
        compiler = 'int nvrtcCompileProgram(void *program, int count) { printf("%d ", count); return count > 1; }'
        caller = "int compile(void) { return nvrtcCompileProgram(0, 1, (char *[]){\"-O\"}) + 7; }"
        for name, source, *linked in (("libnvrtc.so", compiler), ("libmine.so", caller, "./libnvrtc.so"),
                                      ("libcudnn_engines.so", caller, "./libnvrtc.so")):
            self.start("gcc", "-std=gnu99", "-w", "-shared", "-fPIC", "-xc", "-", "-xnone", *linked, "-o", name,
                       input=source, check=True)
        for name, counts in (("libmine.so", "2 1 "), ("libcudnn_engines.so", "1 ")):
            done = self.riffle("replay", schedule_token(1), "--", sys.executable, "-c",
                               f"import ctypes; exit(ctypes.CDLL('./{name}').compile())",
                               env={"XDG_CACHE_HOME": str(self.folder)})
            self.assertEqual((done.returncode, done.stdout), (7, counts), done.stderr)
