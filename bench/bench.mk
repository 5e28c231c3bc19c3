# The example programs, built through `riffle cc` as a user would; the demo; and the speed benchmark.

EXAMPLE_NAMES := $(patsubst bench/%/openmp.c,%,$(wildcard bench/*/openmp.c))
EXAMPLES := $(EXAMPLE_NAMES:%=$(BUILD)/bench/%-omp) \
            $(if $(NVCC),$(EXAMPLE_NAMES:%=$(BUILD)/bench/%-cuda) $(BUILD)/bench/block-order)
BENCH_COMMON := $(call objects,$(wildcard bench/common/*.c))
CUDA_COMPILE = $(RIFFLE) cc $(CC_OPTIONS) $(NVCC) -I. -arch=$(CUDA_ARCH) $(NVCCFLAGS) -Xcompiler -Wall,-Wextra

# What `riffle cc nvcc` adds to a program must suit the runtime, so a program is stale when these change.
PTX_PASS := $(wildcard interposer/ptx/*) interposer/abi/twin_format.h

# Some problems hold marked loops.
$(call objects,$(wildcard bench/*/problem.c)): INCLUDES := -isystem $(BUILD)/include
$(call objects,$(wildcard bench/*/problem.c)): | $(HEADER)

.PHONY: examples demo bench
.SECONDARY:
.SECONDEXPANSION:
examples: all $(EXAMPLES)

$(BUILD)/bench/%-omp: bench/%/openmp.c bench/%/problem.h $$(call objects,$$(wildcard bench/$$*/problem.c)) \
        $(BENCH_COMMON) $(HEADER) | $(RIFFLE) $(PRELOADS)
	@mkdir -p $(@D)
	$(RIFFLE) cc $(COMPILE) $(EXAMPLE_FLAGS) -fopenmp $(filter %.c %.o,$^) -lm -o $@

# This changes no value, and lets gcc vectorise a loop that has conditions. clang warns where it cannot.
$(BUILD)/bench/lbm-omp: EXAMPLE_FLAGS := -fno-trapping-math -Wno-pass-failed

$(BUILD)/bench/%-cuda: bench/%/cuda.cu bench/%/problem.h $$(call objects,$$(wildcard bench/$$*/problem.c)) \
        $(BENCH_COMMON) $(HEADER) $(PTX_PASS) | $(RIFFLE) $(PRELOADS)
	@mkdir -p $(@D)
	$(CUDA_COMPILE) $(filter %.cu %.o,$^) -o $@

$(BUILD)/bench/block-order: bench/block_order.cu $(BENCH_COMMON) $(HEADER) $(PTX_PASS) | $(RIFFLE) $(PRELOADS)
	@mkdir -p $(@D)
	$(CUDA_COMPILE) $(filter %.cu %.o,$^) -o $@

