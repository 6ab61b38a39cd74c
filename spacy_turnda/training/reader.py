"""Reading DocBin files without losing speakers, order or empty utterances."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.training.corpus import walk_corpus

from ..conversation import Conversation
from ..errors import InputError, TurndaError
from ..pipeline import extensions as keys
from ..pipeline.docbin import from_docbin, to_docbin
from ..pipeline.docs import make_docs, split_conversations
from ..pipeline.examples import CHUNK
from .styles import STYLES, check_styles

# spaCy builds a new reader to initialize, to plan and to train, and reads at every evaluation.
_already_read: WeakKeyDictionary[Language, dict[object, list[Example]]] = WeakKeyDictionary()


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


class ConversationCorpus:
    """Examples whose predicted Doc has the inputs and never the act.

    Conversations take the given text styles in turn.
    """

    def __init__(self, path: Path | None, styles: Sequence[str]) -> None:
        check_styles(styles)
        self.path = path
        self.styles = tuple(styles)

    def __call__(self, nlp: Language) -> list[Example]:
        if self.path is None:
            raise TurndaError("The corpus has no path. Set --paths.train and --paths.dev.")
        if not self.path.exists():
            raise InputError(self.path, "there is no such file or folder")
        files = walk_corpus(self.path, ".spacy")
        if not files:
            raise InputError(self.path, "expected a .spacy file, or a folder of them")
        key = (self.styles, *((file, file.stat().st_mtime_ns) for file in files))
        known = _already_read.setdefault(nlp, {})
        if key not in known:
            with _no_garbage_collection():
                known[key] = list(self._read(nlp, files))
        # One file may serve as train and dev, and dev conversations are read whole.
        for example in known[key]:
            example.predicted.user_data.pop(CHUNK, None)
        return list(known[key])

    def _read(self, nlp: Language, files: list[Path]) -> Iterator[Example]:
        conversations = (docs for file in files for docs in split_conversations(_load(nlp, file)))
        for number, docs in enumerate(conversations):
            style = STYLES[self.styles[number % len(self.styles)]]
            for index, reference in enumerate(docs):
                text = reference.text
                styled = style(text)
                if styled != text:
                    reference = _with_data(nlp.make_doc(styled), reference.user_data)
                # Numbered afresh, since ids may be missing, or repeat between files.
                place = {keys.CONVERSATION_ID: number, keys.UTTERANCE_INDEX: index}
                inputs = _Inputs(keys.read_inputs(reference) | place)
                yield Example(_with_data(nlp.make_doc(styled), inputs), reference)


class _Inputs(dict[Any, Any]):
    """spaCy deep-copies user data before every update, which nothing in these needs."""

    def __deepcopy__(self, memo: Any) -> dict[Any, Any]:
        return dict(self)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """The collector would visit every Doc again and again, and double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _load(nlp: Language, file: Path) -> Iterator[Doc]:
    try:
        docbin = DocBin().from_disk(file)
    except ValueError as error:
        raise InputError(file, "this is not a sound DocBin file") from error
    if None in docbin.user_data:
        raise InputError(file, "it has no speakers or acts. Use DocBin(store_user_data=True).")
    return from_docbin(docbin, nlp.vocab)


def _with_data(doc: Doc, user_data: dict) -> Doc:
    doc.user_data = user_data
    return doc
