"""The client for asyncio."""

import json
import logging
import os
import re
from collections.abc import Iterable
from typing import Any, Self
from uuid import uuid4

from nats.aio.client import Client as Connection
from nats.errors import MaxPayloadError, NoRespondersError, NoServersError
from nats.js.errors import BucketNotFoundError
from opentelemetry import propagate

from .retry import insist
from .wire import MAX_PUT_BYTES, BraidError, Document, Reply, batches, encode

LOCAL_SERVER = "nats://127.0.0.1:4222"
REPLY_GRACE = 2  # seconds past a request's own deadline, for the worker to say so
HEADER_ROOM = 1024
NOTHING: dict[str, Any] = {"$or": []}  # a filter that meets any requirement


class AsyncClient:
    """Uses one collection."""

    def __init__(self, connection: Connection, collection: str = "default") -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", collection):
            raise BraidError("bad_request", f"collection {collection!r}: a name is 1 to 64 of A-Z a-z 0-9 _ -")
        self.connection, self.collection = connection, collection
        self._jetstream = connection.jetstream()

    @classmethod
    async def connect(cls, collection: str = "default", url: str | None = None, **options: Any) -> Self:
        """Connects to url, NATS_URL or a local server. The options are those of nats.connect."""
        client = cls(Connection(), collection)
        # nats-py has one patience for both. A wrong address should fail at once, and an outage never end the client.
        at_first: dict[str, Any] = {"max_reconnect_attempts": 1, "reconnect_time_wait": 0, "error_cb": _log}
        later = {"max_reconnect_attempts": -1, "reconnect_time_wait": 1}
        try:
            await client.connection.connect(url or os.environ.get("NATS_URL") or LOCAL_SERVER, **at_first | options)
        except NoServersError:
            cause = client.connection.last_error
            raise BraidError("unavailable", f"cannot connect to NATS ({cause}); is braid serve running?") from cause
        client.connection.options.update({name: options.get(name, value) for name, value in later.items()})
        return client

    async def close(self) -> None:
        await self.connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def query(self, text: str, **fields: Any) -> Reply:
        """Searches. The fields are those of a query, such as limit, filter and after."""
        reply: Reply = await self.request("query", query=text, **fields)
        return reply

    async def request(self, operation: str, **fields: Any) -> Any:
        """Makes any request of the protocol, such as "why", "get" or "status"."""
        if not operation.isalpha():
            raise BraidError("bad_request", f"there is no request {operation!r}")
        timeout = (fields.get("timeout_ms") or (120_000 if operation == "ask" else 5000)) / 1000 + REPLY_GRACE
        try:
            message = await self.connection.request(self._subject(operation), encode(fields), timeout, headers=_trace())
        except NoRespondersError:
            raise BraidError("unavailable", f"no braid worker answers {self._subject(operation)}") from None
        except MaxPayloadError:
            raise BraidError("bad_request", f"the request is over {self.connection.max_payload} bytes") from None
        except TimeoutError:
            raise BraidError("timeout", f"no reply to {self._subject(operation)} within {timeout:g} s") from None
        reply = json.loads(message.data)
        if "error" in reply:
            raise BraidError(reply["error"]["code"], reply["error"]["message"])
        return reply

    async def put(self, documents: Iterable[Document], *, wait: bool = False) -> int:
        """Stores documents in order, pausing while the backlog is full, and returns the sequence for a query's after.

        With wait it returns once they are searchable, and raises the reason if one failed.
        """
        return await self.settle([await self.put_lines(lines) for lines in batches(documents)], wait)

    async def settle(self, sequences: list[int], wait: bool) -> int:
        """Returns the last of some puts' sequences, after waiting for each if asked to."""
        for sequence in sequences if wait else []:
            await self.wait(sequence)
        return max(sequences, default=0)

    async def delete(self, document_id: str, *, wait: bool = False) -> int:
        sequence = await self._publish("delete", encode({"id": document_id}), {})
        if wait:
            await self.wait(sequence)
        return sequence

    async def wait(self, sequence: int) -> None:
        """Returns once the writes up to a sequence are done, however long that takes. Raises if that one failed."""
        while True:
            try:
                status = await self.request("status", sequence=sequence, after=sequence, filter=NOTHING)
                break
            except BraidError as error:
                if error.code != "timeout":
                    raise
        if status["state"] == "failed":
            raise BraidError("bad_request", status["failure"]["reason"])

    def _subject(self, operation: str) -> str:
        return f"braid.{self.collection}.{operation}"

    async def put_lines(self, lines: list[bytes]) -> int:
        """Sends documents that are JSON already, as one put."""
        body, headers = b"\n".join(lines), {"Content-Type": "application/x-ndjson"}
        if len(body) > MAX_PUT_BYTES:
            raise BraidError("bad_request", f"the put is {len(body)} bytes; the limit is {MAX_PUT_BYTES >> 20} MiB")
        if len(body) + HEADER_ROOM > self.connection.max_payload:
            headers["Braid-Object"], body = await insist(lambda: self._upload(body)), b""
        return await self._publish("put", body, headers)

    async def _upload(self, body: bytes) -> str:
        bucket, name = f"braid-uploads-{self.collection}", uuid4().hex
        try:
            store = await self._jetstream.object_store(bucket)
        except BucketNotFoundError:
            inbox = await self._jetstream.stream_info("BRAID_INBOX")
            store = await self._jetstream.create_object_store(bucket, replicas=inbox.config.num_replicas or 1)
        await store.put(name, body)
        return name

    async def _publish(self, operation: str, body: bytes, headers: dict[str, str]) -> int:
        """Sends a write until the inbox has it. Its id is unique, so a repeat is recognized and nothing else is."""
        headers |= {"Nats-Msg-Id": uuid4().hex} | (_trace() or {})
        return (await insist(lambda: self._jetstream.publish(self._subject(operation), body, headers=headers))).seq


def _trace() -> dict[str, str] | None:
    headers: dict[str, str] = {}
    propagate.inject(headers)
    return headers or None


async def _log(error: Exception) -> None:
    """Replaces nats-py's callback, which prints a traceback for each attempt to connect."""
    logging.getLogger(__package__).warning("NATS: %s", error)
