"""Runs the README's commands on real clips, and holds each file they write to a chain of software filters."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from shlex import split
from typing import Any

import numpy as np
from numpy.typing import NDArray

SHIM = Path(__file__).parent / "packaging" / "ffmpeg-shim.sh"
HDR_TRANSFERS = ("smpte2084", "arib-std-b67")
# preset=web converts these to BT.709, or tags them so if they are the same curve.
WEB_TRANSFERS = (*HDR_TRANSFERS, "linear", "bt470bg", "smpte170m", "bt2020-10", "bt2020-12")
# Pictures are compared at this width or height, or at half their own, where two good scalers agree.
COMPARED_SIDE = 240
SHEET_CELL = 160

Rgb = NDArray[np.float64]


class Mismatch(Exception):
    pass


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise Mismatch(f"{what}: {actual} should be {expected}")


def run(*command: str | Path, **environment: str) -> bytes:
    result = subprocess.run(command, capture_output=True, env={**os.environ, **environment})
    if result.returncode:
        raise Mismatch(f"{' '.join(map(str, command))}\n{result.stderr.decode(errors='replace')[-1000:]}")
    return result.stdout


@dataclass
class Video:
    """A file as a player takes it, from its stream and first frame."""

    path: Path
    facts: dict[str, Any]
    side_data: list[dict[str, Any]]

    @classmethod
    def probe(cls, path: Path) -> "Video":
        options = split(
            "-v error -select_streams v:0 -read_intervals %+#8 -show_streams -show_frames -of json"
        )
        found = json.loads(run(os.environ["FFPROBE"], *options, f"file:{path}"))
        if not found["streams"] or not found["frames"]:
            raise Mismatch(f"{path} has no frame")
        stream, frame = found["streams"][0], found["frames"][0]
        return cls(path, stream | frame, stream.get("side_data_list", []) + frame.get("side_data_list", []))

    def tag(self, name: str) -> str:
        return str(self.facts.get(name, "unknown"))

    @property
    def size(self) -> tuple[int, int]:
        return self.facts["width"], self.facts["height"]

    @property
    def is_hdr(self) -> bool:
        return self.tag("color_transfer") in HDR_TRANSFERS

    @property
    def shape(self) -> Fraction:
        """Displayed width over height."""
        sar = Fraction(self.facts.get("sample_aspect_ratio", "1:1").replace(":", "/")) or Fraction(1)
        crop = next((data for data in self.side_data if "crop_left" in data), {})
        width = self.size[0] - crop.get("crop_left", 0) - crop.get("crop_right", 0)
        shape = sar * Fraction(width, self.size[1] - crop.get("crop_top", 0) - crop.get("crop_bottom", 0))
        return 1 / shape if any(data.get("rotation", 0) % 180 for data in self.side_data) else shape

    def picture(self, size: tuple[int, int], as_coded: bool = False) -> Rgb:
        """The first frame on an SDR BT.709 screen, or as coded, through FFmpeg's software filters."""
        width, height = self.size
        matrix = self.tag("color_space")
        if matrix == "unknown":
            matrix = "bt709" if width >= 1280 or height > 576 else "bt470bg"
        chain = f"bwdif=mode=send_frame:deint=interlaced,setparams=colorspace={matrix}"
        chain += f",scale={size[0]}:{size[1]}:flags=area+accurate_rnd+full_chroma_int,format=gbrp16le"
        if self.is_hdr and not as_coded:
            chain += ",zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=709"
            chain += ",tonemap=reinhard:param=0.5:peak=10:desat=0,zscale=t=709,format=gbrp16le"
        elif self.tag("color_primaries") not in ("bt709", "unknown") and not as_coded:
            chain += ",zscale=p=709,format=gbrp16le"
        output = ["-vf", chain, *split("-frames:v 1 -fps_mode passthrough -pix_fmt rgb48le -f rawvideo -")]
        data = run(os.environ["FFMPEG"], "-v", "error", "-nostdin", "-i", f"file:{self.path}", *output)
        return np.frombuffer(data, "<u2").reshape(size[1], size[0], 3) / 257


