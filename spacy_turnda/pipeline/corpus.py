"""Training data that keeps speakers, order and empty utterances, and makes Docs only on demand."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.training.corpus import walk_corpus

from ..conversation import Conversation
from ..errors import InputError, TurndaError
from ..training.styles import check_styles, styler
from . import extensions as keys
from .docbin import Row, docbin_docs, docbin_rows, to_docbin
from .docs import make_docs
from .splitting import split_conversations

# Where the batcher leaves a `Chunk` in the predicted Doc's user data.
CHUNK = "spacy_turnda.chunk"


def write_docbin(nlp: Language, conversations: Iterable[Conversation], path: Path) -> None:
    docbin = to_docbin(
        doc
        for number, conversation in enumerate(conversations)
        # Ids may repeat between files.
        for doc in make_docs(nlp, conversation, conversation_id=f"{conversation.id}#{number}")
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    docbin.to_disk(unfinished)
    unfinished.replace(path)


class Corpus:
    """Conversations as rows. They take the given text styles in turn."""

    def __init__(
        self, talks: Iterable[Iterable[Row]], styles: Sequence[str], files: Sequence[Path] = ()
    ) -> None:
        check_styles(styles)
        self._files = files
        self._examples: list[Example] = []
        self._talks: list[list[Row]] = []
        for number, talk in enumerate(talks):
            rows = list(talk)
            # Numbered afresh, since ids may be missing, or repeat between files.
            name = f"{number} {rows[0].user_data.get(keys.CONVERSATION_ID, '')}"
            write = styler(name, styles[number % len(styles)])
            for index, row in enumerate(rows):
                row.user_data.update({keys.CONVERSATION_ID: name, keys.UTTERANCE_INDEX: index})
            self._talks.append([Row(write(text), data) for text, data in rows])

    @classmethod
    def of(
        cls, conversations: Iterable[Conversation], styles: Sequence[str], attribute: str
    ) -> Self:
        """From conversations in memory, with their acts under `attribute`."""
        talks = (
            [Row(u.text, keys.to_user_data(u, c.id, 0, c.topic, attribute)) for u in c.utterances]
            for c in conversations
        )
        return cls(talks, styles)

    def __call__(self, nlp: Language) -> "CorpusExamples":
        return CorpusExamples(self, nlp)

    def conversations(self, attribute: str) -> list[Conversation]:
        return [
            Conversation(
                rows[0].user_data[keys.CONVERSATION_ID],
                [
                    keys.read_utterance(*row, keys.read_coded_act(row.user_data, attribute))
                    for row in rows
                ],
                rows[0].user_data.get(keys.TOPIC),
            )
            for rows in self._talks
        ]

    def examples(self, nlp: Language) -> list[Example]:
        """Their predicted Docs have the inputs, and never the act."""
        if not self._examples:
            with _no_garbage_collection():
                self._examples = list(self._make_examples(nlp))
        # One file may serve as train and dev, and dev conversations are read whole.
        for example in self._examples:
            example.predicted.user_data.pop(CHUNK, None)
        return self._examples

    def _make_examples(self, nlp: Language) -> Iterator[Example]:
        # The stored Docs have the annotations that other components learn.
        stored = (doc for file in self._files for doc in docbin_docs(_load(file), nlp.vocab))
        references: Iterator[Doc | None] = chain(stored, repeat(None))
        for (text, data), reference in zip(chain(*self._talks), references, strict=False):
            if reference is None or reference.text != text:
                reference = nlp.make_doc(text)
            predicted = nlp.make_doc(text)
            reference.user_data = data
            predicted.user_data = _Inputs({key: data[key] for key in keys.INPUTS if key in data})
            yield Example(predicted, reference)


class CorpusExamples:
    """What a reader gives spaCy. Our own code takes the corpus from it, and needs no Examples."""

    def __init__(self, corpus: Corpus, nlp: Language) -> None:
        self.corpus, self._nlp = corpus, nlp

    def __iter__(self) -> Iterator[Example]:
        return iter(self.corpus.examples(self._nlp))

    def __len__(self) -> int:
        return len(self.corpus.examples(self._nlp))


# spaCy builds a new reader to initialize, to plan and to train, and reads at every evaluation.
_already_read: WeakKeyDictionary[Language, dict[object, Corpus]] = WeakKeyDictionary()


def read_docbins(path: Path | None, styles: Sequence[str], nlp: Language) -> CorpusExamples:
    if path is None:
        raise TurndaError("The corpus has no path. Set --paths.train and --paths.dev.")
    if not path.exists():
        raise InputError(path, "there is no such file or folder")
    files = walk_corpus(path, ".spacy")
    if not files:
        raise InputError(path, "expected a .spacy file, or a folder of them")
    key = (*styles, *((file, file.stat().st_mtime_ns) for file in files))
    known = _already_read.setdefault(nlp, {})
    if key not in known:
        talks = (rows for file in files for rows in split_conversations(docbin_rows(_load(file))))
        with _no_garbage_collection():
            known[key] = Corpus(talks, styles, files)
    return known[key](nlp)


class _Inputs(dict[Any, Any]):
    """spaCy deep-copies user data before every update, which nothing in these needs."""

    def __deepcopy__(self, memo: Any) -> dict[Any, Any]:
        return dict(self)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """The collector would visit every row again and again, and double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _load(file: Path) -> DocBin:
    try:
        docbin = DocBin().from_disk(file)
    except ValueError as error:
        raise InputError(file, "this is not a sound DocBin file") from error
    if None in docbin.user_data:
        raise InputError(file, "it has no speakers or acts. Use DocBin(store_user_data=True).")
    return docbin
