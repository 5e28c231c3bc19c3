# tests/ mirrors the source folders. Unit tests are test_*.c, on cmocka, and end-to-end tests are test_*.py. pytest runs both.

include tests/interposer/preload/cuda/cuda.mk

UNIT_SOURCES := $(sort $(shell find tests -name 'test_*.c'))
UNIT_TESTS := $(if $(call links,stddef.h,-lcmocka),$(UNIT_SOURCES:%.c=$(BUILD)/%))
TESTS = tests
GPU_PROGRAMS := $(if $(NVCC),$(addprefix $(BUILD)/tests/gpu/,same_as_host correct sensitive racing sums spmv-marked spmv-disabled)) \
                $(UNMARKED_PROGRAMS)
TESTED := $(filter-out sweep/cli/main.c,$(COMMAND)) scheduler/tables.c $(CORE) interposer/preload/marks/geometry.c \
          $(addprefix interposer/preload/cuda/levers/,last_bits.c node_order.c)
SOURCES = $(shell find $(SOURCE_FOLDERS) -path tests/cases -prune -o -path tests/interposer/compile/scan/examples -prune -o -regex '.*\.\(c\|h\|cpp\|cu\|cuh\)' -print)
# The python3 on PATH may be another than the one that the system's packages are installed for.
PYTHON ?= $(shell python3 -c 'import xdist' 2>/dev/null && echo python3 || echo /usr/bin/python3)
TEST_JOBS ?= auto
RUN_TESTS = RIFFLE_BUILD=$(BUILD) $(PYTHON) -m pytest --numprocesses=$(TEST_JOBS) --maxprocesses=16

.PHONY: test gpu-test unit-test field-test test-programs lint format
test: test-programs
	@$(RUN_TESTS) $(TESTS)

gpu-test: examples $(GPU_PROGRAMS) $(RACY_PROGRAMS)
	@$(RUN_TESTS) $(sort $(shell find tests -name 'test_gpu*.py'))

unit-test: $(UNIT_TESTS)
	@$(RUN_TESTS) $(UNIT_SOURCES)

# Real programs, from Debian's packages: all, or those in PROGRAMS=.
field-test: all
	@packages=$$($(PYTHON) tests/field/run.py --packages $(PROGRAMS)) && scripts/install-deps $$packages
	@$(PYTHON) tests/field/run.py --build $(BUILD) $(PROGRAMS)

test-programs: examples $(UNIT_TESTS) $(GPU_PROGRAMS) $(SPEED_PROGRAMS)

$(BUILD)/libtested.a: $(call objects,$(TESTED))
	rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libtested.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ -lcmocka $(LIBRARIES) -ldl -o $@

MARKED_SOURCES := tests/interposer/preload/marks

# These two test the macros' own mapping, and compare it with the raw indices.
$(BUILD)/tests/gpu/correct $(BUILD)/tests/gpu/sensitive: CC_OPTIONS := --no-ptx
$(BUILD)/tests/gpu/correct: $(MARKED_SOURCES)/correct_elsewhere.cu
$(BUILD)/tests/gpu/%: $(MARKED_SOURCES)/%.cu $(MARKED_SOURCES)/cases.cuh $(BENCH_COMMON) $(HEADER) $(PTX_PASS) | $(RIFFLE) $(PRELOADS)
	@mkdir -p $(@D)
	$(CUDA_COMPILE) $(filter %.cu %.o,$^) -o $@

# Only the PTX pass knows what a kernel's atomics do.
$(BUILD)/tests/gpu/racing: $(MARKED_SOURCES)/sensitive.cu $(MARKED_SOURCES)/cases.cuh $(BENCH_COMMON) $(HEADER) $(PTX_PASS) | $(RIFFLE) $(PRELOADS)
	@mkdir -p $(@D)
	$(CUDA_COMPILE) $(filter %.cu %.o,$^) -o $@

$(BUILD)/tests/gpu/spmv-marked $(BUILD)/tests/gpu/spmv-disabled: bench/spmv/cuda.cu \
        $(call objects,bench/spmv/problem.c) $(BENCH_COMMON) $(HEADER) $(PTX_PASS) | $(RIFFLE) $(PRELOADS)
	@mkdir -p $(@D)
	$(CUDA_COMPILE) -fmad=false $(if $(filter %-disabled,$@),-DRIFFLE_DISABLE) $(filter %.cu %.o,$^) -o $@

format:
	clang-format -i $(SOURCES)

# The analyser's default, of 225,000 states for each function, takes a third of CI's time.
ANALYSER_BUDGET ?= -Xclang -analyzer-config -Xclang max-nodes=20000

lint: $(HEADER)
	scripts/check_layers.py
	clang-format --dry-run --Werror $(SOURCES)
	printf '%s\n' $(filter %.c,$(SOURCES)) | xargs -P "$$(nproc)" -I FILE \
	    clang-tidy --quiet FILE -- $(ANALYSER_BUDGET) -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/include -isystem $(LLVM_PREFIX)/include $(MPI_FLAGS) $(HELPER_INCLUDES) -fopenmp
	shellcheck .ci/run bench/demo scripts/install-deps packaging/riffle.in
	flake8 --max-line-length 125 scripts sweep tests tests/fixtures/record bench bench/sweep
	mypy --strict --cache-dir $(BUILD)/mypy scripts bench/speed bench/study
	mypy --strict --cache-dir $(BUILD)/mypy bench/torch/table.py bench/torch/timing.py
	mypy --strict --cache-dir $(BUILD)/mypy tests/field/*.py

# libFuzzer, on the parsers of outside input. Each target starts from tests/fuzz/seeds, and keeps what it learns in $(BUILD).
FUZZ_SECONDS ?= 600
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,fuzz-%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz $(FUZZ_TARGETS)
fuzz:
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang $(FUZZ_TARGETS) \
	    CFLAGS="-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"

$(BUILD)/fuzz_%: $(call objects,tests/fuzz/fuzz_%.c tests/fuzz/refusals.c) $(BUILD)/libtested.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -pthread -Wl,--wrap=fail $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES) -ldl -o $@

$(BUILD)/fuzz_readers: $(call helper_objects,vtk*.c)
$(BUILD)/fuzz_readers: LIBRARIES += $(VTK_FLAGS)

$(FUZZ_TARGETS): fuzz-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	ASAN_OPTIONS=detect_leaks=0 $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$(BUILD)/$*- \
	    $(BUILD)/corpus/$* tests/fuzz/seeds/$* > $(BUILD)/$*.log 2>&1 || { tail -40 $(BUILD)/$*.log; false; }
	@echo "$*: $$(tail -1 $(BUILD)/$*.log)"
