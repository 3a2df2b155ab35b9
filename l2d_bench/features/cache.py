"""Encode once. Chunks are stored under the hash of their inputs, so interrupted work resumes."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from l2d_bench.errors import InputError
from l2d_bench.storage import digest, file_digest, read_archive, write_archive

log = logging.getLogger(__name__)


def cached(path: Path, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Read `path`, or compute and store it. Of several workers, one computes and the rest wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            try:
                return read_archive(path, "cache entry")
            except InputError:
                log.warning("%s is damaged; computing it again", path)
        content = compute()
        write_archive(path, "cache entry", content)
        return content


def encode_in_chunks(
    name: str, encode: Callable[[Any], np.ndarray], inputs: Any, cache_dir: Path, chunk_size: int
) -> np.ndarray:
    """Encode an array of images, or a list of texts or of files. `name` identifies the encoder."""

    def features_of(chunk: Any) -> np.ndarray:
        content = [file_digest(path) for path in chunk] if isinstance(chunk[0], Path) else chunk
        path = cache_dir / name / f"{digest(content)}.npz"
        return cached(path, lambda: {"features": encode(chunk)})["features"]

    starts = tqdm(range(0, len(inputs), chunk_size), f"Encoding with {name}", delay=2, leave=False)
    return np.concatenate([features_of(inputs[start : start + chunk_size]) for start in starts])
