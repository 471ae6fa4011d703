"""A criterion's function as a C callback for the kernels: compiled if possible, else interpreted.

A callback is a *batch loop* around the user's function. It reads `input_count` inputs from the
pointer `statistics`, each of `branch_count` rows and `statistic_count` columns, and writes an
output for each. It stops at the first invalid output, and returns the number of valid ones.
"""

import ctypes
import warnings
from collections.abc import Callable
from hashlib import sha256
from math import isfinite, nan
from threading import Lock
from types import FunctionType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import carray, types
from numba.core.ccallback import CFunc

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import SOURCE_HASH, validate_jit_enabled
from treecraft.kernels.disk_cache import enable_disk_cache
from treecraft.kernels.fingerprint import (
    CLOSURE_MARKER,
    ObjectId,
    generate_fingerprint,
    jit_recursively,
)
from treecraft.kernels.statistics import MOMENT_COUNT

BatchLoop: TypeAlias = Callable[[Any, int, int, int, Any, Any], int]

MIN_VALID_SCORE = -1e-9  # A score must not be negative, except for rounding error.
MAX_COMPILE_ERROR_LENGTH = 200

# The signature of a batch loop, for numba and for ctypes.
_POINTER = types.CPointer(types.float64)
CALLBACK_SIGNATURE = types.intp(_POINTER, types.intp, types.intp, types.intp, _POINTER, _POINTER)
_C_POINTER, _C_SIZE = ctypes.POINTER(ctypes.c_double), ctypes.c_ssize_t
_C_CALLBACK = ctypes.CFUNCTYPE(
    _C_SIZE, _C_POINTER, _C_SIZE, _C_SIZE, _C_SIZE, _C_POINTER, _C_POINTER
)

user_function: Any = None  # a placeholder, which `bind_globals` replaces in each copy


def evaluate_class_impurities(
    statistics: Any, input_count: int, _: int, statistic_count: int, scratch: Any, outputs: Any
) -> int:
    """Write the weighted impurity of each row of class counts."""
    class_proportions = carray(scratch, statistic_count)
    for index in range(input_count):
        start = index * statistic_count
        weight = weighted_impurity = 0.0
        for class_index in range(statistic_count):
            weight += statistics[start + class_index]
        if weight > 0:
            for class_index in range(statistic_count):
                scratch[class_index] = statistics[start + class_index] / weight
            weighted_impurity = weight * user_function(class_proportions)
        if not isfinite(weighted_impurity):
            return index
        outputs[index] = weighted_impurity
    return input_count


def evaluate_regression_impurities(
    statistics: Any, input_count: int, _: int, statistic_count: int, scratch: Any, outputs: Any
) -> int:
    """Write the weighted impurity of each row of three moments."""
    for index in range(input_count):
        start = MOMENT_COUNT * index
        weight, total, squares = statistics[start], statistics[start + 1], statistics[start + 2]
        weighted_impurity = 0.0
        if weight > 0:
            weighted_impurity = weight * user_function(weight, total, squares)
        if not isfinite(weighted_impurity):
            return index
        outputs[index] = weighted_impurity
    return input_count


def evaluate_split_scores(
    statistics: Any,
    input_count: int,
    branch_count: int,
    statistic_count: int,
    scratch: Any,
    outputs: Any,
) -> int:
    """Write the score of each table of class counts, or 0 if it has an empty branch."""
    table = carray(scratch, (branch_count, statistic_count))
    for index in range(input_count):
        start = index * branch_count * statistic_count
        min_weight, score = np.inf, 0.0
        for branch in range(branch_count):
            weight = 0.0
            for offset in range(branch * statistic_count, (branch + 1) * statistic_count):
                scratch[offset] = statistics[start + offset]
                weight += scratch[offset]
            min_weight = min(min_weight, weight)
        if min_weight > 0:
            score = user_function(table)
        if not isfinite(score) or score < MIN_VALID_SCORE:
            return index
        outputs[index] = score
    return input_count


def _call_or_return_nan(*arguments: Any) -> Any:
    try:
        return 1.0 * user_function(*arguments)
    except Exception:
        return nan


