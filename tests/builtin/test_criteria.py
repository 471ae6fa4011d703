import numpy as np
import pytest
from scipy.stats import entropy

from treecraft.builtin.criteria import gain_per_split_bit, variance
from treecraft.hooks.criterion_checks import compute_impurity_decrease
from treecraft.hooks.registry import resolve_criterion
from treecraft.hooks.sample_splits import generate_random_splits
from treecraft.testing import check_criterion


@pytest.mark.parametrize("name", ["gain", "gain_ratio", "gini", "squared_error"])
def test_builtin_criterion_passes_check_criterion(name):
    check_criterion(name, classes=[3])


@pytest.mark.parametrize(
    ("table", "gain", "ratio", "gini"),
    [
        pytest.param([[4, 2], [2, 0], [0, 4]], 0.5409, 0.3707, 0.2778, id="Patrons"),
        pytest.param([[4, 1], [2, 5]], 0.1957, 0.1997, 0.1286, id="Hungry"),
        pytest.param([[1, 1], [1, 1], [2, 2], [2, 2]], 0, 0, 0, id="Type"),
        pytest.param([[0, 4], [2, 3], [3, 2]], 0.2467, 0.1564, 0.1163, id="outlook"),
    ],
)
def test_builtin_criteria_match_textbook_scores(table, gain, ratio, gini):
    table = np.array(table, dtype=float)
    criteria = map(resolve_criterion, ("gain", "gini"))
    decreases = [compute_impurity_decrease(criterion, table) for criterion in criteria]
    assert [*decreases, gain_per_split_bit(table)] == pytest.approx([gain, gini, ratio], abs=5e-5)


def test_gain_per_split_bit_equals_mutual_information_over_branch_entropy():
    for table in generate_random_splits("classification", 4, count=50) / 7:
        branch_entropy = entropy(table.sum(axis=1))
        mutual_information = branch_entropy + entropy(table.sum(axis=0)) - entropy(table.ravel())
        expected = mutual_information / branch_entropy
        assert gain_per_split_bit(table) == pytest.approx(expected, abs=1e-12)


def test_gain_per_split_bit_is_zero_when_only_one_branch_has_rows():
    assert gain_per_split_bit(np.array([[3.0, 4.0], [0.0, 0.0]])) == 0


def test_variance_is_non_negative_for_equal_values():
    for value in np.linspace(0.1, 9, 50):
        assert 0 <= variance(3.0, 3 * value, 3 * value**2) < 1e-13
