"""Embeddings of words and of nodes: from word2vec files, trained here by skip-gram, or drawn at random (2.2, 4.2)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import torch
from scipy import sparse
from tqdm import trange

from engine.cli.shell import say
from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.notes.grids import PACKINGS, reading
from training.options import Options
from training.paper.documents import Dataset, Documents
from training.paper.ontology import NO_NODE, ontology

WORD_WIDTH, CODE_WIDTH = 200, 300
_WINDOW, _NEGATIVES, _SUBSAMPLING = 5, 5, 1e-3  # word2vec's own defaults
_PASSES, _WORDS_AT_ONCE = 15, 256
_MAX_LINE = 100_000

Vectors = Mapping[str, np.ndarray]


def word_vectors(dataset: Dataset, options: Options) -> np.ndarray:
    """[vocabulary, width]. A token that the file lacks gets Gaussian noise as large as the file's vectors."""
    vocabulary = dataset.vocabulary
    if options.word_vectors is None:
        say("No word vectors were given, so skip-gram vectors are trained on the training fold.")
        return skip_gram(dataset.training.documents, len(vocabulary), WORD_WIDTH, _WINDOW, options, _SUBSAMPLING)
    words = set(vocabulary.words)

    def token(key: str) -> str | None:
        word = key if vocabulary.is_verbatim else key.lower()
        return word if word in words else None

    found = read_word2vec(options.word_vectors, token)
    say(f"{options.word_vectors.name} has vectors for {len(found):,} of {len(words):,} words.")
    known = np.array(list(found.values()))
    vectors = np.random.default_rng(options.seed).normal(0, known.std(), (len(vocabulary), known.shape[1]))
    vectors[vocabulary.look_up(found)[0]] = known
    return vectors.astype(np.float32)


def read_code_vectors(path: Path) -> Vectors:
    """The claims embeddings that the paper uses name a diagnosis `IDX_250.00`; a bare code is read too."""

    def code(key: str) -> str | None:
        node = codebook().find(key.removeprefix("IDX_"))
        return node.code if node and not node.is_group else None

    return read_word2vec(path, code)


def train_code_vectors(admissions: Sequence[Sequence[str]], options: Options) -> Vectors:
    """Each admission's codes are a sentence in which every code is beside every other."""
    codes = sorted({code for admission in admissions for code in admission})
    sentences = [np.searchsorted(codes, admission) for admission in admissions]
    return dict(zip(codes, skip_gram(sentences, len(codes), CODE_WIDTH, None, options), strict=True))


def node_vectors(initialisation: str, width: int, pretrained: Vectors, seed: int) -> np.ndarray:
    """[nodes, width], by one of the four strategies of section 2.2."""
    tree = ontology()
    nodes = np.random.default_rng(seed).standard_normal((tree.node_count, width), np.float32)
    if initialisation.startswith("pretrained"):
        nodes[[tree.node_of(code) for code in pretrained]] = list(pretrained.values())
    if not initialisation.endswith("composed"):
        return nodes
    for level in ("terminal", "major", "subchapter"):
        paths = tree.paths(level)
        parents, children = paths[paths[:, -1] != NO_NODE, -2:].T
        nodes[parents] = 0
        np.add.at(nodes, parents, nodes[children])
    return _standardised(nodes)


def read_word2vec(path: Path, wanted: Callable[[str], str | None]) -> dict[str, np.ndarray]:
    """Stream a word2vec file, text or binary, and keep the first vector for each name that `wanted` gives."""
    found: dict[str, np.ndarray] = {}
    with reading(path), PACKINGS.get(path.suffix.lower(), open)(path, "rb") as file:
        try:
            for key, vector in _entries(file):
                if (name := wanted(key.decode(errors="replace").strip())) and name not in found:
                    found[name] = vector()
            if found and not np.isfinite(np.array(list(found.values()))).all():
                raise ValueError("not a number")
        except ValueError as error:
            raise InputError(f"{path.name} is not a word2vec file, or is cut short.") from error
    if not found:
        raise InputError(f"{path.name} has no vector for any of the words or codes that are needed.")
    return found


def _entries(file: IO[bytes]) -> Iterator[tuple[bytes, Callable[[], np.ndarray]]]:
    """Each key, with a way to parse its vector: of the millions in a file, few are wanted."""
    count, width = map(int, file.readline(_MAX_LINE).split())
    start, first = file.tell(), file.readline(_MAX_LINE)
    is_text = len(first.split()) == width + 1 and first.partition(b" ")[2].isascii()
    file.seek(start)
    for _ in range(count):
        if is_text:
            key, _, numbers = file.readline(_MAX_LINE).partition(b" ")
            yield key, lambda: np.array(numbers.split(), np.float32).reshape(width)  # noqa: B023
        else:
            key = b""
            while (letter := file.read(1)) not in (b" ", b"") and len(key) < _MAX_LINE:
                key += letter
            numbers = file.read(4 * min(width, _MAX_LINE))
            yield key, lambda: np.frombuffer(numbers, "<f4").reshape(width)  # noqa: B023
        if not numbers:
            raise ValueError("fewer vectors than the header promises")


def skip_gram(
    sentences: Documents, size: int, width: int, window: int | None, options: Options, subsampling: float = 1.0
) -> np.ndarray:
    """Skip-gram with negative sampling, with every draw replaced by its expectation.

    The loss then depends only on how often each pair of words meets, and a pass is a few dense products.
    """
    pairs = _pairs(sentences, size, window, subsampling)
    totals = torch.tensor(pairs.sum(axis=1), dtype=torch.float32, device=options.device)
    noise = _NEGATIVES * totals**0.75 / (totals**0.75).sum().clamp(min=1e-9)
    generator = torch.Generator().manual_seed(options.seed)
    words, contexts = (0.01 * torch.randn(2, size, width, generator=generator)).to(options.device)
    optimiser = torch.optim.Adam([words, contexts], 0.05, betas=(0.5, 0.9))
    for _ in trange(_PASSES, desc="Skip-gram", unit="pass", delay=2):
        words.grad, contexts.grad = torch.zeros_like(words), torch.zeros_like(contexts)
        for first in range(0, size, _WORDS_AT_ONCE):
            rows = slice(first, first + _WORDS_AT_ONCE)
            met = torch.from_numpy(pairs[rows].toarray()).to(options.device)
            pull = (words[rows] @ contexts.T).sigmoid_().mul_(met.addr(totals[rows], noise)).sub_(met)
            words.grad[rows] = pull @ contexts
            contexts.grad.addmm_(pull.T, words[rows])
        optimiser.step()
    return _standardised((words - words.mean(0)).numpy(force=True))


def _pairs(sentences: Documents, size: int, window: int | None, subsampling: float) -> sparse.csr_array:
    """How often word2vec would be expected to draw each pair: less when far apart, and less for very common words."""
    ids, owners = np.concatenate(sentences), np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    kept = np.sqrt(subsampling * len(ids) / np.bincount(ids)[ids]).clip(max=1).astype(np.float32)
    pairs = sparse.csr_array((size, size), dtype=np.float32)
    for gap in range(1, (window or max(map(len, sentences))) + 1):
        at = np.flatnonzero(owners[gap:] == owners[:-gap])
        nearness = 1 - (gap - 1) / window if window else 1
        pairs += sparse.csr_array((nearness * kept[at] * kept[at + gap], (ids[at], ids[at + gap])), (size, size))
    return (pairs + pairs.T).tocsr()


def _standardised(vectors: np.ndarray) -> np.ndarray:
    return (vectors - vectors.mean(axis=1, keepdims=True)) / (vectors.std(axis=1, keepdims=True) + 1e-12)
