"""attrs validators for the options of the built-in stopping rules and pruners."""

from collections.abc import Callable
from numbers import Real
from typing import Any

from treecraft.errors import TreecraftError


def build_validator(
    requirement: str, is_valid: Callable[[Any], bool]
) -> Callable[[Any, Any, Any], None]:
    """Return a validator that raises TreecraftError, stating `requirement`, unless `is_valid`."""

    def validate_option(instance: object, attribute: Any, value: object) -> None:
        if not is_valid(value):
            raise TreecraftError(
                f"{type(instance).__name__} needs {attribute.name} to be {requirement}, "
                f"not {value!r}."
            )

    return validate_option


def is_non_negative_number(value: Any) -> bool:
    """Return whether `value` is a real number of at least 0, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool) and float(value) >= 0


NON_NEGATIVE_NUMBER = build_validator("a non-negative number", is_non_negative_number)
