"""Puts real clips through both filters with the ffmpeg command, and checks pixels, tags and frame counts."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from shlex import split

from clips_web import Mismatch, Rgb, check_commands, expect, write_sheet
from rawvideo import ffmpeg

FRAMES_COMPARED = 2
SHOW = "checksum=0"
# showinfo writes its lines in pieces, and a muxer's thread would log between them. So frames are either
# dropped, or held until the last has been shown.
DROP = "select=0"
HOLD = "reverse,reverse"


@dataclass
class Frame:
    """What showinfo says of a frame."""

    tags: dict[str, str]
    side_data: list[str]

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.tags["s"].split("x")
        return int(width), int(height)

    def description(self) -> str:
        """The frame as a source for tests/compare."""
        fields = {"P": "progressive", "T": "tff", "B": "bff"}[self.tags["i"]]
        return (
            "format={fmt}:size={s}:range={color_range}:matrix={color_space}:transfer={color_trc}:siting={cl}"
        ).format(**self.tags) + f":fields={fields}"

    def assumed_matrix(self) -> str:
        width, height = self.size
        matrix = self.tags["color_space"].replace("smpte170m", "bt470bg")
        return matrix if matrix != "unknown" else "bt709" if width >= 1280 or height > 576 else "bt470bg"


def shown_frames(log: str, name: str) -> list[Frame]:
    frames: list[Frame] = []
    for line in re.findall(rf"^\[showinfo@{name} @ \w+\] *(.*)", log, re.MULTILINE):
        if line.startswith("n:"):
            frames.append(Frame({}, []))
        if line.startswith(("n:", "color_range:")):
            frames[-1].tags.update(re.findall(r"(\w+): *(\S+)", line))
        elif line.startswith("side data"):
            frames[-1].side_data.append(line)
    return frames


class Clip:
    def __init__(self, path: Path) -> None:
        self.url = f"file:{path}"
        probe = [os.environ["FFPROBE"], *split("-v error -select_streams v:0 -show_streams -of json")]
        stream = json.loads(subprocess.check_output([*probe, self.url]))["streams"][0]
        tags = {key.lower(): value for key, value in stream.get("tags", {}).items()}
        # Only libvpx decodes WebM's alpha, and CUDA frames have no yuvj formats.
        has_alpha = tags.get("alpha_mode") == "1"
        self.decoder = ["-c:v", "libvpx-vp9"] if has_alpha and stream["codec_name"] == "vp9" else []
        self.format = "yuva420p" if self.decoder else stream["pix_fmt"].replace("yuvj", "yuv")
        self.prepare = f"format={self.format}" + ":color_ranges=pc" * stream["pix_fmt"].startswith("yuvj")

    def run(self, graph: str, *outputs: str | Path) -> tuple[list[Frame], list[Frame]]:
        """Returns the frames that showinfo@before and showinfo@after saw."""
        source = ["-noautorotate", *self.decoder, "-i", self.url]
        log = ffmpeg(
            *source, "-filter_complex", f"[0:v:0]{self.prepare},{graph}", *outputs, level="repeat+info"
        )
        return shown_frames(log, "before"), shown_frames(log, "after")

    def watched(self, filters: str) -> str:
        download = f"hwdownload,format={self.format}"
        return f"showinfo@before={SHOW},hwupload,{filters},{download},showinfo@after={SHOW}"


def check_tags(before: Frame, after: Frame, read: tuple[int, int]) -> None:
    # The height changes, so interlaced frames are deinterlaced.
    expect("fields", after.tags["i"], "P")
    for tag in ("pts", "duration", "fmt", "color_primaries", "color_trc"):
        expect(tag, after.tags[tag], before.tags[tag])
    for tag, unspecified, assumed in (("color_range", "unknown", "tv"), ("cl", "unspecified", "left")):
        expect(tag, *(frame.tags[tag].replace(unspecified, assumed) for frame in (after, before)))
    expect(
        "display shape",
        Fraction(after.tags["sar"]) * Fraction(*after.size),
        Fraction(before.tags["sar"]) * Fraction(*read),
    )
    lasting = [line for line in before.side_data if not re.search("pan/?scan", line, re.IGNORECASE)]
    expect("side data", after.side_data, lasting)


def check_every_frame(clip: Clip, name: str) -> int:
    """Only a corner of each frame is read, which keeps a whole clip quick on the emulator."""
    filters = f"{name}=w=36:h=16:crop_w=48:crop_h=32" + ":passes=0" * (name == "cunny_cuda")
    before, after = clip.run(f"{clip.watched(filters)},{DROP}", "-noautoscale", "-f", "null", "-")
    if not before:
        raise Mismatch("no frame was decoded")
    expect("frames", len(after), len(before))
    for frame_in, frame_out in zip(before, after, strict=True):
        expect("size", frame_out.size, (36, 16))
        # A file has one matrix, so frames that cross between SD and HD are converted to the first one's.
        expect("matrix", frame_out.assumed_matrix(), before[0].assumed_matrix())
        check_tags(frame_in, frame_out, (48, 32))
    return len(after)


def pixel_filters(width: int, height: int) -> list[str]:
    """Whole frames to two thirds and a patch through the network."""
    whole = f"sharpfin_cuda=w={width // 3 * 2}:h={height // 6 * 4}"
    side = min(96, width // 4 * 2, height // 4 * 2)
    patch = f"crop_x={(width - side) // 4 * 2}:crop_y={(height - side) // 8 * 4}:crop_w={side}:crop_h={side}"
    return [whole, f"cunny_cuda=w={side * 3 // 4 * 2}:h={side * 3 // 4 * 2}:{patch}"]


def check_pixels(clip: Clip, filters: str, compare: Path, picture: Path | None) -> float:
    """Returns the worst error in codes."""
    worst = 0.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        graph = f"trim=end_frame={FRAMES_COMPARED},split[a][b];[a]{HOLD}[raw]"
        graph += f";[b]{clip.watched(filters)},{HOLD}[out]"
        raw = ["-fps_mode", "passthrough", "-c:v", "rawvideo", "-f", "image2", "-start_number", "0"]
        before, after = clip.run(
            graph, "-map", "[raw]", *raw, folder / "in%d", "-map", "[out]", *raw, folder / "out%d"
        )
        for i, frame in enumerate(before):
            command = [compare, filters, frame.description(), folder / f"in{i}", folder / f"out{i}"]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                raise Mismatch(f"{filters} on {frame.description()}: {result.stderr.strip()}")
            worst = max(worst, *map(float, re.findall(r"MAXDIFF: *(\S+)", result.stdout)))
        if picture:
            tags = f"setparams=range={after[0].tags['color_range']}:colorspace={after[0].assumed_matrix()}"
            source = ["-f", "rawvideo", "-pixel_format", clip.format, "-video_size", after[0].tags["s"]]
            ffmpeg(*source, "-i", folder / "out0", "-vf", tags, "-update", "1", f"file:{picture}")
    return worst


def check_clip(path: Path, compare: Path, pictures: Path | None) -> str:
    clip = Clip(path)
    first = clip.run(f"trim=end_frame=1,showinfo@before={SHOW},{DROP}", "-f", "null", "-")[0][0]
    report = []
    for filters in pixel_filters(*first.size):
        name = filters.split("=")[0]
        worst = check_pixels(clip, filters, compare, pictures and pictures / f"{path.stem}-{name}.png")
        report.append(f"{name} {check_every_frame(clip, name)} frames, worst {worst:.2f}")
    return "; ".join(report)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, help="video files, or folders of them")
    parser.add_argument("--pictures", type=Path, help="a folder in which to leave a PNG of each result")
    parser.add_argument("--compare", type=Path, default="tests/compare", help="default: %(default)s")
    parser.add_argument("--only", choices=["filters", "commands"], help="one of the two kinds of check")
    arguments = parser.parse_args()
    paths = [
        path for given in arguments.clips for path in (sorted(given.iterdir()) if given.is_dir() else [given])
    ]
    paths = [path for path in paths if path.suffix not in (".md", ".txt")]
    if arguments.pictures:
        arguments.pictures.mkdir(parents=True, exist_ok=True)

    failures = 0
    sheet: dict[str, list[Rgb]] = {}
    for path in paths:
        try:
            reports = []
            if arguments.only != "commands":
                reports.append(check_clip(path, arguments.compare, arguments.pictures))
            if arguments.only != "filters":
                reports.append(check_commands(path, sheet))
            print(f"PASS {path.name}: {'; '.join(reports)}", flush=True)
        except (Mismatch, RuntimeError, subprocess.CalledProcessError) as error:
            print(f"FAIL {path.name}: {error}", flush=True)
            failures += 1
    if arguments.pictures and sheet:
        write_sheet(sheet, arguments.pictures / "sheet.png")
    print(f"{len(paths) - failures} of {len(paths)} clips passed")
    return int(failures > 0 or not paths)


if __name__ == "__main__":
    sys.exit(main())
