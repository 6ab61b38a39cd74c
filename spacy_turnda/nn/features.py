"""What is known about an utterance besides its words, added to its vector."""

import math
from collections.abc import Sequence

import numpy
import torch
from torch import Tensor, nn

from ..conversation import Utterance
from .packing import to_device
from .settings import Inventory, Settings
from .turns import CHANGE_KINDS, Turn

# In standard deviations. One wild reading must not drown the words.
SIGNAL_LIMIT = 4.0


class Features(nn.Module):
    """Embeds turns, topics, roles and signals. Whatever is unknown adds nothing."""

    def __init__(self, width: int, settings: Settings, inventory: Inventory) -> None:
        super().__init__()
        self.concatenate = settings.turns == "concat"
        self.width = width * 2 if self.concatenate else width
        self.topic_ids = _numbered(inventory.topics if settings.topics else [])
        self.role_ids = _numbered(list(inventory.role_acts))
        self.signal_scales = inventory.signals
        sizes = {
            "turn": 2 * (settings.turns != "none"),
            "change": len(CHANGE_KINDS) * (settings.speaker_changes and settings.turns != "none"),
            "topic": len(self.topic_ids),
            "role": len(self.role_ids),
            "signal": 2 * len(self.signal_scales),
        }
        self.tables = nn.ParameterDict(
            {name: torch.zeros(size, width) for name, size in sizes.items() if size}
        )

    def reset_parameters(self) -> None:
        """Alone, the turn label must stand out, or the GRU never learns to see it flip."""
        for name in ("turn", "change"):
            if name in self.tables:
                nn.init.normal_(self.tables[name], std=0.1 if "change" in self.tables else 1.0)

    def forward(
        self,
        vectors: Tensor,
        utterances: Sequence[Utterance],
        turns: Sequence[Turn],
        topics: Sequence[str | None],
    ) -> Tensor:
        def look_up(name: str, ids: list[int], optional: bool = False) -> Tensor:
            table = self.tables[name]
            table = nn.functional.pad(table, (0, 0, 1, 0)) if optional else table
            return torch.embedding(table, to_device(ids, vectors.device))

        if "change" in self.tables:
            vectors = vectors + look_up("change", [turn.change for turn in turns])
        if "topic" in self.tables:
            vectors = vectors + look_up("topic", [self.topic_ids.get(t, 0) for t in topics], True)
        if "role" in self.tables:
            vectors = vectors + look_up("role", self.number_roles(utterances), True)
        if "signal" in self.tables:
            signals = to_device(self._read_signals(utterances), vectors.device, numpy.float32)
            vectors = vectors + signals @ self.tables["signal"]
        if "turn" in self.tables:
            embedded = look_up("turn", [turn.label for turn in turns])
            vectors = torch.cat([vectors, embedded], 1) if self.concatenate else vectors + embedded
        return vectors

    def number_roles(self, utterances: Sequence[Utterance]) -> list[int]:
        return [self.role_ids.get(utterance.role, 0) for utterance in utterances]

    def _read_signals(self, utterances: Sequence[Utterance]) -> numpy.ndarray:
        """Standardised values, then flags that tell a missing value from an average one."""
        values = numpy.array(
            [
                [(utterance.signals or {}).get(name, math.nan) for name in self.signal_scales]
                for utterance in utterances
            ],
            dtype=float,
        )
        mean, deviation = numpy.array(list(self.signal_scales.values())).T
        scaled = ((values - mean) / deviation).clip(-SIGNAL_LIMIT, SIGNAL_LIMIT)
        return numpy.hstack([numpy.nan_to_num(scaled), ~numpy.isnan(values)])


def _numbered(names: list[str]) -> dict[str | None, int]:
    """From 1, which leaves 0 for a name that is unknown."""
    return {name: number for number, name in enumerate(names, 1)}
