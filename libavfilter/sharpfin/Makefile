# Included by FFmpeg's libavfilter/Makefile.
# SPDX-License-Identifier: LGPL-2.1-or-later

include $(SRC_PATH)/libavfilter/cuda/ptx.mak

SHARPFIN_SHARED_OBJS := $(call sharpfin_c_objs,sharpfin/core sharpfin/filter sharpfin/gpu) \
                        $(call sharpfin_ptx_objs,cuda/pixel cuda/resample) cuda/load_helper.o scale_eval.o \
                        $(if $(CONFIG_LCMS2),fflcms2.o)

OBJS-$(CONFIG_SHARPFIN_CUDA_FILTER)         += $(SHARPFIN_SHARED_OBJS) vf_sharpfin_cuda.o
OBJS-$(CONFIG_CUNNY_CUDA_FILTER)            += $(SHARPFIN_SHARED_OBJS)
OBJS-$(CONFIG_SHARPFIN_OVERLAY_CUDA_FILTER) += $(SHARPFIN_SHARED_OBJS) vf_sharpfin_overlay_cuda.o framesync.o \
                                               $(call sharpfin_c_objs,sharpfin/overlay) \
                                               $(call sharpfin_ptx_objs,cuda/overlay)

# The rest of FFmpeg keeps its own C standard.
libavfilter/sharpfin/%.o libavfilter/cunny/%.o: CFLAGS += -std=c23
libavfilter/vf_sharpfin_%.o libavfilter/vf_cunny_%.o: CFLAGS += -std=c23
