"""How each output shows the branch that missing values take."""

import cProfile
import itertools
import pickle
import pstats
import random
import re

import pytest

import treecraft as tc
from tests.export.model_builders import build_chain_model, build_leaf, build_model, build_node
from tests.export.test_rule_list import satisfies_condition
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.table.kinds import Feature

LEAF = build_leaf(1, 2)
CATEGORIES = "abcd"
UNSEEN = "q"
FEATURES = (Feature("x", "number"), Feature("z", "number"), Feature("c", "text", True))
ALL_ROWS = [
    {"x": x, "z": z, "c": c}
    for x, z, c in itertools.product(
        [None, 1, 2, 3, 4], [None, 1, 2, 3, 4], [None, UNSEEN, *CATEGORIES]
    )
]


def build_left_chain(*splits):
    """Return a model in which each of `splits` is the first child of the previous one."""
    tree = LEAF
    for split in reversed(splits):
        tree = build_node(split, tree, *[LEAF] * (len(split.conditions) - 1))
    return build_model(tree, features=FEATURES)


def list_headings(model):
    return [line.split(":")[0] for line in tc.render(model, "plain").splitlines()[1:]]


def list_premises(model):
    return [str(rule).removeprefix("if ").split(" then ")[0] for rule in tc.rules(model)]


def generate_split(rng):
    column, is_default = rng.choice("xzcc"), rng.random() < 0.5
    if rng.random() < 0.15:
        return Gap(column)
    if column != "c":
        return Threshold(column, rng.randint(1, 3), rng.randrange(2), is_default)
    categories = rng.sample(CATEGORIES, rng.randint(2, 4))
    if rng.random() < 0.3:
        return Multiway(column, tuple(categories), rng.randrange(len(categories)), is_default)
    count = rng.randrange(len(categories))
    groups = tuple(categories[:count]), tuple(categories[count:])
    return Grouping(column, groups, rng.randrange(2) if count else 0, is_default)


def generate_model(seed):
    rng = random.Random(seed)

    def generate_subtree(depth):
        if depth == 4 or (depth and rng.random() < 0.2):
            return LEAF
        split = generate_split(rng)
        return build_node(split, *(generate_subtree(depth + 1) for _ in split.conditions))

    return build_model(generate_subtree(0), features=FEATURES)


def list_ancestor_splits(model):
    """Return the splits above each leaf."""
    table, paths = model.node_table, [()]
    for parent in table.parents[1:]:
        paths.append((*paths[parent], table.splits[parent]))
    return [path for path, split in zip(paths, table.splits, strict=True) if split is None]


def replace_unlisted_category(row, splits):
    """Return `row`, with `UNSEEN` for a category that none of `splits` lists."""
    listed = {
        value for split in splits for group in getattr(split, "groups", ()) for value in group
    }
    return row if row["c"] is None or row["c"] in listed else row | {"c": UNSEEN}


def satisfies_fields(row, rule):
    return all(
        satisfies_condition(row, condition)
        or (row[condition.column] in (None, UNSEEN) and condition.column in rule.or_missing)
        or (row[condition.column] == UNSEEN and condition.column in rule.or_unseen)
        for condition in rule.conditions
    )


def satisfies_text(row, premise):
    if "the share that takes" in premise:  # No whole row satisfies it.
        return False
    return all(satisfies_term(row, term.strip("()")) for term in premise.split(" and "))


def satisfies_term(row, term):
    text, _, alternative = term.partition(" or ")
    column = re.search(r"\b[xzc]\b", text)[0]
    value = row[column]
    if value is None:
        return text.endswith("is missing") or alternative in ("missing", "?")
    if value == UNSEEN and alternative:
        return True
    if text.endswith("missing"):
        return text.endswith("not missing")
    if column == "c":
        return value in re.findall(r"\b\w\b", text[1:])
    return eval(text, {column: value})


@pytest.mark.parametrize("seed", range(60))
def test_rules_accept_exactly_the_rows_of_their_segment_for_random_model(seed):
    model = generate_model(seed)
    segments = tc.segments(model, ALL_ROWS).tolist()
    leaves = zip(tc.rules(model), list_premises(model), list_ancestor_splits(model), strict=True)
    for index, (rule, premise, splits) in enumerate(leaves):
        rows = [replace_unlisted_category(row, splits) for row in ALL_ROWS]
        expected = [segment == index for segment in segments]
        assert [satisfies_fields(row, rule) for row in rows] == expected
        assert [satisfies_text(row, premise) for row in rows] == expected


