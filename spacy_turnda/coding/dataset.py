"""Coded transcripts, with one spelling for each act and one act for each row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby
from os import PathLike
from typing import TYPE_CHECKING, Any

from ..conversation import Conversation, Utterance
from ..errors import Note, TurndaError, ignore_note
from ..mapping import Mapping, MappingSource, as_mapping, spelling_key, usual_spellings
from ..signals import SignalSettings, add_signals
from ..transcripts import Table, find_columns, read_conversations
from ..transcripts.finding import as_paths
from ..transcripts.frames import Frame, is_frame
from ..transcripts.tables import cell_text

if TYPE_CHECKING:
    from ..tagger import Tagger

MAX_ACTS = 500
# Columns that mark the output of `label`, and of `crossval` or `evaluate`.
_OUR_LAYOUTS = ({"conversation", "index", "act", "confidence"}, {"coded_act", "confidence"})

Data = str | PathLike[str] | Iterable[str | PathLike[str]] | Iterable[Conversation] | Frame


@dataclass(slots=True)
class CodedUtterance(Utterance):
    codes: tuple[tuple[str, str], ...] = ()
    """Each act column that is filled, and its act. Outside tables the column is ""."""
    stray: bool = False
    """Coded only in another role's column. It is scored, but not learnt from."""
    fold: int | None = None


@dataclass
class CodedSet:
    conversations: list[Conversation]
    mapping: Mapping
    signals: SignalSettings
    spellings: dict[str, Counter[str]]
    """How each act was written in the files."""


def rows_of(conversations: Iterable[Conversation]) -> list[CodedUtterance]:
    return [u for c in conversations for u in c.utterances]  # type: ignore[misc]


def copy_rows(conversations: Iterable[Conversation]) -> list[Conversation]:
    return [replace(c, utterances=[replace(u) for u in c.utterances]) for c in conversations]


def read_coded(
    source: Data,
    *,
    mapping: MappingSource = None,
    signals: SignalSettings | None = None,
    tagger: "Tagger | None" = None,
    on_note: Note = ignore_note,
    **columns: Any,
) -> CodedSet:
    """Read paths or a frame, or copy Conversations. `columns` are those of `read_conversations`.

    With a `tagger`, acts, roles and signals are named as it knows them.
    """
    signals = signals or SignalSettings()
    tagger = tagger and tagger.with_mapping(mapping)
    mapping = tagger.scheme.mapping if tagger else as_mapping(mapping)
    items: Any = source
    if is_frame(source):
        items = read_conversations(source, on_note=on_note, **columns)
    items = [items] if isinstance(items, str | PathLike) else list(items)
    if not all(isinstance(item, Conversation) for item in items):
        read = read_conversations(items, on_note=on_note, **columns)
        items = _without_predictions(read, set(map(str, as_paths(items))), on_note)
    conversations = _with_codes(items, columns.get("act_column") or ())
    rows = rows_of(conversations)

    names = usual_spellings(code for row in rows for _, code in row.codes) | mapping.acts
    if tagger:
        known = usual_spellings(tagger.acts)
        names = {key: known.get(spelling_key(name), name) for key, name in names.items()}
        for conversation in tagger.add_recorded_signals(conversations, signals, on_note):
            tagger.set_roles(conversation)
    else:
        for conversation in add_signals(conversations, signals, on_note):
            mapping.assign_roles(conversation)
        roles = usual_spellings(row.role for row in rows if row.role)
        for row in rows:
            row.role = row.role and roles[spelling_key(row.role)]

    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        named = [(column, code, names[spelling_key(code)]) for column, code in row.codes]
        row.codes = tuple((column, act) for column, _, act in named if act)
        for _, code, act in named:
            spellings[act][code] += 1
    spellings.pop("", None)
    if not spellings:
        raise TurndaError("No row has a code. Name the column of codes with --act-column.")
    if len(spellings) > MAX_ACTS:
        raise TurndaError(
            f"There are {len(spellings):,} different codes, and at most {MAX_ACTS} can be "
            "learnt. Name the column of codes with --act-column."
        )
    _choose_all_acts(conversations)
    return CodedSet(conversations, mapping, signals, dict(spellings))