class CriterionCallback(NamedTuple):
    """A batch loop at `address`, which is valid while this object is alive."""

    address: int
    owner: object  # keeps the code alive
    compile_error: str = ""  # why the function is interpreted; empty if it is compiled
    cache_key: str = ""  # equal for functions that compile to the same code

    def evaluate_input(self, statistics: Array) -> float:
        """Return the output for one [branch, statistic] array, or NaN if it is invalid."""
        return float(self.evaluate_inputs(statistics[None], np.empty(statistics.size))[0])

    def evaluate_inputs(self, statistics: Array, scratch: Array) -> Array:
        """Return the outputs for [input, branch, statistic], with NaN from the first invalid."""
        inputs, outputs = np.ascontiguousarray(statistics, float), np.full(len(statistics), nan)
        input_pointer, scratch_pointer, output_pointer = (
            array.ctypes.data_as(_C_POINTER) for array in (inputs, scratch, outputs)
        )
        _C_CALLBACK(self.address)(input_pointer, *inputs.shape, scratch_pointer, output_pointer)
        return outputs


_compiled_callbacks: dict[str, CriterionCallback] = {}
_compile_errors: dict[str, str] = {}
_compile_lock = Lock()


def build_callback(batch_loop: BatchLoop, function: Callable[..., Any]) -> CriterionCallback:
    """Return the callback for `function`. Compilation is tried once for each fingerprint."""
    validate_jit_enabled()
    fingerprint = (batch_loop.__qualname__, *generate_fingerprint(function))
    key = sha256(repr((SOURCE_HASH, fingerprint)).encode()).hexdigest()[:16]
    if key not in _compiled_callbacks and key not in _compile_errors:
        with _compile_lock:
            try:
                if key not in _compiled_callbacks:
                    callback = _compile_callback(batch_loop, function, fingerprint, key)
                    _compiled_callbacks[key] = callback
            except Exception as error:
                _compile_errors[key] = _summarize_compile_error(error)
    if key in _compiled_callbacks:
        return _compiled_callbacks[key]
    return build_interpreted_callback(batch_loop, function, _compile_errors[key], key)


def _compile_callback(
    batch_loop: BatchLoop, function: Any, fingerprint: tuple[Any, ...], cache_key: str
) -> CriterionCallback:
    has_object_ids = any(isinstance(item, ObjectId) for item in fingerprint)
    # A closure is often one of many, as in a parameter sweep, which would fill the disk cache.
    use_disk_cache = not has_object_ids and CLOSURE_MARKER not in fingerprint
    with warnings.catch_warnings(action="ignore"):
        guarded_function = bind_globals(_call_or_return_nan, cache_key, user_function=function)
        dispatcher = jit_recursively(guarded_function, cache_key)
        bound_loop = bind_globals(batch_loop, cache_key, user_function=dispatcher)
        # numba's `cfunc` decorator would compile before the cache can be replaced.
        signature = CALLBACK_SIGNATURE.args, CALLBACK_SIGNATURE.return_type
        compiled = CFunc(bound_loop, signature, locals={}, options={"error_model": "numpy"})
        if use_disk_cache:
            enable_disk_cache(compiled, bound_loop)
        compiled.compile()
    return CriterionCallback(compiled.address, (compiled, fingerprint), cache_key=cache_key)


def build_interpreted_callback(
    batch_loop: BatchLoop, function: Callable[..., Any], compile_error: str, cache_key: str
) -> CriterionCallback:
    """Return a callback that runs `function` in the Python interpreter.

    It is never cached, because `function` can read state that its fingerprint does not cover.
    """

    def call_or_return_nan(*arguments: Any) -> float:
        try:
            with np.errstate(all="ignore"):
                result = function(*arguments)
            return float(result) if np.ndim(result) == 0 and np.isrealobj(result + 0) else nan
        except BaseException:  # No exception can propagate through a kernel.
            return nan

    callback = _C_CALLBACK(
        bind_globals(batch_loop, "interpreted", user_function=call_or_return_nan)
    )
    address = ctypes.cast(callback, ctypes.c_void_p).value or 0
    return CriterionCallback(address, callback, compile_error, cache_key)


def bind_globals(template: Any, name_suffix: str, **values: Any) -> FunctionType:
    """Return a copy of the function `template` in which the given globals have other values."""
    function_copy = FunctionType(template.__code__, template.__globals__ | values)
    function_copy.__qualname__ = f"{template.__name__}_{name_suffix}"
    return function_copy


def _summarize_compile_error(error: Exception) -> str:
    """Return the first line of numba's message that gives a cause."""
    lines = (line.strip() for line in str(error).splitlines())
    causes = (line for line in lines if line and "Failed in nopython" not in line)
    return next(causes, type(error).__name__)[:MAX_COMPILE_ERROR_LENGTH]
