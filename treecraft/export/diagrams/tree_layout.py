"""The Reingold-Tilford tree layout, in linear time and without recursion.

The layout is described for a tree with its root at the top. Nodes of equal depth are on one line,
a parent is centered on its children, subtrees are as close as their contours allow, and equal
subtrees have equal layouts.
"""

from collections.abc import Sequence
from operator import sub
from typing import TypeAlias

# A subtree's leftmost or rightmost coordinate at each depth, deepest first, and a shift to add to
# all of those coordinates, so that moving the subtree takes constant time.
_Contour: TypeAlias = tuple[list[float], float]

SIBLING_GROUP_MARGIN = 4  # Extra space on each side of a node's children.


def compute_node_centers(
    children: Sequence[Sequence[int]], widths: Sequence[float], sides: Sequence[float]
) -> list[float]:
    """Return the x coordinate of the center of each node, relative to the root's.

    The arguments have one item per node, in pre-order. An only child whose item in `sides` is -1
    or 1 is offset to the left or the right of its parent.

    >>> compute_node_centers([[1, 2], [], []], widths=[10, 10, 30], sides=[0, 0, 0])
    [0.0, -10.0, 10.0]
    """
    # Packing from one side pushes small subtrees to that side. The mean of both spaces them evenly.
    offsets = _compute_left_packed_offsets(children, widths, sides)
    mirrored_offsets = _compute_left_packed_offsets(
        [siblings[::-1] for siblings in children], widths, [-side for side in sides]
    )
    centers = [0.0] * len(children)
    for parent, siblings in enumerate(children):
        for child in siblings:
            centers[child] = centers[parent] + (offsets[child] - mirrored_offsets[child]) / 2
    return centers


def _compute_left_packed_offsets(
    children: Sequence[Sequence[int]], widths: Sequence[float], sides: Sequence[float]
) -> list[float]:
    """Return each node's offset from its parent, with every sibling as far left as possible."""
    offsets = [0.0] * len(children)
    contours: dict[int, tuple[_Contour, _Contour]] = {}
    for node in reversed(range(len(children))):
        half_width, siblings = widths[node] / 2, children[node]
        if not siblings:
            contours[node] = ([-half_width], 0.0), ([half_width], 0.0)
            continue
        first_child = siblings[0]
        left_contour, right_contour = contours.pop(first_child)
        for child in siblings[1:]:
            child_left, child_right = contours.pop(child)
            offsets[child] = shift = _compute_separation(right_contour, child_left)
            left_contour = _merge_contours(left_contour, (child_left[0], child_left[1] + shift))
            right_contour = _merge_contours((child_right[0], child_right[1] + shift), right_contour)
        parent_center = offsets[siblings[-1]] / 2 - sides[first_child] * widths[first_child] / 2
        for child in siblings:
            offsets[child] -= parent_center
        contours[node] = (
            _add_parent_to_contour(left_contour, parent_center, -half_width),
            _add_parent_to_contour(right_contour, parent_center, half_width),
        )
    return offsets


def _compute_separation(right_contour: _Contour, left_contour: _Contour) -> float:
    """Return the smallest shift of `left_contour` that puts it to the right of `right_contour`."""
    right_coordinates, right_shift = right_contour
    left_coordinates, left_shift = left_contour
    overlap: float = max(map(sub, reversed(right_coordinates), reversed(left_coordinates)))
    return overlap + right_shift - left_shift


def _merge_contours(outer_contour: _Contour, inner_contour: _Contour) -> _Contour:
    """Return `outer_contour`, extended by the deeper levels of `inner_contour`.

    This may modify `inner_contour`, so that the time is linear in the shorter contour's length.
    """
    outer_coordinates, outer_shift = outer_contour
    inner_coordinates, inner_shift = inner_contour
    if len(outer_coordinates) >= len(inner_coordinates):
        return outer_contour
    shift = outer_shift - inner_shift
    inner_coordinates[-len(outer_coordinates) :] = [x + shift for x in outer_coordinates]
    return inner_contour


def _add_parent_to_contour(contour: _Contour, parent_center: float, extent: float) -> _Contour:
    """Return the children's `contour`, extended in place by their parent and relative to it.

    `extent` is half the parent's width, and negative for a left contour.
    """
    coordinates, shift = contour[0], contour[1] - parent_center
    coordinates[-1] += SIBLING_GROUP_MARGIN if extent > 0 else -SIBLING_GROUP_MARGIN
    coordinates.append(extent - shift)
    return coordinates, shift
