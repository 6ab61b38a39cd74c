"""Faces, gestures, task events and timing, aligned to utterances."""

from .timing import add_timing_signals

__all__ = ["add_timing_signals"]
