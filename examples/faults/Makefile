# Builds in OUT the programs `faults`, `fixed` and those of independent/, and a library for suite.py.
# Without a GPU, name one: make ARCH=sm_90
NVCC ?= nvcc
ARCH ?= native
OUT := ../../build/faults

compile = mkdir -p $(OUT) && $(NVCC) -O2 -lineinfo -arch=$(ARCH) -Xcompiler -fPIC $(NVCCFLAGS) -o $@
examples := $(basename $(filter-out main.cu twin.cu,$(wildcard *.cu)))
faulty := $(examples:%=$(OUT)/%.faulty.o)
independent := $(patsubst independent/%.cu,$(OUT)/%,$(wildcard independent/*.cu))

all: $(OUT)/faults $(OUT)/fixed $(OUT)/libsuite.so $(independent)

$(OUT)/faults: $(OUT)/main.faulty.o $(faulty)
	$(compile) $^
$(OUT)/fixed: $(OUT)/main.faulty.o $(examples:%=$(OUT)/%.fixed.o)
	$(compile) $^
$(OUT)/libsuite.so: $(OUT)/main.faulty.o $(faulty) $(examples:%=$(OUT)/%.twin.o)
	$(compile) -shared $^

$(independent): $(OUT)/%: independent/%.cu
	$(compile) $<

$(OUT)/%.faulty.o: %.cu faults.h
	$(compile) -c $<
$(OUT)/%.fixed.o: %.cu faults.h
	$(compile) -c -DFIXED $<
$(OUT)/%.twin.o: %.cu faults.h twin.cu
	$(compile) -c -DSOURCE='"$<"' twin.cu

.PHONY: all
