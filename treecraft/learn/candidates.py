"""The configurations that `fit` compares by cross-validation."""

import numpy as np
from attrs import evolve, frozen

from treecraft.hooks.contributions import Criterion, Objective
from treecraft.hooks.criterion_checks import compute_impurity
from treecraft.learn.growing import GREEDY_SEARCH
from treecraft.learn.metrics import compute_variance
from treecraft.learn.objective_selection import estimate_noise_gain
from treecraft.learn.sample_weights import weight_rows_by_class
from treecraft.model.cost_matrix import Costs, build_cost_matrix
from treecraft.model.node_table import NodeTable
from treecraft.prediction.aggregation import compute_node_summaries
from treecraft.pruning.cost_arrays import build_cost_rows
from treecraft.pruning.cost_complexity import compute_effective_alphas, prune_at_alpha
from treecraft.pruning.losses import compute_brier_loss
from treecraft.search.interfaces import GrowthConfig, SearchStrategy
from treecraft.table.columns import Dataset
from treecraft.table.dataset import get_sample_weights

# min_ccp_alpha is this factor times the loss of a single leaf, divided by sqrt(row_count).
MIN_ALPHA_FACTORS = {"classification": 0.024, "regression": 0.005}
COST_LOSS_WEIGHT = 4  # At a single leaf, the cost term is this many times the Brier score.


@frozen
class CandidateConfig:
    """One way to build a tree, which is then pruned at `min_ccp_alpha`."""

    strategy: SearchStrategy
    growth_config: GrowthConfig
    class_weights: tuple[float, ...]
    min_ccp_alpha: float
    costs: Costs = ()
    brier_weight: float = 1.0  # the cost that counts as much as a Brier score of 1
    prunes_by_cost: bool = False
    noise_gain: float = 0.0  # for an objective; see objective_selection.py

    @property
    def alpha_unit(self) -> float:
        """The pruning loss that counts as a Brier score or squared error of 1."""
        return self.brier_weight if self.prunes_by_cost else 1.0

    @property
    def leaf_penalty(self) -> float:
        """The validation loss that counts as one leaf. With costs, both terms have one."""
        return self.min_ccp_alpha * (1 + COST_LOSS_WEIGHT if self.costs else 1)

    def build_tree(self, dataset: Dataset) -> NodeTable:
        """Return the pruned tree for `dataset`. Its counts do not include the class weights.

        It has `costs` only if they are its pruning loss.
        """
        split_cost = self.min_ccp_alpha * float(get_sample_weights(dataset).sum())
        tree = self.strategy.build_tree(
            weight_rows_by_class(dataset, self.class_weights),
            evolve(self.growth_config, split_cost=split_cost),
        )
        if self.prunes_by_cost:
            tree = evolve(tree, costs=self.costs)
        min_alpha = self.min_ccp_alpha * self.alpha_unit
        tree = prune_at_alpha(tree, compute_effective_alphas(tree), min_alpha)
        if not self.class_weights:
            return tree
        summaries = compute_node_summaries(tree, dataset)
        return evolve(tree, summaries=summaries, class_weights=self.class_weights)


def build_candidate(
    dataset: Dataset,
    growth_config: GrowthConfig,
    class_weights: tuple[float, ...],
) -> CandidateConfig:
    """Return the candidate for `growth_config`, with missing indicators and an MDL penalty."""
    if isinstance(growth_config.criterion, Objective):
        baseline_loss = noise_gain = estimate_noise_gain(growth_config.criterion, dataset)
    else:
        baseline_loss = _compute_baseline_loss(weight_rows_by_class(dataset, class_weights))
        noise_gain = 0.0
    min_ccp_alpha = MIN_ALPHA_FACTORS[dataset.task] * baseline_loss / dataset.table.row_count**0.5
    config = evolve(
        growth_config,
        use_missing_indicators=True,
        mdl_penalty_per_bit=_compute_mdl_penalty_per_bit(growth_config.criterion, dataset),
    )
    return CandidateConfig(
        GREEDY_SEARCH, config, class_weights, min_ccp_alpha, noise_gain=noise_gain
    )


def apply_costs(
    candidate: CandidateConfig, dataset: Dataset, costs: Costs
) -> list[CandidateConfig]:
    """Return `candidate` with `costs`, once for each pruning loss.

    Pruning by cost is usually better, but it keeps any subtree that isolates one costly row.
    """
    if not costs:
        return [candidate]
    dataset = weight_rows_by_class(dataset, candidate.class_weights)
    if not (avoidable_cost := _compute_avoidable_cost(dataset, costs)):
        return [evolve(candidate, min_ccp_alpha=0.0, costs=costs, prunes_by_cost=True)]
    brier_weight = avoidable_cost / _compute_baseline_loss(dataset)
    return [
        evolve(candidate, costs=costs, brier_weight=brier_weight, prunes_by_cost=prunes_by_cost)
        for prunes_by_cost in (True, False)
    ]


def _compute_mdl_penalty_per_bit(criterion: Criterion | Objective, dataset: Dataset) -> float:
    """Return the weighted impurity subtracted from a split's gain per bit of log2(candidate_count).

    It is half a bit, where one bit is the impurity of two equally frequent classes minus that of a
    pure node.
    """
    class_count = len(dataset.target.categories)
    if isinstance(criterion, Objective) or criterion.impurity is None or class_count < 2:
        return 0.0
    pure_nodes = np.eye(2, class_count)
    balanced_impurity = compute_impurity(criterion, pure_nodes.mean(axis=0))
    impurity_per_bit = balanced_impurity - compute_impurity(criterion, pure_nodes[0])
    return max(0.0, impurity_per_bit / 2 * float(get_sample_weights(dataset).mean()))


def _compute_baseline_loss(dataset: Dataset) -> float:
    """Return the mean loss of a tree that is a single leaf."""
    targets, weights = dataset.target.values, get_sample_weights(dataset)
    if dataset.task == "regression":
        return compute_variance(targets, weights)
    return compute_brier_loss((np.bincount(targets, weights) / weights.sum()).tolist())


def _compute_avoidable_cost(dataset: Dataset, costs: Costs) -> float:
    """Return the mean cost of a single leaf, minus that of the best prediction for each row."""
    classes, weights = dataset.target.categories, get_sample_weights(dataset)
    proportions = np.bincount(dataset.target.values, weights, len(classes)) / weights.sum()
    rows = build_cost_rows(build_cost_matrix(costs, classes), np.arange(len(classes)), len(classes))
    return float(((rows - rows.min(axis=0)) @ proportions).min())
