"""The neural representations of a document (2.1) and of a label (2.2), and their product (equation 10)."""

import numpy as np
import torch
from onnx import TensorProto
from torch import nn
from torch.nn import functional

from training.graphs import Graph
from training.paper.gru import Gru, array
from training.paper.ontology import NO_NODE

WIDTH = 100  # of both representations
DROPOUT = 0.3


class Representation(nn.Module):
    def dropout_mask(self, sequences: int, embeddings: torch.Tensor) -> torch.Tensor:
        """[sequences, width]: one mask for each sequence, which holds at every step."""
        if not self.training:
            return embeddings.new_ones(1, 1)
        return torch.rand(sequences, embeddings.shape[1], device=embeddings.device).ge_(DROPOUT).div_(1 - DROPOUT)


class Reader(Representation):
    """From padded `ids` [notes, steps] and their `lengths` to [notes, WIDTH]: the mean of a state for each token."""

    words: torch.Tensor

    def __init__(self, words: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("words", torch.from_numpy(words), persistent=False)  # a buffer is not learnt

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        is_token = torch.arange(ids.shape[1], device=ids.device)[:, None] < lengths
        states = self.states(ids.T, lengths, self.dropout_mask(len(ids), self.words))
        return (states * (is_token / lengths.clamp(min=1))[..., None]).sum(0)

    def states(self, ids: torch.Tensor, lengths: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """From [steps, notes] to [steps, notes, WIDTH]."""
        raise NotImplementedError

    def states_in(self, graph: Graph) -> str:
        """The same in ONNX, as [notes x steps, WIDTH]."""
        raise NotImplementedError


class MeanReader(Reader):
    """Equations 5 and 14."""

    def __init__(self, words: np.ndarray) -> None:
        super().__init__(words)
        self.projection_weights = nn.Parameter(nn.init.xavier_uniform_(torch.empty(words.shape[1], WIDTH)))
        self.bias = nn.Parameter(torch.zeros(WIDTH))

    def states(self, ids: torch.Tensor, lengths: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self._project(functional.embedding(ids, self.words).mul_(mask))

    def states_in(self, graph: Graph) -> str:
        return graph.Gather(array(self._project(self.words)), graph.flat("ids"))

    def _project(self, vectors: torch.Tensor) -> torch.Tensor:
        return functional.linear(vectors, self.projection_weights.T, self.bias).tanh()


class GruReader(Reader):
    def __init__(self, words: np.ndarray) -> None:
        super().__init__(words)
        self.gru = Gru(words.shape[1], WIDTH // 2, directions=2)

    def states(self, ids: torch.Tensor, lengths: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Each note is reversed within its length, so padding comes last in both directions and needs no packing.

        The backward states are left in their own order, to which a mean is blind.
        """
        mirror = (lengths - 1 - torch.arange(len(ids), device=ids.device)[:, None]).clamp(min=0)
        both_ways = torch.stack([ids, ids.gather(0, mirror)], 1)
        outputs = self.gru([functional.embedding(step, self.words).mul_(mask) for step in both_ways])
        return torch.stack(outputs).transpose(1, 2).flatten(2)

    def states_in(self, graph: Graph) -> str:
        vectors = graph.Gather(array(self.words), graph.Transpose("ids"))
        lengths = graph.Cast(graph.ReduceSum(graph.Sign("weights"), [1], keepdims=0), to=TensorProto.INT32)
        outputs = graph.GRU(
            vectors, *self.gru.onnx_weights(), lengths, direction="bidirectional", hidden_size=self.gru.units
        )
        return graph.Reshape(graph.Transpose(outputs, perm=[2, 0, 1, 3]), [-1, WIDTH])


class AtomicLabels(Representation):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.label_weights = nn.Parameter(nn.init.xavier_uniform_(torch.empty(count, WIDTH)))

    def forward(self) -> torch.Tensor:
        return self.label_weights


class MeanLabels(Representation):
    """The only representation whose node embeddings are learnt."""

    paths: torch.Tensor
    shares: torch.Tensor

    def __init__(self, nodes: np.ndarray, paths: np.ndarray) -> None:
        super().__init__()
        is_node = torch.from_numpy(paths != NO_NODE)
        self.nodes = nn.Parameter(torch.tensor(nodes[: paths.max() + 1]))
        self.register_buffer("paths", torch.from_numpy(paths.clip(0)), persistent=False)
        self.register_buffer("shares", is_node / is_node.sum(1, keepdim=True), persistent=False)

    def forward(self) -> torch.Tensor:
        means = functional.embedding_bag(self.paths, self.nodes, mode="sum", per_sample_weights=self.shares)
        return means * self.dropout_mask(len(means), self.nodes)


class GruLabels(Representation):
    steps: torch.Tensor
    is_short: torch.Tensor

    def __init__(self, nodes: np.ndarray, paths: np.ndarray) -> None:
        super().__init__()
        self.gru = Gru(nodes.shape[1], WIDTH)
        self.register_buffer("steps", torch.from_numpy(nodes[paths.T]), persistent=False)
        self.register_buffer("is_short", torch.from_numpy(paths[:, -1:] == NO_NODE), persistent=False)

    def forward(self) -> torch.Tensor:
        mask = self.dropout_mask(self.steps.shape[1], self.steps[0])
        outputs = self.gru([(step * mask)[None] for step in self.steps])
        return torch.where(self.is_short, outputs[-2], outputs[-1])[0] if len(outputs) > 1 else outputs[0][0]


class Network(nn.Module):
    def __init__(self, reader: Reader, labels: Representation, label_count: int) -> None:
        super().__init__()
        self.reader, self.labels = reader, labels
        self.bias = nn.Parameter(torch.zeros(label_count))

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return functional.linear(self.reader(ids, lengths), self.labels(), self.bias)

    def squared_weights(self) -> torch.Tensor:
        """What l2 penalises: no bias, and no embedding."""
        return torch.stack([value.square().sum() for name, value in self.named_parameters() if "weights" in name]).sum()

    def graph(self) -> bytes:
        """The labels' vectors are composed once, here."""
        graph = Graph()
        shares = graph.Mul(self.reader.states_in(graph), graph.Reshape("weights", [-1, 1]))
        return graph.finish(graph.MatMul(graph.sum_by_row(shares), array(self.labels().T)))
