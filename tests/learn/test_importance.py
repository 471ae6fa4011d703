import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from treecraft import grow, importances


def test_importances_match_scikit_learn():
    x = np.random.default_rng(0).random((400, 3), np.float32)
    y = x @ [1.0, 3.0, 2.0]
    actual = importances(grow(x, y, stop="max_depth=4"))
    expected = DecisionTreeRegressor(max_depth=4).fit(x, y).feature_importances_
    assert list(actual) == ["x1", "x2", "x0"]
    assert [actual[name] for name in sorted(actual)] == pytest.approx(expected)


def test_importances_are_zero_for_a_single_leaf():
    assert importances(grow({"x": [1, 2], "y": ["a", "a"]}, "y")) == {"x": 0}
