"""Validating a document and decoding it to a model. Kernels rely on these checks for bounds.

msgspec checks each field against `json_schema`; this module checks the relations between fields.
Each error message is a clause, which `load` and `save` embed in a sentence.
"""

import reprlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from attrs import evolve
from msgspec import UNSET, to_builtins
from toolz import get_in

from treecraft.errors import TreecraftError
from treecraft.model.constraint_validation import validate_constraints
from treecraft.model.json_conversion import convert_to_record, locate_errors
from treecraft.model.json_scalars import decode_scalar
from treecraft.model.json_schema import (
    ClassificationNodeRecord,
    FeatureRecord,
    GapRecord,
    GroupingRecord,
    JsonObject,
    JsonScalar,
    ModelRecord,
    MultiwayRecord,
    NodeRecord,
    Record,
    RegressionNodeRecord,
    SplitRecord,
    VectorNodeRecord,
)
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.record import Model
from treecraft.model.splits import Gap, Grouping, Multiway, Split, Threshold, get_branch_count
from treecraft.model.validation import (
    find_duplicates,
    find_smoothed_estimate_error,
    find_split_error,
)
from treecraft.model.values import Decision, Moments, NodeSummary, NodeValue, Tally, VectorSummary
from treecraft.table.kinds import NUMERIC_KINDS, Feature, Reading, Scalar, encode_as_integer
from treecraft.tree import Tree, preorder
from treecraft.tree.conversions import from_preorder

_INT64_RANGE = range(-(2**63), 2**63)


class _NodeLayout(NamedTuple):
    """The type of a model's nodes, and the length of their lists."""

    record_type: type[Record]
    class_count: int = 0
    output_count: int = 1
    statistic_count: int | None = None


def decode_document(document: JsonObject) -> Model:
    """Return the model that `document` encodes, or raise TreecraftError if it is invalid."""
    record = convert_to_record(document, ModelRecord)
    with locate_errors("target"):
        target = _decode_target(record.target)
    with locate_errors("features"):
        features = _decode_features(record.features)
    with locate_errors("classes"):
        classes = _decode_classes(record.classes, target)
    with locate_errors("class_weights"):
        if record.class_weights and len(record.class_weights) != len(classes):
            raise _build_class_count_error(record.class_weights, len(classes))
    with locate_errors("costs"):
        costs = tuple(
            (decode_scalar(target, item.true), decode_scalar(target, item.predicted), item.cost)
            for item in record.costs or ()
        )
    objective = _decode_objective(record)
    model = Model(
        _decode_tree(record.nodes, features, _select_node_layout(record, objective)),
        tuple(features.values()),
        target,
        classes,
        record.smoothing,
        tuple(record.class_weights),
        record.preserves_mean is True,
        costs,
        tuple((item.column, item.direction) for item in record.monotonic or ()),
        objective,
    )
    _validate_constraints(model, features)
    return model


def _decode_feature(record: FeatureRecord) -> Feature:
    requires_categories = record.ordered or record.kind in ("text", "boolean")
    if requires_categories and not record.categorical:
        raise TreecraftError(f"column {record.name!r} should be categorical")
    feature = Feature(record.name, record.kind, record.categorical, record.ordered, record.cased)
    if record.reading is UNSET:
        return feature
    reading_fields: JsonObject = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in to_builtins(record.reading).items()
    }
    return evolve(feature, reading=Reading(**reading_fields))


def _decode_features(records: list[FeatureRecord]) -> dict[str, Feature]:
    if duplicates := find_duplicates([record.name for record in records]):
        raise TreecraftError(f"the name {reprlib.repr(duplicates[0])} occurs twice")
    return {record.name: _decode_feature(record) for record in records}


def _decode_target(record: FeatureRecord) -> Feature:
    target = _decode_feature(record)
    if not target.categorical and target.kind not in NUMERIC_KINDS:
        raise TreecraftError(f"a target of kind {target.kind!r} should be categorical")
    return target


def _decode_classes(json_labels: list[JsonScalar], target: Feature) -> tuple[Any, ...]:
    if bool(json_labels) != target.categorical:
        raise TreecraftError("there should be classes if and only if the target is categorical")
    classes: tuple[Any, ...] = _decode_categories(json_labels, target)
    if not all(earlier < later for earlier, later in pairwise(classes)):
        raise _build_mismatch_error("a sorted list without duplicates", json_labels)
    return classes


def _decode_objective(record: ModelRecord) -> ObjectiveRecord | None:
    if (saved := record.objective) is UNSET:
        return None
    if record.classes:
        raise TreecraftError("a model with an `objective` should have no classes")
    names = saved.target_columns, saved.side_columns, saved.output_names
    return ObjectiveRecord(saved.name, *map(tuple, names))


def _validate_constraints(model: Model, features: Mapping[str, Feature]) -> None:
    """Apply the checks of `costs` and `monotonic` that a model in memory gets."""
    splits = (getattr(node.value, "split", None) for node in preorder(model.tree) if node.children)
    try:
        validate_constraints(model, features, splits)
    except TreecraftError as error:
        raise TreecraftError(str(error).removesuffix(".").removesuffix("?")) from None


def _select_node_layout(record: ModelRecord, objective: ObjectiveRecord | None) -> _NodeLayout:
    if record.classes:
        return _NodeLayout(ClassificationNodeRecord, len(record.classes))
    if not objective:
        return _NodeLayout(RegressionNodeRecord)
    root_statistics = get_in([0, "statistics"], record.nodes)  # It is validated with its node.
    statistic_count = len(root_statistics) if isinstance(root_statistics, list) else None
    return _NodeLayout(VectorNodeRecord, 0, objective.output_count, statistic_count)


