"""Letting a command clear its temporary files away when it is told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Windows has no SIGHUP, and SIGBREAK in its place.
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def exiting_when_stopped() -> Iterator[None]:
    """Make `kill` and a closed terminal unwind the stack, as Ctrl-C does. `nohup` still holds."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    stops = [stop for stop in _STOPS if in_main_thread and signal.getsignal(stop) == signal.SIG_DFL]

    def leave(number: int, frame: object) -> None:
        # A closing terminal can send several, and the next must not cut the clearing short.
        for stop in stops:
            signal.signal(stop, signal.SIG_IGN)
        raise SystemExit(128 + number)

    for stop in stops:
        signal.signal(stop, leave)
    try:
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
