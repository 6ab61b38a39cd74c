"""Time and memory of one long live conversation, by fifths. Usage: live.py [UTTERANCES]"""

import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy
import psutil

from spacy_turnda import LiveConversation
from spacy_turnda.corpora.everyday import read_everyday
from spacy_turnda.pipeline.labelling import load_pipeline


def main(count: int = 5000) -> None:
    dialogues = read_everyday(Path(__file__).parents[1] / "assets" / "everyday")["train"]
    said = cycle(utterance for dialogue in dialogues for utterance in dialogue.utterances)
    live = LiveConversation(load_pipeline(None))
    for fifth in range(1, 6):
        times = []
        for utterance in islice(said, count // 5):
            start = time.perf_counter()
            live.add(utterance.speaker, utterance.text)
            times.append(1000 * (time.perf_counter() - start))
        median, slow = numpy.percentile(times, [50, 95])
        print(
            f"up to {fifth * len(times):7,}: median {median:.2f} ms, 95th percentile "
            f"{slow:.2f} ms, {psutil.Process().memory_info().rss / 2**20:.0f} MB resident"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
