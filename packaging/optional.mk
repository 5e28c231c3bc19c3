# Finds the optional parts. One that is installed but does not work is left out with a note, unless the user has named it.

# Whether a program with this header links with these flags.
links = $(shell echo 'int main(void) { return 0; }' | $(CC) $(CPPFLAGS) $(LDFLAGS) -include $(1) -x c - $(2) -o /dev/null 2>/dev/null && echo yes)
# The first argument, where the second is not empty.
if_usable = $(and $(1),$(if $(2),$(1),$(warning Building without $(1): $(3))))

ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
NVCC := $(call if_usable,$(NVCC),$(and $(NVCC),$(shell $(NVCC) -arch=$(CUDA_ARCH) -E -x cu /dev/null >/dev/null 2>&1 && echo yes)),it \
            refuses $(CUDA_ARCH) or this host compiler)
endif

# Only `riffle scan` and `riffle cc --loops` need libclang. Version 17 or later sees into macros.
ifeq ($(origin LLVM_PREFIX),undefined)
LLVM_PREFIX := $(patsubst %/include/clang-c/Index.h,%,$(lastword \
                   $(sort $(wildcard /usr/include/clang-c/Index.h /usr/lib/llvm-*/include/clang-c/Index.h))))
LLVM_PREFIX := $(call if_usable,$(LLVM_PREFIX),$(call links,clang-c/Index.h,-isystem $(LLVM_PREFIX)/include \
                   -L$(LLVM_PREFIX)/lib -lclang),$(CC) cannot link to its libclang)
endif

# Only MPI's header is used here; a program brings its own library. MPICC may list several wrappers, and the first of each
# family gives that family's back end.
mpi_flags = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(1) -show 2>/dev/null)))
mpi_family = $(if $(shell $(CC) $(call mpi_flags,$(1)) -include mpi.h -E -dM -x c /dev/null 2>/dev/null | grep -w OPEN_MPI),openmpi,mpich)
ifeq ($(origin MPICC),undefined)
MPICC := $(foreach wrapper,$(foreach name,mpicc mpicc.openmpi mpicc.mpich,$(shell command -v $(name))), \
             $(call if_usable,$(wrapper),$(call links,mpi.h,$(call mpi_flags,$(wrapper))),mpi.h is not installed))
endif
MPI_WRAPPERS := $(foreach wrapper,$(MPICC),$(call mpi_family,$(wrapper))=$(wrapper))
MPI_FAMILIES := $(foreach family,openmpi mpich,$(if $(filter $(family)=%,$(MPI_WRAPPERS)),$(family)))
mpi_flags_of = $(call mpi_flags,$(patsubst $(1)=%,%,$(firstword $(filter $(1)=%,$(MPI_WRAPPERS)))))
MPI_FLAGS = $(if $(MPI_FAMILIES),$(call mpi_flags_of,$(firstword $(MPI_FAMILIES))))
