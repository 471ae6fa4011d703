"""Selecting and casting the columns of new data to match a model's features."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from attrs import field, frozen

from treecraft.errors import TreecraftError
from treecraft.table.columns import Array, Column, Table
from treecraft.table.kinds import NUMERIC_KINDS, Feature, Scalar
from treecraft.table.sources import InMemorySource, create_source, generate_column_names


def align_to_schema(
    data: Any, features: Sequence[Feature], used_categories: Mapping[str, Sequence[Scalar]]
) -> Table:
    """Return the columns named in `used_categories`, in order, each cast to its feature.

    `used_categories` maps each feature that a split uses to the categories that its splits list.
    If those features are all numeric, a float matrix of exactly `features` is returned unchanged,
    as `Table.matrix`.

    >>> features = [Feature("age", "integer"), Feature("sex", "text", True)]
    >>> table = align_to_schema({"sex": ["m", "f"], "id": [1, 2]}, features, {"sex": ["f"]})
    >>> table.columns[0].tolist()
    ['m', 'f']
    """
    source, schema = create_source(data), _build_schema(_IdentityKey(tuple(features)))
    if isinstance(source, InMemorySource):
        source = _assign_feature_names(source, schema)
        if (
            source.matrix is not None
            and source.column_names == schema.names
            and schema.numeric_names.issuperset(used_categories)
        ):
            columns = _LazyMatrixColumns(schema.names, source.matrix)
            return Table(columns, source.row_count, source.matrix)
    cast_columns = tuple(
        source.read_column_as(schema.features_by_name[name], categories)
        for name, categories in used_categories.items()
    )
    return Table(cast_columns, source.row_count)


@frozen
class _IdentityKey:
    """A cache key that is hashed by identity, in constant time for any number of features."""

    features: tuple[Feature, ...] = field(eq=id)


class _Schema(NamedTuple):
    names: tuple[str, ...]
    features_by_name: Mapping[str, Feature]
    numeric_names: frozenset[str]  # of the numbers that need no conversion or validation
    training_column_count: int  # of an unnamed training array with dropped columns; otherwise 0


@lru_cache(maxsize=8)
def _build_schema(key: _IdentityKey) -> _Schema:
    features_by_name = {feature.name: feature for feature in key.features}
    numeric_names = frozenset(
        feature.name
        for feature in key.features
        if feature.kind in NUMERIC_KINDS
        and not (feature.categorical or feature.reading.missing or feature.reading.unit == "%")
    )
    training_column_count = max((feature.reading.width for feature in key.features), default=0)
    return _Schema(tuple(features_by_name), features_by_name, numeric_names, training_column_count)


@frozen(eq=False)
class _LazyMatrixColumns(Sequence[Column]):
    """The columns of a matrix, created on access because prediction reads the matrix itself."""

    names: tuple[str, ...]
    matrix: Array

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, index: Any) -> Any:
        return Column(Feature(self.names[index], "number"), self.matrix[:, index])


def _assign_feature_names(source: InMemorySource, schema: _Schema) -> InMemorySource:
    """Return `source` with the feature names as column names, if its columns are positional."""
    actual_names, names = source.column_names, schema.names
    if actual_names == names:
        return source
    if not actual_names and not source.row_count:
        return InMemorySource(names, 0, lambda _: ())
    if source.has_column_names:
        # pandas names the columns of a frame that wraps an array 0, 1, ...
        is_positional = actual_names[:1] == ("0",) and actual_names == tuple(
            map(str, range(len(names)))
        )
        if is_positional and names == generate_column_names(len(names)):
            return source.with_column_names(names)
        return source
    if len(actual_names) == len(names):
        return source.with_column_names(names)
    if len(actual_names) == schema.training_column_count:
        return source
    raise TreecraftError(
        f"The model has {len(names):,} columns, but the data has {len(actual_names):,}, without "
        "names. Pass just the model's columns, in order, or a table with column names."
    )
