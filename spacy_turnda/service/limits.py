"""How much the service takes on."""

from dataclasses import dataclass

MAX_UTTERANCES = 100_000
MAX_MESSAGE_BYTES = 2**16


@dataclass(frozen=True, kw_only=True)
class Limits:
    body_megabytes: int = 10
    connections: int = 256
    live_idle_seconds: float = 600
    http_idle_seconds: float = 15

    @property
    def live_conversations(self) -> int:
        """They last long, so they leave room for other requests."""
        return self.connections // 2
