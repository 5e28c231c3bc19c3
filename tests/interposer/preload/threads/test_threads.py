"""One baton for the whole process: every way to block, deadlocks, and the threads that run free."""
import os
import shutil
import sys
from unittest import mock

from harness import Case, compiled, line_of, schedule_token

BLOCKERS = "interposer/preload/threads/blockers.c"
DEADLOCKS = "interposer/preload/threads/deadlocks.cpp"
SCHEDULES = ("--config", "schedule", "--self-checking")


def blockers(*flags):
    return compiled(BLOCKERS, "-D_GNU_SOURCE", *flags)


def library(*flags):
    return compiled("interposer/preload/threads/library.c", "-shared", "-fPIC", *flags)


class WaysToBlock(Case):
    def replay(self, seed, *command):
        done = self.riffle("replay", schedule_token(seed), "--", *command)
        self.assertEqual((done.returncode, done.stderr), (0, ""), seed)
        return done.stdout

    def check(self, *cases, flags=()):
        for case in cases:
            with self.subTest(case):
                orders = [self.replay(seed, blockers(*flags), case) for seed in range(6)]
                self.assertGreater(len(set(orders)), 1)
                self.assertEqual([self.replay(seed, blockers(*flags), case) for seed in range(6)], orders)

    def test_locks_and_conditions(self):
        self.check("locks", "conditions", "once", "c11", "futexes", "teams")

    def test_spins_sleeps_and_timeouts(self):
        self.check("spins", "naps", "spins_for_a_sleeper", "sleeps", "timeouts", "watches_the_clock")

    def test_the_first_thread_does_not_always_take_all_the_work(self):
        self.check("allocates_in_jobs", "writes_in_jobs", "staggered_start")

    def test_pipes_sockets_and_other_processes(self):
        self.check("pipes", "polls", "children", "shared_objects")
        self.check("pipes", "polls", flags=("-D_FORTIFY_SOURCE=2",))

    def test_several_threads_run_commands(self):
        self.assert_verdict(self.sweep(blockers(), "commands", runs=3, options=("--config", "1,3")), "reproducible")

    def test_work_that_a_counter_shares_out_is_shared_in_many_ways_and_replays(self):
        program = compiled("interposer/preload/threads/orders.c")
        for case in ("sums_by_ticket", "sums_by_ticket_after_a_barrier", "sums_by_ticket_when_woken"):
            self.assert_verdict(self.sweep(program, case, runs=12, options=SCHEDULES), "drifts")
            first, again = ([self.replay(seed, program, case) for seed in range(8)] for _ in range(2))
            self.assertEqual(first, again, case)

    def test_only_a_long_pause_orders_the_starts_of_two_threads(self):
        program = compiled("interposer/preload/threads/orders.c")
        for pause, verdict in (("short", "diverges"), ("long", "reproducible")):
            summary = self.sweep(program, f"starts_after_a_{pause}_pause", runs=64, options=SCHEDULES)
            self.assert_verdict(summary, verdict)

    def test_pythons_threads_lose_the_interpreter_in_short_tasks(self):
        (self.folder / "short.py").write_text(
            "import threading\n"
            "lock, order = threading.Lock(), []\n"
            "def work(name):\n"
            "    for _ in range(100):\n"
            "        with lock:\n"
            "            order.append(name)\n"
            "threads = [threading.Thread(target=work, args=(name,)) for name in 'abc']\n"
            "[each.start() for each in threads], [each.join() for each in threads]\n"
            "print(sum(one != other for one, other in zip(order, order[1:])))\n")
        changes, again = ([int(self.replay(seed, sys.executable, "short.py")) for seed in range(6)] for _ in range(2))
        self.assertGreater(max(changes), 2)
        self.assertEqual(changes, again)

    def test_the_waits_of_cpp(self):
        program = compiled("interposer/preload/threads/standard.cpp", "-std=c++20", compiler="g++")
        orders = [self.replay(seed, program) for seed in range(6)]
        self.assertGreater(len(set(orders)), 1)
        self.assertEqual([self.replay(seed, program) for seed in range(6)], orders)

    def test_a_trial_does_not_depend_on_those_before_it(self):
        program = compiled("interposer/preload/threads/trials.c")
        together = self.replay(0, "env", "RIFFLE_SCHEDULE=" + ",".join(map(schedule_token, range(12))), program)
        self.assertEqual(together, "".join(self.replay(seed, program) for seed in range(12)))
        self.assertGreater(len(set(together.split())), 1)

    def test_waits_that_no_stand_in_sees(self):
        self.check("stdio_locks", "streams", "bare_futexes")
        with mock.patch.dict(os.environ, LIBRARY=str(library())):
            self.check("loads_libraries")

    def test_signals_cancellation_and_ends(self):
        self.check("signals", "cancellation", "first_thread_ends_first", "replaces_itself")

    def test_what_cannot_replay_ends_and_is_named(self):
        for case in ("counts_in_memory", "bare_poll", "works_until_told"):
            summary = self.sweep(blockers(), case, runs=2, options=(*SCHEDULES, "--timeout", 1 + (case == "bare_poll") * 9))
            self.assert_verdict(summary, "reproducible")
            self.assertIn("exact replay", " ".join(summary["not_tested"]), case)

    def test_busy_threads_do_not_starve_one_whose_sleep_has_ended(self):
        for strategy in ("sites", "pos"):
            summary = self.sweep(blockers(), "works_until_told", runs=12,
                                 options=(*SCHEDULES, "--timeout", 1, "--strategy", strategy))
            self.assert_verdict(summary, "reproducible")

    def test_under_sanitizers(self):
        for flags in (("-fsanitize=address",), ("-fsanitize=address", "-static-libasan"), ("-fsanitize=thread",)):
            for case in ("conditions", "once", "polls"):
                with self.subTest(case, flags):
                    self.assertEqual(self.replay(1, blockers(*flags), case), self.replay(1, blockers(*flags), case))


