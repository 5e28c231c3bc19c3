"""Reads a block that CuPy's pool gives out a second time."""
import cupy

first = cupy.zeros(1000, dtype="uint32")
del first
second = cupy.empty(1000, dtype="uint32")  # unwritten
print("last", second.get()[-1])
