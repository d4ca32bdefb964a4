# Builds `faults` and `fixed` in OUT. Without a GPU, name one: make ARCH=sm_90
NVCC ?= nvcc
ARCH ?= native
OUT := ../../build/faults

sources := $(wildcard *.cu)

all: $(OUT)/faults $(OUT)/fixed

$(OUT)/fixed: defines := -DFIXED
$(OUT)/faults $(OUT)/fixed: $(sources) faults.h
	mkdir -p $(OUT)
	$(NVCC) -O2 -arch=$(ARCH) $(defines) $(NVCCFLAGS) -o $@ $(sources)

.PHONY: all
