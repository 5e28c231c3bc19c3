#!/usr/bin/env python3
"""Times an all-reduce of 8 MB under riffle's trees, beside Open MPI's own. Usage: mpi.py BUILD [RANKS...]"""
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tokens import schedule_token

RIFFLE = str(Path(sys.argv[1]).resolve() / "bin/riffle")
SETTINGS = {"RIFFLE_REAL_CLOCK": "1", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_oob_tcp_if_include": "lo"}
SEEDS = (1, 2, 3)


def seconds(folder: str, *command: str) -> float:
    return float(subprocess.check_output(command, cwd=folder, env={**os.environ, **SETTINGS}, stdin=subprocess.DEVNULL))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mpicc", "-O2", Path(__file__).with_name("allreduce.c"), "-o", f"{folder}/allreduce"], check=True)
        for ranks in sys.argv[2:] or ("4", "16"):
            command = ("mpirun", "-n", ranks, "./allreduce")
            pairs = [(seconds(folder, *command), seconds(folder, RIFFLE, "replay", schedule_token(seed), "--", *command))
                     for seed in SEEDS]
            own, varied = (sorted(times)[len(SEEDS) // 2] for times in zip(*pairs))
            print(f"{ranks} ranks: MPI's own {1000 * own:.1f} ms, riffle's {1000 * varied:.1f} ms, {varied / own:.2f} times",
                  flush=True)


main()
