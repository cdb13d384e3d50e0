"""Measures the bits that a ladder needs for its quality; see docs/quality.md."""
# SPDX-License-Identifier: LGPL-2.1-or-later
