"""The bridge between Thinc and the torch network: optimiser steps, averages and bytes."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Self

import srsly
import torch
from thinc.api import Optimizer, Shim, get_torch_default_device
from torch import Tensor

from ..errors import TurndaError
from ..nn.network import Network, Passage
from ..nn.storage import DESCRIPTION, FILES, dump_network, load_network

BUNDLED = files("spacy_turnda") / "bundled"
AVERAGE_DECAY = 0.999

_loading = threading.Lock()


@cache
def bundled_acts() -> list[str]:
    """In the order of the bundled model's scores, without loading its weights."""
    return json.loads((BUNDLED / DESCRIPTION).read_bytes())["inventory"]["acts"]


def read_network(folder: Traversable) -> Network:
    try:
        contents = {name: (folder / name).read_bytes() for name in FILES}
    except OSError as error:
        raise TurndaError(f"Cannot read the dialogue act model in {folder}: {error}") from error
    return load_network(contents, get_torch_default_device())


class NetworkShim(Shim):
    """Stands in for `PyTorchShim`, which pickles, toggles train mode and steps slowly."""

    def __init__(self, encoder_rate: float) -> None:
        super().__init__(None)
        self.encoder_rate = encoder_rate
        self.dropout = 0.0
        self._dense_gradients: dict[Tensor, Tensor] = {}

    @property
    def is_loaded(self) -> bool:
        return self._model is not None

    @property
    def network(self) -> Network:
        """The trained or loaded network; failing that, the bundled one."""
        with _loading:
            if self._model is None:
                self._model = read_network(BUNDLED)
        return self._model

    @network.setter
    def network(self, network: Network) -> None:
        self._model, self._optimizer = network, None
        self._dense_gradients = {}

    def __call__(self, inputs: list[Passage], is_train: bool) -> tuple[Tensor, Callable[..., Any]]:
        with torch.set_grad_enabled(is_train):
            logits = self.network(inputs, drop=self.dropout if is_train else None).logits
        return logits.detach(), logits.backward

    def finish_update(self, optimizer: Optimizer) -> None:
        """Step with fused AdamW, at the Thinc optimiser's current settings."""
        tuned = self._tuned_parameters()
        if all(parameter.grad is None for parameter in tuned):
            return
        self._make_gradients_dense(tuned)
        adam = self.torch_optimizer
        for group in adam.param_groups:
            group["lr"] = optimizer.learn_rate * group["rate"]
            group["betas"] = (optimizer.b1, optimizer.b2)
            group["eps"] = optimizer.eps
            group["weight_decay"] = optimizer.L2
        if optimizer.grad_clip:
            torch.nn.utils.clip_grad_norm_(tuned, optimizer.grad_clip, foreach=True)
        adam.step()
        adam.zero_grad()
        self.network.encoder.weights_changed()
        if optimizer.averages is not None:
            self._average(optimizer, tuned)

    @property
    def torch_optimizer(self) -> torch.optim.Optimizer:
        if self._optimizer is None:
            pretrained = set(self.network.encoder.transformer.parameters())
            tuned = self._tuned_parameters()
            groups = [
                {"params": [p for p in tuned if p in pretrained], "rate": self.encoder_rate},
                {"params": [p for p in tuned if p not in pretrained], "rate": 1.0},
            ]
            self._optimizer = torch.optim.AdamW(groups, fused=True)
        return self._optimizer

    def training_state(self, optimizer: Any) -> dict[str, Tensor]:
        """All that training changes: the tuned weights, AdamW's moments and any averages."""
        state = {f"weight/{n}": value.detach() for n, value in enumerate(self._tuned_parameters())}
        for number, moments in self.torch_optimizer.state_dict()["state"].items():
            state |= {f"adam/{number}/{name}": value for name, value in moments.items()}
        if averages := (optimizer.averages or {}).get(self._averages_key):
            state |= {f"average/{n}": value for n, value in enumerate(averages)}
            state["averaged"] = torch.tensor(optimizer.nr_update[self._averages_key])
        return state

    def restore_training(self, state: dict[str, Tensor], optimizer: Any) -> None:
        numbers, device = range(len(self._tuned_parameters())), self.network.encoder.device
        self._assign([state[f"weight/{n}"] for n in numbers])
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in state.items():
            if key.startswith("adam/"):
                _, number, name = key.split("/")
                moments.setdefault(int(number), {})[name] = value
        self.torch_optimizer.load_state_dict(self.torch_optimizer.state_dict() | {"state": moments})
        if "averaged" in state:
            averages = [state[f"average/{n}"].to(device) for n in numbers]
            optimizer.averages[self._averages_key] = averages
            optimizer.nr_update[self._averages_key] = int(state["averaged"])

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        averages = params.get(self._averages_key)
        if averages is None:
            yield
            return
        own = [parameter.detach().clone() for parameter in self._tuned_parameters()]
        self._assign(averages)
        try:
            yield
        finally:
            self._assign(own)

    def to_device(self, device_type: str, device_id: int) -> None:
        self.network.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        self.network.encoder.weights_changed()

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(dump_network(self.network))

    def from_bytes(self, data: bytes) -> Self:
        self.network = load_network(srsly.msgpack_loads(data), get_torch_default_device())
        return self

    @property
    def _averages_key(self) -> tuple[int, str]:
        return self.id, "torch"

    def _tuned_parameters(self) -> list[Tensor]:
        return [parameter for parameter in self.network.parameters() if parameter.requires_grad]

    def _make_gradients_dense(self, tuned: list[Tensor]) -> None:
        """AdamW takes no sparse ones. The same table serves every step."""
        for parameter in tuned:
            if parameter.grad is not None and parameter.grad.is_sparse:
                if parameter not in self._dense_gradients:
                    self._dense_gradients[parameter] = torch.empty_like(parameter)
                parameter.grad = self._dense_gradients[parameter].zero_().add_(parameter.grad)

    @torch.no_grad()
    def _average(self, optimizer: Any, tuned: list[Tensor]) -> None:
        key = self._averages_key
        if key not in optimizer.averages:
            optimizer.averages[key] = [parameter.clone() for parameter in tuned]
        optimizer.nr_update[key] += 1
        # A short memory at first, or the untrained weights would linger.
        decay = min(AVERAGE_DECAY, optimizer.nr_update[key] / (9 + optimizer.nr_update[key]))
        torch._foreach_lerp_(optimizer.averages[key], tuned, 1 - decay)

    @torch.no_grad()
    def _assign(self, values: list[Tensor]) -> None:
        for parameter, value in zip(self._tuned_parameters(), values, strict=True):
            parameter.copy_(value)
        self.network.encoder.weights_changed()
