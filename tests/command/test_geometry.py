"""Sizes, crops, turns, bars and fields."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os

from command import FILTERS, HDR10, KINDS, SDR, Case, flat, for_each, lavfi, needs_encoder, slopes

GREY = (126, 128, 128)
COMBED = "color=s=32x32:d=0.04,format=yuv420p,geq='60+120*mod(Y,2)':128:128"


class Sizes(Case):
    @for_each(
        ["yuv420p", "yuv444p"],
        ["crop=48:20", "crop=31:17:3:5,fps=25", "crop=60:30:2:4,crop=iw/2:ih-8"],
        ["sharpfin_cuda", "sharpfin_cuda=24:-2:reset_sar=1", "cunny_cuda=model=fast"],
    )
    def test_crop_before_the_filter_is_as_on_software_frames(self, pixel_format, crop, scaler):
        software, cuda = (
            self.video(f"{lavfi(slopes('64x36', pixel_format), kind)} -vf {crop},{scaler}") for kind in KINDS
        )
        self.assert_same(cuda, software)

    @for_each(
        [
            "crop=64:32:0:0,crop=16:16:200:200",
            "crop=48:36,setsar=3/2",
            "split[a][b];[a]nullsink;[b]crop=32:32",
        ]
    )
    def test_crop_gives_cuda_links_the_cropped_size(self, graph):
        software, cuda = (
            self.video(f"{lavfi(slopes('64x36'), kind)} -vf '{graph},sharpfin_cuda=-2:32'") for kind in KINDS
        )
        self.assert_same(cuda, software)

    @for_each(
        KINDS,
        [
            ("sharpfin_cuda=reset_sar=1", (128, 72)),
            ("cunny_cuda=reset_sar=1:passes=0", (256, 144)),
            ("sharpfin_cuda=preset=web", (128, 72)),
            ("sharpfin_cuda=64:64:preset=web", (64, 36)),
            ("sharpfin_cuda=65:-1:preset=web", (64, 36)),
            ("sharpfin_cuda=h=36:preset=web", (64, 36)),
            ("sharpfin_cuda=s=sqcif:preset=web:rotate=90", (54, 96)),
        ],
    )
    def test_anamorphic_video_gets_square_pixels(self, kind, case):
        video = self.video(f"{lavfi(flat('108x72', GREY), 'setsar=32/27', kind)} -vf {case[0]}")
        self.assertEqual((video.size, video.sar), (case[1], 1))

    @for_each(["sharpfin_cuda", "cunny_cuda"])
    def test_positions_are_those_of_scale_cuda(self, scaler):
        def positions(name):
            text = self.ffmpeg(f"-h filter={name}")[0].decode()
            return [line.split()[0] for line in text.split("\n") if line[:3] == "   " and "<" in line[:25]]

        theirs = positions("scale_cuda")
        self.assertEqual([name for name in positions(scaler) if name != "kernel"][: len(theirs)], theirs)
        video = self.video(f"{lavfi(slopes('32x24', 'nv12'))} -vf {scaler}=64:36:bicubic:nv12:1")
        self.assertEqual(video.size, (64, 36))

    @for_each(
        FILTERS,
        [
            ("s=hd720:w=8", "size"),
            ("w=64:h=-2:fit=pad", "both"),
            ("fit=crop:force_original_aspect_ratio=decrease", "Leave out"),
            ("background=blurple", "ffmpeg -colors"),
            ("rotate=45", "270"),
            ("tonemap=spline:out_transfer=smpte2084", "Leave out"),
        ],
    )
    def test_bad_combinations_get_one_line(self, scaler, case):
        status, _, log = self.attempt(f"-v error {lavfi(slopes('16x16'))} -vf {scaler}{case[0]} -f null -")
        lines = [line for line in log.split("\n") if line.startswith("[Parsed") and "Failed to" not in line]
        self.assertNotEqual(status, 0)
        self.assertEqual([case[1] in line for line in lines], [True], log)


class Turns(Case):
    @for_each(
        KINDS,
        [
            ("rotate=90", "transpose=clock"),
            ("rotate=180", "hflip,vflip"),
            ("rotate=270:vflip=1", "transpose=cclock_flip"),
            ("rotate=90:crop_x=2:crop_y=5:crop_w=11:crop_h=7", "transpose=clock,crop=11:7:2:5"),
        ],
    )
    def test_turns_are_those_of_software_filters(self, kind, case):
        source = slopes("30x18", "yuv444p") + ",setsar=4/3"
        expected = self.video(f"{lavfi(source)} -vf {case[1]}", "yuv444p")
        self.assert_same(
            self.video(f"{lavfi(source, kind)} -vf sharpfin_cuda={case[0]}", "yuv444p"), expected
        )

    @for_each(KINDS, [0, 90, 180, 270], ["", "-display_hflip"])
    def test_auto_applies_the_display_matrix_and_removes_it(self, kind, degrees, mirror):
        matrix, source = f"-display_rotation {degrees} {mirror}", slopes("24x24", "yuv444p")
        expected = self.video(f"{matrix} {lavfi(source)}", "yuv444p")
        graph = "sharpfin_cuda=rotate=auto,showinfo"
        video = self.video(f"-noautorotate {matrix} {lavfi(source, kind)} -vf {graph}", "yuv444p")
        self.assert_same(video, expected)
        self.assertNotRegex(video.log, r"showinfo.*(?i:displaymatrix)")
        self.assertNotRegex(video.header, "(?i)display ?matrix")

    @for_each(KINDS)
    def test_a_portrait_clip_is_never_stretched(self, kind):
        source = f"-noautorotate -display_rotation 90 {lavfi(flat('64x32', GREY), kind)}"
        video = self.video(f"{source} -vf sharpfin_cuda=-2:32:rotate=auto")
        self.assertEqual(video.size, (16, 32))
        self.assertEqual((video.planes()[0] == GREY[0]).sum(), 16 * 32)

    def test_an_odd_angle_is_left_on_the_frames(self):
        source = f"-noautorotate -display_rotation 30 {lavfi(flat('16x16', GREY, frames=2))}"
        log = self.video(f"{source} -vf sharpfin_cuda=rotate=auto,showinfo").log
        self.assertEqual(log.count("not a flip or a multiple of 90"), 1)
        self.assertRegex(log, "showinfo.*rotation of 30")


class Bars(Case):
    @for_each(FILTERS, KINDS, [("32x32", 1, (14, 0, 36, 36)), ("32x8", 2, (0, 14, 64, 8))])
    def test_pad_centres_the_picture_on_its_background(self, scaler, kind, case):
        size, sar, (x, y, w, h) = case
        source = lavfi(flat(size, GREY), f"setsar={sar}", kind)
        video = self.video(f"{source} -vf {scaler}s=64x36:fit=pad:background=0x2040C0")
        self.assertEqual((video.size, video.sar), ((64, 36), 1))
        self.assert_close(video.planes()[0][0, y : y + h, x : x + w], GREY[0], 1)
        self.assertEqual((abs(video.planes()[0] - GREY[0]) <= 1).sum(), w * h)
        self.assert_close(video.shown(0, 0), [0x20, 0x40, 0xC0], 2)

    @for_each(KINDS)
    def test_the_web_preset_lays_alpha_over_black(self, kind):
        source = lavfi("color=white@0.5:s=16x16:d=0.04,format=rgba", kind)
        self.assert_close(self.video(f"{source} -vf sharpfin_cuda=preset=web").shown(), 127.5, 1.5)

    @needs_encoder("libx264")
    @for_each(["", ":preset=web"])
    def test_a_live_source_may_change_everything(self, preset):
        # The decoder keeps the last tags that it saw, so every part has its own.
        parts = [
            (f"{flat('64x32', GREY)},{SDR}", "", 64),
            (f"{flat('32x32', GREY, 'yuv444p')},{SDR}", "", 32),
            (f"{flat('48x32', (128, 128, 128))},{SDR},setparams=range=pc", "", 48),
            (f"{flat('16x32', GREY)},{SDR},setfield=tff", "-flags +ildct", 16),
            (f"{flat('32x32', (121, 128, 128), 'yuv420p10le')},{HDR10}", "", 32),
            (f"{flat('64x32', GREY)},{SDR}", "-bsf:v h264_metadata=display_orientation=insert:rotate=90", 16),
        ]
        stream = b"".join(self.ffmpeg(f"{lavfi(f)} {o} -c:v libx264 -qp 1 -f h264 -")[0] for f, o, _ in parts)
        (self.folder / "in.h264").write_bytes(stream)
        video = self.video(f"-i in.h264 -vf sharpfin_cuda=64:32:fit=pad{preset},showinfo")
        self.assertEqual((video.size, video.sar), ((64, 32), 1))
        self.assertEqual(video.log.count(" sar:1/1 s:64x32 "), len(parts))
        luma, widths = video.planes()[0], [width for _, _, width in parts]
        self.assertEqual(list((abs(luma - GREY[0]) < 4).sum((1, 2)) / 32), widths)
        self.assertEqual(list((luma != 16).sum((1, 2)) / 32), widths)


class Fields(Case):
    @for_each(KINDS, [("tff", 60, "top"), ("bff", 180, "bottom")])
    def test_auto_deinterlaces_only_when_rows_change(self, kind, case):
        order, first, name = case
        source = lavfi(COMBED, f"setfield={order}", kind)
        video = self.video(f"{source} -vf sharpfin_cuda=16:32")
        self.assertIn(name, " ".join(video.tags))
        self.assert_close(video.planes()[0][0, :2, 0], [60, 180], 0)
        for graph in "sharpfin_cuda=32:24", "sharpfin_cuda=preset=web", "cunny_cuda=64:32:model=fast":
            video = self.video(f"{source} -vf {graph}")
            self.assertIn("progressive", video.tags)
            self.assertNotIn("without the network", video.log)
            self.assert_close(video.planes()[0], first, 4)

    @needs_encoder("libx265")
    def test_a_single_field_of_hevc_is_not_deinterlaced(self):
        source = lavfi("testsrc2=128x64:d=0.08,format=yuv420p")
        # x265 itself leaks.
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        status, _, log = self.attempt(f"{source} -x265-params interlace=tff in.hevc", env=environment)
        self.assertEqual(status, 0, log)
        video = self.video("-i in.hevc -vf sharpfin_cuda=interl=deinterlace")
        self.assert_same(video, self.video("-i in.hevc"))
        self.assertIn("progressive", video.tags)

    def test_a_frame_cropped_to_the_size_of_a_field_is_deinterlaced(self):
        source = lavfi("testsrc2=720x576:d=0.04,format=yuv420p", "setfield=tff")
        cropped, graph = f"{source} -vf crop=720:288", "sharpfin_cuda=interl=deinterlace"
        self.assertTrue(
            (self.video(f"{cropped},{graph}").planes()[0] != self.video(cropped).planes()[0]).any()
        )

    @for_each(KINDS)
    def test_rgb_is_never_interlaced(self, kind):
        source, graph = slopes("16x16", "rgb0"), "cunny_cuda=model=fast"
        expected = self.video(f"{lavfi(source, kind)} -vf {graph}")
        video = self.video(f"{lavfi(source, 'setfield=tff', kind)} -vf {graph}")
        self.assert_same(video, expected)
        self.assertIn("progressive", video.tags)

    @needs_encoder("png")
    @for_each(["rgb24", "gray", "pal8", "rgb48be"], ["null", "format=nv12,hwupload_cuda"])
    def test_an_adam7_png_is_the_plain_png(self, pixel_format, before):
        for name, flags in ("plain", ""), ("adam7", "-flags +ildct"):
            self.ffmpeg(f"{lavfi(COMBED)} -pix_fmt {pixel_format} {flags} {name}.png")
        self.assertEqual((self.folder / "adam7.png").read_bytes()[28], 1)  # IHDR's interlace method
        plain, adam7 = (
            self.video(f"-i {n}.png -vf {before},cunny_cuda=model=fast") for n in ("plain", "adam7")
        )
        self.assert_same(adam7, plain)
