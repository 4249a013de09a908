"""Several views of each label, and how they are folded into a model's two graphs.

The encoder's vector is compared with a label as it was learnt, as its notes lie, as it is named and as its script tells
it; the note's terms are compared with the same texts. Each view is linear, so a weighted blend costs no more than one.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from engine.errors import InputError
from engine.model.features import Featuriser
from engine.model.file import Part
from engine.model.model import on_every_core
from engine.model.phrases import Phrases
from engine.model.runtime import open_session
from engine.model.wordpieces import WordPieces
from training import knowledge
from training.corpus import Example
from training.hybrid.export import dense_part, encoder_graph
from training.hybrid.finetune import Tuner
from training.hybrid.network import SCALE
from training.labels import label_space
from training.lexical import Lexical, fit_featuriser, largest_in_rows, profiles, term_matrix

# Each view's starting weight in a fit.
VIEWS = {
    "dense_learnt": 0.4,
    "dense_notes": 0.3,
    "dense_names": 0.0,
    "dense_scripts": 0.0,
    "terms_notes": 0.5,
    "terms_names": 0.1,
    "terms_scripts": 0.2,
    "terms_all": 0.5,
}
_MOST_NODES = 600  # for one term; beyond them it tells no codes apart
_LEAST_COSINE = 0.95  # between the trained encoder's vector and that of its 8-bit export


class Blend:
    def __init__(self, tuner: Tuner, notes: Sequence[Example], min_patients: int) -> None:
        self._tuner = tuner
        self._encoder = encoder_graph(tuner.network.reader)
        named = [Example(", ".join(names), code) for code, names in knowledge.names().items()]
        scripts = [Example(", ".join(script.cues), script.code) for script in knowledge.scripts()]

        names, told = tuner.name_profiles(), tuner.profiles(scripts)
        fallback = tuner.network.labels.meanings
        dense = [
            tuner.network.labels().detach(),
            _unit(tuner.profiles(notes) + 0.3 * fallback),
            names,
            _unit(told + 0.3 * names),
        ]
        self._dense = SCALE * np.stack([view.cpu().numpy() for view in dense])

        self._terms = fit_featuriser(notes, min_patients, [example.text for example in (*named, *scripts)])
        self._featuriser = Phrases(self._terms)
        sources = (notes, named, scripts)
        matrices = [term_matrix(self._featuriser, [example.text for example in source]) for source in sources]
        codes = [[example.code for example in source] for source in sources]
        everything = profiles(sparse.vstack(matrices).tocsr(), [code for some in codes for code in some])
        by_category = everything[:, label_space().size :]
        # A term met in few categories says more than its rarity among notes suggests.
        telling = np.log(by_category.shape[1] / (1 + np.diff(by_category.indptr))).clip(0.3).astype(np.float32) * 4
        views = [*map(profiles, matrices, codes), everything]
        self._lexical = [sparse.csr_array(sparse.diags_array(telling) @ view) for view in views]

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """[VIEWS, texts, labels], from the exported encoder, so that weights are fitted to what will really run."""
        vectors, matrix = self._exported_vectors(texts), term_matrix(self._featuriser, texts)
        return np.stack(
            [*(vectors @ view.T for view in self._dense), *(Lexical(view).scores(matrix) for view in self._lexical)]
        )

    def parts(self, weights: np.ndarray, samples: Sequence[str]) -> tuple[Part, Part]:
        """The two graphs, after checking them against the trained model on `samples`, which fit one window each."""
        split = len(self._dense)
        labels = np.tensordot(weights[:split].astype(np.float32), self._dense, 1)
        summed = sum(np.float32(weight) * view for weight, view in zip(weights[split:], self._lexical, strict=True))
        lexical = Lexical(largest_in_rows(sparse.csr_array(summed), _MOST_NODES))
        parts = dense_part(self._encoder, labels, self._tuner.tokenizer_data), lexical.part(self._terms)

        vectors, terms = self._exported_vectors(samples), term_matrix(self._featuriser, samples)
        cosines = (vectors * self._tuner.embed(samples).cpu().numpy()).sum(axis=1)
        featurisers: tuple[Featuriser, ...] = (WordPieces(self._tuner.tokenizer_data), self._featuriser)
        for part, featuriser, expected in zip(
            parts, featurisers, (vectors @ labels.T, lexical.scores(terms)), strict=True
        ):
            session = open_session(part.graph)
            for features, scores in zip(map(featuriser, samples), expected, strict=True):
                if features.ids.size and not np.allclose(session.run(None, features.feed())[0][0], scores, atol=0.1):
                    raise InputError(
                        "The exported graph's scores differ from the trained model's, so no model was written."
                    )
        if cosines.min() < _LEAST_COSINE:
            raise InputError(
                f"This encoder does not survive 8 bits (cosine {cosines.min():.2f}), so no model was written."
            )
        return parts

    def _exported_vectors(self, texts: Sequence[str]) -> np.ndarray:
        part = dense_part(self._encoder, self._dense[0, :1], self._tuner.tokenizer_data)
        session, pieces = open_session(part.graph), WordPieces(part.featuriser_data)
        return np.concatenate(list(on_every_core(lambda text: session.run(None, pieces(text).feed())[1], texts)))


def _unit(vectors: Tensor) -> Tensor:
    return normalize(vectors, dim=1)
