"""The trainer: it follows a spaCy config as `spacy train` does, and goes on after a stop."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, repeat
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training.corpus import walk_corpus
from spacy.training.loop import create_before_to_disk_callback, update_meta
from spacy.util import fix_random_seed, get_sourced_components, load_model_from_config, registry
from thinc.api import Config, ConfigValidationError

from ..errors import Note, TurndaError
from .courses import choose_course, read_state, restore_state
from .folder import Progress, RunFolder
from .plan import (
    Corpora,
    corpora_of,
    keep_conversations_together,
    plan_settings,
    plan_training,
    tagger_pipes,
)

STATE_VERSION = 3

Report = dict[str, Any]
"""One evaluation, as spaCy's loggers take it, and whether it `is_best`."""


class Trainer:
    """It sets the config's seed, so make and use it within `leaving_no_trace`."""

    def __init__(
        self, config: Config, device: torch.device, corpora: Corpora | None = None
    ) -> None:
        """`corpora` stand in for the config's."""
        try:
            nlp, corpora = _initialize(config, device, corpora)
            section = nlp.config.interpolate()["training"]
            _seed(section)
            self.settings = registry.resolve(section, schema=ConfigSchemaTraining)
        except ConfigValidationError as error:
            raise TurndaError(str(error)) from error
        self.nlp = nlp
        self.progress = Progress()
        self._course = choose_course(nlp, corpora, self.settings)
        self._run = _identify_run(nlp, corpora)

    def resume(self, folder: RunFolder, on_note: Note) -> None:
        """Take up this same run if the folder has it unfinished, or else clear the folder."""
        if found := folder.load_state(self._run):
            self.progress, state = found
            restore_state(self.nlp, state)
            on_note(f"Going on from step {self.progress.steps - 1} of the unfinished run.")
            return
        if folder.state.exists():
            on_note("The unfinished run had other data or settings. Starting afresh.")
        folder.clear()

    def train(self, folder: RunFolder, best_from: int = 0) -> Iterator[Report | None]:
        """Yield after each step: a report if it was evaluated and saved, and otherwise None.

        A checkpoint from before the step `best_from` gives way to any later one.
        """
        settings, started = self.settings, time.monotonic()
        dropout = settings["dropout"]
        dropouts = repeat(dropout) if isinstance(dropout, int | float) else dropout
        batches = ((epoch, batch) for epoch in count() for batch in self._course.epoch())
        losses: dict[str, float] = {}
        for step, (epoch, batch), rate in zip(count(), batches, dropouts, strict=False):
            # Steps taken before a stop are only drawn again, which moves the shuffling and the
            # schedules to where they were.
            if step < self.progress.steps:
                settings["optimizer"].step_schedules()
                continue
            if step > settings["max_steps"] or self._has_stalled(step):
                return
            if settings["before_update"]:
                settings["before_update"](self.nlp, {"step": step, "epoch": epoch})
            self._course.learn(batch, rate, losses)
            settings["optimizer"].step_schedules()
            if step % settings["eval_frequency"]:
                yield None
                continue
            seconds = int(time.monotonic() - started)
            report = {"epoch": epoch, "step": step, "losses": losses, "seconds": seconds}
            yield self._evaluate(report, folder, best_from)
            losses = {}

    def _has_stalled(self, step: int) -> bool:
        if not (self.settings["patience"] and self.progress.scores):
            return False
        _, best_step = max(self.progress.scores, key=lambda scored: scored[0])
        return step - best_step > self.settings["patience"]

    def _evaluate(self, report: Report, folder: RunFolder, best_from: int) -> Report:
        nlp, progress = self.nlp, self.progress
        with self._averaged_weights():
            scores = {k: it for k, it in self._course.evaluate().items() if it is not None}
            weights = {k: it for k, it in self.settings["score_weights"].items() if it}
            score = float(sum(scores.get(name, 0.0) * weights[name] for name in weights))
            is_best = all(score >= earlier for earlier, at in progress.scores if at >= best_from)
            progress.scores.append((score, report["step"]))
            report |= {"score": score, "other_scores": scores, "checkpoints": progress.scores}
            update_meta(self.settings, nlp, report)
            before_to_disk = create_before_to_disk_callback(self.settings["before_to_disk"])
            folder.save_pipeline(before_to_disk(nlp), folder.last)
        if is_best:
            folder.copy_pipeline(folder.last, folder.best)
        folder.save_state(self._run, progress, read_state(nlp))
        return report | {"is_best": is_best, "output_path": str(folder.last)}

    def _averaged_weights(self) -> ExitStack:
        stack, ours = ExitStack(), tagger_pipes(self.nlp)
        with self.nlp.select_pipes(disable=list(ours)):
            stack.enter_context(self.nlp.use_params(self.settings["optimizer"].averages))
        for pipe in ours.values():
            stack.enter_context(pipe.learner.averaged())
        return stack


def _initialize(
    config: Config, device: torch.device, corpora: Corpora | None
) -> tuple[Language, Corpora]:
    nlp = load_model_from_config(config.copy(), auto_fill=True)
    keep_conversations_together(nlp.config)
    filled, (train, dev) = nlp.config.interpolate(), corpora or corpora_of(nlp)
    _seed(filled["training"])
    # The plan is made below, once the taggers are on their device and for these corpora.
    plan, callback = plan_settings(filled), nlp.config["initialize"]["after_init"]
    nlp.config["initialize"]["after_init"] = None if plan else callback
    kept = {*filled["training"]["frozen_components"], *get_sourced_components(config)}
    with nlp.select_pipes(disable=kept):
        nlp.initialize(lambda: train(nlp))
    nlp.config["initialize"]["after_init"] = callback
    for pipe in tagger_pipes(nlp).values():
        for tagger in pipe.learner.taggers:
            tagger.to(device)
    cache = plan and plan.get("cache")
    plan_training(nlp, Corpora(train, dev), Path(cache) if cache else None)
    return nlp, Corpora(train, dev)


def _seed(training: dict[str, Any]) -> None:
    if training["seed"] is not None:
        fix_random_seed(training["seed"])


def _identify_run(nlp: Language, corpora: Corpora) -> str:
    """A hash of the config, the data and the starting weights. Where files lie does not count."""
    settings = {section: value for section, value in nlp.config.items() if section != "paths"}
    digest = hashlib.sha256(json.dumps([STATE_VERSION, settings], default=str).encode())
    # The files also hold what other components learn.
    for corpus in nlp.config.interpolate()["corpora"].values():
        for file in walk_corpus(corpus["path"], ".spacy") if corpus.get("path") else ():
            digest.update(file.read_bytes())
    for pipe in tagger_pipes(nlp).values():
        for corpus in corpora:
            for conversation in pipe.read(corpus(nlp)):
                digest.update(ascii(conversation).encode())
        for tagger in pipe.learner.taggers:
            for parameter in tagger.network.parameters():
                digest.update(parameter.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()
