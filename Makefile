# `make` builds riffle in place. Other targets: deps, demo, examples, test, gpu-test, field-test, bench, lint, install, uninstall, dist, clean.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
NVCCFLAGS ?= -O2 -lineinfo
# The first GPU of this machine or, where there is none, Hopper.
CUDA_ARCH ?= sm_$(or $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null \
                             | sed -n '1s/^\([0-9]*\)\.\([0-9]\)$$/\1\2/p'),90)

PACKAGES := libclang-dev gcc g++ binutils make libc6-dev libmpfr-dev libgmp-dev libjansson-dev libdw-dev libcmocka-dev gnuplot-nox \
            python3 python3-pytest python3-pytest-xdist
OPTIONAL_PACKAGES := pkg-config libarchive-dev zlib1g-dev libhdf5-dev liblzf-dev libnetcdf-dev \
                     libexpat1-dev nettle-dev liblz4-dev liblzma-dev python3-h5py python3-netcdf4

# The packages go in while this file is read, so that the rest of it, and any other goal, finds them.
ifneq ($(and $(filter deps,$(MAKECMDGOALS)),$(if $(findstring n,$(firstword -$(MAKEFLAGS))),,real)),)
$(if $(shell scripts/install-deps $(PACKAGES) $(MORE_PACKAGES) --optional $(OPTIONAL_PACKAGES) >&2 && echo done),,$(error The packages could not be installed))
endif

include packaging/optional.mk

VERSION := $(shell sed -n 's/.*RIFFLE_VERSION "\(.*\)"/\1/p' common/base/version.h)
ABI := 1
SHARED = -shared -Wl,-soname,$(@F)
WARNINGS := -Wall -Wextra -Wstrict-prototypes

# Every rule gets the user's flags, less those that would break riffle:
# - Its arithmetic is IEEE. Linked with fast-math, a preloaded library would also flush the program's subnormals to zero.
# - Link-time optimisation loses the names that top-level assembly defines, and the return addresses that tell callers apart.
# - With -Bsymbolic, a preloaded library would start threads behind the back of a sanitizer that the program has linked in.
comma := ,
harmless = $(filter-out -Wl -ffast-math -funsafe-math-optimizations -ffp-model=% -mdaz-ftz -flto% -ffat-lto-objects, \
               $(patsubst -Ofast,-O3,$(subst $(comma)-Bsymbolic,,$(subst -Bsymbolic-functions,-Bsymbolic,$(1)))))
override CFLAGS := $(call harmless,$(CFLAGS))
override LDFLAGS := $(call harmless,$(LDFLAGS))
# A file's own folders go in INCLUDES, since CPPFLAGS on the command line would replace them.
COMPILE = $(CC) -D_GNU_SOURCE -I. $(INCLUDES) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
          -std=c11 -fno-fast-math -ffp-contract=off -mfpmath=sse -pthread
LIBRARIES := -ljansson -ldw -lelf -lstdc++ -lmpfr -lgmp -lm