def compared_size(source: Video) -> tuple[int, int]:
    shape, side = source.shape, min(COMPARED_SIDE, max(source.size) // 2)
    return round(side * min(shape, 1) / 2) * 2, round(side / max(shape, 1) / 2) * 2


def check_sdr(actual: Rgb, expected: Rgb) -> str:
    error = np.abs(actual - expected).mean()
    if error > 2:
        raise Mismatch(f"the picture is {error:.1f} codes from the software chain's")
    return f"{error:.1f} codes"


def luma(picture: Rgb) -> Rgb:
    return picture @ np.array([[0.2126], [0.7152], [0.0722]])


def check_tone_mapped(actual: Rgb, expected: Rgb, coded: Rgb) -> str:
    """Software has another tone curve. Any keeps the source's order of brightness, and gives like colours."""
    order = np.corrcoef([luma(picture).ravel().argsort().argsort() for picture in (actual, coded)])[0, 1]
    ours, theirs = ((picture - luma(picture)) / luma(picture).mean() for picture in (actual, expected))
    saturation = (ours * theirs).sum() / (theirs * theirs).sum()
    report = f"order {order:.3f}, colour {saturation:.2f}"
    if not (order > 0.97 and 2 / 3 < saturation < 3 / 2):
        raise Mismatch(f"the picture is unlike the software chain's: {report}")
    return report


def check_geometry(result: Video, source: Video) -> None:
    expect("display matrix", [data for data in result.side_data if "rotation" in data], [])
    expect("interlaced", result.facts["interlaced_frame"], 0)
    # Sides are rounded to even numbers.
    if abs(result.shape / source.shape - 1) > 2 / min(result.size):
        raise Mismatch(f"the shape {result.shape} should be {source.shape}")


def check_web_tags(result: Video, source: Video) -> None:
    width, height = result.size
    if width > 1280 or height > 720 or (width < 1280 and height < 720):
        raise Mismatch(f"{width}x{height} is not fitted to 1280x720")
    transfer = source.tag("color_transfer")
    for name, expected in {
        "pix_fmt": "yuv420p",
        "sample_aspect_ratio": "1:1",
        "color_range": "tv",
        "color_space": "bt709",
        "chroma_location": "left",
        "color_primaries": "bt709",
        "color_transfer": "bt709" if source.is_hdr or transfer in WEB_TRANSFERS else transfer,
    }.items():
        # A player takes a missing tag for BT.709 at this size, so the filter may write that.
        if (expected, result.tag(name)) != ("unknown", "bt709"):
            expect(name, result.tag(name), expected)
    kinds = [data["side_data_type"] for data in result.side_data]
    hdr_words = ("mastering", "light level", "dovi", "dolby", "hdr", "ambient")
    expect("HDR side data", [kind for kind in kinds if any(word in kind.lower() for word in hdr_words)], [])


def commands(source: Video) -> dict[str, str]:
    """Options for the shim, by name. Only the first frame is filtered."""
    nvdec = "-hwaccel cuda -hwaccel_output_format cuda -i IN -vf "
    web = "sharpfin_cuda=1280:720:preset=web -c:v libx264 -crf 10"
    chosen = {"web, software": "-i IN -vf trim=end_frame=1," + web, "web, CUDA": nvdec + web}
    if not source.is_hdr and not source.facts["interlaced_frame"]:
        chosen["720p"] = nvdec + "sharpfin_cuda=-2:720 -c:v h264_nvenc"
        chosen["1440p"] = nvdec + "cunny_cuda=-2:1440 -c:v hevc_nvenc"
    return chosen


def check_commands(path: Path, sheet: dict[str, list[Rgb]]) -> str:
    """Adds the software chain's picture and each command's to the sheet."""
    source = Video.probe(path)
    size = compared_size(source)
    expected = source.picture(size)
    sheet[path.name] = [expected]
    report = []
    for name, command in commands(source).items():
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder) / "out.mp4"
            options = [f"file:{path}" if word == "IN" else word for word in split(command)]
            try:
                options += split("-an -sn -fps_mode passthrough -avoid_negative_ts make_zero")
                run(SHIM, *options, output, NVDEC="no", NVENC="no", SHIM_FRAMES="1")
                result = Video.probe(output)
                sheet[path.name].append(result.picture(size))
                check_geometry(result, source)
                if name.startswith("web"):
                    check_web_tags(result, source)
                else:
                    expect("height", f"{result.size[1]}p", name)
                actual = sheet[path.name][-1]
                if source.is_hdr:
                    verdict = check_tone_mapped(actual, expected, source.picture(size, as_coded=True))
                else:
                    verdict = check_sdr(actual, expected)
                report.append(f"{name} {verdict}")
            except Mismatch as error:
                raise Mismatch(f"{name}: {error}") from error
    return "; ".join(report)


def write_sheet(sheet: dict[str, list[Rgb]], path: Path) -> None:
    """For each clip: the software chain, then preset=web from software frames and from CUDA frames."""
    from PIL import Image, ImageDraw  # here, because a GPU host need not have Pillow

    columns, cell_width, cell_height = 4, 3 * SHEET_CELL + 16, SHEET_CELL + 20
    image = Image.new("RGB", (columns * cell_width, -(-len(sheet) // columns) * cell_height), "gray")
    for index, (name, pictures) in enumerate(sheet.items()):
        left, top = index % columns * cell_width, index // columns * cell_height
        ImageDraw.Draw(image).text((left + 2, top + 2), name.encode("ascii", "replace").decode())
        for i, picture in enumerate(pictures[:3]):
            small = Image.fromarray(picture.round().astype(np.uint8))
            small.thumbnail((SHEET_CELL - 2, SHEET_CELL))
            image.paste(small, (left + i * SHEET_CELL, top + 16))
    image.save(path)
