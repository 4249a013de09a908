"""Fine-tuning the dense half."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize
from tqdm import tqdm

from engine.codebook.conditions import conditions
from engine.model.file import NO_CODE
from engine.model.wordpieces import WIDTH
from engine.saving import replacing
from training import knowledge
from training.corpus import Example
from training.hybrid import augment
from training.hybrid.network import Network
from training.labels import label_space, tree_loss


@dataclass(frozen=True, slots=True)
class Schedule:
    epochs: int = 5
    encoder_rate: float = 2e-4
    label_rate: float = 5e-4
    batch_pieces: int = 4096
    tellings: int = 2  # of each script, in an epoch
    names: int = 30_000  # drawn for each epoch
    name_weight: float = 0.25


class Tuner:
    def __init__(self, network: Network, tokenizer_data: bytes, device: str) -> None:
        self.network = network.to(device)
        self.device, self.tokenizer_data = torch.device(device), tokenizer_data
        self._tokenizer = Tokenizer.from_buffer(tokenizer_data)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(WIDTH + 2)

    def train(self, notes: Sequence[Example], schedule: Schedule, seed: int, checkpoint: Path | None = None) -> None:
        """With a `checkpoint`, each epoch is saved there, and a later call goes on from it."""
        network, reader = self.network, self.network.reader
        rates = (schedule.encoder_rate, 1e-3, schedule.label_rate)
        modules = (reader.transformer, reader.attention, network.labels)
        optimiser = torch.optim.AdamW([{"params": module.parameters()} for module in modules], fused=True)
        done = 0
        if checkpoint and checkpoint.exists():
            saved = torch.load(checkpoint, map_location=self.device)
            network.load_state_dict(saved["network"])
            optimiser.load_state_dict(saved["optimiser"])
            done = saved["epochs"]
        else:
            self.refresh_meanings()
        with tqdm(
            total=schedule.epochs, initial=done, desc="Fine-tuning", bar_format=_BAR, smoothing=0, mininterval=5
        ) as bar:
            for epoch in range(done, schedule.epochs):
                torch.manual_seed(seed * 1000 + epoch)
                rng = random.Random(seed * 1000 + epoch)
                steps = self._steps(notes, schedule, rng)
                network.eval()  # varying the text does dropout's work, and dropout costs a CPU a quarter of its speed
                for number, step in enumerate(steps):
                    progress = (epoch + (number + 0.5) / len(steps)) / schedule.epochs
                    for group, rate in zip(optimiser.param_groups, rates, strict=True):
                        group["lr"] = rate * min(progress / 0.05, 1 - progress)
                    self._backward(*step)
                    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                    optimiser.step()
                    optimiser.zero_grad()
                    bar.update(0.9999 / len(steps))
                if checkpoint:
                    state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "epochs": epoch + 1}
                    with replacing(checkpoint) as unfinished:
                        torch.save(state, unfinished)

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> Tensor:
        self.network.eval()
        vectors = torch.zeros(len(texts), self.network.labels.meanings.shape[1], device=self.device)
        for rows, ids, weights in self._batches(texts, 8192):
            with self._fast():
                vectors[rows] = self.network.reader.embed(ids, weights)
        return vectors

    def profiles(self, examples: Sequence[Example]) -> Tensor:
        """For each label, the mean direction of the examples on or above it; zero where there are none."""
        vectors = self.embed([example.text for example in examples])
        first, stop = torch.from_numpy(label_space().targets([e.code for e in examples])[:, -1]).to(self.device).T
        vectors = (vectors / (stop - first).sqrt()[:, None]).double()  # a category's name says less of each code
        steps = vectors.new_zeros(label_space().size + 1, vectors.shape[1])
        sums = steps.index_add_(0, first, vectors).index_add_(0, stop, -vectors).cumsum(0)[:-1]
        return normalize(sums, dim=1, eps=1e-4).float()

    def name_profiles(self) -> Tensor:
        return self.profiles([Example(name, code) for code, found in knowledge.names().items() for name in found[:8]])

    def refresh_meanings(self) -> None:
        scripts = [Example(", ".join(script.cues), script.code) for script in knowledge.scripts()]
        self.network.labels.meanings = normalize(self.name_profiles() + 0.7 * self.profiles(scripts), dim=1)

    def _steps(self, notes: Sequence[Example], schedule: Schedule, rng: random.Random) -> list[tuple]:
        """An epoch's batches. Each kind of text brings its own prior, so the network learns likelihoods alone."""
        space, names = label_space(), knowledge.names()
        clinical = [note for note in notes if note.code != NO_CODE]
        common = [name for known in conditions().values() if known.tier >= 3 for name in known.names]
        named = [Example(name, code) for code, found in names.items() for name in found]
        odds = [
            (1 + (conditions()[e.code].tier if e.code in conditions() else 0)) / len(names[e.code]) ** 0.3
            for e in named
        ]
        told = [
            augment.tell(script, names[script.code], clinical, rng)
            for script in knowledge.scripts() * schedule.tellings
        ]
        varied = [augment.vary(note, clinical if note.code != NO_CODE else [note], common, rng) for note in notes]
        histories = varied + told
        drawn = rng.choices(named, odds, k=schedule.names) + [
            n for n in notes if n.code == NO_CODE and len(n.text) < 60
        ]
        steps = []
        for examples, weight in ((histories, 1.0), (drawn, schedule.name_weight)):
            codes = [example.code for example in examples]
            targets, prior = space.targets(codes), np.log(space.counts(codes) + 0.1, dtype=np.float32)
            for rows, ids, weights in self._batches([example.text for example in examples], schedule.batch_pieces, rng):
                steps.append((ids, weights, targets[rows], prior, weight))
        rng.shuffle(steps)
        return steps

    def _backward(self, ids: Tensor, weights: Tensor, targets: np.ndarray, prior: np.ndarray, weight: float) -> None:
        with self._fast():
            logits = self.network(ids, weights)
        _, pull = tree_loss(logits.detach().cpu().numpy() + prior, targets)
        logits.backward(torch.from_numpy(pull).to(self.device) * (weight / 64))

    def _batches(
        self, texts: Sequence[str], pieces: int, rng: random.Random | None = None
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """Texts of like length together, so that little of a batch is padding."""
        encoded = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        order = sorted(range(len(texts)), key=lambda row: (-len(encoded[row]), rng.random() if rng else row))
        while order:
            width = len(encoded[order[0]])
            count = min(math.ceil(pieces / width), 384)
            rows, order = order[:count], order[count:]
            ids = np.full((len(rows), width), -1)
            for line, row in zip(ids, rows, strict=True):
                line[: len(encoded[row])] = encoded[row]
            padded = torch.from_numpy(ids).to(self.device)
            yield rows, padded.clamp(min=0), (padded >= 0).float()

    def _fast(self) -> torch.autocast:
        """Half-width numbers double the speed where the hardware has them, and are far slower where it has not."""
        is_cpu = self.device.type == "cpu"
        supported = torch.cpu._is_avx512_bf16_supported() if is_cpu else self.device.type == "cuda"
        return torch.autocast(self.device.type, torch.bfloat16, enabled=supported)


_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"
