"""The zip files that the public corpora come in."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ..conversation import Conversation
from ..errors import InputError

SPLITS = ("train", "dev", "test")
Splits = dict[str, list[Conversation]]


class Archive:
    """An open zip. Members are named by their folder and file, since the path above varies."""

    def __init__(self, file: ZipFile) -> None:
        self._file = file
        self._members = {"/".join(name.split("/")[-2:]): name for name in file.namelist()}

    def __contains__(self, member: str) -> bool:
        return member in self._members

    def read(self, member: str) -> bytes:
        if member not in self:
            raise ValueError(f"it holds no {member}")
        return self._file.read(self._members[member])


@dataclass(frozen=True)
class Download:
    """A zip's name in the assets folder, and its public address."""

    file: str
    url: str

    @contextmanager
    def open(self, assets: Path) -> Iterator[Archive]:
        """Open the zip. Whatever shows it to be unusable in the block becomes an InputError."""
        path = assets / self.file
        remedy = f"Download {self.url} and save it under this name."
        if not path.is_file():
            raise InputError(path, f"the file is missing. {remedy}")
        try:
            with ZipFile(path) as file:
                yield Archive(file)
        except InputError:
            raise
        except (BadZipFile, EOFError, OSError, zlib.error) as error:
            raise InputError(
                path, f"the zip is damaged or cut short ({error}). {remedy}"
            ) from error
        # A SyntaxError is XML that does not parse.
        except (LookupError, SyntaxError, ValueError) as error:
            raise InputError(
                path, f"this is not the expected corpus ({error}). {remedy}"
            ) from error


HE2021 = Download(
    "he2021-data.zip",
    "https://github.com/zihaohe123/speak-turn-emb-dialog-act-clf/raw/"
    "85e5a0f66db272ee109858416b595045c77884ed/data.zip",
)
ICSI = Download(
    "icsi-mrda.zip",
    "https://github.com/NathanDuran/MRDA-Corpus/archive/"
    "58006b32d4e36ca518e365899924cd56035466a2.zip",
)
AMI = Download(
    "ami_public_manual.zip",
    "https://groups.inf.ed.ac.uk/ami/AMICorpusAnnotations/ami_public_manual_1.6.2.zip",
)
