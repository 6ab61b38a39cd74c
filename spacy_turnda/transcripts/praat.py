"""Praat TextGrids. A tier is a speaker, and one conversation may have a file for each."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ..conversation import Conversation, Utterance
from ..errors import InputError
from .formats import failing_as_input_error
from .source import Source
from .tiers import in_time_order, talk_tiers

_MARK_UP = re.compile(r"</?[A-Z_]+>")
_EVENT = re.compile(r"<([A-Z_]+)/>")
_CHANNEL = re.compile(r"(?i)(?<![a-z])([ablr]|left|right|(ch|channel|spk|speaker)[-_ ]?\w)$")


@dataclass
class _Grid:
    stem: str
    duration: float
    tiers: list[tuple[str, list[Utterance]]]

    @property
    def name_parts(self) -> tuple[str, str] | None:
        """The recording and the speaker, where the file is named after its one speaker."""
        if len(self.tiers) != 1:
            return None
        tier = re.escape(self.tiers[0][0])
        found = re.search(rf"(?i)(?<![a-z]){tier}(?![a-z\d])", self.stem)
        if found := found or _CHANNEL.search(self.stem):
            return (self.stem[: found.start()] + self.stem[found.end() :]).strip("-_. "), found[0]
        return None


def read_praat(source: Source, unread: dict[Path, None]) -> Conversation:
    """The file's talk and that of its other speakers' files, which are taken out of `unread`."""
    grids = [_read_grid(source)]
    if not (parts := grids[0].name_parts):
        return Conversation(source.stem, _merge(grids))
    recording, speaker = parts
    before, _, after = source.stem.partition(speaker)
    for path in list(unread):
        alike = path.name.startswith(before) and path.name.endswith(after + source.path.suffix)
        if not alike or path.parent != source.path.parent:
            continue
        try:
            with failing_as_input_error(other := Source(path, str(path))):
                grid = _read_grid(other)
        except InputError:
            continue  # Reported when its own turn comes.
        if _belongs(grid, grids, recording):
            grids.append(grid)
            del unread[path]
            source.note(f"merged by time with {path.name}")
    if len(grids) == 1:
        return Conversation(source.stem, _merge(grids))
    if len({grid.tiers[0][0] for grid in grids}) < len(grids):
        for grid in grids:
            for said in grid.tiers[0][1]:
                said.speaker = grid.name_parts and grid.name_parts[1]
    return Conversation(recording or source.path.resolve().parent.name, _merge(grids))


def _merge(grids: list[_Grid]) -> list[Utterance]:
    return in_time_order(tier for grid in grids for _, tier in grid.tiers)


def _belongs(grid: _Grid, grids: list[_Grid], recording: str) -> bool:
    """The same recording by name and by length, with speakers who mostly take turns."""
    if not grid.name_parts or grid.name_parts[0] != recording:
        return False
    if abs(grid.duration - grids[0].duration) > max(1, grid.duration / 500):
        return False
    spans = [(said.start or 0, said.end or 0) for said in _merge([grids[0], grid])]
    overlap = sum(max(0, min(a[1], b[1]) - b[0]) for a, b in pairwise(spans))
    return overlap < 0.3 * sum(end - start for start, end in spans)


def _read_grid(source: Source) -> _Grid:
    # Not rustling, which garbles accents and refuses line breaks in TextGrids.
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    text = source.text()
    found = []
    try:
        grid = parseTextgridStr(text.strip() + "\n")
        for tier in grid["tiers"]:
            if tier["class"] == "IntervalTier":
                speaker = re.sub(r"(?i)\s*-\s*words$", "", tier["name"]) or None
                said = [
                    Utterance(_plain(label), speaker, round(float(start), 3), round(float(end), 3))
                    for start, end, label in tier["entries"]
                ]
                found.append((tier["name"], [utterance for utterance in said if utterance.text]))
    except (PraatioException, ValueError, LookupError, AttributeError):
        raise InputError(source.name, "is not a whole TextGrid; save it again in Praat") from None
    return _Grid(source.stem, float(grid["xmax"]), talk_tiers(source, found))


def _plain(text: str) -> str:
    """`<UNSURE>yes</UNSURE>` keeps its words, and an event such as `<UNIN/>` becomes `[unin]`."""
    text = _EVENT.sub(lambda event: f"[{event[1].lower()}]", _MARK_UP.sub("", text))
    return " ".join(text.split())
