"""Verdicts on times and counts, the joining of runs, recovery from a crash, and the page."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import importlib.util
import json
import sys
import tempfile
import unittest
from pathlib import Path

from bench import cost, goals, jobs, networks, page, report, results, table
from bench.device import Timer
from bench.goals import AIM_MET, MET, MISSED
from bench.jobs import OURS, Peer

DOCS = Path(page.__file__).parents[1] / "docs"
JOBS = {job.name: job for job in cost.JOBS + jobs.STARTS + jobs.STREAMS}

# Stands in for frame_time. One filter faults the device, and another kills the process.
FAKE_TIMER = """
import json, sys
print("{}")
for line in sys.stdin:
    for call in line.split()[2:]:
        if call == "fault":
            print("null")
        if call in ("fault", "kill"):
            sys.exit(1)
        print(json.dumps({"call": call}))
"""


def timing(device_us, **changes):
    """With a floor of 5 µs."""
    usual = {"host_us": 5, "spread": 0, "gapless": True, "bytes": 15e6, "memory": 2**20, "psnr": 99}
    return usual | {"device_us": device_us} | changes


def entry(name, figures):
    job = JOBS[name]
    figures = dict(zip([OURS, *job.peers], figures, strict=False)) if isinstance(figures, list) else figures
    return {"frames": job.frames, "filter": job.calls[OURS], "macs": networks.macs(job), "figures": figures}


def run(name="NVIDIA H100", capability=90, **parts):
    card = {"name": name, "cuda": 13000, "capability": capability, "copy_bytes_per_us": 3e6}
    parts = {part: {job: entry(job, figures) for job, figures in own.items()} for part, own in parts.items()}
    return {"card": card, "shrink": 1, "dates": {"device": "2000-01-01"}, "parts": parts}


def network_run(ours_us, cudnn_us):
    torch = {"net-4x16": {Peer.CUDNN: {"device_us": cudnn_us, "psnr": 58}}}
    ceiling = {"matrix_flops_per_us": 800e6, "torch_version": "2"}
    return run(device={"net-4x16": [timing(ours_us)]}, torch=torch) | ceiling


def verdicts(measured, part="device"):
    return [report.verdict(measured, row) for row in table.rows(measured, part)]


class Verdicts(unittest.TestCase):
    def test_a_job_is_held_to_its_floor_with_an_allowance_for_its_kind(self):
        allowances = {"defaults": 1, "rgba": 1, "primaries": 1, "interlaced": 1, "yuva420p": 2}
        allowances |= dict.fromkeys(["sharpen-down-rgb", "hdr10", "rotate", "deinterlace"], 1.5)
        for name, allowance in allowances.items():
            for us, verdict in [(16.1, MISSED), (16, MET), (10.3, MET), (10.25, AIM_MET)]:
                with self.subTest(name=name, us=us):
                    self.assertEqual(verdicts(run(device={name: [timing(allowance * us)]})), [verdict])

    def test_a_failure_or_another_picture_fails_the_run_and_slowness_does_not(self):
        for figures, verdict in [
            ([timing(99), timing(80)], MISSED),
            ([timing(10), timing(80), timing(80, psnr=30)], table.DIFFERS),
            ([None, timing(80)], table.FAILED),
            ([timing(10), None], table.FAILED),
        ]:
            measured = run(device={"lanczos": figures})
            self.assertEqual(verdicts(measured), [verdict])
            self.assertEqual(report.went_wrong(measured), verdict != MISSED)

    def test_a_network_may_lose_nothing(self):
        self.assertEqual(verdicts(network_run(107, 2000)) + verdicts(network_run(110, 2000)), [MET, MISSED])
        self.assertEqual(verdicts(run(device={"net-4x16-rgb": [timing(161)]})), [MISSED])

    def test_the_floor_of_4x16_is_its_41_gflop(self):
        self.assertAlmostEqual(table.rows(network_run(100, 2000), "device")[0].floor_us, 51.5, delta=0.1)

    def test_other_cards_and_the_emulator_earn_no_verdict_on_speed(self):
        device = {"lanczos": [timing(99), timing(20, host_us=1)]}
        self.assertEqual(verdicts(run("Tesla T4", 75, device=device)), [""])
        self.assertNotIn(MISSED, report.report(run("CUDA emulator", device=device)))

    def test_a_batch_with_gaps_is_marked_and_explained(self):
        text = report.report(run(device={"lanczos": [timing(10), timing(80, gapless=False)]}))
        self.assertIn("80.0† (8.00x)", text)
        self.assertIn("† Includes waits", text)

    def test_more_frames_a_second_are_a_speed_up(self):
        figures = [{"fps": fps, "memory": 50 << 20, "encoder": "none"} for fps in (3000, 2000)]
        text = report.report(run(streams={"resize-x8": figures}))
        self.assertRegex(text, r"3000 \| +2000 \(1.50x\) \| +none \| +50.0 ")

    def test_cold_starts(self):
        for seconds, verdict in [(1, AIM_MET), (2, MET), (5, MISSED)]:
            measured = run(start={"start-resize": [{"seconds": seconds}, {"seconds": 8}]})
            self.assertEqual(verdicts(measured, "start"), [verdict])

    def test_overheads(self):
        device = {
            "lanczos": [timing(10, host_us=4), timing(80, host_us=10)],
            "defaults": [timing(10, host_us=11), timing(80, host_us=10)],
            "net-4x16-tenth": [timing(10)],
            "net-4x16": [timing(111, memory=10 * 2**20)],
        }
        grades = [line[-1] for line in report.overhead_lines(run(device=device))]
        self.assertEqual(grades, [AIM_MET, MISSED, MISSED, MET])

    def test_a_tenth_is_a_tenth(self):
        pixels = {name: job.source.w * job.source.h for name, job in JOBS.items()}
        for tenth, whole in goals.TENTHS.items():
            self.assertAlmostEqual(pixels[whole] / pixels[tenth], 10, delta=0.02)

    def test_counts_are_held_to_their_limits(self):
        fmas = networks.macs(JOBS["sm52-model"]) / 32
        made_up = {"rgb": 23e6, "net-4x16-rgb": 60, "net-4x16": 40, "sm52-720p": 3, "sm52-scale_cuda": 2}
        counts = {
            name: cost.Count(JOBS[name], [{"warp_instructions": total / 2, "mma_macs": 0}] * 2, 0)
            for name, total in (made_up | {"sm52-model": 3 * fmas}).items()
        }
        found = {name: (value, most) for name, _, value, most in cost.limits(counts, 1)}
        expected = {
            "rgb": (23, 22),
            "net-4x16-rgb": (1.5, 1.6),
            "sm52-720p": (1.5, 1),
            "sm52-model": (3, 2.5),
        }
        self.assertEqual(found, expected | {"net-4x16": (0, 1.35)})

    def test_every_goal_names_a_job(self):
        for name, value in vars(goals).items():
            if name.isupper() and isinstance(value, dict):
                self.assertLessEqual(value.keys(), JOBS.keys())


class Files(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = (DOCS / "performance.md").read_text(encoding="utf-8")

    def join(self, *runs):
        paths = [self.folder / f"{index}.json" for index in range(len(runs))]
        for path, measured in zip(paths, runs, strict=True):
            path.write_text(json.dumps(measured))
        return results.load(paths)

    def test_a_later_run_replaces_only_what_it_measured(self):
        joined = self.join(network_run(200, 2000), run(device={"net-4x16": [timing(100)]}))
        self.assertEqual(table.rows(joined, "device")[0].speedup(Peer.CUDNN), 20)

    def test_runs_on_unlike_cards_are_not_joined(self):
        with self.assertRaisesRegex(ValueError, "another card"):
            self.join(run(), run("Tesla T4"))

    def test_a_crash_loses_only_its_own_job(self):
        program = self.folder / "timer"
        program.write_text(f"#!{sys.executable}{FAKE_TIMER}")
        program.chmod(0o755)
        calls = [["a", "b"], ["fault", "c"], ["d", "kill"], ["kill"], *[["e"]] * 30]
        timed = list(Timer(program, self.folder).time([["2x2 nv12", *own] for own in calls]))
        names = [[figures and figures["call"] for figures in own] for own in timed]
        self.assertEqual(names, [["a", "b"], [None, None], ["d", None], [None], *[["e"]] * 30])

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
    def test_the_chart_marks_changed_jobs_and_shows_only_those_that_agree(self):
        device = {"lanczos": [timing(10), timing(73)], "thumbnail": [timing(10), timing(50, psnr=9)]}
        page.draw_chart(run(device=device), {"device": ["lanczos"]}, self.folder / "chart.svg")
        chart = (self.folder / "chart.svg").read_text(encoding="utf-8")
        self.assertIn("7.30x", chart)
        self.assertIn(f"lanczos {page.MARK}", chart)
        self.assertNotIn("thumbnail", chart)

    def test_the_page_takes_a_gpu_run_and_no_emulated_one(self):
        filled = page.fill(self.page, network_run(100, 4567), {})
        self.assertRegex(filled, r"\| net-4x16 .* 100 \| +4567 \(45.7x\) \|")
        self.assertNotRegex(filled, "Must|Verdict|marks a time")
        self.assertEqual(page.fill(filled, network_run(100, 4567), {}), filled)
        with self.assertRaisesRegex(ValueError, "emulator"):
            page.fill(self.page, run("CUDA emulator (sm_86)"), {})

    def test_the_page_marks_the_changed_rows_and_labels_each_by_what_ran(self):
        measured = run(device={"lanczos": [timing(10)], "defaults": [timing(10)]})
        measured["parts"]["device"]["defaults"]["filter"] = "as_it_was"
        filled = page.fill(self.page, measured, {"device": ["defaults"], "command": ["lanczos"]})
        self.assertRegex(filled, rf"\| defaults {page.MARK} .* as_it_was ")
        self.assertIn("1 of the 2 rows", filled)

    def test_the_page_shows_the_stored_times(self):
        filled = page.fill(self.page, stored := results.load([DOCS / "performance.json"]), {})
        for row in table.rows(stored, "device"):
            line = rf"\| {row.name} .* {row.entry['filter']} +\| +{row.cell(OURS)} \|"
            self.assertRegex(filled, line)
            self.assertRegex(self.page, line)


if __name__ == "__main__":
    unittest.main()
