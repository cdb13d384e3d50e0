# The trainer and the scorer, run as a user would on tiny footage.
# SPDX-License-Identifier: LGPL-2.1-or-later

import contextlib
import importlib.util
import io
import shlex
import subprocess
import sys
import unittest
from itertools import chain
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from models import export, patches, pictures, shrink

from .common import (
    FFMPEG,
    SAMPLE_CLIP,
    FolderTest,
    chroma_inputs,
    evaluate,
    evaluate_chroma,
    halve,
    needs_x264,
    sample_frame,
)

if not all(map(importlib.util.find_spec, ["skimage", "torch", "tqdm"])):
    raise unittest.SkipTest("needs scikit-image, PyTorch and tqdm")

import torch

from models import network, train, trainer

MODELS = Path(__file__).parent.parent
TINY_RUN = "--model tiny=8,8 --patches 64 --batch 8 --rate 0.01 --encoder libx264 --device cpu"


class Folding(unittest.TestCase):
    def test_plain_layers_equal_the_trained_form(self):
        luma = np.random.default_rng(1).integers(96, 160, (12, 14), np.uint8)
        source = torch.tensor(luma)[None, None].float()
        for widths in ([4], [16, 8, 12], [8, 32]):
            torch.manual_seed(len(widths))
            net = network.Network(widths)
            with torch.no_grad():
                net.matrices += 0.05 * torch.randn_like(net.matrices)
                residual = net(network.differences(network.pad_edge(source)), clamp=True) / network.GAIN
            doubled = torch.nn.functional.interpolate(source / 255, scale_factor=2, mode="bilinear")
            trained = 255 * (doubled + torch.pixel_shuffle(residual, 2))[0, 0].numpy()
            self.assertGreater(255 * residual.abs().max(), 2)
            np.testing.assert_allclose(evaluate(net.fold(), luma), trained, atol=0.05)
            for level in (0, 77, 255):
                np.testing.assert_allclose(evaluate(net.fold(), np.full((2, 2), level)), level, atol=0.02)

    def test_plain_layers_of_chroma_equal_the_trained_form(self):
        rng = np.random.default_rng(2)
        luma, chroma = rng.integers(96, 160, (12, 14)), rng.integers(126, 130, (2, 6, 7))
        source = torch.tensor(chroma_inputs(luma, chroma))[None].float()
        for siting, widths in zip(export.SITINGS, ([4], [16, 8], [12, 16]), strict=True):
            torch.manual_seed(len(widths))
            net = network.Network(widths, chroma=True)
            base, gate = trainer.interpolate_chroma(source[:, 4:] / 255, siting)
            with torch.no_grad():
                net.matrices += 0.05 * torch.randn_like(net.matrices)
                residual = net(network.differences(network.pad_edge(source)), clamp=True) / network.GAIN
            trained = 255 * torch.pixel_shuffle(base + gate * residual, 2)[0].numpy()
            self.assertGreater(255 * residual.abs().max(), 2)
            np.testing.assert_allclose(evaluate_chroma(net.fold(), luma, chroma, siting), trained, atol=0.05)

    def test_unfolding_a_built_in_loses_nothing(self):
        for name in ("fast", "chroma_left"):
            layers = export.read_mpv_shader((MODELS / f"{name}.glsl").read_text())
            net = network.Network([len(bias) for _, bias in layers[:-1]], name != "fast")
            net.unfold(layers)
            for ours, theirs in zip(chain(*layers), chain(*net.fold()), strict=True):
                np.testing.assert_allclose(theirs, ours, atol=2e-3 * np.abs(ours).max())


class Footage(FolderTest):
    def test_pictures_read_the_same_however_they_were_saved(self):
        luma = np.arange(256, dtype=np.uint8).reshape(8, 32)
        for name, image in {
            "rgb.PNG": Image.fromarray(luma).convert("RGB"),
            "alpha.png": Image.fromarray(luma).convert("LA"),
            "palette.bmp": Image.fromarray(luma).convert("P"),
            "deep.png": Image.fromarray(luma.astype(np.uint16) * 257),
        }.items():
            image.save(self.folder / name)
            (picture,) = pictures.read_frames(self.folder / name, FFMPEG)
            np.testing.assert_array_equal(picture, np.dstack([luma] * 3), name)

    def test_a_video_gives_a_frame_every_two_seconds(self):
        path = self.folder / "five seconds.mkv"
        pictures.run_ffmpeg(FFMPEG, ["-f", "lavfi", "-i", "testsrc2=64x48:5:5", f"file:{path}"])
        self.assertEqual([frame.size for frame in pictures.read_frames(path, FFMPEG)], [(64, 48)] * 3)

    @needs_x264
    def test_inputs_line_up_with_their_targets(self):
        source = patches.Source.of(
            Image.fromarray(sample_frame("crop=1024:1024,scale=192:192")), colour=False
        )
        maker = patches.PatchMaker([source], [1], ["libx264"], FFMPEG, grid=2)
        for seed in range(10):
            # Dropping samples moves the picture by design.
            with mock.patch.object(patches, "LUMA_KERNELS", {shrink.KERNELS[seed % 6]: 1}):
                inputs, targets = (part[:, 0] for part in maker.sheet(np.random.default_rng(seed)))
            errors = {
                (y, x): np.square(halve(np.roll(targets, (y, x), (1, 2))) - inputs.astype(float))
                for y, x in [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]
            }
            self.assertEqual(min(errors, key=lambda shift: errors[shift][:, 2:-2, 2:-2].mean()), (0, 0))

    def test_subsampled_chroma_lies_where_its_siting_says(self):
        y, x = np.mgrid[:32, :32].astype(np.float32)
        for siting, place in (("left", (16, 16.5)), ("center", (16.5, 16.5)), ("topleft", (16, 16))):
            np.testing.assert_allclose(
                [shrink.subsample(ramp, siting)[8, 8] for ramp in (x, y)], place, atol=0.01
            )


