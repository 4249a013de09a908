"""A small builder for ONNX graphs that follow the contract of `engine.model.file.Part`."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET = 18
IR_VERSION = 9


class Graph:
    """`graph.Add(a, b)` adds a node and returns its output's name. Arrays and numbers become constants."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __getattr__(self, operator: str) -> Any:
        def add(*inputs: Any, **attributes: Any) -> str:
            output = f"{self._prefix}{operator}{len(self.nodes)}"
            names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
            self.nodes.append(helper.make_node(operator, names, [output], **attributes))
            return output

        return add

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"{self._prefix}constant{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(array.astype(np.float32) if array.dtype == float else array, name)
        )
        return name

    def flat(self, name: str) -> str:
        return self.Reshape(name, [-1])

    def row_count(self) -> str:
        """How many rows the outputs have, as a vector of one."""
        return self.Add(self.ReduceMax(self.flat("rows")), [1])

    def sum_by_row(self, token_vectors: str) -> str:
        """[tokens, width] to [rows, width]."""
        numbers = self.Range(0, self.Squeeze(self.row_count()), 1)
        belongs = self.Equal(self.Unsqueeze(numbers, [1]), self.flat("rows"))
        return self.MatMul(self.Cast(belongs, to=TensorProto.FLOAT), token_vectors)

    def product(self, vectors: str, matrix: np.ndarray) -> str:
        """`vectors @ matrix`, with the matrix kept in a byte a number. It is widened once, when the graph is opened."""
        steps = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 127
        rounded = self.Cast(np.round(matrix / steps).astype(np.int8), to=TensorProto.FLOAT)
        return self.MatMul(vectors, self.Mul(rounded, steps.astype(np.float32)))

    def finish(self, scores: str, embedding: str | None = None, takes_embedding: bool = False) -> bytes:
        """The graph, with the standard inputs and these outputs."""
        kinds = {"ids": TensorProto.INT64, "weights": TensorProto.FLOAT, "rows": TensorProto.INT64}
        inputs = {"embedding": TensorProto.FLOAT} if takes_embedding else kinds
        outputs = {"scores": scores} | ({"embedding": embedding} if embedding else {})
        graph = helper.make_graph(
            [*self.nodes, *(helper.make_node("Identity", [value], [name]) for name, value in outputs.items())],
            "part",
            [helper.make_tensor_value_info(name, kind, ["windows", "width"]) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()
