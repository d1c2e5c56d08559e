"""Haystack's in-memory store, with its two retrievers and its joiner. It is used for hybrid search alone."""

from typing import Any

from common import CANDIDATES, HITS, Search
from haystack import Document
from haystack.components.joiners import DocumentJoiner
from haystack.document_stores.in_memory import InMemoryDocumentStore


class HaystackStore:
    def __init__(self, _folder: str) -> None:
        self.store = InMemoryDocumentStore()
        self.joiner = DocumentJoiner(join_mode="reciprocal_rank_fusion", top_k=HITS)

    def load(self, ids: list[str], texts: list[str], vectors: Any) -> None:
        self.store = InMemoryDocumentStore()
        rows = zip(ids, texts, vectors.tolist(), strict=True)
        self.store.write_documents([Document(id=key, content=text, embedding=vector) for key, text, vector in rows])

    def search(self, search: Search) -> list[tuple[str, str]]:
        sides = [
            self.store.bm25_retrieval(search.text, top_k=CANDIDATES),
            self.store.embedding_retrieval(search.vector.tolist(), top_k=CANDIDATES),
        ]
        return [(hit.id, hit.content) for hit in self.joiner.run(sides)["documents"]]
