"""Fetching a corpus and converting it to DocBin."""

import shutil
from http.client import HTTPException
from itertools import chain
from pathlib import Path
from urllib.request import urlopen
from zipfile import is_zipfile

import spacy
from tqdm import tqdm

from ..corpora import CORPORA, SPLITS, read_corpus
from ..corpora.archive import Splits
from ..errors import InputError
from ..signals import add_timing_signals
from ..training.reader import write_docbin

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
    unfinished = path.with_suffix(".part")
    try:
        with (
            urlopen(url, timeout=60) as response,
            tqdm.wrapattr(response, "read", response.length, desc=path.name) as source,
            unfinished.open("wb") as file,
        ):
            shutil.copyfileobj(source, file)
        # The connection may close early, or a proxy answer with its log-in page.
        if not is_zipfile(unfinished):
            raise HTTPException("what arrived is not a whole zip")
        unfinished.replace(path)
    except (OSError, HTTPException) as error:
        cause = f"the download failed ({error}). Fetch {url} and save it under this name."
        raise InputError(path, cause) from error
    finally:
        unfinished.unlink(missing_ok=True)
