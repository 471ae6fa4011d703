"""Folds, and the selection of `ccp_alpha` and smoothing by cross-validation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Objective
from treecraft.learn.candidates import COST_LOSS_WEIGHT, CandidateConfig
from treecraft.learn.metrics import compute_row_costs, compute_row_losses
from treecraft.learn.objective_selection import (
    compute_noise_penalty,
    compute_objective_validation_losses,
    has_estimate,
)
from treecraft.learn.row_ranks import find_first_rows
from treecraft.model.cost_matrix import build_cost_matrix
from treecraft.model.estimates import smooth_estimates
from treecraft.model.node_table import NodeTable
from treecraft.prediction.batch import compute_row_assignments
from treecraft.prediction.routing_arrays import get_routing_arrays
from treecraft.pruning.collapse import collapse_bottom_up, prune_clipped_splits
from treecraft.pruning.cost_complexity import (
    PruningPathStep,
    compute_effective_alphas,
    compute_pruning_path,
    prune_at_alpha,
)
from treecraft.pruning.objective_losses import smooth_vector_summaries
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights

RowLossFunction: TypeAlias = Callable[[Array, Array], Array]  # of estimates and true targets

SMOOTHING_GRID = np.array([1.0, 2.0, 4.0, 8.0, 16.0])  # in units of the mean row weight
# One row says little about a rare event or a treatment effect.
_OBJECTIVE_SMOOTHING_GRID = np.array([1.0, 4.0, 16.0, 64.0])
_SINGLE_LEAF_ALPHA = 1e290
_ALPHA_GRID_RATIO = 2 ** (1 / 3)
_MAX_BATCH_ESTIMATES = 1_000_000  # Validation rows times classes.


class Fold(NamedTuple):
    """The rows outside and inside one fold."""

    training_set: Dataset
    validation_set: Dataset


class Folds(NamedTuple):
    """Each row's fold index, and the first folds, which are those that are validated on."""

    indices: Array
    pairs: Sequence[Fold]


class CandidateTrees(NamedTuple):
    """The trees that one method builds from all the rows, and from each fold's training set."""

    final_tree: NodeTable
    fold_trees: Iterable[NodeTable]


class ValidationResult(NamedTuple):
    """A candidate's trees, and their validation loss plus `min_ccp_alpha` for each leaf."""

    penalized_loss: float
    trees: CandidateTrees
    dataset: Dataset
    folds: Folds


def assign_stratified_folds(
    dataset: Dataset, fold_count: int, groups: Array | None = None
) -> Array:
    """Return each row's fold. Folds have equal proportions of each class or range of the target.

    Rows that have the same code in `groups`, other than -1, are in one fold. The groups are
    shuffled, so that sorted or periodic rows cause no bias, with a fixed seed.
    """
    first_rows = rows = np.arange(dataset.table.row_count)
    if groups is not None:
        first_rows = np.where(groups < 0, rows, find_first_rows(groups + 1))
    group_rows = np.flatnonzero(first_rows == rows)
    if len(group_rows) == 1 < len(rows):
        raise TreecraftError("Cross-validation needs at least 2 groups, but `groups` has 1.")
    targets = dataset.target.values
    if groups is not None:
        targets = np.bincount(first_rows, targets) / np.bincount(first_rows).clip(1)
    # NumPy guarantees that the stream of a RandomState never changes.
    shuffled = np.random.RandomState(0).permutation(group_rows)
    stratified_order = shuffled[targets[shuffled].argsort(kind="stable")]
    fold_indices = np.empty(len(rows), np.intp)
    fold_indices[stratified_order] = np.arange(len(group_rows)) % fold_count
    return fold_indices[first_rows]


def generate_folds(dataset: Dataset, fold_indices: Array) -> Iterator[Fold]:
    """Yield the folds of `dataset`, given each row's fold."""
    for fold_index in range(fold_indices.max() + 1):
        is_in_fold = fold_indices == fold_index
        yield Fold(
            dataset.take(np.flatnonzero(~is_in_fold)), dataset.take(np.flatnonzero(is_in_fold))
        )


