"""Transcript files in, conversations out."""

from .columns import Columns, find_columns
from .finding import find_transcripts
from .reading import read_conversations
from .rows import read_tables
from .sentences import split_sentences
from .table import Table
from .times import parse_time

__all__ = [
    "Columns",
    "Table",
    "find_columns",
    "find_transcripts",
    "parse_time",
    "read_conversations",
    "read_tables",
    "split_sentences",
]
