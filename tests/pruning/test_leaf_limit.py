import random
from math import inf

import pytest

import treecraft as tc
from treecraft import Leaf, Node
from treecraft.model.record import Model
from treecraft.model.splits import Multiway
from treecraft.model.values import Decision, Tally
from treecraft.pruning import leaf_limit
from treecraft.pruning.losses import compute_brier_loss
from treecraft.table.kinds import Feature


def join_subtrees(children):
    tallies = [getattr(child.value, "summary", child.value).counts for child in children]
    split = Multiway("x", tuple(map(str, range(len(children)))))
    return Node(Decision(split, Tally(tuple(map(sum, zip(*tallies, strict=True))))), children)


def build_classifier(tree):
    return Model(tree, (Feature("x", "text", True),), Feature("y", "text", True), ("a", "b"))


def generate_random_model(seed):
    """Return a model with multiway splits and tied losses, whose shape depends on `seed`."""
    rng = random.Random(seed)
    trees = [Leaf(Tally((rng.randint(0, 3), rng.randint(1, 3)))) for _ in range(rng.randint(2, 40))]
    deepening_probability, max_child_count = rng.random(), rng.choice([2, 2, 5])
    while len(trees) > 1:
        children = trees[: rng.randint(2, max_child_count)]
        del trees[: len(children)]
        rng.shuffle(children)
        index = 0 if rng.random() < deepening_probability else len(trees)
        trees.insert(index, join_subtrees(children))
    return build_classifier(trees[0])


def compute_min_losses_naively(tree):
    """Return the minimum loss of each possible leaf count."""

    def combine_children(decision, child_losses):
        losses = {0: 0.0}
        for child in child_losses:
            previous_losses, losses = losses, {}
            for count, loss in previous_losses.items():
                for child_count, child_loss in child.items():
                    total = count + child_count
                    losses[total] = min(losses.get(total, inf), loss + child_loss)
        return losses | {1: compute_brier_loss(decision.summary.counts)}

    return tc.fold(lambda tally: {1: compute_brier_loss(tally.counts)}, combine_children, tree)


def compute_leaf_losses(model):
    return [compute_brier_loss(leaf.value.counts) for leaf in tc.leaves(model.tree)]


@pytest.mark.parametrize("seed", range(60))
def test_max_leaves_matches_naive_dynamic_program(seed):
    model = generate_random_model(seed)
    min_losses = compute_min_losses_naively(model.tree)
    for limit in range(1, max(min_losses)):
        expected_loss = min(loss for count, loss in min_losses.items() if count <= limit)
        expected_count = min(
            count for count, loss in min_losses.items() if loss <= expected_loss + 1e-10
        )
        leaf_losses = compute_leaf_losses(tc.max_leaves(limit)(model))
        assert len(leaf_losses) == expected_count
        assert sum(leaf_losses) == pytest.approx(expected_loss, abs=1e-9)


@pytest.mark.parametrize("limit", [2, 3.0, 10**30])
def test_max_leaves_returns_same_model_when_tree_fits(limit):
    model = build_classifier(join_subtrees([Leaf(Tally((1, 1))), Leaf(Tally((2, 2)))]))
    assert tc.max_leaves(limit)(model) is model


def test_max_leaves_combines_no_curves_when_tree_is_caterpillar(monkeypatch):
    tree = Leaf(Tally((0, 1)))
    for index in range(1, 25_000):
        tree = join_subtrees([Leaf(Tally((index % 2, 1 - index % 2))), tree])
    monkeypatch.delattr(leaf_limit, "_combine_curves")
    leaf_losses = compute_leaf_losses(tc.max_leaves(12_500.0)(build_classifier(tree)))
    assert len(leaf_losses) == 12_500
    assert sum(leaf_losses) == pytest.approx(compute_brier_loss([6250, 6251]))
