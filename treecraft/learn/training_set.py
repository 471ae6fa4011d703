"""Building the `Dataset` for a criterion, which can be an objective with its own columns."""

from typing import Any

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Criterion, Objective
from treecraft.hooks.objective_evaluation import attach_statistics
from treecraft.hooks.registry import CriterionSpec, qualify_builtin_name, resolve_criterion
from treecraft.table.columns import Dataset
from treecraft.table.dataset import build_dataset
from treecraft.table.objective_columns import ObjectiveColumns


def build_criterion_dataset(
    data: Any, target: Any, criterion: CriterionSpec | None, **options: Any
) -> Dataset:
    """Return `build_dataset(data, target, **options)` with the columns that `criterion` reads."""
    objective = None if criterion is None else resolve_criterion(criterion)
    if isinstance(objective, Objective):
        options["objective"] = ObjectiveColumns(objective.name, objective.side_columns)
    return build_dataset(data, target, **options)


def build_training_set(
    data: Any, target: Any, criterion: CriterionSpec | None, **options: Any
) -> tuple[Dataset, CriterionSpec | None]:
    """Return the dataset, with `statistics` for an objective, and the criterion to use on it."""
    criterion = None if criterion is None else resolve_criterion(criterion)
    dataset = build_criterion_dataset(data, target, criterion, **options)
    if not dataset.target_columns:
        return dataset, criterion
    if not isinstance(criterion, Objective):
        if criterion not in (None, _resolve_builtin("squared_error")):
            raise TreecraftError(
                f"The criterion {criterion and criterion.name!r} is for one target column, but "
                f"the target has {len(dataset.target_columns)}. Leave it out, or use an Objective."
            )
        criterion = _resolve_builtin("multi_output")
    assert isinstance(criterion, Objective)
    return attach_statistics(criterion, dataset), criterion


def is_multi_output(objective: Objective) -> bool:
    """Whether `objective` is the built-in one whose estimates are the means of the outputs."""
    return objective == _resolve_builtin("multi_output")


def _resolve_builtin(name: str) -> Criterion | Objective:
    return resolve_criterion(qualify_builtin_name(name))
