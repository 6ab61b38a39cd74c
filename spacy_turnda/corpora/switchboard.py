"""Switchboard's transcription mark-up. In any other text, the same signs are part of the talk."""

import re

_MARK_UP = re.compile(r"<+[^<>]*>+|\*.*|\{[A-Z]\b|-/|--|\(\(|\)\)|[{}\[\]+/#]")
_ID = re.compile(r"(?<!\S)swda(-acts)?-(train|dev|test)-\d")


def is_switchboard(conversation_id: str) -> bool:
    """By the id that `read_corpus` gives, which Docs and DocBins keep."""
    return bool(_ID.search(conversation_id))


def without_mark_up(text: str) -> str:
    return " ".join(_MARK_UP.sub(" ", text).split()).strip("- ")
