import pytest
from attrs import astuple, evolve

import treecraft as tc
from tests.learn.naive import generate_random_table


@pytest.mark.parametrize("classes", [0, 3])
def test_assemble_node_table_matches_table_built_from_tree(classes):
    task = "classification" if classes else "regression"
    for seed in range(20):
        table, target, weights = generate_random_table(seed, classes=classes)
        stop = "min_gain=0.1" if seed % 3 == 0 else ()  # It discards splits after the search.
        model = tc.grow(table, target, weights=weights, task=task, multiway=seed % 2, stop=stop)
        expected = evolve(model).node_table  # A new model validates and flattens its tree.
        assert astuple(model.node_table, recurse=False) == astuple(expected, recurse=False)
