# Rules that compile NAME.cu to NAME_sm52.ptx, NAME_sm75.ptx and NAME_sm80.ptx inside FFmpeg's build.
# SPDX-License-Identifier: LGPL-2.1-or-later

ifndef SHARPFIN_PTX_TARGETS
SHARPFIN_PTX_TARGETS := 52 75 80
# FFmpeg's own NVCC may be nvcc, which has no C++23.
SHARPFIN_CLANG ?= clang-22

# The objects of all sources in some directories of libavfilter/, for OBJS.
sharpfin_sources = $(basename $(subst $(SRC_PATH)/libavfilter/,,$(wildcard $(1:%=$(SRC_PATH)/libavfilter/%))))
sharpfin_c_objs  = $(addsuffix .o,$(filter-out %.glsl,$(call sharpfin_sources,$(1:%=%/*.c))))
# Each of these defines ff_NAME_smNN_ptx_data and ff_NAME_smNN_ptx_len.
sharpfin_module_objs = $(foreach sm,$(SHARPFIN_PTX_TARGETS),$(1:%=%_sm$(sm).ptx.o))
sharpfin_ptx_objs    = $(call sharpfin_module_objs,$(call sharpfin_sources,$(1:%=%/*.cu)))

SHARPFIN_PTXFLAGS := -std=c++23 -O2 -S --cuda-device-only -nocudalib -nocudainc \
                     -Wno-c++11-narrowing -Wno-deprecated-enum-float-conversion \
                     $(IFLAGS) -include $(SRC_LINK)/compat/cuda/cuda_runtime.h
# Every driver since CUDA 11 loads PTX 7.0. A toolkit that clang found would raise the version.
SHARPFIN_PTXFLAGS += --cuda-path=/nonexistent --cuda-feature=+ptx70
# A jump table becomes an indirect branch, which the emulator does not implement.
SHARPFIN_PTXFLAGS += -fno-jump-tables

-include $(wildcard libavfilter/cuda/*/*_sm??.d)

define SHARPFIN_PTX_RULE
libavfilter/cuda/%_sm$(1).ptx: TAG = NVCC
libavfilter/cuda/%_sm$(1).ptx: libavfilter/cuda/%.cu $(SRC_PATH)/libavfilter/cuda/ptx.mak
	$$(M)$$(SHARPFIN_CLANG) $$(SHARPFIN_PTXFLAGS) --cuda-gpu-arch=sm_$(1) -MMD -MP -MF $$(@:.ptx=.d) -MT $$@ \
	    -o $$@ $$(patsubst $$(SRC_PATH)/%,$$(SRC_LINK)/%,$$<)
endef
$(foreach sm,$(SHARPFIN_PTX_TARGETS),$(eval $(call SHARPFIN_PTX_RULE,$(sm))))

clean::
	$(RM) $(foreach dir,cuda cuda/* sharpfin/* cunny cunny/*,$(CLEANSUFFIXES:%=libavfilter/$(dir)/%))
endif
