# Tests of the built-in models, the exporters and the trainer.
# SPDX-License-Identifier: LGPL-2.1-or-later
