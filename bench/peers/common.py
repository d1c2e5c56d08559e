"""What the peers share: the model, and the shape of the work."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

HITS, CANDIDATES, DIMENSIONS = 10, 100, 384
MODEL_FILES = {"float32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}


@dataclass
class Search:
    """It has a text, a vector or both. A percent above zero is a filter."""

    text: str | None
    vector: Any
    percent: int


class Store(Protocol):
    def load(self, ids: list[str], texts: list[str], vectors: Any) -> None:
        """Replaces the contents, and returns once they are indexed. Passage i has the percentile i % 100."""

    def search(self, search: Search) -> list[tuple[str, str]]:
        """Returns each hit's id and text."""


@cache
def embedder(precision: str, threads: int) -> Any:
    """all-MiniLM-L6-v2 in fastembed, from Xenova's export, which has both precisions."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"all-MiniLM-L6-v2-{precision}"
    source = ModelSource(hf="Xenova/all-MiniLM-L6-v2")
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, DIMENSIONS, MODEL_FILES[precision])
    model = TextEmbedding(name, threads=threads)
    list(model.embed(["warm up"]))
    # The export pads every text to 128 tokens, which would only slow the peers down.
    model.model.tokenizer.enable_padding()
    model.model.tokenizer.enable_truncation(256)
    return model
