"""Interval annotations: a table of start, end and label, or the tiers of an ELAN file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import InputError
from ..transcripts import Table, find_columns
from ..transcripts.source import Source
from .cells import find_header, read_time
from .names import name_key, plain_name
from .tracks import Track, outside

LABEL_HEADERS = (
    "signal label gesture annotation behaviou?r form event value au actionunit emotion affect"
    " state code tag category type name"
)
_UNSEEN = {"missing", "off camera", "offcamera", "not visible", "occluded", "uncodable"}
# Other tiers may hold the talk or its codes, which would give the act away.
_BODY_TIER = re.compile(
    r"(?<![a-z])(au ?\d+|(head|nod|gesture|gaze|face|facial|brow|eyebrow|smile|hand|posture"
    r"|affect|emotion)s?)(?![a-z])"
)


@dataclass
class Tier:
    """One coding scheme applied to one person: the spans under each label."""

    name: str
    speaker: str | None
    spans: dict[str, list[tuple[float, float]]] = field(default_factory=lambda: defaultdict(list))

    def signal(self, label: str) -> str:
        return ":".join(filter(None, (self.name, label))) or "event"

    def labels(self, names: Sequence[str]) -> set[str]:
        """The labels that `names` choose, each by itself, its tier or both."""
        wanted = set(map(plain_name, names))
        return {
            label
            for label in self.spans
            if name_key(label) not in _UNSEEN
            and (not wanted or wanted & {label, self.name, self.signal(label)})
        }

    def tracks(self, labels: Mapping[str, Iterable[str]]) -> list[Track]:
        """`labels` holds each scheme's labels: one that this person never shows is absent."""
        unseen = [
            s for label in self.spans if name_key(label) in _UNSEEN for s in self.spans[label]
        ]
        seen = outside(np.reshape(unseen, (-1, 2)))
        return [
            Track(self.signal(x), self.speaker, np.reshape(self.spans.get(x, []), (-1, 2)), seen)
            for x in sorted(labels.get(self.name, ()))
        ]


def read_interval_table(source: Source, table: Table) -> list[Tier]:
    if not table.sample:
        return [Tier("", None)]
    columns = find_columns(table)
    label_at = find_header(table.headers, LABEL_HEADERS)
    tier_at = find_header(table.headers, "tier(name|id)?")
    length_at = find_header(table.headers, "duration(s|secs?|seconds|ms)?")
    speaker_at = columns.speaker if columns.speaker != label_at else None
    unknown = set(table.headers) - {columns.start, columns.end, length_at, speaker_at, tier_at}
    if not columns.start or (unknown and not label_at):
        raise InputError(
            source.name,
            "needs action units, or start, end and label, or time, subtask and correctness; "
            f"its columns are {', '.join(table.headers[:12])}",
        )
    tiers: dict[tuple[str, str | None], Tier] = {}
    for line, row in table:
        start = end = read_time(source.name, line, row, columns.start)
        if columns.end:
            end = read_time(source.name, line, row, columns.end)
        elif length_at:
            end += read_time(source.name, line, row, length_at)
        if end < start:
            raise InputError(source.name, "the interval ends before it starts", line)
        key = plain_name(row.get(tier_at or "")), plain_name(row.get(speaker_at or "")) or None
        label = plain_name(row.get(label_at or ""))
        tiers.setdefault(key, Tier(*key)).spans[label].append((start, end))
    return list(tiers.values())


def read_elan_tiers(source: Source, names: Sequence[str]) -> list[Tier]:
    from rustling.elan import ELAN

    try:
        found = ELAN.from_strs([source.text()], parallel=False).tiers()[0]
    except ValueError as error:
        raise InputError(source.name, f"cannot be read as ELAN ({error})") from None
    wanted = {plain_name(name).partition(":")[0] for name in names}
    tiers = []
    for raw in found.values():
        # `Head_Ana`, `Ana-head` and `head@Ana` are all Ana's tier `head`.
        name, _, speaker = raw.id.partition("@")
        speaker = raw.participant or speaker
        name = f" {name_key(name)} ".replace(f" {name_key(speaker)} ", " ").strip() or name
        is_body = _BODY_TIER.search(name)
        if is_body and not speaker:
            name, speaker = is_body[0], name.replace(is_body[0], "").strip()
        if is_body or plain_name(name) in wanted:
            tier = Tier(plain_name(name), speaker or None)
            for note in raw.annotations:
                if note.start_time is not None and note.end_time is not None:
                    span = note.start_time / 1000, note.end_time / 1000
                    tier.spans[plain_name(note.value)].append(span)
            # A tier from a template that nobody filled in is missing, not motionless.
            tiers += [tier] * bool(tier.spans)
    if not tiers:
        source.note(f"no tier was used; choose among {', '.join(found)} with --signal")
    return tiers
