"""Installing from the archive and from a clone, and using what is installed once its source is gone."""
import os
import shutil
import unittest

from doc_examples import check_cmake_project, write_programs
from harness import BUILD, ROOT, Case, needs_tool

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
        for helper in (BUILD / "lib/riffle").glob("riffle-read-*"):
            self.succeed(prefix / "lib/riffle" / helper.name)

        write_programs(self.folder, ROOT)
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


class OptionalParts(Case):
    def test_one_that_is_installed_but_does_not_work_is_left_out(self):
        for name in ("nvcc", "mpicc"):
            (self.folder / name).symlink_to(shutil.which("false"))
        for header in ("mpi", "hdf5", "netcdf", "archive", "expat", "lzf"):
            (self.folder / f"{header}.h").write_text("#error")
        done = self.start("make", "-n", "-C", ROOT, f"BUILD={self.folder}/build", f"CPPFLAGS=-I{self.folder}",
                          env={"PATH": f"{self.folder}:{os.environ['PATH']}", "MAKEFLAGS": ""})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, r"(?s)Building without \S+/nvcc: .*Building without \S+/mpicc: ")
        self.assertRegex(done.stdout, "libriffle-amplify")
        self.assertNotRegex(done.stdout, "fatbin |libriffle-openmpi|libriffle-mpich|riffle-read-|helpers/")
