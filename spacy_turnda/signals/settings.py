"""Which signals to use, and where to find them."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..errors import TurndaError

_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class SignalSettings:
    folder: str | None = None
    offset: float = 0.0
    """Seconds to add to the signal files' times to reach the transcript's clock."""
    frame_rate: float | None = None
    """For face files that number their frames but give no usable time."""
    names: tuple[str, ...] = ()
    """Action units, interval labels or tiers. With none: AU04 and every label."""
    windows: tuple[float, ...] = (1.0, 5.0, 10.0)
    columns: tuple[str, ...] = ()
    timing: bool = False

    def __post_init__(self) -> None:
        if not self.windows or not all(0 < window < math.inf for window in self.windows):
            raise TurndaError("A signal window must be a number of seconds above 0.")
        if self.frame_rate is not None and not 0 < self.frame_rate < math.inf:
            raise TurndaError("The frame rate must be above 0.")
        if not math.isfinite(self.offset):
            raise TurndaError("The clock offset must be a number of seconds.")

    def __bool__(self) -> bool:
        return bool(self.folder or self.columns or self.timing)

    def to_dict(self) -> dict[str, Any]:
        """What defines the signals, as JSON. Folder, offset and frame rate belong to recordings."""
        return {
            "version": _VERSION,
            "names": list(self.names),
            "windows": list(self.windows),
            "columns": list(self.columns),
            "timing": self.timing,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "SignalSettings":
        if stored.get("version") != _VERSION:
            raise TurndaError("These signal settings come from another version of spacy-turnda.")
        lists: dict[str, Any] = {key: tuple(stored[key]) for key in ("names", "windows", "columns")}
        return cls(timing=stored["timing"], **lists)

    def for_recordings(self, other: "SignalSettings") -> "SignalSettings":
        """The same signals, from the other's folder and with its offset and frame rate."""
        return replace(self, folder=other.folder, offset=other.offset, frame_rate=other.frame_rate)
