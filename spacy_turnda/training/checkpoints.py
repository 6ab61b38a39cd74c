"""Saved pipelines that load whenever the run that writes them is killed."""

import shutil
from pathlib import Path

from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST, DIR_MODEL_LAST

# Whatever is half written or half deleted lies here.
SCRATCH = ".scratch"


def save_checkpoint(nlp: Language, output: Path, is_best: bool) -> None:
    scratch = _empty_scratch(output)
    nlp.to_disk(scratch / DIR_MODEL_LAST)
    if is_best:
        shutil.copytree(scratch / DIR_MODEL_LAST, scratch / DIR_MODEL_BEST)
        move_pipeline(scratch / DIR_MODEL_BEST, output / DIR_MODEL_BEST)
    move_pipeline(scratch / DIR_MODEL_LAST, output / DIR_MODEL_LAST)
    shutil.rmtree(scratch)


def remove_checkpoints(output: Path) -> None:
    scratch = _empty_scratch(output)
    for name in (DIR_MODEL_BEST, DIR_MODEL_LAST):
        if (output / name).exists():
            (output / name).rename(scratch / name)
    shutil.rmtree(scratch)


def move_pipeline(draft: Path, target: Path) -> None:
    """Put a checkpoint in the place of an earlier one from the same run.

    A folder cannot be replaced in one step, but a file can, and any mix of their files loads.
    """
    if not target.exists():
        draft.rename(target)
    elif draft.is_file():
        draft.replace(target)
    else:
        for part in list(draft.iterdir()):
            move_pipeline(part, target / part.name)


def _empty_scratch(output: Path) -> Path:
    shutil.rmtree(output / SCRATCH, ignore_errors=True)
    (output / SCRATCH).mkdir(parents=True)
    return output / SCRATCH
