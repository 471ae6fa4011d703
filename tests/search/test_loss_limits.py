"""Closing nodes during growth gives the tree that growing in full and then pruning gives."""

import pytest
from attrs import evolve

from tests.learn.helpers import TASKS, generate_noisy_table
from treecraft.learn.growing import GREEDY_SEARCH, build_growth_config
from treecraft.pruning.cost_complexity import compute_effective_alphas, prune_at_alpha
from treecraft.table.dataset import build_dataset


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("strategy", ["learned", "fractional"])
@pytest.mark.parametrize("alpha", [0.0013, 0.011])
def test_build_tree_with_split_cost_matches_pruning_the_full_tree(task, strategy, alpha):
    for seed in range(5):
        dataset = build_dataset(generate_noisy_table(400, seed, task, 0.1), "y")
        config = build_growth_config(task, multiway=False, missing_strategy=strategy)
        full = GREEDY_SEARCH.build_tree(dataset, config)
        limited = GREEDY_SEARCH.build_tree(dataset, evolve(config, split_cost=400 * alpha))
        assert limited.node_count <= full.node_count
        expected, actual = (
            prune_at_alpha(tree, compute_effective_alphas(tree), alpha) for tree in (full, limited)
        )
        assert actual.splits == expected.splits
