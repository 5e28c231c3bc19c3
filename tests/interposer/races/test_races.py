"""`riffle cc --races`: lost updates happen and replay, each race has a witness, and correct programs have none."""
from harness import ROOT, Case, compiled, line_of, needs_clang, needs_scanner, needs_tool, schedule_token
from openmp_cases import CASES

CULPRITS = "programs/culprits.c"
SIMD = "interposer/races/simd_loops.c"
SCHEDULES = ("--config", "schedule")


def lines(race):
    return {access["line"] for access in race["accesses"]}


class WithGcc(Case):
    compiler, for_cxx = "gcc", "g++"

    def built(self, source, *flags):
        return compiled(source, *flags, compiler=self.compiler, races=True)

    def test_a_lost_update_shows_in_every_run_and_replays(self):
        program = self.built("cases/openmp/contact_count.c")
        alone = self.start(program, env={"OMP_NUM_THREADS": "1"})
        self.assertEqual((alone.returncode, alone.stdout, alone.stderr), (0, "atoms: 300\ncontacts: 1001\n", ""))
        for seed in range(10):
            first, again = (self.riffle("replay", schedule_token(seed), "--", program).stdout for _ in range(2))
            self.assertEqual(first, again)
            self.assertRegex(first, r"contacts: \d{1,3}\n")

    @needs_scanner
    def test_lanes_of_a_simd_loop_race_only_against_the_order_of_its_body(self):
        for compiler, level in ((self.compiler, "-O0"), (self.for_cxx, "-O2")):
            program = compiled(SIMD, level, "-Wall", "-Werror", "-x", "c++" if "++" in compiler else "c",
                               compiler=compiler, races=True)
            found = {name: self.sweep(program, name, runs=1, options=SCHEDULES)
                     for name in ("racy", "correct", "forward", "sum")}
            self.assertEqual([each["verdict"] for each in found.values()],
                             ["fails", "reproducible", "reproducible", "untested"])
            marks = (["late write", "early read"], ["overlap"], ["scatter"], ["past safelen"], ["collapsed"])
            self.assertCountEqual(map(lines, found["racy"]["races"]),
                                  [{line_of(SIMD, mark) for mark in race} for race in marks])

    def test_run_alone_it_reports_nothing(self):
        done = self.start(self.built("cases/openmp/contact_count.c"), env={"OMP_NUM_THREADS": "4"})
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_accesses_millions_of_others_apart(self):
        summary = self.sweep(self.built(CULPRITS), "far_apart", runs=3, options=SCHEDULES)
        self.assertEqual(
            [lines(race) for race in summary["races"]], [{line_of(CULPRITS, "early"), line_of(CULPRITS, "late")}]
        )

    def test_relaxed_atomics_order_nothing_without_a_flush(self):
        summary = self.sweep(self.built(CULPRITS), "atomics_without_flush", runs=3, options=SCHEDULES)
        self.assertEqual((summary["verdict"], summary["configurations"][0]["verdict"]), ("fails", "reproducible"))
        self.assertEqual(
            [lines(race) for race in summary["races"]],
            [{line_of(CULPRITS, "unflushed write"), line_of(CULPRITS, "unflushed read")}],
        )

    def test_a_race_fails_whatever_the_tolerance_unless_it_is_allowed(self):
        command = ("sh", "-c", '"$0" atomics_without_flush && "$1" drift', self.built(CULPRITS),
                   compiled("programs/behaviours.c"))
        for subcommand in ("run", "blame"):
            found = [self.sweep(*command, runs=6, options=(*SCHEDULES, "--tolerance", 1, *more), subcommand=subcommand)
                     for more in ((), ("--allow-races",))]
            self.assertEqual([(each["verdict"], each["within_tolerance"], bool(each["races"])) for each in found],
                             [("drifts", False, True), ("drifts", True, True)])

    def test_empty_loops_have_no_race_and_equal_stores_do(self):
        source = "programs/empty_loops.c"
        summary = self.sweep(self.built(source), runs=2, options=SCHEDULES)
        self.assertEqual({frozenset(lines(race)) for race in summary["races"]},
                         {frozenset({line_of(source, mark)}) for mark in ("equal values", "nested copy")})

    def test_dependences_order_only_siblings_and_locks_only_one_team(self):
        source = "programs/late_work.c"
        for case, marks in (("cousins", ["cousins"]), ("critical_across_teams", ["across teams"]),
                            ("exclusive_tasks", []), ("all_memory", []), ("empty_distributed_loop", [])):
            with self.subTest(case):
                summary = self.sweep(self.built(source, "-O1"), case, runs=3, options=SCHEDULES)
                self.assertEqual({frozenset(lines(race)) for race in summary["races"]},
                                 {frozenset({line_of(source, mark)}) for mark in marks})

    def test_no_construct_is_taken_for_a_race(self):
        for source, cases in CASES.items():
            for case in cases:
                with self.subTest(case):
                    summary = self.sweep(
                        self.built(f"programs/{source}.c", "-O1"),
                        case,
                        runs=4,
                        # On a busy machine, LLVM's own runtime may hang in the plain run of a cancellation.
                        options=(*SCHEDULES, "--timeout", 10),
                        env={"OMP_CANCELLATION": str(case == "cancellation")},
                    )
                    self.assertEqual((summary["verdict"], summary["races"]), ("reproducible", []), summary["detail"])

    def test_statics_and_call_once(self):
        (self.folder / "once.cpp").write_text(
            """#include <cstdio>\n#include <mutex>\n#include <vector>
            static int table() { static std::vector<int> made(999, 1); return made[5]; }
            int main() { std::once_flag once; volatile int set = 0; int total = 0;
            #pragma omp parallel reduction(+:total)
            { std::call_once(once, [&] { for (int i = 0; i < 99; i++) set = set + 1; }); total += table() + set; }
            std::printf("%d\\n", total); }"""
        )
        summary = self.sweep(
            compiled(self.folder / "once.cpp", compiler=self.for_cxx, races=True), runs=6, options=SCHEDULES
        )
        self.assertEqual((summary["verdict"], summary["races"], summary["notes"]),
                         ("reproducible", [],
                          ["this pass rests on only 1 value; --watch heap also compares the arrays in memory"]))

    def test_the_racy_suite_and_its_twins(self):
        for name in ("lost_update", "missing_private", "wrong_nowait", "loop_dependence", "lock_never_released"):
            with self.subTest(name):
                racy, twin = (
                    self.sweep(
                        self.built(
                            ROOT / f"bench/racy/{name}.c",
                            f"-I{ROOT}",
                            "-D_GNU_SOURCE",
                            ROOT / "bench/common/support.c",
                            *flags,
                        ),
                        2000,
                        runs=4,
                        options=("--config", "2,3"),
                    )
                    for flags in ((), ("-DCORRECTED",))
                )
                is_lock = name == "lock_never_released"
                self.assertEqual((racy["verdict"], bool(racy["races"])), ("fails" if is_lock else "diverges", not is_lock))
                self.assertEqual((twin["verdict"], twin["races"]), ("reproducible", []))


