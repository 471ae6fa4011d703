"""A node's prediction as text, labelled if it prints unlike the estimate from the node's rows."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import isclose
from typing import Any, NamedTuple

from treecraft.model.formatting import format_estimate, format_percentage
from treecraft.model.node_table import NodeTable
from treecraft.model.values import Moments, VectorSummary

_SMOOTHED_LABEL, _CONSTRAINED_LABEL, _WEIGHTED_LABEL = "smoothed", "constrained", "weighted"
_ROUNDING_TOLERANCE = 1e-12  # Estimates within this relative distance need not print differently.


class EstimateStyle(NamedTuple):
    """How one node's estimate prints. Pickled rules refer to this class by module and name.

    `adjustment_label` follows an estimate that differs from that of the node's own rows. Only a
    model of an objective has `output_names`, and the `resolutions` that `format_estimate` takes.
    `raw_confidence` is the predicted class's proportion of the node's counts, if those counts
    would print another class or percentage, and otherwise None.
    """

    adjustment_label: str = _SMOOTHED_LABEL
    output_names: tuple[str, ...] = ()
    resolutions: tuple[float, ...] = ()
    raw_confidence: float | None = None


DEFAULT_STYLE = EstimateStyle()


def create_style_getter(table: NodeTable) -> Callable[[int], EstimateStyle]:
    """Return a function from a node to its style, in which it prints unlike its siblings."""
    if has_adjusted_probabilities(table):
        return partial(_compute_class_style, table)
    if table.classes or not (table.objective or table.monotonic):
        return lambda _: DEFAULT_STYLE
    output_names = table.objective.output_names if table.objective else ()

    @cache
    def compute_resolutions(parent: int) -> tuple[float, ...]:
        estimates = [table.estimates[child] for child in table.children[parent] or (parent,)]
        return tuple(map(_compute_resolution, zip(*estimates, strict=True)))

    def get_style(node: int) -> EstimateStyle:
        is_clipped = table.estimate_columns[0][node] != table.unclipped_estimate_columns[0][node]
        resolutions = compute_resolutions(max(table.parents[node], 0)) if table.objective else ()
        label = _CONSTRAINED_LABEL if is_clipped else _SMOOTHED_LABEL
        return EstimateStyle(label, output_names, resolutions)

    return get_style


def has_adjusted_probabilities(table: NodeTable) -> bool:
    """Return whether a node's probabilities can differ from the proportions of its counts."""
    return bool(table.classes and (table.smoothing or table.class_weights or table.monotonic))


def _compute_class_style(table: NodeTable, node: int) -> EstimateStyle:
    """Return the style of `node`, labelled by the last adjustment that changes how it prints."""
    summary: Any = table.summaries[node]
    if not summary.weight:
        return DEFAULT_STYLE
    proportions = _compute_proportions(summary.counts)
    if _matches_printed_prediction(table, node, proportions):
        return DEFAULT_STYLE
    label = _SMOOTHED_LABEL
    if table.monotonic and not _matches_printed_prediction(
        table, node, [column[node] for column in table.unclipped_estimate_columns]
    ):
        label = _CONSTRAINED_LABEL
    elif table.class_weights and _matches_printed_prediction(
        table, node, _compute_proportions(table.weighted_counts[node])
    ):
        label = _WEIGHTED_LABEL
    class_index = table.classes.index(table.predictions[node])
    return EstimateStyle(label, raw_confidence=proportions[class_index])


def _compute_proportions(counts: Sequence[float]) -> list[float]:
    total = sum(counts)
    return [count / total if total else 1 / len(counts) for count in counts]


def _matches_printed_prediction(table: NodeTable, node: int, estimate: Sequence[float]) -> bool:
    """Return whether `estimate` would print the class and the percentage that `node` prints."""
    prediction = table.predictions[node]
    probability, confidence = estimate[table.classes.index(prediction)], get_confidence(table, node)
    return (
        isclose(probability, confidence, rel_tol=_ROUNDING_TOLERANCE)
        or format_percentage(probability) == format_percentage(confidence)
    ) and table.predict_from_estimate(estimate) == prediction


