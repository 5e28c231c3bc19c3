"""A real Slurm of one node or a few, on loopback, with all of its state in one folder."""
import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

SEARCHED = os.environ["PATH"] + ":/usr/sbin"
IS_INSTALLED = all(shutil.which(name, path=SEARCHED) for name in ("munged", "slurmctld", "slurmd", "sbatch"))
# The daemons listen on the address of the machine's name.
ADDRESS = subprocess.getoutput(f"getent ahostsv4 {socket.gethostname()}").split(" ")[0]
SETTINGS = """
ClusterName=riffle
SlurmctldHost=localhost({address})
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool-%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
{nodes}
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def free_ports(count):
    with contextlib.ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server((ADDRESS, 0))).getsockname()[1] for _ in range(count)]


class Slurm:
    def __init__(self, nodes=("localhost",)):
        self.nodes = nodes
        self.home, self.daemons = Path(tempfile.mkdtemp(prefix="riffle-slurm-")), []
        self.env = {"SLURM_CONF": str(self.home / "slurm.conf")}

    def ask(self, *command):
        return subprocess.run(command, env={**os.environ, **self.env}, capture_output=True, text=True).stdout.strip()

    def launch(self, name, *arguments):
        with (self.home / "log").open("a") as log:
            self.daemons.append(
                subprocess.Popen(
                    [shutil.which(name, path=SEARCHED), *arguments],
                    env={**os.environ, **self.env},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            )

    def await_ready(self, is_ready):
        for _ in range(300):
            if is_ready():
                return
            time.sleep(0.1)
        raise RuntimeError("Slurm did not start:\n" + (self.home / "log").read_text())

    def start(self):
        home, ports = self.home, free_ports(1 + len(self.nodes))
        nodes = "\n".join(f"NodeName={name} NodeHostname=localhost NodeAddr={ADDRESS} Port={port} CPUs=4"
                          for name, port in zip(self.nodes, ports[1:]))
        (home / "slurm.conf").write_text(
            SETTINGS.format(home=home, address=ADDRESS, user=getpass.getuser(), ports=ports, nodes=nodes)
        )
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        self.launch(
            "munged",
            "--foreground",
            "--force",
            f"--socket={home}/munge.socket",
            f"--key-file={home}/munge.key",
            f"--pid-file={home}/munge.pid",
            f"--seed-file={home}/munge.seed",
        )
        self.await_ready((home / "munge.socket").exists)
        self.launch("slurmctld", "-D")
        for name in self.nodes:
            self.launch("slurmd", "-D", "-N", name)
        self.await_ready(lambda: self.ask("sinfo", "--noheader", "--format=%t") == "idle")

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(self.home, ignore_errors=True)
