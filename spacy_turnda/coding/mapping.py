"""The mapping file: which spellings are one code, and which speakers have which role."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

import yaml

from ..conversation import Conversation
from ..errors import InputError, TurndaError
from ..transcripts.columns import ROLES
from ..transcripts.formats import failing_as_input_error
from ..transcripts.names import clean_name
from ..transcripts.source import Source, visible

_VERSION = 1


def spelling_key(name: str) -> str:
    """Equal for spellings that differ only in case or spacing."""
    return "".join(normalize("NFKC", visible(name)).casefold().split())


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each name, by its key."""
    counts = Counter(" ".join(visible(name).split()) for name in names)
    return {spelling_key(name): name for name, _ in reversed(counts.most_common())}


@dataclass(frozen=True)
class Mapping:
    acts: dict[str, str] = field(default_factory=dict)
    """From a spelling's key to its act. An empty act leaves the row uncoded."""
    roles: dict[str, str] = field(default_factory=dict)
    """From a speaker's key to their role."""
    other_speakers: str | None = None

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        source = Source(Path(path).expanduser(), str(path))
        with failing_as_input_error(source):
            text = source.text().expandtabs(2)
        try:
            # This loader leaves `no`, `null` and `01` as text, and builds no objects.
            return cls.parse(yaml.load(text, yaml.BaseLoader) or {})
        except yaml.MarkedYAMLError as error:
            cause = f"{error.problem}; put quotes around a name that has : , # * ? or brackets"
            line = error.problem_mark.line + 1 if error.problem_mark else None
            raise InputError(path, cause, line) from None
        except (TurndaError, yaml.YAMLError) as error:
            raise InputError(path, str(error)) from None

    @classmethod
    def parse(cls, content: Any) -> Self:
        """From what a mapping file holds."""
        sections = ("acts", "uncoded", "roles", "other_speakers")
        if not isinstance(content, dict) or not set(content) <= set(sections):
            raise TurndaError(f"a mapping's sections are {', '.join(sections)}")
        acts = _by_key(content.get("acts"), "acts")
        acts |= dict.fromkeys(map(spelling_key, _names(content.get("uncoded"), "uncoded")), "")
        roles = _by_key(content.get("roles"), "roles")
        roles = {_speaker_key(speaker): role for speaker, role in roles.items()}
        others = _names(content.get("other_speakers"), "other_speakers")
        if others[1:] or (others and not roles):
            raise TurndaError("other_speakers is one role, for those who are not under roles")
        return cls(acts, roles, others[0] if others else None)

    def to_dict(self) -> dict[str, Any]:
        return {"version": _VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        if stored.get("version") != _VERSION:
            raise TurndaError("The model's mapping comes from another version of spacy-turnda.")
        return cls(stored["acts"], stored["roles"], stored["other_speakers"])

    def extended(self, newer: "Mapping") -> Self:
        return replace(
            self,
            acts=self.acts | newer.acts,
            roles=self.roles | newer.roles,
            other_speakers=newer.other_speakers or self.other_speakers,
        )

    def assign_roles(self, conversation: Conversation) -> None:
        """From the role column, else the mapping, else a speaker's name such as `Student 2`."""
        roles: dict[str | None, str | None] = {}
        for utterance in conversation.utterances:
            if utterance.role:
                utterance.role = self.roles.get(_speaker_key(utterance.role), utterance.role)
                roles.setdefault(utterance.speaker, utterance.role)
        roles.pop(None, None)
        speakers = {u.speaker for u in conversation.utterances if u.speaker}
        for speaker in speakers - roles.keys():
            key = _speaker_key(speaker)
            word = key.rstrip("0123456789_-")
            roles[speaker] = self.roles.get(key) or self.roles.get(word)
            roles[speaker] = roles[speaker] or (word if word in ROLES else None)
        # Where nobody else is known, the teacher has some other name and is among "the others".
        has_other_role = set(roles.values()) - {None, self.other_speakers}
        for utterance in conversation.utterances:
            others = self.other_speakers if has_other_role and utterance.speaker else None
            utterance.role = utterance.role or roles.get(utterance.speaker) or others


def as_mapping(mapping: "MappingSource") -> Mapping:
    if isinstance(mapping, str | PathLike):
        return Mapping.read(mapping)
    return mapping if isinstance(mapping, Mapping) else Mapping.parse(mapping or {})


MappingSource = Mapping | dict[str, Any] | str | PathLike[str] | None


def _speaker_key(name: str) -> str:
    return spelling_key(clean_name(name) or "")


def _names(value: Any, place: str) -> list[str]:
    names = value if isinstance(value, list) else [value] if value else []
    if not all(isinstance(name, str) for name in names):
        raise TurndaError(f"{place} must be a list of names; put quotes around one with a colon")
    return names


def _by_key(section: Any, place: str) -> dict[str, str]:
    """Turn `name: [spellings]` around. A name is also a spelling of itself."""
    if section and not isinstance(section, dict):
        raise TurndaError(f"{place} must have lines of the form `name: [spelling, spelling]`")
    names: dict[str, str] = {}
    for name, spellings in (section or {}).items():
        for spelling in [name, *_names(spellings, f"{place}: {name}")]:
            if (first := names.setdefault(spelling_key(spelling), name)) != name:
                raise TurndaError(f"{spelling!r} stands for both {first!r} and {name!r}")
    return names
