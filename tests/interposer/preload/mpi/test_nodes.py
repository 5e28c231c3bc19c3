"""Ranks on two nodes, both on loopback: under a real Slurm, and under mpirun with a stand-in for ssh."""
import os
import socketserver
import subprocess
import threading
import unittest

import pytest

from harness import Case, schedule_token
from interposer.preload.mpi.libraries import MPICH, OPEN_MPI, needs_mpich, needs_open_mpi
from sweep.execute import one_node_slurm as slurm

SSH = """#!/usr/bin/python3 -S
import os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect(os.path.dirname(sys.argv[0]) + "/sshd")
    server.sendall(" ".join(sys.argv[2:]).encode())
"""


class Sshd(socketserver.StreamRequestHandler):
    """It lies outside the run, and starts each command with an environment of its own."""

    def handle(self):
        subprocess.run(self.rfile.read(), shell=True, env={"PATH": os.environ["PATH"]}, stdin=subprocess.DEVNULL)


@needs_mpich
@pytest.mark.xdist_group("slurm")
@unittest.skipUnless(slurm.IS_INSTALLED, "needs Slurm and MUNGE")
@unittest.skipUnless(slurm.ADDRESS.startswith("127."), "needs a host name that stands for loopback")
class OnSlurm(Case):
    def test_each_token_gives_the_bits_that_it_gives_on_one_node(self):
        cluster = slurm.Slurm(("first", "second"))
        self.addCleanup(cluster.stop)
        cluster.start()
        srun = ("srun", "--mpi=pmi2", "--nodes=2", "--ntasks-per-node=2", "--export=NONE")
        names = self.start(*srun, "/usr/bin/printenv", "SLURMD_NODENAME", env=cluster.env).stdout
        self.assertEqual(sorted(names.split()), ["first", "first", "second", "second"])
        summary = self.sweep(*srun, "/usr/bin/env", "UCX_TLS=self,sm", MPICH.program("open_orders"), runs=2,
                             options=("--config", "schedule"), env=cluster.env)
        self.assertEqual((summary["verdict"], summary["gaps"]), ("diverges", []), summary["detail"])
        for i, run in enumerate(self.stored_runs("schedule")):
            self.assertEqual((self.store / f"runs/schedule-{i:04}/stdout").read_text(),
                             self.riffle("replay", run["token"], "--", *MPICH.launch("open_orders", 4)).stdout)


@needs_open_mpi
class ThroughSsh(Case):
    def test_the_other_nodes_ranks_get_riffle_and_give_the_same_bits(self):
        (self.folder / "remote").write_text(SSH)
        (self.folder / "remote").chmod(0o755)
        server = socketserver.UnixStreamServer(str(self.folder / "sshd"), Sshd)
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(lambda: (server.shutdown(), server.server_close()))
        settings = {"OMPI_MCA_plm_rsh_agent": str(self.folder / "remote"), "OMPI_MCA_btl": "self,tcp",
                    "OMPI_MCA_btl_tcp_if_include": "lo"}
        on_two, on_one = (self.riffle("replay", schedule_token(1), "--", "mpirun", "--host", hosts, "-n", "4",
                                      OPEN_MPI.program("ranks"), "any_source", "recv", env=settings)
                          for hosts in ("localhost:2,127.0.0.2:2", "localhost:4"))
        self.assertEqual((on_two.returncode, on_two.stdout), (0, on_one.stdout), on_two.stderr)
        self.assertEqual(sorted(on_two.stdout.split()), sorted("123" * 3))
