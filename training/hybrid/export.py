"""The dense half as an ONNX part, with its encoder in 8 bits."""

import copy
import io
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import compose

from engine.model import wordpieces
from engine.model.file import Part
from engine.model.runtime import encoder_tools
from training.graphs import OPSET, Graph
from training.hybrid.network import Reader


def dense_part(encoder: onnx.GraphProto, label_vectors: np.ndarray, tokenizer_data: bytes) -> Part:
    graph = Graph()
    graph.nodes += encoder.node
    graph.constants += encoder.initializer
    # One attention across all the windows, so that a late finding competes with the opening on equal terms.
    attention = graph.Unsqueeze(graph.Softmax(graph.flat("attention")), [1])
    states = graph.Reshape("states", [-1, label_vectors.shape[1]])
    shares = graph.sum_by_row(graph.Mul(states, attention))
    embedding = graph.Div(shares, graph.ReduceL2(graph.ReduceSum(shares, [0])))
    scores = graph.product(embedding, label_vectors.T)
    return Part(graph.finish(scores, embedding), wordpieces.KIND, tokenizer_data)


def encoder_graph(reader: Reader) -> onnx.GraphProto:
    """From `ids` and `weights` to each piece's `states` and `attention`."""
    reader = copy.deepcopy(reader).cpu().eval()
    traced = io.BytesIO()
    shape = {0: "windows", 1: "width"}
    weights = torch.ones(2, 9)
    weights[1, -1] = 0
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            reader,
            (torch.ones(2, 9, dtype=torch.long), weights),
            traced,  # type: ignore[arg-type]
            input_names=["ids", "weights"],
            output_names=["states", "attention"],
            dynamic_axes=dict.fromkeys(("ids", "weights", "states", "attention"), shape),
            opset_version=OPSET,
            dynamo=False,
        )
    logging.disable(logging.WARNING)  # the quantiser advises through the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "encoder.onnx")
            # Without the reduced range, the 8-bit products saturate on processors that lack VNNI.
            encoder_tools().quantize_dynamic(
                onnx.load_from_string(traced.getvalue()), path, per_channel=True, reduce_range=True
            )
            return compose.add_prefix_graph(
                onnx.load(path).graph, "encoder/", rename_inputs=False, rename_outputs=False
            )
    finally:
        logging.disable(logging.NOTSET)