@pytest.mark.parametrize("seed", range(60))
def test_render_shows_suffix_only_where_missing_value_passes_for_random_model(seed):
    model = generate_model(seed)
    table = model.node_table
    for node, heading in enumerate(list_headings(model), 1):
        column, is_expected = table.conditions[node].column, True
        is_gap = isinstance(table.splits[table.parents[node]], Gap)
        while node:
            child, node = node, table.parents[node]
            if table.splits[node].column == column:
                missing_branch = getattr(table.splits[node], "missing", 1)
                is_expected &= table.children[node][missing_branch] == child
        assert (" or " in heading) == (is_expected and not is_gap)


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        ([Threshold("x", 5, 0, True)], ["(x <= 5 or ?)", "x > 5"]),
        ([Threshold("x", 5, 0), Gap("x")], ["x <= 5", "x is missing", "x > 5"]),
        ([Gap("x"), Threshold("x", 5, 0, True)], ["x <= 5", "x > 5", "x is missing"]),
        ([Threshold("x", 5, 0), Threshold("x", 7, 1)], ["x <= 5", "x is missing", "x > 5"]),
        (
            [Threshold("x", 5, 1), Threshold("x", 2, 0, True)],
            ["x <= 2", "2 < x <= 5", "(x > 5 or missing)"],
        ),
        (
            [Gap("c"), Multiway("c", ("a", "b"), 1, True)],
            ["c = a", "(c = b or unseen)", "c is missing"],
        ),
        (
            [Grouping("c", (("a", "b", "c"), ("d",)), 1), Multiway("c", ("a", "b"), 0, True)],
            ["c in {a, c}", "c = b", "(c = d or missing)"],
        ),
        ([Grouping("c", (("a",), ()), 1)], ["c = a", "(c is missing or unseen)"]),
    ],
)
def test_rules_merges_missing_sides_of_one_column(splits, expected):
    assert list_premises(build_left_chain(*splits)) == expected


def test_render_distinguishes_learned_side_from_default():
    model = build_left_chain(Threshold("x", 5, 0), Multiway("c", ("a", "b"), 1, True))
    assert list_headings(model) == ["x <= 5 or missing", "c = a", "c = b or ?", "x > 5"]


def test_render_shows_no_suffix_for_fractional_split_with_empty_branch():
    model = build_model(build_node(Threshold("x", 5), LEAF, build_leaf(0, 0)))
    assert list_headings(model) == ["x <= 5", "x > 5"]


@pytest.mark.parametrize(
    ("split", "value", "expected"),
    [
        (Threshold("x", 5, 0), 3, "x <= 5 (it is 3)"),
        (Threshold("x", 5, 0), None, "x is missing, so it takes the branch x <= 5 or missing"),
        (
            Threshold("x", 5, 1, True),
            None,
            "x is missing, so it takes the default branch: x > 5 or ?",
        ),
        (Multiway("c", ("a", "b"), 1), "b", "c = b"),
        (
            Multiway("c", ("a", "b"), 1),
            "q",
            "c is q, which has no branch here, so it takes the default branch: c = b",
        ),
    ],
)
def test_explain_gives_reason_for_branch(split, value, expected):
    [route] = tc.explain(build_left_chain(split), {split.column: value}).routes
    assert list(map(str, route.steps)) == [expected]


@pytest.mark.parametrize("seed", range(10))
def test_explain_returns_rule_of_segment_for_random_model(seed):
    model = generate_model(seed)
    rules = tc.rules(model)
    for row, segment in zip(ALL_ROWS, tc.segments(model, ALL_ROWS), strict=True):
        assert [route.rule for route in tc.explain(model, row).routes] == [rules[segment]]


def count_function_calls(function, argument):
    with cProfile.Profile() as profile:
        function(argument)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "format_model",
    [lambda model: repr(tc.explain(model, {"x": None})), lambda model: repr(tc.rules(model))],
    ids=["explain", "rules"],
)
def test_output_is_linear_in_calls_for_caterpillar(format_model):
    small, large = (
        count_function_calls(format_model, build_chain_model(depth)) for depth in (500, 2000)
    )
    assert large < 5 * small


def test_explain_prints_only_heaviest_paths_but_returns_all():
    explanation = tc.explain(build_chain_model(1500), {"x": None})
    assert repr(explanation).endswith("of it: 1,451 more, listed in `routes`")
    assert max(len(route.steps) for route in explanation.routes) == 1500
    assert pickle.loads(pickle.dumps(explanation.routes[-1])) == explanation.routes[-1]
