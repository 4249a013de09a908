"""Word pieces for a transformer encoder, in as many windows as the note needs."""

import numpy as np
from tokenizers import Tokenizer

from engine.model.features import Features

KIND = "wordpieces"
WIDTH = 254  # pieces in a window, beside its two marks
MAX_WINDOWS = 16
_MAX_CHARACTERS = 8 * WIDTH * MAX_WINDOWS


class WordPieces:
    def __init__(self, data: bytes) -> None:
        """`data` is a Hugging Face `tokenizer.json`."""
        self._tokenizer = Tokenizer.from_buffer(data)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._opening, self._closing = self._tokenizer.encode("").ids
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in a note is text

    def __call__(self, text: str) -> Features:
        encoding = self._tokenizer.encode(text[:_MAX_CHARACTERS], add_special_tokens=False)
        pieces = np.array(encoding.ids[: WIDTH * MAX_WINDOWS], np.int64)
        offsets = np.array(encoding.offsets[: len(pieces)], np.int64).reshape(-1, 2)
        is_cut = len(encoding) > len(pieces) or len(text) > _MAX_CHARACTERS
        read_to = int(offsets[-1, 1]) if is_cut and len(pieces) else len(text)
        # Windows of equal length, so that none is a scrap without context and none is mostly padding.
        windows = np.array_split(np.arange(len(pieces)), max(1, -(-len(pieces) // WIDTH)))
        shape = (len(windows), len(windows[0]) + 2 if len(pieces) else 0)
        ids, weights, spans = np.zeros(shape, np.int64), np.zeros(shape, np.float32), np.zeros((*shape, 2), np.int64)
        for row, window in enumerate(windows if len(pieces) else []):
            ids[row, : len(window) + 2] = [self._opening, *pieces[window], self._closing]
            weights[row, : len(window) + 2] = 1
            spans[row, 1 : len(window) + 1] = offsets[window]
        return Features(ids, weights, spans, read_to)
