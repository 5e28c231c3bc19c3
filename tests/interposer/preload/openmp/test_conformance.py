"""Every construct gives the real runtime's answer under riffle's, from both compilers.

Each case runs under 200 seeds, or 20 for offloading, dealt over the teams and optimisation levels.
RIFFLE_THOROUGH=1 gives each team all 200."""
import concurrent.futures
import os

from harness import Case, compiled, needs_clang, schedule_token
from openmp_cases import CASES

TEAMS = (1, 2, 3, 8, 64, 256)


def schedules(source):
    if os.environ.get("RIFFLE_THOROUGH"):
        return [(seed, team) for seed in range(200) for team in TEAMS]
    if source == "offloading":
        return [(seed, TEAMS[seed // 2 % 5]) for seed in range(20)]
    return [(seed, TEAMS[seed // 2 % 6] if seed < 24 else TEAMS[1 + seed // 2 % 3]) for seed in range(200)]


class Conformance(Case):
    def check(self, compiler):
        for source, cases in CASES.items():
            programs = [compiled(f"programs/{source}.c", level, compiler=compiler) for level in ("-O0", "-O2")]
            for case in cases:
                with self.subTest(case):
                    self.check_case(programs, compiled(f"programs/{source}.c", "-O2"), case, schedules(source))

    def check_case(self, programs, on_libgomp, case, tokens):
        env = {"OMP_CANCELLATION": str(case == "cancellation")}
        real = self.start(on_libgomp, case, env=env)
        self.assertEqual(real.returncode, 0, real.stderr)

        def replay(schedule):
            token = schedule_token(*schedule)
            done = self.riffle("replay", token, "--", programs[schedule[0] % 2], case, env=env)
            self.assertEqual((done.returncode, done.stdout), (0, real.stdout), f"{token}: {done.stderr}")

        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(replay, tokens))

    def test_gcc(self):
        self.check("gcc")

    @needs_clang
    def test_clang(self):
        self.check("clang")
