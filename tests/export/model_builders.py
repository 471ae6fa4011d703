"""Builders of fixed and random models, and of rows that cover their boundary values."""

import math
import random
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np
from attrs import evolve

from treecraft import Leaf, Model, Node, map_values
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.model.values import Decision, Moments, Tally, VectorSummary
from treecraft.table.kinds import Feature, Reading

# Strings that generated code must quote or escape.
SPECIAL_STRINGS = [
    "it's",
    'say "hi"',
    "back\\slash\\",
    "two\nlines\r",
    "<b>R&D</b>",
    "`tick`",
    "m,n",
    "None",
    "'); DROP TABLE t; --",
    "*/ {0} %s ? :a $1",
    '"""',
    "${java.version}",
    "é🌳",
    " padded ",
    "",
    "It's",
]
MICROSECOND = timedelta(microseconds=1)
NOON = datetime(2024, 2, 29, 12)
AROUND_NOON = [NOON - MICROSECOND, NOON, NOON + MICROSECOND]
FLOAT32_VALUES = [float(np.float32(value)) for value in (0.1, 0.3, 1e-9, 16777220)]
FLOAT64_VALUES = [-1.7e308, -2.5, 0.0, 5e-324, 1e-9, 0.1, 0.1 + 0.2, 0.3, 7.0, 1e22, 1.65e308]
DURATIONS = [-MICROSECOND, timedelta(0), MICROSECOND, timedelta(400), timedelta(400) + MICROSECOND]

BINARY_CLASSES = ("no", "yes")
NO_CLASSES = ()  # Selects regression.
RANDOM_TREE_DEPTH = 4
RANDOM_ROW_COUNT = 40


class ColumnSpec(NamedTuple):
    kind: str  # A feature's kind, or "float32" for a number stored in 32 bits.
    is_categorical: bool
    values: list


# Several names are SQL keywords, need quoting, or equal an alias in the generated SQL.
COLUMN_SPECS = {
    "p": ColumnSpec("number", False, FLOAT64_VALUES),
    "q": ColumnSpec("float32", False, [0.1, 0.3, 1e-9, 16777219.0, *FLOAT32_VALUES]),
    "column1": ColumnSpec(
        "integer", False, [-(2**62), -3, 0, 16777217, 2**53, 2**53 + 1, 2**62 + 1]
    ),
    "select": ColumnSpec("text", True, SPECIAL_STRINGS),
    'it\'s "a"\n`b`\\ {0}%': ColumnSpec("text", True, ["a", "b", "c", "d"]),
    "flag": ColumnSpec("boolean", True, [False, True]),
    "code": ColumnSpec("integer", True, [-1, 7, 2**53, 2**53 + 1]),
    "dose": ColumnSpec("float32", True, [0.123456789, 0.5, 2.0, *FLOAT32_VALUES]),
    "day": ColumnSpec("date", False, [date(1969, 12, 31), date(2024, 2, 28), date(2024, 2, 29)]),
    "stamp": ColumnSpec("datetime", False, [*AROUND_NOON, NOON + 500_000 * MICROSECOND]),
    "visit": ColumnSpec("datetime", True, AROUND_NOON),
    "when": ColumnSpec("instant", False, [value.replace(tzinfo=UTC) for value in AROUND_NOON]),
    "clock": ColumnSpec(
        "time", False, [time(0), time(12), time(12, 0, 0, 1), time(23, 59, 59, 999999)]
    ),
    "lap": ColumnSpec("duration", False, DURATIONS),
}


def build_leaf(*class_counts):
    return Leaf(Tally(tuple(map(float, class_counts))))


def build_node(split, *children):
    """Return an internal node whose summary combines those of `children`."""
    summaries = [child.value.summary for child in children]
    if isinstance(summaries[0], Tally):
        counts_by_class = zip(*(summary.counts for summary in summaries), strict=True)
        return Node(Decision(split, Tally(tuple(map(sum, counts_by_class)))), children)
    total_weight = sum(summary.weight for summary in summaries)
    mean = sum(summary.weight * summary.mean for summary in summaries) / total_weight
    return Node(Decision(split, Moments(total_weight, mean, 4.0)), children)


