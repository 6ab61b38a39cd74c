"""Utterances a second for spacy-turnda and for other ways to run its encoder, on Linux.

turnda is timed from strings to labelled Docs. The peers only tokenise and encode. On a CPU
each contestant has a process of its own and the same two cores, and every round is new text.
"""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import numpy
import peers
from contest import CONTESTANTS, Course, compete
from exports import WRITERS, exported
from texts import TEXT_SETS, read_lines, take, texts_of

SINGLE_CALLS = 25
# int8 rounding alone takes RoBERTa-base down to about 0.5. Unrelated vectors give 0.
LOWEST_MATCH = 0.3
COLUMNS = {
    "rate": ("utterances/s", ",.0f"),
    "ratio": ("turnda's ratio", ".2f"),
    "peak_mb": ("peak MB", ",.0f"),
    "single_ms": ("one call, ms", ".2f"),
    "match": ("float32 match", ".3f"),
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", help="a trained pipeline (default: the bundled model)")
    add("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="what the peers run")
    add("--utterances", type=int, help="in a round (2,000; with --model 700; on a GPU 16,000)")
    add("--rounds", type=int, default=2)
    add("--device", choices=CONTESTANTS, default="cpu")
    add("--only", nargs="+", choices=CONTESTANTS["cpu"], help="run turnda and only these")
    add("--json", type=Path)
    options = parser.parse_args()
    usual = 16_000 if options.device == "cuda" else 700 if options.model else 2000
    options.utterances = options.utterances or usual
    return options


def lay_out(options: argparse.Namespace) -> Course:
    rounds, singles, warm_up = {}, {}, []
    for key, corpus in TEXT_SETS.items():
        lines = read_lines(corpus)
        rounds[key] = [take(lines, options.utterances) for _ in range(options.rounds)]
        singles[key] = texts_of(take(lines, 8 * SINGLE_CALLS)[::8])
        warm_up += take(lines, 1 + options.utterances // (10 if options.device == "cpu" else 3))
    return Course(
        model=options.model,
        encoder=options.encoder,
        device=options.device,
        rounds=rounds,
        singles=singles,
        warm_up=warm_up,
        checks=[text for texts in singles.values() for text in texts[:10]],
    )


def int8_multiply_adds_a_second() -> float:
    import torch

    size, best = 2048, float("inf")
    torch.set_num_threads(peers.CORES)
    left, right = torch.randint(-127, 128, (2, size, size), dtype=torch.int8)
    for operand in [right, right.t()] * 10:
        start = time.perf_counter()
        torch._int_mm(left, operand)
        best = min(best, time.perf_counter() - start)
    return size**3 / best


def multiply_adds(network, texts: list[str]) -> float:
    """For each utterance: distinct texts once, and the last layer for [CLS] rows only."""
    shape = network.encoder.transformer.shape
    width, lower = shape.width, shape.depth - 1
    lengths = numpy.array([len(ids) for ids in set(network.encoder.tokenizer(texts).values())])
    key_and_value, rest = 2 * width**2, 2 * width**2 + 2 * width * shape.inner_width
    products = lengths * shape.depth * key_and_value + (lengths * lower + 1) * rest
    attention = 2 * width * lengths * (lengths * lower + 1)
    head = [*network.grus.parameters(), *network.output.parameters()]
    return (products + attention).sum() / len(texts) + sum(p.numel() for p in head if p.ndim == 2)


def describe_texts(course: Course, network) -> dict[str, dict]:
    tokenize, facts = peers.load_tokenizer(course.encoder), {}
    for key, rounds in course.rounds.items():
        texts = [texts_of(lines) for lines in rounds]
        facts[key] = {
            "repeats": mean(1 - len(set(part)) / len(part) for part in texts),
            "tokens": mean(len(ids) for part in texts for ids in tokenize(part)),
            "multiply_adds": [multiply_adds(network, part) for part in texts],
        }
    return facts


def match(vectors: numpy.ndarray, exact: numpy.ndarray) -> float:
    """Mean cosine, without the large part that all [CLS] vectors have in common."""
    a, b = vectors - exact.mean(0), exact - exact.mean(0)
    return float(((a * b).sum(1) / numpy.sqrt((a * a).sum(1) * (b * b).sum(1))).mean())


def run(name: str, course: Course, exact: numpy.ndarray) -> dict:
    start = time.perf_counter()
    if course.device == "cuda":
        result = compete(name, course)
    else:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            result = process.submit(compete, name, course).result()
    print(f"{name}: {time.perf_counter() - start:.0f} s, {result['setup']}", file=sys.stderr)
    if (vectors := result.pop("vectors")) is not None:
        result["match"] = match(vectors, exact)
        if not result["match"] >= LOWEST_MATCH:
            raise SystemExit(f"{name} gives wrong vectors: they match by {result['match']:.2f}.")
    return result


def report(key: str, facts: dict, results: dict[str, dict], ceiling: float | None) -> None:
    rows = {name: result["sets"][key] for name, result in results.items()}
    ours = rows["turnda"]
    print(f"\n{key}: {facts['repeats']:.0%} repeats, {facts['tokens']:.1f} tokens an utterance")
    print(" " * 20 + "".join(f"{title:>16}" for title, _ in COLUMNS.values()))
    for name, row in rows.items():
        row |= {"ratio": ours["rate"] / row["rate"], "match": results[name].get("match")}
        cells = (format(row[c], form) if row[c] else "-" for c, (_, form) in COLUMNS.items())
        print(f"{name:20}" + "".join(f"{cell:>16}" for cell in cells))
    if rivals := [name for name in rows if rows[name]["match"] is not None]:
        best = max(rivals, key=lambda name: rows[name]["rate"])
        quickest = min(rivals, key=lambda name: rows[name]["single_ms"])
        print(f"turnda runs at {rows[best]['ratio']:.2f} times the best peer, {best}.")
        single = ours["single_ms"] / rows[quickest]["single_ms"]
        print(f"One call takes {single:.2f} of the time of the quickest peer, {quickest}.")
    if ceiling:
        ours["share"] = median(numpy.multiply(ours["rates"], facts["multiply_adds"])) / ceiling
        print(f"It reaches {ours['share']:.0%} of the int8 rate of {2 * ceiling / 1e9:,.0f} GOP/s.")


def main() -> None:
    options, ceiling = parse_options(), None
    os.environ |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}
    if options.device == "cuda":
        import spacy

        spacy.require_gpu()
    else:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: peers.CORES])
        os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "RAYON_NUM_THREADS"], str(peers.CORES))
        for name in WRITERS:
            exported(options.encoder, name)
        ceiling = int8_multiply_adds_a_second()

    from spacy_turnda.pipeline.component import find_component
    from spacy_turnda.pipeline.labelling import load_pipeline

    course = lay_out(options)
    network = find_component(load_pipeline(options.model)).tagger.network
    facts, shape = describe_texts(course, network), network.encoder.transformer.shape
    exact = peers.authors(course.encoder, course.device)(course.checks, peers.CHUNK)
    print(f"turnda: {options.model or 'bundled'}, {shape.depth} layers of width {shape.width}.")
    print(f"Peers: {options.encoder}. Rounds: {options.rounds} of {options.utterances:,}.")
    results = {
        name: run(name, course, exact)
        for name in CONTESTANTS[course.device]
        if name == "turnda" or not options.only or name in options.only
    }
    for key in TEXT_SETS:
        report(key, facts[key], results, ceiling)
    if options.json:
        figures = {"options": vars(options), "ceiling": ceiling, "texts": facts, "results": results}
        options.json.write_text(json.dumps(figures, indent=1, default=str))


if __name__ == "__main__":
    main()
