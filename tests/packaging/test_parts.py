"""What the build makes: the libraries, the manuals and the completion."""
import re

from harness import BUILD, ROOT, Case, needs_tool, schedule_token


class Parts(Case):
    def test_each_library_has_a_version_and_exports_nothing_of_riffles_but_its_tables(self):
        exported = set()
        for library in (BUILD / "lib" / "riffle").glob("*.so*"):
            self.assertIn(f"soname: [{library.stem}.1]", self.start("readelf", "-d", library).stdout)
            exported |= set(re.findall(r" [A-Z] (\w+)", self.start("nm", "-D", "--defined-only", library).stdout))
        own = {name for name in exported if name.startswith("riffle")} - {"riffle_mpi_connect"}
        self.assertIn("riffle_runtime_1", own)
        self.assertEqual([name for name in own if not name.endswith("_1")], [])

    def test_the_preloaded_libraries_need_only_libc_and_leave_the_program_as_it_is(self):
        (self.folder / "tiny.c").write_text("int main(void) { volatile double x = 1e-310; x *= 2; return !(x > 0); }")
        self.start("gcc", "tiny.c", check=True)
        for name in ("amplify", "watch", "build"):
            library = BUILD / f"lib/riffle/libriffle-{name}.so.1"
            linked = self.start("readelf", "-d", library).stdout
            self.assertEqual(re.findall(r"\(NEEDED\).*\[(?!libc\.|libdl\.|libpthread\.|librt\.|ld-linux)(.*)\]", linked), [])
            subnormals = self.start("./a.out", env={"LD_PRELOAD": str(library), "RIFFLE_SCHEDULE": schedule_token(1)})
            self.assertEqual(subnormals.returncode, 0, subnormals.stderr)

    def test_every_command_has_an_example_and_every_option_is_in_the_manuals(self):
        manual = (BUILD / "share/man/man1/riffle.1").read_text().replace("\\-", "-")
        docs = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
        commands = re.findall(r"^  riffle (\w+)", self.riffle("--help").stdout, re.M)
        self.assertEqual(len(commands), 10)
        for command in commands:
            described = self.riffle(command, "--help").stdout
            self.assertRegex(described, f"(?s)Examples?:.*riffle {command}")
            options = re.findall(r"^ {6}(--[a-z-]+)", described, re.M)
            self.assertEqual(bool(options), command != "replay")
            for option in options:
                self.assertIn(option, manual)
                self.assertIn(option, docs)

    @needs_tool("groff")
    def test_the_man_page_formats_cleanly(self):
        self.assertEqual(self.start("groff", "-man", "-ww", "-z", BUILD / "share/man/man1/riffle.1").stderr, "")

    def test_completion(self):
        def offered(*words):
            script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _riffle; echo "${COMPREPLY[@]}"'
            return self.start(
                "bash", "-c", script, BUILD / "share/bash-completion/completions/riffle", BUILD / "bin/riffle", *words
            ).stdout.split()

        self.assertEqual(offered("re"), ["replay", "report"])
        self.assertEqual(offered("run", "--r"), ["--runs", "--ranks", "--resume"])
        self.assertEqual(offered("blame", "--policy", "s"), ["sattolo"])
        self.assertEqual(offered("run", "--", "./app", "--r"), [])
        self.assertEqual(offered("scan", "-"), ["--help", "--json", "--sarif", "-p"])
