"""The search under monotonic constraints, against scikit-learn and a brute-force search."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treecraft as tc
from tests.learn.naive import generate_random_table
from tests.search.test_learned_missing import LearnedBruteForceSearch
from treecraft.hooks.registry import resolve_criterion
from treecraft.model.splits import Threshold


@pytest.mark.parametrize("criterion", ["squared_error", "gini", "gain", "poisson"])
@pytest.mark.parametrize("seed", range(3))
def test_grow_predicts_as_scikit_learn_does_with_monotonic(criterion, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(6000, 4)).astype(np.float32)
    response = np.sin(3 * matrix[:, 0]) + matrix[:, 0] - matrix[:, 1] * matrix[:, 2]
    target, directions = response + rng.normal(size=len(matrix)), [1, -1, 0, 1]
    weights = 1 + rng.random(len(matrix))  # They prevent ties, which scikit-learn breaks at random.
    options = {"max_depth": 5, "monotonic_cst": directions}
    options["criterion"] = {"gain": "entropy"}.get(criterion, criterion)
    if criterion in ("gini", "gain"):
        target, predict = target > 0, tc.predict_proba
        expected = DecisionTreeClassifier(**options).fit(matrix, target, weights).predict_proba
    else:
        target, predict = np.exp(target / 4), tc.predict
        expected = DecisionTreeRegressor(**options).fit(matrix, target, weights).predict
    model = tc.grow(
        matrix,
        target,
        criterion=criterion,
        weights=weights,
        stop="max_depth=5",
        monotonic=dict(enumerate(directions)),
    )
    np.testing.assert_allclose(predict(model, matrix), expected(matrix), atol=1e-9)


class IncreasingBruteForceSearch(LearnedBruteForceSearch):
    """Allows a threshold only if the mean target does not fall from its left to its right."""

    def evaluate_split(self, node, split):
        if isinstance(split, Threshold):
            left, right = map(self.compute_mean, self.partition_non_missing_rows(node, split))
            if left > right:
                return None
        return super().evaluate_split(node, split)


@pytest.mark.parametrize(("criterion", "classes"), [("gini", 2), ("squared_error", 0)])
def test_rank_splits_matches_brute_force_with_monotonic_and_missing_values(criterion, classes):
    for seed in range(12):
        table, target, weights = generate_random_table(seed, classes=classes, row_count=150)
        names = [name for name in table if not any(isinstance(item, str) for item in table[name])]
        options = {"weights": weights, "missing_strategy": "learned", "features": list(table)}
        ranking = tc.rank_splits(
            table, target, criterion=criterion, monotonic=dict.fromkeys(names, 1), **options
        )
        search = IncreasingBruteForceSearch(table, target, weights, resolve_criterion(criterion))
        expected = search.find_column_splits(search.root)
        assert {ranked.column: ranked.score for ranked in ranking} == pytest.approx(
            {column: scored.score for column, scored in expected.items()}, abs=1e-9
        )


@pytest.mark.parametrize("multiway", [False, True])
def test_grow_splits_boolean_only_in_constrained_direction(multiway):
    data = {"flag": [False, False, True, True], "y": [1.5, 1.5, 4.5, 4.5]}
    rising, falling = (
        tc.grow(data, "y", monotonic={"flag": direction}, multiway=multiway)
        for direction in (1, -1)
    )
    assert tc.predict(rising, data).tolist() == data["y"]
    assert tc.size(falling.tree) == 1


def test_grow_raises_for_monotonic_with_several_outputs():
    with pytest.raises(tc.TreecraftError, match="one output, but there are 2"):
        tc.grow({"x": [1, 2, 3]}, [[1, 5], [2, 4], [3, 3]], monotonic={"x": 1})


@pytest.mark.parametrize("learner", [tc.grow, tc.fit])
@pytest.mark.parametrize("labels", [("false", "true"), ("No", "Yes"), ("N", "Y")])
def test_learner_constrains_booleans_of_text_file(tmp_path, learner, labels):
    path = tmp_path / "flags.csv"
    path.write_text("b,y\n" + "".join(f"{labels[i % 2]},{i % 2 * 9 + i / 50}\n" for i in range(40)))
    rising, falling = (learner(tc.read_table(path), "y", monotonic={"b": d}) for d in (1, -1))
    low, high = tc.predict(rising, {"b": [label.upper() for label in labels]})
    assert high > low + 8
    assert tc.size(falling.tree) == 1
