"""Tables of text that are kept between runs, in the user's cache folder.

A file holds only text, behind a checksum, and is replaced whole. So a damaged one reads as empty,
runs at the same time cannot mix their entries, and no file can make this process run code.
"""

import hashlib
import json
import os
import time
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import accumulate, chain, pairwise
from pathlib import Path

from platformdirs import user_cache_dir

from cpprewrite.resources import PACKAGE, bundled

_BUCKETS = 1024
_SUFFIX = ".cpprewrite-cache"
_FILES_KEPT = 64
_SECONDS_KEPT = 30 * 24 * 3600


def digest(data: bytes | str) -> str:
    return hashlib.sha256(data if isinstance(data, bytes) else _encode(data)).hexdigest()[:24]


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


class Table:
    """Maps text to text, neither with a NUL. Only the buckets that are asked for get unpacked."""

    def __init__(self, packed: Sequence[bytes | memoryview] = (b"",) * _BUCKETS) -> None:
        self._packed = list(packed)
        self._unpacked: dict[int, dict[str, str]] = {}
        # By bucket, the values that differ from the packed ones. An empty one removes its key.
        self._changes: dict[int, dict[str, str]] = defaultdict(dict)

    def _bucket(self, number: int) -> dict[str, str]:
        if number not in self._unpacked:
            fields = str(self._packed[number], errors="surrogatepass").split("\0")
            self._unpacked[number] = dict(zip(fields[::2], fields[1::2], strict=False))
        return self._unpacked[number]

    def get(self, key: str) -> str:
        """The value under `key`; empty if there is none."""
        number = zlib.crc32(_encode(key)) % _BUCKETS
        if key in self._changes.get(number, ()):
            return self._changes[number][key]
        return self._bucket(number).get(key, "")

    def put(self, key: str, value: str) -> None:
        number = zlib.crc32(_encode(key)) % _BUCKETS
        self._changes[number][key] = value
        if value == self._bucket(number).get(key, ""):
            del self._changes[number][key]
        if not self._changes[number]:
            del self._changes[number]

    def release(self) -> None:
        """Frees the buckets that were unpacked."""
        self._unpacked.clear()

    def pack(self) -> list[bytes | memoryview]:
        while self._changes:
            number, changes = self._changes.popitem()
            entries = (entry for entry in (self._bucket(number) | changes).items() if entry[1])
            self._packed[number] = _encode("\0".join(chain.from_iterable(entries)))
            del self._unpacked[number]
        return self._packed


def cache_folder() -> Path:
    return Path(os.environ.get("CPPREWRITE_CACHE_DIR") or user_cache_dir("cpprewrite"))


@cache
def _program_version() -> str:
    """A digest of the program's code, since its version does not change with each commit."""
    code = hashlib.sha256((bundled("templates") / "libraries.tsv").read_bytes())
    for folder, inner, names in os.walk(PACKAGE):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith(".py")):
            with open(f"{folder}/{name}", "rb", buffering=0) as module:
                code.update(module.read())
    return " ".join([version("tree-sitter"), version("tree-sitter-cuda"), code.hexdigest()])


class CacheFile:
    """One file of the cache, named by `key`, which is any JSON value.

    `tables` are as last saved under that key, or else empty.
    """

    def __init__(self, key: object, count: int, *, enabled: bool) -> None:
        self._path: Path | None = None
        self.tables = [Table() for _ in range(count)]
        if enabled:
            name = digest(json.dumps([_program_version(), key], sort_keys=True, default=str))
            self._path = cache_folder() / (name + _SUFFIX)
            with suppress(OSError, ValueError):
                self._load(self._path)
                self._path.touch()

    def _load(self, path: Path) -> None:
        data = path.read_bytes() if path.is_file() else b""
        # The name is in the checksum, so that one file cannot stand in for another.
        if data[:8] != b"%08x" % zlib.crc32(memoryview(data)[8:], zlib.crc32(path.name.encode())):
            raise ValueError("damaged")
        start = data.index(b"\n") + 1
        offsets = accumulate(map(int, data[8:start].split()), initial=start)
        whole = memoryview(data)
        buckets = [whole[first:last] for first, last in pairwise(offsets)]
        if len(buckets) == len(self.tables) * _BUCKETS:
            self.tables = [
                Table(buckets[n : n + _BUCKETS]) for n in range(0, len(buckets), _BUCKETS)
            ]

    def save(self) -> None:
        """Writes the file. A failure is ignored: it only costs time."""
        buckets = [bucket for table in self.tables for bucket in table.pack()]
        if self._path is None:
            return
        parts = [b" ".join(b"%d" % len(bucket) for bucket in buckets) + b"\n", *buckets]
        checksum = zlib.crc32(self._path.name.encode())
        for part in parts:
            checksum = zlib.crc32(part, checksum)
        draft = self._path.with_name(os.urandom(8).hex() + _SUFFIX)
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            is_new = not self._path.exists()
            try:
                with draft.open("xb", buffering=2**20) as stream:
                    stream.writelines([b"%08x" % checksum, *parts])
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
            if is_new:
                _prune(self._path.parent)


def _prune(folder: Path) -> None:
    by_use = sorted(((p.stat().st_mtime, p) for p in folder.glob("*" + _SUFFIX)), reverse=True)
    for rank, (used, path) in enumerate(by_use):
        if rank >= _FILES_KEPT or used < time.time() - _SECONDS_KEPT:
            path.unlink(missing_ok=True)
