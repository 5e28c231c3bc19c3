"""HDF5, NetCDF and archives give the members that their own libraries read, and a damaged one never passes."""
import gzip
import io
import shutil
import tarfile
import zipfile

from decoding import SYSTEM_PYTHON, Decoding, written
from harness import BUILD, needs_helper


def tar_of(**files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]


class Containers(Decoding):
    @needs_helper("hdf5")
    def test_hdf5(self):
        self.assertIn("such as 'structures.h5:g@dateCreated'", " ".join(self.check_against_library("hdf5")["ignored"]))

    @needs_helper("hdf5", "netcdf")
    def test_netcdf(self):
        self.check_against_library("netcdf")

    @needs_helper("archive")
    def test_archives(self):
        self.check_against_library("archives")

    @needs_helper("hdf5", "netcdf")
    def test_damaged_datasets(self):
        files = {f"{form}.nc": ((written("netcdf") / f"NETCDF3_{form}.nc").read_bytes()[:-4], "NetCDF file: it is cut")
                 for form in ("CLASSIC", "64BIT_OFFSET", "64BIT_DATA")}
        classic = (written("netcdf") / "NETCDF3_CLASSIC.nc").read_bytes()
        self.start(SYSTEM_PYTHON, "-c", "from netCDF4 import Dataset\n"
                   "with Dataset('made', 'w', format='NETCDF3_CLASSIC') as file: "
                   "file.createVariable('u', 'f8')[...] = 0.1", check=True)
        files["last byte.nc"] = ((self.folder / "made").read_bytes()[:-1], "NetCDF file: it is cut")
        files["count.nc"] = (classic[:12] + b"\x10" + classic[13:], "damaged .*NetCDF file")
        whole = (written("hdf5") / "latest.h5").read_bytes()
        files["cut.h5"] = (whole[:-1], "damaged .*HDF5 file: truncated")
        files["flipped.h5"] = (flipped(whole, whole.index(b"OHDR") + 20), "damaged .*HDF5 file: .*checksum")
        self.check_gaps(files)

    @needs_helper("archive")
    def test_damaged_archives(self):
        def sample(name):
            return (written("archives") / name).read_bytes()
        self.check_gaps({"more.bz2": (sample("a.bz2") + b"energy = 2\n", "other bytes follow"),
                         "open.tar": (tar_of(a=b"1", b=b"2")[:1024], "cut short")})
        self.check_gaps({"cut.gz": (sample("a.gz")[:-1], "cut short"),
                         "flipped.gz": (flipped(sample("a.gz"), 500), "incorrect data check"),
                         "more.gz": (sample("a.gz") + b"energy = 2\n", "damaged"),
                         "cut.xz": (sample("a.xz")[:-1], "damaged"),
                         "cut.bz2": (sample("a.bz2")[:-9], "damaged"),
                         "cut.tar": (sample("0.tar")[:9000], "damaged"),
                         "cut.zip": (sample("8.zip")[:-22], "list of files is missing"),
                         "flipped.zip": (flipped(sample("0.zip"), 500), "CRC")})

    @needs_helper("archive")
    def test_damage_inside_an_archive_spares_the_rest(self):
        summary, found = self.collect({"a.tar": tar_of(bad=gzip.compress(b"1")[:-2], good=gzip.compress(b"2"))})
        self.assertEqual(len(summary["gaps"]), 1)
        self.assertIn("'a.tar:bad'", summary["gaps"][0])
        self.assertEqual(found["a.tar"]["good"], ["unstated", [], b"2".hex()])

    @needs_helper("archive")
    def test_limits(self):
        deep = [b"1"]
        while len(deep) <= 17:
            deep.append(gzip.compress(deep[-1]))
        with zipfile.ZipFile(stated := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("zeros", bytes(2 << 20))
        small = gzip.compress(bytes(1 << 18))
        self.check_gaps({"deep": (deep[17], "more than 16 deep"),
                         "zeros.gz": (gzip.compress(bytes(2 << 20)), "more than 1 MiB"),
                         "zeros.zip": (stated.getvalue(), "more than 1 MiB"),
                         "many.tgz": (gzip.compress(tar_of(**dict.fromkeys("abcde", small))), "more than 1 MiB")},
                        "--max-output", 1 / 64)
        self.assertEqual(self.collect({"deep": deep[16]})[1]["deep"], {"": ["unstated", [], b"1".hex()]})

    def made_by_h5py(self, statements):
        written("hdf5")
        self.start(SYSTEM_PYTHON, "-c", f"import h5py\nwith h5py.File('made', 'w') as file: {statements}", check=True)
        return (self.folder / "made").read_bytes()

    @needs_helper("hdf5")
    def test_a_dataset_that_only_claims_to_be_huge(self):
        files = {kind: (self.made_by_h5py(f"file.create_dataset('u', (2**20, 2**20), '{kind}', chunks=True)"), "more than")
                 for kind in ("f8", "S8")}
        self.check_gaps(files)

    @needs_helper("hdf5")
    def test_lzf(self):
        if "liblzf" not in self.start("readelf", "-d", BUILD / "lib/riffle/riffle-read-hdf5").stdout:
            self.skipTest("needs liblzf")
        made = self.made_by_h5py("file.create_dataset('u', data=[7] * 999, dtype='u1', compression='lzf', fletcher32=True); "
                                 "file.create_dataset('s', (999,), h5py.string_dtype(), compression='lzf')[0] = 'a'")
        self.assertEqual(self.collect({"a.h5": made})[1]["a.h5"],
                         {"u": ["u8", [999], "07" * 999], "s": ["text", [], "61" + "0a" * 999]})

    @needs_helper("hdf5")
    def test_a_missing_filter_is_named_and_its_bytes_compared(self):
        made = self.made_by_h5py("file['plain'] = [0.5]; file.create_dataset('u', (4,), 'f8', chunks=(2,), compression=400, "
                                 "allow_unknown_filter=True).id.write_direct_chunk((2,), b'packed')")
        summary, found = self.collect({"a.h5": made})
        self.assertRegex(" ".join(summary["not_tested"]), "'a.h5:u'.* needs HDF5's filter 400")
        self.assertEqual(found["a.h5"]["plain"][0], "f64")
        self.assertIn(b"packed".hex(), found["a.h5"]["u"][2])

    def test_a_missing_helper_is_named_and_the_bytes_compared(self):
        (prefix := self.folder / "prefix" / "bin").mkdir(parents=True)
        shutil.copy(BUILD / "bin/riffle", prefix)
        shutil.copytree(BUILD / "lib/riffle", prefix.parent / "lib/riffle", ignore=shutil.ignore_patterns("riffle-read-*"))
        done = self.start(prefix / "riffle", "run", "--runs", 2, "--config", "repeat", "--", "sh", "-c",
                          "head -c 9 /dev/urandom | gzip > a.gz")
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"(?s)'a.gz'.*built\s+without\s+libarchive")
