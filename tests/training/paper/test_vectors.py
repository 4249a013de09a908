import gzip

import numpy as np
import pytest

from engine.errors import InputError
from training.options import Options
from training.paper import vectors
from training.paper.documents import prepare

ENTRIES = {"cough": [1, 2, 3], "Fever": [0.5, -1, 0], "naïve": [7, 8, 9], "IDX_486": [4, 5, 6], "IPR_38.93": [0, 0, 1]}
TEXT = b"5 3\n" + "".join(f"{key} {' '.join(map(str, values))} \n" for key, values in ENTRIES.items()).encode()
BINARY = b"5 3\n" + b"".join(f"{k} ".encode() + np.array(v, "<f4").tobytes() + b"\n" for k, v in ENTRIES.items())


@pytest.mark.parametrize(
    ("name", "data"),
    [("v.txt", TEXT), ("v.bin", BINARY), ("v.bin.gz", gzip.compress(BINARY))],
    ids=["text", "binary", "packed"],
)
def test_word2vec_files(name, data, examples, tmp_path):
    (path := tmp_path / name).write_bytes(data)
    dataset = prepare(examples, [], min_patients=1)
    words = vectors.word_vectors(dataset, Options(word_vectors=path))
    assert words[dataset.vocabulary.look_up(["cough", "fever"])[0]].tolist() == [[1, 2, 3], [0.5, -1, 0]]
    assert len(np.unique(words, axis=0)) == len(dataset.vocabulary)
    assert {code: vector.tolist() for code, vector in vectors.read_code_vectors(path).items()} == {"486": [4, 5, 6]}


@pytest.mark.parametrize(
    "data", [b"", b"id,text\n1,a\n", BINARY[:-30], TEXT[:-25], b"1 2\n486 nan 1\n", b"1 2\nother 1 1\n"], ids=range(6)
)
def test_unusable_files(data, tmp_path):
    (path := tmp_path / "v.bin").write_bytes(data)
    with pytest.raises(InputError, match=r"v\.bin"):
        vectors.read_code_vectors(path)


def test_skip_gram_puts_codes_that_keep_the_same_company_together():
    heart, lung = ["410.71", "428.0", "414.01", "427.31"], ["486", "496", "518.81", "511.9"]
    found = vectors.train_code_vectors([heart, lung, heart[:3], lung[1:]] * 10, Options())
    for group, others in ((heart, lung), (lung, heart)):
        assert min(found[group[0]] @ found[code] for code in group) > max(found[group[0]] @ found[c] for c in others)
