"""Each kind of site is traced to the user's own code, and no name is given to code that it does not cover."""
import sys

from harness import Case, needs_tool

SCHEDULES = ("--config", "schedule")
SUM = """float sum;
void add(void) {
#pragma omp parallel for
    for (int i = 1; i < 999; i++)
#pragma omp atomic
        sum += 1.0f / i;
}
"""
# Optimised, `add` jumps to the runtime, so the stack shows `solve` in its place.
SOLVE = "void add(void); extern float sum; float solve(void) { add(); return sum; }\n"
MAIN = """#include <stdio.h>
float solve(void);
int main(void) { printf("%.9g\\n", solve()); printf("%.9g\\n", solve()); }
"""
PACKAGE = """import threading
def gather(count):
    lock, ready, order = threading.Lock(), threading.Barrier(count), []
    def work(item):
        ready.wait()
        with lock:
            order.append(item)
    pool = [threading.Thread(target=work, args=(i,)) for i in range(count)]
    for each in pool: each.start()
    for each in pool: each.join()
    return order
"""
SCRIPT = """import os, sys
sys.path.append(os.path.abspath("site-packages"))
import pool
print(sorted(pool.gather(3)))
print(pool.gather(3))
"""


class Stacks(Case):
    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)

    def build(self, *words):
        done = self.start("gcc", "-O2", "-fopenmp", "-s", *words)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_stripped_code_gets_its_nearest_named_caller_and_not_that_name(self):
        self.write({"sum.c": SUM, "solve.c": SOLVE, "main.c": MAIN})
        self.build("-shared", "-fPIC", "sum.c", "solve.c", "-o", "libsum.so")
        self.build("main.c", "./libsum.so")
        blame = self.blame("./a.out", runs=2, options=SCHEDULES)
        (found,) = blame["culprits"]
        self.assertRegex(found["address"], r"^libsum\.so\+0x[0-9a-f]+$")
        self.assertEqual((found["function"], found["called_from"]["function"]), (found["address"], "solve"))
        self.assertEqual([each["function"].split("+")[0] for each in found["stack"]], ["solve", "a.out"])
        self.assertIn("libsum.so has no debug information", " ".join(blame["notes"]))

    @needs_tool("g++")
    def test_the_runtime_that_stripped_code_calls_is_not_its_caller(self):
        self.write({"two.cpp": "#include <cstdio>\n#include <thread>\nint main() {\n"
                    'std::thread other([] { std::puts("a"); }); std::fflush(stdout); std::puts("b"); other.join(); }'})
        self.assertEqual(self.start("g++", "-O2", "-s", "two.cpp").returncode, 0)
        (found,) = self.blame("./a.out", runs=6, options=SCHEDULES)["culprits"]
        self.assertRegex(found["function"], r"^a\.out\+0x")
        self.assertNotIn("called_from", found)

    def test_a_long_name_of_a_variable_is_not_cut_like_a_functions(self):
        self.write({"heap.c": "#include <stdlib.h>\n" + SUM.replace("float sum", "float *sum").replace("sum +", "*sum +") +
                    "float solve(void) { sum = calloc(1, 4); add(); return *sum; }\n", "main.c": MAIN})
        self.build("-shared", "-fPIC", "heap.c", "-o", "libsums_of_reciprocals.so")
        self.build("main.c", "./libsums_of_reciprocals.so")
        shown = self.riffle("blame", "--runs", 3, *SCHEDULES, "--", "./a.out").stdout
        self.assertIn("of the block from libsums_of_reciprocals.so+0x", shown)

    def test_threads_that_run_only_a_packages_python_lead_to_the_users_line(self):
        self.write({"site-packages/pool.py": PACKAGE, "größe.py": SCRIPT})
        blame = self.blame(sys.executable, "-SB", "größe.py", runs=3, options=SCHEDULES)
        self.assertEqual({(each["file"], each["line"]) for each in blame["culprits"]}, {("größe.py", 5)})
        self.assertEqual([(each["kind"], each["line"]) for each in blame["cleared"]], [("threads", 4)])
        # A lock in Python's own start of a thread may be named too, and lies under no line of the package.
        (threads,) = [each for each in blame["culprits"] if each["kind"] == "threads"]
        self.assertEqual(threads["statement"]["file"], "site-packages/pool.py")
        for found in blame["culprits"]:
            self.assertEqual((found["stack"][-1]["file"], found["stack"][-1]["line"]), ("größe.py", 5))

    def test_a_draw_of_random_bytes_is_traced_to_its_line_of_python(self):
        self.write({"draws.py": "import os\nos.urandom(4)\nprint(os.urandom(4).hex())\n"})
        blame = self.blame(sys.executable, "-S", "draws.py", runs=1, options=("--config", "environment"))
        self.assertEqual([(each["file"], each["line"], each["cause"]) for each in blame["culprits"]],
                         [("draws.py", 3, "seed")])
