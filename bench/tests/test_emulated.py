"""Fingerprints, software frames and whole jobs, through the real programs on the emulator."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import contextlib
import ctypes
import io
import os
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from bench import cost, device, jobs, streams
from bench.command import Command, chain
from bench.device import Timer
from bench.jobs import OURS, Peer

TIMER = Timer(Path("bench/frame_time").resolve(), Path())
H100 = {"capability": 90, "multiprocessors": 132, "shared_bytes": 228 << 10}


def entry(call, frames="640x360 nv12"):
    return {"frames": frames, "filter": call}


def fingerprints(*entries, part="device", timer=TIMER):
    return list(timer.fingerprints(part, entries))


class FieldRate(unittest.TestCase):
    def test_both_output_frames_are_counted(self):
        calls = [f"sharpfin_cuda=interl={mode}" for mode in ("deinterlace", "field")]
        timer = replace(TIMER, options=["-b", "1"])
        frame_rate, field_rate = next(timer.time([["64x36 nv12:fields=tff", *calls]]))
        frame_bytes = 64 * 36 * 3 // 2
        self.assertEqual((frame_rate["bytes"], field_rate["bytes"]), (2 * frame_bytes, 3 * frame_bytes))


class Overlay(unittest.TestCase):
    def test_count_excludes_the_logo_conversion_and_a_copy_of_the_video(self):
        (job,) = jobs.select(jobs.JOBS, "^logo-p010$", 1)
        small, large = (cost.count(TIMER, [job.shrunk(divisor)])[job.name] for divisor in (8, 4))
        self.assertEqual((len(small.launches), len(large.launches)), (1, 1))
        self.assertEqual(small.total(), large.total())

    def test_invalid_logo_arguments_fail_only_their_own_filter(self):
        calls = ["logo=rgba", "logo=invalid,overlay_cuda", "logo=rgba,null", "logo=yuva420p,overlay_cuda"]
        timings = next(TIMER.time([["64x36 yuv420p", *calls]]))
        self.assertEqual([figures is None for figures in timings], [True, True, True, False])


class Fingerprints(unittest.TestCase):
    def test_a_timed_run_and_one_without_kernels_agree(self):
        (timed,) = next(replace(TIMER, options=["-b", "1"]).time([["64x36 nv12", "cunny_cuda"]]))
        earlier = entry("sharpfin_cuda=32:18:sharpen=1")
        self.assertEqual(fingerprints(earlier, entry("cunny_cuda", "64x36 nv12"))[1], timed["fingerprint"])

    def test_other_launches_give_another(self):
        calls = ["sharpfin_cuda=320:180", "sharpfin_cuda=320:90", "sharpfin_cuda=320:180:sharpen=1"]
        self.assertEqual(len(set(fingerprints(*map(entry, calls)))), len(calls))

    def test_other_ptx_gives_another(self):
        # The deinterlacer's launch is the same on both cards, and its PTX differs in the target.
        job = entry("sharpfin_cuda=interl=deinterlace", "64x36 nv12:fields=tff")
        old, new = (fingerprints(job, timer=TIMER.emulating(sm, 4, 64 << 10)) for sm in (75, 80))
        self.assertNotEqual(old, new)

    def test_a_cold_start_counts_what_is_loaded(self):
        (start,) = fingerprints(entry("scale_cuda=320:180"), part="start")
        ptx = Path(os.environ["FFMPEG_DIR"], "libavfilter/vf_scale_cuda.ptx")
        self.assertTrue(start.endswith(f"-{ptx.stat().st_size}"))

    def test_only_rows_with_the_present_fingerprint_of_their_card_are_unchanged(self):
        job = entry("sharpfin_cuda=1280:720", "1920x1080 nv12")
        (on_h100,) = fingerprints(job, timer=TIMER.emulating(*H100.values()))
        (on_few,) = fingerprints(job, timer=TIMER.emulating(90, 1, 64 << 10))
        entries = {
            "same": job | {"fingerprint": on_h100},
            "replanned": job | {"fingerprint": on_few},
            "unknown": job | {"fingerprint": None},
            "gone": job | {"fingerprint": on_h100, "filter": "sharpfin_cuda=no_such_option=1"},
        }
        changed = device.changed({"card": H100, "parts": {"device": entries}}, TIMER)
        self.assertEqual(changed, {"device": ["replanned", "unknown", "gone"]})


class Commands(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.command = Command(Path(os.environ["FFMPEG"]), folder)
        (cls.job,) = jobs.select(jobs.STREAMS, "resize-x8", 40)
        streams.write_clip(cls.command, Path(os.environ["SAMPLE_CLIP"]), cls.job.source, shrinks=True)

    def transcoder(self, free_bytes=lambda: 0, **changes):
        return replace(streams.Transcoder(self.command, free_bytes, 0.1, "format=nv12,hwupload"), **changes)

    def test_our_filter_makes_the_transfers_that_the_job_names(self):
        for job in jobs.select(jobs.TRANSFERS, "", 40):
            for name in (OURS, Peer.STOCK_TRANSFERS):
                source = f"color=size={job.source},format=nv12{'' if job.software_in else ',hwupload'}"
                arguments = ["-filter_complex", f"{source},{chain(job, name)}", "-frames:v", "1"]
                log = self.command.run([*arguments, "-f", "null", "-"]).stderr
                expected = (job.software_in, job.software_out) if name == OURS else (False, False)
                self.assertEqual((b"Uploading" in log, b"Downloading" in log), expected)

    def test_both_chains_use_an_encoder_that_opens(self):
        contest = self.transcoder(encoder="wrapped_avframe").compare(self.job)
        self.assertEqual([figures["encoder"] for figures in contest.values()], ["wrapped_avframe"] * 2)

    def test_both_chains_go_without_one_that_does_not(self):
        with contextlib.redirect_stderr(io.StringIO()) as log:
            contest = self.transcoder().compare(self.job)
        self.assertEqual([figures["encoder"] for figures in contest.values()], [streams.NO_ENCODER] * 2)
        self.assertIn("h264_nvenc", log.getvalue())

    def test_software_decoding_is_not_timed_as_nvdec(self):
        with contextlib.redirect_stderr(io.StringIO()):
            contest = streams.Transcoder(self.command, lambda: 0).compare(self.job)
        self.assertEqual(contest, {OURS: None, Peer.SCALE_CUDA: None})

    def test_memory_is_the_peak_over_the_streams(self):
        free = iter([1000, 900, 200])
        figures = self.transcoder(lambda: next(free, 900)).transcode(self.job, "null", streams.NO_ENCODER)
        self.assertEqual(figures["memory"], 100)

    def test_a_clip_of_another_size_is_refused(self):
        with tempfile.TemporaryDirectory() as folder:
            command, clip = replace(self.command, models=Path(folder)), self.command.models / streams.CLIP
            streams.write_clip(command, clip, self.job.source, shrinks=False)
            with self.assertRaisesRegex(ValueError, "not 1920x1080"):
                streams.write_clip(command, clip, jobs.P1080, shrinks=False)

    def test_the_gauge_sees_an_allocation(self):
        driver, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        with streams.free_memory_gauge() as free_bytes:
            before = free_bytes()
            driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(1 << 20))
            taken = before - free_bytes()
            driver.cuMemFree_v2(address)
        self.assertEqual(taken, 1 << 20)


if __name__ == "__main__":
    unittest.main()
