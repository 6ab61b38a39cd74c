"""Fetching a corpus and converting it to DocBin."""

from http.client import HTTPException
from itertools import chain
from pathlib import Path
from zipfile import is_zipfile

import spacy
from torch.hub import download_url_to_file
from tqdm import tqdm

from ..corpora import CORPORA, SPLITS, read_corpus
from ..corpora.archive import Splits
from ..errors import InputError
from ..pipeline.corpus import write_docbin
from ..signals import add_timing_signals

ASSETS = Path("assets")
CORPUS = Path("corpus")

# The bundled model's data, with how often each part counts in training. Meetings alone have
# few requests and next to no greetings or farewells.
BUNDLED_PARTS = {"ami-acts": 1, "mrda-acts": 1, "everyday": 3}


def fetch_corpus(name: str) -> Splits:
    """Read a corpus, downloading it first unless it is in the assets folder."""
    if name in CORPORA and not (ASSETS / CORPORA[name].file).exists():
        _download(CORPORA[name].url, ASSETS / CORPORA[name].file)
    splits = read_corpus(name, ASSETS)
    if name == "mrda-timed":
        for conversation in chain.from_iterable(splits.values()):
            add_timing_signals(conversation)
    return splits


def convert(corpus: str) -> None:
    """Write corpus/<name>/{train,dev,test}.spacy."""
    parts = BUNDLED_PARTS if corpus == "bundled" else {corpus: 1}
    read = {name: fetch_corpus(name) for name in parts}
    nlp = spacy.blank("en")
    for split in SPLITS:
        conversations = [
            conversation
            for name, copies in parts.items()
            for conversation in read[name][split] * (copies if split == "train" else 1)
        ]
        path = CORPUS / corpus / f"{split}.spacy"
        write_docbin(nlp, tqdm(conversations, str(path), unit=" conversations"), path)


def _download(url: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        download_url_to_file(url, str(path))
        # The connection may close early, or a proxy answer with its log-in page.
        if not is_zipfile(path):
            path.unlink()
            raise HTTPException("what arrived is not a whole zip")
    except (OSError, HTTPException) as error:
        cause = f"the download failed ({error}). Fetch {url} and save it under this name."
        raise InputError(path, cause) from error
