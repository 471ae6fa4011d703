"""numba's disk cache, adapted so that a damaged file or a failed write costs only a compilation."""

import glob
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

from treecraft.errors import TreecraftWarning

_write_errors: list[str] = []


class _RecoveringCache(FunctionCache):  # type: ignore[misc]
    """The cache of one function. Unpickling a damaged file can raise any type of exception."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:
            self._delete_files()
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            super().save_overload(signature, compile_result)
        except Exception as error:
            _write_errors.append(f"{self.cache_path}: {getattr(error, 'strerror', None) or error}")

    def _delete_files(self) -> None:
        """Delete the index and every data file, lest a new index refer to another signature's."""
        for path in Path(self.cache_path).glob(f"{glob.escape(self._impl.filename_base)}.*nb[ic]"):
            with suppress(OSError):
                path.unlink()


def enable_disk_cache(compiler: Any, function: Callable[..., Any]) -> None:
    """Give `compiler`, a numba dispatcher or `CFunc` of `function`, a cache if one is possible."""
    # numba raises RuntimeError if no directory is writable, or if `function` has no source file.
    with suppress(RuntimeError):
        compiler._cache = _RecoveringCache(function)


def warn_if_not_saved(dispatcher: Any) -> None:
    """Warn, once in a process, if the code that `dispatcher` compiled is not on disk."""
    if not isinstance(dispatcher._cache, _RecoveringCache):
        _warn_once("no cache directory is writable")
    elif _write_errors:
        _warn_once(_write_errors[0])


@cache
def _warn_once(cause: str) -> None:
    warnings.warn(
        f"The compiled kernels cannot be saved, so every run compiles them again ({cause}). Set "
        "NUMBA_CACHE_DIR to a writable directory that has free space.",
        TreecraftWarning,
        stacklevel=2,
    )
