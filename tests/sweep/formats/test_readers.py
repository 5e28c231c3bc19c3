"""The formats that riffle parses itself give the members that their own libraries read, and a damaged one never passes."""
import json
import pickle
import struct
import subprocess

from decoding import Decoding, written
from harness import TESTS, needs_helper, needs_tool

# Written by safetensors, PyTorch, TensorBoard, VTK and GROMACS, which few machines have.
SEEDS = TESTS / "fuzz/seeds/readers"
QUARTERS = [step / 4 for step in range(6)]


def packed(form, *values):
    return struct.pack(form, *values).hex()


def text(words):
    return ["text", [], words.encode().hex()]


class Readers(Decoding):
    script = "write_arrays.py"

    def check_some_against_library(self, kind):
        """The library knows nothing of a file's layout or structure, and the rest must agree."""
        expected = json.loads(((folder := written(kind, self.script)) / "expected.json").read_text())
        summary, found = self.collect({name: (folder / name).read_bytes() for name in expected})
        self.assertEqual(summary["gaps"], [])
        for name, members in expected.items():
            self.assertEqual({member: found[name].get(member) for member in members}, members, name)

    def test_npy(self):
        self.check_against_library("npy")

    @needs_helper("archive")
    def test_npz(self):
        self.check_against_library("npz")

    def test_tables(self):
        self.check_against_library("tables")

    def test_safetensors(self):
        self.check_against_library("safetensors")

    def test_pickles(self):
        self.check_some_against_library("pickles")

    def test_no_change_in_a_pickle_is_lost(self):
        shared = [1]
        things = [1, 256, -1, 2**32 - 1, 2**70, 2**71, "1", b"1", b"2", 1.0, True, False, None, [], (), {}, [1], ["1"], {1},
                  [1, 2], [2, 1], [[1], 2], [1, [2]], {"a": 1}, {"b": 1}, [0.5, 1], [1, 0.5], int, float,
                  [shared, shared], [[1], [1]], {"a": 0.5, "b": 1.5}, {"a": 1.5, "b": 0.5}]
        _, found = self.collect({f"p{place}": pickle.dumps(thing) for place, thing in enumerate(things)})
        self.assertTrue(all("structure" in members for members in found.values()))
        self.assertEqual(len({json.dumps(members, sort_keys=True) for members in found.values()}), len(things))

    @needs_helper("archive")
    def test_torch(self):
        self.check_some_against_library("torch")

    @needs_helper("archive")
    def test_stored_torch(self):
        members = self.collect({"a.pt": (SEEDS / "torch").read_bytes()})[1]["a.pt"]
        self.assertEqual(members["model.half"], ["f16", [2, 3], packed("6e", *QUARTERS)])
        self.assertEqual(members["model.turned"], ["f64", [6], packed("6d", *QUARTERS)])
        self.assertEqual(members["brain"], ["bf16", [2], "803e003f"])
        self.assertEqual(members["archive/data.pkl/loss"], ["f64", [1], packed("d", 0.1)])

    @needs_helper("vtk")
    def test_vtk_by_meshio(self):
        self.check_some_against_library("meshio")

    @needs_helper("vtk")
    def test_vtk(self):
        self.check_some_against_library("vtk")

    @needs_tool("gfortran")
    def test_fortran(self):
        files = {}
        for flag in ("-frecord-marker=4", "-frecord-marker=8", "-fmax-subrecord-length=20"):
            subprocess.run(["gfortran", flag, TESTS / "sweep/formats/records.f90"], cwd=self.folder, check=True)
            self.start("./a.out", check=True)
            files |= {order + flag: (self.folder / name).read_bytes()
                      for order, name in (("<", "little_endian"), (">", "big_endian"))}
        for name, members in self.collect(files)[1].items():
            chosen = ("record 1", "record 2", "record 3", "record 100", "later records", "lengths of later records")
            self.assertEqual([members[member][2] for member in chosen],
                             [packed(name[0] + "if", 7, 0.25), "", packed(name[0] + "9d", *(i / 8 for i in range(1, 10))),
                              packed(name[0] + "i", 100), packed(name[0] + "2i", 101, 102), packed("2Q", 4, 4)], name)

    def test_stored_samples(self):
        _, found = self.collect({name: (SEEDS / name).read_bytes() for name in ("safetensors", "trr", "trr-double")})
        self.assertEqual(found["safetensors"]["half"], ["f16", [2, 3], packed("6e", *QUARTERS)])
        self.assertEqual(found["safetensors"]["brain"], ["bf16", [2], "803e003f"])
        for name, kind, code in (("trr", "f32", "f"), ("trr-double", "f64", "d")):
            self.assertEqual(found[name]["positions"], [kind, [2, 2, 3], packed("12" + code, *QUARTERS, *QUARTERS[::-1])])
            self.assertEqual(found[name]["time"], [kind, [2], packed("2" + code, 0, 0.5)])

    def test_tensorboard_s_tags_are_members_and_its_dates_are_not(self):
        events = (SEEDS / "tensorboard").read_bytes()
        _, found = self.collect({"a": events, "later": events.replace(struct.pack("d", 5), struct.pack("d", 6)),
                                 "note": events.replace(b"fine", b"poor"), "graph": events.replace(b"net", b"web")})
        self.assertEqual({name: found["a"][name] for name in ("loss", "loss (steps)", "rate", "grid", "weights (min)")}, {
            "loss": ["f32", [2], packed("2f", 0, 75)], "loss (steps)": ["i64", [2], packed("2q", 0, 300)],
            "rate": ["f32", [2], packed("2f", 0.5, 300.5)], "grid": ["f64", [6], packed("6d", *QUARTERS)],
            "weights (min)": ["f64", [1], packed("d", 0)]})
        self.assertEqual(found["a"]["weights (buckets)"], ["f64", [2], packed("2d", 3, 3)])
        self.assertEqual([found[name] == found["a"] for name in ("later", "note", "graph")], [True, False, False])
        self.check_gaps({"cut": (events[:-5], "damaged .*TensorBoard file: it ends inside a record"),
                         "garbled": (events.replace(b"\x04loss", b"\x7floss"), "an event is garbled")})

    def test_a_checkpoint_leaves_out_its_date_and_checksums(self):
        def checkpoint(date, digest, energy):
            strings = b"".join(struct.pack(">i4s", 3, string) for string in (b"1.0", b"", b"", b"", b"gmx", date))
            rest = struct.pack(">dii8s3i16ii", energy, 1, 6, b"md.log", 0, *[digest] * 18, 171819)
            return struct.pack(">i", 171817) + strings + rest
        _, found = self.collect({"a": checkpoint(b"Mon", 1, 0.1), "b": checkpoint(b"Tue", 200, 0.1),
                                 "c": checkpoint(b"Mon", 1, 0.2)})
        self.assertEqual(found["a"], {"state": ["binary", [], packed(">di", 0.1, 171819)]})
        self.assertEqual(found["a"], found["b"])
        self.assertNotEqual(found["a"], found["c"])

    def test_tables_as_people_write_them(self):
        tables = {
            "run 3\n\nt;u\n1;1.234,5\n# again\n2;1,250\ntotal 2": {
                "t": "1\n2\n", "u": "1234.5\n1.250\n", "other lines": "run 3\n#again\ntotal 2\n",
                "places of other lines": "1\n"},
            'n\tsum\n1,234\t"1,234.5"\n': {"n": "1234\n", "sum": "1234.5\n"},
            '"a","b"\n"r1",1.5,NA\n': {"column 1": "r1\n", "a": "1.5\n", "b": "NA\n"},
            "t , u ,\n1 , -inf ,\n": {"t": "1\n", "u": "-inf\n", "column 3": '""\n'},
            "energy\n0,5\n1,25e-07\n": {"energy": "0.5\n1.25e-07\n"},
            "Run 3,\nt,u\ns,eV\n\n1,2.5\n2,3.5\n": {"t": "1\n2\n", "u": "2.5\n3.5\n", "other lines": "Run 3,\ns,eV\n"},
            "step,count\n1,100000\n2,25\n": {"step": "1\n2\n", "count": "100000\n25\n"},
            "edges\n1,10\n2,25\n": {"column 1": "1\n2\n", "column 2": "10\n25\n", "other lines": "edges\n"},
            "E = 1,234567 eV\n": {"": "E = 1.234567 eV\n"},
            "mass;1,5\ncharge;2\n": {"": "mass;1.5\ncharge;2\n"},
        }
        texts = ("mass,1.5\ncharge,2\n", "step 1, energy 1.5\nstep 2, energy 2.5\n", "edge 1,2\nedge 3,45\n",
                 '{"u": [\n1.5,\n2.5\n]}\n')
        _, found = self.collect({f"t{place}": table.encode() for place, table in enumerate((*tables, *texts))})
        for place, (table, members) in enumerate(tables.items()):
            self.assertEqual(found[f"t{place}"], {name: text(cells) for name, cells in members.items()}, table)
        for place, plain in enumerate(texts, len(tables)):
            self.assertEqual(list(found[f"t{place}"]), [None], plain)

    def test_a_value_that_moves_to_an_empty_cell_is_a_difference(self):
        summary = self.sweep("sh", "-c", "[ $0 = 3 ] && a=0.5 || b=0.5; printf 't,u\n1,2.5\n%s\n%s\n' 2,$a 3,$b > t",
                             "{threads}", runs=1, options=("--config", "geometry", "--threads", 3))
        self.assertEqual(summary["verdict"], "diverges")

    def test_rows_stay_whole_where_lines_are_filtered(self):
        _, found = self.collect({"points": b"a,b\n1,2.5\n", "commas": b"a;b\n1;2,5\n"}, "--ignore", "^7")
        self.assertEqual((list(found["points"]), found["commas"]), ([None], {"": text("a;b\n1;2.5\n")}))

    def test_damaged_files(self):
        whole = {name: (SEEDS / name).read_bytes() for name in ("npy", "safetensors", "trr")}
        self.check_gaps({
            "data.npy": (whole["npy"][:-1], "damaged .*NumPy file: it ends inside its data"),
            "header.npy": (whole["npy"][:20], "ends inside its header"),
            "type.npy": (whole["npy"].replace(b"f8", b"f9"), "no known type"),
            "more.npy": (whole["npy"] + bytes(9), "is no array")})
        self.check_gaps({
            "cut": (whole["safetensors"][:-1], "damaged .*safetensors file: it ends inside its data"),
            "longer": (whole["safetensors"] + b"\0", "do not fill it"),
            "shape": (whole["safetensors"].replace(b"[2,3]", b"[2,4]"), "do not agree"),
            "cut.pkl": (pickle.dumps([0.5] * 9)[:-1], "pickle file: it is cut short"),
            "cut.trr": (whole["trr"][:-1], "damaged .*GROMACS trajectory file: it ends inside a frame"),
            "cut.cpt": (struct.pack(">9i", 171817, *[0] * 8), "GROMACS checkpoint file: it ends inside its state")})

    def test_a_long_list_of_damaged_files_says_that_it_is_cut(self):
        gaps = self.collect({f"{count}.npy": b"\x93NUMPY" for count in range(12)})[0]["gaps"]
        self.assertEqual((len(gaps), sum("more files that cannot be read" in gap for gap in gaps)), (9, 1))

    @needs_tool("gnuplot")
    def test_a_file_whose_errors_span_every_magnitude_is_plotted(self):
        for name, values in {"first": [1.0] * 64, "other": [1.001, 1e300] * 16 + [1.001] * 32}.items():
            (self.folder / name).write_bytes(struct.pack("64d", *values))
        summary = self.sweep("sh", "-c", "[ $0 = 3 ] && exec cp other u; cp first u", "{threads}", runs=1,
                             options=("--config", "geometry", "--threads", 3, "--output", "u:f64"))
        self.assertEqual(summary["verdict"], "drifts")
        self.assertIn("scaled error</tspan>", (self.store / "report.html").read_text())

    @needs_helper("vtk")
    def test_stored_and_damaged_vtk(self):
        whole = {seed.name: seed.read_bytes() for seed in (SEEDS / "vtk").iterdir()}
        for name, members in self.collect(whole)[1].items():
            self.assertEqual(members["PointData/u"], ["f64", [2, 3], packed("6d", *QUARTERS)], name)
            self.assertIn(b"Spacing = 1 1 1", layout := bytes.fromhex(members["layout"][2]))
            self.assertNotRegex(layout, b"Range|L2_NORM")
        self.check_gaps({"cut": (whole["raw-lz4"][:-20], "damaged .*VTK file: it ends inside its appended data"),
                         "open": (whole["ascii"][:-20], "on line"),
                         "word": (whole["ascii"].replace(b" 0.75", b" 0.7x"), "'PointData/u' has a word that is no number"),
                         "packed": (whole["inline-zlib"].replace(b"ZLib", b"LZMA"), "cannot be decompressed")})
