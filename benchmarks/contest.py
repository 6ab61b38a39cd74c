"""The contestants of speed.py, and how one is tuned and timed."""

import gc
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import peers
from texts import Line, label, texts_of


@dataclass(frozen=True, kw_only=True)
class Course:
    """What every contestant gets. The rounds, single calls and warm-up share no line."""

    model: str | None
    encoder: str
    device: str
    rounds: dict[str, list[list[Line]]]
    singles: dict[str, list[str]]
    warm_up: list[Line]
    checks: list[str]


@dataclass(frozen=True)
class Peer:
    load: Callable[..., peers.Encode]
    sizes: Sequence[int] = (192, 512, 1536)
    setups: Sequence[dict] = ({},)
    stride: int = 1
    """Run one utterance in so many."""

    def start(self, course: Course, setup: dict) -> tuple[Callable, Callable]:
        """Functions for many lines with a batch size, and for a few texts."""
        encode = self.load(course.encoder, course.device, **setup)
        return (
            lambda lines, size: encode(texts_of(lines[:: self.stride]), size),
            lambda texts: encode(texts, peers.CHUNK),
        )


@dataclass(frozen=True)
class Turnda:
    precision: str
    sizes: Sequence[int | None] = (None,)
    setups: Sequence[dict] = ({},)

    def start(self, course: Course, setup: dict) -> tuple[Callable, Callable]:
        import spacy

        config = {"precision": self.precision}
        if course.model:
            nlp = spacy.load(course.model, config={"components": {"turn_dialogue_act": config}})
        else:
            nlp = spacy.blank("en")
            nlp.add_pipe("turn_dialogue_act", config=config)
        return (
            lambda lines, size: [doc._.dialogue_act for doc in label(nlp, lines, size)],
            lambda texts: [nlp(text) for text in texts],
        )


LAYOUTS = ({"workers": 1}, {"workers": peers.CORES})
CONTESTANTS: dict[str, dict[str, Peer | Turnda]] = {
    "cpu": {
        "turnda": Turnda("auto"),
        "turnda-float32": Turnda("float32"),
        "authors": Peer(peers.authors, [4]),
        "spacy-transformers": Peer(peers.spacy_transformers, [8, 32, 1000], stride=7),
        "transformers-bf16": Peer(peers.transformers, setups=LAYOUTS),
        "onnxruntime-int8": Peer(peers.onnxruntime, setups=LAYOUTS),
        "openvino-bf16": Peer(partial(peers.openvino, file="float.onnx"), setups=LAYOUTS),
        "openvino-int8": Peer(partial(peers.openvino, file="int8.xml"), setups=LAYOUTS),
        "ctranslate2-int8": Peer(peers.ctranslate2, setups=LAYOUTS),
    },
    "cuda": {
        "turnda": Turnda("auto", [1000, 4000, 16000]),
        "spacy-transformers": Peer(peers.spacy_transformers, [256, 1000], stride=7),
        "transformers-bf16": Peer(peers.transformers, [4096, 16384, 65536]),
    },
}


def rate(run: Callable, *arguments) -> float:
    """Results a second. They come back in main memory, which waits for a GPU to finish."""
    gc.collect()
    start = time.perf_counter()
    results = run(*arguments)
    return len(results) / (time.perf_counter() - start)


def median_milliseconds(few: Callable, texts: list[str]) -> float:
    times = []
    for text in texts:
        start = time.perf_counter()
        few([text])
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def take_peak_megabytes() -> float:
    """The most that this process has held since the last call, as Linux tells it."""
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    Path("/proc/self/clear_refs").write_text("5")
    return int(kilobytes) / 1024


def compete(name: str, course: Course) -> dict:
    """Choose a setup and batch size on the warm-up text, then time each round once.

    The single calls get the setup that is best for them.
    """
    contestant, trials, singles = CONTESTANTS[course.device][name], [], []

    def warmed_up(setup: dict) -> tuple[Callable, Callable]:
        gc.collect()
        many, few = contestant.start(course, setup)
        many(course.warm_up, contestant.sizes[-1])
        return many, few

    for setup in contestant.setups:
        many = few = None
        many, few = warmed_up(setup)
        trials += [(rate(many, course.warm_up, size), size, setup) for size in contestant.sizes]
        singles.append({key: median_milliseconds(few, t) for key, t in course.singles.items()})
    _, size, setup = max(trials, key=lambda trial: trial[0])
    if setup != contestant.setups[-1]:
        many = few = None
        many, few = warmed_up(setup)

    on_cpu, sets = course.device == "cpu", {}
    if on_cpu:
        take_peak_megabytes()
    for key, rounds in course.rounds.items():
        rates = [rate(many, lines, size) for lines in rounds]
        sets[key] = {
            "rate": median(rates),
            "rates": rates,
            "peak_mb": take_peak_megabytes() if on_cpu else None,
            "single_ms": min(single[key] for single in singles),
        }
    vectors = few(course.checks) if isinstance(contestant, Peer) else None
    return {"setup": setup | {"size": size}, "sets": sets, "vectors": vectors}
