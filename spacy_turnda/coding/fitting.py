"""Training a pipeline on a coded set."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from os import PathLike
from pathlib import Path

import spacy
from spacy.language import Language
from thinc.api import Config
from tqdm import tqdm

from ..conversation import Conversation
from ..errors import Note, TurndaError, ignore_note
from ..metrics import score_acts
from ..pipeline.corpus import Corpus
from ..pipeline.extensions import DEFAULT_ATTRIBUTE
from ..tagger import Scheme, Tagger, choose_device
from ..training.plan import Corpora
from ..training.process import leaving_no_trace
from ..training.trainer import Trainer
from .dataset import CodedSet, copy_rows, rows_of, with_mapping
from .recipe import COMPONENT, Recipe, configure
from .splits import fingerprint, hold_out
from .workspace import Workspace

# How many uncoded rows are kept as context on each side of a coded one.
CONTEXT_ROWS = 16
# The share of each act's log frequency to take off its score. It usually helps and dev is small,
# so it is left out only where dev's kappa plus macro-F1 falls by more than the margin.
PRIOR_SHIFT, SHIFT_MARGIN = 0.5, 0.03


@leaving_no_trace()
def train(
    data: CodedSet,
    output: str | PathLike[str],
    recipe: Recipe | None = None,
    *,
    overwrite: bool = False,
    on_note: Note = ignore_note,
) -> Language:
    """Write a spaCy pipeline to `output`, going on with this same run if it was cut off."""
    recipe, work = recipe or Recipe(), Workspace(Path(output).expanduser(), overwrite)
    device = choose_device(recipe.device)
    parent = Tagger.load(recipe.start_from, "cpu") if recipe.start_from else None
    inherited = parent.scheme if parent else Scheme()
    data = with_mapping(data, inherited.mapping.extended(data.mapping))
    learnt, dev = hold_out(data.conversations, recipe.seed)
    stretches = [part for conversation in learnt for part in _coded_stretches(conversation)]
    counts = Counter(act for row in rows_of(stretches) for act in row.coded_acts)
    if len(counts) < 2:
        raise TurndaError(f"Training needs two different codes, and has only {list(counts)}.")
    on_note(
        f"Training on {_describe(learnt)}. Dev: {_describe(dev)}."
        if dev
        else f"Training on {_describe(learnt)}. None is held out, as each is too short or has most "
        "of some act's rows. So the dev figures are from the training rows, and flatter."
    )
    seen = sorted({*inherited.conversations, *map(fingerprint, learnt + dev)})
    scheme = Scheme(data.mapping, data.signals, seen)
    # The frozen-layer cache is keyed on the transcripts' tokens, so it must not outlast the run.
    config = configure(recipe, len(rows_of(stretches)), parent, work.run.scratch / "cache")
    del parent

    with work.open(hashlib.sha256(ascii([recipe, scheme]).encode()).hexdigest()) as run:
        trainer = Trainer(config, device, _corpora(config, stretches, dev or learnt))
        _tagger(trainer.nlp).scheme = scheme
        # The saved config should work with `spacy train`.
        trainer.nlp.config["paths"].update(train=None, dev=None, cache=None)
        trainer.resume(run, on_note)
        _follow(trainer, work, on_note)
        nlp = spacy.load(run.best)
        _favour_rare_acts(_tagger(nlp).to(device), counts, dev or learnt)
        run.save_pipeline(nlp, work.output)
    return nlp


def _tagger(nlp: Language) -> Tagger:
    return nlp.get_pipe(COMPONENT).tagger  # type: ignore[attr-defined]


def _corpora(config: Config, train: list[Conversation], dev: list[Conversation]) -> Corpora:
    """In memory, in the text styles of the config's readers."""
    config = config.interpolate()
    attribute = config["components"][COMPONENT].get("attribute", DEFAULT_ATTRIBUTE)

    def corpus(name: str, conversations: list[Conversation]) -> Corpus:
        styles = config.get("corpora", {}).get(name, {}).get("styles", ["corpus"])
        return Corpus.of(conversations, styles, attribute)

    return Corpora(corpus("train", train), corpus("dev", dev))


def _follow(trainer: Trainer, work: Workspace, on_note: Note) -> None:
    """Run the trainer, with a progress bar and a note for each epoch."""
    steps, period = trainer.settings["max_steps"], trainer.settings["eval_frequency"]
    # On a small dev set, the untrained model of step 0 could win by luck.
    done, reports = trainer.progress.steps, trainer.train(work.run, best_from=1)
    for report in tqdm(
        reports, total=steps + 1, initial=done, unit=" steps", leave=False, disable=None
    ):
        if report is None or report["step"] == 0:
            continue
        if report["is_best"]:
            work.show_best()
        attribute = trainer.nlp.get_pipe_config(COMPONENT)["attribute"]
        kappa, f1 = (report["other_scores"][f"{attribute}_{key}"] for key in ("kappa", "macro_f"))
        on_note(
            f"Epoch {report['step'] // period} of {steps // period}: dev kappa {kappa:.3f}, "
            f"macro-F1 {f1:.3f}{', saved' * report['is_best']}"
        )


def _favour_rare_acts(tagger: Tagger, counts: Counter[str], dev: list[Conversation]) -> None:
    def score() -> float:
        rows = rows_of(tagger.label(copy_rows(dev)))
        scores = score_acts([row.act for row in rows], [row.predicted_act for row in rows])
        return scores["kappa"] + scores["macro_f1"]

    bias, before = tagger.network.output.bias, score()
    unshifted = bias.data
    frequencies = unshifted.new_tensor([max(counts[act], 1) for act in tagger.acts])
    bias.data = unshifted - PRIOR_SHIFT * frequencies.log()
    if score() < before - SHIFT_MARGIN:
        bias.data = unshifted


def _describe(conversations: list[Conversation]) -> str:
    coded = sum(bool(row.act) for row in rows_of(conversations))
    return f"{coded:,} coded rows in {len(conversations):,} conversation(s)"


def _coded_stretches(conversation: Conversation) -> Iterator[Conversation]:
    """The parts near a code. Long uncoded passages would cost time and teach nothing."""
    rows = [replace(row, act=None) if row.stray else row for row in rows_of([conversation])]
    coded = [bool(row.act) for row in rows]

    def is_near(place: int) -> bool:
        return any(coded[max(place - CONTEXT_ROWS, 0) : place + CONTEXT_ROWS + 1])

    for near, places in groupby(range(len(rows)), is_near):
        if near:
            yield replace(conversation, utterances=[rows[place] for place in places])
