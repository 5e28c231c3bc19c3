# Unmarked CUDA programs, built through `riffle cc` and, as NAME-plain, without it.

UNMARKED := $(BUILD)/tests/cuda
UNMARKED_SOURCES := tests/interposer/preload/cuda
SAMPLE_CASES := $(patsubst tests/cases/cuda/%.cu,$(UNMARKED)/%,$(wildcard tests/cases/cuda/*.cu))
PLAIN_NVCC = $(NVCC) -arch=$(CUDA_ARCH) $(NVCCFLAGS)
UNMARKED_PROGRAMS := $(if $(NVCC),$(SAMPLE_CASES) $(addprefix $(UNMARKED)/,ordinary ordinary-plain launches launches-plain \
    large_grids large_grids-plain \
                         launches-jit linked linked-plain half-linked mixed culprits copies without_ptx \
                         unbuilt unbuilt-plain unbuilt-cubin by_driver $(if $(SCANNER),found_loops)))
RIFFLE_CC_PARTS := $(PTX_PASS) | all

$(UNMARKED)/%: tests/cases/cuda/%.cu $(RIFFLE_CC_PARTS)
	@mkdir -p $(@D)
	$(RIFFLE) cc $(PLAIN_NVCC) -g $< -o $@

$(UNMARKED)/%: $(UNMARKED_SOURCES)/%.cu $(UNMARKED_SOURCES)/unmarked.cuh $(RIFFLE_CC_PARTS)
	@mkdir -p $(@D)
	$(RIFFLE) cc $(CC_OPTIONS) $(PLAIN_NVCC) $(MORE_FLAGS) $(filter %.cu,$^) -o $@

$(UNMARKED)/%-plain: $(UNMARKED_SOURCES)/%.cu $(UNMARKED_SOURCES)/unmarked.cuh
	@mkdir -p $(@D)
	$(PLAIN_NVCC) $(MORE_FLAGS) $(filter %.cu,$^) -o $@

$(UNMARKED)/unbuilt-cubin: $(UNMARKED_SOURCES)/unbuilt.cu $(UNMARKED_SOURCES)/unmarked.cuh
	@mkdir -p $(@D)
	$(NVCC) -gencode arch=$(CUDA_ARCH:sm_%=compute_%),code=$(CUDA_ARCH) -lineinfo -Xptxas --fmad=false $< -o $@

$(UNMARKED)/unbuilt-plain: NVCCFLAGS := -O2

$(UNMARKED)/by_driver: $(UNMARKED_SOURCES)/by_driver.cu
	@mkdir -p $(@D)
	$(NVCC) -w -x c++ -cudart none $< -lcuda -lnvrtc -lnvJitLink -Xlinker -rpath=$(dir $(NVCC))../lib64 -o $@

$(UNMARKED)/mixed: $(HEADER)
$(UNMARKED)/found_loops: $(SCANNER)
$(UNMARKED)/found_loops: private CC_OPTIONS := --loops
$(UNMARKED)/linked $(UNMARKED)/linked-plain: $(UNMARKED_SOURCES)/linked_elsewhere.cu
$(UNMARKED)/linked $(UNMARKED)/linked-plain: MORE_FLAGS := -rdc=true

$(UNMARKED)/half-linked: $(UNMARKED_SOURCES)/linked.cu $(UNMARKED_SOURCES)/linked_elsewhere.cu $(RIFFLE_CC_PARTS)
	@mkdir -p $(@D)
	$(PLAIN_NVCC) -dc $(UNMARKED_SOURCES)/linked_elsewhere.cu -o $@.o
	$(RIFFLE) cc $(PLAIN_NVCC) -rdc=true $@.o $< -o $@

$(UNMARKED)/launches-jit: $(UNMARKED_SOURCES)/launches.cu $(RIFFLE_CC_PARTS)
	@mkdir -p $(@D)
	$(RIFFLE) cc $(NVCC) -gencode arch=compute_75,code=compute_75 -cudart shared -default-stream per-thread \
	    -Xlinker -rpath=$(dir $(NVCC))../lib64 $< -o $@

$(UNMARKED)/%: $(UNMARKED_SOURCES)/levers/%.cu
	@mkdir -p $(@D)
	$(PLAIN_NVCC) -g $< -o $@

# With no PTX, as a library's kernels are.
$(UNMARKED)/without_ptx: $(UNMARKED_SOURCES)/levers/without_ptx.cu
	@mkdir -p $(@D)
	$(NVCC) -gencode arch=$(CUDA_ARCH:sm_%=compute_%),code=$(CUDA_ARCH) -O2 -g $< -o $@ \
	    -L$(dir $(shell command -v $(NVCC)))../lib64/stubs -lcuda
