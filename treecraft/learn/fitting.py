"""`fit`: build a greedy, a distilled and a lookahead tree, and choose by cross-validation."""

from collections.abc import Iterable, Mapping
from itertools import islice
from math import ceil, inf
from operator import attrgetter
from typing import Any

import numpy as np

from treecraft.hooks.registry import CriterionSpec, RuleSpec, qualify_builtin_name
from treecraft.learn.candidates import CandidateConfig, apply_costs, build_candidate
from treecraft.learn.constraints import apply_monotonic, resolve_costs
from treecraft.learn.cross_validation import (
    CandidateTrees,
    Fold,
    Folds,
    ValidationResult,
    assign_stratified_folds,
    cross_validate_candidate,
    generate_folds,
)
from treecraft.learn.distillation.candidate_trees import build_candidate_trees
from treecraft.learn.distillation.sample import count_affordable_folds
from treecraft.learn.duplicates import merge_copies
from treecraft.learn.exact_rules import list_exact_rules
from treecraft.learn.feature_selection import (
    build_feature_subsets,
    mask_identifiers,
)
from treecraft.learn.growing import build_growth_config
from treecraft.learn.identifiers import find_identifiers, warn_about_identifiers
from treecraft.learn.sample_weights import (
    compute_class_weights,
    expand_frequency_weights,
    weight_rows_by_class,
)
from treecraft.learn.selection import select_tree
from treecraft.learn.training_set import build_training_set
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, build_model
from treecraft.pruning.collapse import prune_clipped_splits
from treecraft.pruning.cost_complexity import (
    compute_effective_alphas,
    compute_pruning_path,
    prune_to_leaf_count,
    validate_max_leaves,
)
from treecraft.pruning.losses import compute_normalized_node_losses
from treecraft.runtime.progress import report_progress, use_progress_callback
from treecraft.search.interfaces import GrowthConfig, MissingStrategy
from treecraft.table.columns import Dataset
from treecraft.table.dataset import get_sample_weights
from treecraft.table.kinds import Task

MIN_REGRESSION_LEAF_ROWS = 5
MIN_DISTILLED_ROWS, MAX_DISTILLED_CLASSES = 20, 32
# Rows times the classes after the first. Gain ratio is more accurate than Gini, but twice as slow.
MAX_GAIN_RATIO_SIZE = 40_000
MAX_ROWS_FOR_TEN_FOLDS = 2000  # Larger datasets, and distilled ones, get five folds.
MAX_CROSS_VALIDATION_ROWS = 100_000  # Folds are skipped so that rows times folds stays below this.
CLASSES_PER_ROW_COST = 16  # For those two limits, a row counts once for each this many classes.


def fit(
    data: Any,
    target: Any,
    *,
    max_leaves: int | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    criterion: CriterionSpec | None = None,
    stop: RuleSpec | Iterable[RuleSpec] = (),
    multiway: bool = False,
    min_branch: float | None = None,
    missing_strategy: MissingStrategy = "learned",
    monotonic: Mapping[Any, int] | None = None,
    costs: Mapping[tuple[Any, Any], float] | None = None,
    weights: Any = None,
    task: Task | None = None,
    categorical: Iterable[str] = (),
    drop: Iterable[str] = (),
    features: Iterable[str] | None = None,
    groups: Any = None,
    threads: int | None = None,
) -> Model:
    """Learn a small, accurate tree with calibrated probabilities, without any tuning.

    >>> fit({"x": range(40), "y": ["a"] * 20 + ["b"] * 20}, "y")
    <Model of 'y' with 2 leaves>
    """
    if max_leaves is not None:
        validate_max_leaves(max_leaves)
    dataset, criterion = build_training_set(
        data,
        target,
        criterion,
        weights=weights,
        task=task,
        categorical=categorical,
        drop=drop,
        features=features,
        groups=groups,
        reads_excluded_keys=True,
    )
    dataset = find_identifiers(dataset)
    warn_about_identifiers(dataset, stack_level=2)
    dataset = merge_copies(mask_identifiers(dataset))
    class_weights = compute_class_weights(class_weight, dataset)
    dataset = expand_frequency_weights(dataset)
    if min_branch is None:
        min_branch = _compute_default_min_branch(dataset)
    spec = _select_default_criterion(dataset) if criterion is None else criterion
    config = build_growth_config(
        dataset.task, spec, stop, multiway, min_branch, threads, missing_strategy
    )
    dataset, config = apply_monotonic(monotonic, dataset, config)
    candidate = build_candidate(dataset, config, class_weights)
    candidates = apply_costs(candidate, dataset, resolve_costs(costs, dataset))
    distills = criterion is None and _supports_distillation(dataset, config)
    leaf_limit = inf if max_leaves is None else int(max_leaves)
    return build_model(_build_best_tree(candidates, dataset, leaf_limit, distills))