SOURCE_FOLDERS := accumulators bench common entropy interposer plots scheduler sweep tests
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
sources = $(sort $(foreach folder,$(1),$(wildcard $(folder)/*.c)))
preload = $(addprefix interposer/preload/,$(1))
CORE := $(call sources,scheduler/serial scheduler/strategies)
# The library for plain reruns passes OpenMP on to the program's own runtime.
AMPLIFY_ONLY := $(call preload,entry/unsupported_openmp.c)
RUNTIME := $(call sources,$(call preload,base clock cores memory random files files/view files/start threads watch inspection gpu mpi cuda cuda/levers marks entry)) \
           $(call sources,scheduler) $(CORE) accumulators/packed.c
AMPLIFY := $(RUNTIME) $(filter-out %/pass_through.c,$(call sources,$(call preload,openmp openmp/gcc openmp/llvm)))
WATCH := $(filter-out $(AMPLIFY_ONLY),$(RUNTIME)) \
         $(call preload,$(addprefix openmp/,region.c region_sites.c runtimes.c pass_through.c))
GUARDING := $(call sources,$(call preload,files/view files/start files/guard)) $(call preload,base/record.c base/detector.c \
            base/lineage.c base/lanes.c base/infrastructure.c base/binaries.c)
BUILD_HOOKS := $(addprefix interposer/compile/cc/,build_hook.c build_sources.c)
COMMAND := $(call sources,common/* sweep/* sweep/formats/names sweep/formats/readers sweep/compare/quantities sweep/execute/slurm sweep/search/blame plots entropy entropy/gmp accumulators accumulators/mpfr interposer/ptx) scheduler/token.c \
           $(filter-out $(BUILD_HOOKS),$(call sources,interposer/compile/cc))
HEADER_PARTS := accumulators/exact.h accumulators/sum.h $(wildcard interposer/include/* interposer/abi/* scheduler/*.h scheduler/*.cuh)

RIFFLE := $(BUILD)/bin/riffle
HEADER := $(BUILD)/include/riffle.h
LOOPS_HEADER := $(BUILD)/include/riffle_loops.h
SCANNER := $(if $(LLVM_PREFIX),$(BUILD)/bin/riffle-scan $(LOOPS_HEADER))
PRELOADS := $(patsubst %,$(BUILD)/lib/riffle/libriffle-%.so.$(ABI),amplify watch build)
GUARD := $(BUILD)/lib/riffle/riffle-guard
RACE_HOOKS := $(BUILD)/lib/riffle/libriffle-races.a $(BUILD)/lib/riffle/races.wrap
GPU_SHUFFLE := $(if $(NVCC),$(BUILD)/lib/riffle/shuffle.fatbin)

MPI_BACKENDS := $(MPI_FAMILIES:%=$(BUILD)/lib/riffle/libriffle-%.so.$(ABI))

.PHONY: all deps clean
.DELETE_ON_ERROR:
all: $(RIFFLE) $(HEADER) $(PRELOADS) $(GUARD) $(RACE_HOOKS) $(GPU_SHUFFLE) $(SCANNER) $(MPI_BACKENDS)

deps:
	@:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden $(PRELOAD_FLAGS) $(PLAIN_LIBC) -MMD -MP -c $< -o $@

# The stand-ins for libc tell riffle's own calls by their return address, which a tail call would hide. They may also
# run in a signal handler, where finding a thread-local must not allocate. The program's exceptions pass through them, but
# they link to libc alone.
$(call objects,$(AMPLIFY) $(WATCH)): PRELOAD_FLAGS := -fno-optimize-sibling-calls -ftls-model=initial-exec \
    -fno-exceptions -fasynchronous-unwind-tables

# These run while the loader relocates the library, when no call to another library is safe. Optimised, they make none.
$(call objects,$(call preload,base/signals.c files/traps.c entry/before_libc.c)): PRELOAD_FLAGS += -O2 -fno-sanitize=all

# A file that defines libc's functions needs their plain declarations. Under these macros the headers define some
# inline, or give them other names. -Wp puts this after any -D, and only the plain -U stops the one that Ubuntu adds last.
$(BUILD)/obj/interposer/preload/%.o $(BUILD)/obj/interposer/compile/cc/build_%.o: \
    PLAIN_LIBC := -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE,-U_FILE_OFFSET_BITS,-U_TIME_BITS

# These are linked into users' programs, and must end in tail calls whatever CFLAGS says. The linker refuses a
# hidden wrapper of a function that a shared library calls.
$(call objects,$(wildcard interposer/races/*.c)): PRELOAD_FLAGS := -O2 -fno-sanitize=all -fvisibility=protected

$(call objects,plots/assets.c): $(wildcard plots/*.gp plots/*.css)

$(call objects,$(call preload,cuda/levers/own_kernels.c)): $(call preload,cuda/levers/own_kernels.ptx)

$(call objects,interposer/ptx/snippets.c): $(wildcard interposer/ptx/*.ptx)

$(RIFFLE): $(call objects,$(COMMAND))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(LIBRARIES) -o $@

$(call objects,$(wildcard interposer/compile/scan/*.c interposer/compile/scan/*/*.c)): INCLUDES := -isystem $(LLVM_PREFIX)/include

$(BUILD)/bin/riffle-scan: $(call objects,$(wildcard interposer/compile/scan/*.c interposer/compile/scan/*/*.c common/*/*.c) interposer/compile/cc/compiler.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -L$(LLVM_PREFIX)/lib -Wl,-rpath,$(LLVM_PREFIX)/lib -lclang -ljansson -lm -o $@

$(BUILD)/lib/riffle/libriffle-amplify.so.$(ABI): $(call objects,$(AMPLIFY))
$(BUILD)/lib/riffle/libriffle-watch.so.$(ABI): $(call objects,$(WATCH))
$(BUILD)/lib/riffle/libriffle-build.so.$(ABI): $(call objects,$(BUILD_HOOKS))
$(PRELOADS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED) -Wl,-z,defs -Wl,-z,now -pthread $^ -ldl -o $@

$(GUARD): $(call objects,$(GUARDING))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,now -pthread $^ -o $@

# The preload tells a back end's own calls of MPI by their return address.
define mpi_backend
$(BUILD)/obj/$(1)/%.o: INCLUDES := $(call mpi_flags_of,$(1))
$(BUILD)/obj/$(1)/%.o: interposer/preload/mpi/backend/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) -fPIC -fvisibility=hidden -fno-optimize-sibling-calls -MMD -MP -c $$< -o $$@

$(BUILD)/lib/riffle/libriffle-$(1).so.$(ABI): $(patsubst %.c,$(BUILD)/obj/$(1)/%.o,$(notdir $(wildcard interposer/preload/mpi/backend/*.c)))
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $$(LDFLAGS) $$(SHARED) $$^ -o $$@
endef
$(foreach family,$(MPI_FAMILIES),$(eval $(call mpi_backend,$(family))))

$(BUILD)/lib/riffle/libriffle-races.a: $(call objects,$(wildcard interposer/races/*.c))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/lib/riffle/races.wrap: $(BUILD)/lib/riffle/libriffle-races.a
	nm $< | sed -n 's/.* T __wrap_/-Wl,--wrap=/p' > $@

$(BUILD)/lib/riffle/shuffle.fatbin: scheduler/shuffle_module.cu $(wildcard scheduler/*.h scheduler/*.cuh)
	@mkdir -p $(@D)
	$(NVCC) -I. -arch=$(CUDA_ARCH) -fatbin $< -o $@

$(HEADER) $(LOOPS_HEADER): $(BUILD)/include/%: interposer/include/% $(HEADER_PARTS) scripts/amalgamate.awk
	@mkdir -p $(@D)
	awk -f scripts/amalgamate.awk $< > $@

clean:
	rm -rf $(BUILD)

include packaging/helpers.mk packaging/packaging.mk bench/bench.mk tests/tests.mk
-include $(shell find $(BUILD)/obj -name "*.d" 2>/dev/null)
