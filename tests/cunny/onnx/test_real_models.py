"""Verifies every model under ONNX_DIR against ONNX Runtime in FP32, on a real picture."""
# SPDX-License-Identifier: LGPL-2.1-or-later

import os
import subprocess
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from harness import EFFORT, TARGETS, ModelTest, run_filter


def open_in_fp32(path: Path) -> Any:
    import onnx
    import onnxruntime

    model = onnx.load(path)
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            values = onnx.numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == onnx.TensorProto.FLOAT16:
            attribute.i = onnx.TensorProto.FLOAT
    for value in model.graph.input[0], model.graph.output[0]:
        value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
        for index in 2, 3:
            value.type.tensor_type.shape.dim[index].dim_param = f"{value.name}{index}"
    del model.graph.value_info[:]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


@unittest.skipUnless(
    os.environ.get("ONNX_DIR"), "set ONNX_DIR to a directory of models; needs onnx and onnxruntime"
)
class RealModelTest(ModelTest):
    def test_against_onnx_runtime(self) -> None:
        width, height = 64 * EFFORT + 3, 32 * EFFORT + 1
        source = os.environ.get("ONNX_CLIP") or os.environ["SAMPLE_CLIP"]
        filters = f"scale=640:360,format=rgb24,crop={width}:{height}"
        command = [
            os.environ["FFMPEG"],
            "-i",
            f"file:{source}",
            "-vf",
            filters,
            "-frames:v",
            "1",
            "-f",
            "rawvideo",
            "-",
        ]
        frame = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.uint8)
        paths = sorted(Path(os.environ["ONNX_DIR"]).resolve().rglob("*.onnx"))
        self.assertTrue(paths)
        for path in paths:
            session = open_in_fp32(path)
            tensor = session.get_inputs()[0]
            picture = frame.reshape(height, width, 3).transpose(2, 0, 1)[: tensor.shape[1]]
            expected = session.run(None, {tensor.name: picture[None].astype(np.float32) / 255})[0][0]
            for target in TARGETS:
                with self.subTest(path.name, target=target):
                    result = run_filter(self.write_model(path.read_bytes()), picture, CUDA_EMULATOR_SM=target)
                    self.assert_close(result, expected, worst=3, rms=0.45)
                    error = result.picture - 255 * expected.clip(0, 1)
                    rms = np.sqrt(np.mean(error**2))
                    print(f"{path.name}, sm_{target}: worst {abs(error).max():.2f}, RMS {rms:.3f}")
