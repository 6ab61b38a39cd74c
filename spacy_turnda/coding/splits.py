"""Dividing conversations into folds and dev, with copies always on the same side."""

import hashlib
import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, combinations

from ..conversation import Conversation
from ..errors import InputError, TurndaError
from ..mapping import spelling_key
from ..transcripts.tables import cell_text
from .dataset import rows_of

DEV_SHARE = 0.1
# A shorter utterance, or one that is in more conversations, may simply have been said again.
_TELLING_WORDS, _TELLING_CONVERSATIONS = 6, 10

Group = list[Conversation]


def fingerprint(conversation: Conversation) -> str:
    text = spelling_key("|".join(utterance.text for utterance in conversation.utterances))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def find_copies(conversations: Sequence[Conversation]) -> list[tuple[int, int]]:
    """Pairs of places: the same text, or half of one's longer utterances also in the other."""
    places: dict[str, list[int]] = defaultdict(list)
    firsts: dict[str, int] = {}
    sizes, pairs = [], set()
    for place, conversation in enumerate(conversations):
        if (first := firsts.setdefault(fingerprint(conversation), place)) != place:
            pairs.add((first, place))
        texts = (utterance.text for utterance in conversation.utterances)
        telling = {spelling_key(text) for text in texts if len(text.split()) >= _TELLING_WORDS}
        sizes.append(len(telling))
        for text in telling if first == place else ():
            places[text].append(place)
    shared = Counter(
        pair
        for found in places.values()
        if len(found) <= _TELLING_CONVERSATIONS
        for pair in combinations(found, 2)
    )
    pairs |= {(a, b) for (a, b), n in shared.items() if n >= max(3, min(sizes[a], sizes[b]) / 2)}
    return sorted(pairs)


def make_folds(
    conversations: Sequence[Conversation], folds: int, seed: int, column: str | None = None
) -> list[Group]:
    """Deal shuffled groups, each to the fold with the fewest coded rows so far."""
    groups = _coded_groups(conversations, seed, column)
    if not 2 <= folds <= len(groups):
        what = f"separate value(s) of {column!r}" if column else "distinct coded conversation(s)"
        raise TurndaError(
            f"Cannot make {folds} folds from {len(groups)} {what}. Lower --folds (2 at least), "
            "or name the column that tells conversations apart with --conversation-column."
        )
    dealt: list[Group] = [[] for _ in range(folds)]
    sizes = [0] * folds
    for group in groups:
        smallest = sizes.index(min(sizes))
        dealt[smallest] += group
        sizes[smallest] += _count_acts(group).total()
    return dealt


def hold_out(conversations: Sequence[Conversation], seed: int) -> tuple[Group, Group]:
    """Train and dev. Dev leaves most examples of each act alone, and is empty if it cannot."""
    groups = _coded_groups(conversations, seed)
    counts = [_count_acts(group) for group in groups]
    totals = _count_acts(conversations)
    wanted = DEV_SHARE * totals.total()
    held: set[int] = set()
    taken: Counter[str] = Counter()

    def spares_acts(dev: Counter[str]) -> bool:
        return all(2 * n <= totals[act] for act, n in dev.items())

    for place, count in enumerate(counts):
        fits = taken.total() < wanted and taken.total() + count.total() <= 1.5 * wanted
        if fits and spares_acts(taken + count):
            held.add(place)
            taken += count
    if taken.total() < (least := wanted / 4):
        # With few conversations, take the one whose size is off by the smallest factor.
        misfits = {
            place: abs(math.log(count.total() / wanted))
            for place, count in enumerate(counts)
            if count.total() >= least and spares_acts(count)
        }
        held = {min(misfits, key=misfits.__getitem__)} if misfits else set()
    train, dev = (
        [c for place, group in enumerate(groups) if (place in held) == side for c in group]
        for side in (False, True)
    )
    return train, dev


def _count_acts(conversations: Sequence[Conversation]) -> Counter[str]:
    return Counter(row.coded_acts[0] for row in rows_of(conversations) if row.act)


def _coded_groups(
    conversations: Sequence[Conversation], seed: int, column: str | None = None
) -> list[Group]:
    """The conversations that have codes, joined by copies and shared values, and shuffled."""
    from scipy.cluster.hierarchy import DisjointSet

    coded = [c for c in conversations if any(u.act for u in c.utterances)]
    firsts: dict[str, int] = {}
    same_value = (
        (firsts.setdefault(value, place), place)
        for place, conversation in enumerate(coded)
        for value in (_values(conversation, column) if column else ())
    )
    joined = DisjointSet(range(len(coded)))
    for pair in chain(find_copies(coded), same_value):
        joined.merge(*pair)
    groups = sorted(map(sorted, joined.subsets()))
    random.Random(seed).shuffle(groups)
    return [[coded[place] for place in group] for group in groups]


def _values(conversation: Conversation, column: str) -> set[str]:
    wanted = spelling_key(column)
    rows = [utterance.columns or {} for utterance in conversation.utterances]
    headers = {header for header in set().union(*rows) if spelling_key(header) == wanted}
    values = {spelling_key(cell_text(row.get(h))) for row in rows for h in headers} - {""}
    if not values:
        cause = f"the conversation {conversation.id!r} has no {column!r} to fold by"
        raise InputError(conversation.file or conversation.id, cause)
    return values
