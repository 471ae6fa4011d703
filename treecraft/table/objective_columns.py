"""The columns that an objective reads: one target column or several, and its side columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.table.column_arguments import ColumnReference
from treecraft.table.columns import Array, Column, Dataset, DataSource, Table
from treecraft.table.kinds import NUMERIC_KINDS, Feature
from treecraft.table.learner_options import NO_FEATURES_MESSAGE


class ObjectiveColumns(NamedTuple):
    """An objective's name, for error messages, and the names of its side columns."""

    objective_name: str
    side_column_names: Sequence[str]


def build_joint_target(target_columns: Sequence[Column]) -> Column:
    """Return a numeric proxy for `target_columns`, which is missing where any of them is.

    It has all their names and the values of the first, by which folds are stratified.
    """
    is_missing = np.any([column.get_missing_mask() for column in target_columns], axis=0)
    first = target_columns[0]
    values = _decode_column(first) if _is_numeric(first) else first.values
    name = ", ".join(column.feature.name for column in target_columns)
    return Column(Feature(name, "number"), np.where(is_missing, np.nan, values.astype(float)))


def read_objective_columns(
    source: DataSource, references: Sequence[ColumnReference], objective: ObjectiveColumns | None
) -> tuple[list[Column], list[Column]]:
    """Return the target columns that `references` name, and the side columns of `source`."""
    side_names = []
    if objective:
        try:
            side_names = list(map(source.resolve_column_name, objective.side_column_names))
        except TreecraftError as error:
            raise TreecraftError(
                f"The objective {objective.objective_name!r} needs a side column that the table "
                f"lacks. {error}"
            ) from None
        for reference in references:
            if reference.source is source and reference.name in side_names:
                raise TreecraftError(
                    f"The objective {objective.objective_name!r} names the target "
                    f"{reference.name!r} as a side column. Name another column."
                )
    target_columns = [reference.source.column(reference.name) for reference in references]
    return target_columns, list(map(source.column, side_names))


def select_objective_columns(dataset: Dataset, objective: ObjectiveColumns) -> Dataset:
    """Return `dataset`, which may have been built for no objective, with these side columns."""
    objective_name, side_column_names = objective
    target_columns = dataset.target_columns or (dataset.target,)
    # A source can have resolved a name to another, such as "length" to "Length" or "1" to "x1".
    columns = dict(zip(side_column_names, dataset.side_columns, strict=False)) | {
        column.feature.name: column
        for column in (*dataset.table.columns, *target_columns, *dataset.side_columns)
    }
    if absent_names := [name for name in side_column_names if name not in columns]:
        raise TreecraftError(
            f"The objective {objective_name!r} needs the side column {absent_names[0]!r}, which "
            "evaluate does not pass to it. Check the name, or pass `criterion` to evaluate itself."
        )
    side_columns = tuple(columns[name] for name in side_column_names)
    table = dataset.table
    if any(column in side_columns for column in table.columns):
        features = tuple(column for column in table.columns if column not in side_columns)
        if not features:
            raise TreecraftError(NO_FEATURES_MESSAGE)
        table = Table(features, table.row_count)
    identifiers = dataset.identifiers and {
        name: kind for name, kind in dataset.identifiers.items() if name not in side_column_names
    }
    return evolve(
        dataset,
        table=table,
        identifiers=identifiers,
        target=build_joint_target(target_columns),
        target_columns=target_columns,
        side_columns=side_columns,
    )


def decode_objective_arguments(dataset: Dataset) -> list[Array]:
    """Return the arguments of `compute_statistics`. The target is 2-D if it has several columns."""
    for column in dataset.side_columns:
        if missing_count := np.count_nonzero(column.get_missing_mask()):
            raise TreecraftError(
                f"The side column {column.feature.name!r} is missing in {missing_count:,} of the "
                "rows that have a target. Fill it in, or remove those rows."
            )
    targets = list(map(_decode_column, dataset.target_columns))
    target = targets[0] if len(targets) == 1 else np.column_stack(targets)
    return [target, *map(_decode_column, dataset.side_columns)]


def _is_numeric(column: Column) -> bool:
    return column.feature.kind in NUMERIC_KINDS or column.feature.kind == "boolean"


def _decode_column(column: Column) -> Array:
    """Return a new array of floats for numbers and booleans, and otherwise of Python objects."""
    dtype: Any = float if _is_numeric(column) else object
    if column.feature.categorical:
        return np.array([*column.categories, np.nan], dtype)[column.values]
    return column.values.astype(float) if dtype is float else np.array(column.tolist(), object)
