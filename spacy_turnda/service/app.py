"""The routes."""

import asyncio
import json
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Query, Request, WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from pydantic import ValidationError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect

from ..conversation import Conversation
from ..errors import TurndaError
from ..report.html import render_page, render_report
from ..tagger import Tagger
from ..tagger.live import LiveStream
from ..tagger.stream import best_acts
from .batching import Batcher
from .guard import Guard
from .limits import Limits
from .schemas import Labels, LiveMessage, Refusal, Talk, as_label, explain
from .uploads import read_upload

# Reading and rendering hold a thread for long, and live answers need the same pool.
REPORT_THREADS = 2

_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"model": Refusal, "description": "The body is not text"},
    401: {"model": Refusal, "description": "The token is missing or wrong"},
    413: {"content": {"text/plain": {}}, "description": "The body is too large"},
    422: {
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}},
        "description": "The content cannot be labelled",
    },
    503: {"model": Refusal, "content": {"text/plain": {}}, "description": "Too much at once"},
}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


def make_app(
    tagger: Tagger, *, model: str | None = None, token: str | None = None, limits: Limits
) -> FastAPI:
    app = FastAPI(
        title="turnda",
        version=version("spacy-turnda"),
        description="Dialogue acts. Live conversations use the WebSocket at `/live`.",
        redoc_url=None,
        # These would record errors' messages, and URLs with a token.
        telemetry={"logs": False, "tracing": False},
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=limits.body_megabytes * 2**20)
    app.add_middleware(Guard, token=token)
    # This only describes the token for OpenAPI. The guard checks it, before any body is read.
    bearer = [Depends(HTTPBearer(auto_error=False))] if token else []
    batcher = Batcher(tagger)
    front_page = render_page(
        "service.html", title="Label a transcript", needs_token=bool(token), limits=limits
    )
    sockets: set[WebSocket] = set()
    report_threads = asyncio.Semaphore(REPORT_THREADS)

    @app.exception_handler(RequestValidationError)
    @app.exception_handler(TurndaError)
    @app.exception_handler(ClientDisconnect)
    async def refuse(request: Request, error: Exception) -> JSONResponse:
        detail = explain(error.errors()) if isinstance(error, RequestValidationError) else error
        return JSONResponse({"detail": str(detail)}, 422)

    @app.get("/", include_in_schema=False)
    async def front() -> HTMLResponse:
        return HTMLResponse(front_page)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded."""
        return {"status": "ok"}

    @app.get("/acts", dependencies=bearer, responses={401: _REFUSALS[401]})
    async def acts() -> list[str]:
        """The model's labels."""
        return list(tagger.acts)

    @app.post("/label", dependencies=bearer, response_model=Labels, responses=_REFUSALS)
    async def label(talk: Talk) -> JSONResponse:
        """Give each utterance of a conversation its act, in the same order."""
        said = [utterance.to_utterance() for utterance in talk.utterances]
        await batcher.label([Conversation("request", said, talk.topic)])
        labels = [as_label(index, u.predicted_act, u.confidence) for index, u in enumerate(said)]
        return JSONResponse({"utterances": labels})

    @app.post(
        "/report",
        dependencies=bearer,
        responses=_REFUSALS | {200: {"content": {"text/html": {}}}},
        openapi_extra={"requestBody": {"required": True, "content": _FILE}},
    )
    async def report(
        request: Request, name: str = Query("Transcript", max_length=255)
    ) -> HTMLResponse:
        """The HTML report for a transcript file in any format that `turnda label` reads."""
        content = await request.body()
        async with report_threads:
            conversations = await run_in_threadpool(read_upload, content, name)
        await batcher.label(conversations)
        async with report_threads:
            page = await run_in_threadpool(render_report, conversations, model)
        return HTMLResponse(page, headers={"Cache-Control": "no-store"})

    @app.websocket("/live")
    async def live(socket: WebSocket, topic: str | None = None) -> None:
        sockets.add(socket)
        try:
            await socket.accept()
            if len(sockets) > limits.live_conversations:
                reason = f"The limit is {limits.live_conversations} live conversations."
                await socket.close(status.WS_1013_TRY_AGAIN_LATER, reason)
            else:
                await _converse(socket, tagger.live(topic), limits.live_idle_seconds)
        finally:
            sockets.remove(socket)

    return app


async def _converse(socket: WebSocket, live: LiveStream, idle_seconds: float) -> None:
    with suppress(WebSocketDisconnect):
        try:
            while True:
                async with asyncio.timeout(idle_seconds):
                    message = await socket.receive()
                    if message["type"] == "websocket.disconnect":
                        return
                content = message.get("text") or message.get("bytes") or ""
                await socket.send_json(await run_in_threadpool(_answer, live, content))
        except TimeoutError:
            await socket.close(reason=f"Nothing was said for {idle_seconds:g} seconds.")


def _answer(live: LiveStream, content: str | bytes) -> dict[str, Any]:
    try:
        # Pydantic's own parser turns down half an emoji.
        message = LiveMessage.model_validate(json.loads(content))
    except ValidationError as error:
        return {"detail": explain(error.errors())}
    except (ValueError, RecursionError):
        return {"detail": 'Send JSON, such as {"speaker": "Ana", "text": "Hello."}'}
    index, said = live.count, message.to_utterance()
    live.label(said)
    answer = as_label(index, said.predicted_act, said.confidence)
    if message.revise:
        earlier = best_acts(live.revise(message.revise + 1)[:-1], live.acts)
        answer["revised"] = [as_label(n, *x) for n, x in enumerate(earlier, index - len(earlier))]
    return answer
