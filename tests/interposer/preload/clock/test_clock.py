"""The held clock: deadlines, threads, and who gets the real one."""
import re
import shutil
import sys

from harness import BUILD, Case, compiled, schedule_token

FORTIFIED = ("-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2")
WAITS = ("locks_and_joins", "sleeps", "queues", "kernel_timers", "bare_calls", "ticks", "threads_agree")

HEADERS = ("aio.h mqueue.h netdb.h poll.h pthread.h sched.h semaphore.h signal.h threads.h time.h unistd.h "
           "utime.h sys/epoll.h sys/resource.h sys/select.h sys/sem.h sys/socket.h sys/stat.h sys/time.h sys/timeb.h "
           "sys/timerfd.h sys/times.h sys/wait.h").split()
TAKES_A_TIME = r"struct (timespec|timeval|itimerspec|timeb|tms|rusage)\b|int __timeout|__useconds|__seconds"

# These take or give a time, and yet neither read the clock nor wait for it.
BYSTANDERS = {
    *"adjtime clock_settime settimeofday".split(),  # set the machine's clock
    *"clock_getres timespec_getres sched_rr_get_interval timer_gettime timerfd_gettime".split(),  # give a length
    *"futimens futimes futimesat lutimes utimensat utimes".split(),  # set a file's times
    "alarm", "ualarm",  # their signal comes after that much real time
    "recvmmsg",  # looks at its timeout only when a message has come
}


class Clock(Case):
    def replay(self, *command):
        done = self.riffle("replay", schedule_token(1), "--", *command)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_a_launcher_gets_the_real_one_under_each_of_its_names(self):
        names = ("solver", "mpirun", "mpirun.mpich", "mpiexec.openmpi")
        years = [self.replay(shutil.copy(shutil.which("date"), self.folder / name), "-u", "+%Y") for name in names]
        self.assertEqual(years, ["2033\n", *[self.start("date", "-u", "+%Y").stdout] * 3])

    def test_the_machine_seems_idle(self):
        self.assertEqual(self.replay(sys.executable, "-c", "import os; print(*os.getloadavg())"), "0.0 0.0 0.0\n")

    def test_every_wait_ends_on_time(self):
        program = compiled("programs/deadlines.c", *FORTIFIED)
        self.assertIn("__poll_chk", self.start("nm", "-D", program).stdout)
        for case in WAITS:
            with self.subTest(case):
                self.replay("timeout", "20", program, case)

    def test_each_function_of_glibc_that_takes_a_time_has_a_stand_in(self):
        source = "".join(f"#include <{header}>\n" for header in HEADERS)
        expanded = self.start("gcc", "-E", "-P", "-O2", *FORTIFIED, "-", input=source, check=True).stdout
        declared = re.findall(r"extern [\w\s*]*?(\w+) \(([^;{]*);", expanded)
        timed = {name for name, rest in declared if re.search(TAKES_A_TIME, rest) and "__asm__" not in rest}
        self.assertLessEqual({"mq_timedsend", "__ppoll_chk", "timerfd_settime", "usleep", "epoll_pwait"}, timed)
        for library in ("amplify", "watch"):
            path = BUILD / f"lib/riffle/libriffle-{library}.so.1"
            exported = self.start("nm", "-D", "--defined-only", path).stdout.split()
            self.assertEqual(timed - BYSTANDERS - set(exported), set())

    def test_one_thread_reads_the_same_times_as_ever(self):
        (self.folder / "read.c").write_text(r"""
            #include <stdio.h>
            #include <time.h>
            #include <unistd.h>
            static void show(clockid_t id) {
                struct timespec t; clock_gettime(id, &t); printf("%ld.%09ld ", t.tv_sec, t.tv_nsec);
            }
            int main(void) {
                show(CLOCK_MONOTONIC), show(CLOCK_MONOTONIC), usleep(2500), show(CLOCK_MONOTONIC), show(CLOCK_REALTIME);
                show(CLOCK_PROCESS_CPUTIME_ID), printf("%ld", time(0));
            }""")
        self.start("gcc", "read.c", "-o", "read", check=True)
        self.assertEqual(self.replay("./read"),
                         "1000000.000000000 1000000.001000000 1000000.004500000 2000000000.002500000 1.000000000 2000000000")

    def test_only_a_runtimes_own_name_gets_the_real_clock(self):
        (self.folder / "date.c").write_text("#include <time.h>\nlong date(void) { return time(0); }")
        (self.folder / "main.c").write_text(r"""
            #include <dlfcn.h>
            #include <stdio.h>
            int main(int count, char **paths) {
                for (int i = 1; i < count; i++)
                    puts(((long (*)(void))dlsym(dlopen(paths[i], RTLD_NOW), "date"))() == 2000000000 ? "held" : "real");
            }""")
        self.start("gcc", "-shared", "-fPIC", "date.c", "-o", "date.so", check=True)
        self.start("gcc", "main.c", "-ldl", "-o", "main", check=True)
        users = ["libnvf.so", "libeventgen.so", "libuchardet.so.0", "libompl.so.17", "libmpir.so", "libmpi_solver.so",
                 "libomp-bench.so", "mca_solver.so", "libpmill.so"]
        runtimes = ["libevent_core-2.1.so.7", "libmpi-1a2b3c4d.so.40.30", "libnvidia-ml.so.1", "libucs.so.0",
                    "openmpi/mca_btl_self.so"]
        (self.folder / "openmpi").mkdir()
        for name in users + runtimes:
            (self.folder / name).write_bytes((self.folder / "date.so").read_bytes())
        clocks = self.replay("./main", *(f"./{name}" for name in users + runtimes)).split()
        self.assertEqual(dict(zip(users + runtimes, clocks)),
                         {**dict.fromkeys(users, "held"), **dict.fromkeys(runtimes, "real")})
