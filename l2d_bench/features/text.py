"""Sentence-BERT embeddings."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from l2d_bench.features.cache import encode_in_chunks

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENS_PER_BATCH = 1500


@cache
def load_encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL)


def embed(texts: list[str]) -> np.ndarray:
    """Batch by token count, so that next to nothing is spent on padding."""
    encoder = load_encoder()
    distinct, inverse = np.unique(np.array(texts, dtype=object), return_inverse=True)
    tokens = encoder.tokenizer(list(distinct), truncation=True, max_length=encoder.max_seq_length)
    lengths = np.array([len(ids) for ids in tokens["input_ids"]])
    order = np.argsort(lengths, kind="stable")
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths[order]) // TOKENS_PER_BATCH)) + 1
    parts = [
        encoder.encode(list(distinct[rows]), batch_size=len(rows), show_progress_bar=False)
        for rows in np.split(order, cuts)
    ]
    return np.concatenate(parts)[np.argsort(order)][inverse]


def embed_cached(texts: list[str], cache_dir: Path) -> np.ndarray:
    return encode_in_chunks("sentence-bert", embed, texts, cache_dir, chunk_size=4096)