$(BUILD)/bench/coding-speed: $(call objects,bench/speed/coding.c entropy/gmp/code.c common/base/list.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lmpfr -lgmp -lm -o $@

demo: all $(filter $(BUILD)/bench/histogram-% $(BUILD)/bench/spmv-%,$(EXAMPLES))
	@bench/demo $(BUILD)

$(BUILD)/bench/regions: bench/speed/regions.c
$(BUILD)/bench/large-output: bench/speed/large_output.c
$(BUILD)/bench/many-files: bench/speed/many_files.c
$(BUILD)/bench/drifts: bench/speed/drifts.c
$(BUILD)/bench/ordered-sums: bench/speed/ordered_sums.c
$(BUILD)/bench/long-log: bench/speed/long_log.c
$(BUILD)/bench/gigabyte: bench/speed/gigabyte.c
$(BUILD)/bench/late-difference: bench/speed/late_difference.c
$(BUILD)/bench/allocations: bench/speed/allocations.c
$(BUILD)/bench/relaxation: bench/speed/relaxation.c
$(BUILD)/bench/short-test: bench/speed/short_test.c
$(BUILD)/bench/threads: bench/speed/threads.c
$(addprefix $(BUILD)/bench/,threads allocations regions large-output many-files drifts ordered-sums long-log gigabyte late-difference relaxation short-test):
	@mkdir -p $(@D)
	$(COMPILE) -fopenmp $< -lm -o $@

$(BUILD)/bench/kernels: bench/speed/kernels.cu $(BENCH_COMMON) $(PTX_PASS) | all
	@mkdir -p $(@D)
	$(CUDA_COMPILE) $< $(BENCH_COMMON) -o $@

$(BUILD)/bench/kernels-plain: bench/speed/kernels.cu $(BENCH_COMMON)
$(BUILD)/bench/gigabyte-cuda: bench/speed/gigabyte.cu
$(BUILD)/bench/kernels-plain $(BUILD)/bench/gigabyte-cuda:
	@mkdir -p $(@D)
	$(NVCC) -I. -arch=$(CUDA_ARCH) $(NVCCFLAGS) -g $^ -o $@

$(BUILD)/bench/marks: bench/speed/marks.cu
$(BUILD)/bench/loop-limits: bench/speed/loop_limits.cu
$(BUILD)/bench/marks $(BUILD)/bench/loop-limits: bench/speed/timing.cuh $(BENCH_COMMON) $(HEADER) | all
	@mkdir -p $(@D)
	$(CUDA_COMPILE) $(filter %.cu,$^) $(BENCH_COMMON) -o $@
$(BUILD)/bench/marks $(BUILD)/bench/loop-limits: CC_OPTIONS := --no-ptx

$(BUILD)/bench/terms: bench/speed/terms.c $(BENCH_COMMON) $(HEADER) | all
	@mkdir -p $(@D)
	$(RIFFLE) cc $(COMPILE) $< $(BENCH_COMMON) -lmpfr -lgmp -lm -o $@

RACY_NAMES := $(if $(NVCC),$(patsubst bench/racy/%.cu,%,$(wildcard bench/racy/*.cu)))
RACY_PROGRAMS := $(RACY_NAMES:%=$(BUILD)/bench/racy/%) $(RACY_NAMES:%=$(BUILD)/bench/racy/%-corrected)
RACY_PARTS := $(wildcard bench/racy/*.cuh) $(call objects,bench/racy/graph.c) $(BENCH_COMMON) $(PTX_PASS)

$(RACY_PROGRAMS): $(BUILD)/bench/racy/%: bench/racy/$$(subst -corrected,,$$*).cu $(RACY_PARTS) | all
	@mkdir -p $(@D)
	$(CUDA_COMPILE) -g $(if $(filter %-corrected,$@),-DCORRECTED) $(filter %.cu %.o,$^) -o $@

$(BUILD)/bench/exact-sum: bench/speed/exact_sum.c $(BENCH_COMMON) $(HEADER) | all
	@mkdir -p $(@D)
	$(RIFFLE) cc $(COMPILE) -fopenmp $< $(BENCH_COMMON) -lm -o $@

SPEED_PROGRAMS := $(RACY_PROGRAMS) $(addprefix $(BUILD)/bench/,coding-speed threads allocations regions large-output many-files drifts ordered-sums histogram-omp spmv-omp long-log gigabyte late-difference relaxation short-test terms exact-sum $(if $(NVCC),gigabyte-cuda kernels kernels-plain marks loop-limits))

bench: all $(SPEED_PROGRAMS)
	$(BUILD)/bench/coding-speed
	$(BUILD)/bench/exact-sum
	bench/speed/openmp.py $(BUILD)
	bench/speed/threads.py $(BUILD)
	bench/speed/guard.py $(BUILD)
	bench/speed/heap.py $(BUILD)
	bench/speed/text.py $(BUILD)
	$(if $(HDF5_FLAGS),/usr/bin/python3 bench/speed/containers.py $(BUILD))
	$(if $(filter openmpi,$(MPI_FAMILIES)),bench/speed/mpi.py $(BUILD))
	bench/speed/racy.py $(BUILD)
	bench/speed/first_difference.py $(BUILD)
	bench/speed/verdicts.py $(BUILD)
	bench/speed/proposals.py $(BUILD)
	bench/speed/suite.py $(BUILD)
	bench/speed/comparisons.py $(BUILD)
	bench/speed/watching.py $(BUILD) heap
	$(if $(NVCC),bench/speed/watching.py $(BUILD) gpu)
	$(if $(NVCC),bench/speed/cuda.py $(BUILD))
