"""`riffle scan`: its rules, its verdicts on loops, its formats, and what it does with bad input."""
import json
import re

from harness import ROOT, TESTS, Case, needs_scanner, needs_tool

EXAMPLES = TESTS / "interposer/compile/scan/examples"
ALARMS = {
    "data-race",
    "loop-dependence",
    "lock-not-released",
    "block-race",
    "grid-race",
    "barrier-divergence",
    "atomic-scope",
}
SUM = "double f(double *x, int n) { double s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }\n"
RACE = "void g(int n) {\n  int c = 0;\n#pragma omp parallel for\n  for (int i = 0; i < n; i++)\n    c++;\n}\n"


@needs_scanner
class Scan(Case):
    def scan(self, *arguments):
        done = self.riffle("scan", "--json", *arguments)
        found = json.loads(done.stdout)
        self.assertEqual(done.returncode, 1 if found["findings"] else 0, done.stderr)
        return found

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)
        return name

    def check_rules(self, name, *flags):
        lines = enumerate((EXAMPLES / name).read_text().splitlines(), 1)
        expected = {
            (i, rule)
            for i, line in lines
            for rules in re.findall(r"/\* ([a-z]+-[a-z -]+) \*/", line)
            for rule in rules.split()
        }
        found = self.scan(EXAMPLES / name, *flags)
        self.assertEqual({(each["line"], each["rule"]) for each in found["findings"]}, expected)
        self.assertEqual(found["not_analysed"], [])

    def test_every_line_end_that_compilers_take(self):
        continued = RACE.replace("parallel for", "parallel \\\n for")
        for line_end in ("\n", "\r\n", "\r"):
            with self.subTest(repr(line_end)):
                found = self.scan(self.write("race.c", continued.replace("\n", line_end)))
                self.assertEqual([(each["line"], each["rule"]) for each in found["findings"]], [(6, "data-race")])

    def test_a_pasted_no_break_space_hides_a_directive(self):
        (self.folder / "pasted.c").write_bytes(RACE.replace("pragma omp", "pragma\u00a0omp").encode())
        self.assertEqual([(each["line"], each["rule"]) for each in self.scan("pasted.c")["findings"]],
                         [(3, "unknown-pragma")])

    def test_openmp_rules(self):
        self.check_rules("openmp_rules.c", "--", "-DINVALID")
        self.check_rules("class_rules.cpp")

    @needs_tool("nvcc")
    def test_cuda_rules_with_no_flags(self):
        self.check_rules("cuda_rules.cu")

    def test_verdicts_on_loops(self):
        found = {each["line"]: each for each in self.scan(EXAMPLES / "loops.cpp")["accumulators"]}
        marks = [re.search("; +// (yes|no|checked):? ?(.*)", line) for line in (EXAMPLES / "loops.cpp").open()]
        self.assertEqual(set(found), {i for i, mark in enumerate(marks, 1) if mark})
        for line, each in found.items():
            with self.subTest(line=line):
                verdict, reason = marks[line - 1].groups()
                self.assertEqual(
                    (each["reorderable"], each["checked_at_run_time"]), (verdict == "yes", verdict == "checked")
                )
                self.assertIn(reason, each["reason"] or "")

    def alarms(self, *arguments):
        found = self.scan(*arguments)
        self.assertEqual(found["not_analysed"], [])
        return {(each["file"].split("/")[-1], each["rule"]) for each in found["findings"] if each["rule"] in ALARMS}

    def test_correct_openmp_programs_get_no_alarm(self):
        self.assertEqual(self.alarms(*TESTS.glob("cases/openmp/*.c")), {("contact_count.c", "data-race")})
        self.assertEqual(
            self.alarms(*ROOT.glob("bench/*/openmp.c"), *ROOT.glob("bench/racy/*.c"), "--", f"-I{ROOT}", "-DCORRECTED"),
            set(),
        )

    @needs_tool("nvcc")
    def test_correct_cuda_programs_get_no_alarm(self):
        sources = [*TESTS.glob("cases/cuda/*.cu"), *ROOT.glob("bench/*/cuda.cu"), *ROOT.glob("bench/racy/*.cu")]
        self.assertEqual(self.alarms(*sources, "--", f"-I{ROOT}", "-DCORRECTED"), set())

    @needs_tool("nvcc")
    def test_work_stealing_mixes_scopes(self):
        self.assertEqual(self.alarms(ROOT / "bench/racy/pagerank.cu", "--", f"-I{ROOT}"), {("stealing.cuh", "atomic-scope")})

    def test_it_prints_as_a_compiler_does(self):
        lines = self.riffle("scan", self.write("a.c", RACE)).stdout.splitlines()
        self.assertRegex(lines[0], r"^a\.c:5:5: warning: `c` .* \[data-race\]$")
        self.assertEqual(lines[1:3], ["    5 |     c++;", "      |     ^"])
        self.assertIn("fix: ", lines[3])

    def test_sarif(self):
        (run,) = json.loads(self.riffle("scan", "--sarif", self.write("a b.c", RACE)).stdout)["runs"]
        (result,) = run["results"]
        self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], "data-race")
        self.assertEqual(
            result["locations"][0]["physicalLocation"],
            {"artifactLocation": {"uri": "a%20b.c"}, "region": {"startLine": 5, "startColumn": 5}},
        )

    def test_flags_come_from_the_compilation_database(self):
        self.write("include/real.h", "typedef REAL real;\n")
        self.write("src/a.c", '#include "real.h"\n' + SUM.replace("double", "real"))
        self.write("build/flags.rsp", '-I "../include"')
        entry = {
            "directory": str(self.folder / "build"),
            "file": "../src/a.c",
            "command": "cc @flags.rsp -DREAL=float -c ../src/a.c",
        }
        self.write("build/compile_commands.json", json.dumps([entry]))
        for arguments in (["src/a.c"], ["-p", "build"]):
            self.assertEqual([each["reorderable"] for each in self.scan(*arguments)["accumulators"]], [True])

    def test_a_function_with_an_error_is_listed_and_proves_nothing(self):
        found = self.scan(self.write("a.c", SUM + SUM.replace("f(", "broken(").replace("x[i]", "x[i] * missing")))
        self.assertEqual([each["line"] for each in found["accumulators"]], [1])
        self.assertEqual(
            [(each["function"], "missing" in each["message"]) for each in found["not_analysed"]], [("broken", True)]
        )

    def test_nothing_to_analyse_is_never_a_clean_bill(self):
        self.assert_refused(
            self.riffle("scan", self.write("a.c", '#include "gone.h"\nreal f(real x) { return x; }')), "gone.h"
        )
        self.assert_refused(self.riffle("scan", self.write("b.c", "\x7fELF \x01 ) nonsense")), "b.c:1", "error")
        self.assert_refused(self.riffle("scan", "absent.c"), "absent.c", "No such file")
        self.assert_refused(self.riffle("scan", self.write("a.f90", "end")), "a.f90", "C, C++ or CUDA")
        self.assert_refused(self.riffle("scan", "-Iinclude", "a.c"), "-Iinclude", "after --")