def _compute_default_min_branch(dataset: Dataset) -> float:
    row_count = 1
    if dataset.task == "regression":
        row_count = min(MIN_REGRESSION_LEAF_ROWS, ceil(dataset.table.row_count / 20))
    return row_count * float(get_sample_weights(dataset).mean())


def _select_default_criterion(dataset: Dataset) -> CriterionSpec:
    if dataset.task == "regression":
        return qualify_builtin_name("squared_error")
    is_small = dataset.table.row_count * (len(dataset.target.categories) - 1) <= MAX_GAIN_RATIO_SIZE
    return qualify_builtin_name("gain_ratio" if is_small else "gini")


def _supports_distillation(dataset: Dataset, config: GrowthConfig) -> bool:
    """Whether the lookahead search can obey `config`, and `dataset` is within its limits."""
    return (
        not config.stopping_rules
        and not config.multiway
        and config.missing_strategy == "learned"
        and dataset.table.row_count >= MIN_DISTILLED_ROWS
        and len(dataset.target.categories) <= MAX_DISTILLED_CLASSES
    )


def _compute_effective_row_count(dataset: Dataset) -> int:
    """Return the number of rows with few classes that take as long to search as `dataset`."""
    class_count = max(len(dataset.target.categories), CLASSES_PER_ROW_COST)
    return dataset.table.row_count * class_count // CLASSES_PER_ROW_COST


def _build_best_tree(
    candidates: list[CandidateConfig], dataset: Dataset, max_leaves: float, distills: bool
) -> NodeTable:
    if not candidates[0].min_ccp_alpha:  # The target is constant, or no split can lower the cost.
        return candidates[0].build_tree(dataset)
    results = _cross_validate_all(candidates, build_feature_subsets(dataset), distills)
    greedy = _select_greedy_result(results, max_leaves)
    if not distills:
        return greedy.trees.final_tree
    candidate_trees = build_candidate_trees(greedy, candidates[0].growth_config, max_leaves)
    if len(candidate_trees) == 1:
        return greedy.trees.final_tree
    min_branch_weight = candidates[0].growth_config.min_branch_weight
    direct_trees = greedy.trees.final_tree, candidate_trees[-1].final_tree
    if rules := list_exact_rules(*direct_trees, greedy.dataset, min_branch_weight):
        return min(rules, key=attrgetter("node_count"))
    return select_tree(candidate_trees, greedy.folds.pairs, candidates[0])


def _select_greedy_result(results: list[ValidationResult], max_leaves: float) -> ValidationResult:
    """Return the best result or, if its tree is too large, the one that loses least by pruning."""
    best = min(results, key=attrgetter("penalized_loss"))
    if best.trees.final_tree.leaf_counts[0] <= max_leaves:
        return best
    limited_results = (_limit_leaves(result, int(max_leaves)) for result in results)
    return min(limited_results, key=lambda result: _compute_training_loss(result.trees.final_tree))


def _limit_leaves(result: ValidationResult, max_leaves: int) -> ValidationResult:
    def limit_tree(tree: NodeTable) -> NodeTable:
        return prune_clipped_splits(prune_to_leaf_count(tree, max_leaves))

    tree, fold_trees = result.trees
    return result._replace(trees=CandidateTrees(limit_tree(tree), map(limit_tree, fold_trees)))


def _cross_validate_all(
    candidates: list[CandidateConfig], feature_subsets: list[Dataset], distills: bool
) -> list[ValidationResult]:
    """Return the result of each candidate on each feature subset."""
    results: list[ValidationResult] = []
    for dataset in feature_subsets:
        folds = _build_folds(dataset, candidates[0].class_weights, distills)
        for candidate in candidates:
            report_progress("fitting", len(results) / (len(feature_subsets) * len(candidates)))
            with use_progress_callback(lambda *_: None):
                results.append(cross_validate_candidate(candidate, dataset, folds))
    return results


def _build_folds(dataset: Dataset, class_weights: tuple[float, ...], distills: bool) -> Folds:
    row_count = _compute_effective_row_count(dataset)
    fold_count = 10 if row_count <= MAX_ROWS_FOR_TEN_FOLDS and not distills else 5
    # One group is what remains for training when `evaluate` has two.
    has_groups = dataset.groups is not None and np.ptp(dataset.groups)
    indices = assign_stratified_folds(dataset, fold_count, dataset.groups if has_groups else None)
    used_count = max(1, MAX_CROSS_VALIDATION_ROWS // row_count)
    if distills:
        used_count = min(used_count, count_affordable_folds(dataset))
    pairs = [
        Fold(fold.training_set, weight_rows_by_class(fold.validation_set, class_weights))
        for fold in islice(generate_folds(dataset, indices), used_count)
    ]
    return Folds(indices, pairs)


def _compute_training_loss(tree: NodeTable) -> float:
    """Return the loss to rank `tree` by. Costs often tie, so their rounding error is removed."""
    loss = compute_pruning_path(tree, compute_effective_alphas(tree))[0].cost
    return round(loss / compute_normalized_node_losses(tree)[0], 8) if tree.costs else loss
