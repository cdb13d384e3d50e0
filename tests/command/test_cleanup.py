"""deband, lut, interl=field, upscale=0 and the line of decisions."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import itertools
import random
import re

import numpy as np
from command import (
    FILTERS,
    HDR10,
    KINDS,
    Case,
    flat,
    for_each,
    lavfi,
    needs_encoder,
    needs_full_ffmpeg,
    slopes,
)

GRAY = (126, 128, 128)


def get_weight(difference, threshold):
    return np.clip(2 - 2 * difference / threshold, 0, 1)


def dilate(nodes, radius):
    for axis in 0, 1:
        nodes = np.max([np.roll(nodes, shift, axis) for shift in range(-radius, radius + 1)], 0)
    return nodes


def compute_details(means, minima, maxima, threshold):
    details = (maxima - minima) / 2
    for axis in 0, 1:
        across, along = (np.array([np.roll(means, shift, n) for shift in (3, -3)]) for n in (axis, 1 - axis))
        heights = np.maximum(across.min(0) - minima, maxima - across.max(0))
        details = np.maximum(details, 1.75 * (heights - np.ptp(across, 0) - abs(along - means).max(0)))
    return np.maximum(details, np.minimum(dilate(details, 4), 0.9 * threshold))


def fit_quadratics(samples):
    """Along axis 0, from index -1 to the count + 1: the values, window indexes, residuals and spreads."""
    positions = np.arange(-1, len(samples) + 2)
    windows = np.clip(positions - 7, 0, len(samples) - 15)[:, None] + np.arange(15)
    values, residuals, spreads = [], [], []
    for position, window in zip(positions, windows, strict=True):
        coefficients = np.polyfit(window - position, samples[window], 2)
        fitted = np.vander(window - position, 3) @ coefficients
        values.append(coefficients[-1])
        residuals.append(((samples[window] - fitted) ** 2).mean(0))
        spreads.append(fitted.var(0))
    return np.array(values), windows, np.array(residuals), np.array(spreads)


def apply_surface(means, details, plane, margin, threshold):
    row_count, column_count = (size // 16 for size in plane.shape)
    if min(row_count, column_count) < 15:
        return means, details
    blocks = plane[: 16 * row_count, : 16 * column_count].reshape(row_count, 16, column_count, 16)
    samples = (blocks[:, 4, :, :8] + blocks[:, 11, :, 8:]).mean(2) / 2
    columns, _, column_residuals, column_spreads = fit_quadratics(samples)
    values, windows, residuals, spreads = fit_quadratics(columns.T)
    residuals += column_residuals.T[windows].mean(1)
    spreads += column_spreads.T[windows].mean(1)
    weights = get_weight(2.25 * np.sqrt(residuals), threshold) * (1 - get_weight(np.sqrt(spreads), threshold))

    def interpolate(grid):
        for size in means.shape[::-1]:
            centers = (4 * np.arange(size) - margin - 6) / 16
            grid = np.array([np.interp(centers, np.arange(len(grid)) - 1, line) for line in grid.T])
        return grid.T

    change, weights = interpolate(values) - means, interpolate(weights)
    means = means + weights * get_weight(abs(change), threshold) * change
    return means, np.where(details < 0.95 * threshold, details * (1 - weights / 2), details)


def deband_plane(plane, threshold):
    """The formula of docs/algorithms.md, in float64."""
    margin, (height, width) = 40, plane.shape
    padded = np.pad(plane, ((margin, margin + -height % 4), (margin, margin + -width % 4)), "edge")
    blocks = padded.reshape(len(padded) // 4, 4, -1, 4)
    means, minima, maxima = blocks.mean((1, 3)), blocks.min((1, 3)), blocks.max((1, 3))
    details, ranges = compute_details(means, minima, maxima, threshold), dilate(maxima - minima, 1)
    for distance, axis in itertools.product((1, 2, 3), (0, 1)):
        neighbors, neighbor_ranges = (
            np.array([np.roll(grid, shift, axis) for shift in (distance, -distance)])
            for grid in (means, ranges)
        )
        weights = get_weight(np.maximum(abs(neighbors - means).max(0), 0.75 * neighbor_ranges), threshold)
        means = means + (weights * (neighbors - means)).sum(0) / 4
    means, details = apply_surface(means, details, plane, margin, threshold)

    y, x = (np.mgrid[:height, :width] + margin - 1.5) / 4
    corners = [(y.astype(int) + i, x.astype(int) + j) for i in (0, 1) for j in (0, 1)]
    change = sum(means[i, j] * (1 - abs(y - i)) * (1 - abs(x - j)) for i, j in corners) - plane
    activity = np.maximum(
        np.max([details[c] for c in corners], 0), np.ptp([means[c] for c in corners], 0) / 2
    )
    return plane + get_weight(np.maximum(activity, abs(change)), threshold) * change


def make_banded(size, pixel_format):
    """Shallow gradients in whole 8-bit codes, with noise, a bright box and low-contrast lines in parts."""
    luma = "60+hypot(X,Y)/19+3*random(0)*gt(X,W*0.8)+90*between(X,41,55)*between(Y,9,30)"
    luma += "+between(X,127,131)-2*between(Y,60,66)*lt(X,80)"
    return (
        f"color=s=16x16:d=0.04,scale={size},setsar=1,format=yuv444p,geq='{luma}':100+X/23:'150-Y/17+eq(X,66)',"
        f"scale=flags=neighbor,format={pixel_format}"
    )


class Deband(Case):
    @for_each(
        KINDS,
        [
            ("nv12", "yuv420p10le"),
            ("yuv420p", "yuv420p10le"),
            ("p010le", "yuv420p10le"),
            ("yuv444p", "yuv444p10le"),
        ],
        [("150x70", 2), ("13x7", 2), ("291x131", 3.5)],
    )
    def test_follows_its_formula(self, kind, formats, case):
        (size, threshold), source = case, make_banded(case[0], formats[0])
        planes = self.video(lavfi(source), formats[1].replace("10le", "")).planes()
        video = self.video(
            f"{lavfi(source, kind)} -vf sharpfin_cuda=deband={threshold}:dither=none", formats[1]
        )
        self.assertEqual("{}x{}".format(*video.size), size)
        for actual, plane in zip(video.planes(), planes, strict=True):
            self.assert_close(actual[0], 4 * deband_plane(plane[0], threshold), 0.55)

    @for_each(
        [
            ("nv12", "498x482", 0),
            ("p010le", "514x530", 0),
            ("yuv444p", "247x481", 1),
            ("yuv444p", "239x300", 0),
        ]
    )
    def test_wide_gradients_follow_the_formula(self, case):
        """Each plane or field has at least 240x240 samples, except in the last case."""
        pixel_format, size, is_interlaced = case
        planar_format = pixel_format if pixel_format == "yuv444p" else "yuv420p"
        luma = "60+hypot(X,Y)/17+0.9*sin(X/21)*cos(Y/13)+50*between(X,W-40,W-20)*lt(Y,30)"
        source = lavfi(
            f"color=s=16x16:d=0.04,scale={size},setsar=1,format={planar_format},"
            f"geq='{luma}':'100+X/23+sin(Y/19)':'150-Y/77+sin(X/15)',format={pixel_format}"
        )
        video = self.video(
            f"{source} -vf sharpfin_cuda=deband=2:dither=none:interl={is_interlaced}", f"{planar_format}10le"
        )
        for actual, plane in zip(video.planes(), self.video(source, planar_format).planes(), strict=True):
            for field in range(1 + is_interlaced):
                rows = slice(field, None, 1 + is_interlaced)
                self.assert_close(actual[0, rows], 4 * deband_plane(plane[0, rows], 2), 0.55)

    def test_a_wide_gradient_loses_its_low_frequency_error(self):
        """The error has a period of 96 pixels, which is beyond the support of the local smoothing."""
        ramp, error = "60+X/20+Y/30", "0.6*sin(2*PI*X/96)*sin(2*PI*Y/96)"
        source = lavfi(f"color=s=320x256:d=0.04,format=yuv420p,geq='round({ramp}+{error})':128:128")
        video = self.video(f"{source} -vf sharpfin_cuda=deband=2:dither=none", "yuv420p10le")
        y, x = np.mgrid[:256, :320]
        self.assertLess((video.planes()[0][0] / 4 - (60 + x / 20 + y / 30)).std(), 0.6 / 2 / 3)

    def test_a_line_on_a_wide_gradient_keeps_its_contrast(self):
        source = lavfi("color=s=320x256:d=0.04,format=yuv420p,geq='round(60+X/24)+3*eq(Y,130)':128:128")
        luma = self.video(f"{source} -vf sharpfin_cuda=deband=2:dither=none", "yuv420p10le").planes()[0][0]
        self.assert_close(luma[130], 4 * (np.floor(60.5 + np.arange(320) / 24) + 3), 0)

    @for_each(range(1, 8))
    def test_flat_areas_beside_a_small_step_are_unchanged(self, step):
        source = lavfi(f"color=s=320x256:d=0.04,format=yuv420p,geq='60+{step}*gte(X,160)':128:128")
        luma = self.video(f"{source} -vf sharpfin_cuda=deband=2:dither=none", "yuv420p10le").planes()[0][0]
        self.assert_close(luma[:, :128], 4 * 60, 0)
        self.assert_close(luma[:, 192:], 4 * (60 + step), 0)

    def test_rgb_channels_follow_it_too(self):
        source = lavfi(make_banded("150x70", "rgb0"))
        video = self.video(f"{source} -vf sharpfin_cuda=deband=2:dither=none", "rgb0")
        for actual, plane in zip(video.planes(), self.video(source, "rgb0").planes(), strict=True):
            self.assert_close(actual[0], deband_plane(plane[0], 2), 0.57)

    def test_fields_are_debanded_apart(self):
        source = lavfi(make_banded("150x70", "yuv444p"))
        luma = self.video(source, "yuv444p").planes()[0][0]
        video = self.video(f"{source} -vf sharpfin_cuda=deband=2:dither=none:interl=1", "yuv444p10le")
        for field in 0, 1:
            self.assert_close(video.planes()[0][0, field::2], 4 * deband_plane(luma[field::2], 2), 0.55)

    @for_each(
        FILTERS, ["s=192x48", "s=384x96", "s=96x24:rotate=180", "s=192x48:sharpen=0.5"], ["nv12", "yuva420p"]
    )
    def test_a_dithered_8_bit_gradient_gains(self, scaler, options, pixel_format):
        source = lavfi(
            f"color=s=192x48:d=0.04,format=yuv420p,geq='round(60+X/24)':128:128,format={pixel_format}"
        )
        errors = []
        for threshold in 0, 2:
            luma = self.video(f"{source} -vf {scaler}{options}:deband={threshold}", "yuva420p")
            (w, h), is_flipped = luma.size, "rotate" in options
            samples = np.frombuffer(luma.data, "u1")[: w * h].reshape(h, w)[:, :: -1 if is_flipped else 1]
            error = samples - 60 - ((np.arange(w) + 0.5) * 192 / w - 0.5) / 24
            errors.append(error.reshape(h, -1, 4).mean((0, 2))[w // 24 : -w // 24].std())
        self.assertLess(errors[1], errors[0] / 3)

    @for_each(KINDS, ["126", "'if(mod(floor(X/8)+floor(Y/12),2),200,40)'", "'40+160*eq(mod(X+Y,23),0)'"])
    def test_flat_frames_edges_and_thin_lines_are_unchanged(self, kind, luma):
        source = lavfi(f"color=s=150x70:d=0.04,format=yuv420p,geq={luma}:99:160,format=nv12", kind)
        expected = self.video(f"{source} -vf sharpfin_cuda")
        self.assert_same(self.video(f"{source} -vf sharpfin_cuda=deband=4"), expected)

    @for_each(
        ["X", "Y"], range(4), [(-2,), (3,), (2, 2), (-1, -1, -2, -2, -2, -2, -1, -1), (1, 2, 3, 3, 2, 1)]
    )
    def test_low_contrast_lines_keep_their_contrast(self, axis, phase, profile):
        luma = "+".join(f"{value}*eq({axis},{44 + phase + index})" for index, value in enumerate(profile))
        source = lavfi(f"color=s=96x96:d=0.04,format=yuv420p,geq='60+{luma}':128:128")
        expected = self.video(source, "yuv420p").planes()[0][0]
        video = self.video(f"{source} -vf sharpfin_cuda=deband=2:dither=none", "yuv420p10le")
        actual, is_peak = video.planes()[0][0] / 4, abs(expected - 60) >= 2
        self.assert_close(actual[is_peak], expected[is_peak], 0)
        self.assert_close(actual, expected, 0.25)

    def test_a_steep_gradient_with_steps_of_two_is_smoothed(self):
        """Such steps fall inside blocks, and must not be protected as lines are."""
        source = lavfi("color=s=192x48:d=0.04,format=yuv420p,geq='60+2*floor((X+Y/2)/14)':128:128")
        y, x = np.mgrid[12:36, 32:160]
        errors = []
        for threshold in 0, 2:
            video = self.video(f"{source} -vf sharpfin_cuda=deband={threshold}:dither=none", "yuv420p10le")
            errors.append((video.planes()[0][0][y, x] / 4 - (x + y / 2) / 7).var())
        self.assertLess(errors[1], errors[0] / 2)

    def test_follows_deinterlacing_and_precedes_padding(self):
        source = lavfi(make_banded("96x64", "nv12"), "setfield=tff")
        expected = self.video(
            f"{source} -vf sharpfin_cuda=interl=deinterlace,sharpfin_cuda=deband=2,pad=128:64:16"
        )
        self.assert_same(
            self.video(f"{source} -vf sharpfin_cuda=128:64:fit=pad:interl=deinterlace:deband=2"), expected
        )


class Combinations(Case):
    FORMATS = (
        "nv12",
        "yuv422p10le",
        "yuva420p",
        "yuva444p12le",
        "rgba",
        "gbrp10le",
        "gbrap16le",
        "ya8",
        "p016le",
    )
    OPTIONS = (
        *("rotate=90", "hflip=1", "crop_x=3:crop_y=1", "sharpen=1", "interl=1", "interl=field", "fit=crop"),
        *("background=white", "out_primaries=bt2020", "out_color_matrix=bt709", "out_range=pc", "upscale=0"),
    )

    @for_each(range(40))
    def test_deband_leaves_a_flat_picture_as_it_would_be(self, seed):
        rng = random.Random(seed)
        size, output_size = (f"{rng.randint(5, 140)}x{rng.randint(4, 70)}" for _ in range(2))
        source = lavfi(
            flat(size, (104, 94, 196), "yuv444p"), f"scale,format={rng.choice(self.FORMATS)},setfield=tff"
        )
        options = ":".join(
            [rng.choice([f"s={output_size}", "w=iw:h=ih"]), *rng.sample(self.OPTIONS, 2), "dither=none"]
        )
        graph = f"{rng.choice(FILTERS)}{options}"
        output = rng.choice(["yuv420p", "yuv444p", "rgba", "yuv420p10le"])
        expected, actual = (self.video(f"{source} -vf {graph}:deband={n}", output) for n in (0, 3))
        for plane, expected_plane in zip(actual.planes(), expected.planes(), strict=True):
            self.assert_close(plane, expected_plane, 1)


def make_cube(size=5, header=""):
    """A table that is far from linear, and leaves 0..1 in places."""
    blue, green, red = np.mgrid[:size, :size, :size].reshape(3, -1) / (size - 1)
    entries = np.array([red**0.6 * 1.1 - 0.1 * blue, (green + red * blue) / 2, blue**2 + 0.1 * green]).T
    return f"LUT_3D_SIZE {size}\n{header}" + "".join("{:.6f} {:.6f} {:.6f}\n".format(*rgb) for rgb in entries)


NOISE = "color=s=40x24:d=0.04,format=gbrp,geq=r=255*random(0):g=255*random(0):b=255*random(0)"


@needs_full_ffmpeg
class Lut(Case):
    def apply(self, contents, source=NOISE + ",format=rgb0"):
        (self.folder / "look.cube").write_bytes(contents.encode())
        return self.video(f"{lavfi(source)} -vf sharpfin_cuda=lut=look.cube", "rgb0")

    @for_each(
        ["sharpfin_cuda=", "cunny_cuda=iw:ih:"], [2, 5, 33], [("gbrp10le", 1023, 1), ("gbrp16le", 65535, 33)]
    )
    def test_agrees_with_lut3d(self, scaler, size, case):
        pixel_format, peak, tolerance = case
        (self.folder / "look.cube").write_text(make_cube(size))
        source = lavfi(NOISE, f"scale,format={pixel_format}")
        # lut3d truncates, and FP16 rounds an entry between 1 and 2 by up to 2^-11.
        ours, theirs = (
            np.frombuffer(self.ffmpeg(f"{source} -vf {graph} -f rawvideo -")[0], "<u2").astype(float)
            for graph in (f"{scaler}lut=look.cube", "lut3d=look.cube")
        )
        self.assertEqual(ours.max(), peak)
        self.assert_close(ours, theirs, tolerance)

    @for_each(KINDS)
    def test_follows_tone_mapping_in_the_same_launch(self, kind):
        (self.folder / "look.cube").write_text(make_cube())
        source = lavfi(flat("16x16", (127, 120, 135), "p010le"), HDR10, kind)
        video = self.video(f"-v verbose {source} -vf sharpfin_cuda=8:8:lut=look.cube")
        expected = self.video(f"{source} -vf sharpfin_cuda=8:8,format=gbrp,lut3d=look.cube", "rgb24")
        self.assert_close(video.shown(), expected.shown(), 2.5)
        self.assertEqual(len(re.findall("^color", video.log, re.MULTILINE)), 1)

    @for_each(
        [
            lambda text: "\ufeff" + text.replace("\n", "\r\n"),
            lambda text: "# A comment\r" + text.replace("\n", "\r"),
            lambda text: text.replace("\n", "\r\n", 9) + " \n\n",
            lambda text: 'TITLE "Caf\u00e9\u00a0\u680f"\n' + text,
            lambda text: '# Created by: a grading program\nTITLE "A look, 1 2 3"\n\n' + text + "\n# end\n",
            lambda text: text.replace("5\n", "5\n\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1.0 1.0 1.0\n", 1).rstrip(),
            lambda text: "LUT_3D_INPUT_RANGE 0.0 1.0\n" + text.replace(" ", "\t").replace("\n", " \n  "),
            lambda text: re.sub(r"-?\d\.\d+", lambda number: f"{float(number[0]):.6e}", text),
        ]
    )
    def test_variants_of_a_file_give_the_same_picture(self, rewrite):
        self.assert_same(self.apply(rewrite(make_cube())), self.apply(make_cube()))

    def test_a_directory_is_rejected(self):
        status, _, log = self.attempt(f"{lavfi(NOISE)} -vf sharpfin_cuda=lut=. -f null -")
        self.assertNotEqual(status, 0)
        self.assertIn("directory", log)

    def test_the_domain_is_mapped_onto_the_table(self):
        identity = "".join(f"{r} {g} {b}\n" for b, g, r in itertools.product((0, 1), repeat=3))
        header = "LUT_3D_SIZE 2\nDOMAIN_MIN 0.2 0 -1\nDOMAIN_MAX 0.6 2 1\n"
        video = self.apply(header + identity, "color=0x66CC33:s=8x8:d=0.04,format=rgb0")
        self.assert_close(video.shown(), [127.5, 102, 153], 0.51)

    @for_each(
        [
            (b"", "line 1: the file is empty"),
            (b"# A comment\n", "line 1: the file ends with no LUT_3D_SIZE"),
            (b"LUT_3D_SIZE 2\r\n\r\n0 0 0\r\r0 0\n", "line 5: expected"),
            (b"LUT_3D_SIZE 2\n" + b"0 0 0\n" * 7 + b"1 1 0.\x005", "line 9: the line has a NUL byte"),
            (b"\x1b[1m# A comment\n", "line 1: the line has a control or non-ASCII character"),
            ("LUT_3D_SIZE\u00a02\n".encode(), "line 1: the line has a control or non-ASCII character"),
            (b"# A shaper\nLUT_1D_SIZE 4096\n", "line 2: 1D tables"),
            (b"LUT_3D_SIZE 257\n", "line 1: LUT_3D_SIZE must be"),
            (b"0 0 0\n", "line 1: an entry precedes"),
            (b"LUT_3D_SIZE 2\n0 0 0\n0,5 0,5 0,5\n", "line 3: expected"),
            (b"LUT_3D_SIZE 2\n0 0 0\n1 nan 0\n", "line 3: expected"),
            (b"LUT_3D_SIZE 2\n0 0 0 0\n", "line 2: expected"),
            (b"LUT_3D_SIZE 2\n" + b"0 0 0\n" * 7, "line 8: the file ends before"),
            (b"LUT_3D_SIZE 2\n" + b"0 0 0\n" * 9, "line 10: there are more entries"),
            (b"LUT_3D_SIZE 2\nDOMAIN_MAX 1 0 1\n" + b"0 0 0\n" * 8, "maximum must be above"),
            ("LUT_3D_SIZE 2\n".encode("utf-16"), "line 1: the text is UTF-16"),
            (bytes(9000), "line 1: the line has a NUL byte"),
            (b"#" * 9000, "line 1: the line is longer than 4095 bytes"),
        ]
    )
    def test_an_invalid_file_gets_its_line_number(self, case):
        (self.folder / "look.cube").write_bytes(case[0])
        status, _, log = self.attempt(f"{lavfi(NOISE)} -vf sharpfin_cuda=lut=look.cube -f null -")
        self.assertNotEqual(status, 0)
        self.assertIn(case[1], log)


@needs_full_ffmpeg
class FieldRate(Case):
    # A bar that moves four pixels in each of 50 pictures a second, woven into 25 frames.
    MOTION = "color=s=64x16:r=50:d=0.12,format=yuv420p,geq='40+160*between(X-4*N,8,23)':128:128"

    def list_times(self, arguments):
        """The start and the duration of each output frame, in milliseconds."""
        log = self.ffmpeg(f"{arguments},showinfo=checksum=0 -f null -")[1]
        times = re.findall(r"pts_time:(\S+) +duration: *\d+ duration_time:(\S+)", log)
        return [tuple(round(1000 * float(time)) for time in pair) for pair in times]

    @for_each(["sharpfin_cuda=", "cunny_cuda=iw:ih:"], KINDS, ["tff", "bff"])
    def test_each_field_becomes_a_frame(self, scaler, kind, order):
        source = lavfi(self.MOTION, f"interlace={order}:lowpass=0", kind)
        video = self.video(f"{source} -vf {scaler}interl=field")
        self.assert_close(video.planes()[0][:, 4:-4], self.video(lavfi(self.MOTION)).planes()[0][:, 4:-4], 1)
        self.assertRegex(video.header, r"progressive.* 50 fps")
        self.assertEqual(
            self.list_times(f"{source} -vf {scaler}interl=field"), [(20 * i, 20) for i in range(6)]
        )

    @needs_encoder("libx264")
    def test_mixed_frames_at_a_variable_rate(self):
        source = lavfi(slopes("32x16").replace("d=0.04", "d=0.08"))
        for name, rate, flags in ("a", 25, "-vf setfield=tff -flags +ildct"), ("b", 10, ""):
            self.ffmpeg(
                f"-r {rate} {source} {flags} -c:v libx264 -bf 0 -video_track_timescale 1000 {name}.mov"
            )
        (self.folder / "list.txt").write_text("file a.mov\nfile b.mov\nfile a.mov\n")
        times = self.list_times("-f concat -i list.txt -vf sharpfin_cuda=interl=field")
        self.assertEqual([start for start, _ in times], [0, 20, 40, 60, 80, 180, 280, 300, 320, 340])


class Upscale(Case):
    @for_each(
        FILTERS,
        [
            ("null", "-2:100", (48, 32)),
            ("null", "-2:16", (24, 16)),
            ("null", "100:16", (48, 16)),
            ("null", "100:100:force_original_aspect_ratio=decrease:force_divisible_by=10", (40, 30)),
            ("null", "100:100:preset=web", (48, 32)),
            ("setsar=4/3", "100:100:preset=web", (64, 32)),
            ("null", "100:100:preset=web:rotate=90", (32, 48)),
        ],
    )
    def test_the_size_is_limited_to_the_source(self, scaler, case):
        before, options, size = case
        graph = f"{scaler.split('=')[0]}={options}:upscale=0"
        self.assertEqual(self.video(f"{lavfi(flat('48x32', GRAY), before)} -vf {graph}").size, size)

    @for_each(
        [
            ("96:64:fit=pad", "pad=96:64:24:16"),
            ("96:64:fit=crop", "pad=96:64:24:16"),
            ("32:64:fit=crop", "crop=32:32,pad=32:64:0:16"),
        ]
    )
    def test_a_fitted_frame_keeps_its_size_around_the_unscaled_picture(self, case):
        source = lavfi(slopes("48x32"))
        actual = self.video(f"{source} -vf sharpfin_cuda={case[0]}:upscale=0")
        self.assert_same(actual, self.video(f"{source} -vf {case[1]}"))


class Decisions(Case):
    @for_each([("", "1000 nits (assumed), highlights measured"), (":peak=600", "600 nits (option)")])
    def test_one_line_for_a_plan(self, case):
        source = lavfi(flat("32x16", GRAY, "p010le", frames=3), HDR10, "setfield=tff")
        log = self.video(f"{source} -vf sharpfin_cuda=16:8{case[0]}", "nv12").log
        expected = (
            "32x16 p010le bt2020nc tv PQ -> 16x8 nv12 bt709 tv; "
            f"tonemap=spline, peak {case[1]}; deinterlaced (TFF); device 0"
        )
        self.assertEqual(re.findall(r"\] (.*; device .*)", log), [expected])
