# An image for the NVIDIA container runtime, which brings the driver. See docs/building.md.
# SPDX-License-Identifier: LGPL-2.1-or-later
ARG BASE=debian:12-slim

FROM $BASE AS build
ARG CONFIGURE_FLAGS=""
WORKDIR /sharpfin
COPY . .
RUN ./bootstrap $CONFIGURE_FLAGS && make deb

# --build-context package=DIR takes the package in DIR, and compiles nothing.
FROM scratch AS package
COPY --from=build /sharpfin/*.deb /

FROM $BASE
RUN --mount=type=bind,from=package,target=/package \
    apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        /package/sharpfin-ffmpeg_*.deb ca-certificates fonts-dejavu-core && \
    apt-get clean && rm -rf /var/lib/apt/lists/*
# "video" brings NVDEC and NVENC.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility,video \
    PATH=/usr/lib/sharpfin/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
WORKDIR /work
ENTRYPOINT ["ffmpeg"]
