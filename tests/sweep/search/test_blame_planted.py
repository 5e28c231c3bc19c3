"""With no rebuild, blame names the one guilty region among 21, and its cause. RIFFLE_THOROUGH=1 tries 200 programs."""
import os

from harness import RIFFLE, Case, needs_clang, needs_tool
from planted_regions import CAUSES, plant

SEEDS = range(200 if os.environ.get("RIFFLE_THOROUGH") else 12)


class Planted(Case):
    def blamed(self, seed, *wrapper):
        _, compiler, level, source, _ = plant(seed)
        name = "planted.f90" if compiler == "gfortran" else "planted.c"
        (self.folder / name).write_text(source)
        built = self.start(*wrapper, compiler, level, "-g", "-fopenmp", name)
        self.assertEqual(built.returncode, 0, built.stderr)
        return self.blame("./a.out", runs=6, options=("--config", "geometry,schedule"))

    def check(self, compiler):
        for seed in (each for each in SEEDS if plant(each)[1] == compiler):
            with self.subTest(seed):
                fault, _, level, _, (first, last) = plant(seed)
                blame = self.blamed(seed)
                print(seed, compiler, level, fault, blame["verdict"], *[each["cause"] for each in blame["culprits"]])
                # Without --races, threads do not switch between plain accesses.
                if fault == "race" and blame["verdict"] == "reproducible":
                    continue
                (culprit,) = blame["culprits"]
                self.assertEqual((culprit["line"], culprit["races_checked"], len(blame["cleared"])), (first, False, 20))
                self.assertTrue(first <= culprit["statement"]["line"] <= last, culprit["statement"])
                if fault != "race":
                    self.assertEqual(culprit["cause"], CAUSES[fault], culprit)
                    continue
                (checked,) = self.blamed(seed, RIFFLE, "cc", "--races")["culprits"]
                self.assertEqual((checked["line"], checked["cause"], checked["races_checked"]), (first, "race", True))

    def test_gcc(self):
        self.check("gcc")

    @needs_clang
    def test_clang(self):
        self.check("clang")

    @needs_tool("gfortran")
    def test_gfortran(self):
        self.check("gfortran")
