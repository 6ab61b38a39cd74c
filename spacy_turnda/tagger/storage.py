"""A model as three files that hold data only: no pickle, no code. docs/python.md lists them."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from ..errors import TurndaError
from ..locations import DESCRIPTION
from ..mapping import Mapping
from ..nn.bert import BertShape, PackedBert
from ..nn.encoder import Transformer
from ..nn.network import Network
from ..nn.padded import PaddedEncoder
from ..nn.settings import Inventory, Settings
from ..signals import SignalSettings
from .inputs import Scheme

FORMAT_VERSION = 2
TOKENIZER, WEIGHTS = "tokenizer.json", "weights.safetensors"
FILES = (DESCRIPTION, TOKENIZER, WEIGHTS)
# Format 1 kept the scheme among the spaCy component's notes, under this key.
NOTES, FORMAT_1_SCHEME = "cfg", "coding"
SCALE_SUFFIX = ":scale"
# It lies among the weights, so that replacing that one file turns a checkpoint into the next.
CHECKSUM = "checksum"


def read_files(folder: Path) -> dict[str, bytes]:
    names = [*FILES, NOTES] if (folder / NOTES).exists() else FILES
    try:
        return {name: (folder / name).read_bytes() for name in names}
    except OSError as error:
        raise TurndaError(f"Cannot read the dialogue act model in {folder}: {error}") from error


def dump_model(network: Network, scheme: Scheme, *, compact: bool = False) -> dict[str, bytes]:
    """Contents by file name. `compact` stores matrices as int8 with a scale for each row."""
    transformer = network.encoder.transformer
    description: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "settings": asdict(network.settings),
        "inventory": asdict(network.inventory),
        "scheme": _describe_scheme(scheme),
    }
    if isinstance(transformer, PackedBert):
        description["bert"] = asdict(transformer.shape)
    else:
        description["transformers"] = json.loads(transformer.model.config.to_json_string(False))
        description["transformers"].pop("_name_or_path", None)
    files = {
        DESCRIPTION: json.dumps(description, indent=1).encode() + b"\n",
        TOKENIZER: network.encoder.tokenizer.definition.encode(),
    }
    # cuDNN keeps a GRU's weights in one buffer, which safetensors refuses.
    weights = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
    if compact:
        weights = _compress(weights)
    return files | {WEIGHTS: safetensors.torch.save(weights | {CHECKSUM: _digest(files, weights)})}


def load_model(files: dict[str, bytes]) -> tuple[Network, Scheme]:
    """From the files of any format so far, onto the CPU."""
    try:
        description = json.loads(files[DESCRIPTION])
        if description["format_version"] > FORMAT_VERSION:
            raise TurndaError("A newer spacy-turnda saved this model. Upgrade to load it.")
        weights = safetensors.torch.load(files[WEIGHTS])
        if description["format_version"] == 1:
            stored = json.loads(files.get(NOTES, b"{}")).get(FORMAT_1_SCHEME, {})
            # It has no checksum. A copy that was broken off leaves the last weights at zero.
            is_whole = bool(weights["output.weight"].any())
        else:
            stored = description["scheme"]
            is_whole = weights.pop(CHECKSUM).equal(_digest(files, weights))
        if not is_whole:
            raise ValueError("its files are not as they were saved; copy it again")
        network = _build_network(description, files[TOKENIZER].decode())
        network.load_state_dict(_expand(weights), assign=True)
        return network, _read_scheme(stored)
    except TurndaError:
        raise
    except Exception as error:  # tokenizers raises nothing more specific
        raise TurndaError(f"The saved dialogue act model is damaged: {error}") from error


def _build_network(description: dict[str, Any], tokenizer: str) -> Network:
    # Building draws random weights, which must not move the program's own random numbers.
    with torch.random.fork_rng(devices=[]):
        transformer: Transformer
        if "bert" in description:
            with torch.device("meta"):
                transformer = PackedBert(BertShape(**description["bert"]))
        else:
            transformer = PaddedEncoder.from_config(description["transformers"])
        settings = Settings(**description["settings"])
        return Network(transformer, tokenizer, settings, Inventory(**description["inventory"]))


def _describe_scheme(scheme: Scheme) -> dict[str, Any]:
    # A salt that follows from the data lets two equal runs write equal files.
    salt = hashlib.sha256("".join(scheme.conversations).encode()).hexdigest()[:32]
    return {
        "mapping": scheme.mapping.concealed(salt).to_dict(),
        "signals": None if scheme.signals is None else scheme.signals.to_dict(),
        "conversations": list(scheme.conversations),
    }


def _read_scheme(stored: dict[str, Any]) -> Scheme:
    mapping, signals = stored.get("mapping"), stored.get("signals")
    return Scheme(
        Mapping.from_dict(mapping) if mapping else Mapping(),
        SignalSettings.from_dict(signals) if signals else None,
        stored.get("conversations", ()),
    )


def _digest(files: dict[str, bytes], weights: dict[str, Tensor]) -> Tensor:
    """SHA-256 of all three files' contents. Git may change line ends, so those do not count."""
    digest = hashlib.sha256((files[DESCRIPTION] + files[TOKENIZER]).replace(b"\r", b""))
    for name, value in sorted(weights.items()):
        digest.update(f"{name} {list(value.shape)}".encode())
        digest.update(value.contiguous().numpy().data)
    return torch.tensor(list(digest.digest()), dtype=torch.uint8)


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
