"""TalkBank CHAT. Each main line is already one utterance."""

import re

from ..conversation import Utterance
from ..errors import InputError
from .source import Source


def read_talkbank(source: Source) -> list[Utterance]:
    from rustling.chat import CHAT

    # The letters that "c(o)m(e) on" marks as unspoken belong to the word.
    text = re.sub(r"\(([a-z']+)\)", r"\1", source.text())
    try:
        chat = CHAT.from_strs([text], strict=False, parallel=False, mor_tier=None, gra_tier=None)
    except ValueError as error:
        raise InputError(source.name, f"cannot be read as CHAT ({error})") from None
    roles = {person.code: person.role or None for person in chat.participants()}
    spoken = [said for said in chat.utterances() if said.participant]
    lines = [number for number, line in enumerate(text.split("\n"), 1) if line.startswith("*")]
    if len(spoken) != len(lines):
        raise InputError(source.name, "a line that starts with * is not of the form *ABC:<tab>text")
    utterances = []
    for line, said in zip(lines, spoken, strict=True):
        start, end = (ms / 1000 for ms in said.time_marks) if said.time_marks else (None, None)
        speaker = said.participant or ""
        words = _as_written(said.audible or "")
        if not re.search(r"\w", words):
            event = re.search(r"\[=! ([^]]+)", (said.tiers or {}).get(speaker, ""))
            words = f"[{event[1]}]" if event else "[no speech]"
        utterances.append(Utterance(words, speaker, start, end, role=roles.get(speaker), line=line))
    return utterances


def _as_written(audible: str) -> str:
    """Ordinary spelling for CHAT's spaced punctuation, compounds and terminators."""
    text = re.sub(r"&=(\S+)", r"[\1]", audible.replace("+...", "..."))
    text = re.sub(r"(?<!\S)\+[^\w\s]*([.?!])$", r"\1", text)
    text = " ".join(re.sub(r"[+_]", " ", text).split())
    return re.sub(r" (?=[.?!,])", "", text)
