"""The `turn_dialogue_act` component."""

import json
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Self, cast

import numpy
import spacy
import srsly
import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from ..conversation import Utterance
from ..errors import TurndaError
from ..nn.loss import act_loss
from ..nn.network import Network
from ..nn.settings import Inventory
from ..nn.storage import dump_network
from . import extensions as keys
from .docs import split_conversations
from .examples import (
    CHUNK,
    chunks_of,
    coded_utterance,
    input_doc,
    training_chunks,
    training_passages,
)
from .model import TurnModel
from .shim import NetworkShim, bundled_acts, read_network
from .stream import BATCH_SIZE, Labeller, best_acts, fill_batches
from .teacher import Teacher


class TurnDialogueAct(TrainablePipe):
    """Sets `doc._.dialogue_act` and `doc._.dialogue_act_scores`. One Doc is one utterance."""

    def __init__(
        self,
        vocab: Vocab,
        model: TurnModel,
        name: str,
        *,
        exact: bool,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {}
        self.scorer = scorer
        self.exact = exact
        self.teacher: Teacher | None = None
        self._added_labels: list[str] = []

    @property
    def shim(self) -> NetworkShim:
        return cast(NetworkShim, self.model.shims[0])

    @property
    def labels(self) -> tuple[str, ...]:
        """Loads nothing: spaCy asks for these before it loads or trains a pipeline."""
        if self.shim.is_loaded:
            return tuple(self.shim.network.inventory.acts)
        return tuple(self._added_labels or bundled_acts())

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def add_label(self, label: str) -> int:
        if label in (self.labels if self.shim.is_loaded else self._added_labels):
            return 0
        if self.shim.is_loaded:
            raise TurndaError("A model's acts are fixed. Add labels before nlp.initialize.")
        self._added_labels.append(label)
        return 1

    def labeller(self) -> Labeller:
        return Labeller(self.shim.network, self.exact)

    def predict(self, docs: Iterable[Doc]) -> numpy.ndarray:
        """(Docs, acts) probabilities."""
        return self.labeller().score_all(split_conversations(docs), _read_docs)

    def set_annotations(self, docs: Iterable[Doc], scores: numpy.ndarray) -> None:
        acts = self.labels
        for doc, (act, _), row in zip(docs, best_acts(scores, acts), scores.tolist(), strict=True):
            doc.user_data[keys.ACT] = act
            doc.user_data[keys.SCORES] = dict(zip(acts, row, strict=True))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = BATCH_SIZE) -> Iterator[Doc]:
        """Label each Doc in the context of its conversation, whatever the batch size."""
        if _in_spacy_worker():
            # torch's thread pool does not survive a fork.
            torch.set_num_threads(1)
            stream = map(_require_lone_doc, stream)
        for in_training, docs in groupby(stream, lambda doc: CHUNK in doc.user_data):
            if in_training:
                yield from self._annotate_training_batch(list(docs))
            else:
                yield from self._label_stream(docs, batch_size)

    def _annotate_training_batch(self, docs: list[Doc]) -> list[Doc]:
        """For `annotating_components`, which get a batch that spaCy has sorted by length."""
        for chunk in chunks_of(docs):
            self.set_annotations(chunk, self.predict(chunk))
        return docs

    def _label_stream(self, stream: Iterable[Doc], batch_size: int) -> Iterator[Doc]:
        labeller = self.labeller()
        for batch in fill_batches(split_conversations(stream), batch_size):
            docs = [doc for block in batch for doc in block.items]
            try:
                self.set_annotations(docs, labeller.score_batch(batch, _read_docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        start_from: str | None = None,
        keep_layers: int | None = None,
        teacher: str | None = None,
    ) -> None:
        """Build a network for the examples' acts. `start_from` and `teacher` name pipelines."""
        acts = labels or self._added_labels
        self.teacher = Teacher(_network_of(teacher)) if teacher else None
        if self.teacher:
            acts = self.teacher.network.inventory.acts
        inventory = Inventory.collect(map(coded_utterance, get_examples()), acts)
        blueprint = self.model.attrs["blueprint"]
        if self.teacher and inventory.acts != acts:
            raise TurndaError(f"The teacher lacks these acts: {inventory.acts[len(acts) :]}")
        if inventory.acts:
            parent = _network_of(start_from) if start_from else None
            self.shim.network = blueprint.build(inventory, parent, keep_layers)
        elif blueprint.transformer is not None:
            raise TurndaError("No training example has an act in doc._.dialogue_act.")

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        validate_examples(examples, "TurnDialogueAct.update")
        passages = training_passages(examples)
        if not passages:
            return losses
        taught = self.teacher.logits(training_chunks(examples)) if self.teacher else None
        set_dropout_rate(self.model, drop)
        logits, backprop = self.model.begin_update(passages)
        utterances = [utterance for passage in passages for utterance in passage.utterances]
        loss, gradient = act_loss(logits, utterances, self.labels, taught)
        backprop(gradient)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] += float(loss)
        return losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        examples = list(examples)
        # `spacy evaluate` drops the inputs, so its Docs were labelled without any context.
        if any(input_doc(example) is not example.predicted for example in examples):
            scores = self.predict(map(input_doc, examples))
            self.set_annotations([example.predicted for example in examples], scores)
        return self.scorer(examples, **kwargs) if self.scorer else {}

    def to_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> None:
        path = Path(path)
        path.mkdir(parents=True, exist_ok=True)
        srsly.write_json(path / "cfg", self.cfg)
        for name, content in dump_network(self.shim.network).items():
            (path / name).write_bytes(content)

    def from_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> Self:
        self.shim.network = read_network(Path(path))
        try:
            self.cfg = {**json.loads((Path(path) / "cfg").read_bytes())}
        except (OSError, TypeError, ValueError) as error:
            raise TurndaError(f"The dialogue act model in {path} is damaged: {error}") from error
        return self

    def to_bytes(self, *, exclude: Sequence[str] = ()) -> bytes:
        return srsly.msgpack_dumps({"cfg": self.cfg, "network": self.shim.to_bytes()})

    def from_bytes(self, bytes_data: bytes, *, exclude: Sequence[str] = ()) -> Self:
        message = srsly.msgpack_loads(bytes_data)
        self.shim.from_bytes(message["network"])
        self.cfg = message["cfg"]
        return self


def find_component(nlp: Language) -> TurnDialogueAct:
    for _, component in nlp.pipeline:
        if isinstance(component, TurnDialogueAct):
            return component
    raise TurndaError('The pipeline has no "turn_dialogue_act" component.')


def _network_of(pipeline: str) -> Network:
    return find_component(spacy.load(pipeline)).shim.network


def _read_docs(docs: list[Doc]) -> tuple[list[Utterance], str | None]:
    return [keys.read_utterance(doc) for doc in docs], docs[0].user_data.get(keys.TOPIC)


def _in_spacy_worker() -> bool:
    """spaCy tells a component nothing about `n_process`; only the call stack does."""
    worker = spacy.language._apply_pipes.__code__
    return any(frame.f_code is worker for frame, _ in traceback.walk_stack(sys._getframe()))


def _require_lone_doc(doc: Doc) -> Doc:
    if keys.conversation_key(doc) is not None:
        raise TurndaError(
            "nlp.pipe with n_process would split conversations between processes. "
            "Leave n_process at 1: the model uses every core already."
        )
    return doc
