"""Runs one peer for the benchmark.

Usage: main.py PEER FOLDER THREADS [QUERY]

With a query it answers that and exits. Otherwise each line of its input is [command, arguments], and gets a line back.
"""

import importlib
import json
import sys
from functools import cache
from time import perf_counter
from typing import Any

import numpy as np
from common import DIMENSIONS, Search, Store, embedder

STORES = {"LanceDB": "lance_store.LanceStore", "Qdrant": "qdrant_store.QdrantStore"}
STORES["Haystack"] = "haystack_store.HaystackStore"
EMBEDDING_BATCH = 16  # with texts in order of length, faster on a CPU than the default of 256
PEER, FOLDER, THREADS = sys.argv[1], sys.argv[2], int(sys.argv[3])


@cache
def store() -> Store:
    module, name = STORES[PEER].split(".")
    opened: Store = getattr(importlib.import_module(module), name)(FOLDER)
    return opened


def load(given: dict[str, Any]) -> float:
    texts, target, model = given["texts"], store(), embedder(given["precision"], THREADS)
    vectors = np.fromfile(given["vectors"], np.float32).reshape(-1, DIMENSIONS)
    began = perf_counter()
    if len(vectors) == 0:
        order = np.argsort([len(text) for text in texts])
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        vectors[order] = list(model.embed([texts[i] for i in order], batch_size=EMBEDDING_BATCH))
    target.load(given["ids"], texts, vectors)
    return perf_counter() - began


def search_one(query: dict[str, Any]) -> dict[str, Any]:
    mode, vector, model = query["mode"], query.get("vector"), embedder(query.get("precision", "float32"), THREADS)
    began = perf_counter()
    if mode == "hybrid":
        vector = next(iter(model.query_embed(query["text"])))
    hits = store().search(Search(None if mode == "vector" else query["text"], vector, query.get("percent", 0)))
    return {"seconds": perf_counter() - began, "ids": [key for key, _ in hits]}


def search(queries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [search_one(query) for query in queries]


@cache
def cross_encoder() -> Any:
    from sentence_transformers import CrossEncoder

    return CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu")


def rerank(given: tuple[str, list[str]]) -> float:
    model, began = cross_encoder(), perf_counter()
    model.rank(*given)
    return perf_counter() - began


def main() -> None:
    if len(sys.argv) > 4:
        print(search_one({"mode": "hybrid", "text": sys.argv[4]}))
        return
    commands: dict[str, Any] = {"load": load, "search": search, "rerank": rerank}
    for line in sys.stdin:
        command, arguments = json.loads(line)
        print(json.dumps(commands[command](arguments)), flush=True)


if __name__ == "__main__":
    main()
