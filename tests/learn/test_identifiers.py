import warnings
from functools import partial

import numpy as np
import pytest

from tests.learn.helpers import get_split_columns
from treecraft import TreecraftError, TreecraftWarning, evaluate, fit, grow


def generate_visits(id_name, format_id=int, customer_count=300):
    """Return 8 rows for each customer, whose attributes and random label are constant."""
    rng = np.random.default_rng(0)
    customers = rng.permutation(np.arange(customer_count).repeat(8))
    return {
        id_name: list(map(format_id, customers)),
        "age": rng.integers(18, 90, customer_count)[customers],
        "income": rng.normal(size=customer_count)[customers],
        "amount": rng.normal(size=len(customers)),
        "y": (rng.random(customer_count) < 0.5)[customers],
    }


def generate_sorted_table(row_count=1000):
    return {"x": np.random.default_rng(0).normal(size=row_count)}, np.arange(row_count) < 400


@pytest.mark.parametrize(
    ("name", "format_id"),
    [("customer_id", int), ("deviceID", float), ("Patient No", int), ("email", "c{}@x".format)],
)
def test_fit_uses_a_repeated_identifier_as_groups(name, format_id):
    data = generate_visits(name, format_id)
    with pytest.warns(TreecraftWarning, match=f"{name!r} is not used"):
        model, scores = fit(data, "y"), evaluate(fit, data, "y")
    assert model.node_table.leaf_counts[0] < 10
    assert name not in get_split_columns(model)
    assert scores.accuracy < 0.6


@pytest.mark.filterwarnings("ignore::treecraft.errors.TreecraftWarning")
@pytest.mark.parametrize("name", ["mrn", "policy_no"])
def test_evaluate_finds_groups_in_which_some_labels_differ(name):
    data = generate_visits(name)
    data["y"][::50] ^= True
    assert evaluate(fit, data, "y").accuracy < 0.6


@pytest.mark.parametrize(("name", "value_count"), [("subject", 15), ("store_id", 60)])
def test_fit_uses_a_category_whose_name_could_be_an_identifier(name, value_count):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(value_count, size=2000), rng.normal(size=2000)
    assert name in get_split_columns(fit({name: codes, "x": x, "y": codes + x}, "y"))


def test_fit_uses_sorted_floats_that_are_too_large_to_have_a_fraction():
    data, target = generate_sorted_table()
    data |= {"mass": np.geomspace(1e17, 1e19, 1000), "y": target}
    assert get_split_columns(fit(data, "y")) == {"mass"}


@pytest.mark.parametrize("options", [{"drop": ["user_id"]}, {"features": ["age", "size", "x"]}])
def test_evaluate_takes_groups_from_an_excluded_identifier(options):
    data = generate_visits("user_id")
    data["size"], data["x"] = data.pop("income").round(1), data.pop("amount")
    assert evaluate(fit, data, "y", **options).accuracy < 0.6
    assert fit(data, "y", **options).node_table.leaf_counts[0] < 10


def test_evaluate_finds_groups_without_an_identifier():
    assert evaluate(fit, generate_visits("tag"), "y", drop=["tag"]).accuracy < 0.6


@pytest.mark.parametrize("as_array", [False, True])
def test_evaluate_holds_out_whole_groups(as_array):
    data, seen_sites = generate_visits("site", customer_count=10), []
    data["tag"] = data["site"]

    def record_sites(training_set, target):
        columns = {column.feature.name: column for column in training_set.table.columns}
        assert ("site" in columns) == as_array
        seen_sites.append(set(columns["tag"].tolist()))
        return grow(training_set, target)

    scores = evaluate(record_sites, data, "y", groups=data["site"] if as_array else "site")
    assert list(map(len, seen_sites)) == [8] * 5
    assert scores.rows == 80


def test_fit_prunes_what_does_not_generalize_to_other_groups():
    data = generate_visits("site")
    del data["age"]
    assert fit(data, "y", drop=["site"]).node_table.leaf_counts[0] > 30
    assert fit(data, "y", groups="site").node_table.leaf_counts[0] < 10


def test_evaluate_treats_each_row_without_a_group_as_its_own():
    data = {"x": [0, 1] * 10, "g": ["a", "b"] + [None] * 18, "y": [0, 1] * 10}
    assert evaluate(fit, data, "y", groups="g").accuracy == 1


def test_evaluate_needs_two_groups():
    data = {"x": [0, 1] * 20, "y": [0, 1] * 20}
    assert evaluate(fit, data, "y", groups=[0] * 20 + [1] * 20).accuracy == 1
    with pytest.raises(TreecraftError, match="at least 2 groups"):
        evaluate(fit, data, "y", groups=["a"] * 40)
    with pytest.raises(TreecraftError, match="Pass `groups` to evaluate"):
        evaluate(partial(fit, groups="x"), data, "y")