def build_model(tree, classes=BINARY_CLASSES, smoothing=0.0, features=None):
    """Return a model of the target y; `features` defaults to a number x and a category c."""
    features = features or (Feature("x", "number"), Feature("c", "text", True))
    label_kinds = {str: "text", bool: "boolean", int: "integer"}
    target_kind = label_kinds[type(classes[0])] if classes else "number"
    return Model(
        tree, features, Feature("y", target_kind, bool(classes)), tuple(classes), smoothing
    )


def build_stump_model(kind, threshold, column="x"):
    """Return a model with one split, which predicts "low" up to `threshold` and "high" above it."""
    tree = build_node(Threshold(column, threshold), build_leaf(0, 2), build_leaf(1, 0))
    return build_model(tree, ("high", "low"), features=(Feature(column, kind),))


def build_chain_model(depth, classes=BINARY_CLASSES):
    """Return a model in which each level splits one integer value of x off into a leaf."""
    rng = random.Random(depth)
    tree = _generate_leaf(rng, classes)
    for level in reversed(range(depth)):
        tree = build_node(Threshold("x", level + 0.5), _generate_leaf(rng, classes), tree)
    return build_model(tree, classes)


def build_balanced_model(leaf_count, classes=BINARY_CLASSES):
    """Return a model of minimum depth with a leaf for each x in `range(leaf_count)`."""
    rng = random.Random(leaf_count)

    def build_subtree(start, stop):
        if stop - start == 1:
            return _generate_leaf(rng, classes)
        middle = (start + stop) // 2
        children = build_subtree(start, middle), build_subtree(middle, stop)
        return build_node(Threshold("x", middle - 0.5), *children)

    return build_model(build_subtree(0, leaf_count), classes)


def build_multiway_model(branch_count, classes=BINARY_CLASSES):
    """Return a model with a multiway split at the root, and a threshold in each branch."""
    rng = random.Random(branch_count)
    children = [
        build_node(Threshold("x", 0.5), _generate_leaf(rng, classes), _generate_leaf(rng, classes))
        for _ in range(branch_count)
    ]
    categories = tuple(map(str, range(branch_count)))
    return build_model(build_node(Multiway("c", categories), *children), classes)


def assign_missing_branches(model, seed, fraction=1.0):
    """Return `model` with a random `missing` branch in about `fraction` of its splits."""
    rng = random.Random(seed)

    def assign_branch(value):
        if not isinstance(value, Decision) or isinstance(value.split, Gap):
            return value
        if rng.random() >= fraction:
            return value
        missing_branch = rng.randrange(len(value.split.conditions))
        return evolve(value, split=evolve(value.split, missing=missing_branch))

    return evolve(model, tree=map_values(assign_branch, model.tree))


def assign_stored_estimates(model, seed, fraction=1.0):
    """Return `model` with smoothing, and a random stored estimate in about `fraction` of nodes."""
    rng = random.Random(seed)

    def assign_estimate(value):
        if rng.random() >= fraction:
            return value
        weights = [rng.choice([1, 1, 2, 9]) for _ in model.classes]  # Equal weights cause ties.
        estimate = [weight / sum(weights) for weight in weights] or [rng.uniform(-100, 100)]
        return store_estimate(value, *estimate)

    return evolve(model, tree=map_values(assign_estimate, model.tree), smoothing=2.0)


def store_estimate(value, *estimate):
    """Return the node value `value` with `estimate` as its `smoothed_estimate`."""
    summary = evolve(value.summary, smoothed_estimate=estimate)
    return evolve(value, summary=summary) if isinstance(value, Decision) else summary


def convert_to_vector_model(model, output_names, smoothing=0.0):
    """Return the regression `model` as one of an objective, whose output i is mean * (-2) ** i."""

    def convert_value(value):
        estimate = tuple(value.mean * (-2) ** index for index in range(len(output_names) or 1))
        smoothed_estimate = tuple(component / 2 for component in estimate)
        summary = VectorSummary(value.weight, (), estimate, -1.0, smoothed_estimate)
        return evolve(value, summary=summary) if isinstance(value, Decision) else summary

    objective = ObjectiveRecord("absent_plugin", ("y",), (), tuple(output_names))
    tree = map_values(convert_value, model.tree)
    return evolve(model, tree=tree, smoothing=smoothing, objective=objective)


