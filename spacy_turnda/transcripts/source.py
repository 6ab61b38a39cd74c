"""A file to read: its name for messages, its text, and where notes about it go."""

import codecs
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

from ..errors import InputError, Note

MAX_WHOLE_BYTES = 512 * 2**20
"""The limit for formats that are parsed in one piece. CSV, JSON Lines and Parquet have none."""

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0\ufeff\u200b\u200e\u200f]")


def visible(text: str) -> str:
    """Without colour codes, padding NULs and stray byte-order marks, and with ordinary spaces."""
    return _INVISIBLE.sub("", text).replace("\xa0", " ").replace("\u202f", " ")


class NotATranscript(InputError):
    """A sound file with no talk in it: skipped inside a folder, an error when named."""


@dataclass
class Source:
    path: Path
    name: str
    on_note: Note | None = None

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def note(self, message: str) -> None:
        if self.on_note:
            self.on_note(f"{self.name}: {message}")

    def check_size(self, size: int | None = None) -> None:
        if (size or self.path.stat().st_size) > MAX_WHOLE_BYTES:
            raise InputError(
                self.name, "holds more than 512 MB; split it, or save it as CSV or JSON Lines"
            )

    def open(self) -> TextIO:
        return self.path.open(encoding=self._encoding)

    def text(self) -> str:
        self.check_size()
        with self.open() as file:
            return visible(file.read())

    @cached_property
    def head(self) -> str:
        with self.open() as file:
            return file.read(2**16)

    @cached_property
    def _encoding(self) -> str:
        """UTF-8 where the whole file is, checked in blocks so that large files can stream."""
        decoder = codecs.getincrementaldecoder("utf-8")()
        with self.path.open("rb") as file:
            while block := file.read(2**20) + file.readline(2**20):
                try:
                    if decoder.decode(block).count("\0") < len(block) / 10:
                        continue
                except UnicodeDecodeError:
                    pass
                return self._detect(block[: len(block) // 2 * 2] if b"\0" in block else block)
        return "utf-8-sig"

    def _detect(self, block: bytes) -> str:
        from charset_normalizer import from_bytes

        matches = from_bytes(block)
        if not matches:
            raise InputError(self.name, "is not text in any known encoding; save it as UTF-8")
        # A few accents fit many code pages equally well, and English is saved in this one.
        western = any("cp1252" in match.could_be_from_charset for match in matches)
        return "cp1252" if western else matches[0].encoding
