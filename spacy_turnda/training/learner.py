"""The training step, which the trainer and `nlp.update` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from thinc.api import Optimizer
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ..nn.loss import act_loss
from ..tagger import Tagger
from .chunks import Chunk, Lesson
from .process import training_environment
from .teacher import teacher_logits

AVERAGE_DECAY = 0.999


class Learner:
    """A tagger, and all else that its training changes: AdamW's moments and any averages."""

    def __init__(self, tagger: Tagger, encoder_rate: float) -> None:
        self.tagger = tagger
        self.teacher: Tagger | None = None
        self._tuned = nn.ParameterList(p for p in tagger.network.parameters() if p.requires_grad)
        pretrained = set(tagger.network.encoder.transformer.parameters())
        groups = [
            {"params": [p for p in self._tuned if p in pretrained], "rate": encoder_rate},
            {"params": [p for p in self._tuned if p not in pretrained], "rate": 1.0},
        ]
        with training_environment():
            self._adam = torch.optim.AdamW(groups, fused=True)
        self._averages: AveragedModel | None = None
        self._dense_gradients: dict[Tensor, Tensor] = {}

    @property
    def taggers(self) -> list[Tagger]:
        return [self.tagger, self.teacher] if self.teacher else [self.tagger]

    @training_environment()
    @torch.enable_grad()
    def add_gradients(self, chunks: list[Chunk[Lesson]], dropout: float) -> float:
        """Returns the loss."""
        passages = [chunk.whole.present(chunk) for chunk in chunks]
        taught = teacher_logits(self.teacher, chunks) if self.teacher else None
        logits = self.tagger.network(passages, drop=dropout).logits
        utterances = [utterance for passage in passages for utterance in passage.utterances]
        loss = act_loss(logits, utterances, self.tagger.acts, taught)
        loss.backward()
        return loss.item()

    def step(self, settings: Optimizer) -> None:
        """Use up the gradients with fused AdamW, at a Thinc optimiser's current settings."""
        if all(parameter.grad is None for parameter in self._tuned):
            return
        self._make_gradients_dense()
        for group in self._adam.param_groups:
            group["lr"] = settings.learn_rate * group["rate"]
            group["betas"] = (settings.b1, settings.b2)
            group["eps"] = settings.eps
            group["weight_decay"] = settings.L2
        if settings.grad_clip:
            nn.utils.clip_grad_norm_(self._tuned, settings.grad_clip, foreach=True)
        self._adam.step()
        self._adam.zero_grad()
        self.tagger.network.encoder.weights_changed()
        if settings.averages is not None:
            self._averaged_model().update_parameters(self._tuned)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within the block the tagger has the averaged weights, if any are kept."""
        if self._averages is None:
            yield
            return
        own = [parameter.detach().clone() for parameter in self._tuned]
        self._assign(list(self._averages.parameters()))
        try:
            yield
        finally:
            self._assign(own)

    def state(self) -> dict[str, Tensor]:
        state = self._tuned.state_dict(prefix="weight/")
        for number, moments in self._adam.state_dict()["state"].items():
            state |= {f"adam/{number}/{name}": value for name, value in moments.items()}
        if self._averages is not None:
            state |= self._averages.state_dict(prefix="average/")
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        self._assign([state[f"weight/{number}"] for number in range(len(self._tuned))])
        moments = {n: under(f"adam/{n}/", state) for n in range(len(self._tuned))}
        started = {number: found for number, found in moments.items() if found}
        self._adam.load_state_dict(self._adam.state_dict() | {"state": started})
        if averages := under("average/", state):
            self._averaged_model().load_state_dict(averages)

    def _averaged_model(self) -> AveragedModel:
        if self._averages is None:
            self._averages = AveragedModel(self._tuned, multi_avg_fn=_move_average)
        return self._averages

    def _make_gradients_dense(self) -> None:
        """AdamW takes no sparse ones. The same table serves every step."""
        for parameter in self._tuned:
            if parameter.grad is not None and parameter.grad.is_sparse:
                if parameter not in self._dense_gradients:
                    self._dense_gradients[parameter] = torch.empty_like(parameter)
                parameter.grad = self._dense_gradients[parameter].zero_().add_(parameter.grad)

    @torch.no_grad()
    def _assign(self, values: Sequence[Tensor]) -> None:
        for parameter, value in zip(self._tuned, values, strict=True):
            parameter.copy_(value)
        self.tagger.network.encoder.weights_changed()


def under(prefix: str, state: dict[str, Tensor]) -> dict[str, Tensor]:
    """The entries whose names have the prefix, without it."""
    return {k.removeprefix(prefix): value for k, value in state.items() if k.startswith(prefix)}


def _move_average(
    averages: Sequence[Tensor], weights: Sequence[Tensor], count: Tensor | int
) -> None:
    # A short memory at first, or the untrained weights would linger.
    decay = min(AVERAGE_DECAY, (int(count) + 1) / (int(count) + 10))
    get_ema_multi_avg_fn(decay)(averages, weights, count)
