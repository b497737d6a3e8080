"""A speaker-embedding network in an ONNX file, run by onnxruntime."""

import os
import zlib
from typing import Annotated, Any

import numpy as np

from voxfuse.arrays import Matrix, Vector, all_finite
from voxfuse.errors import InputError, located
from voxfuse.io.arguments import convert_value
from voxfuse.io.streams import open_input
from voxfuse.options import Range

# Weights in another file are named by the key "location". It follows its length, 8, which ends in one of these bytes.
_EXTERNAL_DATA = b"\x08location", b"\x00location"
_Rate = Annotated[int, "Hz", Range(8000, 48000)]
_USUAL_RATE = "16000"
_FATAL_ONLY = 4


def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Otherwise it reports its use over the network.
    try:
        import onnxruntime
    except ImportError:
        raise InputError("an ONNX model needs onnxruntime, which is not installed: pip install onnxruntime") from None
    return onnxruntime


def _open_session(model: bytes, threads: int) -> Any:
    if any(key in model for key in _EXTERNAL_DATA):
        raise InputError(
            "it keeps weights in other files (ONNX external data), which are never read. "
            "Make it one file: onnx.save(onnx.load(OLD), NEW)"
        )
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.log_severity_level = _FATAL_ONLY  # Its errors come as exceptions too.
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no other base.
        raise InputError(f"onnxruntime cannot load it as an ONNX model: {error}") from None


def _takes_filterbanks(inputs: list[Any]) -> bool:
    if len(inputs) != 1 or inputs[0].type != "tensor(float)" or len(inputs[0].shape) != 3:
        return False
    _, frames, filters = inputs[0].shape
    return isinstance(filters, int) and not isinstance(frames, int)


class SpeakerNetwork:
    """From any number of filterbank frames to one vector."""

    def __init__(self, name: str, threads: int = 1) -> None:
        self.name = name
        with open_input(name) as file:
            model = file.read()
        self.checksum = zlib.crc32(model)
        with located(name):
            self._session = _open_session(model, threads)
            inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
            if not _takes_filterbanks(inputs) or len(outputs) != 1:
                raise InputError(
                    "expected a WeSpeaker or 3D-Speaker model, with one float input of shape [batch, any frames, "
                    f"filters] and one output; it takes {_shapes(inputs)} and gives {_shapes(outputs)}"
                )
            self.input_name: str = inputs[0].name
            self.filters: int = inputs[0].shape[2]
            metadata = self._session.get_modelmeta().custom_metadata_map  # sherpa-onnx's copies have some.
            self.framework: str = metadata.get("framework", "")
            with located("its sample_rate"):
                self.rate: int = convert_value(_Rate, metadata.get("sample_rate", _USUAL_RATE))

    def __call__(self, frames: Matrix) -> Vector:
        try:
            [output] = self._session.run(None, {self.input_name: frames[None]})
        except Exception as error:
            raise InputError(f"{self.name} failed on {len(frames)} frames: {error}") from None
        if np.ndim(output) != 2 or len(output) != 1 or output.size < 2:
            raise InputError(f"{self.name} is no speaker model: expected one vector, got the shape {np.shape(output)}")
        if not all_finite(vector := output[0].astype(np.float32)):
            raise InputError(f"{self.name} gave NaN or infinity")
        return vector


def _shapes(tensors: list[Any]) -> str:
    return ", ".join(f"{tensor.name} {tensor.shape}" for tensor in tensors) or "nothing"
