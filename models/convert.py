"""Converts a .pth or .safetensors model to ONNX, and reports whether cunny_cuda can run the result."""

# SPDX-License-Identifier: LGPL-2.1-or-later

import argparse
import os
import pickle
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

REQUIREMENTS = Path(__file__).with_name("convert-requirements.txt")
OPSET = 18
EXAMPLE_SIZE = 96  # a multiple of the usual alignments and window sizes
SUCCESS, UNSUPPORTED = 0, 3


def load_model(path: Path) -> Any:
    """A spandrel descriptor. Only tensors are unpickled, so no code from the file runs."""
    import safetensors.torch
    import spandrel
    import torch

    if path.suffix == ".safetensors":
        state = safetensors.torch.load_file(path)
    else:
        state = torch.load(path, map_location="cpu", weights_only=True)
    return spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(state))


def export_model(descriptor: Any, output: Path) -> None:
    import torch

    model = descriptor.model.float().eval()
    example = torch.zeros(1, descriptor.input_channels, EXAMPLE_SIZE, EXAMPLE_SIZE)
    # SPAN merges its branches into one convolution in every call, which cannot be exported. Merge them once.
    for module in model.modules():
        if hasattr(module, "update_params"):
            module.update_params()
            module.update_params = lambda: None
    size = torch.export.Dim.AUTO
    torch.onnx.export(
        model,
        (example,),
        output,
        input_names=["input"],
        output_names=["output"],
        opset_version=OPSET,
        dynamic_shapes=({2: size, 3: size},),
        external_data=False,
        verbose=False,
    )


def find_rejection(ffmpeg: str, model: Path) -> str | None:
    """The filter's reason to reject a model, or None. It loads the model before it needs a GPU."""
    with tempfile.TemporaryDirectory() as directory:
        # Passing the path in a file avoids the filter graph's escaping rules.
        (Path(directory) / "path").write_bytes(os.fsencode(model.resolve()))
        command = [ffmpeg, "-nostdin", "-v", "verbose", "-filter_complex", "cunny_cuda=/model=path"]
        log = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=directory).stderr
    if rejection := re.search(r"\] (Model '.*)", log):
        return rejection[1]
    if "Loaded a model" not in log:
        raise RuntimeError(f"{ffmpeg} has no cunny_cuda filter that reads ONNX")
    return None


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m models.convert", description=__doc__)
    parser.add_argument("model", type=Path, help="a .pth or .safetensors file")
    parser.add_argument("output", type=Path, nargs="?", help="by default, the model's path with .onnx")
    parser.add_argument(
        "--ffmpeg",
        type=lambda path: os.path.abspath(path) if os.sep in path else path,
        default=os.environ.get("FFMPEG", str(Path(__file__).parents[1] / "bin/ffmpeg")),
        help="the program that checks the result (default: %(default)s)",
    )
    arguments = parser.parse_args()
    output = arguments.output or arguments.model.with_suffix(".onnx")
    if output.exists():
        parser.error(f"{output} already exists; remove it, or name another output")
    try:
        descriptor = load_model(arguments.model)
        export_model(descriptor, output)
        print(f"Wrote {output}: {descriptor.architecture.name}, {descriptor.scale}x.")
        rejection = find_rejection(arguments.ffmpeg, output)
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Install the converter's packages with: pip install -r {REQUIREMENTS}")
    except pickle.UnpicklingError:
        sys.exit(f"{arguments.model} is not a checkpoint of plain tensors; pickled code is never loaded.")
    except Exception as error:  # spandrel, safetensors and PyTorch raise many kinds
        sys.exit(f"{arguments.model}: {type(error).__name__}: {str(error).partition(chr(10))[0]}")
    print(f"cunny_cuda cannot run it. {rejection}" if rejection else "cunny_cuda can run it.")
    return UNSUPPORTED if rejection else SUCCESS


if __name__ == "__main__":
    sys.exit(main())
