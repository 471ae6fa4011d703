"""The node labels and the legend of a model. A `node` here is an index into its `NodeTable`."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from treecraft.export.diagrams.colors import (
    COLORMAP_STOPS,
    OTHER_CLASSES_FILL,
    FillStyle,
    assign_class_fills,
    sample_colormap,
)
from treecraft.export.diagrams.node_labels import (
    BarSegment,
    ClassCount,
    LegendEntry,
    NodeLabel,
    OutputValue,
)
from treecraft.export.diagrams.regression_text import format_regression_node
from treecraft.model.conditions import CategoryCondition, Condition, MissingCondition
from treecraft.model.formatting import format_estimate, format_percentage, format_value
from treecraft.model.missing_suffixes import EMPTY_GROUP_TEXT, generate_missing_suffixes
from treecraft.model.node_table import NodeTable
from treecraft.model.prediction_text import create_style_getter, format_confidence, get_confidence

_MIN_BAR_FRACTION = 0.05  # The bar of the lowest regression estimate is still visible.
_MIN_WEIGHT_ROUNDED_TO_INTEGER = 10


class _Prediction(NamedTuple):
    """The parts of a label that only a leaf displays."""

    text: str
    annotation: str
    fill: FillStyle
    is_adjusted: bool = False


def build_classification_labels(
    table: NodeTable, nodes: Sequence[int]
) -> tuple[list[NodeLabel], list[LegendEntry]]:
    """Return the label of each of `nodes`, with a bar of its class counts, and the legend."""
    summaries: Sequence[Any] = table.summaries
    class_names = map(_format_name, table.classes)
    entries = list(map(LegendEntry, class_names, assign_class_fills(summaries[0].counts)))
    entries_by_class = dict(zip(table.classes, entries, strict=True))
    get_style = create_style_getter(table)

    @cache
    def build_class_count(class_index: int, weight: float) -> ClassCount:
        class_name, fill = entries[class_index]
        return ClassCount(class_name, weight, _format_weight(weight), fill)

    def build_label(node: int, suffix: str) -> NodeLabel:
        class_counts = [
            build_class_count(class_index, weight)
            for class_index, weight in enumerate(summaries[node].counts)
            if weight
        ]
        class_name, fill = entries_by_class[table.predictions[node]]
        bar_segments = _build_class_bar(class_counts)
        annotation, is_adjusted = "", False
        if class_counts and table.splits[node] is None:
            style = get_style(node)
            annotation = format_confidence(get_confidence(table, node), style)
            is_adjusted = style.raw_confidence is not None
        prediction = _Prediction(class_name, annotation, fill, is_adjusted)
        return _build_node_label(table, node, suffix, prediction, bar_segments, class_counts)

    suffixes = generate_missing_suffixes(table, nodes)
    return list(map(build_label, nodes, suffixes)), _build_class_legend(entries)


def build_regression_labels(
    table: NodeTable, nodes: Sequence[int]
) -> tuple[list[NodeLabel], list[LegendEntry]]:
    """Return the label of each of `nodes`, and the legend.

    A bar's length and color show its node's first output relative to the range over `nodes`.
    """
    estimates = [table.estimate_columns[0][node] for node in nodes]
    min_estimate, max_estimate = min(estimates), max(estimates)
    half_range = max_estimate / 2 - min_estimate / 2  # The full range may overflow.
    get_style = create_style_getter(table)

    def build_label(node: int, suffix: str, estimate: float) -> NodeLabel:
        position = (estimate / 2 - min_estimate / 2) / half_range if half_range else 0.0
        fill = sample_colormap(position)
        bar_end = _MIN_BAR_FRACTION + (1 - _MIN_BAR_FRACTION) * position
        text = format_regression_node(table, node, get_style(node), half_range)
        prediction = _Prediction(text.title, text.annotation, fill)
        bar_segments = [BarSegment(0.0, bar_end, fill)]
        return _build_node_label(
            table,
            node,
            suffix,
            prediction,
            bar_segments,
            details=text.details,
            outputs=text.outputs,
        )

    legend = _build_colormap_legend(min_estimate, max_estimate, half_range)
    return list(map(build_label, nodes, generate_missing_suffixes(table, nodes), estimates)), legend


def _build_node_label(
    table: NodeTable,
    node: int,
    suffix: str,
    prediction: _Prediction,
    bar_segments: list[BarSegment],
    class_counts: Sequence[ClassCount] = (),
    details: tuple[str, ...] = (),
    outputs: Sequence[OutputValue] = (),
) -> NodeLabel:
    """Return the label of `node`, whose condition has `suffix`."""
    weights, split = table.weights, table.splits[node]
    weight_fraction = weights[node] / weights[0] if weights[0] else 0.0
    is_leaf = split is None
    edge_items, edge_suffix = _format_edge(table.conditions[node], suffix)
    return NodeLabel(
        title=prediction.text if split is None else _format_name(split.column),
        edge_items=edge_items,
        details=(*details, _format_row_count(weights[node], weight_fraction)),
        class_counts=class_counts,
        bar_segments=bar_segments,
        weight_fraction=weight_fraction,
        leaf_fill=prediction.fill if is_leaf else None,
        annotation=prediction.annotation if is_leaf else "",
        edge_suffix=edge_suffix,
        outputs=outputs,
        has_adjusted_probability=prediction.is_adjusted,
    )


def _build_class_bar(class_counts: list[ClassCount]) -> list[BarSegment]:
    """Return a segment per class, and one last segment for all that have `OTHER_CLASSES_FILL`."""
    total_weight = sum([count.weight for count in class_counts])
    segments, start = [], 0.0
    for count in class_counts:
        if count.fill is not OTHER_CLASSES_FILL:
            end = start + count.weight / total_weight
            segments.append(BarSegment(start, end, count.fill))
            start = end
    if not class_counts or len(segments) < len(class_counts):
        segments.append(BarSegment(start, 1.0, OTHER_CLASSES_FILL))
    return segments


def _build_class_legend(class_entries: list[LegendEntry]) -> list[LegendEntry]:
    """Return `class_entries`, with those that have `OTHER_CLASSES_FILL` merged into one."""
    legend = [entry for entry in class_entries if entry.fill != OTHER_CLASSES_FILL]
    if other_count := len(class_entries) - len(legend):
        noun = "class" if other_count == 1 else "classes"
        legend.append(LegendEntry(f"{other_count:,} other {noun}", OTHER_CLASSES_FILL))
    return legend


def _build_colormap_legend(
    min_estimate: float, max_estimate: float, half_range: float
) -> list[LegendEntry]:
    """Return an entry for each of `COLORMAP_STOPS`, or only the first if `half_range` is 0."""
    legend = []
    for stop_index in range(len(COLORMAP_STOPS) if half_range else 1):
        position = stop_index / (len(COLORMAP_STOPS) - 1)
        estimate = min_estimate * (1 - position) + max_estimate * position
        legend.append(LegendEntry(format_estimate(estimate, half_range), sample_colormap(position)))
    return legend


def _format_edge(condition: Condition | None, suffix: str) -> tuple[tuple[str, ...], str]:
    """Return the items of an edge's label, which are alternatives, and the suffix after them."""
    items = _format_condition(condition) if condition else ()
    return ((EMPTY_GROUP_TEXT,), "") if suffix and not items else (items, suffix)


