"""Makes programs whose outputs mix results with timers, dates and ids, and that have one planted difference, or none."""
import itertools
import random

LABELS = ["energy", "time", "elapsed", "sum", "residual", "passed", "norm", "wall", "count", "total", "rate", "step2", "t"]
CLOCKS = ["by_openmp"] * 3 + ["by_calendar", "by_processor"]

# The teams of the sweep, which lie on both sides of the baseline's 8.
TEAMS = (1, 3, 40)
TRIGGERS = ["team == 1", "team == 3", "team == 40", "team > 8", "team != 8", "first_to_arrive() != 0"]

SEEDS = [
    "time(0)",
    "(time(0), work(0), time(0))",
    "(uint64_t)(1e6 * by_calendar())",
    "(by_calendar(), (uint64_t)(1e6 * by_calendar()))",
    "(by_calendar(), by_calendar(), (uint64_t)(1e3 * by_calendar() + 0.5))",
    "clock()",
    "(by_calendar(), by_calendar(), (uint64_t)by_calendar())",
    "(by_openmp(), (uint64_t)(1e9 * by_openmp()))",
]

DURATIONS = ['text("%.6f", T)', 'text("%.3f s", T)', 'text("%.2f", T)', 'text("%g", T)',
             'text("%.17g", T)', 'text("%.4e", T)',
             'text("%d", (int)(1e3 * T + 0.5))', 'text("%ldus", (long)(1e6 * T + 0.5))', 'text("%.0f ms", 1e3 * T)',
             'text("%.2f", 100 / T)', 'text("%.1f%%", 100 * (now() - lap) / (now() - began))',
             "for_people(T)", "for_people(T)", "compactly(T)", "on_a_dial(T)", "in_fortran_field(T)", "as_rate(T)"]
DATES = ['date("%a %b %e %T %Y", "", 1)', 'date("%FT%T", ".%03dZ", 1000)', 'date("[%F %T", ",%03d]", 1000)',
         'date("%Y%m%d_%H%M%S", "", 1)', 'date("%d/%m/%Y %H %M %S", " %d", 1000)', 'text("%.6f", by_calendar())',
         'date("%T", ".%06d", 1)']
IDS = ['text("%d", getpid())', 'text("[%d]", getpid())', 'text("job_%d.log", getpid())', 'text("out.%d", getpid())',
       'text("run-%d-t%d", getpid(), team)', 'text("%d", getppid())', 'text("%d", team)', 'text("omp%02d", team)',
       'text("%d thread%s", team, team == 1 ? "" : "s")', 'text("%ld kB", peak_memory())']

# Each takes the number of its draw, and whether it is spoilt.
REALS = ['spoil(text("%.17g", draw_real({0})), {1})', 'spoil(text("%.8f", -draw_real({0})), {1})',
         'spoil(text("%.12E", 1e-7 * draw_real({0})), {1})', 'spoil(text("%.3f", draw_real({0})), {1})',
         'spoil(text("%.28Lf", draw_real({0}) / 3.0L), {1})']
OTHERS = ['text("%d", (int)(draw({0}) % 900000 + 100) + {1})', 'spoil(text("%lu%lu", draw({0}), draw({0} + 1)), {1})',
          'spoil(text("%016lx", draw({0})), {1})', 'text("%ld %s", draw({0}) % 999 + 100, {1} ? "differs" : "agrees")']
SMALL = 'text("%d", (int)(draw({0}) % 3 + 9) + {1})'

FILE_NAMES = ['"results.txt"', 'text("out_%d_PART.txt", getpid())', 'text("PART.%d", getpid())',
              'text("t%d_PART.csv", team)',
              'text("%s-PART.log", date("%Y%m%d-%H%M%S", "-%03d", 1000))', 'text("r%d_n%d_PART", getpid(), team)']

