"""The SVG of a tree: node boxes joined by labelled edges. Sizes are in pixels.

The main axis points from the root to the leaves, and the cross axis is perpendicular to it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from math import ceil
from operator import attrgetter
from typing import NamedTuple

from treecraft.export.diagrams.colors import LINE_COLOR
from treecraft.export.diagrams.diagram import Diagram, Direction
from treecraft.export.diagrams.svg_elements import SvgFragment
from treecraft.export.diagrams.svg_labels import render_edge_label, render_node_box
from treecraft.export.diagrams.tree_layout import compute_node_centers

PAGE_WIDTH = 1100  # By default a wider tree is laid out to the right, if that is narrower.

_SIBLING_SPACING = 10
_EDGE_SEGMENT_LENGTH = 16  # From a parent to the fork of its edges, and from there to a label.
_EDGE_LABEL_MARGIN = 8  # From an edge label to the child.
_CORNER_RADIUS = 7
_MIN_EDGE_WIDTH, _EDGE_WIDTH_RANGE = 1.3, 5


class _Orientation(NamedTuple):
    """Converts between the main and cross axes and the x and y axes."""

    is_vertical: bool
    get_main_size: Callable[[SvgFragment], int]
    get_cross_size: Callable[[SvgFragment], int]

    def convert_to_xy(self, main: int, cross: int) -> tuple[int, int]:
        return (cross, main) if self.is_vertical else (main, cross)

    def render_centered(self, fragment: SvgFragment, main_start: int, cross_center: int) -> str:
        cross_start = cross_center - self.get_cross_size(fragment) // 2
        return fragment.render_at(*self.convert_to_xy(main_start, cross_start))


_VERTICAL = _Orientation(True, attrgetter("height"), attrgetter("width"))
_HORIZONTAL = _Orientation(False, attrgetter("width"), attrgetter("height"))


class _Fragments(NamedTuple):
    """For each node, its box and the label on the edge from its parent."""

    boxes: list[SvgFragment]
    edge_labels: list[SvgFragment]


class _Levels(NamedTuple):
    """Main-axis coordinates: per depth, where edges fork and boxes start; and the tree's end."""

    fork_positions: list[int]
    box_starts: list[int]
    end: int


class _Layout(NamedTuple):
    """The position of every node. `centers` has each node's coordinate on the cross axis."""

    orientation: _Orientation
    centers: list[int]
    levels: _Levels
    width: int
    height: int


def render_tree(diagram: Diagram, direction: Direction | None) -> SvgFragment:
    """Return the nodes and edges of `diagram`, laid out in `direction`."""
    boxes = [
        render_node_box(label, is_truncated=node.hidden_leaf_count > 0)
        for node, label in zip(diagram.nodes, diagram.labels, strict=True)
    ]
    edge_labels = [
        render_edge_label(label.edge_items, label.edge_suffix) for label in diagram.labels
    ]
    fragments = _Fragments(boxes, edge_labels)
    if direction is None:
        layout = _compute_default_layout(diagram, fragments)
    else:
        orientation = _VERTICAL if direction == "down" else _HORIZONTAL
        layout = _compute_layout(diagram, fragments, orientation)
    edges = "\n".join(_generate_edge_paths(diagram, boxes, layout))
    nodes = "\n".join(_generate_node_elements(diagram, fragments, layout))
    markup = f'<g fill="none" stroke="{LINE_COLOR}">{edges}</g>\n{nodes}'
    return SvgFragment(layout.width, layout.height, markup)


def _compute_default_layout(diagram: Diagram, fragments: _Fragments) -> _Layout:
    """Return the vertical layout, unless it is wider than both the page and the horizontal one."""
    max_width = max(PAGE_WIDTH, _compute_levels(diagram, fragments, _HORIZONTAL).end)
    # The widest level is a lower bound on the vertical layout's width, and is cheap to compute.
    level_widths = [0] * len(diagram.nodes)
    for node, box in zip(diagram.nodes, fragments.boxes, strict=True):
        level_widths[node.depth] += box.width
    if max(level_widths) <= max_width:
        layout = _compute_layout(diagram, fragments, _VERTICAL)
        if layout.width <= max_width:
            return layout
    return _compute_layout(diagram, fragments, _HORIZONTAL)


