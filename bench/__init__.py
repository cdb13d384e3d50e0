"""Speed of sharpfin_cuda and cunny_cuda beside their peers; see docs/performance.md."""

# SPDX-License-Identifier: LGPL-2.1-or-later
