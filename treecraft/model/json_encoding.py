"""Encoding a model as a document, in the earliest version of the format that can hold it."""

from collections.abc import Collection, Mapping
from itertools import chain
from operator import index
from typing import Any

from attrs import asdict, evolve
from msgspec import UNSET, to_builtins

from treecraft.errors import TreecraftError
from treecraft.model.json_scalars import encode_scalar
from treecraft.model.json_schema import (
    FORMAT_NAME,
    ClassificationNodeRecord,
    CostRecord,
    FeatureRecord,
    GapRecord,
    GroupingRecord,
    JsonObject,
    ModelRecord,
    MonotonicRecord,
    MultiwayRecord,
    NodeRecord,
    ReadingRecord,
    RegressionNodeRecord,
    SavedObjectiveRecord,
    SplitRecord,
    ThresholdRecord,
    VectorNodeRecord,
)
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.record import Model
from treecraft.model.splits import Gap, Grouping, Multiway, Split, Threshold
from treecraft.model.values import Decision, NodeValue, Tally, VectorSummary
from treecraft.parsing.categories import normalize_category
from treecraft.table.kinds import Feature, Kind, Reading, Scalar
from treecraft.tree import Tree, preorder
from treecraft.tree.limits import validate_expanded_size

_DIRECTIONS: dict[Any, Any] = {1: 1, -1: -1}  # Converts any numeric type to `int`.
_VERSION_2_MODEL_FIELDS = {"preserves_mean", "costs", "monotonic", "objective"}
_VERSION_1_READING_FIELDS = {"missing", "decimal", "thousands", "dates", "unit", "width"}


def encode_document(model: Model) -> JsonObject:
    """Return the document for `model`, without validating it."""
    validate_expanded_size(model.tree)
    column_kinds = {feature.name: feature.kind for feature in model.features}
    categories = _collect_split_categories(model.tree)
    record = ModelRecord(
        format=FORMAT_NAME,
        version=1,
        target=_encode_feature(model.target, None),
        classes=[encode_scalar(model.target.kind, label) for label in model.classes],
        class_weights=list(map(float, model.class_weights)),
        smoothing=float(model.smoothing),
        preserves_mean=bool(model.preserves_mean) or UNSET,
        costs=_encode_costs(model) or UNSET,
        monotonic=[
            MonotonicRecord(column, _DIRECTIONS.get(direction, direction))
            for column, direction in model.monotonic
        ]
        or UNSET,
        objective=_encode_objective(model.objective) if model.objective else UNSET,
        features=[
            _encode_feature(feature, categories.get(feature.name)) for feature in model.features
        ],
        nodes=[_encode_node(node, column_kinds) for node in preorder(model.tree)],
    )
    document: JsonObject = to_builtins(record, enc_hook=_encode_string_subclass)
    return document | {"version": 2} if _requires_version_2(document) else document


def _encode_costs(model: Model) -> list[CostRecord]:
    kind = model.target.kind
    return [
        CostRecord(encode_scalar(kind, true), encode_scalar(kind, predicted), float(cost))
        for true, predicted, cost in model.costs
    ]


def _encode_objective(objective: ObjectiveRecord) -> SavedObjectiveRecord:
    names = objective.target_columns, objective.side_columns, objective.output_names
    return SavedObjectiveRecord(objective.name, *map(list, names))


def _collect_split_categories(tree: Tree[NodeValue]) -> dict[str, list[Scalar]]:
    """Return the categories that the splits name, for each column that has a split."""
    categories: dict[str, list[Scalar]] = {}
    for node in preorder(tree):
        if isinstance(node.value, Decision):
            groups = getattr(node.value.split, "groups", ())
            categories.setdefault(node.value.column, []).extend(chain.from_iterable(groups))
    return categories


def _requires_version_2(document: JsonObject) -> bool:
    """Whether `document` has a field that a release which reads only version 1 would reject."""
    readings = (column.get("reading", ()) for column in (document["target"], *document["features"]))
    splits = (node.get("split", ()) for node in document["nodes"])
    return (
        not _VERSION_2_MODEL_FIELDS.isdisjoint(document)
        or not all(map(_VERSION_1_READING_FIELDS.issuperset, readings))
        or any("smoothed_estimate" in node for node in document["nodes"])
        or any(
            "missing_by_default" in split or ("missing" in split and "values" in split)
            for split in splits
        )
    )


def _encode_string_subclass(value: object) -> str:
    """Return a plain `str` for a value such as a `numpy.str_`, which msgspec does not support."""
    if not isinstance(value, str):
        raise TypeError(f"{value!r} has no JSON representation")
    return str.__str__(value)


def _remove_unused_fields(reading: Reading, categories: Collection[Scalar] | None) -> Reading:
    """Return `reading` without the facts about training values that no split depends on."""
    if categories is None:
        reading = evolve(
            reading, has_markers=False, literal_markers=(), unseen_fraction=0.0, max_magnitude=0.0
        )
    if not categories:
        return evolve(reading, variants=(), category_hashes="")
    keys = set(map(normalize_category, map(str, categories))) if reading.variants else set()
    variants = [text for text in reading.variants if normalize_category(text) in keys]
    return evolve(reading, variants=tuple(variants))


def _encode_feature(feature: Feature, categories: Collection[Scalar] | None) -> FeatureRecord:
    """Return the record of `feature`. `categories` is None if no split uses the feature."""
    reading_fields: JsonObject = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(_remove_unused_fields(feature.reading, categories)).items()
        if value
    }
    reading = ReadingRecord(**reading_fields) if reading_fields else UNSET
    return FeatureRecord(
        feature.name, feature.kind, feature.categorical, feature.ordered, feature.cased, reading
    )


def _encode_node(node: Tree[NodeValue], column_kinds: Mapping[str, Kind]) -> NodeRecord:
    value, summary = node.value, node.value.summary
    split = _encode_split(value.split, column_kinds) if isinstance(value, Decision) else UNSET
    child_count = len(node.children) or UNSET
    smoothed_estimate = list(map(float, summary.smoothed_estimate)) or UNSET
    if isinstance(summary, Tally):
        counts = list(map(float, summary.counts))
        return ClassificationNodeRecord(counts, smoothed_estimate, split, child_count)
    if isinstance(summary, VectorSummary):
        return VectorNodeRecord(
            float(summary.weight),
            list(map(float, summary.statistics)),
            list(map(float, summary.estimate)),
            float(summary.loss),
            smoothed_estimate,
            split,
            child_count,
        )
    moments = float(summary.weight), float(summary.mean), float(summary.variance)
    return RegressionNodeRecord(*moments, smoothed_estimate, split, child_count)


def _encode_split(split: Split, column_kinds: Mapping[str, Kind]) -> SplitRecord:
    column = split.column
    if (kind := column_kinds.get(column)) is None:
        raise TreecraftError(f"it splits on {column!r}, which is not among its features")
    match split:
        case Threshold():
            threshold = encode_scalar(kind, split.threshold)
            return ThresholdRecord(column, threshold, *_encode_missing_branch(split))
        case Multiway():
            values = [encode_scalar(kind, category) for category in split.values]
            return MultiwayRecord(column, values, *_encode_missing_branch(split))
        case Grouping():
            groups = [
                [encode_scalar(kind, category) for category in group] for group in split.groups
            ]
            return GroupingRecord(column, groups, *_encode_missing_branch(split))
        case Gap():
            return GapRecord(column)


def _encode_missing_branch(split: Threshold | Multiway | Grouping) -> tuple[Any, Any]:
    missing_branch = UNSET if split.missing is None else index(split.missing)
    return missing_branch, bool(split.missing_by_default) or UNSET
