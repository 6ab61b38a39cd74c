"""The Thinc model, and how its network starts out before training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from thinc.api import Model, get_torch_default_device
from torch import Tensor

from ..errors import TurndaError
from ..nn.bert import PackedBert
from ..nn.encoder import Transformer, pack_if_exact
from ..nn.network import Network, Passage
from ..nn.settings import Inventory, Settings
from .shim import BUNDLED, NetworkShim, read_network

TurnModel = Model[list[Passage], Tensor]


@dataclass(frozen=True)
class Blueprint:
    """Builds an untrained network once the training data has shown its acts."""

    settings: Settings
    transformer: Model | None
    """A spacy-transformers model, which only says where the encoder comes from."""

    def build(
        self, inventory: Inventory, parent: Network | None = None, keep_layers: int | None = None
    ) -> Network:
        """Start from `parent`, else from the named encoder, else from the bundled model."""
        if parent is None and self.transformer is None:
            parent = read_network(BUNDLED)
        if parent is None:
            transformer, tokenizer = _fetch_encoder(self.transformer)
        else:
            transformer, tokenizer = parent.encoder.transformer, parent.encoder.tokenizer.definition
        if keep_layers is not None:
            if not isinstance(transformer, PackedBert) or keep_layers < 1:
                raise TurndaError(
                    "keep_layers must be 1 or more, and needs an encoder with BERT's layout."
                )
            transformer.keep_layers(keep_layers)
        network = Network(transformer, tokenizer, self.settings, inventory)
        network.features.reset_parameters()
        if parent is not None:
            _inherit(network, parent)
        return network.to(get_torch_default_device())


def make_model(blueprint: Blueprint, encoder_rate: float) -> TurnModel:
    attrs = {"blueprint": blueprint, "dropout_rate": 0.0}
    return Model("turn_dialogue_act", _forward, attrs=attrs, shims=[NetworkShim(encoder_rate)])


def _forward(model: Any, passages: list[Passage], is_train: bool) -> tuple[Tensor, Callable]:
    shim = model.shims[0]
    shim.dropout = model.attrs["dropout_rate"]
    return shim(passages, is_train)


def _fetch_encoder(source: Any) -> tuple[Transformer, str]:
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
    from transformers.utils import logging

    name = source.attrs.get("name")
    if name is None:
        raise TurndaError(
            "model.transformer must be a spacy-transformers.TransformerModel. A listener cannot "
            "be used, since the component runs the encoder itself."
        )
    # transformers reports the unused language-model head as if something had gone wrong.
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        loaded = huggingface_from_pretrained(
            name, dict(source._init_tokenizer_config), dict(source._init_transformer_config)
        )
    except (OSError, ValueError) as error:
        raise TurndaError(f"Cannot load the encoder {name!r}: {error}") from error
    finally:
        logging.set_verbosity(verbosity)
    if not hasattr(loaded.tokenizer, "backend_tokenizer"):
        raise TurndaError(f"The encoder {name!r} has no tokenizer.json, which is needed.")
    return pack_if_exact(loaded.transformer), loaded.tokenizer.backend_tokenizer.to_str()


def _inherit(network: Network, parent: Network) -> None:
    """Take every weight that means the same in both."""
    own = network.state_dict()
    renumbered = {
        "output.": network.inventory.acts != parent.inventory.acts,
        "features.tables.topic": network.inventory.topics != parent.inventory.topics,
        "features.tables.role": network.features.role_ids != parent.features.role_ids,
        "features.tables.signal": network.inventory.signals != parent.inventory.signals,
    }
    skipped = tuple(prefix for prefix, differs in renumbered.items() if differs)
    weights = {
        name: value
        for name, value in parent.state_dict().items()
        if name in own and own[name].shape == value.shape and not name.startswith(skipped)
    }
    network.load_state_dict(weights, strict=False)
