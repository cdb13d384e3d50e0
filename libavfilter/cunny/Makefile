# Build rules of cunny_cuda, included from libavfilter/Makefile.
# SPDX-License-Identifier: LGPL-2.1-or-later

include $(SRC_PATH)/libavfilter/cuda/ptx.mak

CUNNY_SHAPES  := $(SRC_PATH)/libavfilter/cuda/network/shapes.h
CUNNY_MODULES := $(addprefix cuda/network/,$(shell sed -n 's/^ *ROW.\([a-z0-9_]*\),.*/\1_luma \1_rgb/p' $(CUNNY_SHAPES)))
CUNNY_SOURCES := $(CUNNY_MODULES:%=libavfilter/%.cu)

CUNNY_SCHEMA  := libavfilter/cunny/onnx/onnx.pb-c

OBJS-$(CONFIG_CUNNY_CUDA_FILTER) += vf_cunny_cuda.o \
                                    $(sort $(call sharpfin_c_objs,cunny cunny/*) $(CUNNY_SCHEMA:libavfilter/%=%.o)) \
                                    $(call sharpfin_ptx_objs,cuda/graph) \
                                    $(call sharpfin_module_objs,$(CUNNY_MODULES) cuda/network/cunny_chroma)

$(CUNNY_SOURCES): libavfilter/cuda/network/%.cu: $(CUNNY_SHAPES)
	$(Q)mkdir -p $(@D)
	$(Q)printf '#include "libavfilter/cuda/network/kernel.cuh"\nCUNNY_KERNEL(%s)\n' $* >$@

# The ONNX reader uses libprotobuf-c, with a decoder that protoc-c generates.
ifdef CONFIG_CUNNY_CUDA_FILTER
EXTRALIBS-avfilter += -lprotobuf-c
FF_EXTRALIBS       += -lprotobuf-c
endif

$(addprefix libavfilter/,$(call sharpfin_c_objs,cunny/onnx)): $(CUNNY_SCHEMA).h
libavfilter/cunny/%.pb-c.c libavfilter/cunny/%.pb-c.h: $(SRC_PATH)/libavfilter/cunny/%.proto
	$(Q)mkdir -p $(@D)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

clean::
	$(RM) $(CUNNY_SCHEMA).[ch] $(CUNNY_SOURCES)
