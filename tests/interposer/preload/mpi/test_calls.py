"""riffle's table of MPI's calls and its list of types, held against each library's header and exported symbols."""
import re
import subprocess
import unittest

from harness import BUILD, ROOT
from interposer.preload.mpi.libraries import MPICH, OPEN_MPI, needs_mpich, needs_open_mpi

TABLE = '#include "interposer/preload/mpi/calls.h"\n#define ROW(...) row(__VA_ARGS__)\nRIFFLE_MPI_CALLS(ROW)\n'
HEADERS = "#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n"

COUNT = r"(int|MPI_Count) \w*count$"
LETTERS = {
    "f": r"const void \*", "o": r"void \*", "n": COUNT, "N": COUNT, "t": r"MPI_Datatype \w+$", "T": r"MPI_Datatype \w+$",
    "d": "int dest", "g": "int (send)?tag", "s": "int source", "G": "int (recv)?tag", "p": "MPI_Op op", "R": "int root",
    "k": r"const (int|MPI_Count) recvcounts\[", "c": r"MPI_Comm \w+$", "w": "MPI_Win win", "F": r"MPI_File \w+$",
    "a": "int (target_)?rank", "y": "MPI_Datatype target", "q": "MPI_Request", "Q": "int (in)?count", "S": "MPI_Status",
    "l": r"int \* ?flag", "x": r"int (\* ?inde?x|array_of_indices)", "X": r"int \* ?outcount", "m": r"MPI_Message \*",
    "h": r"MPI_\w+ \*", "e": "int lock_type", ".": "",
}
# These wait for no other rank, start nothing that a rank must go on with, and leave no order open.
LOCAL = re.compile(r"""MPIX?_(
    (T|Type|Group|Info|Op|Attr|Keyval|Errhandler|Error|Add_error|Delete_error|Status|Aint|Session|Grequest|Query|GPU)_\w+
  | \w+_(c2f|f2c|keyval|attr|errhandler|name|get|get_info|test)
  | (Cart|Graph|Dist_graph)_(neighbors|coords|map|shift)\w*
  | Comm_(rank|size|compare|group|get_parent|test_inter|remote_\w+) | Cart_rank | Dims_create
  | Get_(address|count|elements|library_version|version)\w* | (Un)?[pP]ack\w* | Reduce_local\w* | Address
  | Win_(attach|detach|get_group|post|shared_query\w*) | (Open|Close)_port | (Alloc|Free)_mem | Buffer_attach\w*
  | File_(get_\w+|seek|delete|(read|write)(_at)?(_c)?) | Register_datarep\w*
  | Abort | Initialized | Finalized | Is_thread_main | Pcontrol | Test_cancelled | Wtick | Wtime
)$""", re.X)
# The library moves these on by itself, and their requests are completed like any other.
STARTED_IN_LIBRARY = re.compile(r"MPI_(Imrecv|Pready\w*|File_i(read|write)(_at)?(_all)?)(_c)?$")
# riffle ends in a callback of MPI_Finalize. The others follow the failure of a rank, which fails the run.
ENDINGS = re.compile(r"MPI_Finalize|MPIX_Comm_(agree|failure_\w+|revoke|shrink)$")


def exported(path):
    return set(re.findall(r" [TW] (P?MPIX?_[A-Z]\w*[a-z]\w*)", subprocess.check_output(["nm", "-D", path], text=True)))


class Table:
    def preprocess(self, text, *flags):
        return subprocess.run([self.library.compiler, "-E", "-P", f"-I{ROOT}", *flags, "-x", "c", "-"], input=text,
                              capture_output=True, text=True, check=True).stdout

    def setUp(self):
        self.rows = [[word.replace('"', "").replace(" ", "") for word in row.split(",")]
                     for row in re.findall(r"row\((.*?)\)", self.preprocess(TABLE), re.S)]
        self.names = {row[0] for row in self.rows}

    def test_every_call_that_the_library_exports_is_in_the_table_or_needs_nothing(self):
        linked = subprocess.check_output(["ldd", self.library.program("bugs")], text=True)
        calls = {name for name in exported(re.search(r"libmpi(?:ch)?\.so\S* => (\S+)", linked)[1]) if name[0] == "M"}
        self.assertLessEqual({"MPI_Iscan", "MPI_Testsome", "MPI_Sendrecv_replace"}, calls & self.names)
        self.assertEqual({name for name in calls - self.names
                          if not (LOCAL.match(name) or STARTED_IN_LIBRARY.match(name) or ENDINGS.match(name))}, set())

    def test_each_signature_fits_the_header(self):
        declared = {name: [" ".join(each.split()) for each in parameters.split(",")] for name, parameters
                    in re.findall(r"\bint\s+(MPIX?_\w+)\s*\(([^()]*)\)", self.preprocess(HEADERS))}
        for name, role, _, _, signature in (row for row in self.rows if row[0] in declared):
            self.assertLessEqual(len(declared[name]), 13, "entries.c passes on no more")
            self.assertLessEqual(len(signature), len(declared[name]), name)
            for letter, parameter in zip(signature, declared[name]):
                self.assertRegex(parameter.replace("void* ", "void *"), f"^{LETTERS[letter]}", name)
            if re.search("MPI_Op op|int source", " ".join(declared[name])) and role not in ("UNVARIED", "MEET", "PASS"):
                self.assertRegex(signature, "[ps]", name)

    def test_both_names_of_each_call_are_taken(self):
        self.assertLessEqual({prefix + name for name in self.names for prefix in ("", "P")},
                             exported(BUILD / "lib/riffle/libriffle-amplify.so.1"))

    def test_every_floating_point_type_is_known_for_one(self):
        types = set(re.findall(r"#define (MPIX?_(?:C_|CXX_)?(?:LONG_|SHORT_)?(?:REAL|FLOAT|DOUBLE|COMPLEX)\w*)",
                               self.preprocess(HEADERS, "-dM")))
        known = set(re.findall(r"\w+", (ROOT / "interposer/preload/mpi/backend/types.c").read_text()))
        self.assertIn("MPI_CXX_LONG_DOUBLE_COMPLEX", types)
        # Pairs serve only MINLOC and MAXLOC, and the standard makes the other two synonyms.
        others = {name for name in types - known if not name.endswith("_INT")}
        self.assertLessEqual(others, {"MPI_C_COMPLEX", "MPI_CXX_COMPLEX"})


@needs_open_mpi
class OpenMpi(Table, unittest.TestCase):
    library = OPEN_MPI


@needs_mpich
class Mpich(Table, unittest.TestCase):
    library = MPICH
