"""One signal file, of whichever kind its headers show."""

import re
from dataclasses import dataclass, field

from ..transcripts import Table, read_tables
from ..transcripts.columns import header_test
from ..transcripts.formats import failing_as_input_error
from ..transcripts.source import Source
from .cells import find_header
from .faces import is_face_table, read_faces
from .intervals import Tier, read_elan_tiers, read_interval_table
from .settings import SignalSettings
from .tasks import Action, is_task_table, read_actions
from .tracks import Track

SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".eaf"}
_HEADERS = header_test("frame", "confidence", "FaceScore", "subtask", "correctness", "offset")


@dataclass
class Recording:
    faces: list[Track] = field(default_factory=list)
    tiers: list[Tier] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)

    def times(self) -> list[float]:
        """Enough of its times to tell when it begins and ends."""
        return [
            *(time for face in self.faces for time in face.seen.ravel()),
            *(t for tier in self.tiers for spans in tier.spans.values() for s in spans for t in s),
            *(action.time for action in self.actions),
        ]


def signal_tables(source: Source) -> list[Table]:
    return read_tables(source, _HEADERS)


def read_recording(source: Source, settings: SignalSettings, faces: bool = True) -> Recording:
    recording = Recording()
    with failing_as_input_error(source):
        if source.suffix == ".eaf":
            return Recording(tiers=read_elan_tiers(source, settings.names))
        for table in signal_tables(source):
            if find_header(table.headers, "text utterance sentence transcript"):
                source.note("skipped, as it is a transcript; name its signals with --signal-column")
            elif is_face_table(table):
                if faces:
                    recording.faces += read_faces(
                        source, table, settings.names, settings.frame_rate
                    )
            elif is_task_table(table):
                recording.actions += read_actions(source, table)
            elif table.sample or _is_empty_interval_table(source):
                recording.tiers += read_interval_table(source, table)
            else:
                source.note("skipped, as it has no rows")
    return recording


def _is_empty_interval_table(source: Source) -> bool:
    """A header alone says that a person was watched and showed nothing."""
    is_text = source.suffix in (".csv", ".tsv", ".txt")
    return is_text and bool(re.search("(?i)start|begin|onset", source.head))
