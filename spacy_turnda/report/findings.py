"""What `turnda check` found, for a terminal."""

import json
from typing import Any, TextIO

from .grid import write_grid
from .terminal import printable

_SPEAKERS, _EXAMPLES = 15, 5


def write_findings(findings: dict[str, Any], stream: TextIO) -> None:
    speakers, acts = findings["speakers"], findings["acts"]
    print(
        f"{findings['conversations']:,} conversations, {len(speakers):,} speakers, "
        f"{findings['rows']:,} rows ({findings['uncoded_rows']:,} uncoded), {len(acts)} acts\n",
        file=stream,
    )
    write_grid(
        ["act", "rows", "conversations", "spellings", "column"],
        [
            [act, a["rows"], a["conversations"], len(a["spellings"]), ", ".join(a["columns"])]
            for act, a in acts.items()
        ],
        stream,
    )
    # Those who speak most for each column, so that a rare teacher is not lost among students.
    kinds = list(dict.fromkeys(kind for speaker in speakers for kind in speaker["coded_in"]))
    by_kind: dict[str, list[dict[str, Any]]] = {}
    for speaker in speakers:
        usual = max(speaker["coded_in"], key=speaker["coded_in"].get)
        by_kind.setdefault(usual, []).append(speaker)
    shown = [speaker for group in by_kind.values() for speaker in group[:_SPEAKERS]]
    rows = [
        [s["speaker"] or "(unnamed)", s["role"] or "?", *(s["coded_in"].get(k, 0) for k in kinds)]
        for s in shown
    ]
    if left_out := len(speakers) - len(shown):
        rows.append([f"and {left_out:,} more", *[""] * (len(kinds) + 1)])
    write_grid(["speaker", "role", *kinds], rows, stream)

    sections = {
        "Rare acts, whose figures will be unsure": findings["rare_acts"],
        "Conversations with no code, left out of training": findings["uncoded_conversations"],
        "Duplicates, kept in one fold; do not train on one and evaluate on the other": [
            " = ".join(pair) for pair in findings["duplicates"]
        ],
        "Rows coded in several columns": list(map(_describe, findings["coded_twice"])),
        "Rows coded only for another role, scored but not learnt from": list(
            map(_describe, findings["coded_for_another_role"])
        ),
    }
    for title, items in sections.items():
        if items:
            lines = items[:_EXAMPLES] + ["... (--json lists all)"] * (len(items) > _EXAMPLES)
            print(f"{title} ({len(items):,}):", *map(printable, lines), sep="\n  ", file=stream)
            print(file=stream)
    if findings["similar_acts"]:
        print(
            "These look like one code. If so, add them to a --mapping file:\n\nacts:", file=stream
        )
        for pair in findings["similar_acts"].items():
            name, others = (json.dumps(part, ensure_ascii=False) for part in pair)
            print(printable(f"  {name}: {others}"), file=stream)


def _describe(row: dict[str, Any]) -> str:
    act = row["act"] if isinstance(row["act"], str) else " or ".join(row["act"])
    return f"{row['file']}, line {row['line']}: read as {act}"
