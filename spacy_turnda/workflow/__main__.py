"""`python -m spacy_turnda.workflow STEP`, as project.yml calls it."""

import re
import sys
from typing import Annotated, Any

import psutil
import srsly
import typer
from spacy.cli._util import parse_config_overrides

from ..errors import TurndaError
from ..stopping import exiting_when_stopped
from ..tagger import Tagger
from .bundle import bundle
from .convert import convert
from .evaluate import evaluate
from .fit import fit
from .reproduce import reproduce

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(convert)

# project.yml quotes nothing, because on Windows the quotes would reach us. So a var with spaces
# comes as several words.
Words = Annotated[list[str] | None, typer.Argument()]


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


@app.command("fit", context_settings={"ignore_unknown_options": True})
def fit_step(
    corpus: str, config: str, overrides: Words = None, name: str = "", device: str = "auto"
) -> None:
    """Train into training/<corpus>-<config>, unless it is given another name."""
    fit(corpus, config, name or f"{corpus}-{config}", read_overrides(overrides or []), device)


def read_overrides(words: list[str]) -> dict[str, Any]:
    """Each `a.b=c` starts a setting, whose value runs on to the next one."""
    text = " ".join(word for word in words if word != "--overrides")
    stray, *parts = re.split(r"(?:^|\s+)(?:--)?([\w-]+(?:\.[\w@-]+)+)=", text.strip())
    if stray:
        raise TurndaError(f"The override {stray!r} is not of the form section.setting=value.")
    settings = zip(parts[::2], parts[1::2], strict=True)
    return parse_config_overrides([f"--{name}={_unquoted(value)}" for name, value in settings])


def _unquoted(value: str) -> str:
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", value)


@app.command("evaluate")
def evaluate_step(
    corpus: str, name: str, model: str | None = None, split: str = "test", device: str = "auto"
) -> None:
    """Score a pipeline, or the bundled model, into metrics/<name>.json."""
    evaluate(Tagger.load(model, device), corpus, name, split)


@app.command("bundle")
def bundle_step(model: str, device: str = "auto") -> None:
    """Replace the bundled model."""
    bundle(Tagger.load(model, device))


@app.command("reproduce")
def reproduce_step(skip: Words = None, device: str = "auto") -> None:
    """Rerun the paper's experiments, less those named."""
    reproduce(skip or [], device)


if __name__ == "__main__":
    try:
        with exiting_when_stopped():
            app()
    except (TurndaError, OSError) as error:
        sys.exit(f"Error: {error}")
