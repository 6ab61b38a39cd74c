"""Running the model for many requests at once."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from starlette.exceptions import HTTPException

from ..conversation import Conversation
from ..tagger import Tagger

# Work is counted in characters, and an utterance costs this many besides its own.
UTTERANCE_COST = 20
BATCH_COST = 100_000
LARGE_AT_ONCE = 4
LARGE_HELD = 32


class Batcher:
    """Requests that come while the model is busy share its next batch, so none waits to fill one.

    A request too large for a batch runs beside the batches, on another thread.
    """

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._waiting: deque[tuple[list[Conversation], int, asyncio.Future[None]]] = deque()
        self._working: asyncio.Task[None] | None = None
        self._batch_thread = ThreadPoolExecutor(1)
        self._large_threads = ThreadPoolExecutor(LARGE_AT_ONCE)
        self._large_places = asyncio.Semaphore(LARGE_HELD)

    async def label(self, conversations: list[Conversation]) -> None:
        """Set each utterance's `predicted_act` and `confidence`."""
        loop = asyncio.get_running_loop()
        cost = sum(UTTERANCE_COST + len(u.text) for c in conversations for u in c.utterances)
        if cost > BATCH_COST:
            if self._large_places.locked():
                raise HTTPException(503, f"{LARGE_HELD} large requests are waiting. Try later.")
            async with self._large_places:
                return await loop.run_in_executor(self._large_threads, self._run, conversations)
        done = loop.create_future()
        self._waiting.append((conversations, cost, done))
        if self._working is None or self._working.done():
            self._working = loop.create_task(self._work())
        await done

    async def _work(self) -> None:
        while self._waiting:
            requests, used = [], 0
            while self._waiting and used < BATCH_COST:
                conversations, cost, done = self._waiting.popleft()
                requests.append((conversations, done))
                used += cost
            await self._answer(requests)

    async def _answer(
        self, requests: list[tuple[list[Conversation], asyncio.Future[None]]]
    ) -> None:
        batch = [conversation for conversations, _ in requests for conversation in conversations]
        running = asyncio.get_running_loop().run_in_executor(self._batch_thread, self._run, batch)
        await asyncio.wait([running])
        error = running.exception()
        for conversations, done in requests:
            if done.cancelled():
                continue
            if error and requests[1:]:
                # An error can quote its request, so each is run alone to find whose it is.
                await self._answer([(conversations, done)])
            elif error:
                done.set_exception(error)
            else:
                done.set_result(None)

    def _run(self, conversations: list[Conversation]) -> None:
        list(self._tagger.label(conversations))
