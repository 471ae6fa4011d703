"""The condition on one column that a branch stands for."""

from typing import Any, TypeAlias

from attrs import frozen

from treecraft.model.formatting import format_value
from treecraft.table.kinds import Scalar


@frozen
class IntervalCondition:
    """`lower_bound < column <= upper_bound`, where a bound of None is unbounded.

    >>> print(IntervalCondition("age", 30, 45))
    30 < age <= 45
    """

    column: str
    lower_bound: Any
    upper_bound: Any

    def __str__(self) -> str:
        if self.upper_bound is None:
            return f"{self.column} > {format_value(self.lower_bound)}"
        prefix = "" if self.lower_bound is None else f"{format_value(self.lower_bound)} < "
        return f"{prefix}{self.column} <= {format_value(self.upper_bound)}"


@frozen
class CategoryCondition:
    """The column's value is one of `values`.

    >>> print(CategoryCondition("metal", ("tin",)))
    metal = tin
    >>> print(CategoryCondition("metal", ("tin", "m,n")))
    metal in {tin, "m,n"}
    """

    column: str
    values: tuple[Scalar, ...]

    def __str__(self) -> str:
        texts = [format_value(value) for value in self.values]
        if len(texts) == 1:
            return f"{self.column} = {texts[0]}"
        members = ", ".join(f'"{text}"' if "," in text else text for text in texts)
        return f"{self.column} in {{{members}}}"


@frozen
class MissingCondition:
    """The column's value is missing or, if `missing` is false, is not.

    >>> print(MissingCondition("x", True))
    x is missing
    """

    column: str
    missing: bool

    def __str__(self) -> str:
        return f"{self.column} is {'missing' if self.missing else 'not missing'}"


Condition: TypeAlias = IntervalCondition | CategoryCondition | MissingCondition
