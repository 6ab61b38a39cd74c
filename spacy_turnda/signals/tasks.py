"""Task-event logs: what was done when, in which subtask, and whether it was right."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from math import inf, isnan
from typing import NamedTuple

from ..errors import InputError
from ..transcripts import Table, find_columns
from ..transcripts.source import Source
from .cells import find_header, read_time
from .names import HISTORY, earlier, plain_name

SUBTASK_HEADERS = "subtask(path|id|name)? task(path|id|name)?"
CORRECTNESS_HEADERS = "correctness (is)?correct outcome"
_VERDICTS = dict.fromkeys(("1", "true", "yes"), "correct")
_VERDICTS |= dict.fromkeys(("0", "false", "no"), "incorrect")


class Action(NamedTuple):
    time: float
    facts: tuple[str, ...]


def is_task_table(table: Table) -> bool:
    return bool(find_header(table.headers, f"{SUBTASK_HEADERS} {CORRECTNESS_HEADERS}"))


def read_actions(source: Source, table: Table) -> list[Action]:
    subtask_at = find_header(table.headers, SUBTASK_HEADERS) or ""
    correctness_at = find_header(table.headers, CORRECTNESS_HEADERS) or ""
    if not (time_at := find_columns(table).start):
        raise InputError(source.name, "is a task log with no time column")
    actions = []
    for line, row in table:
        steps = re.findall(r"[^-./>\s][^-./>]*", plain_name(row.get(subtask_at)))
        path = [step.strip() for step in steps]
        facts = [f"task:subtask={'/'.join(path[: depth + 1])}" for depth in range(len(path))]
        if verdict := plain_name(row.get(correctness_at)):
            facts.append(f"task:correctness={_VERDICTS.get(verdict, verdict)}")
        actions.append(Action(read_time(source.name, line, row, time_at), tuple(facts)))
    return actions


def task_signals(actions: list[Action], sent: Sequence[float]) -> Iterator[dict[str, float]]:
    """For each time of sending, the last actions, and whether one came since the time before."""
    actions = sorted(actions, key=lambda action: action.time)
    previous = -inf
    for time in sent:
        if isnan(time):
            yield {}
            continue
        done = bisect_right(actions, time, key=lambda action: action.time)
        recent = actions[max(done - HISTORY, 0) : done][::-1]
        signals = {earlier(f, n): 1.0 for n, action in enumerate(recent, 1) for f in action.facts}
        yield signals | {"task:just_acted": float(bool(recent) and recent[0].time > previous)}
        previous = time