def test_fit_uses_a_category_code_that_has_an_id_name():
    rng = np.random.default_rng(0)
    codes = rng.integers(20, size=2000)
    data = {"store_id": codes, "x": rng.random(2000), "y": codes < 7}
    assert get_split_columns(fit(data, "y")) == {"store_id"}


@pytest.mark.parametrize(
    "numbers",
    [
        np.arange(1000, 2000),
        np.arange(1000.0)[::-1],
        np.arange(1000) ** 2,
        [None if row == 5 else row for row in range(1000)],
    ],
)
def test_fit_sets_aside_a_monotone_integer_unless_it_is_in_features(numbers):
    data, target = generate_sorted_table()
    data |= {"n": numbers, "y": target}
    with pytest.warns(TreecraftWarning, match="'n' is not used") as caught:
        assert not get_split_columns(fit(data, "y"))
    assert caught[0].filename == __file__
    assert get_split_columns(fit(data, "y", features=["n", "x"])) == {"n"}
    assert evaluate(partial(fit, features=["n"]), data, "y").accuracy > 0.99
    assert get_split_columns(fit(data, "y", drop=["x"])) == {"n"}


@pytest.mark.filterwarnings("ignore::treecraft.errors.TreecraftWarning")
@pytest.mark.parametrize("rows", [np.arange(345, 455), np.tile(np.arange(1000), 2)])
def test_evaluate_sets_aside_row_numbers_in_small_folds_and_copied_tables(rows):
    data, target = generate_sorted_table()
    data = {"x": data["x"][rows], "n": rows, "y": target[rows]}
    assert evaluate(fit, data, "y").accuracy < 0.7


@pytest.mark.filterwarnings("ignore::treecraft.errors.TreecraftWarning")
@pytest.mark.parametrize(("name", "is_used"), [("acct_no", False), ("income", True)])
def test_fit_judges_shuffled_distinct_integers_by_their_name(name, is_used):
    rng = np.random.default_rng(0)
    numbers = rng.permutation(500)
    model = fit({name: numbers, "x": rng.random(500), "y": numbers < 200}, "y")
    assert (name in get_split_columns(model)) == is_used


def test_fit_judges_a_sparse_identifier_by_its_non_missing_cells():
    cabins = [*range(147), *range(46), *range(11)]
    data = {"cabin": [f"C{cabin}" for cabin in cabins] + [None] * 687}
    model = fit(data | {"y": [cabin < 46 for cabin in cabins] + [False] * 687}, "y")
    assert not any(hasattr(split, "groups") for split in model.node_table.splits)


@pytest.mark.parametrize("learner", [fit, grow])
@pytest.mark.parametrize(
    ("column", "recode"),
    [
        (np.array(["good", "bad", "good"] * 100), np.array),
        (np.array(["good", "bad", "good"] * 100), lambda values: values == "good"),
        (np.array([3, 1, 2] * 100), lambda values: [f"c{value}" for value in values]),
        (np.random.default_rng(1).random(300), np.log),
        (np.array(list("abbab")), list),
    ],
)
def test_learners_exclude_the_column_of_an_unnamed_target(learner, column, recode):
    data = {"x": np.random.default_rng(0).random(len(column)), "label": column}
    with pytest.warns(TreecraftWarning, match="'label' is not used") as caught:
        assert [feature.name for feature in learner(data, recode(column)).features] == ["x"]
    assert caught[0].filename == __file__
    assert len(learner(data, recode(column), features=["x", "label"]).features) == 2


def test_fit_keeps_a_column_that_determines_the_target_but_is_no_recoding():
    codes = np.arange(300) % 6
    data = {"x": np.random.default_rng(0).random(300), "code": codes}
    with warnings.catch_warnings(action="error"):
        assert get_split_columns(fit(data, codes < 2)) == {"code"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["y"]}, "`features` lists 'y'"),
        ({"features": ["x"], "drop": ["x"]}, "`features` lists 'x'"),
        ({"features": ["xx"]}, "Did you mean 'x'"),
        ({"features": []}, "no feature columns"),
        ({"groups": [1]}, "1 values for the groups"),
    ],
)
def test_fit_raises_for_invalid_features_or_groups(options, message):
    with pytest.raises(TreecraftError, match=message):
        fit({"x": [1, 2], "z": [1, 2], "y": ["a", "b"]}, "y", **options)
