"""The messages of the protocol, and how documents are packed into puts."""

import base64
import json
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, NotRequired, Required, TypedDict
from uuid import UUID

MAX_PUT_BYTES = 64 << 20
# Small documents share a put, since NATS syncs its disk for each. It stays quick to embed, so workers share the load.
BATCH_DOCUMENTS, BATCH_BYTES, BATCH_UNEMBEDDED = 250, 900 << 10, 16 << 10


class BraidError(Exception):
    """A refusal, with one of the protocol's codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


class Document(TypedDict, total=False):
    id: Required[str]
    text: str
    title: str
    format: str
    source: str
    pages: list[int]
    metadata: dict[str, Any]
    chunks: list[dict[str, Any]]
    vector: Collection[float]


class Placement(TypedDict):
    rank: int
    score: float


class Hit(TypedDict):
    """start and end count UTF-8 bytes, not characters."""

    id: str
    chunk: int
    title: str
    headings: list[str]
    text: str
    start: int
    end: int
    metadata: dict[str, Any]
    score: float
    page: NotRequired[int]
    keyword: NotRequired[Placement]
    vector: NotRequired[Placement]


class Reply(TypedDict):
    hits: list[Hit]
    total: int
    degraded: list[dict[str, str]]
    trace_id: str
    took_ms: float
    empty: NotRequired[str]


def encode(message: Mapping[str, Any]) -> bytes:
    if not isinstance(vector := message.get("vector"), str | None):  # as float32s it is a third of the size
        message = {**message, "vector": base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()}
    return json.dumps(message, ensure_ascii=False, allow_nan=False, default=_plain).encode()


def _plain(value: Any) -> Any:
    """Spells what databases, numpy and pandas put into documents."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, UUID):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise BraidError("bad_request", f"JSON cannot hold a {type(value).__name__}")


def batches(documents: Iterable[Document]) -> Iterator[list[bytes]]:
    """Yields the documents as lines of JSON, a put's worth at a time."""
    lines: list[bytes] = []
    size = unembedded = 0
    for document in documents:
        if not isinstance(document, Mapping):
            raise BraidError("bad_request", "put takes a list of documents, each a dictionary")
        if document.get("id") in (None, ""):
            raise BraidError("bad_request", 'a document has no "id"')
        line = encode(document)
        work = 0 if "vector" in document else len(line)
        full = len(lines) == BATCH_DOCUMENTS or size + len(line) > BATCH_BYTES or unembedded + work > BATCH_UNEMBEDDED
        if lines and full:
            yield lines
            lines, size, unembedded = [], 0, 0
        lines.append(line)
        size, unembedded = size + len(line), unembedded + work
    if lines:
        yield lines
