"""How a tagger starts out before training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from thinc.api import Model

from ..conversation import Conversation
from ..errors import TurndaError
from ..nn.bert import PackedBert
from ..nn.encoder import Transformer, pack_if_exact
from ..nn.network import Network
from ..nn.settings import Inventory, Settings
from ..signals.echo import ECHO
from ..tagger import Scheme, Tagger
from ..tagger.inputs import Inputs
from .process import training_environment


@dataclass(frozen=True)
class Blueprint:
    """A config's model, which can be built once the training data has shown its acts."""

    settings: Settings
    transformer: Model | None
    """A spacy-transformers model, which only says where the encoder comes from."""
    repetition: bool

    def take_inventory(
        self, conversations: Sequence[Conversation], acts: Sequence[str]
    ) -> Inventory:
        """With the roles and signals that the tagger will work out for itself."""
        given = Inventory.collect(conversations, acts)
        signals = [*given.signals, *ECHO] if self.repetition else given.signals
        inputs = Inputs(Scheme(), given.role_acts, signals)
        completed = [replace(c, utterances=[*inputs.complete(c.utterances)]) for c in conversations]
        return Inventory.collect(completed, acts)

    @training_environment()
    def build(
        self, inventory: Inventory, start_from: str | None, keep_layers: int | None
    ) -> Tagger:
        """Start from that pipeline, else from the named encoder, else from the bundled model."""
        parent = None
        if start_from or self.transformer is None:
            parent = Tagger.load(start_from or None, "cpu").network
            transformer, tokenizer = parent.encoder.transformer, parent.encoder.tokenizer.definition
        else:
            transformer, tokenizer = _fetch_encoder(self.transformer)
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
        return Tagger(network)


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
