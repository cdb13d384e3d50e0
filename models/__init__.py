# The built-in networks of cunny_cuda, and the tools that train, export and score them.
# SPDX-License-Identifier: LGPL-2.1-or-later
