"""The check of the layers, on small trees with one planted fault each."""
import sys

from harness import ROOT, Case

SOUND = {
    "common/base/text.h": "",
    "scheduler/token.h": '#include "common/base/text.h"\n',
    "interposer/abi/record.h": "",
    "interposer/preload/base/run.h": '#include "scheduler/token.h"\n#include <stdio.h>\n',
    "interposer/preload/clock/clock.h": '#include "interposer/preload/base/run.h"\n',
    "interposer/preload/base/detector.c": "#define OPTIONAL __attribute__((weak))\nOPTIONAL void __tsan_init(void);\n"
    'void f(void) { atomic_compare_exchange_weak(a, b, "__attribute__((weak))"); }\n',
    "sweep/store/json.h": "#include <jansson.h>\njson_t *load(void);\n",
    "sweep/judge/verdict.c": '#include "sweep/store/json.h"\n/* No json_t here. */\n',
    **{f"plots/figure_{number}.c": "" for number in range(25)},
}
WEAK = "has a weak symbol"
PLANTED = [
    ("interposer/preload/base/up.c", '#include "interposer/preload/clock/clock.h"', "may not use interposer/preload/clock/"),
    ("interposer/preload/base/up.c", '#include "../clock/clock.h"', "form a cycle"),
    ("plots/sideways.h", "#  include <sweep/store/json.h>", "plots/ may not use sweep/store/"),
    ("plots/figure_25.c", "", "plots/ has 26 .c files"),
    ("plots/page.h", "void draw(const json_t *summary);", "plots/page.h uses json_t"),
    ("sweep/search/blame/noise.c", "static json_t *seen;", "noise.c uses json_t"),
    ("sweep/extras/new.c", "", "sweep/extras/ has no row"),
    ("scheduler/hook.h", '__attribute__((visibility("hidden"), weak))\nvoid riffle_hook(void);', WEAK),
    ("scheduler/hook.h", "#define MAYBE __attribute__((weak))\nMAYBE void __tsan_init(void);\nMAYBE void hook(void);", WEAK),
    ("scheduler/hook.h", "#pragma weak riffle_hook", WEAK),
]


class Layers(Case):
    def check(self, tree, files):
        for name, text in files.items():
            (self.folder / tree / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / tree / name).write_text(text)
        return self.start(sys.executable, ROOT / "scripts/check_layers.py", tree)

    def test_a_sound_tree_passes_and_an_empty_one_does_not(self):
        done = self.check("sound", SOUND)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        self.assertEqual(self.check("empty", {}).returncode, 1)

    def test_each_planted_fault_is_named(self):
        for number, (name, text, complaint) in enumerate(PLANTED):
            done = self.check(f"tree-{number}", {**SOUND, name: text + "\n"})
            self.assertEqual(done.returncode, 1, text)
            self.assertIn(complaint, done.stdout)
