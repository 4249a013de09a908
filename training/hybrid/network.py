"""The dense half: a note and every label as vectors in one space."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from training.labels import label_space

SCALE = 24.0  # from cosines to logits


class Reader(nn.Module):
    """A transformer, and a learnt attention that says how much each piece counts in the note's vector."""

    def __init__(self, transformer: nn.Module, width: int) -> None:
        super().__init__()
        self.transformer = transformer
        last = nn.Linear(128, 1)
        nn.init.zeros_(last.weight)  # so that training starts from the plain mean that the encoder was made for
        self.attention = nn.Sequential(nn.Linear(width, 128), nn.Tanh(), last)

    def forward(self, ids: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Each piece's vector, and its attention logit."""
        states = self.transformer(input_ids=ids, attention_mask=weights.long()).last_hidden_state
        return states, self.attention(states).squeeze(-1) + (weights - 1) * 1e4

    def embed(self, ids: Tensor, weights: Tensor) -> Tensor:
        """One unit vector for each row."""
        states, logits = self(ids, weights)
        return normalize((logits.float().softmax(dim=1).unsqueeze(1) @ states).squeeze(1).float(), dim=1)


class PathLabels(nn.Module):
    """A label is what its names and script mean to the encoder, moved by a learnt vector for each node on its path.

    The moves are the paper's path-composed labels. The meanings give a code with no notes a place too.
    """

    meanings: Tensor
    paths: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        paths = label_space().paths()
        self.register_buffer("paths", torch.from_numpy(paths))
        self.register_buffer("meanings", torch.zeros(len(paths), width))
        self.moves = nn.EmbeddingBag(int(paths.max()) + 1, width, mode="sum", padding_idx=int(paths.max()))
        nn.init.zeros_(self.moves.weight)

    def forward(self) -> Tensor:
        return normalize(self.meanings + self.moves(self.paths), dim=1)


class Network(nn.Module):
    def __init__(self, transformer: nn.Module, width: int) -> None:
        super().__init__()
        self.reader = Reader(transformer, width)
        self.labels = PathLabels(width)

    def forward(self, ids: Tensor, weights: Tensor) -> Tensor:
        vectors = self.reader.embed(ids, weights)
        return (SCALE * vectors @ self.labels().T).float()
