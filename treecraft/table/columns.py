"""Encoded columns, which are the only form of data that learning and prediction operate on."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.table.kinds import Feature, Kind, Reading, Scalar, Task, decode_integer

Array: TypeAlias = NDArray[Any]
IdentifierKind: TypeAlias = Literal["unique", "row number", "group"]


@frozen(eq=False)
class Column:
    """The encoded values of one column. `values` can be the user's array, so never modify it.

    | feature | `values` | missing value |
    |---|---|---|
    | categorical | int32 indices into `categories` | -1 |
    | kind "number" | float32 or float64 | NaN |
    | any other | int64, from `encode_as_integer` | True in `missing_mask` (None if all False) |

    `categories` are distinct, and sorted unless the feature is ordered. Some can be unused.
    """

    feature: Feature
    values: Array
    categories: tuple[Scalar, ...] = ()
    missing_mask: NDArray[np.bool_] | None = None

    def get_missing_mask(self) -> NDArray[np.bool_]:
        """Return a boolean array that is True where the value is missing."""
        if self.feature.categorical:
            return self.values < 0
        if self.feature.kind == "number":
            return np.isnan(self.values)
        return np.zeros(len(self.values), bool) if self.missing_mask is None else self.missing_mask

    def take(self, rows: Array | slice) -> "Column":
        """Return the column restricted to `rows`: indices, a boolean mask or a slice."""
        mask = None if self.missing_mask is None else self.missing_mask[rows]
        return Column(self.feature, self.values[rows], self.categories, mask)

    def with_kind(self, kind: Kind) -> "Column":
        """Return the column with its feature's `kind` replaced. The values are not converted."""
        return evolve(self, feature=evolve(self.feature, kind=kind))

    def with_reading(self, reading: Reading) -> "Column":
        """Return the column with its feature's text format replaced by `reading`."""
        return evolve(self, feature=evolve(self.feature, reading=reading))

    def tolist(self) -> list[Scalar | None]:
        """Return the decoded values as Python scalars, with None for missing values."""
        kind, values = self.feature.kind, self.values.tolist()
        if self.feature.categorical:
            # The code -1 selects the appended None.
            return list(map((*self.categories, None).__getitem__, values))
        return [
            None if is_missing else value if kind == "number" else decode_integer(kind, value)
            for value, is_missing in zip(values, self.get_missing_mask().tolist(), strict=True)
        ]


@frozen(eq=False)
class Table:
    """Columns of equal length.

    If the columns are views of one 2-D float32 or float64 array, `matrix` is that array and
    `columns[index].values` is `matrix[:, index]`. Kernels read it in its own memory layout.
    """

    columns: Sequence[Column]
    row_count: int
    matrix: Array | None = None

    def take(self, rows: NDArray[np.intp]) -> "Table":
        """Return the table restricted to the row indices `rows`."""
        return Table(tuple(column.take(rows) for column in self.columns), len(rows))


@frozen(eq=False)
class Dataset:
    """Features, target and sample weights. Every row has a target value and a positive weight.

    For classification, `target` is categorical and its categories are the sorted classes, each of
    which occurs in the full dataset. For regression, it holds finite float64 values. `weights` is
    None if every weight is 1.

    For an objective, `target_columns` has the target as it was read, and `target` is its proxy;
    see objective_columns.py.
    """

    table: Table
    target: Column
    weights: NDArray[np.float64] | None = None
    missing_target_count: int = 0  # input rows that were dropped because their target is missing
    groups: Array | None = None  # each row's cross-validation group, or -1 if it is alone
    has_explicit_features: bool = False  # whether the user listed the columns in `features`
    identifiers: Mapping[str, IdentifierKind] | None = None  # by column name; None until detected
    excluded_keys: tuple[Column, ...] = ()  # not features, but their names suggest `groups`
    target_columns: tuple[Column, ...] = ()
    side_columns: tuple[Column, ...] = ()
    statistics: Array | None = None  # the result of the objective's `compute_statistics`

    @property
    def objective_columns(self) -> tuple[Column, ...]:
        """The columns from which `statistics` are computed."""
        return (*self.target_columns, *self.side_columns)

    @property
    def task(self) -> Task:
        """Classification if the target is categorical, and otherwise regression."""
        return "classification" if self.target.feature.categorical else "regression"

    def take(self, rows: NDArray[np.intp]) -> "Dataset":
        """Return the dataset restricted to `rows`, with the same classes and categories."""
        return evolve(
            self,
            table=self.table.take(rows),
            target=self.target.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            excluded_keys=tuple(column.take(rows) for column in self.excluded_keys),
            target_columns=tuple(column.take(rows) for column in self.target_columns),
            side_columns=tuple(column.take(rows) for column in self.side_columns),
            statistics=None if self.statistics is None else self.statistics.take(rows, axis=0),
        )


class DataSource(ABC):
    """Input data whose columns are encoded on demand."""

    @property
    @abstractmethod
    def column_names(self) -> Sequence[str]:
        """The column names, which are unique."""

    @property
    @abstractmethod
    def row_count(self) -> int:
        """The number of rows."""

    @abstractmethod
    def column(self, name: str, *, categorical: bool = False) -> Column:
        """Return the column `name` with its inferred type, or as categories if `categorical`."""

    @abstractmethod
    def read_column_as(self, feature: Feature, categories: Sequence[Scalar]) -> Column:
        """Return the column `feature.name` cast to `feature`, or raise TreecraftError.

        `categories` are the model's. A categorical result has its own categories, which equal the
        model's wherever they represent the same value. The kinds "integer" and "number" are
        interchangeable in the result; any other kind equals `feature.kind`.
        """

    def resolve_column_name(self, name: str) -> str:
        """Return the entry of `column_names` that `name` refers to, or raise TreecraftError."""
        if name not in self._column_name_set:
            suggestion = format_suggestion(name, self.column_names)
            raise TreecraftError(f"There is no column {name!r}. {suggestion}")
        return name

    def cells(self, name: str) -> Sequence[Any]:
        """Return the values of column `name` for copying to an output, with None if missing."""
        return self.column(name, categorical=True).tolist()

    def format_row_location(self, row: int) -> str:
        """Return the location of the row with index `row`, for an error message."""
        return f"row {row} (counting from 0)"

    @cached_property
    def _column_name_set(self) -> frozenset[str]:
        return frozenset(self.column_names)
