"""The decorators that compile kernels, and the notice of a first compilation."""

import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, from_dtype, njit, typeof, types
from numba.core import event

from treecraft.errors import TreecraftError
from treecraft.kernels.disk_cache import enable_disk_cache, warn_if_not_saved
from treecraft.runtime import tolerances
from treecraft.runtime.progress import report_progress

F = TypeVar("F", bound=Callable[..., Any])

# numba's cache does not detect an edit to a callee or a constant in another file, so the name of
# every cached function includes this hash.
_SOURCE_PATHS = [*sorted(Path(__file__).parent.rglob("*.py")), Path(tolerances.__file__)]
SOURCE_HASH = sha256(b"".join(path.read_bytes() for path in _SOURCE_PATHS)).hexdigest()[:8]

# `_nrt=False` turns off numba's reference counting, which would triple the time of growing a tree.
# Without it, a function that allocates an array does not compile.
_KERNEL_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "nogil": True, "_nrt": False}
HELPER_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}


def validate_jit_enabled() -> None:
    """Raise TreecraftError if numba's compiler is disabled: kernels cannot run as Python."""
    if config.DISABLE_JIT:
        raise TreecraftError(
            "NUMBA_DISABLE_JIT is set, but learning and batch prediction run only as compiled "
            "code. Unset it, or set it to 0."
        )


def _create_dispatcher(function: Callable[..., Any]) -> Any:
    function.__qualname__ += f"_{SOURCE_HASH}"
    dispatcher = njit(**_KERNEL_OPTIONS)(function)
    enable_disk_cache(dispatcher, function)
    return dispatcher


def _compile_entry_point(dispatcher: Any, argument_types: tuple[Any, ...]) -> Any:
    """Return the machine code of `dispatcher` for `argument_types`, from the cache if possible."""
    validate_jit_enabled()
    entry_point = dispatcher.compile(argument_types)
    warn_if_not_saved(dispatcher)
    return entry_point


def compile_kernel(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL.

    Every call must pass the same types and array layouts as the first, or the behavior is
    undefined. Calls bypass numba's type check, which is a large part of the time on small tables.
    tests/kernels/test_compilation.py checks the callers instead.
    """
    dispatcher = _create_dispatcher(function)
    entry_point = None

    def call_kernel(*arguments: Any) -> Any:
        nonlocal entry_point
        entry_point = entry_point or _compile_entry_point(dispatcher, tuple(map(typeof, arguments)))
        return entry_point(*arguments)

    return cast(F, call_kernel)


def compile_matrix_kernel(function: F) -> F:
    """Compile a kernel whose first argument is a float32 or float64 matrix of any layout."""
    dispatcher = _create_dispatcher(function)
    entry_points: dict[Any, Any] = {}

    def call_matrix_kernel(matrix: Any, *arguments: Any) -> Any:
        if matrix.dtype not in entry_points:
            matrix_type = types.Array(from_dtype(matrix.dtype), 2, "A", readonly=True)
            argument_types = matrix_type, *map(typeof, arguments)
            entry_points[matrix.dtype] = _compile_entry_point(dispatcher, argument_types)
        return entry_points[matrix.dtype](matrix, *arguments)

    return cast(F, call_matrix_kernel)


def compile_helper(function: F) -> F:
    """Compile a function that only kernels and other helpers call. LLVM inlines it."""
    return cast(F, njit(_nrt=False, forceinline=True, **HELPER_OPTIONS)(function))


def compile_subroutine(function: F) -> F:
    """Compile a large helper that several kernels call, so that it is optimized only once."""
    return cast(F, njit(_nrt=False, **HELPER_OPTIONS)(function))


def compile_inline(function: F) -> F:
    """Compile a helper that numba inlines before type inference.

    It can then return a slice, and a large helper with one caller is optimized only once.
    """
    return cast(F, njit(inline="always")(function))


@cache
def _report_compilation_once() -> None:
    if not report_progress("compiling") and sys.stderr and sys.stderr.isatty():
        print("treecraft: compiling kernels (first run only)...", file=sys.stderr)


class _CompilationListener(event.Listener):  # type: ignore[misc]
    """Reports when a kernel is compiled instead of being loaded from the cache."""

    def on_start(self, compile_event: Any) -> None:
        if compile_event.data["dispatcher"].py_func.__qualname__.endswith(SOURCE_HASH):
            _report_compilation_once()

    def on_end(self, compile_event: Any) -> None:
        pass


event.register("numba:compile", _CompilationListener())
