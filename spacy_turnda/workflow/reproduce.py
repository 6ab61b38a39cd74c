"""The experiments of He et al. (2021), rerun with the `paper` config."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy
import srsly
from scipy.stats import binomtest

from ..errors import TurndaError
from ..tagger import Tagger
from .convert import CORPUS, convert
from .evaluate import METRICS, evaluate
from .fit import fit

MODEL = "components.turn_dialogue_act.model"


class Accuracy(NamedTuple):
    """In per cent, with a 95% interval that takes utterances as independent."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Experiment:
    corpus: str
    variant: str
    published: float | None
    overrides: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.corpus}-paper-{self.variant}".rstrip("-")

    def accuracy(self) -> Accuracy | None:
        """On the test set; None until it has been run."""
        path = METRICS / f"{self.name}.json"
        if not path.exists():
            return None
        figures: Any = srsly.read_json(path)
        scores = figures[f"{self.corpus} corpus"]
        right = round(scores["accuracy"] * scores["n"])
        low, high = binomtest(right, scores["n"]).proportion_ci()
        return Accuracy(100 * scores["accuracy"], 100 * low, 100 * high)


def _variant(name: str, setting: str, value: Any, **published: float | None) -> list[Experiment]:
    return [Experiment(corpus, name, it, {setting: value}) for corpus, it in published.items()]


def _chunks(corpus: str, published: dict[int, float | None]) -> list[Experiment]:
    return [
        Experiment(corpus, f"chunk-{size}", it, {"training.batcher.chunk_size": size})
        for size, it in published.items()
    ]


# The model itself has chunks of 128 on SwDA and of 350 on MRDA.
EXPERIMENTS = [
    Experiment("mrda", "", 91.4),
    Experiment("dyda", "", 86.9),
    Experiment("swda", "", 83.2),
    *_variant("no-turns", f"{MODEL}.turns", "none", mrda=90.7, dyda=86.8, swda=82.4),
    *_variant("topics", f"{MODEL}.topics", True, dyda=87.5, swda=82.4),
    *_variant("concat", f"{MODEL}.turns", "concat", mrda=None, dyda=None, swda=None),
    *_chunks("mrda", {85: 91.3, 175: 91.1, 700: 91.3}),
    *_chunks("swda", dict.fromkeys([32, 64, 85, 160, 196, 256, 300])),
]


def reproduce(skip: Sequence[str] = (), device: str = "auto") -> None:
    """Run what has no figures yet, and write metrics/reproduction.{md,png}."""
    if not find_spec("matplotlib"):
        raise TurndaError("The plot needs matplotlib. Install spacy-turnda's extra plot.")
    if unknown := set(skip).difference(experiment.name for experiment in EXPERIMENTS):
        raise TurndaError(f"There is no experiment {min(unknown)!r} to skip.")
    for experiment in EXPERIMENTS:
        if experiment.accuracy() is None and experiment.name not in skip:
            if not (CORPUS / experiment.corpus / "test.spacy").exists():
                convert(experiment.corpus)
            best = fit(experiment.corpus, "paper", experiment.name, experiment.overrides, device)
            evaluate(Tagger.load(best, device), experiment.corpus, experiment.name)
    lines = ["| Experiment | Published | Measured (95% interval) |", "|---|---|---|"]
    for experiment in sorted(EXPERIMENTS, key=lambda experiment: experiment.corpus):
        accuracy = experiment.accuracy()
        measured = "not run" if accuracy is None else "{:.1f} ({:.1f} to {:.1f})".format(*accuracy)
        lines.append(f"| `{experiment.name}` | {experiment.published or ''} | {measured} |")
    table = "\n".join(lines) + "\n"
    print(table)
    (METRICS / "reproduction.md").write_text(table)
    _plot()


def _plot() -> None:
    from matplotlib.figure import Figure

    corpora = ("swda", "mrda", "dyda")
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, corpus in zip(figure.subplots(1, len(corpora)), corpora, strict=True):
        runs = [experiment for experiment in EXPERIMENTS if experiment.corpus == corpus]
        names = [experiment.variant or "the model" for experiment in runs]
        axes.plot([run.published for run in runs], names, "x", label="published", zorder=3)
        value, low, high = numpy.array([run.accuracy() or [numpy.nan] * 3 for run in runs]).T
        errors = [value - low, high - value]
        axes.errorbar(value, names, xerr=errors, fmt="o", label="measured, with its 95% interval")
        axes.set(title=corpus, xlabel="test accuracy (%)", ylim=(len(runs) - 0.5, -0.5))
        axes.grid(axis="y", alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(METRICS / "reproduction.png", dpi=100)
