"""The frozen layers' output on disk, worked out once for all epochs and runs.

One SQLite file holds one encoder's output at one layer, and is named by a hash of those
weights, so it cannot be stale. Rows are keyed on token ids and written in transactions, so none
is ever half there.
"""

import hashlib
import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from ..errors import InputError
from ..nn.backends import backend_for
from ..nn.encoder import UtteranceEncoder
from ..nn.packing import Packing, batch_by_length
from ..nn.tokens import Group
from .process import training_environment

FORMAT_VERSION = 1
PAGE_BYTES = 16384
BATCH_TOKENS = 2048
BATCHES_PER_COMMIT = 8


@training_environment()
def cache_frozen_layers(encoder: UtteranceEncoder, folder: Path, texts: Iterable[str]) -> None:
    """Give the encoder a filled cache, where that saves time."""
    if encoder.cacheable and backend_for(encoder.device).gains_from_frozen_cache:
        encoder.store = cache = FrozenCache(folder, encoder)
        cache.fill(texts)


class FrozenCache:
    def __init__(self, folder: Path, encoder: UtteranceEncoder) -> None:
        self.encoder = encoder
        self._backend = backend_for(encoder.device)
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"frozen-{self._fingerprint()}.sqlite"

    def fill(self, texts: Iterable[str]) -> None:
        """Work out the texts that are not there yet."""
        groups = sorted({Group(ids) for ids in self.encoder.tokenizer(texts).values()})
        try:
            with closing(self._connect()) as database:
                database.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                database.execute("CREATE TABLE IF NOT EXISTS outputs (ids BLOB UNIQUE, rows BLOB)")
                known = self._known_keys(database)
                missing = [group for group in groups if _key(group) not in known]
                if missing:
                    self._write(database, missing)
        except sqlite3.DatabaseError as error:
            cause = f"the cache cannot be used ({error}). Free some disk space, or delete it."
            raise InputError(self.path, cause) from error

    def read(self, groups: Sequence[Group]) -> Tensor | None:
        rows, query = bytearray(), "SELECT rows FROM outputs WHERE ids = ?"
        try:
            with closing(self._connect()) as database:
                for group in groups:
                    if (found := database.execute(query, [_key(group)]).fetchone()) is None:
                        return None
                    rows += found[0]
        except sqlite3.DatabaseError:
            # Someone deleted it to free the disk. Training only gets slower.
            return None
        hidden = torch.frombuffer(rows, dtype=torch.float16)
        return hidden.view(-1, self.encoder.transformer.width).float()

    def _known_keys(self, database: sqlite3.Connection) -> set[bytes]:
        # The transaction keeps other runs from writing while the file is measured.
        with database:
            database.execute("BEGIN")
            known = {key for (key,) in database.execute("SELECT ids FROM outputs")}
            # SQLite notices missing pages, but fills out a part of one with zeros.
            if self.path.stat().st_size % PAGE_BYTES:
                raise sqlite3.DatabaseError("it is cut short")
        return known

    @torch.no_grad()
    def _write(self, database: sqlite3.Connection, groups: list[Group]) -> None:
        total = sum(len(group.ids) for group in groups)
        batches = batch_by_length(groups, BATCH_TOKENS)
        with tqdm(total=total, desc="Caching frozen layers", unit=" tokens", mininterval=2) as bar:
            for start in range(0, len(batches), BATCHES_PER_COMMIT):
                some = batches[start : start + BATCHES_PER_COMMIT]
                # All before the first write, which keeps other runs from reading until the commit.
                outputs = list(self._backend.map(self._compute, some))
                for batch, hidden in zip(some, outputs, strict=True):
                    parts = hidden.split([len(group.ids) for group in batch])
                    rows = zip(map(_key, batch), (p.numpy().tobytes() for p in parts), strict=True)
                    database.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?)", rows)
                    bar.update(len(hidden))
                database.commit()

    @torch.no_grad()
    def _compute(self, groups: list[Group]) -> Tensor:
        encoder = self.encoder
        with self._backend.bfloat16(True):
            packing = Packing(groups, encoder.device)
            return encoder.transformer(packing, stop=encoder.frozen_layers).half()

    def _connect(self) -> sqlite3.Connection:
        # Another run may be writing to the same cache.
        return sqlite3.connect(self.path, timeout=600)

    def _fingerprint(self) -> str:
        transformer, frozen = self.encoder.transformer, self.encoder.frozen_layers
        digest = hashlib.sha256(f"{FORMAT_VERSION} {transformer.shape} {frozen}".encode())
        # One output stands for the precision and the arithmetic behind all the others.
        digest.update(self._compute([Group((0, 1, 2, 3))]).numpy().data)
        for parameter in transformer.parameters():
            if not parameter.requires_grad:
                digest.update(parameter.contiguous().numpy().data)
        return digest.hexdigest()[:24]


def _key(group: Group) -> bytes:
    return array("I", group.ids).tobytes()
