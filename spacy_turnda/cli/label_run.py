"""One run of `turnda label`: read, label here or on workers, and write one file or many."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

from ..archive.fingerprint import fingerprint
from ..archive.workers import cluster_workers, local_workers
from ..conversation import Conversation
from ..errors import InputError, TurndaError
from ..mapping import Mapping
from ..report.destination import open_output
from ..signals import SignalSettings
from .formats import Format, within_limit, write_docbin, write_labels
from .inputs import merge_speakers, read_inputs
from .messages import show_note
from .tally import Tally, plural, progress_bar

Write = Callable[[Iterable[Conversation], BinaryIO], None]


@dataclass(kw_only=True)
class LabelRun:
    paths: list[Path]
    files: list[Path]
    reading: dict[str, Any]
    """Keywords of `read_conversations`."""
    mapping: Mapping
    recordings: SignalSettings
    merges: dict[str, str]
    model: str | None
    device: str | None
    format: Format
    by_speaker: bool
    jobs: int
    scheduler: str | None
    tally: Tally = field(default_factory=Tally)

    def write_file(self, output: Path | None) -> None:
        is_table = [file.suffix.lower() for file in self.files] in (
            [".csv"],
            [".tsv"],
            [".parquet"],
        )
        rows_as_read = not (self.merges or any((self.reading | {"act_column": None}).values()))
        # Whatever can fail quickly does so before the model is loaded.
        with open_output(output) as stream:
            conversations = iter(within_limit(self._read(self.files), self.format))
            if (first := next(conversations, None)) is None:
                raise TurndaError("Nothing to label.")
            with self._labelling(
                chain([first], conversations),
                progress=not stream.isatty(),
                one_table=is_table and rows_as_read and not output,
            ) as (labelled, write):
                write(labelled, stream)

    def write_parts(self, folder: Path) -> None:
        from ..archive.parts import open_parts

        inputs = {key: getattr(self.recordings, key) for key in ("folder", "offset", "frame_rate")}
        settings = {
            "model": fingerprint(self.model),
            "format": [self.format, self.by_speaker],
            "way of reading": [self.reading, self.merges],
            "choice of roles and signals": inputs | {"mapping": self.mapping.to_dict()},
        }
        with open_parts(folder, self.paths, self.files, self.format.suffix, settings) as parts:
            if parts.finished:
                show_note(f"{folder}: keeping {plural(len(parts.finished), 'finished part')}.")
            unfinished = (c for c in self._read(parts.to_read) if c.file not in parts.finished)
            conversations = self._each_file_within_limit(unfinished)
            if first := next(conversations, None):
                with self._labelling(chain([first], conversations)) as (labelled, write):
                    parts.write(labelled, write, self.tally.failed)
            elif not parts.finished:
                raise TurndaError("Nothing to label.")

    def _read(self, files: list[Path]) -> Iterator[Conversation]:
        conversations = read_inputs(files, self.paths, self.tally, **self.reading)
        return merge_speakers(conversations, self.merges)

    def _each_file_within_limit(self, read: Iterable[Conversation]) -> Iterator[Conversation]:
        for _, conversations in groupby(read, lambda conversation: conversation.file):
            try:
                yield from within_limit(conversations, self.format)
            except InputError as error:
                self.tally.fail(error)

    @contextmanager
    def _labelling(
        self, conversations: Iterable[Conversation], progress: bool = True, one_table: bool = False
    ) -> Iterator[tuple[Iterable[Conversation], Write]]:
        """The conversations, ready to be written, and the function that writes some of them."""
        with ExitStack() as stack:
            workers = None
            if self.scheduler:
                workers = stack.enter_context(cluster_workers(self.scheduler))
            elif self.jobs > 1:
                workers = stack.enter_context(local_workers(self.jobs))

            # Only now, so that the workers import torch while this process does.
            from ..archive.chunks import label_on_workers
            from ..tagger import Tagger

            if self.format == Format.SPACY:
                from ..pipeline.labelling import load_pipeline, tagger_of

                nlp = load_pipeline(self.model, self.device)
                tagger = tagger_of(nlp)
            else:
                tagger = Tagger.load(self.model, "cpu" if workers else self.device)
            tagger = tagger.with_mapping(self.mapping)
            advance = stack.enter_context(progress_bar(progress))
            counted = self.tally.count(conversations)
            ready = tagger.add_recorded_signals(counted, self.recordings, show_note)
            if self.format == Format.SPACY:
                yield map(tagger.set_roles, ready), partial(write_docbin, nlp, advance=advance)
                return
            write = partial(
                write_labels,
                format=self.format,
                acts=tagger.acts,
                model=self.model,
                by_speaker=self.by_speaker,
                one_table=one_table,
            )
            if workers:
                on_workers = partial(label_on_workers, workers, self.model, self.device)
                yield on_workers(self.mapping, ready, advance), write
            else:
                yield tagger.label(ready, advance), write
