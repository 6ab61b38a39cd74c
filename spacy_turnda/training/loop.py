"""The steps of `spacy train`, with checkpoints that a later run can go on from."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import loop
from spacy.util import fix_random_seed, registry, resolve_dot_names

from .checkpoints import remove_checkpoints, save_checkpoint
from .resume import Progress, ResumeFile

_LOOP_SETTINGS = (
    "accumulate_gradient",
    "annotating_components",
    "before_update",
    "dropout",
    "eval_frequency",
    "max_steps",
    "patience",
)


Logger = Callable[[Language, TextIO, TextIO], tuple[Callable, Callable]]
"""As spaCy's: it gives a function for each step, called once any checkpoint is on disk."""


def train(nlp: Language, output: Path, log: TextIO, logger: Logger | None = None) -> None:
    """Train an initialized pipeline, going on from an unfinished run in `output` if it is this."""
    config = nlp.config.interpolate()
    if config["training"]["seed"] is not None:
        fix_random_seed(config["training"]["seed"])
    training = registry.resolve(config["training"], schema=ConfigSchemaTraining)
    optimizer, frozen = training["optimizer"], training["frozen_components"]
    before_to_disk = loop.create_before_to_disk_callback(training["before_to_disk"])
    resume = ResumeFile(output, nlp, optimizer)
    progress = _start(resume, output, log)

    def save(is_best: bool) -> None:
        with nlp.use_params(optimizer.averages):
            save_checkpoint(before_to_disk(nlp), output, is_best)

    steps, done = _take_steps(nlp, training, progress), progress.steps
    with nlp.select_pipes(disable=frozen):
        log_step, close_log = (logger or training["logger"])(nlp, log, sys.stderr)
    try:
        for _, info, is_best in steps:
            info["output_path"] = str(output / loop.DIR_MODEL_LAST)
            if info["step"] < done:
                if info["step"] == done - 1:
                    log_step(info | {"losses": progress.losses})
                continue
            if is_best is not None:
                with nlp.select_pipes(disable=frozen):
                    loop.update_meta(training, nlp, info)
                save(is_best)
                progress.steps, progress.losses = info["step"] + 1, info["losses"]
                progress.evaluations.append((info["score"], info["other_scores"]))
                resume.save(progress)
            log_step(None if is_best is None else info)
    finally:
        close_log()
    if is_best is None:
        save(False)
    resume.remove()


def _start(resume: ResumeFile, output: Path, log: TextIO) -> Progress:
    if (output / loop.DIR_MODEL_BEST).exists() and (progress := resume.restore()):
        print(f"Going on from step {progress.steps - 1} of the run in {output}.", file=log)
        return progress
    if resume.path.exists():
        print(f"The unfinished run in {output} does not match. Starting afresh.", file=log)
    resume.remove()
    remove_checkpoints(output)
    return Progress()


def _take_steps(nlp: Language, training: dict[str, Any], progress: Progress) -> Any:
    """Steps already taken get an empty batch and their recorded scores.

    That brings the shuffling, the schedules and spaCy's best score to where they were.
    """
    names = [training["train_corpus"], training["dev_corpus"]]
    train_corpus, dev_corpus = resolve_dot_names(nlp.config.interpolate(), names)
    batches = loop.create_train_batches(
        nlp, train_corpus, training["batcher"], training["max_epochs"]
    )
    evaluate = loop.create_evaluation_callback(nlp, dev_corpus, training["score_weights"])
    done, recorded = progress.steps, list(progress.evaluations)
    return loop.train_while_improving(
        nlp,
        training["optimizer"],
        ((epoch, [] if step < done else batch) for step, (epoch, batch) in enumerate(batches)),
        lambda: recorded.pop(0) if recorded else evaluate(),
        exclude=training["frozen_components"],
        **{name: training[name] for name in _LOOP_SETTINGS},
    )
