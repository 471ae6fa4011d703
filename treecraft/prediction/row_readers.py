"""The reader of each feature that a model's splits use, for one row at a time."""

from collections.abc import Callable, Collection
from functools import cached_property
from math import inf
from typing import Any
from weakref import WeakKeyDictionary

from attrs import frozen

from treecraft.model.node_table import NodeTable
from treecraft.prediction.column_checks import compute_max_plain_value, validate_value_scale
from treecraft.prediction.column_encoders import build_column_encoders
from treecraft.table.feature_reader import FeatureReader
from treecraft.table.kinds import Scalar


@frozen(eq=False, slots=False)
class RowReader(FeatureReader):
    """A `FeatureReader` that also rejects a single percentage on another scale than the model's."""

    thresholds: Collection[Any] = ()
    max_abs_threshold: float = 0.0

    def read_value(self, value: Any) -> Scalar | None:
        scalar = super().read_value(value)
        if self.max_abs_threshold and isinstance(scalar, int | float):
            has_percent_sign = isinstance(value, str) and "%" in value
            validate_value_scale(self.feature, self.max_abs_threshold, scalar, has_percent_sign)
        return scalar

    @cached_property
    def max_plain_value(self) -> float:
        """The greatest magnitude that is accepted for a number without a percent sign."""
        return compute_max_plain_value(self.feature, self.max_abs_threshold)

    @cached_property
    def needs_reader(self) -> Callable[[Any], bool] | None:
        """A test for the numbers that `read_value` changes or rejects; None if there are none."""
        markers, max_value = self.marker_values, self.max_plain_value
        if max_value < inf:
            return lambda number: number in markers or abs(number) > max_value
        return markers.__contains__ if markers else None


_cache: WeakKeyDictionary[NodeTable, dict[str, RowReader]] = WeakKeyDictionary()


def get_row_readers(table: NodeTable) -> dict[str, RowReader]:
    """Return the readers by column name. They are built once, and live as long as `table`."""
    if (readers := _cache.get(table)) is None:
        readers = _cache[table] = {
            name: RowReader(
                table.features_by_name[name],
                tuple(encoder.category_codes),
                encoder.thresholds,
                encoder.max_abs_threshold,
            )
            for name, encoder in build_column_encoders(table).items()
        }
    return readers
