/* LZF is built into h5py but not into HDF5, so h5py's users seldom have a plugin for it. */
#ifndef RIFFLE_HELPERS_HDF5_LZF_H
#define RIFFLE_HELPERS_HDF5_LZF_H

/* Does nothing in a build without liblzf. */
void hdf5_register_lzf(void);

#endif
