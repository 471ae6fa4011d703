"""Compiling a user's function with the functions that it calls, and the cache key of the result.

numba treats the globals and closure variables that a function reads as constants. So compiled code
may be reused only while they are unchanged, which a fingerprint detects.
"""

from collections.abc import Iterator
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit

from treecraft.kernels.compilation import HELPER_OPTIONS

# numba has its own implementations of the functions in these packages.
_SUPPORTED_PACKAGES = ("numpy", "math", "cmath", "operator", "builtins")
_CONSTANT_TYPES = (bool, int, float, complex, str, bytes, type(None), np.generic)


CLOSURE_MARKER = "closure"  # It is in the fingerprint of any function that depends on a closure.


class ObjectId(int):
    """An object's `id` in a fingerprint, which is then valid only in this process."""

    referent: object  # keeps the object alive, so that its id is not reused


def generate_fingerprint(
    value: Any, referenced_names: tuple[str, ...] = (), ancestors: tuple[Any, ...] = ()
) -> Iterator[Any]:
    """Yield hashable items that change whenever the compiled form of `value` would change.

    `referenced_names` are the names that the enclosing function reads, and `ancestors` are the
    values that lead to `value`.
    """
    if any(value is ancestor for ancestor in ancestors):
        yield "cycle"
    elif isinstance(value, _CONSTANT_TYPES):
        yield repr(value)
    elif _is_from_supported_package(value):
        yield getattr(value, "__module__", None), value.__name__
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from generate_fingerprint(value.co_consts)
    else:
        if isinstance(value, FunctionType):
            referenced_names = _collect_referenced_names(value.__code__)
            if value.__closure__:
                yield CLOSURE_MARKER
        elif not isinstance(value, tuple):
            object_id = ObjectId(id(value))
            object_id.referent = value
            yield from (object_id, type(value).__qualname__)
        dependencies = _get_dependencies(value, referenced_names)
        field_names = getattr(value, "_fields", None) if isinstance(value, tuple) else None
        yield len(dependencies), field_names
        for dependency in dependencies:
            yield from generate_fingerprint(dependency, referenced_names, (*ancestors, value))


def _get_dependencies(value: Any, referenced_names: tuple[str, ...]) -> tuple[Any, ...]:
    """Return the objects that compiled code can reach directly through `value`."""
    if isinstance(value, FunctionType):
        closure_values = [cell.cell_contents for cell in value.__closure__ or ()]
        global_values = [value.__globals__.get(name) for name in referenced_names]
        return (value.__code__, value.__defaults__, *closure_values, *global_values)
    if isinstance(value, ModuleType):
        members = [vars(value).get(name) for name in referenced_names]
        return tuple(member for member in members if not isinstance(member, FunctionType))
    return value if isinstance(value, tuple) else ()


def _collect_referenced_names(code: CodeType) -> tuple[str, ...]:
    """Return the global and attribute names in `code` and in the functions nested in it."""
    names = code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _collect_referenced_names(constant)
    return names


def _is_from_supported_package(value: Any) -> bool:
    if isinstance(value, np.ufunc):
        return getattr(np, value.__name__, None) is value
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _SUPPORTED_PACKAGES
    has_name = isinstance(value, BuiltinFunctionType | type) or hasattr(value, "__name__")
    package = str(getattr(value, "__module__", "")).partition(".")[0]
    return has_name and package in _SUPPORTED_PACKAGES


def jit_recursively(
    value: Any, cache_key: str, dispatchers: dict[FunctionType, Any] | None = None
) -> Any:
    """Apply `njit` to copies of a Python function and its callees; return other values unchanged.

    Bounds are checked, so that user code cannot access memory outside its arguments. `cache_key`
    keeps its symbols distinct from those of other functions with the same name.
    """
    if not isinstance(value, FunctionType) or _is_from_supported_package(value):
        return value
    dispatchers = {} if dispatchers is None else dispatchers
    if value not in dispatchers:
        namespace, original_cells = dict(value.__globals__), value.__closure__ or ()
        cells = tuple(CellType() for _ in original_cells)
        function_copy = FunctionType(
            value.__code__, namespace, value.__name__, value.__defaults__, cells
        )
        function_copy.__qualname__ = f"{value.__name__}_{cache_key}_{len(dispatchers)}"
        decorator = njit(boundscheck=True, forceinline=True, **HELPER_OPTIONS)
        dispatchers[value] = decorator(function_copy)
        for name in namespace.keys() & _collect_referenced_names(value.__code__):
            namespace[name] = jit_recursively(namespace[name], cache_key, dispatchers)
        for cell, original in zip(cells, original_cells, strict=True):
            cell.cell_contents = jit_recursively(original.cell_contents, cache_key, dispatchers)
    return dispatchers[value]
