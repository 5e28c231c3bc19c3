"""write_containers.py KIND: writes files of that kind with their own libraries, and expected.json.

For each file and member, that has the type, shape and bytes of what the library reads back."""
import bz2
import gzip
import io
import json
import lzma
import sys
import tarfile
import zipfile

import numpy as np

expected = {}
random = np.random.default_rng(14)


def expect(file, member, values):
    if isinstance(values, (str, bytes)):
        entry = ("text", [], values.encode()) if isinstance(values, str) else ("unstated", [], values)
    else:
        values = np.asarray(values)
        if values.dtype.kind == "c":
            values = np.stack([values.real, values.imag], axis=-1)
        if values.dtype.kind in "iu" and values.size == 1:
            return expect(file, member, f"{values.item()}\n")
        native = values.astype(values.dtype.newbyteorder("="), order="C")
        kind = "f80" if native.itemsize == 16 else f"{native.dtype.kind}{8 * native.itemsize}"
        data = native.tobytes()
        if kind == "f80":
            data = b"".join(data[at:at + 10] + bytes(6) for at in range(0, len(data), 16))
        entry = (kind, list(values.shape), data)
    expected.setdefault(file, {})[member] = [*entry[:2], entry[2].hex()]


def sample(code, shape):
    dtype = np.dtype(code)
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype.newbyteorder("=")).astype(dtype)
    values = random.normal(size=shape).astype(np.longdouble) / 3
    return (values + 1j * values[::-1] if dtype.kind == "c" else values).astype(dtype)


def marked(values, where):
    """As riffle shows a fill value."""
    values = np.array(values)
    values.view(f"u{values.itemsize}")[where] = 0x7FC00001 if values.itemsize == 4 else 0x7FF8000020000000
    return values


def hdf5_numbers(h5py):
    layouts = {"plain": {}, "chunked": dict(chunks=(2, 3, 4)),
               "packed": dict(chunks=(3, 2, 2), compression="gzip", shuffle=True, fletcher32=True)}
    codes = [order + code for order in "<>" for code in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()] + ["<f16", "<c32"]
    for version in ("earliest", "latest"):
        with h5py.File(name := f"{version}.h5", "w", libver=version) as file:
            for code in codes:
                for layout, options in layouts.items():
                    data = file.create_dataset(f"{layout}/{code}", data=sample(code, (5, 4, 7)), track_times=True, **options)
                    expect(name, data.name[1:], data[...])
                file.attrs[code] = sample(code, 3)
                expect(name, "@" + code, file.attrs[code])
    with h5py.File(name := "shapes.h5", "w") as file:
        for member, values in dict(scalar=0.1, count=7, empty=np.zeros((0, 3)), one=[2.5]).items():
            file[member] = values
            expect(name, member, file[member][()])
        file["null"] = h5py.Empty("f4")
        expect(name, "null", np.zeros(0, "f4"))
        file["deep"] = sample("f4", (2,) * 10)
        expect(name, "deep", file["deep"][...].reshape((2,) * 7 + (8,)))
        file.create_dataset("sparse", (9, 9), "f8", chunks=(2, 2), fillvalue=-1.5, maxshape=(None, 9))[3, 4] = 1
        # More chunks side by side than one read may touch.
        file.create_dataset("columns", data=sample("i2", (3, 4200)), chunks=(3, 1))
        for member in ("sparse", "columns"):
            expect(name, member, file[member][...])


