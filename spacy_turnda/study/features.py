"""What the classifiers know about each utterance: its dialogue, its task and its signals."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import snowballstemmer
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer

from ..conversation import Conversation
from ..errors import TurndaError
from ..signals.names import HISTORY, earlier, family, is_task, is_windowed

if TYPE_CHECKING:
    from spacy.language import Language

_TOKEN = re.compile(r"\w+(?:['’-]\w+)*|[?!]")
MAX_SIGNAL_FEATURES = 1000


def _indicators(facts: Sequence[list[str]]) -> sparse.csr_matrix:
    """A column for each fact, and one of zeros, as scikit-learn takes no empty matrix."""
    binarizer = MultiLabelBinarizer(classes=sorted({""}.union(*facts)), sparse_output=True)
    return sparse.csr_matrix(binarizer.fit_transform(facts), dtype=float)


class Features:
    """Matrices with a row for every utterance of the conversations, studied or not."""

    def __init__(self, conversations: Sequence[Conversation], parser: "Language | None") -> None:
        self.utterances = [u for c in conversations for u in c.utterances]
        lengths = [len(c.utterances) for c in conversations]
        self.conversation = np.repeat(np.arange(len(lengths)), lengths)
        self.position = np.array([index for length in lengths for index in range(length)])

        names = {name for u in self.utterances for name in u.signals or ()}
        # Task features are part of the baseline, unless there is nothing else to compare.
        task = set() if all(map(is_task, names)) else set(filter(is_task, names))
        self.task_in_baseline = bool(task)
        compared = sorted(names - task)
        self.families = sorted(set(map(family, compared)))
        self.signal_names, self.signals, self.has_signal = self._signals(compared)

        stem = cache(snowballstemmer.stemmer("porter").stemWord)
        syntax = self._syntax(parser) if parser else [[]] * len(self.utterances)
        self.context = _indicators(
            [
                [f"word {stem(word)}" for word in _TOKEN.findall(u.text.lower())]
                + [name for name, value in (u.signals or {}).items() if value and name in task]
                + [*self._speakers(row), *syntax[row]]
                for row, u in enumerate(self.utterances)
            ]
        )

    def baseline(self, acts: Sequence[object]) -> sparse.csr_matrix:
        """Everything but the compared signals, given the act to assume for each utterance."""
        history = [
            [f"{back} {acts[row - back]}" for back in range(1, min(position, HISTORY) + 1)]
            for row, position in enumerate(self.position)
        ]
        return sparse.hstack([self.context, _indicators(history)], format="csr")

    def _speakers(self, row: int) -> Iterator[str]:
        current = self.utterances[row]
        for back in range(min(self.position[row], HISTORY) + 1):
            other = self.utterances[row - back]
            yield f"speaker {back} {other.role or other.speaker}"
            yield f"same speaker {back} {other.speaker == current.speaker}"

    def _syntax(self, parser: "Language") -> list[list[str]]:
        facts: dict[str, list[str]] = {}
        texts = list(dict.fromkeys(u.text for u in self.utterances if u.text.strip()))
        for text, doc in zip(texts, parser.pipe(texts), strict=True):
            if not doc.has_annotation("DEP"):
                raise TurndaError("That pipeline has no parser. Try en_core_web_sm.")
            root = next(doc.sents).root
            children = [child.dep_ for child in root.children if child.dep_ != "punct"][:2]
            facts[text] = [f"syntax {n} {tag}" for n, tag in enumerate([root.tag_, *children])]
        return [facts.get(u.text, []) for u in self.utterances]

    def _signals(self, names: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Names, values with NaN for missing, and which rows have a signal of their own."""
        # Face and task signals bring their own history.
        to_shift = [n for n, name in enumerate(names) if not (is_windowed(name) or is_task(name))]
        if len(names) + HISTORY * len(to_shift) > MAX_SIGNAL_FEATURES:
            raise TurndaError(
                f"The signals make more than {MAX_SIGNAL_FEATURES:,} features. "
                "Use fewer, and no column of free text."
            )
        place = {name: column for column, name in enumerate(names)}
        values = np.full((len(self.utterances), len(names)), np.nan, np.float32)
        for row, utterance in enumerate(self.utterances):
            for name, value in (utterance.signals or {}).items():
                if name in place:
                    values[row, place[name]] = value
        for kind in self.families:
            # Where one category is known, the others are absent.
            columns = [place[name] for name in names if family(name) == kind]
            known = np.flatnonzero(~np.isnan(values[:, columns]).all(1))
            for column in columns:
                if "=" in names[column][len(kind) :]:
                    values[known, column] = np.nan_to_num(values[known, column])

        blocks = [values]
        for back in range(1, HISTORY + 1):
            shifted = np.roll(values[:, to_shift], back, 0)
            shifted[self.position < back] = np.nan
            blocks.append(shifted)
            names = names + [earlier(names[column], back) for column in to_shift]
        return names, np.hstack(blocks), np.isfinite(values).sum(1) > 0
