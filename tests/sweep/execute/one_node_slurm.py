"""A real Slurm of one node, on loopback, with all of its state in one folder."""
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
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr={address} CPUs=4
PartitionName=main Nodes=localhost Default=YES State=UP
"""


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        first.bind((ADDRESS, 0))
        second.bind((ADDRESS, 0))
        return first.getsockname()[1], second.getsockname()[1]


class Slurm:
    def __init__(self):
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
        home = self.home
        (home / "slurm.conf").write_text(
            SETTINGS.format(home=home, address=ADDRESS, user=getpass.getuser(), ports=free_ports())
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
        self.launch("slurmd", "-D", "-N", "localhost")
        self.await_ready(lambda: self.ask("sinfo", "--noheader", "--format=%t") == "idle")

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(self.home, ignore_errors=True)
