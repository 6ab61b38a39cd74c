"""`turnda label` in one single-core process against `--jobs 2`. Usage: jobs.py [FILES]

The steady rate starts once two parts are labelled, which leaves out the start-up.
"""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_turnda.corpora.everyday import read_everyday

ROWS = 4000


def measure(folder: Path, jobs: int) -> tuple[float, float, list[bytes]]:
    output = folder / f"jobs-{jobs}"
    command = ["-m", "spacy_turnda", "label", folder / "in", "-o", output, "-j", str(jobs)]
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
    start = time.perf_counter()
    subprocess.run([sys.executable, *command], env=one_core, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    parts = sorted(output.glob("*.csv"))
    # A part is closed when the labels of the next come, so the last two end together.
    times = sorted(part.stat().st_mtime for part in parts)[:-1]
    rate = ROWS * (len(times) - 1) / (times[-1] - times[0])
    print(
        f"--jobs {jobs}: {seconds:.1f} s for {ROWS * len(parts):,} utterances, steady {rate:,.0f}/s"
    )
    return seconds, rate, [part.read_bytes() for part in parts]


def main(files: int = 8) -> None:
    dialogues = read_everyday(Path(__file__).parents[1] / "assets" / "everyday")["train"]
    said = [utterance for dialogue in dialogues for utterance in dialogue.utterances][:ROWS]
    rows = [(n // 200, utterance.speaker, utterance.text) for n, utterance in enumerate(said)]
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").mkdir()
        for number in range(files):
            with (folder / "in" / f"{number}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("conversation", "speaker", "text"), *rows])
        one, two = measure(folder, 1), measure(folder, 2)
    print(f"speed-up {one[0] / two[0]:.2f} in all, {two[1] / one[1]:.2f} steady")
    print("The outputs are identical." if one[2] == two[2] else "The outputs differ.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