def _decode_tree(
    json_nodes: list[Any], features: Mapping[str, Feature], layout: _NodeLayout
) -> Tree[NodeValue]:
    values, child_counts = [], []
    # In reverse pre-order, a node's children are among the subtrees that have no parent yet.
    root_count = 0
    for node_index in reversed(range(len(json_nodes))):
        try:
            record: Any = convert_to_record(json_nodes[node_index], layout.record_type)
            values.append(_decode_node_value(record, features, layout))
            child_count = record.children or 0
            if child_count > root_count:
                raise _build_mismatch_error(f"{child_count} subtrees after it", root_count)
        except TreecraftError as error:
            raise TreecraftError(f"in node {node_index}, {error}") from None
        child_counts.append(child_count)
        root_count += 1 - child_count
    if root_count != 1:
        raise TreecraftError(f"its nodes form {root_count:,} trees instead of one")
    return from_preorder(values[::-1], child_counts[::-1])


def _decode_summary(record: NodeRecord, layout: _NodeLayout) -> NodeSummary:
    if isinstance(record, RegressionNodeRecord):
        smoothed_estimate = _decode_smoothed_estimate(record, layout)
        return Moments(record.weight, record.mean, record.variance, smoothed_estimate)
    if isinstance(record, VectorNodeRecord):
        return _decode_vector_summary(record, layout)
    if len(record.counts) != layout.class_count:
        raise _build_class_count_error(record.counts, layout.class_count)
    return Tally(tuple(record.counts), _decode_smoothed_estimate(record, layout))


def _decode_smoothed_estimate(record: NodeRecord, layout: _NodeLayout) -> tuple[float, ...]:
    if (estimate := record.smoothed_estimate) is UNSET:
        return ()
    if error := find_smoothed_estimate_error(estimate, layout.class_count, layout.output_count):
        raise TreecraftError(error)
    return tuple(estimate)


def _decode_vector_summary(record: VectorNodeRecord, layout: _NodeLayout) -> VectorSummary:
    if len(record.estimate) != layout.output_count:
        expected = f"a number in `estimate` for each output ({layout.output_count})"
        raise _build_mismatch_error(expected, record.estimate)
    if layout.statistic_count not in (None, len(record.statistics)):
        expected = f"as many `statistics` as in the root ({layout.statistic_count})"
        raise _build_mismatch_error(expected, record.statistics)
    return VectorSummary(
        record.weight,
        tuple(record.statistics),
        tuple(record.estimate),
        record.loss,
        _decode_smoothed_estimate(record, layout),
    )


def _decode_node_value(
    record: NodeRecord, features: Mapping[str, Feature], layout: _NodeLayout
) -> NodeValue:
    summary = _decode_summary(record, layout)
    if record.split is UNSET:
        if record.children is not UNSET:
            raise TreecraftError("there are children but no split")
        return summary
    split = _decode_split(record.split, features)
    branch_count = get_branch_count(split)
    if record.children is not UNSET and record.children != branch_count:
        expected = f"{branch_count} children, one for each branch"
        raise _build_mismatch_error(expected, record.children)
    return Decision(split, summary)


def _decode_split(record: SplitRecord, features: Mapping[str, Feature]) -> Split:
    if (feature := features.get(record.column)) is None:
        raise _build_mismatch_error("the name of one of the features", record.column)
    split = _build_split(record, feature)
    if error := find_split_error(split, feature):
        raise TreecraftError(error)
    # The file format has two restrictions that a model in memory does not.
    if isinstance(split, Threshold):
        _validate_threshold_range(split.threshold, feature)
    elif isinstance(split, Grouping):
        _validate_group_sizes(split)
    return split


def _build_split(record: SplitRecord, feature: Feature) -> Split:
    if isinstance(record, GapRecord):
        return Gap(feature.name)
    missing_branch = None if record.missing is UNSET else record.missing
    missing_fields = missing_branch, record.missing_by_default is True
    if isinstance(record, MultiwayRecord):
        return Multiway(feature.name, _decode_categories(record.values, feature), *missing_fields)
    if isinstance(record, GroupingRecord):
        groups = tuple([_decode_categories(group, feature) for group in record.groups])
        return Grouping(feature.name, groups, *missing_fields)
    return Threshold(feature.name, decode_scalar(feature, record.threshold), *missing_fields)


def _decode_categories(json_values: list[JsonScalar], feature: Feature) -> tuple[Scalar, ...]:
    return tuple([decode_scalar(feature, json_value) for json_value in json_values])


def _validate_threshold_range(threshold: Scalar, feature: Feature) -> None:
    if feature.kind == "number":
        fits_64_bits = isinstance(threshold, float)
    else:
        fits_64_bits = encode_as_integer(feature.kind, threshold) in _INT64_RANGE
    if not fits_64_bits:
        raise _build_mismatch_error("a threshold that fits in 64 bits", threshold)


def _validate_group_sizes(split: Grouping) -> None:
    for branch_index, group in enumerate(split.groups):
        if not group and branch_index != split.missing:
            raise TreecraftError(f"group {branch_index} should have at least one category")


def _build_class_count_error(weights: Sequence[float], class_count: int) -> TreecraftError:
    return _build_mismatch_error(f"{class_count} numbers, one for each class", weights)


def _build_mismatch_error(expected: str, actual: object) -> TreecraftError:
    return TreecraftError(f"there should be {expected}, not {reprlib.repr(actual)}")
