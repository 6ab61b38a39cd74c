"""What a run read and could not read: its progress bar and its closing lines."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..conversation import Conversation
from ..errors import InputError
from .messages import show_error, show_note

_MAX_LISTED_FILES = 20


class Tally:
    def __init__(self) -> None:
        self.failed: set[str] = set()
        self._conversations = 0
        self._utterances: Counter[str | None] = Counter()

    def fail(self, error: InputError) -> None:
        self.failed.add(error.file)
        show_error(error)

    def count(self, conversations: Iterable[Conversation]) -> Iterator[Conversation]:
        for conversation in conversations:
            self._conversations += 1
            self._utterances[conversation.file] += len(conversation.utterances)
            yield conversation

    def show(self, output: Path | None) -> None:
        files, failures = list(self._utterances), len(self.failed)
        if 1 < len(files) <= _MAX_LISTED_FILES:
            for file, count in self._utterances.items():
                show_note(f"{file}: {plural(count, 'utterance')}")
        show_note(
            f"Labelled {plural(self._utterances.total(), 'utterance')} "
            f"in {plural(self._conversations, 'conversation')} "
            f"from {files[0] if len(files) == 1 else plural(len(files), 'file')}."
            + (f" Wrote {output}." if output and files else "")
            + (f" {plural(failures, 'file')} could not be read." if failures else "")
        )


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[int], object]]:
    """Long work shows a bar, if standard error is a terminal."""
    from tqdm import tqdm

    disable = None if wanted else True
    with tqdm(
        desc="Labelling", unit=" utterances", delay=1, miniters=0, leave=False, disable=disable
    ) as bar:
        yield bar.update


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
