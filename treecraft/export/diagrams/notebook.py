"""The preview of a tree or model that Jupyter displays."""

from treecraft.export.diagrams.diagram import Drawable, build_diagram_from_nodes
from treecraft.export.diagrams.svg import render_document
from treecraft.export.diagrams.tree_accessors import create_accessor
from treecraft.export.diagrams.truncation import generate_truncated_trees
from treecraft.runtime.gc_pause import pause_gc

MAX_PREVIEW_SIZE = 1200  # In pixels, for both the width and the height.


def render_preview(tree: Drawable) -> str:
    """Return an SVG of `tree`, truncated until it fits in `MAX_PREVIEW_SIZE`.

    >>> from treecraft import level_tree
    >>> "leaves" in render_preview(level_tree(60))
    True
    """
    with pause_gc():
        for nodes in generate_truncated_trees(create_accessor(tree)):
            document = render_document(build_diagram_from_nodes(tree, nodes))
            if max(document.width, document.height) <= MAX_PREVIEW_SIZE:
                break
    return document.markup
