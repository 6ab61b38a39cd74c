"""`Tagger`: all that decides a label."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy
import torch
from confection import Config

from ..conversation import Conversation, gather
from ..errors import Note, TurndaError, ignore_note
from ..locations import BUNDLED, find_tagger
from ..mapping import MappingSource, as_mapping, set_roles
from ..nn.network import Network
from ..signals import SignalSettings, add_signals
from ..signals.echo import ECHO
from ..signals.timing import TIMING
from .inputs import Inputs, Scheme
from .live import LiveStream
from .storage import dump_model, load_model, read_files
from .stream import Stream


@dataclass(eq=False)
class Tagger:
    """A network and the scheme that it was trained under. Any number of threads may share it."""

    network: Network = field(repr=False)
    scheme: Scheme = field(default_factory=Scheme)
    exact: bool = False
    """Label in float32, even where int8 or bfloat16 would be faster."""

    @classmethod
    def load(cls, model: str | Path | None = None, device: str | None = None) -> Self:
        """A trained pipeline's tagger, by path or package name, or the bundled one for None."""
        chosen = choose_device(device)
        folder = BUNDLED if model is None else find_tagger(model)
        return cls(*load_model(read_files(folder)), _asks_for_float32(folder)).to(chosen)

    def save(self, folder: str | Path, *, compact: bool = False) -> None:
        """`compact` stores the large matrices as int8."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, content in dump_model(self.network, self.scheme, compact=compact).items():
            Path(folder, name).write_bytes(content)

    @property
    def acts(self) -> tuple[str, ...]:
        """In the order of the scores' columns."""
        return tuple(self.network.inventory.acts)

    @property
    def inputs(self) -> Inputs:
        inventory = self.network.inventory
        return Inputs(self.scheme, inventory.role_acts, inventory.signals)

    def to(self, device: torch.device) -> Self:
        self.network.to(device)
        self.network.encoder.weights_changed()
        return self

    def with_mapping(self, mapping: MappingSource) -> Self:
        """A tagger on the same network that also knows these speakers and spellings."""
        extended = self.scheme.mapping.extended(as_mapping(mapping))
        return replace(self, scheme=replace(self.scheme, mapping=extended))

    def label(
        self,
        conversations: Iterable[Conversation],
        on_progress: Callable[[int], object] = lambda count: None,
    ) -> Iterator[Conversation]:
        """Set each utterance's `predicted_act` and `confidence`, lazily and in place."""
        for group in gather(conversations):
            stream = self.stream()
            for utterances, scores in stream.score_conversations(group):
                stream.set_labels(utterances, scores)
                on_progress(len(utterances))
            yield from group

    def score(self, conversations: Iterable[Conversation]) -> numpy.ndarray:
        """(utterances, acts) probabilities, the conversations end to end."""
        batches = [scores for _, scores in self.stream().score_conversations(conversations)]
        return numpy.concatenate(batches) if batches else numpy.empty((0, len(self.acts)))

    def stream(self) -> Stream:
        return Stream(self.network, self.inputs, self.exact)

    def live(self, topic: str | None = None) -> LiveStream:
        return LiveStream(self.stream(), topic)

    def set_roles(self, conversation: Conversation) -> Conversation:
        """Write down the roles that labelling works out, for whoever wants to see them."""
        set_roles(conversation, self.inputs.cast(conversation.utterances))
        return conversation

    def add_recorded_signals(
        self,
        conversations: Iterable[Conversation],
        recordings: SignalSettings,
        on_note: Note = ignore_note,
    ) -> Iterator[Conversation]:
        """Add the signals that this model knows, lazily and in place, and note their coverage.

        Of `recordings`, only the folder, offset and frame rate count. The model knows the rest.
        """
        known = self.network.inventory.signals.keys()
        if known <= set(ECHO):
            if recordings.folder:
                on_note("The model was trained without signals, so --signals changes nothing.")
            return iter(conversations)
        # A pipeline from `spacy train` stores no settings, only its signals' names.
        stored = self.scheme.signals
        if stored is None:
            stored = SignalSettings(timing=not TIMING.isdisjoint(known))
        settings = stored.for_recordings(recordings)
        return add_signals(conversations, settings, on_note, limit_categories=False)


def choose_device(name: str | None) -> torch.device:
    """The device of that name. For None or "auto", a CUDA GPU if there is one, else the CPU."""
    if name is None or name.lower() == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name.lower()).device
    # Each kind of device has its own way to say that this build of torch lacks it.
    except (AssertionError, ImportError, RuntimeError) as error:
        raise TurndaError(
            f"PyTorch cannot use the device {name!r} here. Give auto, cpu, or with an NVIDIA GPU "
            "and a CUDA build of PyTorch, cuda or cuda:N."
        ) from error


def _asks_for_float32(component: Path) -> bool:
    """A saved pipeline keeps its components' precision in its config."""
    path = component.parent / "config.cfg"
    if not path.is_file():
        return False
    try:
        components = Config().from_disk(path).get("components", {})
    except ValueError as error:
        raise TurndaError(f"Cannot load the model's config {path}: {error}") from error
    return components.get(component.name, {}).get("precision") == "float32"
