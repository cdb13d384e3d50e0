# Gathers the pictures and fonts that the built-in models were trained on, from Debian's packages.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gather the built-in models' training pictures. docs/models.md lists and credits the packages."""

import argparse
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from .pictures import to_rgb

BACKGROUNDS = "usr/share/backgrounds"
RENPY = "usr/share/games/renpy"
LANDSCAPES = "usr/share/games/endless-sky/plugins/endless-sky-high-dpi/images/land"
# Those whose names go on with a hyphen are under copyleft licences, as are the other kinds.
LANDSCAPE_KINDS = (
    "badlands beach canyon city desert fields fog forest hills mountain nasa sea snow station valley water"
)
SKIMAGE = "usr/lib/python3/dist-packages/skimage/data"
SKIMAGE_PHOTOGRAPHS = "astronaut brick camera chelsea coffee coins grass gravel motorcycle_left"

# Patterns, and how far to shrink what they match so that no JPEG block or lens blur is left.
# Other pictures in these packages are under copyleft licences, or have no detail.
PICTURES = {
    f"{BACKGROUNDS}/budgie/[a-r]*.jpg": 3,
    f"{BACKGROUNDS}/budgie/singaporean-cityscape.jpg": 3,
    f"{BACKGROUNDS}/budgie/tea-gardens.jpg": 3,
    f"{BACKGROUNDS}/*_by_Aitzol_Berasategi.jpg": 3,
    f"{BACKGROUNDS}/*_by_freespace.jpg": 3,
    f"{BACKGROUNDS}/Wine_by_Jakkub_Mede.jpg": 3,
    f"{BACKGROUNDS}/seeding_by_Clements_Engelhardt.jpg": 4,
    "usr/share/libjxl-testdata/external/wesaturate/500px/*_srgb8.png": 1,
    "usr/share/libjxl-testdata/jxl/flower/flower.png": 2,
    **{f"{SKIMAGE}/{name}.png": 1 for name in SKIMAGE_PHOTOGRAPHS.split()},
    **{f"{LANDSCAPES}/{kind}[0-9]@2x.jpg": 1.8 for kind in LANDSCAPE_KINDS.split()},
    f"{RENPY}/demo/game/images/bg w*.jpg": 1.5,
    f"{RENPY}/demo/game/images/concert1.png": 2,
    f"{RENPY}/demo/game/images/* happy.png": 1,
    f"{RENPY}/demo/game/images/launcher distribute.png": 1,
    f"{RENPY}/the_question/game/images/bg *.jpg": 1.5,
    f"{RENPY}/the_question/game/images/sylvie * smile.png": 1,
}
CLIPART = "usr/share/openclipart/png/[abfprt]*/**/*.png"
FONTS = "usr/share/fonts/truetype/liberation2/Liberation*-[RB]*[rd].ttf"
COLLAGES = 12
COLLAGE_SIDE = 900


def _matches(root: Path, pattern: str) -> list[Path]:
    found = sorted(root.glob(pattern))
    if not found:
        raise SystemExit(f"{root / pattern}: not found; docs/models.md lists the packages needed")
    return found


def _collage(drawings: list[Path], rng: np.random.Generator) -> Image.Image:
    canvas = Image.new("RGBA", (COLLAGE_SIDE, COLLAGE_SIDE), "silver")
    for index in rng.choice(len(drawings), 70):
        drawing = Image.open(drawings[index]).convert("RGBA")
        drawing.thumbnail((COLLAGE_SIDE // 3,) * 2, Image.Resampling.LANCZOS)
        x, y = rng.integers(-100, COLLAGE_SIDE - 100, 2).tolist()
        canvas.paste(drawing, (x, y), drawing)
    return canvas.convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m models.corpus", description=__doc__)
    parser.add_argument("root", type=Path, help="where the packages are unpacked")
    parser.add_argument("output", type=Path, help="folder to fill")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    for pattern, factor in PICTURES.items():
        for path in _matches(args.root, pattern):
            picture = to_rgb(Image.open(path))
            size = (round(picture.width / factor), round(picture.height / factor))
            picture.resize(size, Image.Resampling.LANCZOS).save(
                args.output / f"{path.stem}.png", compress_level=1
            )
    # The few large files are maps and posters of up to 600 million pixels.
    drawings = [path for path in _matches(args.root, CLIPART) if path.stat().st_size < 100_000]
    for index in range(COLLAGES):
        _collage(drawings, np.random.default_rng(index)).save(args.output / f"clipart{index}.png")
    for path in _matches(args.root, FONTS):
        shutil.copy(path, args.output)


if __name__ == "__main__":
    main()
