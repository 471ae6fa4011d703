"""The text in the box of a regression node. A `node` here is an index into its `NodeTable`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from treecraft.export.diagrams.node_labels import (
    DETAIL_FONT,
    MAX_DISPLAYED_OUTPUTS,
    OutputValue,
    format_output_lines,
)
from treecraft.model.formatting import format_estimate
from treecraft.model.node_table import NodeTable
from treecraft.model.prediction_text import (
    EstimateStyle,
    format_estimate_and_mean,
    format_outputs_and_raw_values,
    join_outputs,
)


class RegressionText(NamedTuple):
    """The fields of a `NodeLabel` that describe an estimate. Only a leaf uses the first two."""

    title: str
    annotation: str
    details: tuple[str, ...]
    outputs: Sequence[OutputValue] = ()


def format_regression_node(
    table: NodeTable, node: int, style: EstimateStyle, default_resolution: float
) -> RegressionText:
    """Return the text of `node`. `default_resolution` applies to a mean with a variance of 0."""
    if table.objective:
        return _format_vector_node(table, node, style)
    summary: Any = table.summaries[node]
    deviation = summary.variance**0.5
    if table.splits[node]:
        return RegressionText("", "", (f"mean {format_estimate(summary.mean, deviation)}",))
    resolution = deviation or default_resolution
    title, mean_text = format_estimate_and_mean(table.predictions[node], summary, resolution)
    deviation_text = f"sd {format_estimate(deviation)}"
    if mean_text:
        return RegressionText(title, style.adjustment_label, (f"{mean_text}, {deviation_text}",))
    return RegressionText(title, "", (deviation_text,))


def _format_vector_node(table: NodeTable, node: int, style: EstimateStyle) -> RegressionText:
    summary: Any = table.summaries[node]
    texts, raw_texts = format_outputs_and_raw_values(table.predictions[node], summary, style)
    names, displayed = style.output_names, slice(MAX_DISPLAYED_OUTPUTS)
    outputs = list(map(OutputValue, names, texts, raw_texts or [""] * len(texts)))
    title = join_outputs(names[displayed], texts[displayed], ": ")
    omitted_count = len(texts) - MAX_DISPLAYED_OUTPUTS
    details: tuple[str, ...] = (f"+{omitted_count:,} more",) if omitted_count > 0 else ()
    if table.splits[node]:
        lines = format_output_lines(outputs, DETAIL_FONT) or (f"estimate {title}",)
        return RegressionText("", "", (*lines, *details), outputs)
    if raw_texts:
        details += (f"raw {', '.join(raw_texts[displayed])}",)
    return RegressionText(title, style.adjustment_label if raw_texts else "", details, outputs)
