"""Every release must load these pickles, which refer to classes and functions by name."""

import pickle

import pytest
from sklearn.base import clone

from tests.compatibility.expected_predictions import (
    FIXTURE_DIRECTORY,
    assert_classification_matches,
    assert_model_matches,
    assert_regression_matches,
    build_columns,
    read_cases,
)
from treecraft import (
    EMPTY,
    Leaf,
    Node,
    chi_square,
    load,
    max_depth,
    min_gain,
    min_samples,
    predict_row,
)
from treecraft.phylo import from_newick

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def load_pickle(fixture_name):
    return pickle.loads((FIXTURE_DIRECTORY / f"{fixture_name}.pickle").read_bytes())


def test_unpickled_tree_keeps_empty_children_and_shared_subtrees():
    maple = Node("maple", [Leaf("sugar"), Leaf("red")])
    tree = load_pickle("tree")
    assert tree == Node("root", [maple, EMPTY, Node(1, [EMPTY, maple]), Leaf(2.5)])
    assert tree.children[1] is EMPTY
    assert tree.children[0] is tree.children[2].children[1]


def test_unpickled_phylogeny_keeps_its_comments():
    newick = "[&R]((elm[&rate=1.5]:105,'sugar maple':40[after length])95:215,spruce:170)trees;"
    phylogeny = load_pickle("phylogeny")
    assert phylogeny == from_newick(newick)
    assert phylogeny.children[0].children[0].value.annotations == {"rate": "1.5"}


def test_unpickled_model_equals_the_saved_model():
    assert load_pickle("model") == load(FIXTURE_DIRECTORY / "fit-classification.json")


def test_unpickled_model_makes_the_released_predictions():
    model, cases = load_pickle("model"), read_cases("fit-classification")
    columns = build_columns(model, cases)
    assert_model_matches(model, columns, cases)
    first_row = {name: values[0] for name, values in columns.items()}
    assert predict_row(model, first_row) == cases[0]["prediction"]


def test_unpickled_classifier_makes_the_released_predictions():
    classifier, cases = load_pickle("classifier"), read_cases("classifier")
    rows = [case["row"] for case in cases]
    assert_classification_matches(classifier.predict(rows), classifier.predict_proba(rows), cases)


def test_unpickled_regressor_makes_the_released_predictions():
    regressor, cases = load_pickle("regressor"), read_cases("regressor")
    assert_regression_matches(regressor.predict([case["row"] for case in cases]), cases)


@pytest.mark.parametrize(
    ("fixture_name", "criterion_name", "stop"),
    [
        ("classifier", "gain_ratio", chi_square(0.01, corrected=True)),
        ("regressor", "squared_error", [max_depth(4), min_samples(10), min_gain(0.001)]),
    ],
)
def test_unpickled_estimator_can_be_refitted_with_its_parameters(
    fixture_name, criterion_name, stop
):
    estimator = clone(load_pickle(fixture_name))
    assert (estimator.criterion.name, estimator.stop) == (criterion_name, stop)
    rows, target = [[0.0], [1.0]] * 20, [0, 1] * 20
    assert estimator.fit(rows, target).score(rows, target) > 0.9