class FreeThreads(Case):
    def calls_back(self, name, *flags):
        shutil.copy(library(*flags), self.folder / name)
        return self.sweep(blockers(), "calls_back", runs=4, options=SCHEDULES, env={"LIBRARY": str(self.folder / name)})

    def test_a_runtimes_own_thread_wakes_the_programs_and_is_no_gap(self):
        summary = self.calls_back("libpmix.so")
        self.assertEqual((summary["verdict"], summary["gaps"]), ("reproducible", []))

    def test_gos_threads_are_left_to_run_and_named(self):
        summary = self.calls_back("libtool.so", "-DAS_GO")
        self.assertEqual((summary["verdict"], summary["complete"]), ("untested", False))
        self.assertRegex(" ".join(summary["gaps"]), "threads that libtool.so starts; .* Go's runtime")


class Deadlocks(Case):
    def report(self, *command):
        summary = self.sweep(*command, runs=1, options=("--config", "schedule", "--timeout", 200))
        self.assert_verdict(summary, "fails")
        return summary["detail"]

    def at(self, mark):
        return f", at [^;]*deadlocks.cpp:{line_of(DEADLOCKS, mark)}"

    def test_each_thread_has_its_lock_and_line(self):
        for level in ("-O0", "-O2"):
            self.assertRegex(self.report(compiled(DEADLOCKS, level, compiler="g++"), "opposite_orders"),
                             f"deadlock: thread 0 waits to join thread 1{self.at('join')}; "
                             rf"thread 1 waits for a mutex \(accounts\+40\) that thread 2 holds{self.at('second lock')}; "
                             rf"thread 2 waits for a mutex \(accounts\) that thread 1 holds{self.at('second lock')}$")

    def test_a_thread_that_goes_on_does_not_hide_it(self):
        report = self.report(compiled(DEADLOCKS, "-O2", compiler="g++"), "beside_a_heartbeat")
        self.assertIn("thread 1 waits in a sleep", report)

    def test_a_lost_wake(self):
        self.assertRegex(self.report(compiled(DEADLOCKS, "-O2", compiler="g++"), "lost_wake"),
                         rf"thread 0 waits on a condition variable \(lost_wake\(\)::change\){self.at('wait')}$")

    def test_pythons_lines(self):
        (self.folder / "stuck.py").write_text(
            "import os, threading\n"
            "waiter = threading.Thread(target=lambda: threading.Event().wait())\n"
            "if 'repeat' not in os.environ['RIFFLE_SCHEDULE']:\n"
            "    waiter.start()\n"
            "    waiter.join()\n")
        self.assertRegex(self.report(sys.executable, "stuck.py"), "0 waits .*stuck.py:5; thread 1 waits .*stuck.py:2$")
