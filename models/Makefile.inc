## The built-in models, their trainer and their tests.
## SPDX-License-Identifier: LGPL-2.1-or-later

EXTRA_DIST += models/balanced.glsl models/best.glsl models/fast.glsl \
              models/chroma_center.glsl models/chroma_left.glsl models/chroma_topleft.glsl \
              models/convert.py models/convert-requirements.txt models/families.py models/onnx_file.py \
              models/__init__.py models/corpus.py models/export.py models/network.py models/optimizer.py \
              models/patches.py models/pictures.py models/score.py models/shrink.py models/synthetic.py models/train.py \
              models/trainer.py \
              models/tests/__init__.py models/tests/common.py models/tests/run.sh \
              models/tests/test_built_in.py models/tests/test_exports.py models/tests/test_trainer.py

if FULL_FFMPEG
TESTS += models/tests/run.sh
endif
