"""Where each command's options end, and what a mistake in them gets."""
from harness import Case, needs_scanner, schedule_token


class Options(Case):
    def test_what_follows_the_programs_name_is_the_programs(self):
        words = ["--json", "--help", "--", "-h", "--runs"]
        for before in (("replay", schedule_token(1), "--"), ("replay", schedule_token(1)), ("cc", "--no-ptx")):
            self.assertEqual(self.riffle(*before, "printf", "%s\\n", *words).stdout.split()[:len(words)], words)
        for dashes in (["--"], []):
            self.riffle("run", "--runs=1", "--conf", "repeat", *dashes, "printf", "%s\\n", *words)
            self.assertEqual((self.store / "runs/repeat-0000/stdout").read_text().split(), words)

    def test_options_may_follow_a_file(self):
        self.assertIn('"rank": "1"', self.riffle("entropy", "-", "--json", input="1 0").stdout)

    @needs_scanner
    def test_a_scans_flags_are_the_compilers(self):
        (self.folder / "a.c").write_text("WANTED f(void) { return 0; }")
        done = self.riffle("scan", "a.c", "--json", "--", "-pthread", "-DWANTED=int")
        self.assertEqual((done.returncode, done.stdout[0]), (0, "{"), done.stderr)

    def test_each_mistake_gets_one_line(self):
        for line, words in (("run --json -xyz true", "unknown option '-xyz'"), ("run --json=1 true", "'--json=1'"),
                            ("blame --allow true", "'--allow'; see 'riffle blame --help'"),
                            ("run --runs 2 --tol", "--tol needs a value"), ("scan a.c -p", "-p needs a value"),
                            ("scan a.c -pthread", "'-pthread'; compiler flags go after --"), ("scan --json", "no file"),
                            ("entropy --decode", "--decode needs a value"), ("entropy a b", "a second file, 'b'"),
                            ("entropy --lines --decode 2", "together"), ("report", "usage: riffle report [OPTION...] DIR"),
                            ("report a b", "one directory"), ("report --json a", "unknown option '--json'"),
                            ("replay", "no token"), ("replay r1 --", "no program"), ("cc --races", "no compiler")):
            with self.subTest(line):
                self.assert_refused(self.riffle(*line.split()), words)
