import pickle
from itertools import pairwise, product

import pytest
from attrs import evolve

import treecraft as tc
from tests.learn.helpers import TASKS, XOR, compute_mean_loss, count_leaves, generate_noisy_table
from treecraft import Leaf, Node, evaluate, grow, predict, prune, prune_where
from treecraft.model.splits import Threshold
from treecraft.model.values import Decision, Tally

TASKS_AND_SEEDS = list(product(TASKS, range(3)))


def list_pruned_models(model):
    """Return every model that pruning can make of `model`."""

    def list_subtrees(value, child_options):
        return [Leaf(value.summary), *(Node(value, trees) for trees in product(*child_options))]

    trees = tc.fold(lambda value: [Leaf(value)], list_subtrees, model.tree)
    return [evolve(model, tree=tree) for tree in trees]


def grow_small_model(task, seed):
    data = generate_noisy_table(40, seed, task)
    return grow(data, "y", stop="max_depth=3"), data


def list_losses_with_leaf_counts(model, data):
    pruned_models = list_pruned_models(model)
    return [(compute_mean_loss(pruned, data), count_leaves(pruned)) for pruned in pruned_models]


def test_chi_square_keeps_xor_as_a_pruner_but_not_as_a_stopping_rule():
    assert count_leaves(grow(XOR, "y", stop="chi_square=0.05")) == 1
    assert count_leaves(prune("chi_square=0.05", grow(XOR, "y"))) == 4


@pytest.mark.parametrize("task", TASKS)
def test_chi_square_prunes_more_at_a_smaller_alpha(task):
    model = grow(generate_noisy_table(300, task=task), "y")
    leaf_counts = [count_leaves(prune(f"chi_square={alpha}", model)) for alpha in (1e-6, 0.05)]
    assert 1 < leaf_counts[0] < leaf_counts[1] < count_leaves(model)


def test_pessimistic_merges_the_three_pure_leaves_of_quinlans_example():
    # C4.5, chapter 4: leaves of 6, 9 and 1 rows expect 3.273 errors, and one leaf about 2.5.
    model = grow({"x": list("n" * 6 + "y" * 9 + "u"), "y": list("d" * 15 + "r")}, "y")
    assert count_leaves(model) == 3
    assert count_leaves(prune("pessimistic", model)) == 1


def test_pessimistic_prunes_more_at_a_lower_confidence():
    model = grow(generate_noisy_table(400), "y")
    leaf_counts = [count_leaves(tc.pessimistic(confidence)(model)) for confidence in (0.001, 0.25)]
    assert 1 < leaf_counts[0] < leaf_counts[1] < count_leaves(model)


@pytest.mark.parametrize(("task", "seed"), TASKS_AND_SEEDS)
def test_cost_complexity_matches_brute_force(task, seed):
    model, data = grow_small_model(task, seed)
    subtrees = list_losses_with_leaf_counts(model, data)
    for alpha in (0.0011, 0.0107, 0.0313, 0.3001):
        pruned = tc.cost_complexity(alpha)(model)
        actual = compute_mean_loss(pruned, data) + alpha * count_leaves(pruned)
        assert actual == pytest.approx(min(loss + alpha * count for loss, count in subtrees))


@pytest.mark.parametrize(("task", "seed"), TASKS_AND_SEEDS)
def test_max_leaves_matches_brute_force(task, seed):
    model, data = grow_small_model(task, seed)
    subtrees = list_losses_with_leaf_counts(model, data)
    for limit in range(1, 9):
        pruned = tc.max_leaves(limit)(model)
        expected = min(loss for loss, leaf_count in subtrees if leaf_count <= limit)
        assert count_leaves(pruned) <= limit
        assert compute_mean_loss(pruned, data) == pytest.approx(expected)


@pytest.mark.parametrize(("task", "seed"), TASKS_AND_SEEDS)
def test_cost_complexity_path_gives_the_smallest_alpha_of_each_subtree(task, seed):
    data = generate_noisy_table(50, seed, task)
    model = grow(data, "y")
    path = tc.cost_complexity_path(model)
    assert (path[0].alpha, path[-1].leaves) == (0, 1)
    for previous_step, step in pairwise(path):
        pruned = tc.cost_complexity(step.alpha)(model)
        assert count_leaves(pruned) == step.leaves
        assert compute_mean_loss(pruned, data) == pytest.approx(step.cost, abs=1e-8)
        less_pruned = tc.cost_complexity(step.alpha * (1 - 1e-9))(model)
        assert count_leaves(less_pruned) == previous_step.leaves


@pytest.mark.parametrize(("task", "seed"), TASKS_AND_SEEDS)
def test_reduced_error_matches_brute_force(task, seed):
    model, _ = grow_small_model(task, seed)
    validation_data = generate_noisy_table(30, seed + 10, task)

    def compute_sort_key(pruned):
        scores = evaluate(pruned, validation_data)
        return round(-scores.accuracy if pruned.classes else scores.rmse, 9), count_leaves(pruned)

    expected = min(map(compute_sort_key, list_pruned_models(model)))
    assert compute_sort_key(tc.reduced_error(validation_data)(model)) == expected


def test_reduced_error_reads_a_file_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "validation.csv").write_text("u,v,y\n0,0,a\n0,1,b\n1,0,a\n1,1,a\n")
    assert count_leaves(prune("reduced_error=validation.csv", grow(XOR, "y"))) == 3


def test_merge_alike_changes_no_prediction():
    data = generate_noisy_table(400)
    model = grow(data, "y", stop="max_depth=4")
    merged = prune("merge_alike", model)
    assert count_leaves(merged) < count_leaves(model)
    assert (predict(merged, data) == predict(model, data)).all()


@pytest.mark.parametrize(
    "pruner", ["pessimistic", "cost_complexity=0.1", "max_leaves=2", "merge_alike"]
)
def test_pruners_handle_a_tree_deeper_than_the_recursion_limit(pruner):
    tree = Leaf(Tally((1.0, 0.0)))
    for row_count in range(2, 3000):
        value = Decision(Threshold("u", row_count), Tally((row_count, 0.0)))
        tree = Node(value, (tree, Leaf(Tally((1, 0)))))
    assert count_leaves(prune(pruner, evolve(grow(XOR, "y"), tree=tree))) == 1


def test_pruners_round_trip_through_pickle():
    for pruner in (tc.pessimistic(0.1), tc.max_leaves(3), prune_where("chi_square")):
        assert pickle.loads(pickle.dumps(pruner)) == pruner
