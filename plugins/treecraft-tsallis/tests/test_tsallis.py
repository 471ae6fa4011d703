import numpy as np
import pytest
from treecraft_tsallis import tsallis

from treecraft import TreecraftError, catalogue, grow
from treecraft.testing import check_criterion


def test_catalogue_lists_tsallis_from_entry_point():
    factories = {(factory.name, factory.package) for factory in catalogue().offers}
    assert ("tsallis", "treecraft-tsallis") in factories


@pytest.mark.parametrize("q", [0.3, 1.000001, 4])
def test_tsallis_passes_check_criterion(q):
    check_criterion(f"tsallis={q}", classes=[3])


@pytest.mark.parametrize("q", [0.5, 1.5, 3])
def test_tsallis_impurity_matches_definition(q):
    proportions = np.array([0.7, 0.0, 0.2, 0.1])
    expected = (1 - (proportions**q).sum()) / (q - 1)
    assert tsallis(q).impurity(proportions) == pytest.approx(expected)


@pytest.mark.parametrize(("q", "builtin_name"), [(1, "gain"), (2, "gini")])
def test_grow_matches_builtin_criterion_when_q_is_1_or_2(q, builtin_name):
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(200, 3)), rng.integers(3, size=200)
    expected = grow(rows, labels, criterion=builtin_name)
    assert grow(rows, labels, criterion=f"tsallis={q}") == expected


@pytest.mark.parametrize("q", [0, -1, float("nan"), float("inf"), "two"])
def test_tsallis_raises_when_q_is_not_positive_finite_number(q):
    with pytest.raises(TreecraftError, match="must be a positive finite number"):
        tsallis(q)