def with_mapping(data: CodedSet, mapping: Mapping) -> CodedSet:
    """A copy under a mapping that extends the one it was read with."""
    if mapping == data.mapping:
        return data
    conversations = copy_rows(data.conversations)
    for conversation in conversations:
        mapping.assign_roles(conversation)
    for row in rows_of(conversations):
        named = ((column, mapping.acts.get(spelling_key(act), act)) for column, act in row.codes)
        row.codes = tuple((column, act) for column, act in named if act)
    _choose_all_acts(conversations)
    return replace(data, conversations=conversations, mapping=mapping)


def _without_predictions(
    read: Iterable[Conversation], named: set[str], on_note: Note
) -> Iterator[Conversation]:
    """An earlier run's `--output` may lie among the data, and its acts are a model's."""
    for file, group in groupby(read, lambda conversation: conversation.file):
        conversations = list(group)
        headers = set(conversations[0].utterances[0].columns or ())
        if not any(layout <= headers for layout in _OUR_LAYOUTS):
            yield from conversations
        elif file in named or file == "stdin":
            on_note(
                f"{file}: is turnda's output, so its `act` is a model's unless you corrected it"
            )
            yield from conversations
        else:
            on_note(f"{file}: skipped, as it holds predictions. To use it, name the file itself.")


def _with_codes(conversations: Iterable[Conversation], given: Sequence[str]) -> list[Conversation]:
    """Copies that know which column each code came from."""
    given = [given] if isinstance(given, str) else given
    plain = [field.name for field in fields(Utterance)]
    act_headers: dict[tuple[str, ...], tuple[str, ...]] = {}
    column_names: dict[str, str] = {}
    copies = []
    for conversation in conversations:
        rows = [
            CodedUtterance(*(getattr(u, name) for name in plain)) for u in conversation.utterances
        ]
        table = _as_table(rows)
        if (headers := tuple(table.headers)) not in act_headers:
            present = set(map(spelling_key, headers))
            named = [name for name in given if spelling_key(name) in present]
            act_headers[headers] = find_columns(table, acts=named).acts
        for row in rows:
            cells = [(h, cell_text((row.columns or {}).get(h))) for h in act_headers[headers]]
            codes = [(column_names.setdefault(spelling_key(h), h), c) for h, c in cells if c]
            if {code for _, code in codes} != set(row.coded_acts):
                codes = [("", act) for act in row.coded_acts]
            row.codes = tuple(codes)
        copies.append(replace(conversation, utterances=[*rows]))
    return copies


def _as_table(rows: list[CodedUtterance]) -> Table:
    return Table(lambda only: ((row.line or 0, row.columns or {}) for row in rows))


def _choose_all_acts(conversations: list[Conversation]) -> None:
    act_columns = {column for row in rows_of(conversations) for column, _ in row.codes}
    for conversation in conversations:
        _choose_acts(rows_of([conversation]), act_columns)


def _choose_acts(rows: list[CodedUtterance], act_columns: set[str]) -> None:
    """Of several codes, keep the one in the role's column, else in the speaker's usual column.

    That choice reads the codes, so it must never give the speaker a role: the model sees roles.
    """
    own_columns = {
        role: {column for column in act_columns if spelling_key(column).startswith(key)}
        for role in {row.role for row in rows if row.role}
        if len(key := spelling_key(role)) > 2
    }
    usage: dict[str | None, Counter[str]] = defaultdict(Counter)
    for row in rows:
        if len(row.codes) == 1 and (who := row.role or row.speaker):
            usage[who][row.codes[0][0]] += 1
    # Two coders' columns are nobody's own: one coder's lapse says nothing about the rest.
    if 2 * sum(len(row.codes) > 1 for row in rows) > sum(bool(row.codes) for row in rows):
        usage.clear()
    for row in rows:
        own = own_columns.get(row.role or "")
        usual = own or {column for column, _ in usage[row.role or row.speaker].most_common(1)}
        chosen = [act for column, act in row.codes if column in usual]
        row.stray = bool(own and not chosen and any(column for column, _ in row.codes))
        acts = tuple(dict.fromkeys(chosen or [act for _, act in row.codes]))
        row.act = acts if acts[1:] else acts[0] if acts else None
