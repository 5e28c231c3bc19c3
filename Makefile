# `make` builds riffle in place. Other targets: deps, demo, examples, test, gpu-test, bench, lint, install, clean.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
NVCCFLAGS ?= -O2 -lineinfo
# The first GPU of this machine or, where there is none, Hopper.
CUDA_ARCH ?= sm_$(or $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null \
                             | sed -n '1s/^\([0-9]*\)\.\([0-9]\)$$/\1\2/p'),90)

PACKAGES := gcc g++ binutils make libc6-dev libmpfr-dev libgmp-dev libjansson-dev libcmocka-dev gnuplot-nox python3
WARNINGS := -Wall -Wextra -Wstrict-prototypes
# riffle's own arithmetic is IEEE, whatever CFLAGS says.
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fno-fast-math -ffp-contract=off -pthread
LIBRARIES := -ljansson -lmpfr -lgmp -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
RUNTIME := $(wildcard interposer/runtime/*.c interposer/files/*.c interposer/cuda/*.c) scheduler/token.c scheduler/ladder.c accumulators/packed.c
CORE := scheduler/core.c scheduler/placement.c scheduler/spin.c
AMPLIFY := $(RUNTIME) $(CORE) $(filter-out %/watch.c,$(wildcard interposer/openmp/*.c))
WATCH := $(RUNTIME) $(addprefix interposer/openmp/,region.c microtask.c watch.c)
COMMAND := $(wildcard common/*.c sweep/*.c sweep/blame/*.c plots/*.c entropy/*.c accumulators/*.c interposer/ptx/*.c) scheduler/token.c \
           interposer/compiler.c
HEADER_PARTS := interposer/riffle.h accumulators/exact.h accumulators/sum.h $(wildcard interposer/header/* scheduler/*.h scheduler/*.cuh)

RIFFLE := $(BUILD)/bin/riffle
HEADER := $(BUILD)/include/riffle.h
PRELOADS := $(patsubst %,$(BUILD)/lib/riffle/libriffle-%.so,amplify watch build)
RACE_HOOKS := $(BUILD)/lib/riffle/libriffle-races.a $(BUILD)/lib/riffle/races.wrap
GPU_SHUFFLE := $(if $(NVCC),$(BUILD)/lib/riffle/shuffle.fatbin)

.PHONY: all deps install clean
.DELETE_ON_ERROR:
all: $(RIFFLE) $(HEADER) $(PRELOADS) $(RACE_HOOKS) $(GPU_SHUFFLE)

deps:
	@scripts/install-deps $(PACKAGES) $(MORE_PACKAGES)

# In `make -j deps demo`, nothing compiles before the packages are in.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

$(BUILD)/obj/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden $(PRELOAD_FLAGS) -MMD -MP -c $< -o $@

# The stand-ins for libc tell riffle's own calls by their return address, which a tail call would hide. They may also
# run in a signal handler, where finding a thread-local must not allocate.
$(call objects,$(AMPLIFY) $(WATCH)): PRELOAD_FLAGS := -fno-optimize-sibling-calls -ftls-model=initial-exec

# These are linked into users' programs, and must end in tail calls whatever CFLAGS says. The linker refuses a
# hidden wrapper of a function that a shared library calls.
$(call objects,$(wildcard interposer/races/*.c)): PRELOAD_FLAGS := -O2 -fno-sanitize=all -fno-lto -fvisibility=protected

$(call objects,plots/assets.c): $(wildcard plots/*.gp plots/*.css)

$(call objects,interposer/ptx/twins.c): $(wildcard interposer/ptx/*.ptx)

$(RIFFLE): $(call objects,$(COMMAND))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(LIBRARIES) -o $@

$(BUILD)/lib/riffle/libriffle-amplify.so: $(call objects,$(AMPLIFY))
$(BUILD)/lib/riffle/libriffle-watch.so: $(call objects,$(WATCH))
$(BUILD)/lib/riffle/libriffle-build.so: $(call objects,interposer/build_hook.c)
$(PRELOADS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs -Wl,-z,now -pthread $^ -ldl -o $@

$(BUILD)/lib/riffle/libriffle-races.a: $(call objects,$(wildcard interposer/races/*.c))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/lib/riffle/races.wrap: $(BUILD)/lib/riffle/libriffle-races.a
	nm $< | sed -n 's/.* T __wrap_/-Wl,--wrap=/p' > $@

$(BUILD)/lib/riffle/shuffle.fatbin: scheduler/shuffle_module.cu $(wildcard scheduler/*.h scheduler/*.cuh)
	@mkdir -p $(@D)
	$(NVCC) -I. -arch=$(CUDA_ARCH) -fatbin $< -o $@

$(HEADER): $(HEADER_PARTS) scripts/amalgamate.awk
	@mkdir -p $(@D)
	awk -f scripts/amalgamate.awk $< > $@

install: all
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(RIFFLE)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" $(HEADER)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/riffle" $(PRELOADS) $(RACE_HOOKS) $(GPU_SHUFFLE)

clean:
	rm -rf $(BUILD)

include bench/bench.mk tests/tests.mk
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
