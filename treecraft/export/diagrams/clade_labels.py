"""The node labels and the scale of a phylogeny."""

from collections.abc import Callable
from math import isfinite
from typing import Any, NamedTuple

from treecraft.errors import TreecraftError
from treecraft.export.diagrams.node_labels import NodeLabel
from treecraft.export.diagrams.truncation import DiagramNode
from treecraft.model.formatting import format_value
from treecraft.phylo import Clade

_SCALE_BARS_PER_TREE = 5  # The scale bar is about a fifth of the largest distance from the root.
_MAX_SCALE_BAR_LENGTH = 1e308  # A larger length could be rounded up to infinity.


class PhylogenyScale(NamedTuple):
    """Each node's distance from the root, normalized so that the largest is 1.

    `bar_length` is the length of the scale bar in the same unit, or 0 if there is no scale bar.
    """

    root_distances: list[float]
    bar_length: float
    bar_caption: str


def build_clade_labels(
    nodes: list[DiagramNode], format_label: Callable[[Any], object] | None
) -> list[NodeLabel]:
    """Return labels with each clade's name as the title, and its branch length on the edge."""

    def build_label(clade: Clade) -> NodeLabel:
        edge_items = () if clade.length is None else (format_value(clade.length),)
        return NodeLabel(str(format_label(clade) if format_label else clade.name), edge_items)

    return [build_label(node.source.value) for node in nodes]


def compute_phylogeny_scale(nodes: list[DiagramNode]) -> PhylogenyScale:
    """Return the scale of `nodes`. If no branch length is positive, all branches are equal."""
    lengths: list[float | None] = [node.source.value.length for node in nodes[1:]]
    _validate_lengths(lengths)
    # Distances are summed in units of the longest branch, so that no sum overflows.
    max_length = max([0.0, *filter(None, lengths)])
    distances = [0.0]
    for node, length in zip(nodes[1:], lengths, strict=True):
        relative_length = max(length or 0, 0) / max_length if max_length else 1
        distances.append(distances[node.parent] + relative_length)
    max_distance = max(distances) or 1
    root_distances = [distance / max_distance for distance in distances]
    if not max_length:
        return PhylogenyScale(root_distances, 0.0, "")
    exact_length = min(max_distance / _SCALE_BARS_PER_TREE * max_length, _MAX_SCALE_BAR_LENGTH)
    rounded_length = float(f"{exact_length:.0e}") or max_length  # One significant digit.
    caption = _format_bar_caption(rounded_length, lengths)
    return PhylogenyScale(root_distances, rounded_length / max_length / max_distance, caption)


def _validate_lengths(lengths: list[float | None]) -> None:
    for length in filter(None, lengths):
        if not isfinite(length):
            raise TreecraftError(
                f"Cannot draw the tree: Clade.length must be a finite number or None, not {length}."
            )


def _format_bar_caption(bar_length: float, lengths: list[float | None]) -> str:
    """Return `bar_length` as text, with the number of `lengths` that are not drawn to scale."""
    unscaled_count = sum(length is None or length < 0 for length in lengths)
    if not unscaled_count:
        return f"{bar_length:g}"
    note = f"absent or negative, and drawn as 0: {unscaled_count:,} of {len(lengths):,} lengths"
    return f"{bar_length:g} ({note})"
