import numpy as np
import pytest

from tests.learn.helpers import TASKS, XOR, generate_noisy_table, get_split_columns
from treecraft import TreecraftError, grow, max_depth, prune, prune_where


@pytest.mark.parametrize("rule", ["max_depth=2", "min_samples=30"])
def test_prune_where_matches_stopping_for_a_monotone_rule(rule):
    data = generate_noisy_table(200)
    assert prune(prune_where(rule), grow(data, "y")) == grow(data, "y", stop=rule)


@pytest.mark.parametrize("task", TASKS)
def test_prune_where_passes_the_same_proposal_as_grow(task):
    proposals = []

    def record_proposal(proposal):
        fields = proposal.depth, proposal.column, proposal.weight, proposal.score
        proposals.append((*fields, *proposal.table.flat))

    stump = grow(generate_noisy_table(60, task=task), "y", stop=["max_depth=1", record_proposal])
    assert prune(prune_where(record_proposal), stump) == stump
    assert proposals[1] == pytest.approx(proposals[0])


def test_prune_where_selects_splits_by_column():
    pruner = prune_where(lambda proposal: proposal.column == "v")
    assert get_split_columns(prune(pruner, grow(XOR, "y"))) == {"u"}


@pytest.mark.parametrize(
    ("pruner", "message"),
    [
        ("pessimistic", "for classification"),
        ("pessimistic=2", "at most 0.5"),
        ("cost_complexity", "alpha"),
        (max_depth(2), "prune_where converts"),
        (lambda model: None, "returned None"),
        (prune_where("chi_square=0.05,corrected=true"), "does not record"),
    ],
)
def test_prune_raises_for_an_invalid_pruner(pruner, message):
    with pytest.raises(TreecraftError, match=message):
        prune(pruner, grow({"x": [1, 2], "y": np.array([0.5, 1.5])}, "y"))
