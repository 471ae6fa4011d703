"""Builds a `Dataset` from the data, target and sample weights that a user passes."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, get_args

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.table.column_arguments import (
    ColumnReference,
    has_column_name,
    is_source_column,
    list_column_names,
    read_stored_column,
    resolve_column_argument,
    resolve_target_argument,
)
from treecraft.table.column_roles import is_key_name
from treecraft.table.columns import Array, Column, Dataset, DataSource, Table
from treecraft.table.kinds import Feature, Task
from treecraft.table.learner_options import NO_FEATURES_MESSAGE, apply_learner_options
from treecraft.table.objective_columns import (
    ObjectiveColumns,
    build_joint_target,
    read_objective_columns,
    select_objective_columns,
)
from treecraft.table.row_weights import drop_unused_rows, read_weights
from treecraft.table.sources import InMemorySource, create_source
from treecraft.table.target_copies import drop_target_copies
from treecraft.table.targets import encode_for_task, validate_string_target

_TASKS = get_args(Task)


def build_dataset(
    data: Any,
    target: Any,
    *,
    weights: Any = None,
    task: Task | None = None,
    categorical: Iterable[Any] = (),
    drop: Iterable[Any] = (),
    features: Iterable[Any] | None = None,
    groups: Any = None,
    may_contain_target: bool = True,
    reads_excluded_keys: bool = False,
    objective: ObjectiveColumns | None = None,
) -> Dataset:
    """Return the encoded rows of `data` that have a target value and a positive weight.

    `target`, `weights` and `groups` are each a column name or a value for each row. If
    `may_contain_target`, a named column that an unnamed target was taken from is excluded.
    `reads_excluded_keys` fills `Dataset.excluded_keys`. With `objective` or several target
    columns, the result has `target_columns`.

    >>> dataset = build_dataset({"wind": [3, 9, 5], "sail": ["yes", "no", None]}, "sail")
    >>> dataset.task, dataset.target.categories, dataset.table.row_count
    ('classification', ('no', 'yes'), 2)
    """
    if objective and task == "classification":
        raise TreecraftError(
            f"The objective {objective.objective_name!r} predicts numbers, but the task is "
            "classification. Leave out task, or set it to 'regression'."
        )
    if isinstance(data, Dataset):
        if objective:
            data = select_objective_columns(data, objective)
        return apply_learner_options(data, weights, task, categorical, drop, features, groups)
    if task is not None and task not in _TASKS:
        raise TreecraftError(f"There is no task {task!r}. {format_suggestion(task, _TASKS)}")
    source = create_source(data)
    if not source.row_count:
        raise TreecraftError("The table has no rows. Training requires at least one.")
    categorical_names = _resolve_column_names(source, categorical)
    dropped_names = _resolve_column_names(source, drop)
    excluded_names = set(dropped_names)

    references = resolve_target_argument(source, target)
    target_columns: list[Column] = []
    side_columns: list[Column] = []
    if objective or len(references) > 1:
        if task == "classification":
            raise TreecraftError(
                f"The target has {len(references)} columns, but classification needs one. "
                "Learn a tree for each column."
            )
        target_columns, side_columns = read_objective_columns(source, references, objective)
        excluded_names |= {column.feature.name for column in side_columns}
        target_column, task = build_joint_target(target_columns), "regression"
    else:
        [reference] = references
        is_categorical = reference.source is source and reference.name in categorical_names
        target_column = _read_target(reference, task, is_categorical)
    for reference in references:
        _exclude_source_column(excluded_names, source, reference, allow_relabeling=True)
    missing_target_mask = target_column.get_missing_mask()

    if weights is not None:
        reference = resolve_column_argument(source, weights, "weights")
        _exclude_source_column(excluded_names, source, reference, allow_relabeling=False)
        weights = read_weights(reference, missing_target_mask)
    feature_names = _resolve_feature_names(source, features, excluded_names)

    if groups is not None:
        reference = resolve_column_argument(source, groups, "groups")
        _exclude_source_column(excluded_names, source, reference, allow_relabeling=False)
        groups = reference.source.column(reference.name, categorical=True).values
    if feature_names is not None:
        dropped_names |= set(source.column_names) - feature_names - excluded_names
        excluded_names = set(source.column_names) - feature_names
    dropped_names.discard(target_column.feature.name)
    keys = _read_keys(source, dropped_names) if reads_excluded_keys and groups is None else []

    kept_rows, target_column, weights = drop_unused_rows(
        target_column, missing_target_mask, weights
    )
    target_column = encode_for_task(target_column, task)
    table = _read_features(source, categorical_names, excluded_names)
    if kept_rows is not None:
        table = table.take(kept_rows)
        keys, target_columns, side_columns = (
            [column.take(kept_rows) for column in columns]
            for columns in (keys, target_columns, side_columns)
        )
        groups = None if groups is None else groups[kept_rows]
    is_target_named = references[0].source is source or has_column_name(target)
    is_target_anonymous = getattr(source, "has_column_names", True) and not is_target_named
    if may_contain_target and is_target_anonymous and features is None:
        for column in target_columns or [target_column]:
            table = drop_target_copies(table, column)
    return Dataset(
        table,
        target_column,
        weights,
        missing_target_count=0 if kept_rows is None else int(missing_target_mask.sum()),
        groups=groups,
        has_explicit_features=features is not None,
        excluded_keys=tuple(keys),
        target_columns=tuple(target_columns),
        side_columns=tuple(side_columns),
    )


def get_sample_weights(dataset: Dataset) -> Array:
    """Return the weight of each row of `dataset`, which is 1 if it has no weights."""
    return np.ones(dataset.table.row_count) if dataset.weights is None else dataset.weights


def _resolve_column_names(source: DataSource, column_names: Any) -> set[str]:
    return {source.resolve_column_name(str(name)) for name in list_column_names(column_names)}


def _resolve_feature_names(
    source: DataSource, features: Any, excluded_names: set[str]
) -> set[str] | None:
    if features is None:
        return None
    feature_names = _resolve_column_names(source, features)
    if conflicts := feature_names & excluded_names:
        raise TreecraftError(
            f"`features` lists {min(conflicts)!r}, which is the target, the weights, a side "
            "column or in `drop`. Remove it from one of them."
        )
    return feature_names


def _exclude_source_column(
    excluded_names: set[str], source: DataSource, reference: ColumnReference, allow_relabeling: bool
) -> None:
    """Add `reference.name` to `excluded_names` if its values come from `source`."""
    if reference.name in excluded_names:
        return  # The comparison would read a dropped column, which can hold invalid values.
    if is_source_column(source, reference, allow_relabeling=allow_relabeling):
        excluded_names.add(reference.name)


def _read_target(reference: ColumnReference, task: Task | None, is_categorical: bool) -> Column:
    source, name = reference
    if task == "regression":
        return source.read_column_as(Feature(name, "number"), ())
    if is_categorical or task == "classification":
        return source.column(name, categorical=True)
    target = read_stored_column(source, name)
    if isinstance(source, InMemorySource) and source.has_string_dtype(target):
        validate_string_target(target)
    return target


def _read_features(
    source: DataSource, categorical_names: set[str], excluded_names: set[str]
) -> Table:
    all_names = source.column_names
    if len(all_names) == len(excluded_names):
        raise TreecraftError(NO_FEATURES_MESSAGE)
    has_column_options = categorical_names or excluded_names
    if isinstance(source, InMemorySource) and source.matrix is not None and not has_column_options:
        return _build_matrix_table(source.column_names, source.matrix)
    columns = [
        source.column(name, categorical=name in categorical_names)
        for name in all_names
        if name not in excluded_names
    ]
    if excluded_names and isinstance(source, InMemorySource) and not source.has_column_names:
        # With the column count stored, prediction accepts an array that has the excluded columns.
        columns = [
            column.with_reading(evolve(column.feature.reading, width=len(all_names)))
            for column in columns
        ]
    return Table(tuple(columns), source.row_count)


def _read_keys(source: DataSource, dropped_names: set[str]) -> list[Column]:
    keys = []
    for name in filter(is_key_name, sorted(dropped_names)):
        with suppress(TreecraftError):  # A dropped column can hold invalid values.
            keys.append(source.column(name))
    return keys


def _build_matrix_table(names: tuple[str, ...], matrix: Array) -> Table:
    """Return a table whose columns are views of the float `matrix`."""
    return Table(tuple(map(Column, _build_numeric_features(names), matrix.T)), len(matrix), matrix)


@lru_cache(maxsize=8)
def _build_numeric_features(names: tuple[str, ...]) -> tuple[Feature, ...]:
    return tuple(Feature(name, "number") for name in names)
