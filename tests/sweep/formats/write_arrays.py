"""write_arrays.py KIND: as write_containers.py, for the formats that riffle parses itself."""
import csv
import itertools
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from write_containers import expect, expected, sample, write

INTEGERS = "i1 u1 i2 u2 i4 u4 i8 u8".split()


def expect_raw(file, member, kind, data, shape=()):
    expected.setdefault(file, {})[member] = [kind, list(shape), data.hex()]


def expect_fields(file, name, values):
    for field in values.dtype.names or ():
        expect_fields(file, f"{name}.{field}".lstrip("."), values[field])
    if values.dtype.kind in "SU":
        expect(file, name, "".join(f"{item}\n" for item in values.astype(str).flat))
    elif not values.dtype.names:
        expect(file, name, values.astype({"b": "u1", "M": "i8", "m": "i8"}.get(values.dtype.kind, values.dtype)))


def numpy_files():
    arrays = {f"{code}{order}{layout}": np.array(sample(order + code, (5, 4, 3)), order=layout)
              for code in INTEGERS + "f2 f4 f8 f16 c8 c16 c32".split() for order in "<>" for layout in "CF"}
    inner = np.dtype([("flag", "?"), ("z", ">c8")], align=True)
    records = np.zeros((3, 2), np.dtype([(("a title", "id"), "i2"), ("x", ">f8", (2, 3)), ("in", inner, 2), ("é 温", "U3"),
                                         ("tag", "S4")], align=True), order="F")
    records["id"], records["x"] = sample("i2", (3, 2)), sample("f8", (3, 2, 2, 3))
    records["in"]["z"] = sample("c8", (3, 2, 2))
    records["é 温"], records["tag"], records["in"]["flag"] = [["é温😀", "b"]] * 3, b"ab", [True, False]
    arrays |= {"records": records, "scalar": np.array(0.1), "empty": np.zeros((0, 3)), "words": np.array(["a", "温b"], ">U2"),
               "dates": np.array(["2001-02-03", "1950-01-01"], "M8[s]"), "long": np.asfortranarray(sample("f8", (130, 70)))}
    for name, values in arrays.items():
        np.save(name, values)
        expect_fields(f"{name}.npy", "", np.load(f"{name}.npy"))
    with open("several", "wb") as file:
        for values in (*(frames := sample("f4", (3, 2, 2))), last := sample("i8", 4)):
            np.lib.format.write_array(file, values, version=(2, 0))
    expect("several", "", frames)
    expect("several", "array 2", last)


def npz():
    for save in (np.savez, np.savez_compressed):
        save(name := f"{save.__name__}.npz", u=sample(">f8", (4, 5)).T, n=sample("i4", 3))
        for key, values in np.load(name).items():
            expect(name, f"{key}.npy", values)


def pickles():
    codes = INTEGERS + "f2 f4 f8 c8 c16".split()
    arrays = {order + code: sample(order + code, (2, 3)) for code in codes for order in "<>"}
    arrays["like a flag"] = np.frombuffer(b"F\0\0\0F\0\0\0", "f4")
    floats, scalars, columns = [0.1, -2e300, 7.0], sample("f4", 3), np.asfortranarray(sample("f8", (2, 3)))
    saved = {"fit": SimpleNamespace(arrays=arrays), "steps": [{"e": e, "n": 2**70} for e in floats],
             "scalars": list(scalars), "columns": columns, "raw": b"\xff\0"}
    saved["itself"] = saved
    for protocol in (2, 3, 4, 5):
        Path(name := f"{protocol}.pkl").write_bytes(pickle.dumps(saved, protocol))
        for key, values in arrays.items():
            expect(name, f"fit.arrays.{key}", values)
        expect(name, "steps.e", floats)
        expect(name, "scalars", scalars)
        expect(name, "columns", columns.ravel("F"))
    expect_raw(name, "byte string 1", "binary", saved["raw"])
    np.save("objects", {"u": scalars})
    expect("objects.npy", "u", scalars)
    Path("many").write_bytes(pickle.dumps({f"k{i}": i / 2 for i in range(600)}))
    expect("many", "k499", [249.5])
    expect("many", "later values", np.arange(500, 600) / 2)


def torch():
    import torch
    tensors = {code: torch.from_numpy(sample(code, (3, 4))) for code in INTEGERS + "f2 f4 f8 c8 c16".split()}
    narrow = {"bf16": torch.bfloat16, "f8e4m3": torch.float8_e4m3fn, "f8e5m2": torch.float8_e5m2}
    narrow = {kind: tensors["f4"].to(dtype) for kind, dtype in narrow.items()}
    layer = torch.nn.Linear(2, 3)
    torch.save(tensors | narrow | {"model": layer.state_dict(), "loss": np.float64(0.1)}, "a.pt")
    for name, values in (tensors | {f"model.{key}": values for key, values in layer.state_dict().items()}).items():
        expect("a.pt", name, values.numpy())
    for kind, values in narrow.items():
        expect_raw("a.pt", kind, kind, values.view(torch.uint8).numpy().tobytes(), values.shape)
    expect("a.pt", "a/data.pkl/loss", [0.1])


