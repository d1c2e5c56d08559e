"""Times the Python interfaces beside a bare nats-py request. It takes a server's URL, and the work as JSON on stdin."""

import asyncio
import base64
import inspect
import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy
from braid_client import AsyncClient, Client, langchain, llamaindex


async def time_queries(url: str, queries: list[str], limit: int) -> None:
    async with await AsyncClient.connect(url=url) as client:
        with Client(url=url) as blocking:
            ways: dict[str, Callable[[str], object]] = {
                "bare nats-py request": lambda text: client.connection.request(
                    "braid.default.query", json.dumps({"query": text, "limit": limit}).encode(), 5
                ),
                "AsyncClient": lambda text: client.query(text, limit=limit),
                "Client": lambda text: blocking.query(text, limit=limit),
                "LangChain": langchain.BraidRetriever(client=blocking, k=limit).invoke,
                "LlamaIndex": llamaindex.BraidRetriever(blocking, limit=limit).retrieve,
            }
            times: dict[str, list[float]] = {name: [] for name in ways}
            for text in queries:
                await client.query(text, limit=limit)
                for name, ask in ways.items():
                    began = time.perf_counter()
                    if inspect.isawaitable(reply := ask(text)):
                        await reply
                    times[name].append(1000 * (time.perf_counter() - began))
    medians = [statistics.median(values) for values in times.values()]
    for name, median in zip(times, medians, strict=True):
        print(f"{limit} hits, {name}: {median:.2f} ms, {median / medians[0]:.2f}x")


def time_puts(url: str, texts: list[str], packed: str) -> None:
    vectors = numpy.frombuffer(base64.b64decode(packed), "<f4").reshape(len(texts), -1)
    with Client("python", url) as client:
        began = time.perf_counter()
        client.put(({"id": str(n), "text": text, "vector": vectors[n]} for n, text in enumerate(texts)), wait=True)
        print(f"putting passages with vectors, Python: {len(texts) / (time.perf_counter() - began):.0f}/s")


if __name__ == "__main__":
    work = json.load(sys.stdin)
    for hits in 10, 50:
        asyncio.run(time_queries(sys.argv[1], work["queries"], hits))
    time_puts(sys.argv[1], work["texts"], work["vectors"])
