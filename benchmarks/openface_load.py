"""Time and peak memory for aligning two hours of OpenFace output: 216,000 rows of 714 columns."""

import random
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_turnda import Conversation, Utterance
from spacy_turnda.signals import SignalSettings, add_signals

FRAMES, RATE, FILLERS = 216_000, 30, 707


def main() -> None:
    rng = random.Random(0)
    filler = ", ".join(f"{rng.uniform(-400, 900):.1f}" for _ in range(FILLERS))
    names = ", ".join(f"x_{number}" for number in range(FILLERS))
    talk = Conversation("lesson", [Utterance("Hm.", "Ana", t) for t in range(3, 7200, 3)])
    with TemporaryDirectory() as folder:
        path = Path(folder, "lesson.Ana.csv")
        with path.open("w") as file:
            file.write(f"frame, face_id, timestamp, confidence, success, {names}, AU04_r, AU04_c\n")
            for n in range(FRAMES):
                unit = f"{rng.random():.2f}, {rng.random() < 0.02:.2f}"
                file.write(f"{n + 1}, 0, {n / RATE:.3f}, 0.98, 1, {filler}, {unit}\n")
        started = time.perf_counter()
        list(add_signals([talk], SignalSettings(folder=folder), print))
        seconds, size = time.perf_counter() - started, path.stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(f"{size / 1e6:,.0f} MB in {seconds:.1f} s, with {peak / 1e6:,.0f} MB of memory at most")


if __name__ == "__main__":
    main()
