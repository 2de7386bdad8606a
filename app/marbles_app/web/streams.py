"""Server-sent events: each device's open streams, and the response that feeds one."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

MAX_STREAMS = 4  # of one device. The oldest gives way, since a phone that lost the network leaves its stream open
PING_SECONDS = 10
_TOO_MANY = f"the table is open in more than {MAX_STREAMS} places on this device. Reload the page to go on here"


class Stream:
    """Is made in the server's loop, and may be woken or ended from any thread."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.woken = asyncio.Event()
        self.ended = False
        self.last_words: str | None = None
        self._loop = asyncio.get_running_loop()

    def wake(self) -> None:
        self._loop.call_soon_threadsafe(self.woken.set)

    def end(self, last_words: str | None = None) -> None:
        """Without last words, the page tries again."""
        self.last_words, self.ended = last_words, True
        self.wake()


class Streams:
    """`version` counts the changes that they have been told of."""

    def __init__(self) -> None:
        self.version = 0
        self._open: list[Stream] = []
        self._lock = threading.Lock()

    def online(self) -> set[str]:
        with self._lock:
            return {stream.device for stream in self._open}

    def changed(self) -> int:
        with self._lock:
            self.version += 1
            for stream in self._open:
                stream.wake()
            return self.version

    def add(self, stream: Stream) -> None:
        with self._lock:
            self._open.append(stream)
            for old in [other for other in self._open if other.device == stream.device][:-MAX_STREAMS]:
                self._open.remove(old)
                old.end(_TOO_MANY)
        self.changed()

    def drop(self, stream: Stream) -> None:
        with self._lock:
            self._open = [other for other in self._open if other is not stream]
        self.changed()

    def end(self, device: str | None = None, last_words: str | None = None) -> None:
        """Those of one device, or all."""
        with self._lock:
            for stream in self._open:
                if device in (None, stream.device):
                    stream.end(last_words)


def _event(name: str, data: Any) -> str:
    return f"event: {name}\ndata: {json.dumps(data, allow_nan=False)}\n\n"


class EventResponse(StreamingResponse):
    """Sends `state()` at once and after every change. A device that reads slowly gets fewer, and nothing piles up.

    `state` runs in a thread, and gives None once the device is no longer let in.
    """

    def __init__(self, streams: Streams, device: str, state: Callable[[], Any]) -> None:
        super().__init__((), media_type="text/event-stream")
        self._streams = streams
        self._device = device
        self._state = state

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        stream = Stream(self._device)
        self.body_iterator = self._events(stream)
        self._streams.add(stream)
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._streams.drop(stream)

    async def _events(self, stream: Stream) -> AsyncIterator[str]:
        while not stream.ended:
            try:
                async with asyncio.timeout(PING_SECONDS):
                    await stream.woken.wait()
            except TimeoutError:
                yield _event("ping", {})
                continue
            stream.woken.clear()
            if stream.ended or (state := await run_in_threadpool(self._state)) is None:
                break
            yield _event("state", state)
        if stream.last_words:
            yield _event("closed", {"error": stream.last_words})
