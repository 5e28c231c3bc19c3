#include "sweep/formats/helpers/hdf5_lzf.h"

#ifdef HAS_LZF
#include <errno.h>
#include <hdf5.h>
#include <lzf.h>

enum { LZF_FILTER = 32000, CHUNK_SIZE_SETTING = 2 };

/* h5py's third setting is the size of a chunk, but it may be missing, and an earlier filter may add to it. */
static size_t unpack(unsigned flags, size_t count, const unsigned *settings, size_t size, size_t *room,
                     void **chunk)
{
    size_t hint = count > CHUNK_SIZE_SETTING ? settings[CHUNK_SIZE_SETTING] : 0;
    for (size_t most = hint > size ? hint : size; flags & H5Z_FLAG_REVERSE && most > 0 && most <= UINT32_MAX;
         most *= 2) {
        void *unpacked = H5allocate_memory(most, false);
        size_t got = unpacked ? lzf_decompress(*chunk, (unsigned)size, unpacked, (unsigned)most) : 0;
        bool lacks_room = unpacked && errno == E2BIG;
        H5free_memory(got > 0 ? *chunk : unpacked);
        if (got > 0) {
            *chunk = unpacked;
            *room = most;
        }
        if (got > 0 || !lacks_room)
            return got;
    }
    return 0;
}

void hdf5_register_lzf(void)
{
    H5Zregister(
        &(H5Z_class2_t){H5Z_CLASS_T_VERS, LZF_FILTER, .decoder_present = 1, .name = "lzf", .filter = unpack});
}
#else
void hdf5_register_lzf(void)
{
}
#endif
