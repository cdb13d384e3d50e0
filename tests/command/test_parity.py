"""No graph comes out worse than with scale in the filter's position."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import json
import random
import re
import struct
import unittest
import zlib

import numpy as np
from command import (
    FILTERS,
    HDR10,
    KINDS,
    SDR,
    Case,
    flat,
    for_each,
    lavfi,
    listing,
    needs_encoder,
    needs_full_ffmpeg,
    run,
    to_rgb,
)

GREEN = (0x20, 0xC0, 0x40)
IDENTITY_LUT = "LUT_3D_SIZE 2\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n"


def make_green(size, pixel_format="yuv420p", matrix="bt709", alpha=1):
    """Two frames, tagged with their matrix."""
    conversion = f"scale=out_color_matrix={matrix}:flags=accurate_rnd,format={pixel_format}"
    return f"color=0x20C040@{alpha}:s={size}:d=0.08,format=rgba,{conversion}"


@needs_full_ffmpeg
class FileCase(Case):
    def read_stream(self, name):
        entries = "stream=pix_fmt,width,height,sample_aspect_ratio,color_space,color_transfer:frame=pts"
        result = run(
            "FFPROBE", f"-v error -show_entries {entries} -of json {name}", cwd=self.folder, check=True
        )
        report = json.loads(result.stdout)
        return {**report["streams"][0], "pts": [frame["pts"] for frame in report["frames"]]}

    def read_color(self, name, matrix="auto"):
        """R, G, B and alpha, a quarter of the way into the first frame."""
        conversion = f"scale=in_color_matrix={matrix}:flags=accurate_rnd+full_chroma_int,format=rgba"
        graph = f"{conversion},crop=1:1:iw/4:ih/4"
        return np.array(list(self.ffmpeg(f"-i {name} -vf {graph} -frames:v 1 -f rawvideo -")[0]))


class RandomGraphs(FileCase):
    UPLOADED_FORMATS = ("nv12", "yuv420p", "p010le", "yuv444p", "rgba")
    SOFTWARE_FORMATS = (
        *("yuyv422", "yuv411p", "yuv422p12le", "yuva422p", "yuva444p10le", "yuv420p10be"),
        *("rgb24", "argb", "gbrp", "gbrp10le", "gbrap12le", "rgb48be", "rgba64le", "gbrpf32le"),
    )
    NEUTRAL_FILTERS = ("null", "setsar=4/3", "fps=25", "setpts=PTS")
    PIXEL_FILTERS = (
        "hflip",
        "vflip",
        "boxblur=1",
        "lut3d=identity.cube",
        "crop=16:12",
        "pad=64:48",
        "transpose",
    )
    OUTPUTS = (
        *("-c:v ffv1", "-c:v png", "-c:v mjpeg -q:v 1", "-c:v prores_ks -profile:v 4444", "-c:v utvideo"),
        *("-c:v ffv1 -pix_fmt yuv422p10le", "-c:v ffv1 -pix_fmt gbrap16le", "-c:v ffvhuff"),
    )

    def transcode(self, source, graph, output):
        self.ffmpeg(f"{source} -vf {graph} {output} out.mkv")
        return self.read_stream("out.mkv"), self.read_color("out.mkv")

    @for_each(range(24))
    def test_the_output_agrees_with_that_of_scale(self, seed):
        (self.folder / "identity.cube").write_text(IDENTITY_LUT)
        rng = random.Random(seed)
        is_uploaded = seed % 3 == 0
        pixel_format = rng.choice(self.UPLOADED_FORMATS if is_uploaded else self.SOFTWARE_FORMATS)
        source = make_green("64x48", pixel_format, rng.choice(["bt709", "bt601"]), rng.choice([1, 0.5]))
        before, after = (
            rng.choice(self.NEUTRAL_FILTERS),
            rng.choice(self.NEUTRAL_FILTERS + self.PIXEL_FILTERS),
        )
        output = rng.choice(self.OUTPUTS)

        expected, expected_color = self.transcode(lavfi(source), f"{before},scale=48:32,{after}", output)
        for kind in KINDS[: 1 + is_uploaded]:
            graph = f"{before},sharpfin_cuda=48:32,{after}"
            actual, color = self.transcode(lavfi(source, kind), graph, output)
            case = f"{source},{kind},{graph} {output}"
            for key in "pix_fmt", "width", "height", "sample_aspect_ratio", "pts":
                self.assertEqual(actual.get(key), expected.get(key), case)
            # One code of 8-bit chroma is nearly two of blue.
            self.assertLessEqual(
                abs(color[:3] - GREEN).max(), abs(expected_color[:3] - GREEN).max() + 2, case
            )
            self.assertAlmostEqual(color[3], expected_color[3], delta=1, msg=case)


class Formats(FileCase):
    @for_each(
        [
            *("gray", "gray10le", "gray16be", "ya8", "ya16le", "yuyv422", "nv21", "nv24", "yuv420p9le"),
            *("yuv420p12be", "yuv422p16le", "yuv444p12le", "yuva444p", "yuva444p10le", "yuva444p12le"),
            *("rgb24", "abgr", "gbrp", "gbrap", "gbrp10le", "gbrap12le", "rgb48be", "rgba64be"),
        ]
    )
    def test_repacking_is_lossless(self, pixel_format):
        noise = "color=s=32x16:d=0.04,format=gbrap16le,geq=" + ":".join(
            f"{c}=65535*random(0)" for c in "rgba"
        )
        self.ffmpeg(f"{lavfi(noise)} -pix_fmt {pixel_format} -f rawvideo in.raw")
        source = f"-f rawvideo -s 32x16 -pix_fmt {pixel_format} -i in.raw"
        data, log = self.ffmpeg(f"-v verbose {source} -vf sharpfin_cuda=passthrough=0 -f rawvideo -")
        self.assertNotIn("auto-inserting", log)
        self.assertEqual(data, (self.folder / "in.raw").read_bytes())

    @for_each(FILTERS, ["gray16be", "rgb48be", "rgba64be", "ya16be"])
    def test_a_16_bit_png_keeps_its_levels(self, scaler, pixel_format):
        ramp = "color=s=64x8:d=0.04,format=gbrp16le,geq=r=20000+64*X:g=20000+64*X:b=20000+64*X"
        self.ffmpeg(f"{lavfi(ramp)} -pix_fmt {pixel_format} in.png")
        self.ffmpeg(f"-i in.png -vf {scaler}s=128x16 out.png")
        self.assertEqual(self.read_stream("out.png")["pix_fmt"], pixel_format)
        source, output = (
            np.frombuffer(self.ffmpeg(f"-i {name} -pix_fmt gray16le -f rawvideo -")[0], "<u2")
            for name in ("in.png", "out.png")
        )
        expected = np.interp(np.arange(8, 120) / 2 - 0.25, np.arange(64), source[:64])
        # 8-bit codes are 257 apart. A network is not exact on a ramp.
        self.assert_close(output[8 * 128 :][8:120], expected, 100 if "cunny" in scaler else 4)

    @for_each(["yuva444p10le", "rgba64le"])
    def test_color_under_zero_deep_alpha_stays_hidden(self, pixel_format):
        source = "color=s=32x8:d=0.04,format=gbrap,geq=r='255*gt(X,15)':g='255*lt(X,16)':b=0:a='255*lt(X,16)'"
        arguments = f"{lavfi(source, f'scale,format={pixel_format}')} -vf sharpfin_cuda=50:8 -pix_fmt rgba"
        pixels = np.frombuffer(self.ffmpeg(f"{arguments} -f rawvideo -")[0], "u1").reshape(-1, 4)
        self.assertTrue(((pixels[:, 3] > 32) & (pixels[:, 3] < 224)).any())
        self.assert_close(pixels[pixels[:, 3] > 32, :3], [0, 255, 0], 2)

    def test_premultiplied_alpha_leaves_as_cuda_frames(self):
        source = lavfi("color=0x106020@0.5:s=32x32:d=0.04,format=rgba,setparams=alpha_mode=premultiplied")
        self.ffmpeg(f"{source} -vf sharpfin_cuda=16:16:format=rgba,hwdownload,format=rgba out.png")
        self.assert_close(self.read_color("out.png"), [*GREEN, 127], 2)

    @for_each(["sharpfin_cuda=8:8,lut3d=identity.cube", "format=gbrp16le,sharpfin_cuda=8:8"])
    def test_hdr_stays_hdr_in_deep_rgb(self, graph):
        (self.folder / "identity.cube").write_text(IDENTITY_LUT)
        video = self.video(
            f"{lavfi(flat('16x16', (127, 128, 128), 'yuv420p10le'), HDR10)} -vf {graph}", "yuv420p10le"
        )
        self.assertEqual(video.colour_tags[1:], ("bt2020", "smpte2084"))
        self.assert_close(video.planes()[0], 4 * 127, 2)


class Matrices(FileCase):
    def assert_shows_green(self, name, matrix="auto"):
        self.assert_close(self.read_color(name, matrix)[:3], GREEN, 4)

    @for_each(
        [
            "sharpfin_cuda=48:32",
            "sharpfin_cuda=48:32:preset=web",
            "sharpfin_cuda=48:32,scale=24:16",
            "scale=48:32",
        ],
        [("mjpeg", "jpg"), ("libwebp", "webp"), ("libwebp_anim", "webp"), ("libvpx", "ivf")],
    )
    def test_files_with_a_fixed_matrix_get_bt601(self, graph, output):
        encoder, extension = output
        if f" {encoder} " not in listing("encoders"):
            self.skipTest(f"this FFmpeg lacks {encoder}")
        self.ffmpeg(f"{lavfi(make_green('96x64'))} -vf {graph} -frames:v 1 -c:v {encoder} out.{extension}")
        self.assert_shows_green(f"out.{extension}", "bt601")

    @for_each(KINDS, ["[video][still]", "[still][video]"])
    def test_a_jpeg_branch_leaves_web_video_unchanged(self, kind, labels):
        graph = f"-filter_complex sharpfin_cuda=48:32:preset=web,split{labels}"
        outputs = "-map [video] -c:v ffv1 out.mkv -map [still] -frames:v 1 out.jpg"
        self.ffmpeg(f"{lavfi(make_green('96x64'), kind)} {graph} {outputs}")
        self.assertEqual(
            self.probe("out.mkv", "stream=pix_fmt,color_range,color_space"), ["yuv420p", "tv", "bt709"]
        )
        self.assert_shows_green("out.mkv")
        self.assert_shows_green("out.jpg", "bt601")

    @for_each(
        [
            ("[a][b]hstack", "yuv420p"),
            ("[a][b]vstack", "yuv420p"),
            ("[a][b]overlay,pad=1280:32", "yuv420p"),
            ("[a][b]hstack", "rgb24"),
        ]
    )
    def test_a_mosaic_of_untagged_hd(self, case):
        source = lavfi(make_green("1280x32"), "setparams=colorspace=unknown")
        graph = f"[0]sharpfin_cuda=640:16[a];[1]sharpfin_cuda=640:16[b];{case[0]}"
        self.assert_close(
            self.video(f"{source} {source} -filter_complex '{graph}'", case[1]).shown(0.2, 0.2), GREEN, 3
        )

    def test_full_range_with_no_matrix_is_not_dolby_vision(self):
        source = lavfi(flat("32x16", (104, 94, 196), "yuv420p10le"), "setparams=range=pc")
        video = self.video(f"{source} -vf sharpfin_cuda=16:8,split,hstack", "yuv420p10le")
        self.assertEqual(video.colour_tags[0], "smpte170m")
        self.assert_close(video.shown(), to_rgb((104, 94, 196), "smpte170m", is_full=True), 2)

    @for_each(KINDS)
    def test_ycgco_converts(self, kind):
        source = lavfi(flat("16x16", (126, 156, 100)), "setparams=colorspace=ycgco", kind)
        y, cg, co = 110 / 219, 28 / 224, -28 / 224
        video = self.video(f"{source} -vf sharpfin_cuda=preset=web")
        self.assert_close(video.shown(), 255 * np.array([y - cg + co, y + cg, y - cg - co]), 2)

    # The weights of red and blue in luminance, from ITU-R BT.709 and SMPTE EG 432-1.
    @for_each([("bt709", 0.2126, 0.0722), ("smpte432", 0.2290, 0.0793)])
    def test_the_chroma_derived_matrix_follows_the_primaries(self, case):
        primaries, red_weight, blue_weight = case
        tags = f"setparams=colorspace=chroma-derived-nc:color_primaries={primaries}"
        y, u, v = 110 / 219, -40 / 224, 60 / 224
        red, blue = y + 2 * (1 - red_weight) * v, y + 2 * (1 - blue_weight) * u
        green = (y - red_weight * red - blue_weight * blue) / (1 - red_weight - blue_weight)
        video = self.video(f"{lavfi(flat('16x16', (126, 88, 188)), tags)} -vf sharpfin_cuda", "rgb0")
        self.assert_close(video.shown(), 255 * np.array([red, green, blue]), 0.6)

    @needs_encoder("libx264")
    @for_each(["sharpfin_cuda=16:8", "sharpfin_cuda=16:8:preset=web"])
    def test_the_matrix_gbr_on_subsampled_frames_is_unspecified(self, graph):
        source = lavfi(flat("32x16", (104, 94, 196), frames=2))
        self.ffmpeg(f"{source} -c:v libx264 -qp 0 -bsf:v h264_metadata=matrix_coefficients=0 in.h264")
        video = self.video(f"-i in.h264 -vf {graph}")
        self.assert_close(video.shown(), to_rgb((104, 94, 196), "smpte170m"), 2)
        self.assertLessEqual(video.log.count("treated as unspecified"), 1)


class Branches(FileCase):
    @for_each(KINDS, ["[deep][shallow]", "[shallow][deep]"])
    def test_the_order_of_a_split_changes_nothing(self, kind, labels):
        ramp = "color=s=64x8:d=0.04,format=yuv420p10le,geq=400+X:512:512,format=p010le"
        outputs = "-map [deep] -pix_fmt yuv420p10le -f rawvideo - -map [shallow] -pix_fmt yuv420p -f null -"
        arguments = f"{lavfi(ramp, HDR10, kind)} -filter_complex sharpfin_cuda=64:4,split{labels} {outputs}"
        self.assert_close(np.frombuffer(self.ffmpeg(arguments)[0], "<u2")[:64], 400 + np.arange(64), 0)

    @for_each(["yuva444p10le", "rgba64le"])
    def test_a_second_filter_loses_no_alpha_or_depth(self, pixel_format):
        source = lavfi(make_green("16x16", pixel_format, alpha=0.5))
        self.ffmpeg(f"{source} -vf sharpfin_cuda=8:8,sharpfin_cuda -c:v ffv1 out.mkv")
        self.assertRegex(self.read_stream("out.mkv")["pix_fmt"], "yuva444p10|gbrap16|rgba64")
        self.assert_close(self.read_color("out.mkv"), [*GREEN, 127], 2)


class NonlinearMatrices(FileCase):
    """Each source is encoded here from known R'G'B', by the formulas of ITU-R BT.2020 and BT.2100."""

    SIGNALS = np.array([0.6, 0.35, 0.45])

    def convert(self, signals, tags, options):
        y, u, v = np.round(np.array([64, 512, 512]) + np.array([876, 896, 896]) * signals)
        source = f"color=s=16x16:d=0.04,format=yuv444p10le,geq={y}:{u}:{v},setparams=range=tv:{tags}"
        graph = f"sharpfin_cuda={options}:out_color_matrix=bt2020:tonemap=off"
        return self.video(f"{lavfi(source)} -vf {graph}", None).shown() / 255

    @for_each(["w=16", "w=12:format=yuv420p10le"], [1, -1])
    def test_constant_luminance(self, options, order):
        red, _, blue = rgb = self.SIGNALS[::order]
        linear = ((rgb + 0.099) / 1.099) ** (1 / 0.45)
        y = 1.099 * (linear @ [0.2627, 0.6780, 0.0593]) ** 0.45 - 0.099
        u, v = (blue - y) / (1.5816 if blue > y else 1.9404), (red - y) / (0.9936 if red > y else 1.7184)
        self.assert_close(self.convert([y, u, v], "colorspace=bt2020c", options), rgb, 0.004)

    def test_ictcp(self):
        m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 107 / 128, 2413 / 128, 2392 / 128
        root = self.SIGNALS ** (1 / m2)
        linear = ((root - c1) / (c2 - c3 * root)) ** (1 / m1)
        lms = (np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096 @ linear) ** m1
        matrix = np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096
        signals = matrix @ ((c1 + c2 * lms) / (1 + c3 * lms)) ** m2
        tags = "colorspace=ictcp:color_trc=smpte2084:color_primaries=bt2020"
        self.assert_close(self.convert(signals, tags, "w=16"), self.SIGNALS, 0.006)


