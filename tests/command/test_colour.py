"""Whatever follows the filter, a player shows the source's colours, and the file says what it holds."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import numpy as np
from command import FILTERS, HDR10, KINDS, SDR, Case, flat, for_each, lavfi, needs_encoder, to_rgb

RED = (104, 94, 196)  # BT.601 and BT.709 read it 15 codes apart
AS_SD, AS_HD = to_rgb(RED, "smpte170m"), to_rgb(RED, "bt709")
SD, HD = "640x8", "1280x16"
# 100 nits is a PQ signal of 0.508, and with a peak of 1000 nits becomes luma 138.
HDR_GREY, MAPPED_LUMA = (127, 128, 128), 138
X264_HDR10 = "-x264-params 'cll=1000,400:mastering-display=G(1,1)B(1,1)R(1,1)WP(1,1)L(10000000,50)'"


class Untagged(Case):
    @for_each(FILTERS, KINDS, ["null", "hwdownload,format=nv12", "hwdownload,format=nv12,fps=25"])
    def test_enlarged_sd_keeps_its_samples_and_gets_its_tag(self, scaler, kind, after):
        video = self.video(f"{lavfi(flat(SD, RED, 'nv12'), kind)} -vf {scaler}s={HD},{after}")
        self.assert_close(video.shown(), AS_SD, 2)
        self.assertEqual([plane[0, 4, 9] for plane in video.planes()][1:], list(RED[1:]))

    @for_each(KINDS, [(SD, AS_SD), (HD, AS_HD)], [SD, HD], ["rgb24", "yuv444p10le", "yuvj420p"])
    def test_any_later_conversion(self, kind, source, size, pixel_format):
        graph = f"sharpfin_cuda=s={size}:format=nv12,hwdownload,format=nv12"
        video = self.video(f"{lavfi(flat(source[0], RED), kind)} -vf {graph}", pixel_format)
        self.assert_close(video.shown(), source[1], 3)

    @for_each([f",scale={SD}", f" -s {SD}"])
    def test_a_later_resize(self, resize):
        video = self.video(f"{lavfi(flat(HD, RED))} -vf sharpfin_cuda=1300:16{resize}")
        self.assert_close(video.shown(), AS_HD, 2)

    @for_each(KINDS)
    def test_stays_untagged_where_that_is_right(self, kind):
        video = self.video(f"{lavfi(flat(HD, RED), kind)} -vf sharpfin_cuda=1300:16")
        self.assertEqual(video.colour_tags[0], "unknown")
        self.assert_close(video.shown(), AS_HD, 0)

    @for_each([(640, 1280), (1280, 640)], [SD, HD], ["null", "hwdownload,format=nv12"])
    def test_a_stream_that_crosses_between_sd_and_hd(self, widths, size, after):
        source = lavfi(flat(SD, RED, frames=2), "scale='if(gt(t,0),{1},{0})':16:eval=frame".format(*widths))
        video = self.video(f"{source} -vf sharpfin_cuda=s={size},{after}")
        self.assert_close(video.shown(), [AS_SD if width < 1280 else AS_HD for width in widths], 3)

    @for_each(KINDS, [SD, HD], [(SD, HD), (HD, SD)])
    def test_concat_of_sd_and_hd(self, kind, size, sizes):
        inputs = " ".join(lavfi(flat(part, RED), kind) for part in sizes)
        graph = f"[0]sharpfin_cuda=s={size}[a];[1]sharpfin_cuda=s={size}[b];[a][b]concat"
        video = self.video(f"{inputs} -filter_complex '{graph}'")
        self.assert_close(video.shown(), [AS_SD if part == SD else AS_HD for part in sizes], 2)

    @for_each(KINDS, [SD, HD])
    def test_an_rgb_logo_on_untagged_video(self, kind, size):
        logo = lavfi("color=0xC83C28:s=16x16:d=0.04,format=rgb0", kind)
        graph = "[1]sharpfin_cuda=8:8[logo];[0][logo]overlay"
        video = self.video(f"{lavfi(flat(size, RED))} {logo} -filter_complex '{graph}'")
        self.assert_close(video.shown(0.004, 0.2), [0xC8, 0x3C, 0x28], 2)
        self.assert_close(video.shown(), AS_SD if size == SD else AS_HD, 0)

    def test_quality_tools_get_the_samples(self):
        graph = f"[0]sharpfin_cuda=s={HD}[a];[a][1]psnr"
        log = self.video(f"{lavfi(flat(SD, RED))} {lavfi(flat(HD, RED))} -filter_complex '{graph}'").log
        self.assertIn("average:inf", log)

    @for_each(["rgb48le", "gbrp10le", "rgb24"])
    def test_rgb_that_ffmpeg_converts_on_the_way_in(self, pixel_format):
        source = lavfi(f"color=0xC83C28:s={HD}:d=0.04,format=rgb0,format={pixel_format}")
        self.assert_close(self.video(f"{source} -vf sharpfin_cuda=1300:16").shown(), [0xC8, 0x3C, 0x28], 2)


class Jpeg(Case):
    def shown_by_a_jpeg_reader(self, arguments):
        self.ffmpeg(f"{arguments} -c:v mjpeg -q:v 1 out.mov")
        video = self.video("-i out.mov", None)
        return to_rgb([plane[0, 4, 4] for plane in video.planes()], "bt470bg", is_full=True)

    @for_each(FILTERS, KINDS, ["", ":preset=web"])
    def test_hd_video(self, scaler, kind, preset):
        source = lavfi(flat("32x16", RED), SDR, kind)
        self.assert_close(self.shown_by_a_jpeg_reader(f"{source} -vf {scaler}s=64x32{preset}"), AS_HD, 3)

    @for_each(KINDS, ["null", "hwdownload,format=yuv420p"])
    def test_through_rgb_and_back(self, kind, after):
        source = lavfi(flat("32x16", RED), "setparams=range=pc:colorspace=bt470bg", kind)
        graph = f"sharpfin_cuda=format=rgb0,sharpfin_cuda=format=yuv420p,{after}"
        self.assert_close(
            self.shown_by_a_jpeg_reader(f"{source} -vf {graph}"), to_rgb(RED, "bt470bg", True), 3
        )

    @for_each(KINDS)
    def test_rgb_takes_the_full_range_that_is_asked_for(self, kind):
        source = lavfi("color=0xC83C28:s=16x16:d=0.04,format=rgb0,setparams=range=pc", kind)
        video = self.video(f"{source} -vf sharpfin_cuda=format=yuv420p -color_range pc")
        self.assertIn("pc", video.tags)
        self.assert_close(video.shown(), [0xC8, 0x3C, 0x28], 2)


class Hdr(Case):
    def assert_mapped(self, video):
        self.assertEqual(video.colour_tags, ("bt709",) * 3)
        self.assert_close(video.planes()[0], MAPPED_LUMA, 1.5)

    @for_each(FILTERS, KINDS, ["p010le", "nv12"], ["null", "hwdownload,format=nv12"])
    def test_is_mapped_on_its_way_to_8_bits(self, scaler, kind, pixel_format, after):
        source = lavfi(flat("16x16", HDR_GREY, pixel_format), HDR10, kind)
        self.assert_mapped(self.video(f"{source} -vf {scaler}s=16x12,{after}"))

    @for_each(KINDS)
    def test_stays_hdr_at_10_bits_unless_asked(self, kind):
        source = lavfi(flat("16x16", HDR_GREY, "p010le"), HDR10, kind)
        video = self.video(f"{source} -vf sharpfin_cuda=8:8", "yuv420p10le")
        self.assertEqual(video.colour_tags, ("bt2020nc", "bt2020", "smpte2084"))
        self.assert_close(video.planes()[0], 4 * HDR_GREY[0], 0)
        video = self.video(f"{source} -vf sharpfin_cuda=8:8:tonemap=spline", "yuv420p10le")
        self.assertEqual(video.colour_tags, ("bt709",) * 3)
        self.assert_close(video.planes()[0] / 4, MAPPED_LUMA, 1.5)

    @for_each(KINDS, ["rgb24", "rgba"])
    def test_thumbnails_are_mapped(self, kind, pixel_format):
        source = lavfi(flat("16x16", HDR_GREY, "p010le"), HDR10, kind)
        video = self.video(f"{source} -vf sharpfin_cuda=8:8", pixel_format)
        self.assert_close(video.shown(), (MAPPED_LUMA - 16) * 255 / 219, 2)

    @for_each(KINDS, ["null", "hwdownload,format=nv12"])
    def test_sdr_with_the_matrix_of_hdr_is_left_alone(self, kind, after):
        source = lavfi(flat("16x16", RED, "p010le"), HDR10, "setparams=color_trc=bt709", kind)
        video = self.video(f"{source} -vf sharpfin_cuda=8:8,{after}")
        self.assertEqual(video.colour_tags, ("bt2020nc", "bt2020", "bt709"))
        self.assert_close([plane[0, 1, 1] for plane in video.planes()], RED, 0)

    def encode(self, name, *filters, options=""):
        self.ffmpeg(f"{lavfi(*filters)} -c:v libx264 -qp 0 {options} {name}")
        return (self.folder / name).read_bytes()

    @needs_encoder("libx264")
    @for_each(["mp4", "mkv"], [("format=yuv420p", False), ("preset=web", False), ("sharpen=1", True)])
    def test_the_file_has_hdr_metadata_only_if_it_is_hdr(self, container, case):
        options, stays = case
        self.encode("in.h264", flat("16x16", HDR_GREY, "yuv420p10le"), HDR10, options=X264_HDR10)
        self.ffmpeg(f"-i in.h264 -vf sharpfin_cuda={options} -c:v libx264 out.{container}")
        said = self.probe(f"out.{container}", "stream=color_transfer:stream_side_data:frame_side_data")
        self.assertEqual("smpte2084" in said, stays)
        self.assertEqual("Mastering display metadata" in said, stays)
        self.assertEqual("Content light level metadata" in said, stays)

    @needs_encoder("libx264")
    @for_each([1, -1], ["null", "hwdownload,format=nv12"])
    def test_a_stream_that_changes_between_sdr_and_hdr(self, order, after):
        hdr = self.encode("hdr.h264", flat("16x16", HDR_GREY, "yuv420p10le"), HDR10, options=X264_HDR10)
        sdr = self.encode("sdr.h264", flat("32x16", (MAPPED_LUMA, 128, 128)), SDR)
        (self.folder / "in.h264").write_bytes(b"".join([hdr, sdr, hdr][::order][order < 0 :]))
        video = self.video(f"-i in.h264 -vf sharpfin_cuda=8:8,{after}")
        self.assert_mapped(video)
        self.assertEqual(len(video.planes()[0]), 3 if order > 0 else 2)

    @for_each(KINDS)
    def test_the_web_preset_narrows_wide_primaries(self, kind):
        # BT.709's pure red, at 60% of full signal, as Display P3 has it.
        p3 = 255 * (np.array([0.8225, 0.0332, 0.0171]) * 0.6**2.4) ** (1 / 2.4)
        colour = "0x" + "".join(f"{round(code):02x}" for code in p3)
        source = lavfi(f"color={colour}:s=16x16:d=0.04,format=rgb0,setparams=color_primaries=smpte432", kind)
        video = self.video(f"{source} -vf sharpfin_cuda=preset=web")
        self.assertEqual(video.colour_tags, ("bt709",) * 3)
        self.assert_close((video.shown().clip(0) / 255) ** 2.4, [0.6**2.4, 0, 0], 0.005)
