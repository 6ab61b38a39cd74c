"""`python -m spacy_turnda.workflow STEP`, as project.yml calls it."""

import re
import shlex
import sys
from pathlib import Path
from typing import Any

import psutil
import srsly
import typer
from spacy.cli._util import parse_config_overrides

from ..errors import TurndaError
from ..pipeline.labelling import load_pipeline
from ..training.run import use_best_device
from .bundle import bundle
from .convert import convert
from .evaluate import evaluate
from .fit import fit
from .reproduce import reproduce

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(convert)


@app.command("check-vars")
def check_vars() -> None:
    """Refuse a misspelt var. `spacy project run` ignores it, so read its command line."""
    project: Any = srsly.read_yaml("project.yml")
    # On Windows, a launcher stands between the two processes.
    callers = psutil.Process().parents()[: 2 if psutil.WINDOWS else 1]
    for argument in (argument for caller in callers for argument in caller.cmdline()):
        given = re.match(r"--vars\.([^=]*)", argument)
        if given and given[1] not in project["vars"]:
            raise TurndaError(f"Unknown var {given[1]!r}. There are: {', '.join(project['vars'])}.")


@app.command("fit")
def fit_step(
    corpus: str, config: str, teacher: Path | None = None, overrides: str = "", name: str = ""
) -> None:
    """Train into training/<corpus>-<config>, unless it is given another name."""
    settings = parse_config_overrides([f"--{s.removeprefix('--')}" for s in shlex.split(overrides)])
    if teacher:
        settings["paths.teacher"] = str(teacher)
    fit(corpus, config, name or f"{corpus}-{config}", settings)


@app.command("evaluate")
def evaluate_step(corpus: str, name: str, model: str | None = None, split: str = "test") -> None:
    """Score a pipeline, or the bundled model, into metrics/<name>.json."""
    use_best_device()
    evaluate(load_pipeline(model), corpus, name, split)


@app.command("bundle")
def bundle_step(model: str) -> None:
    """Replace the bundled model."""
    use_best_device()
    bundle(load_pipeline(model))


@app.command("reproduce")
def reproduce_step(skip: str = "") -> None:
    """Rerun the paper's experiments, less those named."""
    use_best_device()
    reproduce(skip.split())


if __name__ == "__main__":
    try:
        app()
    except (TurndaError, OSError) as error:
        sys.exit(f"Error: {error}")
