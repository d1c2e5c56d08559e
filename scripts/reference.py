"""Writes what Hugging Face's own libraries give, for the Go tests to compare with.

Usage: python scripts/reference.py DATA_FOLDER   (needs sentence-transformers)
"""

import hashlib
import json
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Tokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
RERANKER_REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ROOT = Path(__file__).resolve().parent.parent
TEXTS = [
    "ERR 1042 billing retry",
    "The card was declined.",
    "def load_tenant_config(path):\n    return json.load(open(path))  # [SEP] stays a token",
    "Ärger mit der Größe, naïve café; Срок поставки; 如何重置账户密码",
    (ROOT / "examples/support/retry-policy.md").read_text(),
]


def digest(tokenizer: Tokenizer, texts: Iterable[str]) -> str:
    """Hashes the ids of each text as little-endian int32, with -1 after each."""
    total = hashlib.sha256()
    for encoding in tokenizer.encode_batch(list(texts), add_special_tokens=False):
        total.update(struct.pack(f"<{len(encoding.ids) + 1}i", *encoding.ids, -1))
    return total.hexdigest()


def texts_of(path: Path) -> list[str]:
    if path.suffix != ".jsonl":
        return [path.read_bytes().decode()]
    rows = (json.loads(line) for line in path.read_bytes().splitlines())
    return [row.get("title", "") + " " + row["text"] for row in rows]


def token_digests(data: Path, tokenizer: Tokenizer, patterns: list[str]) -> dict[str, str]:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    paths = sorted(path for pattern in patterns for path in data.glob(pattern) if path.stem != "spans")
    digests = {path.relative_to(data).as_posix(): digest(tokenizer, texts_of(path)) for path in paths}
    characters = (chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
    digests["every character"] = digest(tokenizer, (f"a{c}b" for c in characters))
    return digests


def vectors() -> list[dict[str, object]]:
    model = SentenceTransformer(MODEL, revision=REVISION, device="cpu")
    return [
        {
            "text": text,
            "mean": [round(x, 4) for x in model.encode(text).tolist()],
            "cls": [round(x, 3) for x in model.encode(text, output_value="token_embeddings")[0].tolist()],
        }
        for text in TEXTS
    ]


def multilingual_vectors() -> list[dict[str, object]]:
    model = SentenceTransformer(MULTILINGUAL, device="cpu")
    return [{"text": text, "mean": [round(x, 4) for x in model.encode(text).tolist()]} for text in TEXTS[:4]]


def rerank_scores() -> list[dict[str, object]]:
    model = CrossEncoder(RERANKER, revision=RERANKER_REVISION, device="cpu")
    queries = ["why was my payment retried?", "ERR-1042", "Größe"]
    return [
        {"query": query, "passages": TEXTS, "scores": [round(float(model.predict((query, t))), 5) for t in TEXTS]}
        for query in queries
    ]


def write_rows(path: str, rows: list[dict[str, object]]) -> None:
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    (ROOT / path).write_text(f"[\n{lines}\n]\n")


def main() -> None:
    for kind, tokenizer, patterns in [
        ("wordpiece", Tokenizer.from_pretrained(MODEL, revision=REVISION), ["judged/*/*.jsonl", "docs/*/*.md"]),
        ("unigram", Tokenizer.from_pretrained(MULTILINGUAL), ["judged/xquad-*/*.jsonl", "docs/*/[a-c]*.md"]),
    ]:
        tokens = json.dumps(token_digests(Path(sys.argv[1]), tokenizer, patterns), indent=1)
        (ROOT / f"internal/bert/testdata/{kind}.json").write_text(tokens + "\n")
    write_rows("embedder/local/testdata/multilingual.json", multilingual_vectors())
    write_rows("embedder/local/testdata/vectors.json", vectors())
    write_rows("reranker/local/testdata/scores.json", rerank_scores())


if __name__ == "__main__":
    main()
