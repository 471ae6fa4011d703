"""The text and colors of a node, independent of the output format."""

from collections.abc import Sequence
from typing import NamedTuple

from treecraft.export.diagrams.colors import BAR_BACKGROUND_COLOR, FillStyle
from treecraft.export.diagrams.text_metrics import (
    Font,
    measure_width,
    truncate_text,
    wrap_list,
    wrap_text,
)

TITLE_FONT = Font(13, bold=True)
REGULAR_FONT = Font(13)
EDGE_FONT = Font(12)
DETAIL_FONT = Font(11)

MAX_DISPLAYED_CLASSES = 3
MAX_DISPLAYED_OUTPUTS = 4

# Widths are in pixels.
_MAX_MODEL_TEXT_WIDTH, _MAX_MODEL_TITLE_LINES = 170, 4
_MAX_OUTPUT_NAME_WIDTH = 130
_MAX_PLAIN_TITLE_WIDTH, _MAX_PLAIN_TITLE_LINES = 220, 8
_MAX_EDGE_LABEL_WIDTH, _MAX_EDGE_LABEL_LINES = 150, 5


class BarSegment(NamedTuple):
    """A segment of a stacked bar. `start` and `end` are fractions of the bar's width."""

    start: float
    end: float
    fill: FillStyle


_BAR_BACKGROUND = BarSegment(0.0, 1.0, FillStyle(BAR_BACKGROUND_COLOR))


class ClassCount(NamedTuple):
    """The total weight of one class's training rows at one node."""

    class_name: str
    weight: float
    weight_text: str
    fill: FillStyle


class OutputValue(NamedTuple):
    """What one node predicts for a named output, and its raw estimate if that is to be shown."""

    name: str
    value_text: str
    raw_text: str = ""


class LegendEntry(NamedTuple):
    """A fill, and the class name or regression estimate that it represents."""

    text: str
    fill: FillStyle


class NodeLabel(NamedTuple):
    """The content of a node and of the edge from its parent.

    `edge_items` is displayed on the edge as a comma-separated list, and `details` as lines below
    the title. Only a model uses the later fields. `weight_fraction` is the node's weight divided
    by the root's. Only a leaf has a `leaf_fill`, and an `annotation` after its title: its
    probability, if any, and a label such as "smoothed". `has_adjusted_probability` is true if it
    has both. `edge_suffix`, such as "or missing", follows `edge_items`. `outputs` has all the named
    outputs, of which the title or details show the first.
    """

    title: str
    edge_items: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    class_counts: Sequence[ClassCount] = ()
    bar_segments: Sequence[BarSegment] = ()
    weight_fraction: float = 0.0
    leaf_fill: FillStyle | None = None
    annotation: str = ""
    edge_suffix: str = ""
    outputs: Sequence[OutputValue] = ()
    has_adjusted_probability: bool = False


def wrap_title(label: NodeLabel) -> tuple[str, ...]:
    """Return the lines of the title of `label`."""
    if label.outputs and label.leaf_fill:
        return format_output_lines(label.outputs, TITLE_FONT)
    if label.bar_segments:
        return wrap_text(label.title, TITLE_FONT, _MAX_MODEL_TEXT_WIDTH, _MAX_MODEL_TITLE_LINES)
    return wrap_text(label.title, REGULAR_FONT, _MAX_PLAIN_TITLE_WIDTH, _MAX_PLAIN_TITLE_LINES)


def format_output_lines(outputs: Sequence[OutputValue], font: Font) -> tuple[str, ...]:
    """Return a line for each displayed output. A long name is truncated, but never a value."""
    return tuple(
        f"{truncate_text(output.name, font, _MAX_OUTPUT_NAME_WIDTH)}: {output.value_text}"
        for output in outputs[:MAX_DISPLAYED_OUTPUTS]
    )


def wrap_edge_label(edge_items: tuple[str, ...], edge_suffix: str) -> tuple[str, ...]:
    """Return the lines of an edge's label. A long list is truncated, but never `edge_suffix`."""
    lines = wrap_list(edge_items, EDGE_FONT, _MAX_EDGE_LABEL_WIDTH, _MAX_EDGE_LABEL_LINES)
    if not edge_suffix:
        return lines
    last_line = f"{lines[-1]} {edge_suffix}"
    if measure_width(last_line, EDGE_FONT) <= _MAX_EDGE_LABEL_WIDTH:
        return (*lines[:-1], last_line)
    return (*lines, edge_suffix)


def select_displayed_counts(label: NodeLabel) -> Sequence[ClassCount]:
    """Return the `MAX_DISPLAYED_CLASSES` largest class counts of `label`, in class order."""
    counts = label.class_counts
    if len(counts) <= MAX_DISPLAYED_CLASSES:
        return counts
    largest_counts = sorted(counts, key=lambda count: -count.weight)[:MAX_DISPLAYED_CLASSES]
    return [count for count in counts if count in largest_counts]


def format_omitted_classes(label: NodeLabel) -> str:
    """Return "+N more" for the classes that `select_displayed_counts` omits, or "" if none."""
    omitted_count = len(label.class_counts) - MAX_DISPLAYED_CLASSES
    return f"+{omitted_count} more" if omitted_count > 0 else ""


def format_detail_lines(label: NodeLabel) -> list[str]:
    """Return the class counts, by name, and the details, for a format that has no legend."""
    lines = []
    for count in select_displayed_counts(label):
        class_name = truncate_text(count.class_name, DETAIL_FONT, _MAX_MODEL_TEXT_WIDTH)
        lines.append(f"{class_name}: {count.weight_text}")
    if omitted_text := format_omitted_classes(label):
        lines.append(omitted_text)
    return [*lines, *label.details]


def compute_bar_pixels(label: NodeLabel, bar_width: int) -> list[tuple[int, int, FillStyle]]:
    """Return the left pixel, right pixel and fill of each segment that is at least 1 pixel wide.

    If the segments end before `bar_width`, a last one has the bar's background color.
    """
    pixel_ranges, left = [], 0
    for _, end, fill in (*label.bar_segments, _BAR_BACKGROUND):
        right = round(end * bar_width)
        if right > left:
            pixel_ranges.append((left, right, fill))
            left = right
    return pixel_ranges
