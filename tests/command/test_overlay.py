"""sharpfin_overlay_cuda, and subtitles on CUDA frames, against a float64 reference and FFmpeg's filters."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import json
import os
import unittest

import numpy as np
from command import HDR10, KINDS, SDR, Case, flat, for_each, lavfi, listing, needs_full_ffmpeg, slopes

GRAY = (126, 128, 128)
HLG = HDR10.replace("smpte2084", "arib-std-b67")
# 203 nits as 10-bit luma. ITU-R BT.2408 has PQ 0.58 and HLG 0.75, which the black lift makes 0.7367.
WHITES = [(HDR10, 573), (HLG, 709)]
BT709 = np.array([[0.2126, 0.7152, 0.0722], [-0.11457, -0.38543, 0.5], [0.5, -0.45415, -0.04585]])
WHITE_LOGO = "color=white:s=8x8:d=0.04,format=rgba"
SCRIPT = r"""[Script Info]
ScriptType: v4.00+
PlayResX: 96
PlayResY: 64
YCbCr Matrix: TV.709
[V4+ Styles]
Format: Name,Fontname,Fontsize,PrimaryColour,OutlineColour,Outline,Alignment
Style: D,DejaVu Sans,16,&H00FFFFFF,&H00FF8000,0,7
[Events]
Format: Layer,Start,End,Style,Text
Dialogue: 0,0:00:00.04,0:00:00.16,D,{\pos(4,4)\1a&H80&\p1}m 0 0 l 24 0 24 16 0 16
Dialogue: 0,0:00:00.04,0:00:00.16,D,{\pos(40,4)\p1}m 0 0 l 24 0 24 16 0 16
Dialogue: 0,0:00:00.12,0:00:00.16,D,{\pos(5,30)\bord2\blur2\c&H0000FF&}Glow
"""

needs_emulator = unittest.skipIf(os.environ.get("SHARPFIN_DEVICE") == "gpu", "needs the emulator's counts")


def filter_chroma(plane, siting):
    """Full-size values at the chroma samples of 4:2:0. The first row and column are not valid."""
    for is_cosited in siting == "topleft", siting != "center":
        before, even, odd = np.roll(plane, 1, 0)[::2], plane[::2], plane[1::2]
        plane = ((before + 2 * even + odd) / 4 if is_cosited else (even + odd) / 2).T
    return plane


class OverlayCase(Case):
    def overlay(self, video, overlay, options="", pixel_format="yuv420p"):
        graph = f"[0][1]sharpfin_overlay_cuda={options or 'x=0'}"
        return self.video(f'{video} {overlay} -filter_complex "{graph}"', pixel_format)

    def write_noise(self, w, h, alpha_mode="straight"):
        """Returns the arguments for an RGBA input with a transparent border, and its straight values."""
        pixels = np.random.default_rng(w).integers(0, 256, (h, w, 4)).astype(float)
        pixels[..., 3] *= np.pad(np.ones((h - 2, w - 2)), 1)
        stored = pixels.copy()
        if alpha_mode == "premultiplied":
            stored[..., :3] = np.round(pixels[..., :3] * pixels[..., 3:] / 255)
            pixels[..., :3] = stored[..., :3] * 255 / pixels[..., 3:].clip(1)
        (self.folder / "noise.raw").write_bytes(stored.astype("u1").tobytes())
        source = f"movie=noise.raw:f=rawvideo:format_opts='video_size={w}x{h}\\:pixel_format=rgba'"
        return lavfi(source, f"setparams=alpha_mode={alpha_mode}"), pixels / 255

    def record_launches(self, arguments):
        path = self.folder / "launches.json"
        path.write_text("")
        status, _, log = self.attempt(arguments, env={**os.environ, "CUDA_EMULATOR_COST": str(path)})
        self.assertEqual(status, 0, log)
        return [json.loads(line) for line in path.read_text().splitlines()], log


class Blending(OverlayCase):
    @for_each(
        [("nv12", "yuv420p"), ("p010le", "yuv420p10le"), ("yuv444p", "yuv444p")],
        ["left", "topleft", "center"],
        [(4, 2, "straight", 1), (-3, 9, "straight", 0.5), (21, -5, "premultiplied", 1)],
    )
    def test_samples_match_the_reference(self, formats, siting, case):
        x, y, alpha_mode, opacity = case
        source = lavfi(slopes("32x16", formats[0]), f"{SDR}:chroma_location={siting}", "hwupload_cuda")
        logo, pixels = self.write_noise(15, 11, alpha_mode)
        canvas = np.zeros((48, 64, 4))
        canvas[16 + y : 27 + y, 16 + x : 31 + x] = pixels
        canvas = canvas[14:32, 14:48]
        alpha, signals = opacity * canvas[..., 3], canvas[..., :3] @ BT709.T
        unit = 4 if "p10" in formats[1] else 1

        before = self.video(f"{source} -vf sharpfin_cuda", formats[1]).planes()
        after = self.overlay(source, logo, f"{x}:{y}:opacity={opacity}", formats[1]).planes()
        for index, (zero, span) in enumerate([(16, 219), (128, 224), (128, 224)]):
            is_subsampled = index > 0 and "420" in formats[1]
            weight, color = (
                filter_chroma(plane, siting)[1:, 1:] if is_subsampled else plane[2:, 2:]
                for plane in (alpha, alpha * unit * (zero + span * signals[..., index]))
            )
            self.assert_close(after[index][0], color + (1 - weight) * before[index][0], 0.52)

    @for_each(KINDS)
    def test_sdr_matches_overlay(self, kind):
        source, logo = slopes("32x16", "yuv444p"), self.write_noise(15, 11)[0]
        convert = "scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuva444p"
        graph = f"[1]{convert}[logo];[0][logo]overlay=5:3:format=yuv444"
        expected = self.video(f"{lavfi(source, SDR)} {logo} -filter_complex '{graph}'", "yuv444p")
        actual = self.overlay(lavfi(source, SDR, kind), logo, "5:3", "yuv444p")
        self.assert_close(actual.planes(), expected.planes(), 1)

    @for_each(KINDS, ["x=8:y=4", "x=-8:y=H-4"])
    def test_an_aligned_opaque_overlay_is_copied(self, kind, position):
        source, inset = flat("32x16", GRAY), slopes("16x8")
        expected = self.video(f"{lavfi(source)} {lavfi(inset)} -filter_complex overlay={position}")
        self.assert_same(self.overlay(lavfi(source, kind), lavfi(inset, kind), position), expected)

    def test_straight_alpha_of_the_video_is_composited(self):
        source = lavfi("color=0x0000FF80:s=16x16:d=0.04,format=rgba")
        video = self.overlay(source, lavfi("color=0xFF000080:s=16x16:d=0.04,format=rgba"), "", "rgba")
        alpha = 128 / 255
        total = alpha + (1 - alpha) * alpha
        expected = 255 * np.array([alpha / total, 0, 1 - alpha / total, total])
        self.assert_close(np.frombuffer(video.data, "u1").reshape(-1, 4), expected, 0.52)

    @for_each(WHITES, ["straight", "premultiplied"])
    def test_white_is_203_nits_on_hdr(self, case, alpha_mode):
        tags, white = case
        color = "0xFFFFFF80" if alpha_mode == "straight" else "0x80808080"
        logo = lavfi(f"color={color}:s=8x8:d=0.04,format=rgba,setparams=alpha_mode={alpha_mode}")
        source = lavfi(flat("16x16", (16, 128, 128), "p010le"), tags, "hwupload_cuda")
        video = self.overlay(source, logo, "", "yuv420p10le")
        self.assertEqual(video.colour_tags[:2], ("bt2020nc", "bt2020"))
        self.assert_close(video.planes()[0][0, :8, :8], 64 + (white - 64) * 128 / 255, 1)
        self.assert_close(video.planes()[0][0, 8:], 64, 0)

    def test_an_hdr_overlay_on_sdr_is_tone_mapped(self):
        inset = lavfi(flat("8x8", (127, 128, 128), "p010le"), HDR10)
        video = self.overlay(lavfi(flat("16x16", (16, 128, 128)), SDR), inset)
        self.assert_close(video.planes()[0][0, :8, :8], 138, 1.5)


class Geometry(OverlayCase):
    @for_each(
        [
            ("16x16", "1", "fit=pad", (16, 0, 32, 32)),
            ("16x16", "2", "fit=pad", (24, 0, 16, 32)),
            ("64x32", "2", "fit=pad", (0, 0, 64, 32)),
            ("16x16", "1", "fit=stretch", (0, 0, 64, 32)),
            ("32x16", "1", "x=W-w-3:y=3:w=W/4:h=-2", (45, 3, 16, 8)),
        ]
    )
    def test_the_overlay_covers_its_rectangle(self, case):
        size, sar, options, (x, y, w, h) = case
        expected = np.full((32, 64), GRAY[0])
        expected[y : y + h, x : x + w] = 235
        source = lavfi(flat("64x32", GRAY), f"setsar={sar}")
        video = self.overlay(source, lavfi(WHITE_LOGO.replace("8x8", size)), options)
        self.assert_close(video.planes()[0][0], expected, 0)

    @for_each([("fit=pad:w=8", "fit cannot"), ("x=nope", "x='nope'"), ("w=99999", "Overlay size")])
    def test_invalid_options_are_named(self, case):
        inputs = f"{lavfi(flat('16x16', GRAY))} {lavfi(WHITE_LOGO)}"
        status, _, log = self.attempt(f"{inputs} -filter_complex sharpfin_overlay_cuda={case[0]} -f null -")
        self.assertNotEqual(status, 0)
        self.assertIn(case[1], log)


class Streams(OverlayCase):
    def count_white(self, video):
        return list((video.planes()[0] > 230).sum((1, 2)))

    def write_sizes(self, name, source, sizes):
        parts = (self.ffmpeg(f"{lavfi(source.format(size))} -c:v mjpeg -f rawvideo -")[0] for size in sizes)
        (self.folder / name).write_bytes(b"".join(parts))

    @for_each(
        [
            ("setpts=PTS+2", "", [0, 0, 64, 64]),
            ("null", "eof_action=pass", [64, 0, 0, 0]),
            ("select=0", "", [0, 0, 0, 0]),
            ("null", "enable='gte(n,2)'", [0, 0, 64, 64]),
            ("null", "x=-50*t", [64, 48, 32, 16]),
        ]
    )
    def test_every_video_frame_is_output(self, case):
        graph = f"[1]{case[0]}[logo];[0][logo]sharpfin_overlay_cuda={case[1] or 'x=0'}"
        inputs = f"{lavfi(flat('16x16', GRAY, frames=4), 'hwupload_cuda')} {lavfi(WHITE_LOGO)}"
        self.assertEqual(self.count_white(self.video(f'{inputs} -filter_complex "{graph}"')), case[2])

    @needs_full_ffmpeg
    @for_each([("x -4", 32), ("y H-2", 16), ("opacity 0", 0)])
    def test_commands_move_and_fade_the_overlay(self, case):
        graph = f"[0]sendcmd='0 sharpfin_overlay_cuda {case[0]}'[video];[video][1]sharpfin_overlay_cuda"
        inputs = f"{lavfi(flat('16x16', GRAY, frames=2))} {lavfi(WHITE_LOGO)}"
        self.assertEqual(self.count_white(self.video(f'{inputs} -filter_complex "{graph}"')), [case[1]] * 2)

    def test_a_change_of_the_overlay_loses_no_frame(self):
        self.write_sizes("logo.mjpeg", "color=white:s={}:d=0.04", ["8x8", "4x4", "8x4", "4x2"])
        video = self.overlay(lavfi(flat("16x16", GRAY, frames=4)), "-f mjpeg -i logo.mjpeg")
        self.assertEqual(self.count_white(video), [64, 16, 32, 8])

    def test_a_logo_outlasts_a_change_of_the_video(self):
        self.write_sizes("in.mjpeg", "color=gray:s={}:d=0.04", ["16x16"] * 3 + ["32x32"] * 2)
        graph = "[0]sharpfin_cuda=16:16[video];[video][1]sharpfin_overlay_cuda"
        video = self.video(f"-f mjpeg -i in.mjpeg {lavfi(WHITE_LOGO)} -filter_complex '{graph}'")
        self.assertEqual(self.count_white(video), [64] * 5)

    def test_a_shared_frame_is_not_written(self):
        graph = "[0]split[a][b];[a][1]sharpfin_overlay_cuda[c];[b]sharpfin_cuda[d];[c][d]hstack"
        inputs = f"{lavfi(flat('16x16', GRAY, frames=2), 'hwupload_cuda')} {lavfi(WHITE_LOGO)}"
        self.assertEqual(self.count_white(self.video(f"{inputs} -filter_complex '{graph}'")), [64, 64])

    @needs_emulator
    @for_each([("white@0.5", 2), ("black@0", 0)])
    def test_cost_follows_the_area_of_the_overlay(self, case):
        color, blend_count = case
        source = lavfi("color=s=3840x2160:d=0.12,format=p010le", HDR10, "hwupload_cuda")
        logo = lavfi(f"color={color}:s=200x100:d=0.04,format=rgba")
        graph = "sharpfin_overlay_cuda=x=101:y=51:enable='gt(n,0)'"
        launches, log = self.record_launches(f'{source} {logo} -filter_complex "{graph}" -f null -')
        self.assertNotIn("Downloading", log)
        blends = [launch["warp_instructions"] for launch in launches if launch["kernel"] == "sharpfin_blend"]
        self.assertEqual(len(blends), blend_count)
        self.assertLess(max(blends, default=0), 100_000)
        self.assertEqual({launch["kernel"] for launch in launches[-2:]} - {"sharpfin_blend"}, set())


@unittest.skipUnless(" ass " in listing("filters"), "this FFmpeg lacks libass")
class Subtitles(OverlayCase):
    def setUp(self):
        super().setUp()
        (self.folder / "text.ass").write_text(SCRIPT)

    @for_each(["ass", "subtitles"])
    def test_sdr_matches_software_frames(self, name):
        source = flat("96x64", GRAY, "yuv444p", frames=5)
        expected = self.video(f"{lavfi(source, SDR)} -vf {name}=text.ass", "yuv444p").planes()
        graph = f"{name}=text.ass,hwdownload,format=yuv444p"
        actual = self.video(f"{lavfi(source, SDR, 'hwupload_cuda')} -vf {graph}", "yuv444p").planes()
        self.assert_close(actual, expected, 1)
        self.assert_close(actual[0][1, 10, 10], 126 + (235 - 126) * 127 / 255, 0.5)
        self.assertGreater(actual[2][3].max(), 200)

    @for_each(WHITES, [("null", "null"), ("hwupload_cuda", "hwdownload,format=p010le")])
    def test_white_is_203_nits_on_hdr(self, case, kinds):
        source = lavfi(flat("96x64", (16, 128, 128), "p010le", frames=2), case[0], kinds[0])
        luma, u, v = self.video(f"{source} -vf ass=text.ass,{kinds[1]}", "yuv420p10le").planes()
        # On the host, ff_blend_mask() takes an opaque 16-bit pixel as 255/256 opaque, and truncates.
        self.assert_close(luma[1, 10, 50], case[1], 3 if kinds[0] == "null" else 0.5)
        self.assert_close([u, v], 512, 1)

    def test_a_shared_frame_is_not_written(self):
        source = lavfi(flat("96x64", GRAY, frames=2), "hwupload_cuda")
        graph = "split[a][b];[a]ass=text.ass,sharpfin_cuda[c];[b]sharpfin_cuda[d];[c][d]vstack"
        luma = self.video(f"{source} -vf '{graph}'").planes()[0]
        self.assertEqual(luma[1, 10, 50], 235)
        self.assert_close(luma[:, 64:], GRAY[0], 0)

    def test_software_frames_stay_software_frames(self):
        video = self.video(
            f"{lavfi(flat('48x32', GRAY, frames=2))} -vf sharpfin_cuda=96:64,ass=text.ass", None
        )
        self.assertEqual(video.planes()[0][1, 10, 50], 235)

    @needs_emulator
    def test_bitmaps_are_drawn_only_when_they_change(self):
        source = lavfi(flat("96x64", GRAY, "nv12", frames=6), "hwupload_cuda")
        launches = self.record_launches(f"{source} -vf ass=text.ass -f null -")[0]
        kernels = [launch["kernel"].removeprefix("sharpfin_") for launch in launches]
        self.assertEqual(kernels, ["draw_masks", "blend", "blend", "draw_masks", "blend"])
