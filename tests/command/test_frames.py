"""Software and CUDA frames in and out, and the filters that share our pool."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import re
import unittest

from command import FILTERS, KINDS, Case, flat, for_each, lavfi, needs_encoder, needs_ffmpeg_9_1, slopes

GREY = (126, 128, 128)


class Formats(Case):
    def formats(self, arguments):
        """The formats that our kernels read and write, and how many conversions FFmpeg adds."""
        log = self.ffmpeg(f"-v verbose {arguments}")[1]
        ours = re.search(r"_cuda.* fmt:(\w+) -> .* fmt:(\w+)", log)
        return ours[1], ours[2], len(re.findall("auto-inserting.*sharpfin_cuda", log))

    @for_each(
        [
            ("yuvj422p", "yuv422p"),
            ("yuyv422", "yuv422p"),
            ("yuv440p", "yuv444p"),
            ("yuv420p9le", "p010le|yuv420p10le"),
            ("yuv422p16le", "p216le"),
            ("gray", "yuv420p|nv12"),
            ("rgb24", "rgb0|bgr0"),
            ("rgb48le", "gbrp16le"),
            ("gbrap", "rgba|bgra"),
            ("yuva422p10le", "yuva444p10le"),
        ]
    )
    def test_other_formats_become_the_nearest_of_ours(self, case):
        source = lavfi(f"color=s=16x16:d=0.04,scale,format={case[0]}")
        given, _, conversions = self.formats(f"{source} -vf sharpfin_cuda=8:8 -f null -")
        self.assertRegex(given, f"^({case[1]})$")
        self.assertEqual(conversions, 0)

    @for_each(["hwupload", "hwupload_cuda,fps=25"], ["rgb24", "gray", "yuyv422", "nv24", "yuvj420p"])
    def test_any_format_can_be_uploaded_before_the_filter(self, upload, pixel_format):
        # Without assembly, the default conversion to RGB is two codes too dark.
        conversion = "scale=flags=accurate_rnd+full_chroma_int"
        source = f"-init_hw_device cuda {lavfi(flat('16x16', GREY), f'{conversion},format={pixel_format}')}"
        video = self.video(f"{source} -vf {upload},sharpfin_cuda=8:8", "rgb0")
        self.assert_close(video.shown(), 128, 1)

    @needs_ffmpeg_9_1
    @for_each(FILTERS, ["null", "fps=25"])
    def test_cuda_arrays_are_rejected_in_one_line(self, scaler, between):
        graph = f"hwupload_cuda=output_format=cuarray,{between},{scaler}s=8x8"
        status, _, log = self.attempt(f"{lavfi(slopes('16x16'))} -vf {graph} -f null -")
        self.assertNotEqual(status, 0)
        self.assertEqual(log.count("Input format cuarray is not supported"), 1, log)

    @for_each(
        KINDS,
        [
            ("", "-pix_fmt yuv422p10le", "yuv422p10le", 0),
            ("", "-pix_fmt yuvj444p", "yuv444p", 0),
            ("", "-pix_fmt bgra", "bgra", 0),
            ("", "-c:v mjpeg", "yuv420p", 0),
            ("", "-pix_fmt rgb24", "rgb0", 0),
            (":format=yuv444p", "-pix_fmt yuv420p", "yuv444p", 1),
        ],
    )
    def test_the_kernels_make_the_format_that_follows(self, kind, case):
        arguments = (
            f"{lavfi(slopes('16x16', 'nv12'), kind)} -vf sharpfin_cuda=8:8{case[0]} {case[1]} -f null -"
        )
        self.assertEqual(self.formats(arguments)[1:], case[2:])

    @needs_encoder("libx264")
    @for_each(
        KINDS,
        [("p010le", "", "yuv420p10le"), ("yuv444p", "", "yuv444p"), ("p010le", "preset=web", "yuv420p")],
    )
    def test_an_encoder_gets_the_depth_and_chroma_of_the_input(self, kind, case):
        source = lavfi(slopes("16x16", case[0]), kind)
        self.assertEqual(
            self.formats(f"{source} -vf sharpfin_cuda={case[1]} -c:v libx264 -f null -")[1:], (case[2], 0)
        )


@needs_ffmpeg_9_1
class ChromaLocation(Case):
    def source(self, kind, pixel_format="yuv420p"):
        return lavfi(slopes("24x16", pixel_format), "setparams=chroma_location=center", kind)

    @for_each(FILTERS, KINDS, ["left", "topleft"])
    def test_the_kernels_produce_the_location_that_the_output_requires(self, scaler, kind, location):
        arguments = f"-v verbose {self.source(kind)} -vf {scaler}s=40x24"
        video = self.video(f"{arguments} -chroma_sample_location {location}")
        self.assertNotIn("auto-inserting filter 'auto_scale", video.log.split("Stream mapping")[1])
        self.assert_same(video, self.video(f"{arguments}:out_chroma_loc={location}"))
        self.assertNotEqual(video.data, self.video(arguments).data)

    @for_each(
        KINDS,
        [
            ("yuv420p", "s=40x24", "center"),
            ("yuv420p", "out_chroma_loc=topleft", "topleft"),
            ("yuv420p", "preset=web", "left"),
            ("yuv422p", "format=yuv420p", "left"),
        ],
    )
    def test_the_link_has_the_location_of_the_frames(self, kind, case):
        # scale converts to the location of its output link, which negotiation copies from ours.
        pixel_format, options, location = case
        graph = f"sharpfin_cuda={options},scale=16:16,showinfo"
        log = self.video(f"{self.source(kind, pixel_format)} -vf {graph}").log
        self.assertEqual(re.findall(r" cl:(\w+)", log), [location])


class Crossings(Case):
    @for_each(FILTERS, ["yuv420p", "yuvj420p", "yuv444p10le", "rgba"])
    def test_odd_sizes_and_backward_rows(self, scaler, pixel_format):
        source, graph = slopes("21x13", pixel_format), f"{scaler}s=33x27"
        # Only vflip leaves the rows running backwards; hflip copies them.
        expected = self.video(f"{lavfi(source)} -vf vflip,hflip,hflip,{graph}")
        self.assert_same(self.video(f"{lavfi(source)} -vf vflip,{graph}"), expected)

    @for_each(FILTERS, ["null", "vflip"])
    def test_the_last_row_of_an_odd_height(self, scaler, after):
        video = self.video(f"{lavfi(flat('21x13', (126, 100, 150)))} -vf {scaler}s=15x11,{after}")
        for plane, code in zip(video.planes(), (126, 100, 150), strict=True):
            self.assert_close(plane, code, 0)

    @for_each(FILTERS)
    def test_all_ways_in_and_out_give_one_picture(self, scaler):
        source, graph = slopes("24x16", "nv12"), f"{scaler}s=40x30"
        expected = self.video(f"{lavfi(source)} -vf {graph}", "nv12")
        for arguments, uploads, downloads in [
            (f"{lavfi(source)} -vf {graph}", 1, 1),
            (f"{lavfi(source, 'hwupload_cuda')} -vf {graph}", 0, 1),
            (f"{lavfi(source)} -vf {graph},hwdownload,format=nv12", 1, 0),
            (f"{lavfi(source)} -vf sharpfin_cuda,fps=25,{graph}", 1, 1),
            (f"-init_hw_device cuda {lavfi(source)} -vf hwupload,{graph},hwdownload,format=nv12", 0, 0),
            (f"-init_hw_device cuda {lavfi(source)} -vf {graph},hwupload,hwdownload,format=nv12", 1, 0),
        ]:
            video = self.video(arguments, "nv12")
            self.assert_same(video, expected)
            self.assertEqual(
                (video.log.count("Uploading"), video.log.count("Downloading")), (uploads, downloads)
            )

    @for_each(FILTERS)
    def test_a_size_change_without_a_graph_rebuild(self, scaler):
        with open(self.folder / "sizes.mjpeg", "wb") as stream:
            for size in "32x16", "48x32", "16x16":
                stream.write(self.ffmpeg(f"{lavfi(slopes(size, 'yuvj420p'))} -c:v mjpeg -f rawvideo -")[0])
        arguments = f"-f mjpeg -i sizes.mjpeg -vf {scaler}s=40x24"
        video = self.video(f"-reinit_filter 0 {arguments}")
        self.assertEqual(len(video.planes()[0]), 3)
        self.assert_same(video, self.video(arguments))

    @for_each(["sharpfin_cuda=8:8", "fps=25,cunny_cuda=model=fast", "split,sharpfin_overlay_cuda"])
    def test_a_chain_gives_software_frames_for_software_frames(self, second):
        video = self.video(f"{lavfi(flat('16x16', GREY))} -vf sharpfin_cuda=12:12,{second}", None)
        self.assertEqual(video.format, "yuv420p")
        self.assertEqual(set(video.data), {GREY[0], 128})

    def test_a_neighbour_that_also_waits_for_formats(self):
        graph = "extractplanes=y,sharpfin_cuda=8:8,extractplanes=y"
        self.assertEqual(
            self.video(f"{lavfi(flat('16x16', GREY))} -vf {graph}", None).data, bytes([126] * 64)
        )

    @unittest.skipIf(os.path.exists("/dev/nvidiactl"), "this machine has a driver")
    def test_without_a_driver_one_line_says_so(self):
        environment = {**os.environ, "LD_LIBRARY_PATH": ""}
        status, _, log = self.attempt(
            f"{lavfi(slopes('16x16'))} -vf sharpfin_cuda -f null -", env=environment
        )
        self.assertNotEqual(status, 0)
        self.assertEqual(log.count("needs an NVIDIA GPU"), 1)


class Pool(Case):
    @for_each(FILTERS, KINDS, ["null", "fps=50"])
    def test_an_overlay_across_the_bottom_edge(self, scaler, kind, between):
        inputs = f"{lavfi(flat('24x20', GREY, 'nv12'), kind)} {lavfi(flat('16x64', (200, 60, 60), 'nv12'))}"
        graph = (
            f"[0]{scaler}s=48x40,{between}[main];[1]sharpfin_cuda[logo];"
            "[main][logo]overlay_cuda=8:H-8,sharpfin_cuda=passthrough=0,showinfo"
        )
        video = self.video(f"{inputs} -filter_complex '{graph}'")
        luma, u, v = video.planes()
        self.assert_close(luma[:, :32], GREY[0], 1)
        self.assert_close([u[:, :16], v[:, :16]], 128, 0)
        self.assert_close(luma[:, 32:, 8:24], 200, 0)
        self.assert_close(luma[:, 32:, 24:], GREY[0], 1)

    @for_each(FILTERS)
    def test_colorspace_cuda(self, scaler):
        source = lavfi(flat("24x20", (235, 128, 128), "nv12"), "setparams=range=tv")
        graph = f"{scaler}s=48x40,colorspace_cuda=range=pc,hwdownload,format=nv12"
        data = self.video(f"{source} -vf {graph}", "nv12").data
        self.assert_close(list(data), [255] * 48 * 40 + [128] * 48 * 20, 1)
