"""In a binary file of unknown layout, a last bit of a float drifts, a changed integer diverges, and neither passes."""
import random
import struct

from harness import Case

# A header, and the struct of each row, whose first integer or float is the one to change.
LAYOUTS = {"doubles after a header": (b"SIM1\1\0\0\0\xc8\0\0\0", "<d"),
           "floats at an odd place": (b"mesh v2 binary\n", "<f"),
           "big-endian doubles": (b"# vtk DataFile Version 3.0\nBINARY\n", ">d"),
           "big-endian floats": (b"\0\0\0\2\0\0\0\xc8", ">f"),
           "packed structs": (b"", "<i3d"),
           "mixed structs": (b"PARTICLE", "<2ifd"),
           "big-endian structs": (b"", ">i2f")}
ROWS, CHANGED = 200, 77


def file_of(header, form, changed_codes=""):
    draw, data = random.Random(5), bytearray(header)
    codes = form[1:].replace("2i", "ii").replace("2f", "ff").replace("3d", "ddd")
    for row in range(ROWS):
        for code in codes:
            value = bytearray(struct.pack(form[0] + code, 3 * row if code == "i" else draw.uniform(-50, 50)))
            if row == CHANGED and code in changed_codes:
                value[0 if form[0] == "<" else -1] ^= 1
                changed_codes = ""
            data += value
    return data


class Inference(Case):
    def compare(self, layouts, changed_codes):
        for version, codes in (("first", ""), ("other", changed_codes)):
            (self.folder / version).mkdir()
            for name, layout in layouts.items():
                (self.folder / version / name).write_bytes(file_of(*layout, codes))
        summary = self.sweep("sh", "-c", "[ $0 = 3 ] && exec cp other/* .; cp first/* .", "{threads}", runs=1,
                             options=("--config", "geometry", "--threads", 3, "--tolerance", 0.01))
        self.assertFalse(summary["within_tolerance"])
        return {quantity["output"]: quantity for quantity in summary["quantities"]}

    def test_a_last_bit_drifts(self):
        found = self.compare(LAYOUTS, "fd")
        for name, (_, form) in LAYOUTS.items():
            self.assertEqual((found[name]["verdict"], found[name]["values_differing"]), ("drifts", 1), name)
            fraction_bits = 23 if "f" in form else 52
            self.assertTrue(0.5 <= found[name]["max_rel_error"] * 2**fraction_bits <= 1.01, found[name])

    def test_an_integer_among_floats_diverges(self):
        layouts = {name: layout for name, layout in LAYOUTS.items() if "i" in layout[1]}
        verdicts = {name: quantity["verdict"] for name, quantity in self.compare(layouts, "i").items()}
        self.assertEqual(verdicts, dict.fromkeys(layouts, "diverges"))