def hdf5_structures(h5py):
    with h5py.File(name := "structures.h5", "w", userblock_size=512) as file:
        rows = np.zeros(3, [("id", ">i2"), ("at", "f4", (2, 3)), ("inner", [("z", "c16"), ("tag", "S4")]),
                            ("note", h5py.string_dtype())])
        rows["id"], rows["at"], rows["inner"]["z"] = sample("i2", 3), sample("f4", (3, 2, 3)), sample("c16", 3)
        rows["inner"]["tag"], rows["note"] = [b"a", b"four", b""], ["x 1.5", "\u00e9", ""]
        file["rows"] = rows
        rows = file["rows"][...]
        for member, values in {"id": rows["id"], "at": rows["at"], "inner.z": rows["inner"]["z"],
                               "inner.tag": "a\nfour\n\n", "note": "x 1.5\n\u00e9\n\n"}.items():
            expect(name, "rows." + member, values)
        ragged = file.create_dataset("ragged", (3,), h5py.vlen_dtype("f8"))
        ragged[0], ragged[2] = [1.5, 2.5], [3.5]
        expect(name, "ragged", np.concatenate(ragged[...]))
        expect(name, "ragged (lengths)", np.array([2, 0, 1], "u8"))
        file.create_dataset("phase", data=[1, 300, 7], dtype=h5py.enum_dtype({"gas": 1, "solid": 300}, ">i2"))
        expect(name, "phase", np.array([1, 300, 7], "i2"))
        file["flags"] = [True, False]
        expect(name, "flags", np.array([1, 0], "i1"))
        file["opaque"] = np.void(b"\1\0\2")
        expected[name]["opaque"] = ["bytes", [3], "010002"]
        file["refs"] = np.array([file["phase"].ref, file["flags"].ref], h5py.ref_dtype)
        expect(name, "refs", "phase\nflags\n")
        file.create_dataset("region", (1,), h5py.regionref_dtype)[0] = file["phase"].regionref[1:3]
        expect(name, "region", "/phase 2 1:2\n")

        quad = h5py.h5t.IEEE_F64LE.copy()
        quad.set_size(16), quad.set_precision(128), quad.set_fields(127, 112, 15, 0, 112), quad.set_ebias(16383)
        one_and_a_bit = np.frombuffer((16383 << 112 | 1).to_bytes(16, "little"), "V16")
        h5py.h5d.create(file.id, b"quad", quad, h5py.h5s.create_simple((1,))).write(
            h5py.h5s.ALL, h5py.h5s.ALL, one_and_a_bit, mtype=quad)
        expect(name, "quad", np.array([1], np.longdouble))
        expect(name, "quad (remainder)", np.array([2.0**-112], np.longdouble))

        group = file.create_group("g")
        group["cycle"], group["same"] = file["/"], file["flags"]
        group["soft"], group["far"] = h5py.SoftLink("/nowhere"), h5py.ExternalLink("shapes.h5", "/scalar")
        group[b"odd \xff\n"] = [0.5]
        expect(name, "g/odd \\xff\\x0a", [0.5])
        file.create_group("hollow")
        layout = h5py.VirtualLayout((1,), "f8")
        layout[:] = h5py.VirtualSource("shapes.h5", "one", (1,))
        file.create_virtual_dataset("view", layout)
        group.attrs.update(units="m/s", host_check=np.bytes_("yes"), dateCreated="today", history=["a", "b"],
                           threads=8, dt=0.25)
        expect(name, "g@threads", 8)
        expect(name, "g@dt", 0.25)
        expect(name, "(metadata)", "g/cycle is also /\ng/far links to shapes.h5:/scalar\ng/same is also /flags\n"
               "g/soft links to /nowhere\ng@host_check = yes\ng@units = m/s\nhollow is an empty group\n"
               "view shows shapes.h5:one\n")
    with open(name, "r+b") as file:
        file.write(b"step 3")
    expect(name, "(user block)", "step 3\n")
    h5py.File("nothing.h5", "w").close()
    expect("nothing.h5", "", "")


def hdf5():
    import h5py
    hdf5_numbers(h5py)
    hdf5_structures(h5py)


