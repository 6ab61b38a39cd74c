"""The project's own model-labelled everyday dialogues.

In each `.txt` file, `# title` starts a dialogue and every other line is `speaker|act|text`.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path

from ..acts import ACTS
from ..conversation import Conversation, Utterance
from ..errors import InputError
from .archive import SPLITS, Splits


def read_everyday(folder: str | Path) -> Splits:
    """About a tenth of the dialogues are dev, chosen by title so that none moves as more come."""
    paths = sorted(Path(folder).glob("*.txt"))
    if not paths:
        raise InputError(folder, "no .txt dialogues here. The repository has them in assets/.")
    splits: Splits = {split: [] for split in SPLITS}
    for path in paths:
        for title, dialogue in _read_dialogues(path):
            splits["train" if zlib.crc32(title.encode()) % 10 else "dev"].append(dialogue)
    return splits


def _read_dialogues(path: Path) -> Iterator[tuple[str, Conversation]]:
    dialogues: list[tuple[str, list[Utterance]]] = []
    try:
        content = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(path, "this is not UTF-8 text. Save it as UTF-8.") from error
    for number, line in enumerate(map(str.strip, content.split("\n")), 1):
        if line.startswith("#"):
            dialogues.append((line.lstrip("# "), []))
        elif line:
            if not dialogues:
                raise InputError(path, "expected '# title' before the first utterance", number)
            dialogues[-1][1].append(_read_utterance(line, path, number))
    for index, (title, utterances) in enumerate(dialogues, 1):
        if utterances:
            yield title, Conversation(f"everyday-{path.stem}-{index}", utterances, file=str(path))


def _read_utterance(line: str, path: Path, number: int) -> Utterance:
    fields = [field.strip() for field in line.split("|", 2)]
    if len(fields) < 3 or not all(fields):
        raise InputError(path, "expected 'speaker|act|text'", number)
    speaker, act, text = fields
    if act.lower() not in ACTS:
        raise InputError(path, f"unknown act {act!r}. The acts are: {', '.join(ACTS)}", number)
    return Utterance(text, speaker, act=act.lower(), line=number)
