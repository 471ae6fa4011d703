"""Finding the `Objective` of a model, which a loaded or unpickled model knows only by name."""

from typing import Any

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Objective
from treecraft.hooks.objective_checks import estimate_loss_error
from treecraft.hooks.objective_evaluation import ObjectiveEvaluator, stack_statistics
from treecraft.hooks.registry import CriterionSpec, resolve_criterion
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model


def attach_objective(model: Model, criterion: CriterionSpec | None = None) -> Model:
    """Return `model` with the definition of any objective: `criterion`, or the one of its name."""
    if (record := model.objective) is None:
        if criterion is not None and isinstance(resolve_criterion(criterion), Objective):
            raise TreecraftError(
                "criterion is an objective, but the model was not grown with one. Leave it out."
            )
        return model
    if criterion is None and record.definition:
        return model
    try:
        objective = resolve_criterion(record.name if criterion is None else criterion)
    except TreecraftError as error:
        if criterion is not None:
            raise
        raise TreecraftError(
            f"This needs the functions of the model's objective {record.name!r}. Install its "
            f"plugin, or pass the objective as `criterion`. {error}"
        ) from None
    if not (isinstance(objective, Objective) and _reproduces_root(objective, model.node_table)):
        raise TreecraftError(
            f"The {'installed' if criterion is None else 'given'} criterion {objective.name!r} "
            "does not give the estimate and loss that the model stores, so it is not the "
            "Objective that grew the model. Pass that one as `criterion`."
        )
    return evolve(model, objective=evolve(record, definition=objective))


def create_model_evaluator(table: NodeTable) -> ObjectiveEvaluator:
    """Return an evaluator for a table whose objective has its definition."""
    assert table.objective is not None
    return ObjectiveEvaluator(table.objective.definition, stack_statistics(table.summaries[:1])[0])


def _reproduces_root(objective: Objective, table: NodeTable) -> bool:
    root: Any = table.summaries[0]
    statistics = stack_statistics([root])
    try:
        evaluator = ObjectiveEvaluator(objective, statistics[0])
        [summary] = evaluator.build_summaries(statistics, [-1])
    except TreecraftError:
        return False
    return (
        len(summary.estimate) == len(root.estimate)
        and np.allclose(summary.estimate, root.estimate, rtol=1e-9, atol=0)
        and abs(summary.loss - root.loss) <= estimate_loss_error(evaluator, statistics[0])
    )
