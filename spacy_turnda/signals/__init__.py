"""Faces, gestures, task events, table columns and timing, aligned to utterances."""

from .adding import add_signals
from .settings import SignalSettings
from .timing import add_timing_signals

__all__ = ["SignalSettings", "add_signals", "add_timing_signals"]
