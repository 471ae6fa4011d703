from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treecraft.export.diagrams.tree_layout import SIBLING_GROUP_MARGIN, compute_node_centers

layout_settings = settings(max_examples=150)


@st.composite
def generate_tree_shapes(draw):
    """Return the children, width and depth of each node of a tree in pre-order."""
    children, depths, path = [[]], [0], [0]
    for node in range(1, draw(st.integers(1, 40))):
        del path[len(path) - draw(st.integers(0, min(3, len(path) - 1))) :]
        children[path[-1]].append(node)
        children.append([])
        depths.append(len(path))
        path.append(node)
    return children, [draw(st.integers(1, 200)) for _ in children], depths


def compute_naive_layout(children, widths, root=0):
    """Pack the subtree of `root` from the left, by comparing all pairs of nodes.

    Return each node's center, and the (depth, left, right) extents that the subtree occupies.
    """
    centers, extents, shift = {}, [], 0
    for child in children[root]:
        child_centers, child_extents = compute_naive_layout(children, widths, child)
        overlaps = [
            right - child_left
            for depth, _, right in extents
            for child_depth, child_left, _ in child_extents
            if depth == child_depth
        ]
        shift = max(overlaps, default=0)
        centers |= {node: center + shift for node, center in child_centers.items()}
        extents += [(depth, left + shift, right + shift) for depth, left, right in child_extents]
    extents += [
        (0, left - SIBLING_GROUP_MARGIN, right + SIBLING_GROUP_MARGIN)
        for depth, left, right in extents
        if depth == 0
    ]
    root_center = shift / 2
    centers = {node: center - root_center for node, center in centers.items()}
    extents = [
        (depth + 1, left - root_center, right - root_center) for depth, left, right in extents
    ]
    return centers | {root: 0}, [(0, -widths[root] / 2, widths[root] / 2), *extents]


@layout_settings
@given(generate_tree_shapes())
def test_compute_node_centers_matches_mean_of_naive_left_and_right_packing(shape):
    children, widths, _ = shape
    centers, _ = compute_naive_layout(children, widths)
    mirrored_centers, _ = compute_naive_layout([siblings[::-1] for siblings in children], widths)
    expected = [(centers[node] - mirrored_centers[node]) / 2 for node in range(len(children))]
    assert compute_node_centers(children, widths, [0] * len(children)) == pytest.approx(expected)


@layout_settings
@given(generate_tree_shapes(), st.sampled_from([-1, 0, 1]))
def test_compute_node_centers_keeps_each_level_ordered_without_overlap(shape, only_child_side):
    children, widths, depths = shape
    sides = [only_child_side if [node] in children else 0 for node in range(len(children))]
    centers = compute_node_centers(children, widths, sides)
    for level_depth in set(depths):
        level = [node for node, depth in enumerate(depths) if depth == level_depth]
        for left, right in pairwise(level):
            assert centers[right] - centers[left] >= (widths[left] + widths[right]) / 2 - 1e-9
