"""The Thinc model: a Tagger behind the interface that spaCy trains and saves."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import srsly
import torch
from thinc.api import Model, NumpyOps, Optimizer, Shim, get_torch_default_device
from torch import Tensor

from ..conversation import Conversation
from ..nn.network import Passage
from ..tagger import Tagger
from ..tagger.storage import dump_model, load_model
from ..training.blueprint import Blueprint
from ..training.learner import Learner

TurnModel = Model[list[Conversation], Tensor]
"""Gives (utterances, acts) logits, the conversations end to end."""

_loading = threading.Lock()


def make_model(blueprint: Blueprint, encoder_rate: float) -> TurnModel:
    attrs = {"blueprint": blueprint, "dropout_rate": 0.0}
    return Model("turn_dialogue_act", _forward, attrs=attrs, shims=[TaggerShim(encoder_rate)])


def _forward(model: Any, talks: list[Conversation], is_train: bool) -> tuple[Tensor, Callable]:
    tagger = model.shims[0].tagger
    passages = [Passage(tagger.inputs.complete(talk.utterances), talk.topic) for talk in talks]
    drop = model.attrs["dropout_rate"] if is_train else None
    with torch.set_grad_enabled(is_train):
        logits = tagger.network(passages, drop=drop, exact=tagger.exact).logits
    return logits.detach(), logits.backward


class TaggerShim(Shim):
    """Stands in for `PyTorchShim`, which pickles, toggles train mode and steps slowly."""

    def __init__(self, encoder_rate: float) -> None:
        super().__init__(None)
        self.encoder_rate = encoder_rate
        self.exact = False
        self._learner: Learner | None = None

    @property
    def is_loaded(self) -> bool:
        return self._model is not None

    @property
    def tagger(self) -> Tagger:
        """The trained or loaded one; failing that, the bundled one."""
        with _loading:
            if self._model is None:
                self.tagger = Tagger.load(device="cpu")
        return self._model

    @tagger.setter
    def tagger(self, tagger: Tagger) -> None:
        tagger.exact = self.exact
        self._model, self._learner = tagger.to(get_torch_default_device()), None

    @property
    def learner(self) -> Learner:
        if self._learner is None:
            self._learner = Learner(self.tagger, self.encoder_rate)
        return self._learner

    def finish_update(self, optimizer: Optimizer) -> None:
        self.learner.step(optimizer)
        if optimizer.averages is not None:
            # The learner keeps the averages. This entry makes spaCy call `use_params`.
            optimizer.averages[self.id, "torch"] = NumpyOps().alloc1f(0)

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        with self.learner.averaged() if (self.id, "torch") in params else nullcontext():
            yield

    def to_device(self, device_type: str, device_id: int) -> None:
        self.tagger.to(torch.device("cpu" if device_type == "cpu" else f"cuda:{device_id}"))

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(dump_model(self.tagger.network, self.tagger.scheme))

    def from_bytes(self, data: bytes) -> Self:
        self.tagger = Tagger(*load_model(srsly.msgpack_loads(data)))
        return self
