"""What OpenMP leaves open about winners, teams, target regions and exclusive tasks is varied, and no more than that."""
import itertools
import os

from harness import Case, compiled, line_of, needs_clang, needs_tool, schedule_token

ORDERS_OF_THREE = {"".join(order) for order in itertools.permutations("012")}


class WithGcc(Case):
    compiler, winners = "gcc", ("late_single", "late_section", "late_chunk", "late_lock")

    def replay(self, token, case, **env):
        done = self.riffle("replay", token, "--", compiled("programs/late_work.c", compiler=self.compiler), case, env=env)
        self.assertEqual(done.returncode, 0, f"{token}: {done.stderr}")
        return done.stdout

    def printed(self, case, seeds, version=2, **env):
        return {self.replay(schedule_token(seed, version=version), case, **env) for seed in range(seeds)}

    def test_a_winners_work_can_land_after_all_the_others(self):
        for case in self.winners:
            with self.subTest(case):
                self.assertLessEqual({"0\n", "3\n"}, self.printed(case, 20))

    def test_an_r1_token_holds_no_winner_back(self):
        self.assertEqual(self.printed("late_single", 20, version=1), {"0\n"})

    def test_exclusive_tasks_run_in_any_order_but_never_at_once(self):
        self.assertEqual(self.printed("exclusive_tasks", 80), ORDERS_OF_THREE)
        self.assertEqual(self.printed("exclusive_tasks", 10, version=1), {"012"})

    def test_all_memory_orders_a_task_among_all_that_have_dependences(self):
        self.assertEqual(self.printed("all_memory", 20), {"2\n"})

    def test_schedule_varies_the_order_of_teams(self):
        for case in ("order_of_teams", "order_of_target_teams"):
            self.assertEqual(self.printed(case, 30), ORDERS_OF_THREE)

    def test_geometry_varies_the_number_of_teams_unless_the_program_sets_it(self):
        for team in (1, 3, 200):
            token = schedule_token(0, team, "i", "geometry")
            self.assertEqual(self.replay(token, "number_of_teams"), f"{team}\n")
            self.assertEqual(self.replay(token, "number_of_teams", OMP_NUM_TEAMS="5"), "5\n")

    def test_a_task_outside_every_region_may_be_deferred(self):
        program = compiled("programs/late_work.c", compiler=self.compiler)
        (culprit,) = self.blame(program, "unawaited_task", runs=4, options=("--config", "schedule"))["culprits"]
        # gcc gives a task the line of its first statement.
        self.assertEqual(culprit["line"], line_of("programs/late_work.c", "unawaited") + (self.compiler == "gcc"))
        self.assertEqual(self.printed("unawaited_task", 4, version=1), {"1 2 "})

    def test_tasks_of_a_cancelled_group_are_discarded(self):
        self.assertEqual(self.printed("cancelled_tasks", 3, OMP_CANCELLATION="true"), {"ended\n"})

    def test_places_are_those_of_the_real_runtime(self):
        place = f"{{{min(os.sched_getaffinity(0))}}}"
        for places, policies in ((f"{place}:8:0", "spread,close"), (f"{place},{place}:5:0", "spread,spread"),
                                 (f"{place}:3:0", "close,master")):
            with self.subTest(policies):
                env = {"OMP_PLACES": places, "OMP_PROC_BIND": policies}
                real = self.start(compiled("programs/late_work.c"), "places", env=env)
                done = self.riffle("replay", schedule_token(1), "--", "env", *map("=".join, env.items()),
                                   compiled("programs/late_work.c", compiler=self.compiler), "places")
                self.assertEqual(done.stdout, real.stdout)


@needs_clang
class WithClang(WithGcc):
    # clang deals out sections itself, as a static loop.
    compiler, winners = "clang", ("late_single", "late_chunk", "late_lock")

    def test_threadprivate_variables_that_the_runtime_keeps(self):
        (self.folder / "kept.cpp").write_text(
            """#include <cstdio>\n#include <omp.h>
            struct Made { int value; Made() : value(5) {} } made; int plain = 3;
            #pragma omp threadprivate(made, plain)
            int main() { int sum = 0; made.value = plain = 100;
            #pragma omp parallel num_threads(3)
            made.value += omp_get_thread_num();
            #pragma omp parallel num_threads(3) reduction(+ : sum)
            sum += made.value + plain;
            std::printf("%d\\n", sum); }""")
        program = compiled(self.folder / "kept.cpp", "-fnoopenmp-use-tls", compiler="clang++")
        self.assertEqual(self.riffle("replay", schedule_token(1), "--", program).stdout, "219\n")


class OnlyGcc(Case):
    def printed(self, case):
        return {self.riffle("replay", schedule_token(seed), "--", compiled("programs/late_work.c"), case).stdout
                for seed in range(30)}

    def test_a_target_region_with_nowait_runs_early_or_late_even_outside_a_team(self):
        self.assertEqual(self.printed("unawaited_target"), {"target host ", "host target "})

    def test_regions_from_before_version_4_9(self):
        self.assertEqual(self.printed("old_region"), ORDERS_OF_THREE)

    def test_an_unsigned_step_that_looks_negative(self):
        self.assertEqual(self.printed("huge_step"), {"20\n"})

    @needs_tool("gfortran")
    def test_fortrans_routines_with_integers_of_either_size(self):
        (self.folder / "routines.f90").write_text(
            """use omp_lib
            integer (omp_allocator_handle_kind) :: pool
            character (len=12) :: text
            integer :: one = 1
            call omp_set_num_teams(3 * one); call omp_set_teams_thread_limit(2 * one); call omp_set_default_device(one)
            pool = omp_init_allocator(omp_default_mem_space, one, [omp_alloctrait(omp_atk_alignment, 64)])
            call omp_set_default_allocator(pool); call omp_set_affinity_format("level %L")
            print *, omp_get_max_teams(), omp_get_teams_thread_limit(), omp_get_default_device()
            print *, omp_get_default_allocator() == pool, omp_get_team_size(huge(one)), omp_get_team_size(-huge(one) - 1)
            one = omp_capture_affinity(text, "")
            print *, one, text, "|"
            end""")
        for flags in ((), ("-fdefault-integer-8",)):
            program = compiled(self.folder / "routines.f90", *flags, compiler="gfortran")
            self.assertEqual(self.riffle("replay", schedule_token(1), "--", program).stdout, self.start(program).stdout)
