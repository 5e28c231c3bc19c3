"""The MPIs that riffle was built for, and how to start a program under each."""
import os
import shutil
import unittest
from typing import NamedTuple

from harness import BUILD, HAS_MPI, MPI_SETTINGS, compiled

os.environ.update(MPI_SETTINGS, UCX_TLS="self,sm")


class Library(NamedTuple):
    compiler: str
    launcher: str

    def program(self, name):
        return compiled(f"interposer/preload/mpi/{name}.c", compiler=self.compiler)

    def launch(self, name, ranks, *arguments):
        return self.launcher, "-n", str(ranks), self.program(name), *arguments


OPEN_MPI, MPICH = Library("mpicc", "mpirun"), Library("mpicc.mpich", "mpirun.mpich")
needs_open_mpi = unittest.skipUnless(HAS_MPI, "needs Open MPI")
needs_mpich = unittest.skipUnless(shutil.which(MPICH.launcher) and (BUILD / "lib/riffle/libriffle-mpich.so.1").exists(),
                                  "needs MPICH")
