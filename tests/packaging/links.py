#!/usr/bin/env python3
"""Every relative link in the Markdown pages names a file, and a heading of it, that exists."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import re
import unittest
from pathlib import Path

ROOT = Path(os.environ["srcdir"])  # noqa: SIM112
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/*/*.md")]


def read_prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Links(unittest.TestCase):
    def test_each_target_exists(self):
        pattern = r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)"
        links = [(page, *link) for page in PAGES for link in re.findall(pattern, read_prose(page))]
        self.assertTrue(links)
        for page, path, anchor in links:
            with self.subTest(f"{page.name}: {path}#{anchor}"):
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, list_anchors(target))


if __name__ == "__main__":
    unittest.main()
