"""Adds into a few bins with atomics, in a function that XLA compiles."""
import jax
import numpy

terms = numpy.random.default_rng(1).normal(size=1 << 16).astype("float32")
bins = numpy.arange(1 << 16) % 8
sums = jax.jit(lambda terms, bins: jax.ops.segment_sum(terms, bins, 8))(terms, bins)  # rounds
print(*(f"{each:.9g}" for each in sums.tolist()))
