"""Suspension of the cyclic garbage collector while a large tree is built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_gc() -> Iterator[None]:
    """Disable the cyclic garbage collector, which would repeatedly scan new nodes and free none.

    Calls may nest, or overlap across threads: the call that disabled the collector re-enables it.

    >>> with pause_gc():
    ...     gc.isenabled()
    False
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