def _format_condition(condition: Condition) -> tuple[str, ...]:
    """Return `condition` without its column name, which is the title of the parent node."""
    if isinstance(condition, CategoryCondition):
        names = tuple(map(_format_name, condition.values))
        if len(names) == 1:
            return names
        return tuple(f'"{name}"' if "," in name else name for name in names)
    if isinstance(condition, MissingCondition):
        return ("is missing" if condition.missing else "is not missing",)
    if condition.upper_bound is None:
        return (f"> {format_value(condition.lower_bound)}",)
    return (f"≤ {format_value(condition.upper_bound)}",)


def _format_name(value: Any) -> str:
    """Return a column name, category or class as text, in quotes if it is blank."""
    text = format_value(value)
    return text if text.strip() else f'"{text}"'


@lru_cache(maxsize=4096)
def _format_row_count(weight: float, weight_fraction: float) -> str:
    weight_text = _format_weight(weight)
    noun = "row" if weight_text == "1" else "rows"
    return f"{weight_text} {noun} ({format_percentage(weight_fraction)})"


def _format_weight(weight: float) -> str:
    """Return `weight` as an integer with thousands separators or, if small, with two digits."""
    return f"{weight:,.0f}" if weight >= _MIN_WEIGHT_ROUNDED_TO_INTEGER else f"{weight:z.2g}"
