"""Opening an ONNX export of either kind, on onnxruntime."""

import importlib
from typing import Any

from marbles_envs import InputError
from marbles_envs.util.files import parse_json

from ..weights import METADATA_KEY, verify_checksum

OPSET = 17
WAY_OUT = "Copy it again, or write it anew with marbles export"


def from_extra(module: str) -> Any:
    """A library of the `onnx` extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f'this needs {module}, from the "onnx" extra. Run: pip install onnx onnxruntime') from None


def open_model(model: bytes) -> tuple[Any, dict[str, Any]]:
    """A session, and our metadata."""
    verify_checksum(model)  # before onnxruntime meets a damaged graph
    runtime = from_extra("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # callers spread games over cores themselves
    options.log_severity_level = 4  # whatever it would log, it raises too
    try:
        session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
        metadata = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "null")
    except Exception:  # its errors share no narrower base
        raise InputError(f"it is truncated, damaged or not an ONNX file. {WAY_OUT}") from None
    about = parse_json(metadata)
    if not (isinstance(about, dict) and "rules" in about):
        raise InputError(f"it is truncated, or an ONNX file that is not a marbles policy. {WAY_OUT}")
    verify_checksum(model, about)
    return session, about
