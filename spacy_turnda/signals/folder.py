"""A folder of signal files, matched to conversations and speakers by name and then by time."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from math import isnan
from pathlib import Path

import numpy as np

from ..conversation import Conversation
from ..errors import InputError
from ..transcripts.source import Source
from .cells import find_header, read_time
from .files import SUFFIXES, Recording, read_recording, signal_tables
from .names import HISTORY, earlier, name_key, windowed
from .settings import SignalSettings
from .tasks import Action, task_signals
from .tracks import Track, showed

MAX_LABELS = 50
_LARGEST_INTERVAL_FILE = 2**24
# Gestures and task actions are sparse, so all of them may fall a little outside the talk.
_CLOCK_SLACK = 60.0

Tracks = dict[tuple[str, str], list[Track]]
"""By speaker and signal, on the transcript's clock."""


class SignalFolder:
    def __init__(self, settings: SignalSettings, on_note: Callable[[str], object]) -> None:
        self.settings, self.on_note = settings, on_note
        self.path = Path(settings.folder or "").expanduser()
        if not self.path.is_dir():
            raise InputError(self.path, "is not a folder of signal files")
        self.files = [
            file
            for file in sorted(self.path.rglob("[!.~]*"))
            if file.suffix.lower() in SUFFIXES and file.is_file()
        ]
        self.offsets: dict[str, float] = {}
        for file in [file for file in self.files if file.stem.lower() == "offsets"]:
            self.offsets |= _read_offsets(Source(file, str(file)))
            self.files.remove(file)
        self.by_prefix: dict[str, list[Path]] = defaultdict(list)
        for file in self.files:
            for prefix in _prefixes(file.stem):
                self.by_prefix[prefix].append(file)
        self.labels = self._collect_labels()
        self.users: dict[Path, tuple[str | None, str]] = {}

    def _collect_labels(self) -> dict[str, set[str]]:
        """Each tier's labels over the whole folder, which tells absent from never coded."""
        labels: dict[str, set[str]] = defaultdict(set)
        for file in self.files:
            if file.stat().st_size < _LARGEST_INTERVAL_FILE or file.suffix == ".eaf":
                # A bad file is reported if a conversation turns out to need it.
                with suppress(InputError):
                    for tier in read_recording(Source(file, str(file)), self.settings, False).tiers:
                        labels[tier.name] |= tier.labels(self.settings.names)
        if sum(map(len, labels.values())) > MAX_LABELS:
            cause = f"its intervals have more than {MAX_LABELS} labels; choose some with --signal"
            raise InputError(self.path, cause)
        return labels

    def add_to(self, conversation: Conversation) -> None:
        utterances = conversation.utterances
        sent = np.array([u.start if u.end is None else u.end for u in utterances], float)
        tracks, actions = self._read(conversation)
        found = list(task_signals(actions, sent.tolist())) if actions else [{} for _ in utterances]

        # An earlier utterance may end later, and what follows this one must not count.
        padded = np.r_[np.full(HISTORY, np.nan), sent]
        times = np.minimum([np.roll(padded, back)[HISTORY:] for back in range(HISTORY + 1)], sent)
        turns: dict[str, list[int]] = defaultdict(list)
        for index, utterance in enumerate(utterances):
            turns[name_key(utterance.speaker or "")].append(index)
        for (speaker, name), own in tracks.items():
            for window in self.settings.windows:
                values = showed(own, times[:, turns[speaker]], window).tolist()
                for back, row in enumerate(values):
                    key = earlier(windowed(name, window), back)
                    for index, value in zip(turns[speaker], row, strict=True):
                        if not isnan(value):
                            found[index][key] = value
        for utterance, signals in zip(utterances, found, strict=True):
            if signals:
                utterance.signals = (utterance.signals or {}) | signals

    def _read(self, conversation: Conversation) -> tuple[Tracks, list[Action]]:
        tracks: Tracks = defaultdict(list)
        actions: list[Action] = []
        name = name_key(conversation.id)
        speakers = {name_key(u.speaker or "") for u in conversation.utterances}
        for file in self.by_prefix.get(name, ()):
            rest = name_key(name_key(file.stem)[len(name) + 1 :])
            owner = next((p for p in _prefixes(rest)[::-1] if p and p in speakers), None)
            is_shared = re.fullmatch(r"([^\d.][^.]*)?", rest)  # `s1.task`, but not `s1.2.task`.
            if not (owner or is_shared) or _is_own_table(file, conversation):
                continue
            source = Source(file, str(file), self.on_note)
            recording = read_recording(source, self.settings)
            offset = self._offset(file)
            found = recording.faces + [t for x in recording.tiers for t in x.tracks(self.labels)]
            strangers = set()
            for track in found:
                whose = name_key(track.speaker or "")
                whose = whose if whose in speakers - {""} else owner or whose or rest
                if not whose and recording.faces and len(speakers) > 1:
                    raise InputError(file, f"whose face? Name it {file.stem}.SPEAKER{file.suffix}")
                moved = Track(track.name, None, track.shown + offset, track.seen + offset)
                for speaker in speakers & {whose} if whose else speakers:
                    tracks[speaker, track.name].append(moved)
                strangers |= {whose} - speakers - {""}
            actions += [Action(time + offset, facts) for time, facts in recording.actions]
            if strangers:
                source.note(f"nobody in the transcript is called {', '.join(sorted(strangers))}")
            _check_clocks(file, recording, offset, conversation, max(self.settings.windows))
            user = conversation.file, conversation.id
            if self.users.setdefault(file, user) != user:
                cause = f"fits a conversation in both {self.users[file][0]} and {user[0]}"
                raise InputError(file, f"{cause}; give each its own name")
        return tracks, actions

    def _offset(self, file: Path) -> float:
        listed = (self.offsets[p] for p in _prefixes(file.name)[::-1] if p in self.offsets)
        return self.settings.offset + next(listed, 0.0)


def _prefixes(name: str) -> list[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`: ids and speakers can have dots of their own."""
    return list(accumulate(name_key(name).split("."), "{}.{}".format))


def _is_own_table(file: Path, conversation: Conversation) -> bool:
    is_own = os.path.realpath(file) == os.path.realpath(conversation.file or "")
    return is_own and file.suffix.lower() != ".eaf"


def _read_offsets(source: Source) -> dict[str, float]:
    offsets = {}
    for table in signal_tables(source):
        name_at = find_header(table.headers, "file(name)? conversation(id)?")
        offset_at = find_header(table.headers, "offset(s|secs?|seconds|ms)?")
        for line, row in table:
            if not (name_at and offset_at):
                raise InputError(source.name, "needs the columns file and offset")
            offsets[name_key(str(row[name_at]))] = read_time(source.name, line, row, offset_at)
    return offsets


def _check_clocks(
    file: Path, recording: Recording, offset: float, conversation: Conversation, window: float
) -> None:
    if not (times := recording.times()):
        return
    talk = [t for u in conversation.utterances for t in (u.start, u.end) if t is not None]
    if not talk:
        raise InputError(file, f"cannot be aligned: the transcript {conversation.id} has no times")
    first, last = min(times) + offset, max(times) + offset
    slack = 0 if recording.faces else _CLOCK_SLACK
    if last < min(talk) - window - slack or first > max(talk) + slack:
        raise InputError(
            file,
            f"the clocks do not overlap: it runs from {first:.1f} to {last:.1f} s, and the talk "
            f"from {min(talk):.1f} to {max(talk):.1f} s. Give the difference with --clock-offset",
        )
