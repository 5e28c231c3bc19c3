"""The functions of the CMake package."""
import json
import shutil

from harness import BUILD, RIFFLE, TESTS, Case, needs_tool

START = "cmake_minimum_required(VERSION 3.16)\nproject(try {})\nfind_package(riffle REQUIRED)\nenable_testing()\n"


@needs_tool("cmake")
class CMake(Case):
    def configure(self, languages, text):
        (self.folder / "CMakeLists.txt").write_text(START.format(languages) + text)
        return self.start("cmake", "-B", "built", f"-DCMAKE_PREFIX_PATH={BUILD}")

    def build(self, languages, text):
        for done in (self.configure(languages, text), self.start("cmake", "--build", "built", env={"MAKEFLAGS": ""})):
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_every_argument_reaches_the_program_as_it_is(self):
        done = self.configure("NONE", r"""
            riffle_add_test(NAME named COMMAND echo "" "a;b" "c [ d" "\${e} \"f\\" 0 OPTIONS --ignore "x;y" --match "")
            riffle_add_test(short echo OFF WORKING_DIRECTORY /usr OPTIONS --runs 2)
            riffle_add_test(OPTIONS --json COMMAND echo NAME 0)""")
        self.assertEqual(done.returncode, 0, done.stderr)
        tests = json.loads(self.start("ctest", "--test-dir", "built", "--show-only=json-v1").stdout)["tests"]
        self.assertEqual({test["name"]: test["command"][4:] for test in tests}, {
            "named": ["--ignore", "x;y", "--match", "", "--", "echo", "", "a;b", "c [ d", '${e} "f\\', "0"],
            "short": ["--runs", "2", "--", "echo", "OFF"],
            "0": ["--json", "--", "echo"]})
        self.assertEqual(tests[0]["command"][:4], [str(RIFFLE), "run", "--dir", f"{self.folder}/built/riffle-out/named"])
        self.assertIn({"name": "WORKING_DIRECTORY", "value": "/usr"}, tests[1]["properties"])

    def test_a_test_needs_a_name_and_a_command(self):
        for arguments in ("", "NAME alone", "COMMAND echo hello"):
            self.assertIn("needs a NAME and a COMMAND", self.configure("NONE", f"riffle_add_test({arguments})").stderr)

    def check_races(self, languages, more=""):
        shutil.copy(TESTS / "cases/openmp/contact_count.c", self.folder)
        self.build(languages, f"""
            find_package(OpenMP REQUIRED)
            set(CMAKE_C_COMPILER_LAUNCHER nice)
            add_library(part STATIC contact_count.c)
            target_link_libraries(part OpenMP::OpenMP_C m)
            file(WRITE empty.c "")
            add_executable(app empty.c)
            target_link_libraries(app part)
            {more}
            riffle_instrument(app part OPTIONS --races)""")
        self.assertTrue(self.sweep("built/app", runs=2, options=("--config", "schedule"))["races"])

    def test_races_through_a_static_library(self):
        self.check_races("C")

    @needs_tool("nvcc")
    def test_races_beside_cuda_code_that_is_linked_on_the_device(self):
        (self.folder / "kernel.cu").write_text("__global__ void fill(int *x) { x[blockIdx.x] = 1; }\n")
        self.check_races("C CXX CUDA", """
            target_sources(app PRIVATE kernel.cu)
            target_compile_options(app PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress=false>)
            set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 90)""")
        self.assertIn(b".text._Z4fillPi$riffle2", (self.folder / "built/app").read_bytes())