@unittest.skipUnless(" iccgen " in listing("filters"), "this FFmpeg lacks lcms2")
class Profiles(FileCase):
    # From linear light in each set of primaries to BT.709.
    DISPLAY_P3 = ((1.2249, -0.2247, 0), (-0.0420, 1.0419, 0), (-0.0197, -0.0786, 1.0979))
    ADOBE_RGB = ((1.3984, -0.3984, 0), (0, 1, 0), (0, -0.0429, 1.0429))
    COLOR = np.array([180, 100, 80])

    def write_png(self, edit=lambda profile: profile, transfer="iec61966-2-1"):
        """A PNG with a Display P3 profile, which edit may change, and no other color information."""
        color = "color=0xB46450:s=16x16:d=0.04,format=rgb24"
        self.ffmpeg(f"{lavfi(color, f'iccgen=color_primaries=smpte432:color_trc={transfer}')} tagged.png")
        self.ffmpeg(f"{lavfi(color)} plain.png")
        data, plain = ((self.folder / name).read_bytes() for name in ("tagged.png", "plain.png"))
        profile = zlib.decompressobj().decompress(data[data.index(b"\0", data.index(b"iCCP")) + 2 :])
        chunk = b"iCCPicc\0\0" + zlib.compress(edit(profile))
        chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        (self.folder / "in.png").write_bytes(plain[:33] + chunk + plain[33:])

    def assert_converted(self, linear):
        log = self.ffmpeg("-i in.png -vf sharpfin_cuda=preset=web:format=rgb0,showinfo out.png")[1]
        self.assertNotRegex(log, "showinfo.*ICC")
        self.assert_close(self.read_color("out.png")[:3], 255 * (1.055 * linear ** (1 / 2.4) - 0.055), 1)

    def test_display_p3_is_applied(self):
        self.write_png()
        self.assert_converted(self.DISPLAY_P3 @ ((self.COLOR / 255 + 0.055) / 1.055) ** 2.4)

    def test_primaries_that_have_no_tag_are_applied(self):
        def set_adobe_colorants(profile):
            colorants = {
                b"rXYZ": (0.60974, 0.31111, 0.01947),
                b"gXYZ": (0.20528, 0.62567, 0.06087),
                b"bXYZ": (0.14919, 0.06322, 0.74457),
            }
            profile = bytearray(profile)
            for tag, xyz in colorants.items():
                (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
                struct.pack_into(">3i", profile, offset + 8, *(round(65536 * value) for value in xyz))
            return bytes(profile)

        self.write_png(set_adobe_colorants, "bt470m")
        self.assert_converted(self.ADOBE_RGB @ (self.COLOR / 255) ** 2.2)

    def test_a_profile_does_not_affect_later_frames(self):
        self.write_png()
        later = lavfi("color=0x202020:s=16x16:d=0.04,format=rgb24,setparams=color_trc=bt470m")
        graph = "[0]setsar=1[first];[first][1]concat,sharpfin_cuda=preset=web:format=rgb0"
        video = self.video(f"-i in.png {later} -filter_complex '{graph}'", "rgb0")
        self.assert_close(video.shown()[1], 0x20, 0)

    def test_an_unsupported_profile_is_kept_with_one_warning(self):
        self.write_png(lambda profile: profile.replace(b"rXYZ", b"none"))
        log = self.ffmpeg("-i in.png -vf sharpfin_cuda=preset=web:format=rgb0,showinfo out.png")[1]
        self.assertEqual(log.count("ICC profile is not applied"), 1)
        self.assertRegex(log, "showinfo.*ICC")
        self.assert_close(self.read_color("out.png")[:3], self.COLOR, 0)


def pack_box(name, *parts):
    payload = b"".join(parts)
    return struct.pack(">I4s", 8 + len(payload), name) + payload


def pack_tiled_avif(tiles, tile_size):
    """One row of square tiles of AV1 OBUs. Item 1 is the grid, and all data is in the idat box."""
    version_0, tile_ids = bytes(4), range(2, 2 + len(tiles))
    width = tile_size * len(tiles)
    items = [(b"grid", struct.pack(">4B2H", 0, 0, 0, len(tiles) - 1, width, tile_size))]
    items += [(b"av01", tile) for tile in tiles]
    descriptions, locations, associations, offset = [], [], [], 0
    for item_id, (item_type, data) in enumerate(items, 1):
        descriptions.append(pack_box(b"infe", struct.pack(">B3xHH4sx", 2, item_id, 0, item_type)))
        locations.append(struct.pack(">4H2I", item_id, 1, 0, 1, offset, len(data)))
        associations.append(struct.pack(">H", item_id) + (b"\2\2\3" if item_id in tile_ids else b"\1\1"))
        offset += len(data)
    properties = pack_box(
        b"ipco",
        *(pack_box(b"ispe", version_0, struct.pack(">2I", w, tile_size)) for w in (width, tile_size)),
        pack_box(b"av1C", b"\x81\0\x0c\0"),
    )
    return pack_box(b"ftyp", b"avif", version_0, b"mif1avif") + pack_box(
        b"meta",
        version_0,
        pack_box(b"hdlr", bytes(8), b"pict", bytes(13)),
        pack_box(b"pitm", version_0, b"\0\1"),
        pack_box(b"iloc", struct.pack(">B3x2BH", 1, 0x44, 0, len(items)), *locations),
        pack_box(b"iinf", version_0, struct.pack(">H", len(items)), *descriptions),
        pack_box(
            b"iref",
            version_0,
            pack_box(b"dimg", struct.pack(f">{2 + len(tiles)}H", 1, len(tiles), *tile_ids)),
        ),
        pack_box(
            b"iprp", properties, pack_box(b"ipma", version_0, struct.pack(">I", len(items)), *associations)
        ),
        pack_box(b"idat", *(data for _, data in items)),
    )


class Stills(FileCase):
    @needs_encoder("libsvtav1")
    def test_a_tiled_avif_is_joined_before_a_simple_filtergraph(self):
        lumas = (60, 120, 180)
        tiles = [
            self.ffmpeg(f"{lavfi(flat('64x64', (luma, 128, 128)))} -c:v libsvtav1 -f obu -")[0]
            for luma in lumas
        ]
        (self.folder / "in.avif").write_bytes(pack_tiled_avif(tiles, 64))
        video = self.video("-i in.avif -vf sharpfin_cuda=96:-2")
        self.assertEqual(video.size, (96, 32))
        self.assert_close(video.planes()[0][0, :, 16::32], lumas, 1)

    @needs_encoder("libsvtav1")
    def test_a_large_avif_with_no_matrix_is_bt601(self):
        source = lavfi(make_green("1280x64", matrix="bt601"), "setparams=colorspace=unknown")
        self.ffmpeg(f"{source} -frames:v 1 -c:v libsvtav1 in.avif")
        self.assert_close(self.video("-i in.avif -vf sharpfin_cuda=64:16:preset=web").shown(), GREEN, 3)


class WebPreset(FileCase):
    def test_linear_light_is_encoded(self):
        source = lavfi("color=0x373737:s=16x16:d=0.04,format=rgb24,setparams=color_trc=linear")
        self.ffmpeg(f"{source} -vf sharpfin_cuda=preset=web out.jpg")
        self.assert_close(self.read_color("out.jpg")[:3], 128, 1)
        video = self.video(f"{source} -vf sharpfin_cuda=preset=web")
        self.assert_close(video.shown(), 255 * (0x37 / 255) ** (1 / 2.4), 1)

    # ITU-T H.273 defines the signal as 1 + log10(light) / decades.
    LOG_DECADES = (("log100", 2), ("log316", 2.5))

    @for_each(LOG_DECADES, ["preset=web:format=rgb0", "out_transfer=srgb"])
    def test_log_transfers_are_decoded(self, case, options):
        (name, decades), signals = case, np.array([40, 150, 255])
        source = lavfi(f"color=0x2896FF:s=16x16:d=0.04,format=rgb0,setparams=color_trc={name}")
        light = 10 ** ((signals / 255 - 1) * decades)
        video = self.video(f"{source} -vf sharpfin_cuda={options}", "rgb0")
        self.assert_close(video.shown(), 255 * (1.055 * light ** (1 / 2.4) - 0.055), 0.6)

    @for_each(LOG_DECADES)
    def test_log_transfers_are_encoded(self, case):
        name, decades = case
        linear = lavfi("color=0x001080:s=16x16:d=0.04,format=rgb0,setparams=color_trc=linear")
        video = self.video(f"{linear} -vf sharpfin_cuda=out_transfer={name}", "rgb0")
        self.assert_close(video.shown(), [0, *255 * (1 + np.log10([16 / 255, 128 / 255]) / decades)], 0.6)

    @for_each([("bt470bg", 2.8), ("smpte170m", 2.4), ("bt709", 2.4)])
    def test_video_has_one_set_of_tags(self, case):
        name, gamma = case
        tags = f"setparams=colorspace={name}:color_primaries={name}:color_trc={name}"
        video = self.video(f"{lavfi(flat('16x16', (126, 128, 128)), tags)} -vf sharpfin_cuda=preset=web")
        self.assertEqual(video.colour_tags, ("bt709",) * 3)
        self.assert_close(video.shown(), 255 * (110 / 219) ** (gamma / 2.4), 1)

    @for_each(
        [
            ("32x24", "setsar=72", "32:24", (32, 24)),
            ("32x24", "setsar=1/72", "32:24", (32, 24)),
            ("32x12", "null", "16:10:fit=stretch", (16, 10)),
            ("32x12", "null", "16:10", (16, 6)),
            ("200x3", "null", "64:64", (64, 2)),
            ("3x200", "null", "-2:64", (2, 64)),
            ("1x1", "null", "iw:ih", (2, 2)),
        ]
    )
    def test_the_output_size(self, case):
        size, before, options, expected = case
        source = lavfi(flat(size, (126, 128, 128), "yuv444p"), before, SDR)
        video = self.video(f"{source} -vf sharpfin_cuda={options}:preset=web")
        self.assertEqual((video.size, video.sar), (expected, 1))
        self.assert_close(video.planes()[0], 126, 0)


@needs_full_ffmpeg
class SideData(Case):
    @for_each(
        [
            ("left_right", "crop_w=iw/2", False),
            ("left_right", "crop_x=iw/2", False),
            ("left_right", "crop_h=ih/2", True),
            ("top_bottom", "crop_h=ih/2", False),
            ("top_bottom", "w=16:h=8", True),
        ]
    )
    def test_stereo_3d_needs_both_views(self, case):
        mode, options, is_kept = case
        self.ffmpeg(
            f"{lavfi(flat('32x16', (126, 128, 128)))} -c:v ffv1 -metadata:s:v stereo_mode={mode} in.mkv"
        )
        log = self.video(f"-i in.mkv -vf sharpfin_cuda={options},showinfo").log
        self.assertEqual(bool(re.search("showinfo.*side data.*Stereo 3D", log)), is_kept)
        self.assertEqual("Stereo 3D" in log[log.index("Output #0") :], is_kept)


@needs_full_ffmpeg
class Fields(Case):
    @for_each(["gray", "rgb24"], ["null", "setsar=1", "fps=25", "format=yuv444p"])
    def test_an_adam7_png_is_progressive(self, pixel_format, before):
        stripes = "color=s=32x32:d=0.04,format=gray,geq=lum='255*mod(Y,2)'"
        self.ffmpeg(f"{lavfi(stripes)} -pix_fmt {pixel_format} -flags +ildct in.png")
        video = self.video(f"-i in.png -vf {before},sharpfin_cuda=16:16")
        self.assert_close(video.shown(), 128, 1)
