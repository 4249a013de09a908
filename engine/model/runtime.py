"""The only module that imports ONNX Runtime, so that its telemetry is always off."""

import os
from typing import Any

# Read once, on import. Without it the library writes a device id under the home folder and reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # the switch on Windows
onnxruntime.set_default_logger_severity(4)  # it would print an error as well as raise it

# For a run that needs far more memory than most: the session would otherwise keep all of it for good.
GIVE_MEMORY_BACK = onnxruntime.RunOptions()
GIVE_MEMORY_BACK.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")


def open_session(graph: bytes) -> Any:
    """One thread: many notes go faster one to a core, and the window keeps a core for itself."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of note
    # Its fallback would print to standard output, and then try the same provider again.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def encoder_tools() -> Any:
    """ONNX Runtime's quantiser, for training."""
    import onnxruntime.quantization

    return onnxruntime.quantization
