"""The mapping file: which spellings are one code, and which speakers have which role."""

import hmac
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

import yaml

from .conversation import Conversation
from .errors import InputError, TurndaError
from .transcripts.columns import ROLES
from .transcripts.formats import failing_as_input_error
from .transcripts.names import clean_name
from .transcripts.source import Source, visible

Part = tuple[str | None, str | None]
"""A speaker, and the role that an utterance gives them itself."""
Cast = dict[Part, str | None]
"""The role that each such pair turns out to have."""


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
    """From a speaker's key, or its hash if there is a salt, to their role."""
    other_speakers: str | None = None
    salt: str = ""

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
        """Version 1 has the speakers' keys, and version 2 their hashes."""
        stored = {"acts": self.acts, "roles": self.roles, "other_speakers": self.other_speakers}
        return stored | ({"version": 2, "salt": self.salt} if self.salt else {"version": 1})

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        if stored.get("version") not in (1, 2):
            raise TurndaError("The model's mapping comes from another version of spacy-turnda.")
        return cls(
            stored["acts"], stored["roles"], stored["other_speakers"], stored.get("salt", "")
        )

    def concealed(self, salt: str) -> Self:
        """A mapping that still knows each speaker by name, but holds no names."""
        if self.salt or not self.roles:
            return self
        roles = sorted((_hashed(key, salt), role) for key, role in self.roles.items())
        return replace(self, roles=dict(roles), salt=salt)

    def extended(self, newer: "Mapping") -> Self:
        salt = self.salt or newer.salt
        return replace(
            self,
            acts=self.acts | newer.acts,
            roles=self.concealed(salt).roles | newer.concealed(salt).roles,
            other_speakers=newer.other_speakers or self.other_speakers,
            salt=salt,
        )

    def knowing(self, roles: dict[str, str]) -> "Mapping":
        """With a model's roles, by their keys, as the names of speakers who have them."""
        return Mapping(roles=roles).extended(self)

    def cast(self, parts: Iterable[Part]) -> Cast:
        """Roles from the utterance, else from the speaker's first that has one, else by name.

        `parts` are those of one conversation, in the order they first spoke.
        """
        given = {part: part[1] and (self._role_of(part[1]) or str(part[1])) for part in parts}
        own = {speaker: role for (speaker, _), role in reversed(given.items()) if role}
        speakers = {speaker for speaker, _ in given} - {None, ""}
        roles = {speaker: own.get(speaker) or self._role_by_name(speaker) for speaker in speakers}
        # Where nobody else is known, the teacher has some other name and is among "the others".
        if set(roles.values()) - {None, self.other_speakers}:
            roles = {speaker: role or self.other_speakers for speaker, role in roles.items()}
        return {part: role or roles.get(part[0]) for part, role in given.items()}

    def assign_roles(self, conversation: Conversation) -> None:
        set_roles(conversation, self.cast((u.speaker, u.role) for u in conversation.utterances))

    def _role_by_name(self, speaker: object) -> str | None:
        """`T` in the mapping also covers `T1`, and `Student 2` is a student."""
        word = _speaker_key(speaker).rstrip("0123456789_-")
        return self._role_of(speaker) or self._role_of(word) or (word if word in ROLES else None)

    def _role_of(self, name: object) -> str | None:
        return self.roles.get(_hashed(_speaker_key(name), self.salt))


def set_roles(conversation: Conversation, cast: Cast) -> None:
    for utterance in conversation.utterances:
        utterance.role = cast.get((utterance.speaker, utterance.role), utterance.role)


def as_mapping(mapping: "MappingSource") -> Mapping:
    if isinstance(mapping, str | PathLike):
        return Mapping.read(mapping)
    return mapping if isinstance(mapping, Mapping) else Mapping.parse(mapping or {})


MappingSource = Mapping | dict[str, Any] | str | PathLike[str] | None


def _speaker_key(name: object) -> str:
    """A Doc's speaker may be a number."""
    return spelling_key(clean_name(str(name)) or "")


def _hashed(key: str, salt: str) -> str:
    if not salt:
        return key
    return hmac.digest(salt.encode(), key.encode(errors="replace"), "sha256")[:16].hex()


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
