"""A program keeps its signals, timers, stacks and sanitizers under riffle."""
import json
import resource
import unittest

from harness import RIFFLE, Case, compiled, needs_clang, schedule_token


def hosts(*flags, compiler="gcc"):
    # Binding a function lazily takes several KiB of stack, with or without riffle.
    return compiled("programs/hosts.c", "-D_GNU_SOURCE", "-Wl,-z,now", *flags, compiler=compiler)


class Guest(Case):
    def assert_unharmed(self, *command, **options):
        plain = self.start(*command, **options)
        self.assertEqual(plain.returncode, 0, plain.stderr)
        # A replay, unlike a sweep, does not start again with overlapping threads where it hangs.
        replayed = self.start("timeout", "-sKILL", 60, RIFFLE, "replay", schedule_token(1), "--", *command, **options)
        self.assertEqual((replayed.returncode, replayed.stdout), (0, plain.stdout), replayed.stderr)
        self.assert_verdict(self.sweep(*command, runs=2, options=("--threads", "3,20", "--timeout", "60"), **options),
                            "reproducible")


class Signals(Guest):
    def test_handlers_masks_and_timers(self):
        for case in ("handles_every_signal", "counts_its_own_time", "blocks_every_signal", "sets_its_user"):
            with self.subTest(case):
                self.assert_unharmed(hosts(), case)

    def test_a_handler_that_blocks_every_signal_can_write(self):
        self.sweep(hosts(), "writes_with_every_signal_blocked", runs=2)
        self.assertEqual({run["outcome"] for run in self.stored_runs("*")}, {"ok"})

    def test_no_sleep_is_cut_short(self):
        self.assert_unharmed(hosts(), "sleeps_undisturbed")


class Stacks(Guest):
    @unittest.skipUnless(resource.getrlimit(resource.RLIMIT_STACK)[1] == resource.RLIM_INFINITY, "needs no hard stack limit")
    def test_a_limit_that_the_program_raises(self):
        self.assert_unharmed("env", hosts(), "raises_its_stack_limit")
        self.assert_unharmed("bash", "-c", "ulimit -s unlimited; $0 raises_its_stack_limit", hosts())

    def test_small_stacks_of_a_team(self):
        self.assert_unharmed(hosts(), "fills_small_stacks", env={"OMP_STACKSIZE": "18K"})

    def check_small_leader(self, compiler):
        command = (hosts(compiler=compiler), "leads_from_a_small_stack")
        self.assertEqual(self.riffle("replay", schedule_token(1), "--", *command).stdout, self.start(*command).stdout)
        self.assertEqual(self.sweep(*command, runs=2)["configurations"][0]["verdict"], "reproducible")

    def test_the_smallest_stack_of_a_thread_that_leads_a_team(self):
        self.check_small_leader("gcc")

    @needs_clang
    def test_the_same_from_clang(self):
        self.check_small_leader("clang")


class LargeTeams(Guest):
    def sweep_teams(self, teams, case, script="exec $0 $1", **env):
        return self.sweep("bash", "-c", script, hosts(), case, runs=2, options=("--config", "geometry", "--threads", teams),
                          env={"OMP_NUM_THREADS": "2", **env})

    def assert_excused(self, summary, words):
        self.assertEqual((summary["verdict"], summary["configurations"][0]["failures"]), ("untested", 0))
        self.assertIn(words, json.dumps(summary))

    def test_one_that_cannot_start(self):
        self.assert_excused(self.sweep_teams("3,256", "sums", "ulimit -v 1500000; $0 $1"), "could not form a team of 256")

    def test_one_that_leaves_no_address_space(self):
        summary = self.sweep_teams("3,64", "takes_memory_in_each_thread", "ulimit -v 1500000; $0 $1")
        self.assert_excused(summary, "riffle's team of 64 left it little")

    def test_one_that_is_killed_for_memory(self):
        (self.folder / "memory.max").write_text(str(150 << 20))
        limited = {"RIFFLE_CGROUP_ROOT": str(self.folder)}
        self.assert_excused(self.sweep_teams("3,20", "is_killed_while_large", **limited), "team of 20 took more memory")
        self.assert_verdict(self.sweep_teams("3,20", "is_killed_while_small", **limited), "fails")


class Sanitizers(Guest):
    def check(self, compiler, *variants):
        for flags in variants:
            with self.subTest(flags):
                # ThreadSanitizer does not see how the real runtime synchronises.
                self.assert_unharmed(hosts(*f"-fsanitize={flags}".split(), compiler=compiler), "writes_and_sums",
                                     env={"TSAN_OPTIONS": "report_bugs=0:atexit_sleep_ms=0"})

    def test_gccs(self):
        self.check("gcc", "address,undefined", "address -static-libasan", "leak", "thread", "thread -static-libtsan")

    @needs_clang
    def test_clangs(self):
        self.check("clang", "address", "leak", "thread")

    def check_replays(self, *flags, compiler):
        """The real runtime would need to be built with the sanitizer, and riffle's does not."""
        program = compiled("programs/tasking.c", *flags, compiler=compiler)
        for case in ("recursive_tasks", "dependences", "task_reductions", "routines"):
            done = self.riffle("replay", schedule_token(1), "--", program, case, env={"TSAN_OPTIONS": "atexit_sleep_ms=0"})
            self.assertEqual((done.returncode, done.stderr), (0, ""))

    @needs_clang
    def test_clangs_that_watch_every_access_find_nothing_in_riffles_runtime(self):
        for sanitizer in ("memory", "thread"):
            self.check_replays(f"-fsanitize={sanitizer}", compiler="clang")

    def test_nor_does_gccs(self):
        self.check_replays("-fsanitize=thread", compiler="gcc")

    def test_a_leak_is_still_found(self):
        self.assertIn("SUMMARY: LeakSanitizer", self.sweep(hosts("-fsanitize=leak"), "leaks")["detail"])

    def test_options_that_a_script_replaces(self):
        self.assert_unharmed("env", "ASAN_OPTIONS=detect_leaks=1", hosts("-fsanitize=address,undefined"), "sums")

    def test_the_loaders_last_error_is_kept(self):
        self.assert_unharmed(hosts("-fsanitize=address,undefined"), "reads_why_dlopen_failed")
