"""`riffle cc --loops`."""
import json
import os
import re
import shutil

from harness import ROOT, TESTS, Case, compiled, needs_clang, needs_scanner, needs_tool, verdicts
from interposer.compile.scan.loop_generator import program as generated_program


HEADER = """static inline void add_all(float *total, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        *total += x[i];
}
"""
MAIN = """#define _POSIX_C_SOURCE 200809L
#include "sum.h"
#include <stdio.h>
int main(int count, char **arguments)
{
    static float x[1000], apart;
    for (int i = 0; i < 1000; i++)
        x[i] = 1.0f / (float)(i + 1);
    float *total = count > 1 ? &x[500] : &apart;
    add_all(total, x, 1000);
    printf("%.9g %s:%d\\n", *total, __FILE__, __LINE__);
    return !arguments;
}
"""
PARALLEL = """#include <stdio.h>
int main(void)
{
    float up = 0, down = 0, whole = 0;
    int i = -7, n = 3000, odd = 0;
    if (n < 0)
        return 1;
#ifdef _OPENMP
#pragma omp parallel for default(none) shared(n) reduction(+ : up, whole, odd) // a comment
#endif
    for (i = 1; i < n; i += 2) {
        if (i == 3)
            continue;
        up += 1.0f / i, whole += i, odd += i % 2;
    }
    for (int pass = 0; pass < 2; pass++)
#pragma omp parallel for
        for (unsigned k = 900; k > 0; k--)
#pragma omp atomic
            down += 1.0f / k;
    printf("%.9g %.9g %.9g %d %d\\n", up, down, whole, odd, i);
}
"""
IN_ORDER = (TESTS / "interposer/compile/scan/examples/in_order.c").read_text()
FORMS = (TESTS / "interposer/compile/scan/examples/forms.c").read_text()
KERNEL = (TESTS / "interposer/preload/cuda/found_loops.cu").read_text()


def without_marks(source):
    """Writes each RIFFLE_FOR out as the loop that a user would have. Returns the text and the lines of those loops."""
    lines = []
    while found := re.search(r"RIFFLE_FOR(?:_STEP)?\(", source):
        parts, depth, end = [""], 1, found.end()
        while depth := depth + (source[end] in "([") - (source[end] in ")]"):
            parts = [*parts, ""] if source[end] == "," and depth == 1 else [*parts[:-1], parts[-1] + source[end]]
            end += 1
        i, first, last, step = [*parts, "1"][:4]
        lines.append(source.count("\n", 0, found.start()) + 1)
        source = f"{source[:found.start()]}for (int {i} = {first}; {i} < ({last}); {i} += {step}){source[end + 1:]}"
    return source, lines


