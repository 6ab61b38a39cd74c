"""Training a pipeline on a coded set, through the workflow's own training code."""

import hashlib
import io
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..conversation import Conversation
from ..errors import TurndaError
from ..metrics import score_acts
from ..signals.echo import with_echo
from .dataset import CodedSet, rows_of, with_mapping
from .preparing import REMEMBERED, Note, ignore_note, mapping_for, remembered
from .splits import fingerprint, hold_out
from .workspace import Workspace, forget_words

if TYPE_CHECKING:
    from spacy.language import Language
    from thinc.api import Config

# A small set gets more epochs than its config names, until it has had this many steps.
MIN_STEPS, MAX_EPOCHS = 200, 20
# How many uncoded rows are kept as context on each side of a coded one.
CONTEXT_ROWS = 16
# The share of each act's log frequency to take off its score. It usually helps and dev is small,
# so it is left out only where dev's kappa plus macro-F1 falls by more than the margin.
PRIOR_SHIFT, SHIFT_MARGIN = 0.5, 0.03

_COMPONENT = "turn_dialogue_act"
# The config's paths that hold transcripts. The frozen-layer cache is keyed on their tokens.
_PRIVATE_PATHS = {"train": "train.spacy", "dev": "dev.spacy", "cache": "cache"}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train. By default, the bundled model is tuned."""

    config: str | Path = "finetune"
    """A file, or the name of one of the package's."""
    encoder: str | None = None
    """A Hugging Face name or folder, in place of the config's encoder."""
    start_from: str | None = None
    """A trained pipeline, in place of the bundled model."""
    epochs: int | None = None
    seed: int = 0
    overrides: dict[str, Any] = field(default_factory=dict)
    """Any other settings of the config, by their dotted names."""


def train(
    data: CodedSet,
    output: str | PathLike[str],
    recipe: Recipe | None = None,
    *,
    overwrite: bool = False,
    on_note: Note = ignore_note,
) -> "Language":
    """Write a spaCy pipeline to `output`, going on with this same run if it was cut off."""
    recipe, work = recipe or Recipe(), Workspace(Path(output).expanduser(), overwrite)

    import spacy

    from ..pipeline.component import find_component
    from ..pipeline.labelling import load_pipeline
    from ..training.reader import write_docbin
    from ..training.run import run_training

    if recipe.encoder and recipe.start_from:
        raise TurndaError("Give an encoder or a pipeline to start from, not both.")
    seen: set[str] = set()
    inherited: dict[str, Any] = {}
    if recipe.start_from:
        parent = load_pipeline(recipe.start_from)
        data = with_mapping(data, mapping_for(parent, data.mapping))
        seen, inherited = set(remembered(parent).get("conversations", ())), _suit_parent(parent)
        del parent
    echoing = [replace(c, utterances=with_echo(c.utterances)) for c in data.conversations]
    learnt, dev = hold_out(echoing, recipe.seed)
    stretches = [part for conversation in learnt for part in _coded_stretches(conversation)]
    counts = Counter(act for row in rows_of(stretches) for act in row.acts)
    if len(counts) < 2:
        raise TurndaError(f"Training needs two different codes, and has only {list(counts)}.")
    on_note(
        f"Training on {_describe(learnt)}. Dev: {_describe(dev)}."
        if dev
        else f"Training on {_describe(learnt)}. None is held out, as each is too short or has most "
        "of some act's rows. So the dev figures are from the training rows, and flatter."
    )
    memory = {
        "mapping": data.mapping.to_dict(),
        "signals": data.signals.to_dict(),
        "conversations": sorted(seen.union(map(fingerprint, learnt + dev))),
    }
    config = _configure(recipe, work.scratch, len(rows_of(stretches)), inherited)

    def start(nlp: "Language", *streams: Any) -> tuple[Callable, Callable]:
        find_component(nlp).cfg[REMEMBERED] = memory
        # The saved config should work with `spacy train`.
        nlp.config["paths"].update(dict.fromkeys(_PRIVATE_PATHS))
        return _keep_best(nlp, work, on_note, finish)

    @cache
    def finish() -> "Language":
        nlp = spacy.load(work.best)
        _favour_rare_acts(nlp, counts, dev or learnt)
        nlp.to_disk(shifted := work.scratch / "shifted")
        forget_words(shifted)
        work.copy(shifted, work.output)
        return nlp

    with work.open(hashlib.sha256(ascii([recipe, memory]).encode()).hexdigest()):
        blank = spacy.blank("xx")
        write_docbin(blank, stretches, work.scratch / _PRIVATE_PATHS["train"])
        write_docbin(blank, dev or learnt, work.scratch / _PRIVATE_PATHS["dev"])
        run_training(config, work.folder, io.StringIO(), start)
        return finish()