def cross_validate_candidate(
    candidate: CandidateConfig, dataset: Dataset, folds: Folds
) -> ValidationResult:
    """Return the candidate's tree for `dataset`, with the best alpha and smoothing on `folds`."""
    tree = candidate.build_tree(dataset)
    effective_alphas = compute_effective_alphas(tree)
    path = compute_pruning_path(tree, effective_alphas)
    unit = candidate.alpha_unit
    alphas = _build_alpha_grid(candidate.min_ccp_alpha * unit, path[-1].alpha)
    smoothings = get_smoothing_grid(tree) * get_sample_weights(dataset).mean()
    if tree.objective:
        alphas = np.append(alphas, _SINGLE_LEAF_ALPHA)
    steps = [_find_path_step(path, alpha) for alpha in alphas]

    fold_trees = _build_fold_trees(candidate, folds.pairs)
    validation_losses = _average_fold_losses(
        candidate, dataset, folds.pairs, fold_trees, alphas, smoothings
    )
    leaf_penalty = candidate.leaf_penalty
    if tree.objective:
        # Its loss can omit a term for each row, so only differences from a single leaf count.
        validation_losses += steps[-1].cost - validation_losses[-1]
        row_count = dataset.table.row_count
        noise_penalty = compute_noise_penalty(candidate.noise_gain, validation_losses, row_count)
        leaf_penalty = max(leaf_penalty, noise_penalty)
    else:
        # The training loss bounds the expected loss from below, which the folds can miss by chance.
        validation_losses = np.maximum(validation_losses, [[step.cost / unit] for step in steps])
    losses = validation_losses + [[leaf_penalty * step.leaves] for step in steps]
    alpha_index, smoothing_index = np.unravel_index(losses.argmin(), losses.shape)

    alpha, smoothing = float(alphas[alpha_index]), float(smoothings[smoothing_index])

    def finish_tree(tree: NodeTable, effective_alphas: list[float], tree_alpha: float) -> NodeTable:
        tree = prune_at_alpha(tree, effective_alphas, tree_alpha)
        tree = evolve(_apply_smoothing(tree, smoothing), costs=candidate.costs)
        return prune_clipped_splits(prune_redundant_splits(tree, tree_alpha / unit))

    finished_fold_trees = (
        finish_tree(
            fold_tree,
            compute_effective_alphas(fold_tree),
            _scale_alpha(alpha, dataset, training_set),
        )
        for fold_tree, (training_set, _) in zip(fold_trees, folds.pairs, strict=True)
        if fold_tree
    )
    trees = CandidateTrees(finish_tree(tree, effective_alphas, alpha), finished_fold_trees)
    return ValidationResult(float(losses.min()), trees, dataset, folds)


def _scale_alpha(alpha: Any, dataset: Dataset, training_set: Dataset) -> Any:
    """Return the alpha, or array of them, that puts the same penalty on a fold's summed loss."""
    return alpha * dataset.table.row_count / training_set.table.row_count


def _build_fold_trees(candidate: CandidateConfig, folds: Sequence[Fold]) -> list[NodeTable | None]:
    """Return each fold's tree, or None if none can be grown, as when the fold has every event."""
    criterion = candidate.growth_config.criterion
    return [
        candidate.build_tree(training_set)
        if not isinstance(criterion, Objective) or has_estimate(criterion, training_set)
        else None
        for training_set, _ in folds
    ]


def get_smoothing_grid(tree: NodeTable) -> Array:
    """Return the values of `smoothing` that `fit` compares, in units of the mean row weight."""
    return _OBJECTIVE_SMOOTHING_GRID if tree.objective else SMOOTHING_GRID


def _apply_smoothing(tree: NodeTable, smoothing: float) -> NodeTable:
    if tree.objective:
        return smooth_vector_summaries(tree, smoothing)
    # The folds were smoothed without `preserves_mean`, which would need a pass for each alpha.
    return evolve(tree, smoothing=smoothing, preserves_mean=tree.task == "regression")


def _build_alpha_grid(min_alpha: float, max_alpha: float) -> Array:
    """Return a geometric sequence from `min_alpha` to just above `max_alpha`."""
    count = 2 + np.log(max(1, max_alpha / min_alpha)) // np.log(_ALPHA_GRID_RATIO)
    alphas: Array = min_alpha * _ALPHA_GRID_RATIO ** np.arange(count)
    return alphas


def _find_path_step(path: Sequence[PruningPathStep], alpha: float) -> PruningPathStep:
    return next(step for step in reversed(path) if step.alpha <= alpha)


def _average_fold_losses(
    candidate: CandidateConfig,
    dataset: Dataset,
    folds: Sequence[Fold],
    trees: Sequence[NodeTable | None],
    alphas: Array,
    smoothings: Array,
) -> Array:
    """Return the mean loss of the rows in all validation sets, indexed by alpha and smoothing."""
    losses = np.zeros((len(alphas), len(smoothings)))
    compute_losses = build_row_loss_function(candidate, dataset.target.categories)
    for (training_set, validation_set), tree in zip(folds, trees, strict=True):
        if tree is None:
            continue
        fold_alphas = _scale_alpha(alphas, dataset, training_set)
        if tree.objective:
            losses += compute_objective_validation_losses(
                tree, validation_set, fold_alphas, smoothings
            )
            continue
        for batch in _split_into_batches(validation_set, tree):
            losses += compute_validation_losses(
                tree, batch, fold_alphas, smoothings, compute_losses
            )
    total_weight: float = sum(get_sample_weights(fold.validation_set).sum() for fold in folds)
    return losses / total_weight


