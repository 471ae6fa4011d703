"""Reading the targets and weights of the rows on which a model is evaluated or recounted."""

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from treecraft.table.column_arguments import ColumnReference, resolve_column_argument
from treecraft.table.columns import Array, Column, Dataset, DataSource, Table
from treecraft.table.kinds import Feature, Scalar
from treecraft.table.objective_columns import (
    ObjectiveColumns,
    build_joint_target,
    read_objective_columns,
)
from treecraft.table.row_weights import drop_unused_rows, read_weights
from treecraft.table.targets import encode_for_task


def encode_validation_target(
    source: DataSource, target: Any, weights: Any, feature: Feature, classes: Sequence[Scalar]
) -> tuple[Array | None, Column, Array | None]:
    """Return the indices (None for all), targets and weights of the rows to evaluate a model on.

    `feature` and `classes` are the model's target feature and classes.
    """
    target_source, name = resolve_column_argument(source, target, "target")
    target_column = target_source.read_column_as(evolve(feature, name=name), classes)
    kept_rows, target_column, weights = _select_weighted_rows(source, target_column, weights)
    if not classes:
        target_column = encode_for_task(target_column, "regression")
    return kept_rows, target_column, weights


def encode_objective_rows(
    source: DataSource,
    table: Table,
    references: Sequence[ColumnReference],
    weights: Any,
    objective: ObjectiveColumns,
) -> Dataset:
    """Return the rows of `source` to evaluate an objective's model on; `table` has its features."""
    target_columns, side_columns = map(tuple, read_objective_columns(source, references, objective))
    target = build_joint_target(target_columns)
    kept_rows, _, weights = _select_weighted_rows(source, target, weights)
    dataset = Dataset(table, target, target_columns=target_columns, side_columns=side_columns)
    return evolve(dataset if kept_rows is None else dataset.take(kept_rows), weights=weights)


def _select_weighted_rows(
    source: DataSource, target: Column, weights: Any
) -> tuple[Array | None, Column, Array | None]:
    """Return `drop_unused_rows` for `weights`, which is None, a column name or values."""
    missing_target_mask = target.get_missing_mask()
    if weights is not None:
        reference = resolve_column_argument(source, weights, "weights")
        weights = read_weights(reference, missing_target_mask)
    return drop_unused_rows(target, missing_target_mask, weights)
