"""LanceDB with its full-text index, an HNSW index of scalar-quantized vectors, and a bitmap index for the filter."""

from functools import cached_property
from typing import Any

import lancedb
import pyarrow as pa
from common import CANDIDATES, DIMENSIONS, HITS, Search
from lancedb.index import FTS, Bitmap, HnswSq

INDEXED_FROM = 10_000  # below that a scan is as fast, and costs nothing to build


class LanceStore:
    def __init__(self, folder: str) -> None:
        self.database = lancedb.connect(folder)

    @cached_property
    def table(self) -> Any:
        return self.database.open_table("passages")

    def load(self, ids: list[str], texts: list[str], vectors: Any) -> None:
        columns = {
            "id": ids,
            "text": texts,
            "percentile": [i % 100 for i in range(len(ids))],
            "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSIONS),
        }
        self.table = self.database.create_table("passages", pa.table(columns), mode="overwrite")
        self.table.create_index("text", config=FTS())
        self.table.create_index("percentile", config=Bitmap())
        if len(ids) >= INDEXED_FROM:
            self.table.create_index("vector", config=HnswSq(distance_type="dot"))

    def search(self, search: Search) -> list[tuple[str, str]]:
        if search.vector is None:
            query = self.table.search(search.text, query_type="fts").select(["id", "text", "_score"]).limit(HITS)
        elif search.text is None:
            query = self.table.search(search.vector).distance_type("dot").select(["id", "text", "_distance"])
            query = query.ef(CANDIDATES).limit(HITS)
        else:
            # Its limit is also the number of candidates that each side returns.
            query = self.table.search(query_type="hybrid").vector(search.vector).text(search.text)
            query = query.distance_type("dot").select(["id", "text"]).limit(CANDIDATES)
        if search.percent:
            query = query.where(f"percentile < {search.percent}", prefilter=True)
        hits = query.to_arrow().slice(0, HITS)
        return list(zip(hits["id"].to_pylist(), hits["text"].to_pylist(), strict=True))
