"""The corpora that models are trained and evaluated on, each read into train, dev and test."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..errors import TurndaError
from .ami import read_ami, read_ami_nods
from .ami_acts import label_ami
from .archive import AMI, HE2021, ICSI, SPLITS, Archive, Download, Splits
from .everyday import read_everyday
from .he2021 import read_he2021, repeated_test_ids
from .icsi import add_times_and_speakers, read_mrda_acts
from .swda_acts import read_swda_acts

__all__ = ["CORPORA", "SPLITS", "read_ami_nods", "read_corpus", "repeated_test_ids"]


@dataclass(frozen=True)
class Corpus:
    """Where a corpus comes from, how it is read, and the counts that a sound copy has."""

    download: Download
    read: Callable[[Archive], Splits]
    conversations: tuple[int, int, int]
    """In train, dev and test."""
    utterances: tuple[int, int] | None = None
    """In dev and test. Copies of the training splits differ."""
    extend: Callable[[Splits, Path], None] | None = None
    """Adds what another zip in the assets folder knows."""

    @property
    def file(self) -> str:
        return self.download.file

    @property
    def url(self) -> str:
        return self.download.url

    def verify(self, splits: Splits) -> None:
        conversations = tuple(len(splits[split]) for split in SPLITS)
        if conversations != self.conversations:
            raise ValueError(
                f"train, dev and test have {conversations} conversations, not {self.conversations}"
            )
        utterances = tuple(sum(len(c.utterances) for c in splits[split]) for split in SPLITS[1:])
        if self.utterances and utterances != self.utterances:
            raise ValueError(f"dev and test have {utterances} utterances, not {self.utterances}")


CORPORA = {
    "swda": Corpus(HE2021, partial(read_he2021, "swda"), (1003, 112, 19), (20218, 4514)),
    "mrda": Corpus(HE2021, partial(read_he2021, "mrda"), (51, 11, 11), (15372, 15053)),
    "dyda": Corpus(HE2021, partial(read_he2021, "dyda"), (11118, 1000, 1000), (8069, 7740)),
    "ami": Corpus(AMI, read_ami, (98, 20, 20)),
    "mrda-acts": Corpus(ICSI, read_mrda_acts, (51, 11, 11)),
}
CORPORA |= {
    "ami-acts": replace(CORPORA["ami"], read=partial(read_ami, label=label_ami)),
    "swda-acts": replace(CORPORA["swda"], read=read_swda_acts),
    "mrda-timed": replace(CORPORA["mrda"], extend=add_times_and_speakers),
}


def read_corpus(name: str, assets: str | Path) -> Splits:
    """Read one of `CORPORA`, or `everyday`, from the assets folder."""
    assets = Path(assets)
    if name == "everyday":
        return read_everyday(assets / name)
    if name not in CORPORA:
        raise TurndaError(f"Unknown corpus {name!r}. Choose from: {', '.join(CORPORA)}, everyday.")
    corpus = CORPORA[name]
    with corpus.download.open(assets) as archive:
        splits = corpus.read(archive)
        corpus.verify(splits)
    if corpus.extend:
        corpus.extend(splits, assets)
    for split, conversations in splits.items():
        for conversation in conversations:
            conversation.id = f"{name}-{split}-{conversation.id}"
    return splits
