"""Progress reporting from long-running functions to a callback that the caller installs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

ProgressCallback: TypeAlias = Callable[[str, float | None], object]

_current_callback: ContextVar[ProgressCallback | None] = ContextVar(
    "progress_callback", default=None
)


@contextmanager
def use_progress_callback(callback: ProgressCallback) -> Iterator[None]:
    """Make `report_progress` call `callback(stage, completed_fraction)` inside the `with` block.

    >>> with use_progress_callback(print):
    ...     has_callback = report_progress("growing", 0.5)
    growing 0.5
    """
    token = _current_callback.set(callback)
    try:
        yield
    finally:
        _current_callback.reset(token)


def report_progress(stage: str, completed_fraction: float | None = None) -> bool:
    """Call the current progress callback, and return whether there is one.

    `completed_fraction` is between 0 and 1, or None if it is unknown.
    """
    if callback := _current_callback.get():
        callback(stage, completed_fraction)
    return callback is not None