def build_vector_stump_model(output_names, means=(-1.5, 2.5), smoothing=0.0):
    """Return a model of an objective with one split, on x <= 0.5, and leaves of weight 1 and 3."""
    leaves = Leaf(Moments(1.0, means[0], 0.0)), Leaf(Moments(3.0, means[1], 0.0))
    model = build_model(build_node(Threshold("x", 0.5), *leaves), NO_CLASSES)
    return convert_to_vector_model(model, output_names, smoothing)


def generate_test_case(seed, excluded_kinds=(), allow_missing_branch=True):
    """Return a random model of up to three columns, the kind of each column, and random rows.

    With `allow_missing_branch`, some splits send missing values to one branch.
    """
    rng = random.Random(seed)
    candidates = [name for name, spec in COLUMN_SPECS.items() if spec.kind not in excluded_kinds]
    # The first column cycles with `seed`, so that consecutive seeds cover every column.
    columns = list(dict.fromkeys([candidates[seed % len(candidates)], *rng.sample(candidates, 2)]))
    special_classes = tuple(sorted(rng.sample(SPECIAL_STRINGS, 4)))
    class_options = [NO_CLASSES, BINARY_CLASSES, (False, True), (-1, 5, 7), special_classes]
    classes = class_options[seed % len(class_options)]

    def generate_subtree(depth):
        if depth == RANDOM_TREE_DEPTH or (depth > 0 and rng.random() < 0.25):
            return _generate_leaf(rng, classes)
        split = _generate_split(rng, rng.choice(columns), allow_missing_branch)
        return build_node(split, *(generate_subtree(depth + 1) for _ in split.conditions))

    column_kinds = {column: COLUMN_SPECS[column].kind for column in columns}
    features = tuple(_build_feature(column) for column in columns)
    model = build_model(generate_subtree(0), classes, rng.choice([0.0, 2.0]), features)
    rows = [
        {column: _generate_value(rng, column) for column in columns}
        for _ in range(RANDOM_ROW_COUNT)
    ]
    return model, column_kinds, rows


def _build_feature(column):
    """Return the feature that training on all the values of `column` would give."""
    kind, is_categorical, values = COLUMN_SPECS[column]
    feature = Feature(column, kind.replace("float32", "number"), is_categorical)
    if values is SPECIAL_STRINGS:
        return evolve(feature, cased=True, reading=Reading(literal_markers=("",)))
    return feature


def _generate_leaf(rng, classes):
    if not classes:
        return Leaf(Moments(rng.randint(1, 3), rng.uniform(-100, 100), 1.0))
    class_counts = [rng.choice([0, 0, 1, 2]) for _ in classes]  # Small counts cause many ties.
    class_counts[rng.randrange(len(classes))] += 1
    return build_leaf(*class_counts)


def _generate_split(rng, column, allow_missing_branch):
    _, is_categorical, values = COLUMN_SPECS[column]
    missing_branch = rng.randrange(2) if allow_missing_branch and rng.random() < 0.25 else None
    if rng.random() < 0.1:
        return Gap(column)
    if not is_categorical:
        return Threshold(column, rng.choice(values), missing_branch)
    categories = rng.sample(values, rng.randint(2, len(values)))
    if rng.random() < 0.5:
        return Multiway(column, tuple(sorted(categories[:3])))
    left_count = rng.randrange(1, len(categories))
    groups = tuple(sorted(categories[:left_count])), tuple(sorted(categories[left_count:]))
    return Grouping(column, groups, missing_branch)


def _generate_value(rng, column):
    kind, is_categorical, values = COLUMN_SPECS[column]
    is_float = kind in ("number", "float32")
    if rng.random() < 0.2:
        return rng.choice([None, math.nan]) if is_float else None
    if not is_float:
        return rng.choice(values)
    value = rng.choice(values if is_categorical else [*values, math.inf, -math.inf])
    if kind == "float32":
        return float(np.float32(value))
    return rng.choice([value, value, math.nextafter(value, math.inf)])
