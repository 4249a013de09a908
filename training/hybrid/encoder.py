"""Opening the pretrained encoder: the one place where the product may use the network."""

from pathlib import Path
from typing import Any

from engine.cli.shell import say
from engine.errors import InputError

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"


def open_encoder(name: str) -> tuple[Any, bytes]:
    """The transformer and its `tokenizer.json`, from a folder, the local cache or, after saying so, the hub."""
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()

    def load(local: bool) -> tuple[Any, bytes]:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, local_files_only=local)
        # The fused attention does not export, and on a CPU its backward pass takes a third of a training step.
        transformer = AutoModel.from_pretrained(name, local_files_only=local, attn_implementation="eager")
        return transformer.float(), tokenizer.backend_tokenizer.to_str().encode()

    try:
        return load(local=True)
    except (OSError, ValueError) as error:
        if Path(name).exists():
            raise InputError(f"{name} is not a folder that holds a transformer and its tokenizer.") from error
    say(f"Downloading the encoder {name} from huggingface.co. No note is sent.")
    try:
        return load(local=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {name} could not be fetched. Give a folder that holds it with --encoder."
        ) from error
