"""DocBin with user data, at several times the speed of its own methods.

For each Doc, DocBin makes a new msgpack codec, and srsly then searches every installed package
for plug-ins. One codec for all Docs writes and reads the same bytes.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy.attrs import ORTH
from spacy.strings import StringStore
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly.msgpack import Packer, Unpacker

from .extensions import UserData


class Row(NamedTuple):
    """All that the model reads of a Doc."""

    text: str
    user_data: UserData


def to_docbin(docs: Iterable[Doc]) -> DocBin:
    docbin, packer = DocBin(), Packer(use_bin_type=True)
    for doc in docs:
        docbin.add(doc)
        docbin.user_data.append(packer.pack(doc.user_data))
    docbin.store_user_data = True
    return docbin


def docbin_rows(docbin: DocBin) -> Iterator[Row]:
    """Without making Docs."""
    strings, orth = StringStore(docbin.strings), docbin.attrs.index(ORTH)
    unpacker = Unpacker(use_list=False, raw=False)
    for tokens, spaces, packed in zip(docbin.tokens, docbin.spaces, docbin.user_data, strict=True):
        words = zip(tokens[:, orth].tolist(), spaces.ravel().tolist(), strict=True)
        unpacker.feed(packed)
        yield Row("".join(strings[word] + " " * space for word, space in words), unpacker.unpack())


def docbin_docs(docbin: DocBin, vocab: Vocab) -> Iterator[Doc]:
    """Without their user data, of which this empties the DocBin."""
    docbin.user_data = []
    return docbin.get_docs(vocab)