def _compute_resolution(values: Sequence[float]) -> float:
    """Return the resolution that prints the first significant digit of the range of `values`."""
    low, high = min(values), max(values)
    return 0.0 if isclose(low, high, rel_tol=_ROUNDING_TOLERANCE) else 10 * (high - low)


def get_confidence(table: NodeTable, node: int) -> float:
    """Return the probability of the class that `node` predicts, which `costs` can make small."""
    estimate = table.estimates[node]
    return estimate[table.classes.index(table.predictions[node])] if table.costs else max(estimate)


def format_confidence(confidence: float, style: EstimateStyle) -> str:
    """Return `confidence` as a percentage, labelled if the node's counts would print otherwise.

    >>> format_confidence(0.96, EstimateStyle(raw_confidence=1.0))
    '96% smoothed'
    """
    text = format_percentage(confidence)
    return text if style.raw_confidence is None else f"{text} {style.adjustment_label}"


def format_estimate_and_mean(
    estimate: float, summary: Moments, resolution: float
) -> tuple[str, str]:
    """Return the text of `estimate`, and that of the mean in `summary` or "" if it is the same."""
    estimate_text = format_estimate(estimate, resolution)
    if estimate == summary.mean or not summary.weight:
        return estimate_text, ""
    mean_text = format_estimate(summary.mean, resolution)
    return estimate_text, "" if mean_text == estimate_text else f"mean {mean_text}"


def format_regression_prediction(
    estimate: float, summary: Moments, weight_text: str, style: EstimateStyle
) -> str:
    """Return `estimate`, followed by the statistics of the rows in `summary`.

    >>> format_regression_prediction(4975.2, Moments(123, 5076.0, 250000.0), "n 123", DEFAULT_STYLE)
    '4975 smoothed (mean 5076, n 123, sd 500)'
    """
    deviation = summary.variance**0.5
    estimate_text, mean_text = format_estimate_and_mean(estimate, summary, deviation)
    statistics = f"{weight_text}, sd {format_estimate(deviation)}"
    if mean_text:
        return f"{estimate_text} {style.adjustment_label} ({mean_text}, {statistics})"
    return f"{estimate_text} ({statistics})"


def format_output_values(prediction: Any, style: EstimateStyle) -> list[str]:
    """Return the text of each output in `prediction`, which is a tuple or one number."""
    values = prediction if isinstance(prediction, tuple) else (prediction,)
    return list(map(format_estimate, values, style.resolutions or [0.0] * len(values)))


def format_outputs_and_raw_values(
    prediction: Any, summary: VectorSummary, style: EstimateStyle
) -> tuple[list[str], list[str]]:
    """Return the texts of `prediction`, and those of `summary.estimate` or none if they match."""
    texts = format_output_values(prediction, style)
    if summary.estimate in (prediction, (prediction,)) or not summary.weight:
        return texts, []
    raw_texts = format_output_values(summary.estimate, style)
    return texts, [] if raw_texts == texts else raw_texts


def join_outputs(names: Sequence[str], value_texts: Sequence[str], separator: str = " ") -> str:
    """Return each value after its name and `separator`; an only value may have no name."""
    if not names:
        return ", ".join(value_texts)
    return ", ".join(map(separator.join, zip(names, value_texts, strict=True)))


def format_vector_prediction(
    prediction: Any,
    summary: VectorSummary,
    weight_text: str,
    style: EstimateStyle,
    separator: str = " ",
) -> str:
    """Return each output of `prediction`, followed by the statistics of the rows in `summary`.

    >>> summary, style = VectorSummary(9.0, (), (0.15,), 0.0), EstimateStyle(output_names=["lift"])
    >>> format_vector_prediction(0.12, summary, "n 9", style)
    'lift 0.12 smoothed (raw 0.15, n 9)'
    """
    texts, raw_texts = format_outputs_and_raw_values(prediction, summary, style)
    outputs_text = join_outputs(style.output_names, texts, separator)
    if not raw_texts:
        return f"{outputs_text} ({weight_text})"
    raw_text = join_outputs(style.output_names if len(texts) > 1 else (), raw_texts)
    return f"{outputs_text} {style.adjustment_label} (raw {raw_text}, {weight_text})"
