"""The split types, and the condition of each of their branches.

Pickles refer to these classes by module and name, so neither can change.
"""

from typing import Any, TypeAlias

from attrs import field, frozen

from treecraft.model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
    MissingCondition,
)
from treecraft.runtime.pickling import unpickle_with_defaults
from treecraft.table.kinds import Scalar


def _unwrap_numpy_scalar(value: Any) -> Any:
    """Convert a NumPy scalar to a Python one, so that no comparison is made in float32."""
    return value.item() if hasattr(value, "dtype") else value


@unpickle_with_defaults
@frozen
class Threshold:
    """A binary split: `column <= threshold`, then `column > threshold`.

    A missing value takes the branch with index `missing`, or both branches if that is None.
    `missing_by_default` means that no training row at the node had a missing value, so that
    `missing` is only the larger branch.
    """

    column: str
    threshold: Any = field(converter=_unwrap_numpy_scalar)
    missing: int | None = None
    missing_by_default: bool = field(default=False, repr=False)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The condition of each branch."""
        return (
            IntervalCondition(self.column, None, self.threshold),
            IntervalCondition(self.column, self.threshold, None),
        )


@unpickle_with_defaults
@frozen(repr=False)
class Multiway:
    """A split with one branch per category in `values`.

    A missing value or unseen category takes the branch with index `missing`. If that is None, a
    missing value takes all branches, and an unseen category stops at this node.
    `missing_by_default` is as for `Threshold`.
    """

    column: str
    values: tuple[Scalar, ...]
    missing: int | None = None
    missing_by_default: bool = False

    def __repr__(self) -> str:
        missing = "" if self.missing is None else f", missing={self.missing}"
        return f"Multiway(column={self.column!r}, values={self.values!r}{missing})"

    @property
    def groups(self) -> tuple[tuple[Scalar, ...], ...]:
        """The categories of each branch."""
        return tuple((value,) for value in self.values)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The condition of each branch."""
        return tuple(CategoryCondition(self.column, group) for group in self.groups)


@unpickle_with_defaults
@frozen
class Grouping:
    """A binary split with a group of categories for each branch.

    A missing value or unseen category takes the branch with index `missing`, or both branches if
    that is None. `missing_by_default` is as for `Threshold`.
    """

    column: str
    groups: tuple[tuple[Scalar, ...], ...]
    missing: int | None = None
    missing_by_default: bool = field(default=False, repr=False)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The condition of each branch."""
        return tuple(CategoryCondition(self.column, group) for group in self.groups)


@frozen
class Gap:
    """A missing-indicator split: the value is not missing, then it is missing."""

    column: str

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The condition of each branch."""
        return MissingCondition(self.column, False), MissingCondition(self.column, True)


Split: TypeAlias = Threshold | Multiway | Grouping | Gap


def get_branch_count(split: Split) -> int:
    """Return the number of children of a node with this split."""
    return len(split.values) if isinstance(split, Multiway) else 2
