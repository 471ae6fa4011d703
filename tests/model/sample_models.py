"""Small models that together use every part of the model file format."""

from datetime import UTC, date, datetime, time, timedelta
from math import inf

from attrs import evolve

from treecraft import Leaf, Node
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.record import Model
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.model.values import Decision, Moments, Tally, VectorSummary
from treecraft.table.kinds import Feature, Reading

SPECIAL_STRINGS = [
    "",
    "m,n",
    "it's",
    "R&D",
    "<b>",
    "None",
    "Infinity",
    '"\\\n\0',
    "}, {",
    "楓🌳",
    "\udcff",
]
VALUES_BY_KIND = {
    "number": [-inf, -1.7e308, 5e-324, 0.1, 3.0, 2**53 + 1, 1e22, inf],
    "integer": [-(2**63), 0, 2**53 + 1, 2**63 - 1, 10**30],
    "boolean": [False, True],
    "text": sorted(SPECIAL_STRINGS),
    "date": [date.min, date(2024, 2, 29), date.max],
    "datetime": [datetime.min, datetime(2024, 2, 29, 12), datetime.max],
    "instant": [datetime(1969, 1, 1, tzinfo=UTC), datetime.max.replace(tzinfo=UTC)],
    "time": [time.min, time(12, 30), time.max],
    "duration": [timedelta(microseconds=-1), timedelta(0), timedelta(microseconds=2**63 - 1)],
}
CLASS_TARGET = Feature("y", "text", categorical=True)


def build_node(split, *children):
    """Return a node with the sum of its children's class counts. A tuple of counts is a leaf."""
    subtrees = [Leaf(Tally(child)) if isinstance(child, tuple) else child for child in children]
    counts_by_child = [subtree.value.counts for subtree in subtrees]
    counts = tuple(map(sum, zip(*counts_by_child, strict=True)))
    return Node(Decision(split, Tally(counts)), subtrees)


def build_stump_model(feature, split):
    tree = build_node(split, *[(1.0, 0.5)] * len(split.conditions))
    return Model(tree, (feature,), CLASS_TARGET, ("a", "b"))


def build_chain_model(depth):
    tree = Leaf(Tally((1.0, 0.0)))
    for level in range(depth):
        tree = build_node(Threshold("x", depth - level - 0.5), (0.0, 1.0), tree)
    return Model(tree, (Feature("x", "number"),), CLASS_TARGET, ("a", "b"))


def build_classifier():
    sky_split = Grouping("sky", (("clear", "hazy"), ("grey",)), missing=1)
    tree = build_node(
        Multiway("boat", ("dinghy", "ketch", "yawl")),
        build_node(Threshold("wind", 7.5), (1.0, 4.0), (3.0, 0.0)),
        build_node(sky_split, (0.0, 2.0), (2.0, 0.5)),
        build_node(Gap("wind"), (0.0, 3.0), (1.0, 0.0)),
    )
    wind_reading = Reading(("-999",), ",", ".", "dmy", "kg", 4, 1950, True, max_magnitude=0.5)
    wind = Feature("wind", "number", reading=wind_reading)
    sky = Feature("sky", "text", categorical=True, ordered=True, cased=True)
    boat_reading = Reading(
        literal_markers=("?",), variants=("yawl.",), category_hashes="35a9", unseen_fraction=0.1
    )
    boat = Feature("boat", "text", categorical=True, reading=boat_reading)
    return Model(
        tree, (wind, sky, boat), CLASS_TARGET, ("a", "b"), smoothing=2.0, class_weights=(1, 3)
    )


def build_regressor():
    leaves = Leaf(Moments(1.0, -2.5, 0.0)), Leaf(Moments(3.0, 1e9 + 0.1, 0.25))
    root = Decision(Threshold("age", 30, 0, missing_by_default=True), Moments(4.0, 7.5e8, 1.875e17))
    return Model(
        Node(root, leaves),
        (Feature("age", "integer"),),
        Feature("y", "number"),
        preserves_mean=True,
    )


def build_constrained_classifier():
    costs = (("a", "b", 5.0), ("b", "b", 0.5))
    return evolve(build_classifier(), costs=costs, monotonic=(("wind", -1), ("sky", 1)))


def build_stored_classifier():
    leaves = Leaf(Tally((2.0, 1.0), (0.25, 0.75))), Leaf(Tally((0.0, 2.0)))
    tree = Node(Decision(Threshold("age", 30), Tally((2.0, 3.0), (0.5, 0.5))), leaves)
    return Model(tree, (Feature("age", "integer"),), CLASS_TARGET, ("a", "b"), smoothing=2.0)


def build_stored_regressor():
    leaves = Leaf(Moments(2.0, 1.0, 0.0, (0.0,))), Leaf(Moments(2.0, 7.0, 0.0))
    tree = Node(Decision(Threshold("age", 30), Moments(4.0, 4.0, 9.0, (5.0,))), leaves)
    return Model(tree, (Feature("age", "integer"),), Feature("y", "number"), smoothing=2.0)


def build_vector_model():
    leaves = (
        Leaf(VectorSummary(1.0, (1.0, -2.5, 0.0), (-2.5, 1e9 + 0.1), -3.0, (-1.0, 1e9 + 0.2))),
        Leaf(VectorSummary(3.0, (3.0, 4.5, 0.0), (1.5, 1e9 + 0.5), 0.0, (1.25, 1e9 + 0.45))),
    )
    root_summary = VectorSummary(4.0, (4.0, 2.0, 0.0), (0.5, 1e9 + 0.4), 9.0)
    return Model(
        Node(Decision(Threshold("age", 30), root_summary), leaves),
        (Feature("age", "integer"),),
        Feature("u, v", "number"),
        smoothing=1.0,
        objective=ObjectiveRecord("absent_plugin=w", ("u", "v"), ("w",), ("a", "b")),
    )