def build_row_loss_function(candidate: CandidateConfig, classes: Sequence[Any]) -> RowLossFunction:
    """Return the validation loss. With costs, it is the Brier score plus the scaled cost.

    The cost alone is too noisy to select by, since it changes only where a prediction does.
    """
    if not candidate.costs:
        return compute_row_losses
    cost_matrix = build_cost_matrix(candidate.costs, classes)
    cost_weight = COST_LOSS_WEIGHT / candidate.brier_weight
    return lambda estimates, y_true: (
        compute_row_losses(estimates, y_true)
        + cost_weight * compute_row_costs(estimates, y_true, cost_matrix)
    )


def _split_into_batches(dataset: Dataset, tree: NodeTable) -> list[Dataset]:
    """Return `dataset` in parts whose estimates are small, or no larger than those of `tree`."""
    batch_size = max(tree.node_count, _MAX_BATCH_ESTIMATES // max(1, len(tree.classes)))
    rows = np.arange(dataset.table.row_count)
    if len(rows) <= batch_size:
        return [dataset]
    return [dataset.take(rows[start : start + batch_size]) for start in rows[::batch_size]]


def compute_validation_losses(
    tree: NodeTable,
    validation_set: Dataset,
    alphas: Array,
    smoothings: Array,
    compute_losses: RowLossFunction = compute_row_losses,
) -> Array:
    """Return the total loss of an unsmoothed tree, indexed by increasing alpha and by smoothing.

    The rows are routed once. Pruning then moves each node's rows to its nearest kept ancestor.
    """
    rows, nodes, fractions = compute_row_assignments(tree, validation_set.table)
    row_starts = np.diff(rows, prepend=-1).nonzero()[0]
    estimates, parents = _compute_smoothed_estimates(tree, smoothings), np.array(tree.parents)
    # A node is removed when its parent becomes a leaf. The root's parent, -1, selects infinity.
    removal_alphas = np.array([*compute_effective_alphas(tree), np.inf])[parents]
    kept_ancestors = np.arange(tree.node_count)
    y_true, weights = validation_set.target.values[:, None], get_sample_weights(validation_set)
    losses, cached_loss = [], None
    for alpha in alphas:
        while (is_removed := removal_alphas[kept_ancestors] <= alpha).any():
            kept_ancestors[is_removed] = parents[kept_ancestors[is_removed]]
            cached_loss = None
        if cached_loss is None:
            row_estimates = estimates.take(kept_ancestors[nodes], axis=0)
            if len(rows) > len(row_starts):
                row_estimates = np.add.reduceat(
                    row_estimates * fractions[:, None, None], row_starts
                )
            cached_loss = weights @ compute_losses(row_estimates, y_true)
        losses.append(cached_loss)
    return np.array(losses)


def _compute_smoothed_estimates(tree: NodeTable, smoothings: Array) -> Array:
    """Return the estimates of an unsmoothed tree, indexed by node, smoothing and class."""
    estimates = np.array(tree.unclipped_estimate_columns).T[:, None].repeat(len(smoothings), axis=1)
    smoothed = np.array(
        smooth_estimates(list(estimates), tree.weights, tree.parents, smoothings[:, None])
    )
    if tree.monotonic:  # A node's bounds do not depend on pruning, so this holds for every alpha.
        for columns in smoothed.transpose(1, 2, 0):
            columns[:] = tree.clip_estimate_columns(columns.tolist())
    return smoothed


def prune_redundant_splits(tree: NodeTable, ccp_alpha: float) -> NodeTable:
    """Collapse splits that change no prediction and, after smoothing, gain at most `ccp_alpha`."""
    arrays, weights = get_routing_arrays(tree), np.array(tree.weights)
    parents = arrays.parents[1:]
    squared_shifts = ((arrays.estimates[1:] - arrays.estimates[parents]) ** 2).sum(1)
    child_gains = weights[1:] / weights[0] * squared_shifts
    is_changed = arrays.predictions[1:] != arrays.predictions[parents]
    child_gains[is_changed.any(axis=1) if is_changed.ndim > 1 else is_changed] = np.inf
    is_redundant = (np.bincount(parents, child_gains, tree.node_count) <= ccp_alpha).tolist()
    return collapse_bottom_up(tree, is_redundant.__getitem__)