def netcdf():
    import netCDF4
    for form in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"):
        codes = "i1 i2 i4 f4 f8".split() + "u1 u2 u4 i8 u8".split() * (form in ("NETCDF3_64BIT_DATA", "NETCDF4"))
        with netCDF4.Dataset(name := form + ".nc", "w", format=form) as file:
            file.history, file.title, file.dt = "today", "waves", 0.5
            for dimension, extent in dict(time=None, x=3, y=5).items():
                file.createDimension(dimension, extent)
            for code in codes:
                for order in ("native", "big")[:1 + form.startswith("NETCDF4")]:
                    stored = ">" * (order == "big") + code
                    variable = file.createVariable(f"{order}_{code}", stored, ("x", "y"), zlib=True, endian=order)
                    variable[:] = sample(code, (3, 5))
                file.createVariable("record_" + code, code, ("time", "x"))[:4] = sample(code, (4, 3))
            file.createVariable("x", "f8", ("y",))[:] = sample("f8", 5)
            file.createVariable("scalar", "f4")[...] = 1.25
            for member, variable in file.variables.items():
                expect(name, member, variable[...].data)
            file.createVariable("unwritten", "f4", ("x",))[1] = 2
            expect(name, "unwritten", marked(np.full(3, 2, "f4"), [0, 2]))
            packed = file.createVariable("packed", "i2", ("x",), fill_value=-32000)
            packed.scale_factor, packed.add_offset = 0.01, 273.0
            packed[:2] = [280.5, 270.25]
            for member, values in {"packed": marked(packed[:].data, 2), "packed@_FillValue": -32000, "@dt": 0.5,
                                   "packed@scale_factor": 0.01, "packed@add_offset": 273.0}.items():
                expect(name, member, values)
            file.createVariable("names", "S1", ("x", "y"))[:] = netCDF4.stringtochar(np.array(["ab", "cdefg", ""], "S5"))
            expect(name, "names", "ab\ncdefg\n\n")
            expect(name, "(metadata)", "@title = waves\n")


def tar_of(files, **options):
    with tarfile.open(fileobj=(packed := io.BytesIO()), **{"mode": "w", **options}) as archive:
        for name, data in files:
            entry = tarfile.TarInfo(name)
            if isinstance(data, str):
                entry.type, entry.linkname, data = tarfile.SYMTYPE, data, b""
            entry.size, entry.mtime, entry.uname = len(data), int(random.integers(1 << 30)), "someone"
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def zip_of(files, method):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return packed.getvalue()


def archives():
    text, noise = b"energy = 1.5\n" * 3, b"\0" + random.bytes(200001)
    files = {"a.gz": gzip.compress(noise), "a.bz2": bz2.compress(noise), "a.xz": lzma.compress(noise, preset=0),
             "a.lzma": lzma.compress(noise, lzma.FORMAT_ALONE, preset=0),
             "parts.gz": gzip.compress(noise[:9]) + gzip.compress(noise[9:]) + bytes(40)}
    for name in files:
        expect(name, "", noise)
    for name, data in [(f"empty.{module.__name__}", module.compress(b"")) for module in (gzip, bz2, lzma)]:
        files[name] = data
        expect(name, "", b"")
    inside = [("d/noise", noise), ("d/\u00e9 " + "long" * 20, text), ("empty", b"")]
    packed = {f"{method}.zip": zip_of([("d/", b""), *inside], method)
              for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2)}
    packed |= {f"{form}.tar": tar_of(inside, format=form) for form in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT,
                                                                       tarfile.PAX_FORMAT)}
    packed |= {"a.tar.gz": tar_of(inside, mode="w:gz"), "joined.tar": tar_of(inside[:1]) + tar_of(inside[1:])}
    for name in packed:
        for member, data in inside:
            expect(name, member, data)
    files |= packed
    files["nested"] = zip_of([("in.tgz", gzip.compress(tar_of([("./o.txt.xz", lzma.compress(text, preset=0))])))], 0)
    expect("nested", "in.tgz/o.txt.xz", text)
    files["odd.tar"] = tar_of([("a", b"1"), ("a", b"2"), ("a (2)", b"3"), ("../up", b"4"),
                               ("\udcff\n", b"5"), ("link", "a")],
                              format=tarfile.GNU_FORMAT)
    for member, data in {"a": b"1", "a (2)": b"2", "a (2) (2)": b"3", "../up": b"4", "\\xff\\x0a": b"5",
                         "link": "a link to a\n"}.items():
        expect("odd.tar", member, data)
    files["model.pt"] = zip_of([("model/data/0", noise), ("model/.data/serialization_id", b"123")], 0)
    expect("model.pt", "model/data/0", noise)
    for name, data in files.items():
        with open(name, "wb") as file:
            file.write(data)


def write(kind):
    kind()
    with open("expected.json", "w") as listing:
        json.dump(expected, listing)


if __name__ == "__main__":
    write({"hdf5": hdf5, "netcdf": netcdf, "archives": archives}[sys.argv[1]])
