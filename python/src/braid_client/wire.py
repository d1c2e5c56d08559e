"""The messages of the protocol, and how documents are packed into puts."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NotRequired, Required, TypedDict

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
    vector: list[float]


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


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode()


def batches(documents: Iterable[Document]) -> Iterator[list[bytes]]:
    """Yields the documents as lines of JSON, a put's worth at a time."""
    lines: list[bytes] = []
    size = unembedded = 0
    for document in documents:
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
