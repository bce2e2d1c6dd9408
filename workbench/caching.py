"""Caches that compute a value once, however many threads request it at the same time."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self, cast, overload, override
from weakref import WeakValueDictionary

from workbench.errors import UserError
from workbench.progress import report_progress

_CANCELLATION_POLL_SECONDS = 0.02


class _KeyedLocks:
    """One reentrant lock for each key, which exists only while a thread holds or awaits it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()
        self._registry_lock = threading.Lock()

    @contextmanager
    def acquire_lock(self, key: Hashable) -> Iterator[None]:
        """Raises JobCancelledError if the calling job is cancelled while it waits."""
        with self._registry_lock:
            lock = self._locks.setdefault(key, threading.RLock())
        while not lock.acquire(timeout=_CANCELLATION_POLL_SECONDS):
            report_progress()
        try:
            yield
        finally:
            lock.release()


_property_locks = _KeyedLocks()


class locked_cached_property[T](cached_property[T]):
    """A `cached_property` for expensive values: a second thread waits for the first's result."""

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> T: ...
    @override
    def __get__(self, instance: object, owner: type | None = None) -> Self | T:
        with _property_locks.acquire_lock((id(instance), self.attrname)):
            return super().__get__(instance, owner)


class LruCache:
    """Keeps the results, and the UserErrors, that were used last.

    The entries' sizes add up to at most `max_size`, except that `min_count` entries always stay.
    """

    def __init__(self, max_size: int, min_count: int, max_count: int) -> None:
        self._max_size, self._min_count, self._max_count = max_size, min_count, max_count
        self._entries: OrderedDict[Hashable, tuple[Any, UserError | None, int]] = OrderedDict()
        self._entries_lock, self._key_locks = threading.Lock(), _KeyedLocks()

    def __contains__(self, key: Hashable) -> bool:
        with self._entries_lock:
            return key in self._entries

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T], size: int = 1) -> T:
        with self._key_locks.acquire_lock(key):
            with self._entries_lock:
                entry = self._entries.get(key)
            if entry is None:
                try:
                    entry = compute(), None, size
                except UserError as error:
                    entry = None, error, size
            self._store_entry(key, entry)
        result, cached_error, _ = entry
        if cached_error:
            # Without its traceback, the error does not keep the failed computation's arrays.
            raise cached_error.with_traceback(None)
        return cast(T, result)

    def discard_entries(self, should_discard: Callable[[Any], bool]) -> None:
        """Remove the entries for whose key `should_discard` is true."""
        with self._entries_lock:
            for key in list(filter(should_discard, self._entries)):
                del self._entries[key]

    def _store_entry(self, key: Hashable, entry: tuple[Any, UserError | None, int]) -> None:
        with self._entries_lock:
            self._entries[key] = entry
            self._entries.move_to_end(key)
            total_size = sum(size for _, _, size in self._entries.values())
            while len(self._entries) > self._max_count or (
                len(self._entries) > self._min_count and total_size > self._max_size
            ):
                _, (_, _, size) = self._entries.popitem(last=False)
                total_size -= size
