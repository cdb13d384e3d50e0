"""Prints the PSNR and the CAMBI banding index of debanded low-bitrate video. Run it under bin/with-cuda."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from quality import report
from quality.ladder import MeasurementError, excerpt, run_ffmpeg

QPS = (28, 35)
SECOND_QP = 20
FRAME_COUNT = 3
GRADIENT = (
    f"color=s=960x540:d={FRAME_COUNT / 25},format=yuv420p10le,"
    "geq='4*(110-70*hypot(X/W-0.7,Y/H+0.2))':'4*(150-12*Y/H)':'4*(112+9*X/W)'"
)
# Each is followed by a pixel format.
DEBANDERS = {
    "Untouched": "format=",
    "`deband`": "format=yuv420p10le,deband,format=",
    "libplacebo": "libplacebo=deband=1:deband_grain=0:format=",
    "`deband=2`": "sharpfin_cuda=deband=2:format=",
}

Score = tuple[float, float]


def _encode(scorer: str, source: Path, qp: int, output: Path) -> Path:
    run_ffmpeg(scorer, "-i", source, "-pix_fmt", "yuv420p", "-c:v", "libx264", "-qp", str(qp), output)
    return output


def _score(scorer: str, video: Path, source: Path) -> Score:
    """The mean luma PSNR and CAMBI, both at 10 bits."""
    features = "feature='name=cambi|name=psnr'"
    prepare = "format=yuv420p10le,settb=1/25,setpts=N"
    graph = f"[0]{prepare}[a];[1]{prepare}[b];[a][b]libvmaf=model=:{features}:log_fmt=json:log_path=log.json"
    run_ffmpeg(scorer, "-i", video, "-i", source, "-lavfi", graph, "-f", "null", "-", folder=video.parent)
    metrics = json.loads(video.with_name("log.json").read_text())["pooled_metrics"]
    return metrics["psnr_y"]["mean"], metrics["cambi"]["mean"]


def _score_debander(scorer: str, filters: str, starved: Path, source: Path) -> tuple[Score, Score]:
    """The scores of 10-bit output, and of 8-bit output after a second encode."""
    program = os.environ["FFMPEG"] if "sharpfin" in filters else scorer
    deep, shallow = source.with_name("deep.nut"), source.with_name("shallow.nut")
    device = ["-init_hw_device", "vulkan"] if "libplacebo" in filters else []
    for pixel_format, output in ("yuv420p10le", deep), ("yuv420p", shallow):
        run_ffmpeg(program, *device, "-i", starved, "-vf", filters + pixel_format, "-c:v", "rawvideo", output)
    encoded = _encode(scorer, shallow, SECOND_QP, source.with_name("second.mp4"))
    return _score(scorer, deep, source), _score(scorer, encoded, source)


def measure(scorer: str, clip: Path | None, debanders: dict[str, str]) -> list[list[tuple[Score, Score]]]:
    """For each QP and debander. Without a clip, the source is a 10-bit gradient."""
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory, "source.y4m")
        if clip:
            excerpt(scorer, clip, (960, 540), FRAME_COUNT, source)
        else:
            run_ffmpeg(scorer, "-f", "lavfi", "-i", GRADIENT, "-strict", "-1", source)
        encodes = [_encode(scorer, source, qp, Path(directory, f"{qp}.mp4")) for qp in QPS]
        return [
            [_score_debander(scorer, filters, starved, source) for filters in debanders.values()]
            for starved in encodes
        ]


def main() -> None:
    parser = argparse.ArgumentParser("python3 -m quality.banding", description=__doc__)
    parser.add_argument("--scorer", required=True, type=Path, help="an ffmpeg with libvmaf and libx264")
    parser.add_argument("--libplacebo", action="store_true", help="also run the scorer's, through Vulkan")
    parser.add_argument("clips", nargs="*", type=Path)
    arguments = parser.parse_args()
    if "FFMPEG" not in os.environ:
        parser.error("run this under bin/with-cuda")
    debanders = {
        name: graph for name, graph in DEBANDERS.items() if arguments.libplacebo or name != "libplacebo"
    }
    clips = [None, *arguments.clips]
    try:
        scores = np.array([measure(str(arguments.scorer.resolve()), clip, debanders) for clip in clips])
    except MeasurementError as error:
        sys.exit(str(error))
    for index, title in enumerate(["10-bit output", f"8-bit output, encoded again at QP {SECOND_QP}"]):
        rows = [
            [clip.name if clip else "Gradient", str(qp), *(f"{psnr:.2f}, {cambi:.1f}" for psnr, cambi in row)]
            for clip, rows_of_clip in zip(clips, scores[:, :, :, index], strict=True)
            for qp, row in zip(QPS, rows_of_clip, strict=True)
        ]
        print(f"{title}:\n\n{report.table(['Source', 'QP'], list(debanders), rows)}\n")


if __name__ == "__main__":
    main()