def _favour_rare_acts(nlp: "Language", counts: Counter[str], dev: list[Conversation]) -> None:
    from ..pipeline.component import find_component
    from ..pipeline.labelling import label_conversations

    def score() -> float:
        rows = rows_of(label_conversations(nlp, dev))
        scores = score_acts([row.act for row in rows], [row.predicted_act for row in rows])
        return scores["kappa"] + scores["macro_f1"]

    network = find_component(nlp).shim.network
    bias, before = network.output.bias, score()
    unshifted = bias.data
    frequencies = unshifted.new_tensor([max(counts[act], 1) for act in network.inventory.acts])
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


def _configure(recipe: Recipe, scratch: Path, rows: int, inherited: dict[str, Any]) -> "Config":
    from ..training.run import load_config

    settings: dict[str, Any] = {"system.seed": recipe.seed, **recipe.overrides}
    config = load_config(recipe.config, settings)
    if _COMPONENT not in config["components"]:
        raise TurndaError(f"The config {recipe.config} has no component {_COMPONENT}.")
    paths = config.setdefault("paths", {})
    for name, file in _PRIVATE_PATHS.items():
        if f"paths.{name}" not in settings:
            paths[name] = str(scratch / file)
    training, model = config["training"], config["components"][_COMPONENT]["model"]
    if recipe.epochs:
        training.update(max_epochs=recipe.epochs, max_steps=0)
    elif "training.max_epochs" not in settings:
        if not isinstance(size := training["batcher"].get("size", 256), int):
            raise TurndaError(f"training.batcher.size must be a whole number, not {size!r}.")
        needed = math.ceil(MIN_STEPS * size / rows)
        training["max_epochs"] = max(training["max_epochs"], min(needed, MAX_EPOCHS))
    suited: dict[str, Any] = {}
    if recipe.start_from:
        components = config["initialize"].setdefault("components", {})
        components.setdefault(_COMPONENT, {})["start_from"] = recipe.start_from
        if recipe.config == Recipe.config:
            suited = inherited
    if recipe.encoder:
        if not model.get("transformer"):
            small = load_config("small", {})["components"][_COMPONENT]["model"]
            model["transformer"] = small["transformer"]
            suited = _suit_encoder(recipe.encoder)
        model["transformer"]["name"] = recipe.encoder
    for name, value in suited.items():
        if f"components.{_COMPONENT}.model.{name}" not in settings:
            model[name] = value
    return config


def _encoder_rate(depth: int, width: int) -> float:
    """0.2 for MiniLM-L6 and 0.05 for RoBERTa-base: a larger encoder needs smaller steps."""
    return min(0.2 * (6 * 384) / (depth * width), 0.4)


def _suit_parent(parent: "Language") -> dict[str, Any]:
    """Model settings under which all of the parent's weights keep their meaning."""
    from ..pipeline.component import find_component

    network = find_component(parent).shim.network
    transformer = network.encoder.transformer
    rate = _encoder_rate(len(transformer.layers), transformer.width)
    return asdict(network.settings) | {"encoder_rate": rate}


def _suit_encoder(encoder: str) -> dict[str, Any]:
    """Model settings in place of those that suit the bundled encoder."""
    from transformers import AutoConfig

    try:
        shape = AutoConfig.from_pretrained(encoder)
    except (OSError, ValueError) as error:
        raise TurndaError(f"Cannot load the encoder {encoder!r}: {error}") from error
    depth = shape.num_hidden_layers
    return {
        "encoder_rate": _encoder_rate(depth, shape.hidden_size),
        # Updating a multilingual vocabulary would take most of the time.
        "tuned_layers": depth if shape.vocab_size > 100_000 else None,
    }


def _keep_best(
    nlp: "Language", work: Workspace, on_note: Note, finish: Callable[[], object]
) -> tuple[Callable, Callable]:
    """A spaCy logger: shows progress, and keeps each checkpoint that is the best so far."""
    from tqdm import tqdm

    steps, period = (nlp.config["training"][key] for key in ("max_steps", "eval_frequency"))
    bar = tqdm(total=steps + 1, unit=" steps", leave=False, disable=None)
    done = 0

    def log_step(info: dict[str, Any] | None) -> None:
        nonlocal done
        step = info["step"] if info else done
        if step > done:
            on_note(f"Going on with the unfinished run in {work.output}.")
        bar.update(step + 1 - done)
        done = step + 1
        if info is None:
            return
        for checkpoint in work.folder.glob("model-*"):
            forget_words(checkpoint)
        is_best = work.offer(Path(info["output_path"]), step, info["score"])
        if step == 0:
            return
        kappa, f1 = (info["other_scores"][f"dialogue_act_{key}"] for key in ("kappa", "macro_f"))
        on_note(
            f"Epoch {step // period} of {steps // period}: dev kappa {kappa:.3f}, "
            f"macro-F1 {f1:.3f}{', saved' * is_best}"
        )
        # Once training returns, there is nothing left to resume from.
        if step == steps:
            finish()

    return log_step, bar.close
