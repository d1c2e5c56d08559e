"""Qdrant's embedded engine: HNSW over scalar-quantized vectors, its own BM25 as sparse vectors, and a payload index."""

import os
import shutil
from functools import cached_property
from typing import Any

import qdrant_edge as edge
from common import CANDIDATES, DIMENSIONS, HITS, Search

BATCH = 1000


class QdrantStore:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.bm25 = edge.Bm25(edge.Bm25Config(avg_len=50))

    @cached_property
    def shard(self) -> edge.EdgeShard:
        return edge.EdgeShard.load(self.folder)

    def load(self, ids: list[str], texts: list[str], vectors: Any) -> None:
        if "shard" in vars(self):
            self.shard.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        os.makedirs(self.folder)
        config = edge.EdgeConfig(
            vectors={"dense": edge.EdgeVectorParams(size=DIMENSIONS, distance=edge.Distance.Dot)},
            sparse_vectors={"sparse": edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
            quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8, always_ram=True),
        )
        self.shard = edge.EdgeShard.create(self.folder, config)
        self.shard.update(edge.UpdateOperation.create_field_index("percentile", edge.PayloadSchemaType.Integer))
        for start in range(0, len(ids), BATCH):
            points = [
                edge.Point(
                    i,
                    {"dense": vectors[i].tolist(), "sparse": self.bm25.embed_document(texts[i])},
                    {"id": ids[i], "text": texts[i], "percentile": i % 100},
                )
                for i in range(start, min(start + BATCH, len(ids)))
            ]
            self.shard.update(edge.UpdateOperation.upsert_points(points))
        self.shard.optimize()
        self.shard.flush()

    def search(self, search: Search) -> list[tuple[str, str]]:
        passes = None
        if search.percent:
            passes = edge.Filter(must=[edge.FieldCondition("percentile", range=edge.RangeFloat(lt=search.percent))])
        sides = []
        if search.text is not None:
            sides.append(edge.Query.Nearest(self.bm25.embed_query(search.text), "sparse"))
        if search.vector is not None:
            sides.append(edge.Query.Nearest(list(map(float, search.vector)), "dense"))
        if len(sides) == 1:
            request = edge.QueryRequest(limit=HITS, query=sides[0], filter=passes, with_payload=True)
        else:
            prefetches = [edge.Prefetch(limit=CANDIDATES, query=side, filter=passes) for side in sides]
            fusion: Any = edge.Fusion.Rrf(61)  # its stubs do not know that this is a Fusion
            request = edge.QueryRequest(limit=HITS, prefetches=prefetches, query=fusion, with_payload=True)
        return [(hit.payload["id"], hit.payload["text"]) for hit in self.shard.query(request) if hit.payload]
