"""The client for code that does not use asyncio, or uses it on any loop."""

import asyncio
import threading
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from .aio import AsyncClient
from .wire import Document, Reply, batches

T = TypeVar("T")


class Client:
    """An AsyncClient on a thread of its own, which answers the server's pings between calls. Threads may share it."""

    def __init__(self, collection: str = "default", url: str | None = None, **options: Any) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="braid", daemon=True)
        self._thread.start()
        try:
            self._client = self._start(AsyncClient.connect(collection, url, **options)).result()
        except BaseException:
            self._stop()
            raise

    def close(self) -> None:
        if not self._loop.is_closed():
            self._start(self._client.close()).result()
            self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def query(self, text: str, **fields: Any) -> Reply:
        return self._start(self._client.query(text, **fields)).result()

    async def aquery(self, text: str, **fields: Any) -> Reply:
        """As query, without blocking the caller's loop."""
        return await asyncio.wrap_future(self._start(self._client.query(text, **fields)))

    def request(self, operation: str, **fields: Any) -> Any:
        return self._start(self._client.request(operation, **fields)).result()

    def put(self, documents: Iterable[Document], *, wait: bool = False) -> int:
        """As AsyncClient.put. It reads documents on the caller's thread, to which a database cursor may be bound."""
        sequences = [self._start(self._client.put_lines(lines)).result() for lines in batches(documents)]
        return self._start(self._client.settle(sequences, wait)).result()

    def delete(self, document_id: str, *, wait: bool = False) -> int:
        return self._start(self._client.delete(document_id, wait=wait)).result()

    def wait(self, sequence: int) -> None:
        self._start(self._client.wait(sequence)).result()

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)  # it keeps the caller's context, and so its trace

    def _stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
