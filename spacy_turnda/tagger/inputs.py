"""What the network reads besides the words: speakers' roles, and signals worked out from talk."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from ..conversation import Utterance
from ..mapping import Cast, Mapping, spelling_key, usual_spellings
from ..nn.network import Carry
from ..signals import SignalSettings
from ..signals.columns import column_signals
from ..signals.echo import ECHO, ROWS_BACK, with_echo
from ..signals.timing import REMEMBERED_SPEAKERS, TIMING, Ends, measure_timing


@dataclass(frozen=True)
class Scheme:
    """What a model remembers of the coded set that it was trained on."""

    mapping: Mapping = field(default_factory=Mapping)
    signals: SignalSettings | None = None
    conversations: Sequence[str] = ()
    """A hash of each, so that an evaluation can tell which ones the model has seen."""


class History(NamedTuple):
    """All that later utterances need to know about earlier ones."""

    cast: Cast
    said: Sequence[Utterance]
    """The last few utterances, for measuring repetition."""
    ends: Ends
    carry: Carry | None


NO_HISTORY = History({}, (), {}, None)


class Inputs:
    """Gives utterances the roles and signals that a model knows, in labelling and training."""

    def __init__(self, scheme: Scheme, roles: Collection[str], signals: Collection[str]) -> None:
        self.roles = usual_spellings(roles) if roles else {}
        self._mapping = scheme.mapping.knowing(self.roles) if roles else scheme.mapping
        self._columns = scheme.signals.columns if scheme.signals else ()
        self._measures_repetition = ECHO[0] in signals
        self._measures_timing = not TIMING.isdisjoint(signals)

    def complete(
        self, utterances: Sequence[Utterance], before: History = NO_HISTORY
    ) -> Sequence[Utterance]:
        """The utterances, or copies where something is added. A signal that was given stands."""
        if self.roles:
            cast = self.cast(utterances, before)
            utterances = [replace(said, role=cast[said.speaker, said.role]) for said in utterances]
        if self._columns:
            utterances = list(map(self.with_column_signals, utterances))
        if self._measures_repetition:
            utterances = with_echo(utterances, before.said)
        if self._measures_timing:
            measured, _ = measure_timing(utterances, before.ends)
            utterances = list(map(_with_signals, utterances, measured))
        return utterances

    def with_column_signals(self, utterance: Utterance) -> Utterance:
        if not (self._columns and utterance.columns):
            return utterance
        return _with_signals(utterance, column_signals(utterance.columns, self._columns))

    def cast(self, utterances: Sequence[Utterance], before: History = NO_HISTORY) -> Cast:
        """Everyone's role so far, spelt as the model knows it. A newcomer can change another's."""
        if not self.roles:
            return before.cast
        parts = dict.fromkeys((utterance.speaker, utterance.role) for utterance in utterances)
        if parts.keys() <= before.cast.keys():
            return before.cast
        cast = self._mapping.cast(before.cast | parts)
        return {part: self.roles.get(spelling_key(role or ""), role) for part, role in cast.items()}

    def history(self, utterances: Sequence[Utterance], before: History, carry: Carry) -> History:
        """The history once these utterances, too, have been said."""
        cast = self.cast(utterances, before)
        if len(cast) > REMEMBERED_SPEAKERS:
            cast = dict(islice(cast.items(), len(cast) - REMEMBERED_SPEAKERS, None))
        ends = measure_timing(utterances, before.ends)[1] if self._measures_timing else before.ends
        return History(cast, [*before.said, *utterances][-ROWS_BACK:], ends, carry)


def _with_signals(utterance: Utterance, measured: dict[str, float]) -> Utterance:
    return replace(utterance, signals=measured | (utterance.signals or {}))
