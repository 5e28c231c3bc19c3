"""Installing from the archive and from a clone, and using what is installed once its source is gone."""
import os
import re
import shutil
import unittest

from doc_examples import check_cmake_project
from harness import BUILD, ROOT, Case, code_block, needs_tool

SMALL_BUILD = ("make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0", "NVCC=", "MAKEFLAGS=", "BUILD=build")


@needs_tool("pkg-config")
@needs_tool("cmake")
class Installing(Case):
    def succeed(self, *command, **options):
        done = self.start(*command, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def install_and_use(self, source):
        self.succeed(*SMALL_BUILD, "-C", source, "install", "PREFIX=/opt/riffle", f"DESTDIR={self.folder}/stage")
        shutil.copytree(self.folder / "stage/opt/riffle", prefix := self.folder / "moved here")
        self.succeed(*SMALL_BUILD, "-C", source, "uninstall", "PREFIX=/opt/riffle", f"DESTDIR={self.folder}/stage")
        self.assertEqual(
            [path for path in (self.folder / "stage/opt/riffle").rglob("*") if path.is_file() or "riffle" in path.name], []
        )
        shutil.rmtree(source)

        (self.folder / "rows.c").write_text(code_block("README.md", "c"))
        env = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "PATH": f"{prefix}/bin:{os.environ['PATH']}", "MAKEFLAGS": ""}
        self.succeed("bash", "-c", 'eval "gcc -fopenmp rows.c $(pkg-config --cflags --libs riffle)"', env=env)
        self.assertTrue(self.start("riffle", "run", "--runs", 4, "--", "./a.out", env=env).stdout.startswith("drifts"))
        self.assertEqual(
            self.succeed("riffle", "--version", env=env),
            "riffle " + self.succeed("pkg-config", "--modversion", "riffle", env=env),
        )

        check_cmake_project(self, ROOT, prefix)

    def test_from_the_archive(self):
        archive = self.succeed(*SMALL_BUILD, "--no-print-directory", "-C", ROOT, "dist", f"BUILD={self.folder}").strip()
        self.succeed("tar", "xf", archive)
        self.install_and_use(archive.removesuffix(".tar.gz"))

    @unittest.skipUnless((ROOT / ".git").exists() and shutil.which("git"), "needs a git checkout")
    def test_from_a_clone(self):
        self.succeed("git", "clone", "-q", f"file://{ROOT}", "clone")
        self.install_and_use(self.folder / "clone")


class Parts(Case):
    def test_each_library_has_a_version_and_exports_nothing_of_riffles_but_its_tables(self):
        exported = set()
        for library in (BUILD / "lib" / "riffle").glob("*.so*"):
            self.assertIn(f"soname: [{library.stem}.1]", self.start("readelf", "-d", library).stdout)
            exported |= set(re.findall(r" [A-Z] (\w+)", self.start("nm", "-D", "--defined-only", library).stdout))
        own = {name for name in exported if name.startswith("riffle")} - {"riffle_mpi_connect"}
        self.assertIn("riffle_runtime_1", own)
        self.assertEqual([name for name in own if not name.endswith("_1")], [])

    def test_every_command_has_an_example_and_every_option_is_in_the_manuals(self):
        manual = (BUILD / "share/man/man1/riffle.1").read_text().replace("\\-", "-")
        docs = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
        commands = re.findall(r"^  riffle (\w+)", self.riffle("--help").stdout, re.M)
        self.assertEqual(len(commands), 7)
        for command in set(commands) - (set() if (BUILD / "bin/riffle-scan").exists() else {"scan"}):
            described = self.riffle(command, "--help").stdout
            self.assertRegex(described, f"(?s)Examples?:.*riffle {command}")
            for option in re.findall(r"^  (--[a-z-]+)", described, re.M):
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
