"""Write the AMI meetings that have head gestures as transcripts and signal files.

python benchmarks/ami_nods.py assets ami-nods
turnda study ami-nods/transcripts --signals ami-nods/signals --signal nod
"""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from spacy_turnda.corpora import read_ami_nods, read_corpus


def write_table(path: Path, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([headers, *rows])


def main(assets: Path, output: Path) -> None:
    gestures = read_ami_nods(assets)
    for split in read_corpus("ami", assets).values():
        for meeting in split:
            name = meeting.id.rpartition("-")[2]
            if name not in gestures:
                continue
            write_table(
                output / "transcripts" / f"{name}.csv",
                ["speaker", "start", "end", "text", "act"],
                [(u.speaker, u.start, u.end, u.text, u.act) for u in meeting.utterances],
            )
            closing = max(u.end or 0 for u in meeting.utterances)
            for speaker, coded in gestures[name].items():
                # Six closing `off-camera` spans end before they start.
                own = [gesture for gesture in coded if gesture.start <= gesture.end]
                # Some speakers were coded for only part of a meeting.
                last = max(gesture.end for gesture in own)
                rows = [(0, own[0].start, "missing"), *own, (last, max(last, closing), "missing")]
                path = output / "signals" / f"{name}.{speaker}.csv"
                write_table(path, ["start", "end", "label"], rows)


if __name__ == "__main__":
    typer.run(main)
