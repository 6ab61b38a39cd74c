"""What `turnda label` reads: which files, and under which speakers' names."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import typer

from ..conversation import Conversation
from ..errors import InputError, TurndaError
from ..report.destination import open_output
from ..report.rows import COLUMNS
from ..transcripts import find_transcripts, read_conversations, read_tables
from ..transcripts.source import NotATranscript
from .messages import show_note
from .tally import Tally


def find_inputs(paths: list[Path], output: Path | None) -> list[Path]:
    """The files to read, without what an earlier run left at `output`."""
    files = find_transcripts(paths, show_note)
    if output is None:
        return files
    if output.is_dir():
        inside = output.resolve()
        if any(path.resolve().is_relative_to(inside) for path in paths):
            raise TurndaError(f"{output} holds one of the inputs. Write somewhere else.")
        # Unless its journal vouches for them, a folder with files in it is refused later.
        return [file for file in files if not file.resolve().is_relative_to(inside)]
    others = [file for file in files if not _is_same_file(file, output)]
    _refuse_to_overwrite(output, paths)
    if len(others) < len(files) and not _labels_any(output, others):
        _refuse_to_overwrite(output, files)
    return others


@contextmanager
def open_outputs(inputs: list[Any], *paths: Path | None) -> Iterator[list[BinaryIO | None]]:
    """Open them before the work, so that a bad path does not cost the whole run."""
    files = find_transcripts(filter(None, inputs))
    for path in filter(None, paths):
        _refuse_to_overwrite(path.expanduser(), files)
    with ExitStack() as stack:
        yield [stack.enter_context(open_output(p.expanduser())) if p else None for p in paths]


def _refuse_to_overwrite(output: Path, files: list[Path]) -> None:
    if any(_is_same_file(file, output) for file in files):
        raise TurndaError(f"{output} is one of the inputs. Write somewhere else.")


def _is_same_file(file: Path, output: Path) -> bool:
    source = 0 if str(file) == "-" else file
    exist = output.is_file() and os.path.exists(source)
    return exist and os.path.samestat(os.stat(source), output.stat())


def _labels_any(output: Path, files: list[Path]) -> bool:
    """Whether `output` is in our layout and about one of `files`. Labels whose transcripts
    are gone may be the only copy of the talk, so they count as a transcript."""
    if output.suffix.lower() == ".txt":
        with output.open(encoding="utf-8", errors="replace") as text:
            title, _, heading = (text.readline(1000).strip() for _ in range(3))
        is_ours = heading.endswith("conf  text") or heading.split()[:2] == ["speaker", "utterances"]
        named: Iterable[Any] = [title, title.partition(": ")[0]] if is_ours else []
    else:
        try:
            table = read_tables(output)[0]
            own = (set(COLUMNS), {"file", "conversation", "speaker", "utterances", "word_share"})
            is_ours = any(columns <= set(table.headers) for columns in own)
        except (InputError, IndexError):
            return False
        named = (row.get("file") for _, row in islice(table, 100_000)) if is_ours else []
    names = {file.name for file in files}
    return any(Path(str(name)).name in names for name in named)


def read_inputs(
    files: list[Path], paths: list[Path], tally: Tally, **options: Any
) -> Iterator[Conversation]:
    """Read `files`, which were found under `paths`. Only one that was named has to hold talk."""
    named = {"stdin", *map(str, paths)}

    def on_error(error: InputError) -> None:
        if isinstance(error, NotATranscript) and error.file not in named:
            show_note(f"{error.file}: skipped, as it {error.cause}")
        else:
            tally.fail(error)

    return read_conversations(files, on_error=on_error, on_note=show_note, **options)


def parse_merges(pairs: list[str]) -> dict[str, str]:
    merges: dict[str, str] = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in pair.partition("="))
        if not (old and new):
            raise typer.BadParameter(f"{pair!r} is not OLD=NEW.", param_hint="--merge-speaker")
        # A=B with B=C makes both C, in either order.
        new = merges.get(new, new)
        merges = {name: new if to == old else to for name, to in merges.items()} | {old: new}
    return merges


def merge_speakers(
    conversations: Iterable[Conversation], merges: dict[str, str]
) -> Iterator[Conversation]:
    unseen = set(merges)
    for conversation in conversations:
        for utterance in conversation.utterances:
            if utterance.speaker in merges:
                unseen.discard(utterance.speaker)
                utterance.speaker = merges[utterance.speaker]
        yield conversation
    for name in sorted(unseen):
        show_note(f"--merge-speaker: no speaker is called {name!r}")
