"""Opening an ONNX export of either kind, on onnxruntime."""

import importlib
import os
from typing import Any

from marbles_envs import InputError
from marbles_envs.util.parsing import parse_json

from ..weights import METADATA_KEY, install_command, verify_checksum

OPSET = 17
WAY_OUT = "Copy it again, or write it anew with marbles export"


def from_extra(module: str) -> Any:
    """A library of the `onnx` extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        command = f"{install_command()} onnx onnxruntime"
        raise InputError(f'this needs {module}, from the "onnx" extra. Run: {command}') from None


def onnxruntime() -> Any:
    """The library, which does not report to its maker unless the user has set ORT_DISABLE_TELEMETRY otherwise."""
    quiet = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") == "1"  # it is read as the library starts
    runtime = from_extra("onnxruntime")
    if quiet:
        runtime.disable_telemetry_events()  # for Windows' own tracing, and for a program that imported it first
    return runtime


def open_model(model: bytes) -> tuple[Any, dict[str, Any]]:
    """A session, and our metadata."""
    verify_checksum(model)  # before onnxruntime meets a damaged graph
    runtime = onnxruntime()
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