@needs_x264
class Command(FolderTest):
    def train(self, output, *options, footage=SAMPLE_CLIP):
        """Run the trainer, and return the shader that it wrote."""
        fixed = shlex.split(TINY_RUN)
        argv = ["train", str(footage), "-o", str(self.folder / output), "--ffmpeg", FFMPEG, *fixed, *options]
        quiet = io.StringIO()
        with (
            mock.patch("sys.argv", argv),
            contextlib.redirect_stdout(quiet),
            contextlib.redirect_stderr(quiet),
        ):
            train.main()
        return (self.folder / output / "tiny.glsl").read_text()

    def test_a_short_run_beats_lanczos_on_a_drawing_it_never_saw(self):
        self.train("run", "--steps", "250", "--synthetic", "0.7")
        y, x = np.ogrid[:64, :64]
        rings = 128 + np.clip(400 * np.sin(np.hypot(x - 20, y - 25) / 3), -80, 80)
        Image.fromarray(rings.astype(np.uint8)).save(self.folder / "rings.png")
        options = ["--size", "64", "64", "--ffmpeg", FFMPEG, "--crops", self.folder / "crops.png"]
        models = [f"--model={self.folder}/run/tiny.glsl"]
        command = [sys.executable, "-m", "models.score", self.folder / "rings.png", *options, *models]
        table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        rows = {cells[1].strip(): cells for line in table.splitlines() if len(cells := line.split("|")) > 2}
        self.assertGreater(float(rows["tiny"][2]), float(rows["Lanczos"][2]))
        self.assertTrue((self.folder / "crops.png").exists())

    def test_a_run_starts_from_its_shader(self):
        for name, options in (("luma", []), ("chroma", ["--chroma", "center"])):
            first = export.read_mpv_shader(self.train(name, "--steps", "12", *options))
            options += [
                "--start-from",
                str(self.folder / name / "tiny.glsl"),
                "--seed",
                "1",
                "--rate",
                "1e-9",
            ]
            second = export.read_mpv_shader(self.train(f"{name} again", "--steps", "1", *options))
            for (ours, _), (theirs, _) in zip(first, second, strict=True):
                self.assertGreater(np.abs(ours).max(), 0)
                np.testing.assert_allclose(theirs, ours, atol=2e-3 * np.abs(ours).max())

    def test_bfloat16_learns_what_single_precision_does(self):
        luma = sample_frame("crop=512:512,scale=32:32")
        steps = ["--steps", str(trainer.BORDER_PERIOD)]
        single, brief = (
            evaluate(export.read_mpv_shader(self.train(name, *steps, *options)), luma)
            for name, options in (("single", []), ("brief", ["--bfloat16"]))
        )
        untrained = evaluate(export.read_mpv_shader(self.train("untrained", "--steps", "1")), luma)
        self.assertLess(np.std(brief - single), np.std(untrained - single) / 2)
        self.assertIn("CHROMA", self.train("chroma", *steps, "--bfloat16", "--chroma", "left"))

    def test_the_seed_decides_the_result(self):
        first = self.train("first", "--steps", "12")
        self.assertEqual(self.train("same", "--steps", "12"), first)
        self.assertNotEqual(self.train("other", "--steps", "12", "--seed", "1"), first)

    def test_an_interrupted_run_resumes(self):
        with (
            mock.patch.object(train, "SAVE_PERIOD", -1),
            mock.patch.object(trainer.Trainer, "step", side_effect=[None] * 7 + [KeyboardInterrupt]),
            self.assertRaisesRegex(SystemExit, "resumes"),
        ):
            self.train("run", "--steps", "10")
        with mock.patch.object(trainer.Trainer, "step") as step:
            self.train("run", "--steps", "10")
        np.testing.assert_allclose([call.args[0] for call in step.call_args_list], [0.003, 0.002, 0.001])
        with self.assertRaisesRegex(SystemExit, "finished run"):
            self.train("run", "--steps", "10")

    def test_bad_input_is_named(self):
        (self.folder / "empty").mkdir()
        (self.folder / "page.png").write_text("<html>")
        torch.save({"weight": torch.zeros(1)}, self.folder / "other.pt")
        for message, footage, options in (
            ("missing: no such file", "missing", []),
            ("found no picture", "empty", []),
            ("page.png: cannot identify", "page.png", []),
            ("true lacks libx264", "empty", ["--ffmpeg", "true"]),
            ("multiples of 4", "empty", ["--model", "odd=7"]),
            ("chroma takes at most", "empty", ["--model", "best", "--chroma", "left"]),
            ("leave out --model", "empty", ["--start-from", str(MODELS / "fast.glsl")]),
            ("--chroma goes with", "empty", ["--start-from", str(MODELS / "chroma_left.glsl")]),
            ("page.png: not a checkpoint", "empty", ["--start-from", str(self.folder / "page.png")]),
            ("other.pt: not a checkpoint", "empty", ["--start-from", str(self.folder / "other.pt")]),
        ):
            with self.subTest(message), self.assertRaisesRegex(SystemExit, message):
                self.train("run", *options, footage=self.folder / footage)
