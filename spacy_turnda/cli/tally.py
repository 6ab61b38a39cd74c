"""What a run read and could not read: its progress bar and its closing lines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..conversation import Conversation
from .messages import show_error, show_note

_MAX_LISTED_FILES = 20


class Tally:
    def __init__(self) -> None:
        self.failures = 0
        self._conversations = 0
        self._utterances: Counter[str | None] = Counter()

    def fail(self, error: Exception) -> None:
        self.failures += 1
        show_error(error)

    def count(
        self, conversations: Iterable[Conversation], progress: bool
    ) -> Iterator[Conversation]:
        """Pass conversations on. Long work shows a bar, if standard error is a terminal."""
        from tqdm import tqdm

        disable = None if progress else True
        with tqdm(
            desc="Labelling", unit=" utterances", delay=1, leave=False, disable=disable
        ) as bar:
            for conversation in conversations:
                self._conversations += 1
                self._utterances[conversation.file] += len(conversation.utterances)
                yield conversation
                bar.update(len(conversation.utterances))

    def show(self, output: Path | None) -> None:
        files = list(self._utterances)
        if 1 < len(files) <= _MAX_LISTED_FILES:
            for file, count in self._utterances.items():
                show_note(f"{file}: {_plural(count, 'utterance')}")
        show_note(
            f"Labelled {_plural(self._utterances.total(), 'utterance')} "
            f"in {_plural(self._conversations, 'conversation')} "
            f"from {files[0] if len(files) == 1 else _plural(len(files), 'file')}."
            + (f" Wrote {output}." if output else "")
            + (f" {_plural(self.failures, 'file')} could not be read." if self.failures else "")
        )


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
