from functools import partial

import pytest

from treecraft import Criterion, TreecraftError
from treecraft.testing import proposal


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "needs an impurity, a score or both"),
        ({"impurity": "gini"}, "impurity must be a function"),
        ({"score": 3}, "score must be a function"),
        ({"score": max, "task": "regression"}, "has no score"),
        ({"score": max, "concave": True}, "property of the impurity"),
        ({"impurity": max, "concave": "no"}, "True or False"),
        ({"impurity": max, "task": "regresion"}, "Did you mean 'regression'"),
    ],
)
def test_criterion_raises_for_invalid_fields(fields, message):
    with pytest.raises(TreecraftError, match=message):
        Criterion(**fields)


def test_criterion_name_defaults_to_the_function_name():
    assert Criterion(impurity=min).name == "min"
    assert Criterion(impurity=min, score=partial(max, 0)).name == "max"


def test_proposal_table_is_a_copy():
    split_proposal = proposal([[1, 2], [3, 4]])
    split_proposal.table[:] = 0
    assert split_proposal.table.sum() == 10
