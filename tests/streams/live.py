#!/usr/bin/env python3
# A live run on loopback, over TCP and over SRT: a paced MPEG-TS sender, a filter, an encoder and a receiver.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every frame must arrive with its timestamp, and leave the filter before the next one enters."""

import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from shlex import split

FRAMES = 50
TIMEOUT_SECONDS = 300
FFMPEG = [os.environ["FFMPEG"], "-nostdin", "-nostats", "-hide_banner"]
SOURCE = split("-v error -f lavfi -i testsrc2=64x36:rate=50 -output_ts_offset 1000")
LOSSLESS_STREAM = split("-c:v libx264 -qp 0 -preset ultrafast -tune zerolatency -f mpegts -mpegts_copyts 1")


def on_device(scaler):
    return f"hwupload,{scaler},hwdownload,format=yuv420p"


def list_frames(source, filters="null", frames=2 * FRAMES):
    """The command that prints each frame's timestamp, in ticks of MPEG-TS, and its checksum."""
    inputs = split("-v error -init_hw_device cuda -copyts -analyzeduration 1 -i")
    options = split(f"-frames:v {frames} -fps_mode passthrough -enc_time_base 1/90000 -f framecrc -")
    return [*FFMPEG, *inputs, source, "-vf", filters, *options]


def parse_frames(listing):
    rows = [line.split(",") for line in listing.splitlines() if not line.startswith("#")]
    return [(int(row[2]), row[5].strip()) for row in rows]


def transcode(source, scaler, destination):
    options = split("-init_hw_device cuda -copyts -probesize 32 -analyzeduration 1 -f mpegts -i")
    graph = f"showinfo@before,{on_device(scaler)},showinfo@after"
    return [*FFMPEG, *options, source, "-vf", graph, *LOSSLESS_STREAM, destination]


def start(stack, command, **streams):
    process = stack.enter_context(subprocess.Popen(command, text=True, **streams))
    stack.callback(process.kill)
    return process


def tcp_address(server):
    server.settimeout(TIMEOUT_SECONDS)
    return f"tcp://127.0.0.1:{server.getsockname()[1]}"


def over_tcp(stack, clip, scaler, log):
    """The listing of the frames received. This process owns both ports and hands their connections on."""
    upstream, downstream = (stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2))
    transcoder = start(stack, transcode(tcp_address(upstream), scaler, tcp_address(downstream)), stderr=log)
    with upstream.accept()[0] as connection:
        send = [*split("-v error -re -copyts -i"), clip, *split("-c copy -f mpegts -mpegts_copyts 1 -")]
        sender = start(stack, [*FFMPEG, *send], stdout=connection)
    with downstream.accept()[0] as connection:
        receiver = start(stack, list_frames("-"), stdin=connection, stdout=subprocess.PIPE)
    listing = receiver.communicate(timeout=TIMEOUT_SECONDS)[0]
    assert [process.wait(TIMEOUT_SECONDS) for process in (sender, transcoder, receiver)] == [0, 0, 0]
    return listing


def srt_addresses():
    """Two free ports. A busy machine may make packets late, which must not drop them."""
    with socket.socket(type=socket.SOCK_DGRAM) as first, socket.socket(type=socket.SOCK_DGRAM) as second:
        for probe in first, second:
            probe.bind(("127.0.0.1", 0))
        options = f"tlpktdrop=0&connect_timeout={TIMEOUT_SECONDS * 1000}"
        return [f"srt://127.0.0.1:{probe.getsockname()[1]}?{options}" for probe in (first, second)]


def over_srt(stack, _clip, scaler, log):
    """SRT drops what is in flight when it closes, so the source runs on until the receiver has enough."""
    upstream, downstream = srt_addresses()
    receiver = start(stack, list_frames(f"{downstream}&mode=listener", frames=FRAMES), stdout=subprocess.PIPE)
    start(stack, transcode(f"{upstream}&mode=listener", scaler, downstream), stderr=log)
    start(stack, [*FFMPEG, "-re", *SOURCE, *LOSSLESS_STREAM, upstream])
    listing = receiver.communicate(timeout=TIMEOUT_SECONDS)[0]
    assert receiver.returncode == 0
    return listing


def check(transport, clip, scaler):
    expected = parse_frames(subprocess.check_output(list_frames(clip, on_device(scaler)), text=True))
    sent = parse_frames(subprocess.check_output(list_frames(clip), text=True))
    with tempfile.TemporaryFile("w+") as log:
        try:
            with ExitStack() as stack:
                received = parse_frames(transport(stack, clip, scaler, log))
        finally:
            log.seek(0)
            lines = log.readlines()
            print("".join(line for line in lines if "showinfo@" not in line))
    passages = re.findall(r"showinfo@(\w+) .* n: *\d+ pts: *(\d+)", "".join(lines))
    if transport is over_srt:
        del passages[2 * FRAMES :]

    assert len(sent) == FRAMES
    assert [pts for pts, _ in received] == [pts for pts, _ in sent]
    assert received == expected
    assert passages == [(place, str(pts)) for pts, _ in sent for place in ("before", "after")]


def need(library):
    if f"--enable-{library}" not in subprocess.check_output([*FFMPEG, "-version"], text=True).split():
        print(f"this FFmpeg lacks {library}")
        sys.exit(77)


if __name__ == "__main__":
    need("libx264")
    with tempfile.TemporaryDirectory() as work:
        path = str(Path(work, "clip.ts"))
        subprocess.run([*FFMPEG, *SOURCE, "-frames:v", str(FRAMES), *LOSSLESS_STREAM, path], check=True)
        check(over_tcp, path, "cunny_cuda")
        check(over_tcp, path, "sharpfin_cuda=48:28")
        need("libsrt")
        check(over_srt, path, "cunny_cuda")
        check(over_srt, path, "sharpfin_cuda=48:28")