# A plant's place in the code, which becomes `planted` in one place and 0 in all others.
SITE = "@"


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.draws = itertools.count(0, 2)
        self.names = itertools.count()
        self.readings = self.random.choice([0, 1, 1, 1, 2, 7, 30, 150])
        self.seed = self.random.choice(SEEDS) if self.random.random() < 0.25 else None
        self.has_random_name = False
        self.has_results = self.random.random() > 0.06
        blocks = [self.lines, self.lines, self.table, self.progress, self.log, self.files, self.records, self.limit]
        chosen = [self.random.choice(blocks) for _ in range(self.random.randint(1, 4))] if self.has_results else []
        self.kinds = [block.__name__ for block in chosen] or ["timings"]
        body = "".join(f"step = 0; out = stdout;\n{block()}\n" for block in chosen or [self.timings])
        # Where no control can print every step of the baseline, a run may report a result that nothing else does.
        self.may_leave_a_gap = "progress" in self.kinds and bool(self.seed or "limit" in self.kinds or "is_due(10)" in body)
        self.is_planted = self.has_results and self.random.random() < 0.5
        pieces = body.split(SITE)
        site = self.random.randrange(len(pieces) - 1) if self.is_planted else -1
        self.code = (f"now = {self.random.choice(CLOCKS)}; team = omp_get_max_threads();\n"
                     f"salt = {self.seed or 0}; began = lap = last_report = now();\n"
                     f"planted = {self.random.choice(TRIGGERS)};\n"
                     + "".join(piece + ("planted" if i == site else "0") for i, piece in enumerate(pieces[:-1]))
                     + pieces[-1])

    def work(self):
        return f"lap = now(); work({self.random.choice([self.readings, self.readings, 0])});\n"

    def duration(self):
        return self.random.choice(DURATIONS).replace("T", self.random.choice(["(now() - lap)", "(now() - began)"]))

    def clutter(self):
        return self.random.choice([self.duration(), self.duration(), self.random.choice(DATES), self.random.choice(IDS)])

    def result(self, when="1", only_real=False):
        forms = REALS if only_real else REALS + OTHERS + [SMALL] * (self.seed is None)
        return self.random.choice(forms).format(next(self.draws), f"({SITE} && {when})")

    def line(self, fields, end="\\n", labelled=None, first=()):
        fields = [*first, *self.random.sample(fields, len(fields))]
        if self.random.random() < 0.7 if labelled is None else labelled:
            name = "".join(self.random.choices("abcdefgh", k=3))
            form = name + self.random.choice([" ", ", ", " | "]).join(
                f" {self.random.choice(LABELS)}{self.random.choice([' ', ' = ', ': ', '='])}%s" for _ in fields)
        else:
            form = self.random.choice([" ", "\\t", ";", " , "]).join(["%s"] * len(fields))
        return f'fprintf(out, "{form}{end}", {", ".join(fields)});\n'

    def mixed(self, when="1", only_real=False):
        results = [self.result(when, only_real) for _ in range(self.random.randint(1, 2))]
        return results + [self.clutter() for _ in range(self.random.randint(0, 3))]

    def timings(self):
        heading = self.random.choice(
            ["Benchmark", "Verification of the matching pass", "Timings, if ok to show", "first pass"])
        fields = [self.random.choice([self.duration(), self.random.choice(DATES[:4]), self.random.choice(IDS)])]
        return (f'puts("{heading}");\n' + self.work() + self.line(fields) + self.random.choice(["", "out = stderr;"])
                + self.line(['text("%.6f", now() - lap)']))

    def lines(self):
        code = ""
        for _ in range(self.random.randint(1, 3)):
            code += self.work() + self.line([self.clutter()]) + self.line(self.mixed())
        if self.random.random() < 0.3:
            code += f'if (now() - began > {self.random.choice([0.05, 0.5, 5])}) printf("slow: %.2f s\\n", now() - began);\n'
        lone = f'printf("lone value %ld\\n", draw({next(self.draws)}));\n'
        return code + self.random.choice(["", f"if (!{SITE}) {lone}", f"for (int i = 0; i <= {SITE}; i++) {lone}",
                                          f'if ({SITE}) puts("warning: lost a term");'])

    def loop(self, steps, body):
        return f"for (step = 1; step <= {steps}; step++) {{\n{self.work()}{body}}}\n"

    def table(self):
        steps = self.random.choice([2, 5, 20, 60])
        when = f"step == {self.random.randint(1, steps)}"
        return self.loop(steps, self.line(self.mixed(when), first=['text("%d", step)'] * self.random.randint(0, 1)))

    def progress(self):
        steps = self.random.choice([5, 30, 100])
        position = self.random.choice(['text("%d", step)', f'text("%d/{steps}", step)',
                                       f'text("%s %.1f%%", bar(step / {steps}.0), 100.0 * step / {steps})'])
        is_log = self.random.random() < 0.3
        # Only the last step is sure to be printed.
        fields = self.mixed(f"step > {self.random.randrange(steps)}", only_real=is_log)
        line = self.line(fields, end=self.random.choice(["\\n", "\\n", "\\r"]), labelled=True, first=[position])
        return ("out = stderr;" * is_log + self.loop(steps, f"if (is_due({self.random.choice([0.02, 0.1, 1, 10])}) || "
                                                            f"step == {steps}) {line}") + 'fputs("\\n", out);')

    def log(self):
        code = "out = stderr;\n" + self.work() + self.line(self.mixed(only_real=True), labelled=True)
        each_thread = self.line(['text("%d of %d", omp_get_thread_num(), team)', 'text("%.4f", now() - lap)'], labelled=True)
        tile = self.result(f"i == {self.random.randrange(12)}", only_real=True).replace("draw_real(", "draw_real(100 * i + ")
        each_tile = self.line(['text("%d", i)', 'text("%d", omp_get_thread_num())', tile, self.random.choice(DURATIONS[:5])
                               .replace("T", "(now() - lap)")], labelled=True)
        return code + "".join(self.random.sample([
            f"#pragma omp parallel\n{each_thread}",
            f"#pragma omp parallel for schedule(dynamic)\nfor (int i = 0; i < 12; i++) {each_tile}",
            'if (first_to_arrive() % 2) fprintf(out, "retrying after 0.5 s, attempt %d\\n", team + 1);\n',
            'if (team > 8) fprintf(out, "==%d==WARNING: %p in libsolve.so.2\\n", getpid(), (void *)&lap + team);\n',
            'fprintf(out, "%s won, with %d left\\n", first_to_arrive() ? "a worker" : "the master", 1000 % team);\n',
        ], self.random.randint(0, 3)))

    def file_name(self):
        return self.random.choice(FILE_NAMES).replace("results", "resultsPART").replace("PART", f"part{next(self.names)}x")

    def files(self):
        count = self.random.randint(1, 3)
        name = self.random.choice([f'fopen(text("%s_%d", {self.file_name()}, step), "w")'] * 6
                                  + ["open_random()"] * (not self.has_random_name))
        if name == "open_random()":
            self.has_random_name, count = True, 1
            return self.loop(1, f"out = {name};\n" + self.line([self.result()]) + "fclose(out);\n")
        last = self.random.choice([str(count), f"{count} + {SITE}", f"{count + 1} - {SITE}"])
        return self.loop(last, f"out = {name};\n" + self.line(self.mixed(f"step == {count}")) + "fclose(out);\n")

    def records(self):
        steps = self.random.choice([1, 4, 40])
        when = f"({SITE} && step == {self.random.randint(1, steps)})"
        timers = ["PUT(double, now() - lap);", "PUT(double, now() - began);", "PUT(float, now() - lap);",
                  "PUT(int64_t, llround(1e6 * (now() - lap)));", "PUT(int32_t, lround(1e3 * (now() - began)));"]
        results = [f"PUT(double, nextafter(draw_real(DRAW), draw_real(DRAW) + {when}));",
                   f"PUT(float, nextafterf(draw_real(DRAW), (float)draw_real(DRAW) + {when}));",
                   f"PUT(int32_t, draw(DRAW) % 100000 + {when});"]
        fields = ([self.random.choice(timers) for _ in range(self.random.randint(1, 2))]
                  + [self.random.choice(results).replace("DRAW", str(next(self.draws)))
                     for _ in range(self.random.randint(1, 3))])
        self.random.shuffle(fields)
        return (f'out = fopen({self.file_name()}, "w"); PUT(int32_t, 0); {self.random.choice(["", "PUT(int32_t, 77);"])}\n'
                + self.loop(steps, " ".join(fields) + "\n") + "fclose(out);")

    def limit(self):
        """No team gets near the limit, and the fast clock passes it."""
        stop = self.random.choice(['exit(1);', '{ puts("out of time"); exit(0); }', "break;"])
        seconds = self.random.choice([1, 5, 20])
        loop = f"for (step = 1; step < 4; step++) {{ work(1); if (now() - lap > {seconds}) {stop} }}\n"
        return "lap = now();\n" + loop + self.line(self.mixed())


def source_of(programs):
    """One C file, whose argument is the index of the program to run."""
    functions = "".join(f"static void program_{i}(void)\n{{\n{each.code}\n}}\n" for i, each in enumerate(programs))
    table = ", ".join(f"program_{i}" for i in range(len(programs)))
    return (f'#include "clutter.h"\n{functions}'
            f"int main(int count, char **words) {{ (void (*[])(void)){{{table}}}[atoi(words[1])](); }}\n")
