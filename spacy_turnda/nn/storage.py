"""A network as three files that hold data only: no pickle, no code."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from ..errors import TurndaError
from .bert import BertShape, PackedBert
from .encoder import Transformer
from .network import Network
from .padded import PaddedEncoder
from .settings import Inventory, Settings

FORMAT_VERSION = 1
DESCRIPTION, TOKENIZER, WEIGHTS = FILES = ("network.json", "tokenizer.json", "weights.safetensors")
SCALE_SUFFIX = ":scale"


def dump_network(network: Network, *, compact: bool = False) -> dict[str, bytes]:
    """Contents by file name. `compact` stores matrices as int8 with a scale for each row."""
    transformer = network.encoder.transformer
    description: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "settings": asdict(network.settings),
        "inventory": asdict(network.inventory),
    }
    if isinstance(transformer, PackedBert):
        description["bert"] = asdict(transformer.shape)
    else:
        description["transformers"] = json.loads(transformer.model.config.to_json_string(False))
        description["transformers"].pop("_name_or_path", None)
    # cuDNN keeps a GRU's weights in one buffer, which safetensors refuses.
    weights = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
    return {
        DESCRIPTION: json.dumps(description, indent=1).encode() + b"\n",
        TOKENIZER: network.encoder.tokenizer.definition.encode(),
        WEIGHTS: safetensors.torch.save(_compress(weights) if compact else weights),
    }


def load_network(files: Mapping[str, bytes], device: torch.device) -> Network:
    try:
        description = json.loads(files[DESCRIPTION])
        if description["format_version"] > FORMAT_VERSION:
            raise TurndaError("A newer spacy-turnda saved this model. Upgrade to load it.")
        transformer: Transformer
        if "bert" in description:
            with torch.device("meta"):
                transformer = PackedBert(BertShape(**description["bert"]))
        else:
            transformer = PaddedEncoder.from_config(description["transformers"])
        settings = Settings(**description["settings"])
        inventory = Inventory(**description["inventory"])
        # Loading draws random weights, which must not move the program's own random numbers.
        with torch.random.fork_rng(devices=[]):
            network = Network(transformer, files[TOKENIZER].decode(), settings, inventory)
        network.load_state_dict(_expand(safetensors.torch.load(files[WEIGHTS])), assign=True)
    except TurndaError:
        raise
    except Exception as error:  # tokenizers raises nothing more specific
        raise TurndaError(f"The saved dialogue act model is damaged: {error!r}") from error
    return network.to(device)


def _compress(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    compressed = dict(weights)
    for name, value in weights.items():
        if value.ndim == 2 and len(value) >= 128:
            scale = value.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            compressed[name] = (value / scale).round().to(torch.int8)
            compressed[name + SCALE_SUFFIX] = scale
    return compressed


def _expand(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: value * weights[name + SCALE_SUFFIX] if value.dtype == torch.int8 else value
        for name, value in weights.items()
        if not name.endswith(SCALE_SUFFIX)
    }
