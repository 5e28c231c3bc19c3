"""riffle's lists of MPI's calls and types, held against the installed mpi.h."""
import os
import re
import subprocess
import unittest

from harness import BUILD, HAS_MPI, ROOT

MPICC = os.environ.get("MPICC", "mpicc")
LISTS = '''#include "interposer/preload/mpi/bridge.h"
#define ROW(name, ...) row(name, __VA_ARGS__)
#define VARIED(name) varied(MPI_##name)
RIFFLE_MPI_UNVARIED_CALLS(ROW) RIFFLE_MPI_CALLS(VARIED)
'''
HEADERS = "#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n"

# What the arguments at a row's places must be.
DECIDING = {
    "REDUCES": ("^MPI_Datatype", "^MPI_Op", "^MPI_Comm"),
    "ACCUMULATES": ("^MPI_Datatype target", "^MPI_Op"),
    "RECEIVES": ("^int source", "^MPI_Comm"),
    "CHOOSES": ("^int (in)?count", "MPI_Request"),
    "LOCKS": ("^int lock_type",),
}
# These take an operation or a source, and leave no order open.
CLOSED = r"MPI_(Op_|Reduce_local|Status_|T_|Win_allocate_shared)"


def preprocess(text, *flags):
    return subprocess.run([MPICC, "-E", "-P", f"-I{ROOT}", *flags, "-x", "c", "-"], input=text, capture_output=True,
                          text=True, check=True).stdout


@unittest.skipUnless(HAS_MPI, "needs MPI")
class Lists(unittest.TestCase):
    def setUp(self):
        self.calls = {name: [" ".join(each.split()) for each in parameters.split(",")]
                      for name, parameters in re.findall(r"\bint\s+(MPIX?_\w+)\s*\(([^()]*)\)", preprocess(HEADERS))}
        lists = preprocess(LISTS)
        self.rows = [[word.strip() for word in row.split(",")] for row in re.findall(r"row\((.*?)\)", lists)]
        self.varied = set(re.findall(r"varied\((\w+)\)", lists))

    def test_every_call_that_may_leave_an_order_open_is_varied_or_listed(self):
        may_be_open = {
            name for name, parameters in self.calls.items()
            if not re.match(CLOSED, name)
            and (re.search(r"(any|some|_shared|_swap)(_c)?$", name) or {"MPI_Op op", "int source"} & set(parameters))
        }
        self.assertLessEqual({"MPI_Iscan", "MPI_Testsome", "MPI_Sendrecv_replace"}, may_be_open)
        only_move_a_pointer = {"MPI_File_seek_shared", "MPI_File_get_position_shared"}
        self.assertEqual(may_be_open - self.varied - {row[0] for row in self.rows}, only_move_a_pointer)

    def test_each_row_names_the_arguments_that_decide(self):
        for name, openness, *places in self.rows:
            if name in self.calls:
                self.assertLessEqual(len(self.calls[name]), 13, "entries.c passes on no more")
                for place, wanted in zip(places, DECIDING.get(openness, ())):
                    self.assertRegex(self.calls[name][int(place)], wanted, name)

    def test_both_names_of_each_call_are_taken(self):
        exported = subprocess.check_output(["nm", "-D", BUILD / "lib/riffle/libriffle-amplify.so.1"], text=True).split()
        self.assertLessEqual({prefix + row[0] for row in self.rows for prefix in ("", "P")}, set(exported))

    def test_every_floating_point_type_is_known_for_one(self):
        types = set(re.findall(r"#define (MPIX?_(?:C_|CXX_)?(?:LONG_|SHORT_)?(?:REAL|FLOAT|DOUBLE|COMPLEX)\w*)",
                               preprocess(HEADERS, "-dM")))
        known = set(re.findall(r"\w+", (ROOT / "interposer/preload/mpi/backend/reductions.c").read_text()))
        self.assertIn("MPI_CXX_LONG_DOUBLE_COMPLEX", types)
        # Pairs serve only MINLOC and MAXLOC, and the standard makes the other two synonyms.
        others = {name for name in types - known if not name.endswith("_INT")}
        self.assertLessEqual(others, {"MPI_C_COMPLEX", "MPI_CXX_COMPLEX"})
