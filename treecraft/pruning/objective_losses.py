"""The summaries and losses of an objective's tree on the rows of a dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treecraft.hooks.model_objective import create_model_evaluator
from treecraft.hooks.objective_evaluation import (
    ObjectiveEvaluator,
    attach_statistics,
    build_objective_error,
    stack_statistics,
)
from treecraft.model.node_table import NodeTable
from treecraft.model.values import NodeSummary
from treecraft.prediction.aggregation import (
    encode_validation_set,
    sum_final_statistics,
    sum_over_subtrees,
)
from treecraft.table.columns import Array, Dataset


def encode_labeled_rows(table: NodeTable, data: Any, target: Any, weights: Any) -> Dataset:
    """Return `encode_validation_set`, with the statistics of any objective that `table` has."""
    dataset = encode_validation_set(table, data, target, weights)
    if table.objective is None or dataset.statistics is not None:
        return dataset
    dataset = attach_statistics(table.objective.definition, dataset)
    assert dataset.statistics is not None
    root: Any = table.summaries[0]
    if (statistic_count := dataset.statistics.shape[1]) != len(root.statistics):
        raise build_objective_error(
            table.objective.definition,
            f"returned {statistic_count} statistics for these rows, but {len(root.statistics)} "
            "for the training rows. Their number must not depend on the rows.",
        )
    return dataset


def compute_vector_summaries(table: NodeTable, dataset: Dataset) -> Sequence[NodeSummary]:
    """Return the summary of the rows of `dataset` that reach each node."""
    statistics = sum_over_subtrees(table, sum_final_statistics(table, dataset))
    return create_model_evaluator(table).build_summaries(statistics, table.parents, table.smoothing)


def smooth_vector_summaries(table: NodeTable, smoothing: float) -> NodeTable:
    """Return an objective's `table` with `smoothing`, and with the estimates that it gives."""
    summaries = create_model_evaluator(table).build_summaries(
        stack_statistics(table.summaries), table.parents, smoothing
    )
    return evolve(table, summaries=summaries, smoothing=smoothing)


def compute_objective_losses(table: NodeTable, final_statistics: Array) -> tuple[Array, Array]:
    """Return each node's loss on the rows that reach it, and on the rows that end at it."""
    evaluator, estimates = create_model_evaluator(table), np.array(table.estimate_columns).T
    statistics = sum_over_subtrees(table, final_statistics)
    return compute_estimate_losses(evaluator, statistics, estimates, table.parents)


def compute_estimate_losses(
    evaluator: ObjectiveEvaluator, statistics: Array, estimates: Array, parents: Sequence[int]
) -> tuple[Array, Array]:
    """Return each node's loss, and that loss minus those of its estimate on its children's rows.

    A split is then credited only for its estimates, even if the loss is not additive over rows.
    """
    parent_indices = np.array(parents[1:], np.intp)
    losses = evaluator.compute_losses(statistics, estimates)
    child_losses = evaluator.compute_losses(statistics[1:], estimates[parent_indices])
    return losses, losses - np.bincount(parent_indices, child_losses, len(losses))
