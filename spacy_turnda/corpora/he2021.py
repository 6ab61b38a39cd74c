"""SwDA, MRDA and DailyDialog as He, Tavabi, Lerman and Soleymani (2021) prepared them."""

import csv
import io
import re
from importlib.resources import files
from itertools import groupby
from operator import itemgetter

from ..conversation import Conversation, Utterance
from .archive import Archive, Splits

_FILES = {"train": "train.csv", "dev": "val.csv", "test": "test.csv"}


def read_he2021(corpus: str, archive: Archive) -> Splits:
    """Read `swda`, `mrda` or `dyda`, with the text exactly as the files have it."""
    acts, topics = _names(corpus, "act"), _names(corpus, "topic")
    splits: Splits = {}
    for split, file in _FILES.items():
        table = io.StringIO(archive.read(f"{corpus}/{file}").decode(), newline="")
        splits[split] = []
        for number, group in groupby(csv.DictReader(table), itemgetter("conv_id")):
            rows = list(group)
            utterances = [Utterance(r["text"], r["speaker"], act=acts[r["act"]]) for r in rows]
            if corpus == "mrda":
                _turn_changes_into_speakers(utterances)
            splits[split].append(Conversation(number, utterances, topics.get(rows[0]["topic"])))
    return splits


def repeated_test_ids(splits: Splits) -> set[str]:
    """The test conversations that also stand in training, ignoring case and punctuation."""
    seen = {_wording(conversation) for conversation in splits["train"]}
    return {conversation.id for conversation in splits["test"] if _wording(conversation) in seen}


def _wording(conversation: Conversation) -> str:
    return re.sub(r"[\W_]+", "", "".join(u.text for u in conversation.utterances).lower())


def _names(corpus: str, column: str) -> dict[str, str]:
    lines = files(__package__).joinpath("labels.csv").read_text("utf-8").splitlines()
    return {
        row["id"]: row["name"]
        for row in csv.DictReader(lines)
        if (row["corpus"], row["column"]) == (corpus, column)
    }


def _turn_changes_into_speakers(utterances: list[Utterance]) -> None:
    """MRDA's speaker column is 1 where the speaker changed, and does not say who spoke."""
    changes = 0
    for utterance in utterances:
        changes += utterance.speaker == "1"
        utterance.speaker = str(changes % 2)
