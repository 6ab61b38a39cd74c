"""What was read, and what is worth mending before any training."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

from ..conversation import Conversation
from ..mapping import spelling_key
from .dataset import CodedSet, CodedUtterance, rows_of
from .splits import find_copies

RARE = 20
_NUMBER = re.compile(r"\d+(\.\d+)*([a-z]\b)?", re.IGNORECASE)


def check(data: CodedSet) -> dict[str, Any]:
    """Plain values that JSON can hold. docs/own-codes.md lists them."""
    conversations = data.conversations
    rows = rows_of(conversations)
    acts = Counter(row.coded_acts[0] for row in rows if row.act)
    acts.update(dict.fromkeys(data.spellings, 0))
    spread = Counter(
        a for c in conversations for a in {a for r in rows_of([c]) for a in r.coded_acts}
    )
    columns: dict[str, set[str]] = defaultdict(set)
    speakers: dict[tuple[str | None, str | None], Counter[str]] = defaultdict(Counter)
    for row in rows:
        for column, act in row.codes:
            columns[act].add(column)
        speakers[row.speaker, row.role][_coded_in(row)] += 1

    def places(test: Callable[[CodedUtterance], object]) -> list[dict[str, Any]]:
        return [
            {"file": c.file or c.id, "line": row.line, "codes": dict(row.codes), "act": row.act}
            for c in conversations
            for row in rows_of([c])
            if test(row)
        ]

    return {
        "conversations": len(conversations),
        "rows": len(rows),
        "uncoded_rows": sum(not row.act for row in rows),
        "uncoded_conversations": [
            name_of(c) for c in conversations if not any(u.act for u in c.utterances)
        ],
        "speakers": [
            {"speaker": speaker, "role": role, "rows": counts.total(), "coded_in": dict(counts)}
            for (speaker, role), counts in sorted(speakers.items(), key=lambda s: -s[1].total())
        ],
        "acts": {
            act: {
                "rows": count,
                "conversations": spread[act],
                "columns": sorted(columns[act] - {""}),
                "spellings": dict(data.spellings[act].most_common()),
            }
            for act, count in acts.most_common()
        },
        "rare_acts": [act for act, count in acts.most_common() if count < RARE],
        "similar_acts": _find_similar([act for act, _ in acts.most_common()], columns),
        "coded_twice": places(lambda row: len(row.codes) > 1),
        "coded_for_another_role": places(lambda row: row.stray),
        "duplicates": [
            [name_of(conversations[place]) for place in pair] for pair in find_copies(conversations)
        ],
    }


def name_of(conversation: Conversation) -> str:
    file, name = conversation.file, conversation.id
    return name if not file else file if f"{name}." in file else f"{file}: {name}"


def _coded_in(row: CodedUtterance) -> str:
    if len(row.codes) == 1:
        return row.codes[0][0] or "coded"
    return "several" if row.codes else "uncoded"


def _find_similar(acts: list[str], columns: dict[str, set[str]]) -> dict[str, list[str]]:
    """Each act's rarer look-alikes in the same column."""
    similar: dict[str, list[str]] = {}
    for act in acts:
        like = (a for a in similar if columns[a] & columns[act] and _look_alike(a, act))
        if commoner := next(like, None):
            similar[commoner].append(act)
        else:
            similar[act] = []
    return {act: others for act, others in similar.items() if others}


def _look_alike(one: str, other: str) -> bool:
    if (first := _NUMBER.match(one)) and (second := _NUMBER.match(other)):
        return first[0].lower() == second[0].lower()
    one, other = (re.sub(r"^[\d\W]+|[\W_]", "", spelling_key(act))[:100] for act in (one, other))
    if len(one) < 5 or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    # A prefix turns the meaning round: agreement and disagreement.
    return one[0] == other[:1] and SequenceMatcher(None, one, other).ratio() >= 0.85
