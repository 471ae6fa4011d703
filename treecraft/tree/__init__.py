"""Immutable trees, and the functions that build, traverse, edit and render them."""

from treecraft.tree.comparison import Change, diff
from treecraft.tree.conversions import from_pairs, from_paths, to_pairs, to_paths
from treecraft.tree.edits import cut, filter_tree, replace, sort_children, subtree, update
from treecraft.tree.folds import fold, height, map_values, scan_down, size, unfold
from treecraft.tree.nested import (
    from_dict,
    from_nested,
    level_subtree,
    level_tree,
    to_dict,
    to_nested,
)
from treecraft.tree.nodes import EMPTY, Leaf, Node, Tree
from treecraft.tree.terminal_text import escape_unprintable
from treecraft.tree.text import render, render_lines
from treecraft.tree.traversal import find, leaves, levelorder, levels, paths, postorder, preorder

__all__ = [
    "EMPTY",
    "Change",
    "Leaf",
    "Node",
    "Tree",
    "cut",
    "diff",
    "escape_unprintable",
    "filter_tree",
    "find",
    "fold",
    "from_dict",
    "from_nested",
    "from_pairs",
    "from_paths",
    "height",
    "leaves",
    "level_subtree",
    "level_tree",
    "levelorder",
    "levels",
    "map_values",
    "paths",
    "postorder",
    "preorder",
    "render",
    "render_lines",
    "replace",
    "scan_down",
    "size",
    "sort_children",
    "subtree",
    "to_dict",
    "to_nested",
    "to_pairs",
    "to_paths",
    "unfold",
    "update",
]
