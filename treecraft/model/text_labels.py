"""The line that `render` prints for each node of a model."""

from collections.abc import Iterable, Iterator
from functools import cache

from treecraft.model.formatting import format_percentage, format_value, format_weight
from treecraft.model.missing_suffixes import format_condition, generate_missing_suffixes
from treecraft.model.node_table import NodeTable
from treecraft.model.prediction_text import (
    create_style_getter,
    format_confidence,
    format_regression_prediction,
    format_vector_prediction,
    get_confidence,
    has_adjusted_probabilities,
)
from treecraft.model.values import Moments, Tally


def format_node_labels(table: NodeTable) -> Iterator[str]:
    """Yield each node's condition, prediction and summary as one line."""
    class_names = {label: format_value(label) for label in table.classes}

    @cache  # The many small nodes of a large tree have few distinct counts.
    def format_counts(counts: tuple[float, ...]) -> str:
        pairs = zip(class_names.values(), counts, strict=True)
        texts = [f"{name} {format_weight(count)}" for name, count in pairs if count]
        return ", ".join(texts) or "no rows"

    get_style, is_adjusted = create_style_getter(table), has_adjusted_probabilities(table)
    rows = zip(
        table.conditions, _list_suffixes(table), table.summaries, table.predictions, strict=True
    )
    for node, (condition, suffix, summary, prediction) in enumerate(rows):
        if isinstance(summary, Tally):
            if is_adjusted:
                confidence = format_confidence(get_confidence(table, node), get_style(node))
            else:  # The same text, with two fewer calls per node.
                confidence = format_percentage(get_confidence(table, node))
            counts_text = format_counts(tuple(summary.counts))
            text = f"{class_names[prediction]} {confidence} ({counts_text})"
        else:
            weight_text, style = f"n {format_weight(summary.weight)}", get_style(node)
            if isinstance(summary, Moments):
                text = format_regression_prediction(prediction, summary, weight_text, style)
            else:
                text = format_vector_prediction(prediction, summary, weight_text, style)
        yield f"{format_condition(condition, suffix) if condition else table.target.name}: {text}"


def _list_suffixes(table: NodeTable) -> Iterable[str]:
    """Return the suffix of each condition; all are empty if no split has a `missing` branch."""
    if all(getattr(split, "missing", None) is None for split in filter(None, table.splits)):
        return [""] * table.node_count
    return generate_missing_suffixes(table, range(table.node_count))
