"""Sweeps generated programs: no planted difference may pass, and no program without one may be flagged."""
import collections
import os
import sys

from harness import TESTS, Case
from sweep.compare.output_generator import TEAMS, Program, source_of

PROGRAMS = 2000 if os.environ.get("RIFFLE_THOROUGH") else 100
AT_ONCE = 100

OPTIONS = ("--threads", ",".join(map(str, TEAMS)), "--config", "repeat,geometry,schedule")


class GeneratedOutputs(Case):
    def judge(self, seeds):
        programs = [Program(seed) for seed in seeds]
        (self.folder / "programs.c").write_text(source_of(programs))
        self.start("gcc", "-fopenmp", "-w", "-I", TESTS / "programs", "programs.c", "-lm", "-o", "programs", check=True)
        for index, (seed, program) in enumerate(zip(seeds, programs)):
            # Under this policy, another thread than the first is soon the first to arrive.
            summary = self.sweep("./programs", index, runs=len(TEAMS), options=(*OPTIONS, "--policy", "sattolo"))
            kind = "planted" if program.is_planted else "clean" if program.has_results else "only timings"
            wanted = {"planted": ("drifts", "diverges"), "clean": ("reproducible",), "only timings": ("untested",)}[kind]
            if program.may_leave_a_gap and summary["gaps"] and "printed by the clock" in summary["gaps"][0]:
                wanted += ("untested",)
            with self.subTest(seed=seed):
                self.assertIn(summary["verdict"], wanted, f"{summary['detail']}\n{program.code}")
            yield kind, summary["verdict"]

    def test_planted_differences_and_nothing_else_are_found(self):
        counts = collections.Counter()
        for first in range(0, PROGRAMS, AT_ONCE):
            counts.update(self.judge(range(first, first + AT_ONCE)))
        self.assertEqual({kind for kind, _ in counts}, {"planted", "clean", "only timings"})
        if PROGRAMS > AT_ONCE:
            print(*(f"{count} {kind}: {verdict}" for (kind, verdict), count in sorted(counts.items())),
                  sep="\n", file=sys.stderr)
