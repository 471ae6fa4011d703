import numpy as np
import pytest
from treecraft_hellinger import distance

from treecraft import catalogue, grow
from treecraft.testing import check_criterion


def test_catalogue_lists_hellinger_from_entry_point():
    factories = {(factory.name, factory.package) for factory in catalogue().offers}
    assert ("hellinger", "treecraft-hellinger") in factories


def test_hellinger_passes_check_criterion():
    check_criterion("hellinger")


def test_distance_matches_known_value():
    # The distributions are (0.64, 0.36) and (0.36, 0.64). Both square roots differ by 0.2.
    weights = np.array([[64.0, 9.0], [36.0, 16.0]])
    assert distance(weights) == pytest.approx(0.08**0.5)


def test_distance_is_unchanged_when_class_weights_are_scaled():
    weights = np.array([[30.0, 5.0], [10.0, 20.0], [7.0, 7.0]])
    expected = distance(weights)
    assert distance(weights * [1, 0.001]) == pytest.approx(expected)


def test_distance_returns_one_vs_rest_maximum_when_multiclass():
    multiclass_weights = np.array([[5.0, 0.0, 5.0, 0.0], [5.0, 0.0, 5.0, 1.0]])
    expected = distance(np.array([[10.0, 0.0], [10.0, 1.0]]))
    assert distance(multiclass_weights) == pytest.approx(expected)


def test_grow_selects_same_threshold_when_class_balance_changes():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    data = {"x": rng.normal(size=400) + labels}

    def find_root_threshold(criterion, negative_class_weight):
        weights = np.where(labels, 1, negative_class_weight)
        model = grow(data, labels, criterion=criterion, weights=weights, stop="max_depth=1")
        return model.tree.value.threshold

    assert find_root_threshold("hellinger", 1) == find_root_threshold("hellinger", 100)
    assert find_root_threshold("gini", 1) != find_root_threshold("gini", 100)
