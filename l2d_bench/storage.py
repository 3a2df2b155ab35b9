"""Atomic writes, and the one archive format: named arrays and JSON in a zip, with no pickle."""

import hashlib
import json
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from l2d_bench.errors import InputError, require

FORMAT_VERSION = 1


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_archive(path: Path, kind: str, content: dict[str, Any]) -> None:
    """Store nested dicts and lists whose leaves are JSON values or arrays."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"cannot store a {type(value).__name__} in {path}")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"__array__": name}

    header = {"kind": kind, "format_version": FORMAT_VERSION, "content": content}
    encoded = np.frombuffer(json.dumps(header, default=set_aside).encode(), np.uint8)
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, header=encoded, allow_pickle=False, **arrays)


def read_archive(path: Path, kind: str) -> dict[str, Any]:
    require(path.is_file(), f"there is no {kind} at {path}")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(
                archive["header"].tobytes(),
                object_hook=lambda item: (
                    archive[item["__array__"]] if "__array__" in item else item
                ),
            )
        stored_kind, version = header["kind"], header["format_version"]
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a saved {kind} ({error})") from error
    require(stored_kind == kind, f"{path} holds a {stored_kind}, not a {kind}")
    require(
        version <= FORMAT_VERSION,
        f"{path} has format version {version}; upgrade l2d-bench to read it",
    )
    return header["content"]


def digest(value: Any) -> str:
    """A short, stable hash of a JSON value or an array."""
    if isinstance(value, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()[:16]
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
