"""Applying a learner's column options to a `Dataset` that `evaluate` has already encoded."""

from typing import Any

from attrs import evolve

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.table.column_arguments import list_column_names
from treecraft.table.columns import Dataset, Table
from treecraft.table.kinds import Task

NO_FEATURES_MESSAGE = (
    "The table has no feature columns, apart from the target, weights, groups and excluded columns."
)


def apply_learner_options(
    dataset: Dataset,
    weights: Any,
    task: Task | None,
    categorical: Any,
    drop: Any,
    features: Any,
    groups: Any,
) -> Dataset:
    """Return `dataset` with `drop` and `features` applied. Other options must already hold."""
    columns = {column.feature.name: column for column in dataset.table.columns}
    categorical_names, excluded_names, feature_names = (
        _resolve_names(names, dataset) for names in (categorical, drop, features)
    )
    conflicts_by_option = {
        "weights": weights is not None,
        "task": task not in (None, dataset.task),
        "categorical": not all(columns[name].feature.categorical for name in categorical_names),
        "groups": groups is not None and (dataset.groups is None or str(groups) in columns),
    }
    for option, has_conflict in conflicts_by_option.items():
        if has_conflict:
            raise TreecraftError(f"Pass `{option}` to evaluate itself, and not to its learner.")
    if features is not None:
        excluded_names |= columns.keys() - feature_names
        dataset = evolve(dataset, has_explicit_features=True, identifiers={})
    if not excluded_names:
        return dataset
    kept_columns = tuple(column for name, column in columns.items() if name not in excluded_names)
    if not kept_columns:
        raise TreecraftError(NO_FEATURES_MESSAGE)
    return evolve(dataset, table=Table(kept_columns, dataset.table.row_count))


def _resolve_names(column_names: Any, dataset: Dataset) -> set[str]:
    names = set(map(str, list_column_names(column_names))) - {dataset.target.feature.name}
    valid_names = [column.feature.name for column in dataset.table.columns] if names else []
    if unknown_names := names.difference(valid_names):
        name = min(unknown_names)
        raise TreecraftError(
            f"The learner refers to the column {name!r}, which evaluate does not pass to it. "
            f"{format_suggestion(name, valid_names)}"
        )
    return names
