"""The model of He, Tavabi, Lerman and Soleymani (2021), "Speaker Turn Modeling for Dialogue
Act Classification": [CLS] vectors plus speaker-turn embeddings, a Bi-GRU, a linear layer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from ..conversation import Utterance
from .backends import backend_for
from .bert import dropout
from .encoder import Memo, Transformer, UtteranceEncoder
from .features import Features
from .gru import BiGRU
from .packing import to_device
from .settings import Inventory, Settings
from .turns import Turn, take_turns

# The logit of an act that the speaker's role rules out.
BARRED = -1e4


class Carry(NamedTuple):
    """All that the network needs to know about earlier utterances."""

    states: Tensor
    """(GRU layers, GRU width): the forward states."""
    turn: Turn


@dataclass(slots=True)
class Passage:
    """Consecutive utterances of one conversation; never none."""

    utterances: Sequence[Utterance]
    topic: str | None = None
    before: Carry | None = None
    carry_after: int = 0
    """After how many utterances to take the carry for a later passage. 0 takes none."""

    def turns(self) -> list[Turn]:
        speakers = [utterance.speaker for utterance in self.utterances]
        return take_turns(speakers, self.before.turn if self.before else None)


class Reading(NamedTuple):
    logits: Tensor
    """(utterances, acts), the passages end to end."""
    carry: Carry | None
    """From the last passage."""


class Network(nn.Module):
    """One forward pass serves training, batches and live conversations."""

    def __init__(
        self, transformer: Transformer, tokenizer: str, settings: Settings, inventory: Inventory
    ) -> None:
        super().__init__()
        self.settings = settings
        # Topics are the user's words, and the inventory is saved.
        self.inventory = inventory if settings.topics else replace(inventory, topics=[])
        self.encoder = UtteranceEncoder(transformer, tokenizer, settings)
        self.features = Features(transformer.width, settings, inventory)
        self.gru_width = width = settings.gru_width or transformer.width // 2
        inputs = [self.features.width] + [2 * width] * (settings.gru_layers - 1)
        self.grus = nn.ModuleList(BiGRU(size, width) for size in inputs)
        self.shortcut: nn.Module | None = None
        if settings.residual:
            same = inputs[0] == 2 * width
            self.shortcut = nn.Identity() if same else nn.Linear(inputs[0], 2 * width, bias=False)
        self.output = nn.Linear(2 * width, len(inventory.acts))
        # An unknown role may have any act, and a role that nobody coded has none.
        self._barred_acts = [
            [act not in allowed for act in inventory.acts]
            for allowed in [inventory.acts, *inventory.role_acts.values()]
        ]

    @property
    def is_incremental(self) -> bool:
        """Whether a carry stays right whatever is said later."""
        return len(self.grus) == 1 and not self.encoder.window

    def forward(
        self,
        passages: Sequence[Passage],
        *,
        drop: float | None = None,
        memo: Memo | None = None,
        exact: bool = False,
    ) -> Reading:
        """Giving `drop`, the dropout rate around the GRU, makes this a training pass."""
        train, device = drop is not None, self.encoder.device
        turns = [passage.turns() for passage in passages]
        utterances = [utterance for passage in passages for utterance in passage.utterances]
        groups = self.encoder.group(
            [[utterance.text for utterance in passage.utterances] for passage in passages],
            [[turn.label for turn in passage] for passage in turns],
            overlap=self.settings.overlap and not train,
        )
        backend = backend_for(device)
        with backend.bfloat16(train or (backend.labels_in_bfloat16 and not exact)):
            vectors = self.encoder(groups, memo or Memo(), train=train, exact=exact)
        inputs = self.features(
            vectors,
            utterances,
            [turn for passage in turns for turn in passage],
            [passage.topic for passage in passages for _ in passage.utterances],
        )
        with backend.bfloat16(train and backend.trains_gru_in_bfloat16):
            context, layers = self._read_context(inputs, passages, drop or 0.0)
        logits = self.output(context)
        if self.inventory.role_acts and not train:
            roles = to_device(self.features.number_roles(utterances), device)
            logits = logits.masked_fill(to_device(self._barred_acts, device, bool)[roles], BARRED)
        carry, last = None, passages[-1]
        if last.carry_after:
            row = last.carry_after - 1 - len(last.utterances)
            states = torch.stack([layer[row, : self.gru_width] for layer in layers])
            carry = Carry(states, turns[-1][row])
        return Reading(logits, carry)

    def _read_context(
        self, inputs: Tensor, passages: Sequence[Passage], drop: float
    ) -> tuple[Tensor, list[Tensor]]:
        """Each utterance in context, and each GRU layer's output."""
        lengths = [len(passage.utterances) for passage in passages]
        carried = inputs.new_zeros(len(self.grus), len(passages), self.gru_width)
        for index, passage in enumerate(passages):
            if passage.before:
                carried[:, index] = passage.before.states
        layers: list[Tensor] = []
        for gru, states in zip(cast(Iterable[BiGRU], self.grus), carried, strict=True):
            # Without a shortcut, as in the paper, the first layer sees the whole vector.
            rate = drop if layers or self.shortcut else 0.0
            layers.append(
                gru.read(dropout(layers[-1] if layers else inputs, rate), lengths, states)
            )
        context = layers[-1] if self.shortcut is None else layers[-1] + self.shortcut(inputs)
        return dropout(context, drop), layers
