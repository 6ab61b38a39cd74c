"""Which format a file has, by its content first and its suffix second."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import InputError
from .source import Source

SUFFIXES = {
    suffix: name
    for name, suffixes in {
        "delimited": ".csv .tsv .tab",
        "workbook": ".xlsx .xlsm .xls .ods",
        "parquet": ".parquet",
        "json": ".json .jsonl .ndjson",
        "word": ".docx",
        "text": ".txt .vtt .srt .sbv",
        "talkbank": ".cha",
        "elan": ".eaf",
        "praat": ".textgrid",
    }.items()
    for suffix in suffixes.split()
}
_OPENINGS = {
    "json": re.compile(r"""\s*(?:\{\s*["'}]|\[\s*(?:\{|\[\s*["{]|\]\s*$))"""),
    "talkbank": re.compile(r"\s*@(?:UTF8|Begin)"),
    "elan": re.compile(r".{,500}<ANNOTATION_DOCUMENT", re.DOTALL),
    "praat": re.compile(r'\s*File type = "ooTextFile'),
}
_FOREIGN = (b"%PDF", b"{\\rtf", b"RIFF", b"ID3", b"OggS", b"fLaC", b"\x1f\x8b", b"\x89PNG")


def detect_format(source: Source) -> str:
    with source.path.open("rb") as file:
        magic = file.read(8)
    if magic.startswith(b"PK\3\4"):
        from zipfile import ZipFile, is_zipfile

        if not is_zipfile(source.path):
            raise InputError(source.name, "is damaged or cut short")
        with ZipFile(source.path) as archive:
            source.check_size(sum(part.file_size for part in archive.infolist()))
            return "word" if "word/document.xml" in archive.namelist() else "workbook"
    if magic.startswith(b"\xd0\xcf\x11\xe0") and not source.suffix.startswith(".doc"):
        return "workbook"
    if magic.startswith(b"PAR1"):
        return "parquet"
    if magic.startswith((*_FOREIGN, b"\xd0\xcf\x11\xe0")) or magic[4:] == b"ftyp":
        raise InputError(source.name, "is in no transcript format; export it as text, CSV or VTT")
    by_content = (name for name, opening in _OPENINGS.items() if opening.match(source.head))
    return next(by_content, SUFFIXES.get(source.suffix, "text"))


@contextmanager
def failing_as_input_error(source: Source, extra: str = "linguistics") -> Iterator[None]:
    """Name the file in the failures that any format can have."""
    try:
        yield
    except OSError as error:
        raise InputError(source.name, error.strerror or str(error)) from None
    except UnicodeError:
        raise InputError(source.name, "mixes encodings; save it as UTF-8") from None
    except ModuleNotFoundError as error:
        cause = f"reading it needs {error.name}: pip install 'spacy-turnda[{extra}]'"
        raise InputError(source.name, cause) from None
