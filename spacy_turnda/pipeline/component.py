"""The `turn_dialogue_act` component."""

import json
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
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
from thinc.api import Optimizer, get_torch_default_device

from ..conversation import Conversation, Utterance
from ..errors import TurndaError
from ..locations import BUNDLED, DESCRIPTION
from ..nn.network import Passage
from ..tagger import Tagger
from ..tagger.storage import FORMAT_1_SCHEME, NOTES, load_model, read_files
from ..tagger.stream import BATCH_SIZE, best_acts, fill_batches
from ..training.learner import Learner
from ..training.plan import adapt_config, trains_from_files
from . import extensions as keys
from .corpus import CHUNK
from .examples import docs_by_chunk, input_doc, read_examples, training_chunks
from .model import TaggerShim, TurnModel
from .splitting import split_conversations


class TurnDialogueAct(TrainablePipe):
    """Takes Docs to and from a Tagger. One Doc is one utterance, and gets an act and its scores."""

    def __init__(
        self,
        vocab: Vocab,
        model: TurnModel,
        name: str,
        *,
        attribute: str,
        exact: bool,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        if not attribute.isidentifier() or attribute in keys.INPUT_NAMES:
            raise TurndaError(f"The acts cannot go to doc._.{attribute}. Choose another attribute.")
        self.vocab = vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {}
        self.scorer = scorer
        self.attribute = attribute
        self.shim.exact = exact
        self._added_labels: list[str] = []
        keys.register_extensions(attribute)

    @property
    def shim(self) -> TaggerShim:
        return cast(TaggerShim, self.model.shims[0])

    @property
    def tagger(self) -> Tagger:
        return self.shim.tagger

    @property
    def learner(self) -> Learner:
        return self.shim.learner

    @property
    def labels(self) -> tuple[str, ...]:
        """Loads nothing: spaCy asks for these before it loads or trains a pipeline."""
        if self.shim.is_loaded:
            return self.tagger.acts
        return tuple(self._added_labels or _bundled_acts())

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

    def with_column_signals(self, utterances: list[Utterance]) -> list[Utterance]:
        """For `make_docs`. Loads nothing, as the bundled model reads no columns."""
        if not self.shim.is_loaded:
            return utterances
        return list(map(self.tagger.inputs.with_column_signals, utterances))

    def predict(self, docs: Iterable[Doc]) -> numpy.ndarray:
        """(Docs, acts) probabilities."""
        passages = (_read_docs(list(talk)) for talk in split_conversations(docs))
        return self.tagger.score(Conversation("", [*p.utterances], p.topic) for p in passages)

    def set_annotations(self, docs: Iterable[Doc], scores: numpy.ndarray) -> None:
        if not Doc.has_extension(self.attribute):
            # An unpickled component, in a new process.
            keys.register_extensions(self.attribute)
        docs, acts = list(docs), self.labels
        act_key, scores_key = keys.key_of(self.attribute), keys.key_of(f"{self.attribute}_scores")
        if docs and tuple(docs[0].user_data.get(scores_key) or acts) != acts:
            warnings.warn(
                f"{self.name} replaces another model's acts in doc._.{self.attribute}. To keep "
                'both, give one of them its own attribute: config={"attribute": "my_act"}.',
                stacklevel=1,
            )
        for doc, (act, _), row in zip(docs, best_acts(scores, acts), scores.tolist(), strict=True):
            doc.user_data[act_key] = act
            doc.user_data[scores_key] = dict(zip(acts, row, strict=True))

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
        for chunk in docs_by_chunk(docs):
            self.set_annotations(chunk, self.predict(chunk))
        return docs

    def _label_stream(self, stream: Iterable[Doc], batch_size: int) -> Iterator[Doc]:
        scorer = self.tagger.stream()
        for batch in fill_batches(split_conversations(stream), batch_size):
            docs = [doc for block in batch for doc in block.items]
            try:
                self.set_annotations(docs, scorer.score_batch(batch, _read_docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def read(self, examples: Iterable[Example]) -> list[Conversation]:
        """With the acts that this component is to learn."""
        return read_examples(examples, self.attribute)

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
        """Build a tagger for the examples' acts. `start_from` and `teacher` name pipelines."""
        blueprint = self.model.attrs["blueprint"]
        taught_by = Tagger.load(teacher, str(get_torch_default_device())) if teacher else None
        acts = list(taught_by.acts) if taught_by else labels or self._added_labels
        conversations = read_examples(get_examples(), self.attribute, allow_gaps=True)
        inventory = blueprint.take_inventory(conversations, acts)
        if taught_by and inventory.acts != acts:
            raise TurndaError(f"The teacher lacks these acts: {inventory.acts[len(acts) :]}")
        if not inventory.acts:
            is_all_to_train = nlp and len(nlp.pipe_names) == 1 and trains_from_files(nlp)
            if blueprint.transformer is None and not is_all_to_train:
                return  # It stays the bundled model.
            raise TurndaError(
                f"No training example has an act in doc._.{self.attribute}. "
                "A DocBin keeps them only with store_user_data=True."
            )
        self.shim.tagger = blueprint.build(inventory, start_from, keep_layers)
        if taught_by:
            self.learner.teacher = taught_by
        if nlp is not None:
            adapt_config(nlp)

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
        if chunks := training_chunks(examples, self.attribute, self.tagger):
            losses[self.name] += self.learner.add_gradients(chunks, drop)
            if sgd:
                self.finish_update(sgd)
        return losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        examples = list(examples)
        # `spacy evaluate` drops the inputs, so its Docs were labelled without any context.
        if any(input_doc(example) is not example.predicted for example in examples):
            scores = self.predict(map(input_doc, examples))
            self.set_annotations([example.predicted for example in examples], scores)
        return self.scorer(examples, attribute=self.attribute, **kwargs) if self.scorer else {}

    def to_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> None:
        self.tagger.save(path)
        srsly.write_json(Path(path) / NOTES, self.cfg)

    def from_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> Self:
        return self._from_files(read_files(Path(path)))

    def to_bytes(self, *, exclude: Sequence[str] = ()) -> bytes:
        return srsly.msgpack_dumps({"cfg": self.cfg, "network": self.shim.to_bytes()})

    def from_bytes(self, bytes_data: bytes, *, exclude: Sequence[str] = ()) -> Self:
        message = srsly.msgpack_loads(bytes_data)
        notes = json.dumps(message["cfg"]).encode()
        return self._from_files(srsly.msgpack_loads(message["network"]) | {NOTES: notes})

    def _from_files(self, files: dict[str, bytes]) -> Self:
        self.shim.tagger = Tagger(*load_model(files))
        try:
            self.cfg = json.loads(files[NOTES])
            self.cfg.pop(FORMAT_1_SCHEME, None)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise TurndaError(f"The dialogue act model's {NOTES} is damaged: {error}") from error
        return self


def find_components(nlp: Language) -> list[TurnDialogueAct]:
    return [component for _, component in nlp.pipeline if isinstance(component, TurnDialogueAct)]


def find_component(nlp: Language) -> TurnDialogueAct:
    """The first, if there are several."""
    if components := find_components(nlp):
        return components[0]
    raise TurndaError('The pipeline has no "turn_dialogue_act" component.')


@cache
def _bundled_acts() -> list[str]:
    return json.loads((BUNDLED / DESCRIPTION).read_bytes())["inventory"]["acts"]


def _read_docs(docs: list[Doc]) -> Passage:
    utterances = [keys.read_utterance(doc.text, doc.user_data) for doc in docs]
    return Passage(utterances, docs[0].user_data.get(keys.TOPIC))


def _in_spacy_worker() -> bool:
    """spaCy tells a component nothing about `n_process`; only the call stack does."""
    worker = spacy.language._apply_pipes.__code__
    return any(frame.f_code is worker for frame, _ in traceback.walk_stack(sys._getframe()))


def _require_lone_doc(doc: Doc) -> Doc:
    if keys.conversation_key(doc.user_data) is not None:
        raise TurndaError(
            "nlp.pipe with n_process would split conversations between processes. "
            "Leave n_process at 1: the model uses every core already."
        )
    return doc
