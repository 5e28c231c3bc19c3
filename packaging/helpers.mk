# The helper executables. Those that read containers (see sweep/formats/readers/containers.h) are each built where its library is found.

HELPER_FOLDER := sweep/formats/helpers
PKG_CONFIG ?= pkg-config
# The flags for a package, or else the fallback. A cluster's modules often set only the compiler's search paths.
package_flags = $(patsubst -I%,-isystem %,$(or $(shell $(PKG_CONFIG) --cflags --libs $(1) 2>/dev/null),$(2)))
# The flags, where the header and the function are there. The function tells a version that is recent enough.
if_has = $(if $(shell echo 'int main(void) { void *volatile used = $(2); return !used; }' | $(CC) $(CPPFLAGS) $(LDFLAGS) \
             $(addprefix -include ,$(1)) -x c - $(3) -o /dev/null 2>/dev/null && echo yes),$(3))

ifeq ($(origin ARCHIVE_FLAGS),undefined)
ARCHIVE_FLAGS := $(call if_has,archive.h zlib.h,archive_read_support_format_rar5,$(call package_flags,libarchive zlib,-larchive -lz))
endif
ifeq ($(origin HDF5_FLAGS),undefined)
HDF5_FLAGS := $(call if_has,hdf5.h,H5Dwrite_chunk,$(call package_flags,hdf5,-lhdf5))
endif
ifeq ($(origin LZF_FLAGS),undefined)
LZF_FLAGS := $(call if_has,lzf.h,lzf_decompress,$(call package_flags,liblzf,-llzf) -DHAS_LZF)
endif
ifeq ($(origin NETCDF_FLAGS),undefined)
NETCDF_FLAGS := $(call if_has,netcdf.h netcdf_mem.h,nc_open_mem,$(call package_flags,netcdf,-lnetcdf))
endif
ifeq ($(origin VTK_FLAGS),undefined)
VTK_FLAGS := $(call package_flags,expat nettle zlib liblz4 liblzma,-lexpat -lnettle -lz -llz4 -llzma)
VTK_FLAGS := $(if $(call links,expat.h,$(addprefix -include ,nettle/base64.h zlib.h lz4.h lzma.h) $(VTK_FLAGS)),$(VTK_FLAGS))
endif

HELPER := $(BUILD)/lib/riffle/riffle-read
HELPERS := $(if $(ARCHIVE_FLAGS),$(HELPER)-archive) $(if $(HDF5_FLAGS),$(HELPER)-hdf5) $(if $(NETCDF_FLAGS),$(HELPER)-netcdf) \
           $(if $(VTK_FLAGS),$(HELPER)-vtk)
HELPER_INCLUDES := $(filter-out -l% -L% -Wl%,$(ARCHIVE_FLAGS) $(HDF5_FLAGS) $(LZF_FLAGS) $(NETCDF_FLAGS) $(VTK_FLAGS))
helper_objects = $(call objects,$(wildcard $(addprefix $(HELPER_FOLDER)/,$(1))))

all: $(HELPERS)

$(call helper_objects,*.c): INCLUDES := $(HELPER_INCLUDES)

$(HELPER)-archive: LINKED := $(ARCHIVE_FLAGS)
$(HELPER)-archive: $(call helper_objects,archive.c) $(call objects,$(addprefix sweep/formats/readers/,pickle_steps.c pickle_arrays.c numpy_header.c reading.c))
$(HELPER)-hdf5: LINKED := $(HDF5_FLAGS) $(LZF_FLAGS)
$(HELPER)-hdf5: $(call helper_objects,hdf5*.c blocks.c conventions.c)
$(HELPER)-netcdf: LINKED := $(NETCDF_FLAGS)
$(HELPER)-netcdf: $(call helper_objects,netcdf.c blocks.c conventions.c)
$(HELPER)-vtk: LINKED := $(VTK_FLAGS)
$(HELPER)-vtk: $(call helper_objects,vtk*.c)
$(HELPERS): $(call helper_objects,main.c) $(call objects,$(call sources,common/base) sweep/model/value_type.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(filter -l% -L% -Wl%,$(LINKED)) $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,$(filter -L%,$(LINKED))) -lm -o $@

# The PTX pass at load time. The preloads only choose what to give it.
TWIN_HELPER := $(BUILD)/lib/riffle/riffle-twin
all: $(TWIN_HELPER)
$(TWIN_HELPER): $(call objects,$(call sources,interposer/ptx/helper interposer/ptx common/base))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -ldl -lm -o $@

$(filter %-amplify.so.$(ABI) %-watch.so.$(ABI),$(PRELOADS)): $(call objects,$(addprefix interposer/ptx/,cubin.c fatbin.c))
