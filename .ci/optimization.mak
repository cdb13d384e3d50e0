# Every make in CI reads this first. FFmpeg's codecs, formats and stock filters are most of the build's time, and
# -Og compiles them in under half of it. Our objects and the other libraries keep the configured level.
# SPDX-License-Identifier: LGPL-2.1-or-later

libavcodec/%.o libavformat/%.o libavfilter/af_%.o libavfilter/vf_%.o: CFLAGS += $(if $(findstring _cuda.o,$@),,-Og)
