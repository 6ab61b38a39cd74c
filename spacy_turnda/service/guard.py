"""Who may use the service."""

import logging
import secrets
import traceback
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# These hold nothing private, and a browser opens them before it can give a token.
OPEN_PATHS = {"/", "/health", "/docs", "/openapi.json"}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


class Guard:
    """Asks for the token. Without one, it keeps other sites' pages from using a local service."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        try:
            await (refusal or self.app)(scope, receive, send)
        except Exception as error:
            # An error's message can quote what was said, so the log gets only its kind and place.
            place = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("uvicorn.error").error("%s%s", place, type(error).__name__)
            with suppress(RuntimeError):
                await _refuse(500, "The service failed. Its log says where.")(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        if self.token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer":
                # A browser cannot set headers on a WebSocket.
                is_live = request.scope["type"] == "websocket"
                given = request.query_params.get("token", "") if is_live else ""
            is_right = secrets.compare_digest(given.encode(), self.token.encode())
            if is_right or request.scope["path"] in OPEN_PATHS:
                return None
            detail = "Send the token, as Authorization: Bearer TOKEN."
            return _refuse(401, detail, {"WWW-Authenticate": "Bearer"})
        origin = request.headers.get("origin", "//localhost")
        with suppress(ValueError):
            names = (urlsplit(url).hostname for url in (origin, f"//{request.headers.get('host')}"))
            if all(map(is_loopback, names)):
                return None
        return _refuse(403, "Without a token, only loopback names and their pages are served.")


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
