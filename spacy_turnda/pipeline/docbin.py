"""DocBin with user data, at several times the speed of its own methods.

For each Doc, DocBin makes a new msgpack codec, and srsly then searches every installed package
for plug-ins. One codec for all Docs writes and reads the same bytes.
"""

from collections.abc import Iterable, Iterator

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly.msgpack import Packer, Unpacker


def to_docbin(docs: Iterable[Doc]) -> DocBin:
    docbin, packer = DocBin(), Packer(use_bin_type=True)
    for doc in docs:
        docbin.add(doc)
        docbin.user_data.append(packer.pack(doc.user_data))
    docbin.store_user_data = True
    return docbin


def from_docbin(docbin: DocBin, vocab: Vocab) -> Iterator[Doc]:
    """Empties the DocBin of its user data."""
    packed, docbin.user_data = docbin.user_data, []
    unpacker = Unpacker(use_list=False, raw=False)
    for doc, user_data in zip(docbin.get_docs(vocab), packed, strict=True):
        if user_data is not None:
            unpacker.feed(user_data)
            doc.user_data = unpacker.unpack()
        yield doc