def _compute_layout(diagram: Diagram, fragments: _Fragments, orientation: _Orientation) -> _Layout:
    box_sizes = map(orientation.get_cross_size, fragments.boxes)
    label_sizes = map(orientation.get_cross_size, fragments.edge_labels)
    sizes = list(map(max, box_sizes, label_sizes))
    centers = compute_node_centers(
        diagram.compute_children(),
        [size + _SIBLING_SPACING for size in sizes],
        [node.side for node in diagram.nodes],
    )
    cross_start = min(center - size / 2 for center, size in zip(centers, sizes, strict=True))
    cross_end = max(center + size / 2 for center, size in zip(centers, sizes, strict=True))
    pixel_centers = [round(center - cross_start) for center in centers]
    levels = _compute_levels(diagram, fragments, orientation)
    width, height = orientation.convert_to_xy(levels.end, ceil(cross_end - cross_start))
    return _Layout(orientation, pixel_centers, levels, width, height)


def _compute_levels(diagram: Diagram, fragments: _Fragments, orientation: _Orientation) -> _Levels:
    depths = [node.depth for node in diagram.nodes]
    get_size = orientation.get_main_size
    box_sizes = _compute_max_by_depth(depths, map(get_size, fragments.boxes))
    label_sizes = _compute_max_by_depth(depths, map(get_size, fragments.edge_labels))
    fork_positions, box_starts, end = [0], [0], box_sizes[0]
    for box_size, label_size in zip(box_sizes[1:], label_sizes[1:], strict=True):
        label_space = label_size + _EDGE_LABEL_MARGIN if label_size else 0
        fork_positions.append(end + _EDGE_SEGMENT_LENGTH)
        box_starts.append(end + 2 * _EDGE_SEGMENT_LENGTH + label_space)
        end = box_starts[-1] + box_size
    return _Levels(fork_positions, box_starts, end)


def _compute_max_by_depth(depths: Sequence[int], sizes: Iterable[int]) -> list[int]:
    max_sizes = [0] * (max(depths) + 1)
    for depth, size in zip(depths, sizes, strict=True):
        if size > max_sizes[depth]:
            max_sizes[depth] = size
    return max_sizes


def _generate_edge_paths(
    diagram: Diagram, boxes: list[SvgFragment], layout: _Layout
) -> Iterator[str]:
    """Yield an orthogonal path to each child, whose stroke width shows its `weight_fraction`."""
    orientation, centers = layout.orientation, layout.centers
    fork_positions, box_starts, _ = layout.levels
    main_command, cross_command = "VH" if orientation.is_vertical else "HV"
    children = zip(diagram.nodes[1:], diagram.labels[1:], centers[1:], strict=True)
    for node, label, child_center in children:
        parent_center = centers[node.parent]
        if abs(child_center - parent_center) < _CORNER_RADIUS:
            child_center = parent_center  # Two corners do not fit, so the edge is straight.
        half_offset = int((child_center - parent_center) / 2)
        signed_radius = max(-_CORNER_RADIUS, min(_CORNER_RADIUS, half_offset))
        first_corner, second_corner = _format_corners(orientation, signed_radius)
        parent_end = box_starts[node.depth - 1] + orientation.get_main_size(boxes[node.parent])
        x, y = orientation.convert_to_xy(parent_end, parent_center)
        path_data = (
            f"M{x} {y}"
            f"{main_command}{fork_positions[node.depth] - abs(signed_radius)}{first_corner}"
            f"{cross_command}{child_center - signed_radius}{second_corner}"
            f"{main_command}{box_starts[node.depth]}"
        )
        stroke_width = _MIN_EDGE_WIDTH + _EDGE_WIDTH_RANGE * min(label.weight_fraction, 1)
        yield f'<path d="{path_data}" stroke-width="{stroke_width:.1f}"/>'


@cache
def _format_corners(orientation: _Orientation, signed_radius: int) -> tuple[str, str]:
    """Return the quadratic curves that turn from the main axis to the cross axis, and back."""
    format_curve = "q{} {} {} {}".format
    first_control_point = orientation.convert_to_xy(abs(signed_radius), 0)
    second_control_point = orientation.convert_to_xy(0, signed_radius)
    end_point = orientation.convert_to_xy(abs(signed_radius), signed_radius)
    return (
        format_curve(*first_control_point, *end_point),
        format_curve(*second_control_point, *end_point),
    )


def _generate_node_elements(
    diagram: Diagram, fragments: _Fragments, layout: _Layout
) -> Iterator[str]:
    """Yield each node's edge label and box at their positions in `layout`."""
    orientation, box_starts = layout.orientation, layout.levels.box_starts
    for node, box, edge_label, center in zip(
        diagram.nodes, fragments.boxes, fragments.edge_labels, layout.centers, strict=True
    ):
        box_start = box_starts[node.depth]
        if edge_label.markup and node.depth:
            label_start = box_start - _EDGE_LABEL_MARGIN - orientation.get_main_size(edge_label)
            yield orientation.render_centered(edge_label, label_start, center)
        yield orientation.render_centered(box, box_start, center)