def tables():
    names = ["step", "energy, in eV", "note"]
    rows = list(zip(range(4), (sample("f8", 4) * 1e-4).tolist(), ["a", "b;c,d", "e\nf", ""]))
    for count, (separator, quoting, ending, mark) in enumerate(itertools.product(
            ",;\t|", (csv.QUOTE_MINIMAL, csv.QUOTE_ALL), ("\n", "\r\n"), ".,")):
        with open(name := f"table{count}", "w", newline="", encoding="utf-8" if ending == "\n" else "utf-8-sig") as file:
            csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
                [names, *([step, repr(energy).replace(".", mark), note] for step, energy, note in rows)])
        for column, cells in zip(names, zip(*rows)):
            expect(name, column, "".join((str(cell).replace("\n", " ") or '""') + "\n" for cell in cells))
    for name, header in {"bare": "", "commented": "x,y"}.items():
        np.savetxt(name, values := sample("f8", (3, 2)), delimiter=",", header=header)
        for column, cells in zip(header.split(",") if header else ("column 1", "column 2"), values.T):
            expect(name, column, "".join(f"{cell:.18e}\n" for cell in cells))


def safetensors():
    import ml_dtypes
    from safetensors.numpy import save_file
    tensors = {code: sample(code, (3, 4)) for code in INTEGERS + ["f2", "f4", "f8", "c8"]}
    tensors |= {"mask": np.array([True, False]), "scalar": np.array(0.5), "empty": np.zeros((0, 2), "f4")}
    narrow = {"bf16": ml_dtypes.bfloat16, "f8e4m3": ml_dtypes.float8_e4m3fn, "f8e5m2": ml_dtypes.float8_e5m2}
    narrow = {kind: sample("f4", (2, 3)).astype(dtype) for kind, dtype in narrow.items()}
    save_file(tensors | narrow, "model", metadata={"b": "2", "a": "1"})
    for name, values in tensors.items():
        expect_fields("model", name, values)
    for kind, values in narrow.items():
        expect_raw("model", kind, kind, values.tobytes(), values.shape)
    expect("model", "__metadata__", '{\n "a": "1",\n "b": "2"\n}')


def meshio():
    import meshio
    fields = {code: sample(code, (5, 3)) for code in INTEGERS + ["f4", "f8"]}
    mesh = meshio.Mesh(sample("f8", (5, 3)), [("line", [[0, 1], [2, 3]])], point_data=fields)
    for compression, header in itertools.product((None, "zlib", "lzma"), ("UInt32", "UInt64")):
        meshio.vtu.write(name := f"{compression}{header}", mesh, compression=compression, header_type=header)
        expect(name, "Points", mesh.points)
        for field, values in fields.items():
            expect(name, f"PointData/{field}", values)


def vtk():
    import vtk
    from vtk.util.numpy_support import numpy_to_vtk
    fields = {code: sample(code, (24, 3)) for code in INTEGERS + ["f4", "f8"]}
    (image := vtk.vtkImageData()).SetDimensions(2, 3, 4)
    for field, values in fields.items():
        (array := numpy_to_vtk(values)).SetName(field)
        image.GetPointData().AddArray(array)
    (labels := vtk.vtkStringArray()).SetName("labels")
    for label in ("one", "two words"):
        labels.InsertNextValue(label)
    image.GetFieldData().AddArray(labels)
    for mode, compressor, order, header in itertools.product(
            ("Ascii", "Binary", "Appended", "Raw"), ("None", "ZLib", "LZ4", "LZMA"), ("Little", "Big"), (32, 64)):
        (writer := vtk.vtkXMLImageDataWriter()).SetFileName(name := f"{mode}{compressor}{order}{header}")
        for setting in (f"DataModeTo{mode.replace('Raw', 'Appended')}", f"CompressorTypeTo{compressor}",
                        f"ByteOrderTo{order}Endian", f"HeaderTypeToUInt{header}"):
            getattr(writer, f"Set{setting}")()
        writer.SetEncodeAppendedData(mode != "Raw")
        writer.SetBlockSize(200)
        writer.SetInputData(image)
        assert writer.Write()
        expect(name, "FieldData/labels", "one\ntwo words\n")
        for field, values in fields.items():
            if (mode, field) != ("Ascii", "f4"):  # whose digits are read as a double
                expect(name, f"PointData/{field}", values)


write({"npy": numpy_files, "npz": npz, "pickles": pickles, "tables": tables, "safetensors": safetensors, "meshio": meshio,
       "vtk": vtk, "torch": torch}[sys.argv[1]])
