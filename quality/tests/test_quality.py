"""BD-rates against known answers, and both measuring programs on Debian's sample clips."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from statistics import fmean

from quality import fields, report
from quality.bdrate import bd_rate

FFMPEG = os.environ["FFMPEG"]
DOG = Path(os.environ["SAMPLE_CLIP"])
COCKATOO = Path("/usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4")
VMAF_SCORER = Path("build/quality-tools/ffmpeg")
CURVE = [(1000, 30.0), (1800, 33.5), (4000, 36.0), (9000, 37.0)]


class BdRate(unittest.TestCase):
    def test_a_fixed_saving_is_found_in_any_order(self):
        smaller = [(size * 0.9, score) for size, score in reversed(CURVE)]
        self.assertAlmostEqual(bd_rate(CURVE, smaller), -10)
        self.assertAlmostEqual(bd_rate(smaller, CURVE), 100 / 9)

    def test_it_agrees_with_scipy(self):
        # From the integrals of scipy.interpolate.PchipInterpolator.
        trial = [(1100, 31.0), (2000, 34.0), (3900, 36.5), (9500, 37.2)]
        self.assertAlmostEqual(bd_rate(CURVE, trial), -8.786, places=3)

    def test_curves_that_do_not_overlap_or_rise_have_none(self):
        self.assertTrue(math.isnan(bd_rate(CURVE, [(size, score + 8) for size, score in CURVE])))
        self.assertTrue(math.isnan(bd_rate(CURVE, [*CURVE[:3], (9000, 35.0)])))

    def test_the_summary_has_the_mean_and_the_worst_and_hides_no_gap(self):
        rates = [{"A": -6.0, "B": -1.0}, {"A": 2.0, "B": math.nan}]
        table = report.summary([report.Result("clip", "x", 2, each) for each in rates])
        self.assertEqual(table.splitlines()[2], "| `x` | 2:1 | -2.0% | n/a | +2.0% | n/a |")


class Ladder(unittest.TestCase):
    def setUp(self):
        if "libx264" not in subprocess.check_output([FFMPEG, "-v", "error", "-encoders"], text=True):
            self.skipTest("this build has no libx264")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # The samples are too soft for so few frames to tell kernels apart. A shell would mangle this name.
        self.clip = self.folder / "it's a: $clip.y4m"
        source = ["-f", "lavfi", "-i", "testsrc2=288x168:d=0.2"]
        subprocess.run([FFMPEG, "-nostdin", "-v", "error", *source, f"file:{self.clip}"], check=True)

    def run_quality(self, clip, *arguments):
        small = ["--ratios", "2", "--cache", self.folder / "cache"]
        command = [sys.executable, "-B", "-m", "quality", clip, *small, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    def rates(self, clip, *arguments):
        """The summary's first three figures, by options."""
        result = self.run_quality(clip, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        print(result.stdout)
        rows = [line.split("|") for line in result.stdout.splitlines() if line.startswith("| `")]
        return {row[1].strip(" `"): [float(cell.strip(" %")) for cell in row[3:-1][:3]] for row in rows}

    def test_kernels_rank_as_they_should(self):
        options = ["kernel=stream", "kernel=lanczos", "kernel=bilinear"]
        rates = self.rates(self.folder, "--scorer", FFMPEG, "--psnr-only", "--options", *options)
        self.assertLess(rates["kernel=stream"][0], -4)
        self.assertLess(abs(rates["kernel=lanczos"][0]), 3)
        self.assertGreater(rates["kernel=bilinear"][0], 10)

    @unittest.skipUnless(VMAF_SCORER.exists(), "make quality has not fetched its scorer")
    def test_vmaf_and_x265_see_blur(self):
        rates = self.rates(
            self.clip, "--scorer", VMAF_SCORER, "--encoder", "x265", "--options", "kernel=magic"
        )
        self.assertGreater(min(rates["kernel=magic"][1:]), 10)

    def test_a_failure_is_one_line_with_its_cause(self):
        for clip, options, cause in (
            (__file__, "sharpen=0", "Invalid data"),
            (self.clip, "kernel=sinc", "sinc"),
        ):
            result = self.run_quality(clip, "--scorer", FFMPEG, "--psnr-only", "--options", options)
            self.assertEqual(result.returncode, 1)
            _progress, message = result.stderr.splitlines()
            self.assertIn(cause, message)


@unittest.skipUnless(COCKATOO.exists(), "python3-imageio is not installed")
class Deinterlacing(unittest.TestCase):
    def test_it_beats_interpolation(self):
        scores = [fields.measure(clip, (480, 360)) for clip in (DOG, COCKATOO)]
        for scene, least in {"Moving": 0, "Still": 3, "One field": 3}.items():
            for part in fields.PARTS:
                with self.subTest(scene=scene, part=part):
                    gains = [ours - cubic for cubic, ours in (score[scene, part] for score in scores)]
                    print(scene, part, gains)
                    self.assertGreaterEqual(fmean(gains), least)


if __name__ == "__main__":
    unittest.main()
