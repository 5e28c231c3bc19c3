"""The real programs of `make field-test`, as Debian ships them, and the verdict that each deserves."""
from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    name: str
    kind: str
    packages: str
    command: str
    results: str  # a shell command that prints a plain run's results, and no timer; `printed` holds its standard output
    verdict: str
    prepare: str = ":"  # a shell command, in which `generate KIND` prints an input
    options: str = ""
    fixes_team: bool = False


SALT = "generate salt > salt.gro && gmx grompp -f salt.mdp -p salt.top -c salt.gro -o salt.tpr"

PROGRAMS = (
    Program("GROMACS", "molecular dynamics", "gromacs", "gmx mdrun -s salt.tpr -ntmpi 1 -ntomp 2",
            "gmx dump -f traj.trr", "reproducible", SALT, fixes_team=True),
    Program("GROMACS-threads", "the same, with any team", "gromacs", "gmx mdrun -s salt.tpr -ntmpi 1 -ntomp {threads}",
            "gmx dump -f traj.trr", "drifts", SALT),
    Program("LAMMPS", "molecular dynamics, with MPI", "lammps", "mpirun -n 4 lmp -in morse.lmp",
            "grep -A6 TotEng printed", "drifts"),
    Program("xtb", "tight binding", "xtb", "xtb formamide.xyz --grad", "cat gradient", "drifts"),
    Program("IQ-TREE", "phylogeny", "iqtree", "iqtree2 -s genes.fa -m HKY -seed 3 -fast -T 2",
            "cat genes.fa.treefile genes.fa.mldist", "reproducible", "generate genes > genes.fa", fixes_team=True),
    Program("FastTree", "phylogeny", "fasttree", "fasttreeMP -nt genes.fa", "cat printed", "reproducible",
            "generate genes > genes.fa"),
    Program("Gmsh", "meshing", "gmsh", "gmsh -2 -nt {threads} plates.geo", "cat plates.msh", "diverges"),
    Program("CDO", "statistics of NetCDF files", "cdo netcdf-bin", "cdo -P {threads} runstd,3 weather.nc spread.nc",
            "ncdump -p 9,17 spread.nc | sed '1,/^data:/d'", "reproducible", "generate weather | ncgen -o weather.nc"),
    Program("Clustal-Omega", "sequence alignment", "clustalo", "clustalo -i proteins.fa --threads={threads}",
            "cat printed", "reproducible", "generate proteins > proteins.fa"),
    Program("MUSCLE", "sequence alignment", "muscle", "muscle -align proteins.fa -output aligned.fa -threads {threads}",
            "cat aligned.fa", "reproducible", "generate proteins > proteins.fa"),
    Program("scikit-learn", "k-means", "python3-sklearn", "/usr/bin/python3 blobs.py", "cat printed", "drifts"),
    Program("XGBoost", "boosted trees", "xgboost", "xgboost boost.conf", "cat model.json; cut -f2 errors", "reproducible",
            "generate samples > samples.txt", "--allow-gaps"),
    Program("NCO", "averages of NetCDF files", "nco netcdf-bin", "ncwa -t {threads} -a time weather.nc mean.nc",
            "ncdump -p 9,17 mean.nc | sed '1,/^data:/d'", "reproducible", "generate weather | ncgen -o weather.nc"),
    Program("BART", "MRI reconstruction", "bart", "bart pics -l2 -r 0.01 -i 10 kspace coils image",
            "od -An -v -tf4 image.cfl", "reproducible",
            "bart phantom -x 32 -s 4 -k kspace && bart phantom -x 32 -S 4 coils", "--allow-gaps"),
    Program("ngspice", "circuit simulation", "ngspice", "ngspice -b ring.cir", "cat ring.txt", "reproducible"),
    Program("GraphicsMagick", "image filters", "graphicsmagick",
            "gm convert rings.pgm -blur 0x2 -resize 60% -equalize out.png", "od -An -v out.png", "reproducible",
            "generate picture > rings.pgm"),
    Program("par2", "erasure codes", "par2", "par2 create -q -t{threads} -b40 -n1 samples.par2 samples.txt",
            "cat samples*.par2 | od -An -v", "reproducible", "generate samples > samples.txt"),
)
