"""Runs on a tiny random encoder, so that nothing is downloaded."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from engine.errors import InputError
from engine.model.model import Model
from training import knowledge
from training.hybrid import network, recipe
from training.hybrid.encoder import open_encoder
from training.hybrid.finetune import Schedule, Tuner
from training.labels import LEVEL_WEIGHTS, label_space, tree_loss
from training.options import Options

SHORT = Schedule(epochs=2, tellings=0, names=20)


@pytest.fixture(scope="module")
def encoder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    BertModel(
        BertConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32)
    ).save_pretrained(folder)
    PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_buffer(model.file.parts[0].featuriser_data)
    ).save_pretrained(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def little_knowledge(monkeypatch):
    scripts = knowledge.scripts()[::100]
    names = {script.code: knowledge.names()[script.code] for script in scripts} | {"274.9": ["gout"]}
    monkeypatch.setattr(knowledge, "scripts", lambda: scripts)
    monkeypatch.setattr(knowledge, "names", lambda: names)


def test_the_gradient_of_the_loss_is_autograd_s():
    targets = label_space().targets(["410.71", "410", "none"])
    logits = torch.randn(3, label_space().size, generator=torch.Generator().manual_seed(0), requires_grad=True)
    loss = -sum(
        float(weight) * p[first:stop].sum().log()
        for p, ranges in zip(logits.softmax(dim=1), targets, strict=True)
        for weight, (first, stop) in zip(LEVEL_WEIGHTS, ranges, strict=True)
    )
    loss.backward()
    losses, gradient = tree_loss(logits.detach().numpy().copy(), targets)
    assert losses.sum() == pytest.approx(loss.item(), rel=1e-4)
    assert np.allclose(gradient, logits.grad.numpy(), atol=1e-5)


def test_fit_writes_a_model_that_knows_its_corpus(encoder, examples):
    only_a_name = [replace(examples[0], text=f"Quenneville{number}", patient=f"q{number}") for number in range(9)]
    model = Model(recipe.fit("hybrid", [*only_a_name, *examples], Options(encoder=encoder, epochs=1, min_patients=2)))
    text = "Periumbilical pain that moved to the right lower quadrant; CT shows an inflamed appendix."
    assert model.predict(text).best_under(None).code == "540.9"
    assert model.file.card.patient_data and model.file.trained_hashes


def test_an_interrupted_run_resumes_to_the_same_weights(encoder, examples, tmp_path, monkeypatch):
    def trained(checkpoint):
        torch.manual_seed(0)
        transformer, tokenizer_data = open_encoder(encoder)
        tuner = Tuner(network.Network(transformer, 32), tokenizer_data, "cpu")
        tuner.train(examples[::4], SHORT, 0, checkpoint)
        return tuner.embed(["chest pain"])

    def stop_after_one_epoch(seed, manual_seed=torch.manual_seed):
        if seed == 1:
            raise KeyboardInterrupt
        manual_seed(seed)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(torch, "manual_seed", stop_after_one_epoch)
        trained(tmp_path / "run.pt")
    assert torch.load(tmp_path / "run.pt")["epochs"] == 1
    assert torch.allclose(trained(tmp_path / "run.pt"), trained(None), atol=1e-3)


def test_a_folder_without_an_encoder_is_refused_and_nothing_is_fetched(tmp_path, capsys):
    with pytest.raises(InputError, match="not a folder that holds"):
        open_encoder(str(tmp_path))
    assert "Downloading" not in capsys.readouterr().err
