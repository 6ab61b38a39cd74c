"""Serving the app with uvicorn, within the limits."""

from typing import Any

import h11
import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from .limits import MAX_MESSAGE_BYTES, Limits


class _ImpatientProtocol(H11Protocol):
    """uvicorn times only the wait between requests, so a client that goes silent before or
    during one would hold its connection for good."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._time_the_client()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._time_the_client()

    def _time_the_client(self) -> None:
        # A connection that became a WebSocket has left `connections`.
        is_awaited = self in self.connections and self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
        if is_awaited and not self.timeout_keep_alive_task:
            timer = self.loop.call_later(self.timeout_keep_alive, self.transport.close)
            self.timeout_keep_alive_task = timer


def make_server(app: FastAPI, limits: Limits) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_ImpatientProtocol,
        # uvicorn counts the connection that it is deciding on.
        limit_concurrency=limits.connections + 1,
        timeout_keep_alive=limits.http_idle_seconds,  # type: ignore[arg-type]
        timeout_graceful_shutdown=10,
        ws_max_size=MAX_MESSAGE_BYTES,
        # Lower levels log URLs, which can hold a token or a file's name.
        log_level="warning",
        access_log=False,
    )
    return uvicorn.Server(config)