@needs_scanner
class Loops(Case):
    def build(self, *command, sources=None):
        for name, text in (sources or {"sum.h": HEADER, "main.c": MAIN}).items():
            (self.folder / name).write_text(text)
        done = self.riffle("cc", "--loops", *command)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr

    def check_compiler(self, *compiler):
        self.assertEqual(
            self.build(*compiler, "-O2", "-g", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-MD", "main.c", "-o", "main"),
            "",
        )
        self.assertEqual([(self.folder / name).read_text() for name in ("sum.h", "main.c")], [HEADER, MAIN])
        self.assertIn("sum.h", (self.folder / "main.d").read_text())
        self.assertEqual(self.start("./main").stdout, "7.4854784 main.c:11\n")
        self.assertEqual(verdicts(self.sweep("./main"))["loop"], "drifts")
        overlapping = self.sweep("./main", "overlapping")
        self.assertEqual(verdicts(overlapping)["loop"], "untested")
        (gap,) = overlapping["gaps"]
        self.assertRegex(gap, r"`total` at sum\.h:4,.* line 3 ran with pointers that overlap")

    def test_gcc(self):
        self.check_compiler("gcc", "-std=c99")

    def test_as_cxx(self):
        self.check_compiler("g++")

    @needs_clang
    def test_clang(self):
        self.check_compiler("clang")

    def check_parallel_loops(self, compiler):
        flags = ("-O2", "-fopenmp", "-Wall", "-Wextra", "-Wshadow")
        self.assertEqual(self.build(compiler, *flags, "sums.c", sources={"sums.c": PARALLEL}), "")
        (loop,) = self.sweep("./a.out", options=("--config", "loop"))["configurations"]
        self.assertEqual((loop["verdict"], loop["values"], loop["values_differing"]), ("drifts", 5, 2))
        self.assertLess(loop["max_rel_error"], 1e-5)

    def test_the_loop_of_a_parallel_for(self):
        self.check_parallel_loops("gcc")
        self.check_parallel_loops("g++")

    @needs_clang
    def test_the_loop_of_a_parallel_for_with_clang(self):
        self.check_parallel_loops("clang")

    def check_forms(self, compiler):
        flags = ("-O2", "-fopenmp", "-Wall", "-Wextra", "-Wshadow", "-Wno-unknown-pragmas")
        # clang refuses a misspelt directive.
        source = FORMS.replace("omp paralel", "opm parallel") if compiler == "clang" else FORMS
        self.assertEqual(self.build(compiler, *flags, "forms.c", sources={"forms.c": source}), "")
        gaps = self.sweep("./a.out", runs=6, options=("--config", "loop"))["gaps"]
        self.assertEqual(
            {int(re.search(r"forms\.c:(\d+)", each)[1]) for each in gaps},
            {number for number, line in enumerate(FORMS.splitlines(), 1) if "/* gap */" in line},
            gaps,
        )
        sums = {}
        for output in [*self.store.glob("runs/baseline-*/stdout"), *self.store.glob("runs/loop-*/stdout")]:
            for name, rounded, exact in map(str.split, output.read_text().splitlines()):
                sums.setdefault(name, set()).add(rounded)
                self.assertEqual(exact, "499500", name)
        self.assertEqual({name for name in sums if len(sums[name]) > 1}, set(re.findall(r'"(moves_\w+)"', FORMS)))

    def test_directives_while_and_pointer_loops(self):
        self.check_forms("gcc")
        self.check_forms("g++")

    @needs_clang
    def test_directives_while_and_pointer_loops_with_clang(self):
        self.check_forms("clang")

    def assert_lists(self, sentences, kinds):
        expected = {
            number: found[2]
            for number, line in enumerate(IN_ORDER.splitlines(), 1)
            if (found := re.search(rf"/\* ({kinds}): (.*) \*/", line))
        }
        listed = [(int(found[1]), each) for each in sentences if (found := re.search(r"sums\.c:(\d+)", each))]
        self.assertEqual(sorted(number for number, _ in listed), sorted(expected), sentences)
        for number, sentence in listed:
            self.assertIn(expected[number], sentence)

    def check_sums_in_order(self, *compiler):
        flags = ("-O2", "-fopenmp", "-Wall", "-Wextra", "-Wpedantic")
        self.assertEqual(self.build(*compiler, *flags, "sums.c", sources={"sums.c": IN_ORDER}), "")
        only_fixed = self.sweep("./a.out", runs=2, options=("--config", "loop"))
        self.assertEqual((only_fixed["verdict"], only_fixed["gaps"]), ("reproducible", []))
        self.assert_lists(only_fixed["not_tested"], "fixed")
        both = self.sweep("./a.out", "all", runs=2, options=("--config", "loop"))
        self.assertEqual((both["verdict"], both["decided_by"]), ("untested", "gap"))
        self.assert_lists(both["gaps"], "gap")
        self.assert_lists(both["not_tested"], "gap|fixed")

    def test_sums_that_ran_in_order_are_listed(self):
        self.check_sums_in_order("g++")
        self.check_sums_in_order("gcc")
        without_loop = self.sweep("./a.out", "all", runs=2, options=("--config", "schedule"))
        self.assertEqual((without_loop["verdict"], without_loop["gaps"]), ("reproducible", []))

    @needs_clang
    def test_sums_that_ran_in_order_are_listed_with_clang(self):
        self.check_sums_in_order("clang")

    def test_a_listed_sum_still_makes_a_constant(self):
        source = """#include <cstdio>
        constexpr double total(int n) { double s = 0; for (int i = 0; i < n; i++) s += i; return s; }
        static_assert(total(4) == 6, "");
        int main(int count, char **) { double all[] = {1, 2}; for (double &each : all) each += total(count + 4);
            std::printf("%g\\n", all[1]); }
        """
        name = 'odd "name"??-%s\\.cpp'
        self.assertEqual(self.build("g++", "-Wall", "-w", name, sources={name: source}), "")
        (gap,) = self.sweep("./a.out", runs=2)["gaps"]
        self.assertRegex(gap, r'`s` at odd "name"\?\?-%s\\+\.cpp:2,.*constexpr')

    def test_fortran_is_refused_by_name(self):
        for compiler, source in (("gfortran", "sum.f90"), ("gcc", "sum.F")):
            done = self.riffle("cc", "--loops", "nice", compiler, "-c", source)
            self.assert_refused(done, compiler, source, "riffle_order")
        self.assert_refused(self.riffle("cc", "--loops", "nvc", "-c", "sum.c"), "cannot serve nvc")

    def test_correct_programs_stay_correct(self):
        for name in ("gain_offset", "grid_summary", "frame_handoff"):
            self.build("gcc", "-O2", "-fopenmp", TESTS / "cases" / "openmp" / f"{name}.c", "-lm")
            self.assertEqual(self.start("./a.out").stdout, self.start(compiled(f"cases/openmp/{name}.c")).stdout)

    def test_blame_names_the_loop(self):
        self.build("gcc", "-O2", "main.c")
        (culprit,) = self.blame("./a.out")["culprits"]
        self.assertEqual(
            (culprit["file"], culprit["line"], culprit["function"], culprit["cause"]), ("sum.h", 3, "add_all", "rounding")
        )

    def test_each_source_gets_its_own_version_of_a_header(self):
        header = HEADER.replace("x[i];", "TERM;")
        other = '#define TERM (*total + x[i])\n#include "sum.h"\n'
        other += "float doubling(void) { float t = 0, x[] = {1, 2, 3}; add_all(&t, x, 3); return t; }"
        main = "#define TERM x[i]\nfloat doubling(void);\n" + MAIN.replace("return !arguments", "return doubling() != 11")
        self.build("gcc", "main.c", "other.c", sources={"sum.h": header, "main.c": main, "other.c": other})
        self.assert_verdict(self.sweep("./a.out"), "drifts")

    def test_diagnostics_keep_their_lines(self):
        header = HEADER.replace("*total += x[i];", "{ int idle;\n *total += x[i]; }")
        self.assertRegex(
            self.build("gcc", "-Wall", "main.c", sources={"sum.h": header, "main.c": MAIN}), r"sum\.h:4:\d+: warning: unused"
        )

    def test_what_libclang_cannot_read_is_compiled_unchanged(self):
        nested = MAIN.replace(
            "    float *total",
            "    void only_gcc(void) {}\n    for (int i = 0; i < 9; i++) apart += x[i];\n    float *total",
        )
        self.assertRegex(
            self.build("gcc", "main.c", sources={"sum.h": HEADER, "main.c": nested}), r"main\.c:9:.*'main' unchanged"
        )
        self.assertEqual([each["function"] for each in self.blame("./a.out")["culprits"]], ["add_all"])

    def differing_functions(self, source):
        self.build("gcc", "-O1", "-w", "loops.c", sources={"loops.c": source})
        self.assertEqual(self.start("gcc", "-w", "loops.c", "-o", "plain").returncode, 0)
        expected, differing = set(self.start("./plain").stdout.splitlines()), set()
        for policy in ("reverse", "fisher-yates"):
            self.sweep("./a.out", runs=3, options=("--config", "loop", "--policy", policy))
            for output in self.store.glob("runs/*/stdout"):
                differing |= {line.split()[0] for line in set(output.read_text().splitlines()) ^ expected}
        return differing

    def test_no_generated_loop_changes_its_result(self):
        for seed in range(40 if os.environ.get("RIFFLE_THOROUGH") else 2):
            self.assertEqual(self.differing_functions(generated_program(seed, 200)), set(), f"seed {seed}")
            found = json.loads(self.riffle("scan", "--json", "loops.c").stdout)["accumulators"]
            self.assertGreater(
                len({each["line"] for each in found if each["reorderable"] or each["checked_at_run_time"]}), 50
            )

    def test_vouching_for_generated_loops_does_change_results(self):
        self.assertGreater(len(self.differing_functions(generated_program(0, 60, "/* riffle: reorderable */"))), 10)

    @needs_tool("nvcc")
    def test_most_marked_loops_of_the_examples_are_found_unaided(self):
        shutil.copytree(ROOT / "bench", self.folder / "bench")
        marked = set()
        for path in [each for name in ("openmp.c", "cuda.cu", "problem.h") for each in self.folder.glob(f"bench/*/{name}")]:
            text, lines = without_marks(path.read_text())
            path.write_text(text)
            marked |= {(str(path.relative_to(self.folder)), line) for line in lines}
        sources = [
            each.relative_to(self.folder) for name in ("openmp.c", "cuda.cu") for each in self.folder.glob(f"bench/*/{name}")
        ]
        loops = json.loads(self.riffle("scan", "--json", *sources, "--", "-I.").stdout)["loops"]
        found = {(each["file"], each["line"]) for each in loops if each["reorderable"] or each["checked_at_run_time"]}
        self.assertGreaterEqual(len(marked & found), 0.8 * len(marked), sorted(marked - found))

    @needs_tool("nvcc")
    def test_a_kernel_is_rewritten(self):
        for flags in ((), ("-DRIFFLE_DISABLE",)):
            self.assertEqual(self.build("nvcc", "-arch=sm_90", "-ptx", *flags, "sums.cu", sources={"sums.cu": KERNEL}), "")
            self.assertIn(
                "riffle_schedule", (self.folder / "sums.ptx").read_text().split(".entry _Z4sums")[1].split("\n}")[0]
            )
        self.assertEqual(self.build("nvcc", "-arch=sm_90", "sums.cu", sources={"sums.cu": KERNEL}), "")