@needs_clang
class WithClang(WithGcc):
    compiler, for_cxx = "clang", "clang++"


class Builds(Case):
    @needs_tool("gfortran")
    def test_fortran_in_separate_steps(self):
        (self.folder / "count.f90").write_text(
            "program count\ninteger :: i, n = 0\n!$omp parallel do\ndo i = 1, 5000\n"
            "n = n + mod(i, 3)\nend do\nprint *, n\nend program\n"
        )
        for step in (("-c", "count.f90"), ("count.o",)):
            done = self.riffle("cc", "--races", "gfortran", "-O1", "-fopenmp", *step)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
        (culprit,) = self.blame("./a.out", runs=4)["culprits"]
        self.assertEqual(
            (culprit["file"], culprit["line"], culprit["cause"], lines(culprit["races"][0])), ("count.f90", 3, "race", {5})
        )

    @needs_tool("gfortran")
    def test_an_empty_loop_in_fortran(self):
        (self.folder / "empty.f90").write_text(
            "integer :: i, n, a(9) = 0, flag\nn = command_argument_count()\n"
            "!$omp parallel do simd\ndo i = 1, n\na(i) = i\nend do\n"
            "!$omp parallel do simd\ndo i = 1, 9\nflag = 1\nend do\nprint *, a(1), flag\nend\n"
        )
        summary = self.sweep(compiled(self.folder / "empty.f90", compiler="gfortran", races=True), runs=1, options=SCHEDULES)
        self.assertEqual([lines(race) for race in summary["races"]], [{9}])

    def test_a_shared_library(self):
        (self.folder / "lib.c").write_text(
            "volatile int n;\nint count(void) {\n#pragma omp parallel for\nfor (int i = 0; i < 999; i++) n++;\nreturn n; }"
        )
        (self.folder / "main.c").write_text(
            '#include <stdio.h>\nint count(void);\nint main(void) { printf("%d\\n", count()); }'
        )
        for step in (("-shared", "-fPIC", "lib.c", "-o", "libcount.so"), ("main.c", "./libcount.so")):
            self.assertEqual(self.riffle("cc", "--races", "gcc", "-fopenmp", *step).returncode, 0)
        (culprit,) = self.blame("./a.out", runs=4)["culprits"]
        self.assertEqual((culprit["file"], culprit["line"], culprit["cause"]), ("lib.c", 3, "race"))

    def test_other_compilers_are_refused(self):
        self.assert_refused(self.riffle("cc", "--races", "nvcc", "a.cu"), "gcc, clang and gfortran")
        self.assert_refused(self.riffle("cc", "--races", "no-such-compiler", "a.c"), "no-such-compiler")
