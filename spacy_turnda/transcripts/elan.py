"""ELAN. Top-level tiers are speakers, and the tiers under them are analysis."""

import re
from typing import Any

from ..conversation import Utterance
from ..errors import InputError
from .source import Source
from .tiers import in_time_order, talk_tiers

_TRANSCRIPTION = re.compile(r"(?i)(?<![a-z])(tx|text|transcri\w+|orth\w*)(?![a-z])")


def read_elan(source: Source) -> list[Utterance]:
    from rustling.elan import ELAN

    try:
        tiers = ELAN.from_strs([source.text()], parallel=False).tiers()[0]
    except ValueError as error:
        raise InputError(source.name, f"cannot be read as ELAN ({error})") from None
    found = []
    for tier in tiers.values():
        if tier.parent_id is None:
            # In field linguistics the top tier numbers the utterances, and a child holds the text.
            children = filter(_TRANSCRIPTION.search, tier.child_ids or ())
            is_numbering = re.match(r"(?i)ref\b", tier.id)
            holder = tiers[next(children, tier.id)] if is_numbering else tier
            speaker = tier.participant or tier.id
            said = [_utterance(annotation, speaker) for annotation in holder.annotations]
            found.append((tier.id, [utterance for utterance in said if utterance.text]))
    return in_time_order(tier for _, tier in talk_tiers(source, found))


def _utterance(annotation: Any, speaker: str) -> Utterance:
    times = (annotation.start_time, annotation.end_time)
    start, end = (None if ms is None else ms / 1000 for ms in times)
    return Utterance(" ".join(annotation.value.split()), speaker, start, end)
