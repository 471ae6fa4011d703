"""The two trees that `fit` compares with the greedy one.

Both come from the lookahead search. The *student* learns from the teacher's estimates, and the
*lookahead tree* from the real targets.
"""

from functools import partial
from math import sqrt

import numpy as np
from attrs import evolve, frozen
from toolz import partition

from treecraft.learn.cross_validation import CandidateTrees, ValidationResult
from treecraft.learn.distillation.conversion import build_searched_table
from treecraft.learn.distillation.labels import LabeledRows, label_rows, transform_probabilities
from treecraft.learn.distillation.lookahead import (
    SearchConfig,
    SearchedNode,
    WeightedRows,
    search_tree,
)
from treecraft.learn.distillation.node_estimates import store_estimates
from treecraft.learn.distillation.penalties import (
    compute_lookahead_penalty,
    compute_student_penalty,
)
from treecraft.learn.distillation.sample import Sample, draw_sample
from treecraft.learn.distillation.teacher import NO_FOLD, Teacher, train_teacher
from treecraft.learn.sample_weights import weight_rows_by_class
from treecraft.model.node_table import NodeTable
from treecraft.pruning.collapse import prune_clipped_splits
from treecraft.pruning.cost_arrays import build_cost_rows
from treecraft.runtime.progress import report_progress
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.runtime.tolerances import WEIGHT_TOLERANCE_FACTOR
from treecraft.search.interfaces import GrowthConfig
from treecraft.search.value_bounds import list_directions
from treecraft.table.columns import Dataset
from treecraft.table.dataset import get_sample_weights

# The student is a single leaf unless the teacher makes the validation rows this much more likely
# than a constant does, as a natural logarithm. Pure noise seldom passes.
MIN_LOG_LIKELIHOOD_RATIO = 4.0
_MIN_SUPPORT_FRACTION = 1e-12  # A smaller part of the total support can be rounding error.


def build_candidate_trees(
    greedy: ValidationResult, config: GrowthConfig, max_leaves: float
) -> list[CandidateTrees]:
    """Return the student, the tree of `greedy` and the lookahead tree, the preferred one first."""
    dataset = weight_rows_by_class(greedy.dataset, greedy.trees.final_tree.class_weights)
    sample = draw_sample(dataset, greedy.folds.indices, list_directions(dataset, config))
    if not sample.columns or not np.isin(greedy.folds.indices, sample.folds).all():
        return [greedy.trees]  # No column can be binned, or a fold of small groups is empty.
    search_config = SearchConfig(
        0.0, _compute_min_support(sample, config), config.max_depth, max_leaves
    )
    folds = range(NO_FOLD, len(greedy.folds.pairs))
    with ThreadPool(config.thread_count) as thread_pool:
        report_progress("distilling", 0.0)
        teacher = train_teacher(sample, thread_pool)
        has_signal = _compute_log_likelihood_ratio(teacher, sample) > MIN_LOG_LIKELIHOOD_RATIO
        rows = label_rows(sample, teacher, thread_pool) if has_signal else None
        report_progress("distilling", 0.5)
        builder = _TreeBuilder(greedy, sample, teacher, search_config)
        methods = partial(builder.build_student, rows), builder.build_lookahead_tree
        tasks = [partial(method, fold) for method in methods for fold in folds]
        trees = thread_pool.map_tasks(lambda build_tree: prune_clipped_splits(build_tree()), tasks)
    student, lookahead = (
        CandidateTrees(first, rest) for first, *rest in partition(len(folds), trees)
    )
    if has_signal and not sample.has_complete_class:  # The greedy tree has seen more rows.
        return [greedy.trees, student, lookahead]
    return [student, greedy.trees, lookahead]


@frozen
class _TreeBuilder:
    """Builds a tree from the rows outside a fold, which can be `NO_FOLD`."""

    greedy: ValidationResult
    sample: Sample
    teacher: Teacher
    config: SearchConfig

    def build_lookahead_tree(self, fold: int) -> NodeTable:
        sample, penalty = self.sample, compute_lookahead_penalty(self.sample, self.teacher)
        nodes = search_tree(
            WeightedRows(sample.table, sample.outputs, sample.weights, sample.supports),
            np.flatnonzero(sample.folds != fold),
            self.teacher.select_columns(fold),
            evolve(self.config, leaf_penalty=penalty, tries_all_medians=True),
        )
        template, dataset = self.greedy.trees.final_tree, self._get_training_set(fold)
        return build_searched_table(nodes, sample.table.codes, sample, template, dataset)

    def build_student(self, rows: LabeledRows | None, fold: int) -> NodeTable:
        sample, template = self.sample, self.greedy.trees.final_tree
        nodes = self._search_student(rows, fold) if rows else [SearchedNode(-1, np.empty(0))]
        dataset, codes = self._get_training_set(fold), (rows or sample).table.codes
        tree = build_searched_table(nodes, codes, sample, template, dataset)
        if not rows or len(nodes) == 1:
            return tree
        labels, weights = rows.labels[fold], rows.weights
        means = np.array([np.average(labels[node.rows], 0, weights[node.rows]) for node in nodes])
        return store_estimates(tree, sample.target_mean + sample.target_scale * means, dataset)

    def _search_student(self, rows: LabeledRows, fold: int) -> list[SearchedNode]:
        outputs, template, cost_rows = rows.labels[fold], self.greedy.trees.final_tree, None
        if template.costs:
            class_count = self.sample.class_count
            cost_rows = build_cost_rows(template.cost_matrix, np.arange(class_count), class_count)
        if template.classes:
            outputs = transform_probabilities(outputs, cost_rows)
        penalty = compute_student_penalty(self.sample, self.teacher, cost_rows)
        return search_tree(
            WeightedRows(rows.table, outputs, rows.weights, rows.supports),
            np.flatnonzero(rows.folds != fold),
            self.teacher.select_columns(fold),
            evolve(self.config, leaf_penalty=penalty),
        )

    def _get_training_set(self, fold: int) -> Dataset:
        return (
            self.greedy.dataset if fold == NO_FOLD else self.greedy.folds.pairs[fold].training_set
        )


def _compute_min_support(sample: Sample, config: GrowthConfig) -> float:
    """Return the least support of a leaf, which always needs a real row."""
    floor = max(sample.supports.min() / 2, sample.supports.sum() * _MIN_SUPPORT_FRACTION)
    return float(max(config.min_branch_weight * WEIGHT_TOLERANCE_FACTOR, floor))


def _compute_log_likelihood_ratio(teacher: Teacher, sample: Sample) -> float:
    """Return that of the validation rows. Unequal weights and groups count as fewer rows."""
    weights, groups = get_sample_weights(sample.dataset), sample.dataset.groups
    if groups is not None:
        is_alone = groups < 0
        weights = np.append(weights[is_alone], np.bincount(groups[~is_alone], weights[~is_alone]))
    # Kish's effective sample size is the worst case, in which a group's rows are identical.
    effective_count = 1 / ((weights / weights.sum()) ** 2).sum()
    row_count = sqrt(effective_count * sample.dataset.table.row_count)
    validated_fraction = (sample.folds < sample.fold_count).mean()
    return float(teacher.log_likelihood_gain * validated_fraction * row_count)
