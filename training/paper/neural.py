"""Training the four neural models (4.2)."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from engine.cli.shell import say
from engine.codebook.tree import Level
from engine.errors import InputError
from engine.model import treebank
from engine.saving import replacing
from training.options import Options
from training.paper import network
from training.paper.documents import Dataset, Documents, Fold
from training.paper.gru import array
from training.paper.network import Network
from training.paper.ontology import ontology
from training.paper.vectors import CODE_WIDTH, Vectors, node_vectors

BATCH = 128
LEARNING_RATE = 0.003
PATIENCE = 4  # epochs without a new lowest validation loss
_BUCKET = 4000
_SMALL_BUCKET = 4 * BATCH  # for a corpus that would fill only a few of the paper's buckets, mostly with padding


@dataclass(frozen=True, slots=True)
class Design:
    recipe: str  # the document's representation, a hyphen, and the label's
    level: Level
    initialisation: str = "random"

    def __str__(self) -> str:
        return f"{self.recipe}.{self.level}.{self.initialisation}"


@dataclass(frozen=True, slots=True)
class Neural:
    network: Network
    l2: float
    validation_loss: float
    featuriser = treebank.SEQUENCE

    @property
    def bias(self) -> np.ndarray:
        return array(self.network.bias)

    @torch.no_grad()
    def scores(self, documents: Documents) -> np.ndarray:
        return array(_read(self.network, documents) @ self.network.labels().T)

    def graph(self) -> bytes:
        return self.network.graph()


def check_options(options: Options) -> None:
    """Before the notes are read and the work begun."""
    if options.seed < 0:
        raise InputError("The seed must be 0 or more.")
    for path in filter(None, (options.word_vectors, options.code_vectors)):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
    try:
        torch.zeros(1, device=options.device).tolist()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"The device {options.device} cannot be used here. Try --device cpu.") from error


def l2_grid(recipe: str, is_quick: bool = False) -> list[float]:
    """Only the atomic models are regularised."""
    if not recipe.endswith("atomic"):
        return [0.0]
    return [0.0, 1e-4] if is_quick else [0.0, *np.logspace(-7, 0, 8).tolist()]


def search(
    design: Design, dataset: Dataset, words: np.ndarray, codes: Vectors | None, grid: Sequence[float], options: Options
) -> Neural:
    """The model with the lowest validation loss. Each coefficient's weights are kept in the work folder, if any."""

    def candidate(l2: float) -> Neural:
        model = build(design, words, codes, options.seed).to(options.device)
        file = options.work_folder / f"{design}.{l2:g}.pt" if options.work_folder else None
        if file and file.exists():
            model.load_state_dict(torch.load(file, map_location=options.device))
        else:
            train(model, design, dataset, l2, options)
            if file:
                with replacing(file) as unfinished:
                    torch.save(model.state_dict(), unfinished)
        return Neural(model, l2, loss_on(model, dataset.validation, design.level))

    return min(map(candidate, grid), key=lambda model: model.validation_loss)


def build(design: Design, words: np.ndarray, codes: Vectors | None, seed: int) -> Network:
    torch.manual_seed(seed)
    reading, labelling = design.recipe.split("-")
    reader = network.GruReader(words) if reading == "gru" else network.MeanReader(words)
    paths = ontology().paths(design.level)
    labels: network.Representation
    if labelling == "atomic":
        labels = network.AtomicLabels(len(paths))
    elif labelling == "mean":
        labels = network.MeanLabels(node_vectors("random", network.WIDTH, {}, seed), paths)
    else:
        width = len(next(iter(codes.values()))) if codes else CODE_WIDTH
        labels = network.GruLabels(node_vectors(design.initialisation, width, codes or {}, seed), paths)
    return Network(reader, labels, len(paths))


def train(model: Network, design: Design, dataset: Dataset, l2: float, options: Options) -> None:
    """Leave `model` with the weights of its best epoch."""
    documents, targets = dataset.training.documents, ontology().targets(dataset.training.codes, design.level)
    optimiser, rng = adam(model), np.random.default_rng(options.seed)
    lowest, best_epoch, best = math.inf, 0, model.state_dict()
    name = f"{design.recipe}, {design.level}, l2 {l2:g}"
    for epoch in count(1):
        steps = tqdm(batches(list(map(len, documents)), rng), f"{name}, epoch {epoch}", leave=False, unit="batch")
        learn(model, optimiser, documents, targets, steps, l2)
        if (loss := loss_on(model, dataset.validation, design.level)) < lowest:
            lowest, best_epoch, best = loss, epoch, copy.deepcopy(model.state_dict())
        if epoch in (best_epoch + PATIENCE, options.epochs):
            break
    say(f"{name}: validation loss {lowest:.3f} at epoch {best_epoch} of {epoch}.")
    model.load_state_dict(best)


def adam(model: Network) -> torch.optim.Adam:
    return torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True)


def batches(lengths: Sequence[int], rng: np.random.Generator) -> list[np.ndarray]:
    """One epoch's batches in random order, each from one bucket of like lengths. A bucket's remainder sits it out."""
    size = _BUCKET if len(lengths) >= 5 * _BUCKET else _SMALL_BUCKET
    buckets = np.split(np.argsort(lengths, kind="stable"), range(size, len(lengths) - BATCH + 1, size))
    found = [
        bucket[first : first + BATCH]
        for bucket in map(rng.permutation, buckets)
        for first in range(0, max(1, len(bucket) - BATCH + 1), BATCH)
    ]
    return [found[number] for number in rng.permutation(len(found))]


def learn(
    model: Network,
    optimiser: torch.optim.Optimizer,
    documents: Documents,
    targets: np.ndarray,
    steps: Iterable[np.ndarray],
    l2: float,
) -> None:
    model.train()
    for rows in steps:
        logits = model(*_padded([documents[row] for row in rows], model))
        loss = functional.cross_entropy(logits, torch.from_numpy(targets[rows]).to(logits.device))
        optimiser.zero_grad()
        (loss + l2 / 2 * model.squared_weights() if l2 else loss).backward()
        optimiser.step()


@torch.no_grad()
def loss_on(model: Network, fold: Fold, level: Level) -> float:
    """Equation 12's mean. It leaves `model` without dropout."""
    model.eval()
    targets, labels = torch.from_numpy(ontology().targets(fold.codes, level)).to(model.bias.device), model.labels()
    total = sum(
        functional.cross_entropy(functional.linear(notes, labels, model.bias), some, reduction="sum").item()
        for notes, some in zip(_read(model, fold.documents).split(BATCH), targets.split(BATCH), strict=True)
    )
    return total / len(targets)


def _read(model: Network, documents: Documents) -> torch.Tensor:
    """[documents, width]. Padding has no effect, so reading in order of length changes only the time taken."""
    order = np.argsort(list(map(len, documents)))
    groups = np.split(order, range(BATCH, len(order), BATCH))
    vectors = [model.reader(*_padded([documents[row] for row in rows], model)) for rows in groups]
    return torch.cat(vectors)[torch.from_numpy(np.argsort(order))]


def _padded(documents: Documents, model: Network) -> tuple[torch.Tensor, torch.Tensor]:
    ids = pad_sequence([torch.from_numpy(document) for document in documents], batch_first=True)
    ids = functional.pad(ids, (0, int(not ids.shape[1])))  # a GRU needs one step, even where no word is known
    return ids.to(model.bias.device), torch.tensor(list(map(len, documents)), device=model.bias.device)
