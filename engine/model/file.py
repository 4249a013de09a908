"""The `.hopi` file: a zip of ONNX graphs, featuriser data and plain JSON. Nothing in it runs."""

import hashlib
import json
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from engine.codebook.tree import Codebook
from engine.errors import InputError
from engine.notes.text import legible
from engine.saving import replacing

FORMAT = "hopi-model"
VERSION = 1
MAX_UNPACKED_BYTES = 2_000_000_000
NO_CODE = "none"  # the label of text that is not clinical


@dataclass(frozen=True, slots=True)
class Card:
    name: str
    recipe: str
    trained_on: str  # one line, always shown in the window
    patient_data: bool
    created: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Part:
    """One ONNX graph. A label's logit is its bias plus the weighted sum of the parts' scores.

    A graph with a featuriser takes `ids`, `weights` and `rows`, all shaped [windows, width]. It gives `scores`, shaped
    [rows, labels], where each row is the share of the tokens assigned to it; so the rows add up to the note's scores
    however the tokens are divided, and evidence needs nothing more. It may give `embedding` in the same way.
    A graph without a featuriser takes the `embedding` of an earlier part.
    """

    graph: bytes
    featuriser: str | None
    featuriser_data: bytes = b""
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class ErrorModel:
    """How coders err, and how far the model is to be doubted. `engine.audit.suspicion` gives these their meaning."""

    error_rate: float = 0.088
    # The shares of errors that fall in another chapter, a distant category, a neighbouring one, and the same one.
    distances: tuple[float, float, float, float] = (0.25, 0.25, 0.25, 0.25)
    doubt: float = 0.005
    unfamiliar: float = 0.1
    unspecified: float = 0.1
    after_study: float = 0.3
    threshold: float = 0.5
    # What a site's auditors found: (recorded code, right code, times).
    confusions: tuple[tuple[str, str, int], ...] = ()


@dataclass(frozen=True, slots=True)
class ModelFile:
    card: Card
    parts: tuple[Part, ...]
    labels: tuple[str, ...]  # codes, billable or not, and perhaps NO_CODE
    counts: np.ndarray  # training notes for each label
    usage: np.ndarray  # how often each label is recorded, in any unit; 0 where the model knows nothing of it
    bias: np.ndarray
    error_model: ErrorModel = ErrorModel()
    salt: bytes = b""
    trained_hashes: bytes = b""  # salted hashes of the training episodes


def write_model(model: ModelFile, path: Path) -> None:
    """The file appears whole or not at all."""
    columns = {"counts": model.counts, "usage": model.usage, "bias": model.bias}
    labels = {"labels": model.labels, **{name: np.asarray(values).tolist() for name, values in columns.items()}}
    members = {"labels.json": json.dumps(labels).encode(), "trained.bin": model.trained_hashes}
    for number, part in enumerate(model.parts):
        members |= {f"part{number}.onnx": part.graph, f"part{number}.featuriser": part.featuriser_data}
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "edition": Codebook.edition,
        "card": asdict(model.card),
        "parts": [{"featuriser": part.featuriser, "weight": float(part.weight)} for part in model.parts],
        "error_model": asdict(model.error_model),
        "salt": model.salt.hex(),
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in members.items()},
    }
    with replacing(path) as unfinished, zipfile.ZipFile(unfinished, "w") as archive:
        for name, data in {"manifest.json": json.dumps(manifest, indent=1).encode(), **members}.items():
            # Weights hardly shrink, and inflating them would double the time to the first answer.
            packing = zipfile.ZIP_STORED if name.endswith(".onnx") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), data, packing)


def read_model(path: Path) -> ModelFile:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"The model {path.name} cannot be opened: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _unpack(archive, path.name)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and json each fail in several ways
        raise InputError(f"{path.name} is damaged, or is not a HoPI Coder model.") from error


def _unpack(archive: zipfile.ZipFile, name: str) -> ModelFile:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB, the limit for a model.")
    manifest = json.loads(archive.read("manifest.json")) if "manifest.json" in archive.namelist() else {}
    if manifest.get("format") != FORMAT:
        raise InputError(f"{name} is not a HoPI Coder model.")
    if manifest["version"] > VERSION:
        raise InputError(
            f"{name} was made by a newer HoPI Coder (model format {manifest['version']}). Update to open it."
        )
    if manifest["edition"] != Codebook.edition:
        raise InputError(f"{name} was made for another code book than {Codebook.edition}.")

    def member(entry: str) -> bytes:
        data = archive.read(entry)
        if hashlib.sha256(data).hexdigest() != manifest["sha256"][entry]:
            raise InputError(f"{name} is damaged: {entry} does not match its checksum.")
        return data

    parts = tuple(
        Part(member(f"part{n}.onnx"), part["featuriser"], member(f"part{n}.featuriser"), float(part["weight"]))
        for n, part in enumerate(manifest["parts"])
    )
    table = json.loads(member("labels.json"))
    counts, usage, bias = np.array([table["counts"], table["usage"], table["bias"]], float)
    errors = dict(manifest["error_model"])
    distances = tuple(map(float, errors.pop("distances")))
    confusions = tuple(
        (str(recorded), str(right), abs(int(times))) for recorded, right, times in errors.pop("confusions")
    )
    numbers: dict[str, Any] = {key: float(value) for key, value in errors.items()}
    card = Card(**json.loads(legible(json.dumps(manifest["card"], ensure_ascii=False))))
    texts = (card.name, card.recipe, card.trained_on, card.created, *table["labels"])
    if not (
        parts
        and len(table["labels"]) == len(bias)
        and len(distances) == 4
        and all(isinstance(text, str) for text in texts)
        and isinstance(card.details, dict)
        and all(0 <= share <= 1 for share in (*distances, *numbers.values()))
        and (np.abs([*bias, *(part.weight for part in parts)]) < 1e6).all()
        and all(column.min() >= 0 and column.max() < 1e12 for column in (counts, usage))
        and any(share > 0 for label, share in zip(table["labels"], usage, strict=True) if label != NO_CODE)
    ):
        raise ValueError("inconsistent manifest")
    return ModelFile(
        card,
        parts,
        tuple(table["labels"]),
        counts,
        usage,
        bias,
        ErrorModel(**numbers, distances=distances, confusions=confusions),
        bytes.fromhex(manifest["salt"]),
        member("trained.bin"),
    )
