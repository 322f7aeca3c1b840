"""Spills the trees that indexing has parsed to disk, until the rules need them."""

import os
import weakref
from contextlib import suppress
from functools import cached_property

_MAX_BYTES = 1024**3


class SpillFile:
    """A key-value store in an unnamed temporary file.

    Forked workers can read what was put before they began. What does not fit, here or on the disk,
    is only parsed again.
    """

    def __init__(self) -> None:
        self._places: dict[str, tuple[int, int]] = {}
        self._size = 0

    @cached_property
    def _descriptor(self) -> int:
        from tempfile import TemporaryFile

        with TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, descriptor)
        return descriptor

    def put(self, key: str, data: bytes) -> None:
        if data and key not in self._places and self._size + len(data) <= _MAX_BYTES:
            with suppress(OSError):
                if os.pwrite(self._descriptor, data, self._size) == len(data):
                    self._places[key] = len(data), self._size
                    self._size += len(data)

    def get(self, key: str) -> bytes:
        """The data under `key`; empty if there is none."""
        return os.pread(self._descriptor, *self._places[key]) if key in self._places else b""
