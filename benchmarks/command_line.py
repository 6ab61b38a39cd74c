"""Time and peak memory of the `turnda` command, from `--help` to a million utterances."""

import argparse
import csv
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from texts import TEXT_SETS, Line, label, read_lines

TURNDA = [sys.executable, "-m", "spacy_turnda"]
MEETING = 1200
SAMPLES = 10


def measure(command: list, repeats: int = 1) -> tuple[float, float]:
    """The median seconds, and the peak megabytes."""
    # GNU time is small. A child of this process would report this one's peak as its own.
    timed = ["time", "--format", "%e %M", *map(os.fspath, command)]
    runs = []
    for _ in range(repeats):
        done = subprocess.run(timed, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        runs.append([float(figure) for figure in done.stderr.split()[-2:]])
    return median(seconds for seconds, _ in runs), max(peak for _, peak in runs) / 1024


def show(title: str, command: list, repeats: int) -> None:
    seconds, peak = measure(command, repeats)
    print(f"{title:32}{seconds:8.2f} s{peak:8,.0f} MB")


def write_webvtt(path: Path, lines: Iterable[Line]) -> None:
    def clock(seconds: int) -> str:
        return time.strftime("%H:%M:%S.000", time.gmtime(seconds))

    cues = (
        f"{clock(3 * n)} --> {clock(3 * n + 2)}\n<v {speaker}>{text}\n"
        for n, (_, speaker, text) in enumerate(lines)
    )
    path.write_text("\n".join(["WEBVTT\n", *cues]), "utf-8")


def endless(lines: list[Line]) -> Iterator[Line]:
    """Each lap has new conversation ids. A lap is far longer than any cache reaches."""
    for lap in count():
        for conversation, speaker, text in lines:
            yield f"{conversation}-{lap}", speaker, text


def stretches(lines: list[Line], size: int) -> list[Line]:
    """About `size` lines, from evenly spaced places."""
    starts = range(0, len(lines), len(lines) // SAMPLES)[:SAMPLES]
    return [line for start in starts for line in lines[start : start + size // SAMPLES]]


def label_table(folder: Path, lines: list[Line], model: list[str]) -> float:
    with (folder / "archive.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("conversation", "speaker", "text"), *lines])
    output = folder / f"labels-{len(lines)}.csv"
    seconds, peak = measure([*TURNDA, "label", folder / "archive.csv", "-o", output, *model])
    rate = len(lines) / seconds
    print(f"{f'{len(lines):,} utterances':32}{seconds:8.2f} s{peak:8,.0f} MB{rate:9,.0f}/s")
    return rate


def pipe_rate(model: str | None, lines: list[Line], warm_up: list[Line]) -> float:
    from spacy_turnda.pipeline.labelling import load_pipeline

    nlp = load_pipeline(model)
    sum(1 for _ in label(nlp, warm_up))
    start = time.perf_counter()
    return sum(1 for _ in label(nlp, lines)) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a trained pipeline (default: the bundled model)")
    parser.add_argument("--utterances", type=int, default=1_000_000, help="0 leaves this part out")
    parser.add_argument("--repeats", type=int, default=3, help="of each short command")
    options = parser.parse_args()
    model, repeats = ["--model", options.model] if options.model else [], options.repeats
    said = [line for corpus in TEXT_SETS.values() for line in read_lines(corpus)]

    with TemporaryDirectory() as name:
        folder = Path(name)
        ten, meeting = folder / "ten.txt", folder / "meeting.vtt"
        ten.write_text("".join(f"{speaker}: {text}\n" for _, speaker, text in said[:10]), "utf-8")
        write_webvtt(meeting, said[:MEETING])
        show("turnda --help", [*TURNDA, "--help"], repeats)
        show("spacy.blank", [sys.executable, "-c", "import spacy; spacy.blank('en')"], repeats)
        show("ten lines", [*TURNDA, "label", ten, *model], repeats)
        for kind in ("csv", "html"):
            command = [*TURNDA, "label", meeting, "--format", kind, *model]
            show(f"one-hour meeting to {kind}", command, repeats)
        if not options.utterances:
            return
        lines = list(islice(endless(said), options.utterances))
        tenth = stretches(lines, len(lines) // 10)
        label_table(folder, tenth, model)
        command_rate = label_table(folder, lines, model)
    rate = pipe_rate(options.model, tenth, said[-200:])
    print(f"nlp.pipe on the tenth: {rate:,.0f}/s. The command reaches {command_rate / rate:.0%}.")


if __name__ == "__main__":
    main()
